//! The roles that a database names, and what stands for each on another server or for another tenant.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::server::Server;
use super::sql::{
    NOT_PERMITTED, atomically, column, json, literal, parsed, quote, rows, set, value,
};
use crate::base::error::{Error, ErrorKind};
use crate::config::PasswordSource;
use crate::migrate::errors::{lost_a_race, refusal};
use crate::migrate::logins;
use crate::migrate::session::{Session, pause};
use crate::tenants::progress::Reporter;
use crate::tenants::transfer::site::Site;

/// The named roles and their groups. The administrator's groups are its own affair. From version 16,
/// a role's creator is a member that can only administer it.
const READ: &str = "WITH RECURSIVE membership AS (
        SELECT roleid, member, coalesce((j->>'inherit_option')::boolean, true) AS inherits
        FROM pg_auth_members AS m, to_jsonb(m) AS j
        WHERE pg_get_userbyid(member) <> current_user
          AND coalesce((j->>'inherit_option')::boolean OR (j->>'set_option')::boolean, true)
    ), needed (id) AS (
        SELECT oid FROM pg_roles WHERE rolname::text IN (SELECT json_array_elements_text($1::json))
        UNION SELECT roleid FROM needed JOIN membership ON member = id)
    SELECT to_json(ARRAY(
        SELECT json_build_object('name', rolname, 'is_login', rolcanlogin, 'is_superuser', rolsuper,
            'has_powers', rolcreatedb OR rolcreaterole OR rolreplication OR rolbypassrls,
            'inherits', rolinherit, 'connection_limit', rolconnlimit, 'valid_until', rolvaliduntil::text,
            'settings', coalesce(rolconfig, '{}'),
            'groups', ARRAY(SELECT json_build_array(pg_get_userbyid(roleid), inherits) FROM membership WHERE member = r.oid))
        FROM pg_roles AS r WHERE oid IN (TABLE needed) AND rolname !~ '^pg_' ORDER BY oid))::text";

const EXISTING: &str = "SELECT rolname::text FROM pg_roles WHERE rolname::text IN (SELECT json_array_elements_text($1::json))";

const IS_MEMBER: &str = "SELECT pg_has_role($1::name, $2::name, 'MEMBER')::text";

/// They are part of an archive's header, and so have no password.
#[derive(Serialize, Deserialize)]
pub struct Roles {
    /// The login that read the database.
    admin: String,
    /// The logins of the tenant's endpoints.
    write: String,
    read: String,
    all: Vec<Role>,
}

#[derive(Serialize, Deserialize)]
struct Role {
    name: String,
    is_login: bool,
    is_superuser: bool,
    /// Whether it has an attribute such as `CREATEROLE`, which is not carried.
    has_powers: bool,
    inherits: bool,
    connection_limit: i32,
    valid_until: Option<String>,
    settings: Vec<String>,
    /// Each with whether its privileges are inherited.
    groups: Vec<(String, bool)>,
}

/// The hashed passwords of logins that move along. An import has `None`, and creates no such login.
pub type Passwords<'a> = Option<&'a BTreeMap<String, String>>;

/// What the original's roles are called in the new database. One that is absent is left out.
#[derive(Default)]
pub struct Renames {
    names: BTreeMap<String, String>,
    /// The two administrators. What the one owned is the other's, even if it was also a tenant's login.
    admins: (String, String),
}

impl Renames {
    pub fn name(&self, role: &str) -> Option<String> {
        let is_predefined = role.starts_with("pg_");
        (self.names.get(role).cloned()).or(is_predefined.then(|| role.to_owned()))
    }

    /// In SQL. An empty name is `PUBLIC`.
    pub fn grantee(&self, role: &str) -> Option<String> {
        match role {
            "" => Some("PUBLIC".to_owned()),
            role => self.name(role).map(|it| quote(&it)),
        }
    }

    /// In SQL.
    pub fn owner(&self, role: &str) -> Option<String> {
        match role == self.admins.0 {
            true => Some(quote(&self.admins.1)),
            false => self.name(role).map(|it| quote(&it)),
        }
    }
}

