//! Every page of the manual is a doctest here. The routines that its examples name are in `sql/`.

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/pages.rs"));
