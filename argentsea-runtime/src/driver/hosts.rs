//! Finds, among an endpoint's hosts, one of the kind that it wants.
//!
//! The host that was last found is tried first. The next is tried when one fails or is slow, and
//! the slow one goes on meanwhile. No host gets two connections from one search, so a search takes
//! one place in the budget.

use std::collections::BTreeMap;
use std::time::Duration;

use argentsea_catalog::Dialect;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use parking_lot::Mutex;
use tokio::time::{Instant, timeout, timeout_at};

use crate::base::error::{Error, ErrorKind, Reach};
use crate::config::{EndpointSettings, HostKind};

/// The longest that a silent host keeps the next from being tried.
const MOST_HEAD_START: Duration = Duration::from_secs(1);

/// How much longer a silent host may keep another's refusal from being reported.
const MOST_DOUBT: Duration = Duration::from_secs(2);

/// Stands in for a connect timeout where there is no limit.
const PATIENCE: Duration = Duration::from_secs(30);

/// Each dialect's code for a wrong password. Trying it on further hosts could lock the login out.
const WRONG_PASSWORD: [&str; 2] = ["28P01", "18456"];

/// By list of hosts and kind, the position that was last found. It is shared so that one tenant's
/// search after a failover spares all the others theirs.
static LAST_FOUND: Mutex<BTreeMap<(String, HostKind), usize>> = Mutex::new(BTreeMap::new());

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    Writable,
    /// No standby, but the database or login is set to be read-only.
    ReadOnly,
    Standby,
}

/// A connection to one host.
pub(super) trait Candidate: Sized + Send {
    fn open_one(host: &EndpointSettings) -> impl Future<Output = Result<Self, Error>> + Send;

    fn role(&mut self, dialect: Dialect) -> impl Future<Output = Result<Role, Error>> + Send;

    fn dismiss(self) -> impl Future<Output = ()> + Send;
}

enum Fit {
    Wanted,
    /// It will do if no host is of the wanted kind.
    LastResort,
    Unfit,
}

fn fit(kind: HostKind, role: Role) -> Fit {
    use HostKind::*;
    match (kind, role) {
        (Any, _)
        | (Primary | PreferPrimary, Role::Writable)
        | (Standby | PreferStandby | ReadOnly, Role::Standby)
        | (ReadOnly, Role::ReadOnly) => Fit::Wanted,
        // A read-only primary serves reads and operators, and the pool refuses it to writers.
        (Primary, Role::ReadOnly) | (PreferPrimary | PreferStandby, _) => Fit::LastResort,
        (Primary | Standby | ReadOnly, _) => Fit::Unfit,
    }
}

/// The caller applies the connect timeout.
pub(super) async fn search<C: Candidate>(settings: &EndpointSettings) -> Result<C, Error> {
    let (hosts, kind) = (settings.each_host(), settings.host_kind);
    let key = (settings.host_list(), kind);
    let first = LAST_FOUND.lock().get(&key).copied().unwrap_or(0);
    let others = (0..hosts.len()).filter(|&at| at != first);
    let mut untried = [first].into_iter().chain(others).peekable();

    // One share is kept back, so that an answer is given before the caller's time is up.
    let whole = settings.connect_timeout.unwrap_or(PATIENCE);
    let share = whole / u32::try_from(hosts.len() + 1).unwrap_or(u32::MAX);
    let (head_start, started) = (share.min(MOST_HEAD_START), Instant::now());
    let mut running = FuturesUnordered::new();
    let (mut last_resort, mut failures) = (None, Vec::new());
    let mut next_turn = started;
    loop {
        if (running.is_empty() || Instant::now() >= next_turn)
            && let Some(at) = untried.next()
        {
            let host = &hosts[at];
            running.push(async move { (at, examine::<C>(host, kind).await) });
            next_turn = Instant::now() + head_start;
        }
        let has_more = untried.peek().is_some();
        let ended = if has_more || last_resort.is_some() {
            timeout_at(next_turn, running.next()).await
        } else if failures.iter().any(|(_, error)| is_answer(error)) {
            let latest = (started + (whole - share)).min(next_turn + MOST_DOUBT);
            timeout_at(latest, running.next()).await
        } else {
            Ok(running.next().await)
        };
        let (at, outcome) = match ended {
            Ok(Some(ended)) => ended,
            Ok(None) | Err(_) if has_more => continue,
            Ok(None) | Err(_) => break,
        };
        match outcome {
            Ok((connection, Fit::Wanted)) => {
                drop(running);
                LAST_FOUND.lock().insert(key, at);
                dismiss(last_resort).await;
                return Ok(connection);
            }
            Ok((connection, _)) if last_resort.is_some() => dismiss(Some(connection)).await,
            Ok((connection, _)) => last_resort = Some(connection),
            Err(error) if error.code() == Some(WRONG_PASSWORD[settings.dialect as usize]) => {
                dismiss(last_resort).await;
                return Err(error.within(hosts[at].host_list()));
            }
            Err(error) => failures.push((at, error)),
        }
        if has_more {
            next_turn = Instant::now();
        }
    }
    last_resort.ok_or_else(|| {
        failures.sort_by_key(|&(at, _)| (at != first, at));
        let named = failures.into_iter();
        failure(kind, named.map(|(at, error)| (&hosts[at], error)).collect())
    })
}

