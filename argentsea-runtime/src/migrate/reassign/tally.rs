//! What reassigning did, for the report.

/// How many rows of the shipped tables were dealt with in each way.
#[derive(Default)]
pub(super) struct Tally {
    pub etags: usize,
    pub reminders: usize,
    pub jobs: usize,
    pub journals: usize,
    /// The reminders and jobs of grains without a shard key.
    pub removed: usize,
    /// Those whose new name was taken.
    pub left: usize,
}

impl Tally {
    pub fn notes(&self, to: i16) -> impl Iterator<Item = String> {
        let moved = self.etags + self.reminders + self.jobs + self.journals;
        let notes = [
            (
                moved,
                format!(
                    "now shard {to}'s: etags and tombstones ({}), reminders ({}), jobs ({}), journals and job shards ({})",
                    self.etags, self.reminders, self.jobs, self.journals
                ),
            ),
            (
                self.removed,
                format!(
                    "removed the reminders and jobs of grains without a shard key ({}), which belong to the default shard",
                    self.removed
                ),
            ),
            (
                self.left,
                format!(
                    "left under their old names, since shard {to} has made its own: {} etags, reminders or journals",
                    self.left
                ),
            ),
        ];
        (notes.into_iter()).filter_map(|(count, note)| (count > 0).then_some(note))
    }
}
