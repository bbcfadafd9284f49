//! Who takes part, and in which order.

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Who {
    #[value(alias = "argentsea")]
    Ours,
    Deadpool,
    Sqlx,
    Diesel,
    Pgbouncer,
    Pipelined,
    NoRoutines,
    Blob,
    Ideal,
    IdealNoRoutines,
}

impl Who {
    /// Ratios are over the fastest peer. The baselines only show what the parts cost.
    pub fn is_peer(self) -> bool {
        matches!(
            self,
            Self::Deadpool | Self::Sqlx | Self::Diesel | Self::Pgbouncer
        )
    }

    /// Whether it is something that a team would run.
    pub fn is_client(self) -> bool {
        self == Self::Ours || self.is_peer()
    }

    pub fn is_ideal(self) -> bool {
        matches!(self, Self::Ideal | Self::IdealNoRoutines)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Ours => "ArgentSea",
            Self::Deadpool => "tokio-postgres + deadpool",
            Self::Sqlx => "sqlx",
            Self::Diesel => "diesel-async",
            Self::Pgbouncer => "deadpool + PgBouncer",
            Self::Pipelined => "baseline: pipelined, no pool",
            Self::NoRoutines => "baseline: no routines",
            Self::Blob => "baseline: JSON blob",
            Self::Ideal => "limit: ideal",
            Self::IdealNoRoutines => "limit: ideal, no routines",
        }
    }
}

/// The places of `count` contenders in the order of their turns. Each round starts with another.
pub fn turns(count: usize, round: u16) -> impl Iterator<Item = usize> {
    (0..count).map(move |turn| (turn + usize::from(round)) % count)
}
