//! Setting a silo up.

use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::ops::RangeInclusive;
use std::path::Path;
use std::time::Duration;

use argentsea::__engine::{misuse, restate_settings};
use argentsea::grain::Hooks;
use argentsea::jobs::JobOptions;
use argentsea::membership::SiloOptions;
use argentsea::reminders::ReminderOptions;
use argentsea::{Client, Config, Error, Grain};

use crate::activations::{AnyType, Types};
use crate::plan::{Describe, Plan};
use crate::settings::{DEFAULT_TIMEOUT, FOREVER, Settings};
use crate::{GrainType, Silo, embedded};

const LEASES: RangeInclusive<Duration> = Duration::from_secs(1)..=Duration::from_mins(5);

/// Sets a [`Silo`] up. Unless the configuration names Restate, the silo is embedded: it serves
/// this process, and opens no port.
#[must_use]
pub struct SiloBuilder {
    client: Client,
    types: Vec<Result<AnyType, Error>>,
    describe: Describe,
    settings: Settings,
}

impl SiloBuilder {
    /// A silo with the databases and the cluster of an `appsettings.json`.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self::new(Client::new(Config::from_file(path)?)?))
    }

    /// A silo on this client, which no other silo may share.
    pub fn new(client: Client) -> Self {
        Self {
            client,
            types: Vec::new(),
            describe: Box::new(|options| options),
            settings: Settings {
                endpoint: (Ipv4Addr::LOCALHOST, 11111).into(),
                listen_on: None,
                lease: Duration::from_secs(10),
                call_timeout: DEFAULT_TIMEOUT,
                stop_timeout: Duration::from_secs(60),
                max_grains: 100_000,
                hooks: Hooks::new(),
                reminders: ReminderOptions::default(),
                jobs: JobOptions::new(),
            },
        }
    }

    /// Hosts a type of grain. `declare` names its messages: `Cart::messages`, which
    /// [`messages`](macro@crate::messages) writes, or `|cart| cart.handles::<Add>()`.
    pub fn grain<G: Grain>(mut self, declare: impl FnOnce(GrainType<G>) -> GrainType<G>) -> Self {
        self.types.push(AnyType::of(declare(GrainType::new())));
        self
    }

    /// On Restate, where it is reached and where it listens. The default is `127.0.0.1:11111`, and
    /// port 0 takes a free one. For an embedded silo it is only a name in the membership table.
    pub fn endpoint(mut self, endpoint: SocketAddr) -> Self {
        self.settings.endpoint = SocketAddr::new(endpoint.ip(), endpoint.port());
        self
    }

    /// On Restate, where it listens, if that is not its endpoint, as behind a container's published port.
    pub fn listen_on(mut self, address: SocketAddr) -> Self {
        self.settings.listen_on = Some(address);
        self
    }

    /// How long a successor waits after it crashes or hangs, and how long an embedded silo serves
    /// without the common database. From 1 second to 5 minutes; the default is 10 seconds.
    ///
    /// It also sets the membership's heartbeat, so give all silos of a cluster the same.
    pub fn lease(mut self, lease: Duration) -> Self {
        self.settings.lease = lease;
        self
    }

    /// How long it waits for the calls of its grains, ticks and jobs. The default is 30 seconds.
    pub fn call_timeout(mut self, timeout: Duration) -> Self {
        self.settings.call_timeout = timeout;
        self
    }

    /// How long [`Silo::stop`] waits for work under way. The default is 60 seconds.
    pub fn stop_timeout(mut self, timeout: Duration) -> Self {
        self.settings.stop_timeout = timeout.min(FOREVER);
        self
    }

    /// How many grains are active at most. To make room, the one that has been idle longest is
    /// deactivated. The default is 100,000.
    pub fn max_grains(mut self, count: u32) -> Self {
        self.settings.max_grains = count;
        self
    }

    /// Setup that grains of every type share.
    pub fn hooks(mut self, hooks: Hooks) -> Self {
        self.settings.hooks = hooks;
        self
    }

    /// Changes its entry in the membership table, such as its name or zone, or the votes' rules.
    pub fn membership(
        mut self,
        change: impl FnOnce(SiloOptions) -> SiloOptions + Send + 'static,
    ) -> Self {
        self.describe = Box::new(change);
        self
    }

    /// The options of its reminder service.
    pub fn reminders(mut self, options: ReminderOptions) -> Self {
        self.settings.reminders = options;
        self
    }

    /// The options of its job service.
    pub fn jobs(mut self, options: JobOptions) -> Self {
        self.settings.jobs = options;
        self
    }

    /// Joins the cluster, and returns once it serves.
    ///
    /// An embedded silo waits for the lease of one that has crashed, and fails if another stays alive.
    pub async fn start(self) -> Result<Silo, Error> {
        let (endpoint, settings) = (self.settings.endpoint, self.settings);
        let problem = if !LEASES.contains(&settings.lease) {
            Some("the lease must be from 1 second to 5 minutes")
        } else if settings.max_grains == 0 {
            Some("`max_grains` must be 1 at least")
        } else if settings.stop_timeout.is_zero() || settings.call_timeout.is_zero() {
            Some("`stop_timeout` and `call_timeout` must not be zero")
        } else if endpoint.ip().is_unspecified() {
            Some("the endpoint must be one that others can reach; give 0.0.0.0 to `listen_on`")
        } else if (settings.listen_on).is_some_and(|own| own.port() == 0 || endpoint.port() == 0) {
            Some("with `listen_on`, neither port may be 0")
        } else {
            None
        };
        problem.map_or(Ok(()), |problem| Err(misuse(problem)))?;
        let plan = Plan {
            client: self.client,
            types: Types::new(self.types)?,
            settings,
            describe: Some(self.describe).into(),
        };
        match restate_settings(&plan.client) {
            None => Box::pin(embedded::start(plan)).await,
            #[cfg(feature = "restate")]
            Some(settings) => Box::pin(crate::restate::start(plan, settings)).await,
            #[cfg(not(feature = "restate"))]
            Some(_) => Err(crate::connect::lacks_restate()),
        }
    }
}

impl fmt::Debug for SiloBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SiloBuilder({})", self.settings.endpoint)
    }
}
