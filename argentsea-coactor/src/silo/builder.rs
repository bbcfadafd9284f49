//! What a silo is told before it starts.

use std::collections::BTreeMap;
use std::fmt;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::ops::RangeInclusive;
use std::path::Path;
use std::time::Duration;

use argentsea::__engine::misuse;
use argentsea::grain::Hooks;
use argentsea::jobs::JobOptions;
use argentsea::membership::SiloOptions;
use argentsea::reminders::ReminderOptions;
use argentsea::{Client, Config, Error, Grain};
use tokio::sync::oneshot;
use tokio_util::task::AbortOnDropHandle;

use super::grain_type::{GrainType, Hosted};
use super::host::{Host, Settings};
use super::supervisor::Supervisor;
use super::{FOREVER, Silo};
use crate::address;
use crate::caller::DEFAULT_TIMEOUT;

const LEASES: RangeInclusive<Duration> = Duration::from_secs(1)..=Duration::from_mins(5);

/// Sets a [`Silo`] up. With the defaults it serves on this machine only, alone or with others.
#[must_use]
pub struct SiloBuilder {
    client: Client,
    endpoint: SocketAddr,
    listen_on: Option<SocketAddr>,
    types: Vec<Result<Hosted, Error>>,
    describe: Box<dyn FnOnce(SiloOptions) -> SiloOptions + Send>,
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
            endpoint: (Ipv4Addr::LOCALHOST, 11111).into(),
            listen_on: None,
            types: Vec::new(),
            describe: Box::new(|options| options),
            settings: Settings {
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

    /// Hosts a type of grain. `declare` names its messages: `|cart| cart.handles::<Add>()`.
    pub fn grain<G: Grain>(mut self, declare: impl FnOnce(GrainType<G>) -> GrainType<G>) -> Self {
        self.types.push(declare(GrainType::new()).finish());
        self
    }

    /// Where others reach it, and where it listens. The default is `127.0.0.1:11111`. Port 0 takes
    /// a free one.
    ///
    /// Whoever can connect there can call any grain of any tenant.
    pub fn endpoint(mut self, endpoint: SocketAddr) -> Self {
        self.endpoint = SocketAddr::new(endpoint.ip(), endpoint.port());
        self
    }

    /// Where it listens, if that is not its endpoint, as behind a container's published port.
    pub fn listen_on(mut self, address: SocketAddr) -> Self {
        self.listen_on = Some(address);
        self
    }

    /// How long its grains are out of reach after it crashes or hangs, and how long it can serve
    /// without the common database. From 1 second to 5 minutes; the default is 10 seconds.
    ///
    /// It also sets the membership's heartbeat, so give all silos the same.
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

    /// How many grains it holds at most. The default is 100,000.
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

    /// Takes its endpoint's lease, joins the cluster, and returns once it serves.
    ///
    /// If a silo crashed at this endpoint, it first waits for that one's lease to lapse.
    pub async fn start(self) -> Result<Silo, Error> {
        let (mut endpoint, settings) = (self.endpoint, self.settings);
        let problem = if !LEASES.contains(&settings.lease) {
            Some("the lease must be from 1 second to 5 minutes")
        } else if settings.max_grains == 0 {
            Some("`max_grains` must be 1 at least")
        } else if settings.stop_timeout.is_zero() || settings.call_timeout.is_zero() {
            Some("`stop_timeout` and `call_timeout` must not be zero")
        } else if endpoint.ip().is_unspecified() {
            Some("the endpoint must be one that others can reach; give 0.0.0.0 to `listen_on`")
        } else if (self.listen_on).is_some_and(|own| own.port() == 0 || endpoint.port() == 0) {
            Some("with `listen_on`, neither port may be 0")
        } else {
            None
        };
        problem.map_or(Ok(()), |problem| Err(misuse(problem)))?;
        let types = by_actor_type(self.types)?;
        if endpoint.port() == 0 {
            // The engine binds for itself, and does not tell which port it got.
            let free = TcpListener::bind(endpoint).and_then(|socket| socket.local_addr());
            endpoint = free.map_err(|cause| super::engine::cannot_listen(endpoint, &cause))?;
        }
        let options = SiloOptions::new(endpoint)
            .gateway_port(endpoint.port())
            .heartbeat_interval(settings.beat())
            .refresh_interval(settings.beat());
        let host = Host::new(self.client, endpoint, types, settings)?;
        let listen_on = self.listen_on.unwrap_or(endpoint);
        let supervisor =
            Supervisor::start(host.clone(), listen_on, (self.describe)(options)).await?;
        let (stop, stopped) = oneshot::channel();
        Ok(Silo {
            host,
            stop,
            supervisor: AbortOnDropHandle::new(tokio::spawn(supervisor.run(stopped))),
        })
    }
}

fn by_actor_type(
    types: Vec<Result<Hosted, Error>>,
) -> Result<BTreeMap<&'static str, Hosted>, Error> {
    let mut all = BTreeMap::new();
    for hosted in types {
        let hosted = hosted?;
        let name = hosted.name;
        let actor_type = match address::actor_type(name)? {
            std::borrow::Cow::Borrowed(own) => own,
            // The engine takes no other lifetime.
            std::borrow::Cow::Owned(encoded) => encoded.leak(),
        };
        if all.insert(actor_type, hosted).is_some() {
            return Err(misuse(format_args!("two grains have the type `{name}`")));
        }
    }
    Ok(all)
}

impl fmt::Debug for SiloBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SiloBuilder({})", self.endpoint)
    }
}
