//! Every page of the manual is a doctest here. The routines that its examples name are in `sql/`.

mod site;

pub use site::Site;

// `migrate --logins` reads no Markdown, so this names the routines that the examples call.
const _: &str = stringify!(
    "ws.busiest_v1" "ws.regulars_v1" "ws.find_notes_v1" "ws.read_note_v1" "ws.write_note_v1" "ws.clear_note_v1"
);

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/pages.rs"));
