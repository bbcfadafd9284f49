/// Why a write cannot keep what is stored, with the slot that holds it.
#[derive(Clone, Copy)]
pub(super) enum Refusal {
    /// After the change, it cannot be told where a stored value that is unknown belongs.
    InDoubt(usize),
    /// An `other` variant is where no stored value accounts for it.
    Copied(usize),
    /// An `other` variant stands for several values, so a copy of one over another would not show.
    LookAlikes(usize),
}