impl Roles {
    pub async fn read(session: &mut Session, site: &Site, named: &[&str]) -> Result<Self, Error> {
        let (write, read) = (site.write.user.clone(), site.read.user.clone());
        let named = json(BTreeSet::from_iter(named.iter().chain(&[&*write, &*read])));
        Ok(Self {
            admin: value(session, "SELECT current_user::text", &[]).await?,
            all: parsed(session, READ, &[&named]).await?,
            write,
            read,
        })
    }

    /// Only a superuser can read them.
    pub async fn passwords(
        &self,
        session: &mut Session,
    ) -> Result<BTreeMap<String, String>, Error> {
        const HASHES: &str = "SELECT rolname::text, rolpassword FROM pg_authid
            WHERE rolpassword IS NOT NULL AND rolname::text IN (SELECT json_array_elements_text($1::json))";
        let may_read = "SELECT has_table_privilege('pg_authid', 'SELECT')::text";
        if value(session, may_read, &[]).await? != "true" {
            return Ok(BTreeMap::new());
        }
        let names = json(Vec::from_iter(self.all.iter().map(|it| &it.name)));
        let hashes = rows(session, HASHES, &[&names]).await?;
        Ok(hashes.into_iter().map(Into::into).collect())
    }

    pub fn of_tenant(&self) -> [&str; 2] {
        [&self.write, &self.read]
    }

    /// Whether the role was a login, other than the tenant's own.
    pub fn is_stranger(&self, name: &str) -> bool {
        let is_login = self.all.iter().any(|it| it.name == name && it.is_login);
        is_login && name != self.write && name != self.read
    }

    /// Creates the roles that the server lacks. Those that it has keep their attributes, unless they
    /// are the tenant's own.
    pub async fn provide(
        &self,
        server: &mut Server,
        passwords: Passwords<'_>,
        reporter: &Reporter,
    ) -> Result<Renames, Error> {
        let mut new_logins = BTreeSet::new();
        for endpoint in [server.site.write.clone(), server.site.read.clone()] {
            // A token must never become a login's password.
            let password = match endpoint.password.is_access_token() {
                true => Ok(None),
                false => endpoint.fetch_password().await,
            };
            let password = password.map_err(|error| {
                Error::new(ErrorKind::Config, format_args!("no password: {error}"))
            })?;
            let is_derived = matches!(endpoint.password, PasswordSource::Derived(_));
            let created =
                logins::create(&mut server.session, &endpoint.user, password, is_derived).await;
            let failed = |error: Error| error.within(format_args!("login `{}`", endpoint.user));
            if created.map_err(failed)?.is_some() {
                new_logins.insert(endpoint.user);
            }
        }
        let mut retries = 0;
        loop {
            let (renames, statements, notes) = self.plan(server, passwords, &new_logins).await?;
            match atomically(&mut server.session, &statements).await {
                Ok(()) => {
                    notes.iter().for_each(|note| reporter.note(note));
                    return Ok(renames);
                }
                Err(error) if retries < 5 && lost_a_race(&error, retries) => retries += 1,
                Err(error) => return Err(error.within("cannot create the roles that it needs")),
            }
            pause(retries).await;
        }
    }

