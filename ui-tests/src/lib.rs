//! Models for the cases in which the mistake lies in another crate.

use argentsea::Model;

#[derive(Default, Model)]
pub struct Place {
    pub city: String,
    pub zip: i32,
}
