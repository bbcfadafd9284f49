//! This must build when a sibling turns on `sqlserver`, though SQL Server has no arrays.

use argentsea::Call;

#[derive(Call)]
#[argentsea(routine = "count_tags", returns = i32)]
pub struct CountTags {
    pub tags: Vec<String>,
}
