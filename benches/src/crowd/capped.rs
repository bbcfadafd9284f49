//! Contenders that connect straight to the server. Each has one connection for a tenant, closes it
//! when it has been idle for a time, and waits in order for room under a cap on them all.
//!
//! A second connection for a tenant would cost another login, and a slot that another tenant needs.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use deadpool_postgres::{ClientWrapper, Connect, Manager, ManagerConfig, Pool};
use futures_util::future::BoxFuture;
use tokio::sync::{Mutex, Semaphore};
use tokio::task::JoinHandle;
use tokio::time::sleep;
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Config, Error, NoTls};

use super::CAP;
use super::round::{Visitor, count_visit};
use crate::Result;
use crate::model::Key;
use crate::stores::statements::{Session, Sql};

/// More would only share the cores, and hold slots in which busy tenants could stay connected.
const LOGINS_AT_ONCE: usize = 12;

#[derive(Clone)]
pub struct Cap {
    slots: Arc<Semaphore>,
    logins: Arc<Semaphore>,
}

impl Cap {
    pub fn new() -> Self {
        let [slots, logins] = [CAP, LOGINS_AT_ONCE].map(|it| Arc::new(Semaphore::new(it)));
        Self { slots, logins }
    }
}

impl Connect for Cap {
    fn connect(
        &self,
        config: &Config,
    ) -> BoxFuture<'_, std::result::Result<(Client, JoinHandle<()>), Error>> {
        let config = config.clone();
        Box::pin(async move {
            let _turn = self.logins.acquire().await;
            let slot = self.slots.clone().acquire_owned().await;
            let (client, connection) = loop {
                match config.connect(NoTls).await {
                    Err(error) if error.code() == Some(&SqlState::TOO_MANY_CONNECTIONS) => {
                        sleep(Duration::from_millis(10)).await;
                    }
                    outcome => break outcome?,
                }
            };
            let task = tokio::spawn(async move {
                _ = connection.await;
                drop(slot);
            });
            Ok((client, task))
        })
    }
}

/// Calls `close_idle` often, for as long as the contender lasts.
fn sweep<T: Send + Sync + 'static>(
    contender: T,
    close_idle: impl Fn(&T) + Send + 'static,
) -> Arc<T> {
    let contender = Arc::new(contender);
    let weak: Weak<T> = Arc::downgrade(&contender);
    tokio::spawn(async move {
        while weak.upgrade().map(|it| close_idle(&it)).is_some() {
            sleep(Duration::from_millis(20)).await;
        }
    });
    contender
}

/// A deadpool for each tenant.
pub struct Pools {
    pools: Vec<Pool>,
    sql: Sql,
}

impl Pools {
    pub fn new(urls: &[String], idle: Duration, sql: Sql) -> Result<Arc<Self>> {
        let cap = Cap::new();
        let pool = |url: &String| {
            let manager =
                Manager::from_connect(url.parse()?, cap.clone(), ManagerConfig::default());
            Ok(Pool::builder(manager).max_size(1).build()?)
        };
        let pools = urls.iter().map(pool).collect::<Result<_>>()?;
        Ok(sweep(Self { pools, sql }, move |it| {
            // A connection on its way to a waiting caller does not count as available.
            for pool in it.pools.iter().filter(|pool| pool.status().available > 0) {
                pool.retain(|_, metrics| metrics.last_used() < idle);
            }
        }))
    }
}

impl Visitor for Pools {
    async fn visit(&self, key: Key) -> Result<i64> {
        let client = self.pools[key.tenant].get().await?;
        visit(Session::prepared(&client, self.sql), key).await
    }
}

pub async fn visit(session: Session<'_>, key: Key) -> Result<i64> {
    let mut record = session.load(key).await?;
    let before = count_visit(&mut record, key)?;
    session.write(&mut record).await?;
    Ok(before)
}

/// A tenant's callers share its connection, and send without waiting for each other's replies.
pub struct Shared {
    cap: Cap,
    tenants: Vec<(Config, Mutex<Option<Open>>)>,
}

struct Open {
    client: Arc<ClientWrapper>,
    last_used: Instant,
}

impl Shared {
    pub fn new(urls: &[String], idle: Duration) -> Result<Arc<Self>> {
        let tenant = |url: &String| Ok((url.parse()?, Mutex::default()));
        let (cap, tenants) = (Cap::new(), urls.iter().map(tenant).collect::<Result<_>>()?);
        Ok(sweep(Self { cap, tenants }, move |it| {
            for mut open in it
                .tenants
                .iter()
                .filter_map(|(_, open)| open.try_lock().ok())
            {
                open.take_if(|it| {
                    Arc::strong_count(&it.client) == 1 && it.last_used.elapsed() >= idle
                });
            }
        }))
    }

    async fn client(&self, tenant: usize) -> Result<Arc<ClientWrapper>> {
        let (config, open) = &self.tenants[tenant];
        let mut open = open.lock().await;
        let client = match open.take() {
            Some(open) => open.client,
            None => {
                let (client, task) = self.cap.connect(config).await?;
                Arc::new(ClientWrapper::new(client, task))
            }
        };
        let last_used = Instant::now();
        Ok(open.insert(Open { client, last_used }).client.clone())
    }
}

impl Visitor for Shared {
    async fn visit(&self, key: Key) -> Result<i64> {
        let client = self.client(key.tenant).await?;
        visit(Session::prepared(&client, Sql::Routines), key).await
    }
}
