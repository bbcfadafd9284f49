//! Makes a reference from the scripts, in a database that is created for that and then dropped.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use argentsea_catalog::Dialect;
use tokio::sync::Mutex;

use super::compare::{is_servers_grant, take_parts};
use super::create::{self, IS_AZURE};
use super::errors::refusal;
use super::objects::Snapshot;
use super::replay::{self, Planned, Stages};
use super::session::Session;
use crate::base::error::Error;
use crate::config::EndpointSettings;

const ROLES: &str = "SELECT rolname::text FROM pg_catalog.pg_roles UNION ALL SELECT 'PUBLIC'";

/// SQL Server takes a moment to notice that a connection has closed.
const LEAVE: &str = "IF @@TRANCOUNT > 0 ROLLBACK TRANSACTION; USE master";

/// What one run has made, so that the tenants of a server share it.
pub(super) struct Scratch {
    /// The database's name.
    name: String,
    made: Mutex<HashMap<Key, Result<Arc<Stages>, String>>>,
}

/// A server, a login and the paths of scripts.
type Key = (String, u16, Option<String>, String, Vec<String>);

impl Scratch {
    pub fn new() -> Self {
        Self {
            name: format!("argentsea_scratch_{:016x}", fastrand::u64(..)),
            made: Mutex::default(),
        }
    }

    /// `session` is connected to the server with `settings`, and is not in a transaction.
    pub async fn stages(
        &self,
        retries: u32,
        session: &mut Session,
        settings: &EndpointSettings,
        scripts: &[Planned<'_>],
    ) -> Result<Arc<Stages>, String> {
        let key = (
            settings.host.clone(),
            settings.port,
            settings.sql_server.instance.clone(),
            settings.user.clone(),
            Vec::from_iter(scripts.iter().map(|it| it.script.path.clone())),
        );
        let mut made = self.made.lock().await;
        if let Some(stages) = made.get(&key) {
            return stages.clone();
        }
        let stages = self.make(retries, session, settings, scripts).await;
        let problem =
            |error| format!("the scripts could not be run in a scratch database: {error}");
        let stages = stages.map(Arc::new).map_err(problem);
        made.insert(key, stages.clone());
        stages
    }

    async fn make(
        &self,
        retries: u32,
        session: &mut Session,
        settings: &EndpointSettings,
        scripts: &[Planned<'_>],
    ) -> Result<Stages, Error> {
        if let Some(reason) = scripts.iter().find_map(|it| it.script.refusal.as_ref()) {
            return Err(refusal(reason));
        }
        let own = scripts.iter().filter(|it| it.script.release.is_none());
        for step in own.flat_map(|it| &it.script.steps) {
            if let Some(name) = replay::reaches_outside(step) {
                let at = &step.at;
                return Err(refusal(format_args!(
                    "{at} uses `{name}`, which cannot be undone"
                )));
            }
        }
        let dialect = session.dialect;
        let name = dialect.quote(&self.name);
        let drop = match dialect {
            Dialect::Postgres => format!("DROP DATABASE {name} WITH (FORCE)"),
            Dialect::SqlServer if session.is_true(["", IS_AZURE], &[]).await? => {
                return Err(refusal("Azure SQL Database would charge for one"));
            }
            Dialect::SqlServer => format!("DROP DATABASE {name}"),
        };
        create::on(session, &self.name, "", retries).await?;
        let stages = async {
            if session.dialect == Dialect::Postgres {
                (session.execute(&format!("REVOKE ALL ON DATABASE {name} FROM PUBLIC"))).await?;
            }
            let mut scratch = Session::open_another(settings, &self.name).await?;
            let stages = replay::run(&mut scratch, scripts).await;
            if dialect == Dialect::SqlServer {
                let _ = scratch.execute(LEAVE).await;
            }
            stages
        };
        let stages = stages.await;
        if dialect == Dialect::SqlServer {
            // If this leaves a session in the database, the drop says so.
            let evict = format!("ALTER DATABASE {name} SET SINGLE_USER WITH ROLLBACK IMMEDIATE");
            let _ = session.execute(&evict).await;
        }
        let dropped = session.execute(&drop).await;
        dropped.map_err(|error| error.within(format_args!("cannot drop {name}")))?;
        stages
    }

    /// What `stage` would be in the session's database. Scripts do not decide who owns an object, so
    /// that comes from the recorded reference, or else from `live`.
    pub async fn expected(
        &self,
        session: &mut Session,
        stage: &Snapshot,
        recorded: Option<&Snapshot>,
        live: &Snapshot,
    ) -> Result<Snapshot, Error> {
        let mut roles = None;
        if session.dialect == Dialect::Postgres {
            roles = Some(HashSet::<_>::from_iter(
                session.rows::<1>(ROLES).await?.concat(),
            ));
        }
        let mut expected = stage.clone();
        for (name, object) in &mut expected.objects {
            for definition in object.parts.values_mut() {
                definition.text = definition.text.replace(&self.name, &session.database);
            }
            let Some(found) = live.objects.get(name) else {
                continue;
            };
            let source = recorded
                .and_then(|it| it.objects.get(name))
                .unwrap_or(found);
            // The same scripts in another order, as after `--out-of-order`, leave another order of columns.
            if let Some(recorded) = recorded.and_then(|it| it.objects.get(name)) {
                object.arrange(&recorded.columns());
            }
            take_parts(object, source, |part| {
                name.is_database() || part.kind == "owner" || is_servers_grant(name, part)
            });
            // `GRANT ALL` gave no `MAINTAIN` if it ran before an upgrade to 17.
            let all = object
                .parts
                .keys()
                .filter(|it| it.is_grant() && it.aspect.starts_with("TRIGGER"));
            let have_all = Vec::from_iter(all.map(|it| it.name.clone()));
            take_parts(object, source, |part| {
                part.is_maintain() && have_all.contains(&part.name)
            });
            // A snapshot has no grants to the owner, nor to a shared role that could not be created.
            let owner = source.parts.iter().find(|(part, _)| part.kind == "owner");
            let is_listed = |grantee: &String| {
                owner.is_none_or(|(_, it)| it.text != *grantee)
                    && roles.as_ref().is_none_or(|it| it.contains(grantee))
            };
            (object.parts).retain(|part, _| {
                !part.is_grant() || (is_listed(&part.name) && !found.left_out.contains(part))
            });
        }
        // A host or an administrator may have given it these before its first script.
        let recorded = recorded.iter().flat_map(|it| &it.objects);
        for (name, object) in recorded.filter(|it| it.0.is_kept_outside()) {
            (expected.objects.entry(name.clone())).or_insert_with(|| object.clone());
        }
        Ok(expected)
    }
}
