//! How the calls of a batch fill the parameters of a set-based routine.

/// What one of its parameters, or one column of a table-valued one, takes from each call. A call
/// is a step and perhaps a prelude, and the numbers are indexes of their parameters. A parameter
/// that is no list takes the first call's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "format", derive(serde::Serialize, serde::Deserialize))]
pub enum Fill {
    /// The call's place in the batch, from 1.
    Item,
    /// A value of the prelude.
    Prelude(u16),
    /// A value of the step, or all the values of its list.
    Step(u16),
    /// The call's place in the batch, once for each value of the step's list.
    Owner(u16),
    /// The place of each value in the step's list, from 1.
    Position(u16),
}
