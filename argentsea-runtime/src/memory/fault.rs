//! Failures to inject.

/// A part of the library that keeps tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Service {
    /// Grain states and receipts.
    Storage,
    /// The membership table and the gateway list.
    Membership,
    /// The reminder table.
    Reminders,
    /// Journals, and so durable jobs too.
    Journal,
    /// The notes in the common database that tell silos of new jobs and reminders.
    Notes,
}

/// Where a request has got to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Moment {
    Read,
    BeforeCommit,
    AfterCommit,
}

/// A failure for [`Memory::inject`](super::Memory::inject). Its errors are
/// [unavailable](crate::Error::is_unavailable).
///
/// Unless it is narrowed, it strikes in every database until the memory is
/// [healed](super::Memory::heal).
#[derive(Clone, Debug)]
#[must_use]
pub struct Fault {
    service: Service,
    moments: &'static [Moment],
    shard: Option<i16>,
    skips: u64,
    times: u64,
    stalls: bool,
}

impl Fault {
    /// Reads and writes fail, and nothing changes.
    pub fn outage(service: Service) -> Self {
        Self::at(service, &[Moment::Read, Moment::BeforeCommit])
    }

    /// Reads fail.
    pub fn on_read(service: Service) -> Self {
        Self::at(service, &[Moment::Read])
    }

    /// Writes fail, and nothing changes.
    pub fn before_commit(service: Service) -> Self {
        Self::at(service, &[Moment::BeforeCommit])
    }

    /// Writes take effect, then fail with an error that
    /// [may have committed](crate::Error::may_have_committed).
    pub fn after_commit(service: Service) -> Self {
        Self::at(service, &[Moment::AfterCommit])
    }

    fn at(service: Service, moments: &'static [Moment]) -> Self {
        Self {
            service,
            moments,
            shard: None,
            skips: 0,
            times: u64::MAX,
            stalls: false,
        }
    }

    /// Strikes only in one tenant's database.
    pub fn on_shard(mut self, shard: i16) -> Self {
        self.shard = Some(shard);
        self
    }

    /// Spares the first `requests` that it matches.
    pub fn skip(mut self, requests: u64) -> Self {
        self.skips = requests;
        self
    }

    /// Strikes only so many times.
    pub fn times(mut self, times: u64) -> Self {
        self.times = times;
        self
    }

    /// Makes requests wait until the memory is healed and then go on, instead of failing.
    pub fn stalling(mut self) -> Self {
        self.stalls = true;
        self
    }

    /// If it strikes this request, whether it stalls it.
    pub(super) fn strike(
        &mut self,
        service: Service,
        shard: Option<i16>,
        at: Moment,
    ) -> Option<bool> {
        let elsewhere = self.shard.is_some() && self.shard != shard;
        if service != self.service || elsewhere || !self.moments.contains(&at) {
            return None;
        }
        if let Some(skips) = self.skips.checked_sub(1) {
            self.skips = skips;
            return None;
        }
        self.times = self.times.checked_sub(1)?;
        Some(self.stalls)
    }
}