    async fn plan(
        &self,
        server: &mut Server,
        passwords: Passwords<'_>,
        new_logins: &BTreeSet<String>,
    ) -> Result<(Renames, Vec<String>, Vec<String>), Error> {
        let (session, site) = (&mut server.session, &server.site);
        let names = json(Vec::from_iter(self.all.iter().map(|it| &it.name)));
        let existing = column(session, EXISTING, &[&names]).await?;
        let admin = value(session, "SELECT current_user::text", &[]).await?;
        let is_superuser =
            value(session, "SELECT current_setting('is_superuser')", &[]).await? == "on";
        let mut renames = Renames {
            names: BTreeMap::from([(self.admin.clone(), admin.clone())]),
            admins: (self.admin.clone(), admin.clone()),
        };
        (renames.names).insert(self.read.clone(), site.read.user.clone());
        (renames.names).insert(self.write.clone(), site.write.user.clone());

        let (mut statements, mut notes, mut created) = (Vec::new(), Vec::new(), BTreeSet::new());
        for role in &self.all {
            let name = &role.name;
            if let Some(login) = renames.names.get(name) {
                // An earlier stay may have left the tenant's own, with the settings that it had then.
                let is_ours = new_logins.contains(login) || site.own_logins.contains(login);
                if is_ours && *name != self.admin {
                    statements.push(format!("ALTER ROLE {} RESET ALL", quote(login)));
                    statements.extend(role.describe(login));
                    notes.extend(role.lost_powers(login));
                }
                continue;
            }
            let exists = existing.contains(name);
            let is_left_out = match role.is_superuser {
                true => !exists || !is_superuser,
                false => !exists && role.is_login && passwords.is_none(),
            };
            if is_left_out {
                continue;
            }
            renames.names.insert(name.clone(), name.clone());
            if exists {
                continue;
            }
            let hash = passwords.and_then(|it| it.get(name));
            let login = match (role.is_login, hash) {
                (false, _) => "NOLOGIN".to_owned(),
                (true, Some(hash)) => format!("LOGIN PASSWORD {}", literal(hash)),
                (true, None) => {
                    notes.push(format!("created the login `{name}` without a password"));
                    "LOGIN".to_owned()
                }
            };
            statements.push(format!("CREATE ROLE {} {login}", quote(name)));
            statements.extend(role.describe(name));
            notes.extend(role.lost_powers(name));
            created.insert(name.clone());
        }

        for role in &self.all {
            let Some(member) = renames.name(&role.name).filter(|it| *it != admin) else {
                continue;
            };
            let is_tenants = role.name == self.write || role.name == self.read;
            for (group, inherits) in &role.groups {
                let Some(group) = renames.name(group).filter(|it| *it != member) else {
                    continue;
                };
                let is_new = created.contains(&member) || created.contains(&group);
                if !is_new && value(session, IS_MEMBER, &[&member, &group]).await? == "true" {
                    continue;
                }
                // A predefined role, or the administrator's, would reach every database here.
                if group.starts_with("pg_") || group == admin || !(is_new || is_tenants) {
                    notes.push(format!(
                        "`{member}` was in the role {group}, and is not here"
                    ));
                    continue;
                }
                let option = match *inherits || server.version < 16 {
                    true => "",
                    false => " WITH INHERIT FALSE",
                };
                let [group, member] = [&group, &member].map(|it| quote(it));
                statements.push(format!("GRANT {group} TO {member}{option}"));
            }
        }
        Ok((renames, statements, notes))
    }
}

impl Role {
    fn describe(&self, name: &str) -> Vec<String> {
        let alter = format!("ALTER ROLE {}", quote(name));
        let inherit = ["NOINHERIT", "INHERIT"][usize::from(self.inherits)];
        let limit = self.connection_limit;
        let mut statements = vec![format!("{alter} {inherit} CONNECTION LIMIT {limit}")];
        let until = self.valid_until.as_deref().map(literal);
        statements.extend(until.map(|it| format!("{alter} VALID UNTIL {it}")));
        statements.extend(self.settings.iter().map(|item| set(&alter, item)));
        statements
    }

    fn lost_powers(&self, name: &str) -> Option<String> {
        (self.has_powers || self.is_superuser)
            .then(|| format!("created `{name}` without attributes such as CREATEDB or BYPASSRLS"))
    }
}

/// Makes the administrator a member of each owner, which it must be to give them objects and to
/// look after those. `owners` are in SQL.
pub async fn join(session: &mut Session, owners: BTreeSet<String>) -> Result<(), Error> {
    for owner in owners {
        let acts_for = "SELECT pg_has_role($1::regrole, 'USAGE')::text";
        if value(session, acts_for, &[&owner]).await? == "true" {
            continue;
        }
        let granted = session
            .execute(&format!("GRANT {owner} TO CURRENT_USER"))
            .await;
        granted.map_err(|error| match error.code() {
            Some(NOT_PERMITTED) => refusal(format_args!(
                "{owner} owns objects, so the administrator must be a member of that role"
            )),
            _ => error,
        })?;
    }
    Ok(())
}

/// Creates those of the roles that are missing, with no rights, and returns them.
pub async fn stand_in(session: &mut Session, names: BTreeSet<&str>) -> Result<Vec<String>, Error> {
    let existing = column(session, EXISTING, &[&json(&names)]).await?;
    let mut created = Vec::new();
    for name in names {
        if !existing.iter().any(|it| it == name) {
            session
                .execute(&format!("CREATE ROLE {}", quote(name)))
                .await?;
            created.push(name.to_owned());
        }
    }
    Ok(created)
}