/// A host that is unfit is an error.
async fn examine<C: Candidate>(host: &EndpointSettings, kind: HostKind) -> Result<(C, Fit), Error> {
    let mut connection = C::open_one(host).await?;
    let role = match kind {
        HostKind::Any => Role::Writable,
        _ => connection.role(host.dialect).await?,
    };
    match fit(kind, role) {
        Fit::Unfit => {
            dismiss(Some(connection)).await;
            let cause = match role {
                Role::Standby => "it is a standby",
                _ => "it is a primary",
            };
            Err(Error::new(ErrorKind::Unavailable, cause))
        }
        fit => Ok((connection, fit)),
    }
}

async fn dismiss<C: Candidate>(connection: Option<C>) {
    if let Some(connection) = connection {
        _ = timeout(Duration::from_millis(100), connection.dismiss()).await;
    }
}

/// Whether it says more than that the host is away: a missing database, say, or a full server.
fn is_answer(error: &Error) -> bool {
    !error.is_unavailable() || error.full().is_some()
}

fn failure(kind: HostKind, failures: Vec<(&EndpointSettings, Error)>) -> Error {
    if let Some((host, error)) = failures.iter().find(|(_, error)| is_answer(error)) {
        return error.clone().within(host.host_list());
    }
    let wanted = match kind {
        HostKind::Primary => "a primary",
        HostKind::Standby => "a standby",
        HostKind::ReadOnly => "read-only",
        _ => "available",
    };
    let causes = failures.iter();
    let causes = causes.map(|(host, error)| format!("{}: {}", host.host_list(), error.cause()));
    let message = format!(
        "no host is {wanted} ({})",
        Vec::from_iter(causes).join("; ")
    );
    Error::new(ErrorKind::Unavailable, message)
        .with_transient(true)
        .with_reach(Reach::Unsent)
}

#[cfg(test)]
mod tests {
    use std::future::pending;

    use super::*;
    use crate::Config;

    /// Behaves as its host's name says.
    struct Fake(String);

    impl Candidate for Fake {
        async fn open_one(host: &EndpointSettings) -> Result<Self, Error> {
            let refusal = |code| Error::new(ErrorKind::Server, "refused").with_code(code, None);
            match &*host.host {
                "dead" => return Err(Error::new(ErrorKind::Unavailable, "cannot reach it")),
                "lacking" => return Err(refusal("3D000")),
                "locked" => return Err(refusal("28P01")),
                "silent" => pending().await,
                "slow" => tokio::time::sleep(Duration::from_millis(1200)).await,
                _ => {}
            }
            Ok(Self(host.host.clone()))
        }

        async fn role(&mut self, _: Dialect) -> Result<Role, Error> {
            Ok(match &*self.0 {
                "standby" => Role::Standby,
                "frozen" => Role::ReadOnly,
                _ => Role::Writable,
            })
        }

        async fn dismiss(self) {}
    }

    /// What the read endpoint finds, and after how many milliseconds.
    async fn find(hosts: &str, kind: &str) -> (String, u128) {
        let url = format!("postgres://u@{hosts}/d?target_session_attrs={kind}");
        let config = Config::from_url(&url).unwrap();
        let start = Instant::now();
        let found = search::<Fake>(&config.databases()[0].read).await;
        let found = found.map_or_else(|error| error.to_string(), |found| found.0);
        (found, start.elapsed().as_millis())
    }

    #[tokio::test(start_paused = true)]
    async fn the_wanted_kind_is_found_whatever_the_other_hosts_do() {
        let away =
            "no host is a primary (dead:5432: cannot reach it; standby:5432: it is a standby)";
        for (hosts, kind, expected, millis) in [
            ("dead,standby,primary", "", "primary", 0),
            ("lacking,primary", "read-write", "primary", 0),
            ("frozen,primary", "", "primary", 0),
            ("standby,frozen", "", "frozen", 0),
            ("silent,standby,primary", "", "primary", 500),
            // It is remembered.
            ("silent,standby,primary", "", "primary", 0),
            ("slow,standby", "", "slow", 1200),
            ("slow,lacking", "", "slow", 1200),
            ("dead,standby", "", away, 0),
            ("dead,standby,lacking", "", "lacking:5432: refused", 0),
            ("lacking,silent,dead", "", "lacking:5432: refused", 1500),
            ("locked,primary", "", "locked:5432: refused", 0),
            ("dead,standby,primary", "any", "standby", 0),
            ("primary,standby", "prefer-standby", "standby", 0),
            ("primary,dead,silent", "prefer-standby", "primary", 500),
            ("standby,dead", "prefer-primary", "standby", 0),
            ("primary,frozen", "read-only", "frozen", 0),
            ("frozen", "standby", "no host is a standby", 0),
        ] {
            let (found, took) = find(hosts, kind).await;
            assert!(found.starts_with(expected), "{hosts} {kind}: {found}");
            assert_eq!(took, millis, "{hosts} {kind}");
        }
    }
}
