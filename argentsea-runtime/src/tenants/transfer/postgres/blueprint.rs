//! All that a new database needs besides the dump, and the steps before and after the restore.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::access::Access;
use super::database::Database;
use super::roles::{self, Passwords, Renames, Roles};
use super::server::Server;
use super::sql::{self, atomically, column, json, parsed, quote};
use crate::base::error::Error;
use crate::migrate::errors::refusal;
use crate::migrate::rights;
use crate::migrate::session::Session;
use crate::tenants::progress::{Reporter, Step};
use crate::tenants::transfer::site::Site;

const UNAVAILABLE: &str = "SELECT json_array_elements_text($1::json)
    EXCEPT SELECT name::text FROM pg_available_extensions";

/// An archive's header. This is a stored format, and so are its parts.
#[derive(Serialize, Deserialize)]
pub struct Blueprint {
    /// The major version of the `pg_dump` that wrote the dump.
    pub dumped_by: u32,
    pub database: Database,
    extensions: Vec<String>,
    pub roles: Roles,
    access: Access,
}

/// A database that is ready for `pg_restore`.
pub struct Shell {
    renames: Renames,
    /// Roles that exist only because the dump names them.
    stand_ins: Vec<String>,
}

impl Blueprint {
    pub async fn read(session: &mut Session, site: &Site, dumped_by: u32) -> Result<Self, Error> {
        let database = Database::read(session).await?;
        let access = Access::read(session).await?;
        let named = Vec::from_iter(database.roles().chain(access.roles()));
        let extensions = "SELECT to_json(ARRAY(SELECT extname FROM pg_extension ORDER BY 1))::text";
        Ok(Self {
            dumped_by,
            extensions: parsed(session, extensions, &[]).await?,
            roles: Roles::read(session, site, &named).await?,
            database,
            access,
        })
    }

    /// For another tenant: only its own logins may enter.
    pub fn shut_others_out(&mut self) {
        let Self {
            database, roles, ..
        } = self;
        (database.grants).retain(|(grantee, privilege, _)| match &**grantee {
            "" => privilege != "CONNECT",
            role => !roles.is_stranger(role),
        });
        for login in roles.of_tenant() {
            (database.grants).push((login.to_owned(), "CONNECT".to_owned(), false));
        }
    }

    /// Changes nothing.
    pub async fn check(&self, server: &mut Server) -> Result<(), Error> {
        if server.is_shared {
            return Err(sql::behind_pooler(&server.site.admin));
        }
        match &column(&mut server.session, UNAVAILABLE, &[&json(&self.extensions)]).await?[..] {
            [] => Ok(()),
            missing => Err(refusal(format_args!(
                "the new server lacks extensions: {}",
                missing.join(", ")
            ))),
        }
    }

    /// Creates the roles, and an empty database that only the administrator can enter.
    pub async fn begin(
        &self,
        server: &mut Server,
        staging: &str,
        passwords: Passwords<'_>,
        reporter: &Reporter,
    ) -> Result<Shell, Error> {
        reporter.step(Step::Creating);
        let renames = self.roles.provide(server, passwords, reporter).await?;
        let session = &mut server.session;
        let mut owners = BTreeSet::new();
        for owner in self.access.owners().chain([self.database.owner()]) {
            owners.extend(renames.owner(owner));
        }
        roles::join(session, owners).await?;

        let (name, options) = (quote(staging), self.database.options(server.version));
        let created = (session.execute(&format!("CREATE DATABASE {name} {options}"))).await;
        created.map_err(|error| error.within("cannot create the database"))?;
        (session.execute(&format!("REVOKE ALL ON DATABASE {name} FROM PUBLIC"))).await?;
        // Better to fail now than after the copy.
        let rehearsed = sql::rehearse(session, &self.database.statements(staging, &renames)).await;
        rehearsed.map_err(|error| error.within("cannot give it the database's settings"))?;
        let stand_ins = roles::stand_in(session, self.access.in_dump().collect()).await?;
        Ok(Shell { renames, stand_ins })
    }

    /// Gives the restored objects their owners and privileges, and returns a session in the database.
    pub async fn furnish(
        &self,
        server: &mut Server,
        staging: &str,
        shell: &Shell,
    ) -> Result<Session, Error> {
        let mut session = sql::enter(&server.site.admin, staging).await?;
        // It keeps event triggers from firing. Whoever could restore one may set it.
        let _ = session
            .execute("SET session_replication_role = replica")
            .await;
        let applied = (self.access).apply(&mut session, &shell.renames, server.version);
        (applied.await).map_err(|error| error.within("cannot restore the privileges"))?;
        for name in &shell.stand_ins {
            // It stays if a user mapping or another database still names it.
            let _ = session.execute(&format!("DROP ROLE {}", quote(name))).await;
        }
        // A dump has no statistics. Tables are named, since the catalogs need none.
        let tables = "SELECT oid::regclass::text FROM pg_class
            WHERE oid >= 16384 AND relkind IN ('r', 'm', 'p') AND pg_relation_size(oid) + (relkind = 'p')::integer > 0";
        let tables = column(&mut session, tables, &[]).await?;
        if !tables.is_empty() {
            session
                .execute(&format!("ANALYZE {}", tables.join(", ")))
                .await?;
        }
        Ok(session)
    }

    /// Call it once the rows have been compared, since it changes some of `migrate`'s.
    pub async fn end(
        &self,
        server: &mut Server,
        session: &mut Session,
        shell: &Shell,
    ) -> Result<(), Error> {
        rights::renumber(session, |role| shell.renames.name(role)).await?;
        let statements = self.database.statements(&session.database, &shell.renames);
        atomically(&mut server.session, &statements).await
    }
}
