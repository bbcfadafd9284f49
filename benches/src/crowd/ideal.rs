//! The most that a client could make of the crowd. It knows which tenants are hot and is connected to
//! them before the round, needs no password, and takes all of a cold tenant's callers in one visit.

use std::sync::{Arc, Weak};

use deadpool_postgres::{ClientWrapper, Connect};
use futures_util::future::try_join_all;
use tokio::sync::Mutex;
use tokio_postgres::Config;

use super::CAP;
use super::capped::{Cap, visit};
use super::round::Visitor;
use crate::Result;
use crate::model::Key;
use crate::stores::statements::{Session, Sql};

/// The slots that are left keep both cores busy with logins.
const HOT: usize = CAP - 6;

pub struct Ideal {
    cap: Cap,
    sql: Sql,
    hot: Vec<ClientWrapper>,
    /// A connection closes when its last caller has finished.
    all: Vec<(Config, Mutex<Weak<ClientWrapper>>)>,
}

impl Ideal {
    pub async fn new(urls: &[String], sql: Sql) -> Result<Arc<Self>> {
        let tenant = |url: &String| Ok((url.parse()?, Mutex::default()));
        let (cap, all): (_, Vec<_>) = (Cap::new(), urls.iter().map(tenant).collect::<Result<_>>()?);
        let hot = try_join_all(all[..HOT].iter().map(|(config, _)| open(&cap, config))).await?;
        Ok(Arc::new(Self { cap, sql, hot, all }))
    }

    async fn cold(&self, tenant: usize) -> Result<Arc<ClientWrapper>> {
        let (config, shared) = &self.all[tenant];
        let mut shared = shared.lock().await;
        if let Some(client) = shared.upgrade() {
            return Ok(client);
        }
        let client = Arc::new(open(&self.cap, config).await?);
        *shared = Arc::downgrade(&client);
        Ok(client)
    }
}

async fn open(cap: &Cap, config: &Config) -> Result<ClientWrapper> {
    let (client, task) = cap.connect(config).await?;
    Ok(ClientWrapper::new(client, task))
}

impl Visitor for Ideal {
    async fn visit(&self, key: Key) -> Result<i64> {
        match self.hot.get(key.tenant) {
            Some(client) => visit(Session::prepared(client, self.sql), key).await,
            None => {
                visit(
                    Session::prepared(&*self.cold(key.tenant).await?, self.sql),
                    key,
                )
                .await
            }
        }
    }
}
