//! A database's users. A backup keeps them and their grants, but each names its login by an id
//! that means nothing on another server.

use argentsea_catalog::Dialect;
use serde::{Deserialize, Serialize};

use super::server::Server;
use crate::base::error::{Error, ErrorKind};
use crate::config::PasswordSource;
use crate::migrate::errors::refusal;
use crate::migrate::{Session, logins};
use crate::tenants::progress::Reporter;
use crate::tenants::transfer::site::Site;

/// Those through which someone can enter, with their logins. The owner comes last, since a login
/// that is still a user cannot become it.
const USERS: &str = "SELECT u.name, l.name FROM sys.database_principals AS u
    LEFT JOIN sys.server_principals AS l ON l.sid = u.sid
    WHERE u.principal_id = 1
       OR (u.principal_id > 4 AND u.type IN ('S', 'U', 'G', 'E', 'X') AND u.authentication_type <> 0)
    ORDER BY u.principal_id DESC";

const LOGIN: &str =
    "SELECT p.type, CONVERT(nvarchar(600), s.password_hash, 1), s.is_policy_checked, p.is_disabled
    FROM sys.server_principals AS p LEFT JOIN sys.sql_logins AS s ON s.principal_id = p.principal_id
    WHERE p.name = @P1";

const IS_SYSADMIN: &str = "SELECT N'true' WHERE IS_SRVROLEMEMBER(N'sysadmin', @P1) = 1";

const HAS_RECORD: &str =
    "SELECT N'true' WHERE OBJECT_ID(N'argentsea_meta.rights', N'U') IS NOT NULL";
const RENAME_IN_RECORD: &str = "UPDATE argentsea_meta.rights SET grantee = @P2 WHERE grantee = @P1";
const IS_IN_RECORD: &str = "SELECT TOP (1) N'true' FROM argentsea_meta.rights WHERE grantee = @P1";
const DELETE_FROM_RECORD: &str = "DELETE FROM argentsea_meta.rights WHERE grantee = @P1";

const OWNER: &str = "dbo";

/// It is part of an archive's header, and so a stored format.
#[derive(Serialize, Deserialize)]
pub(super) struct Users {
    /// The original's configured logins.
    write: String,
    read: String,
    admin: String,
    users: Vec<User>,
}

#[derive(Serialize, Deserialize)]
struct User {
    name: String,
    /// Empty if it has none on its server.
    login: String,
}

/// What becomes of the users whose logins are not configured.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Others {
    Kept,
    ShutOut,
}

fn same(one: &str, other: &str) -> bool {
    one.to_lowercase() == other.to_lowercase()
}

fn quote(name: &str) -> String {
    Dialect::SqlServer.quote(name)
}

impl Users {
    pub async fn read(session: &mut Session, site: &Site) -> Result<Self, Error> {
        let users = session.rows(USERS).await?.into_iter();
        Ok(Self {
            write: site.write.user.clone(),
            read: site.read.user.clone(),
            admin: site.admin.user.clone(),
            users: Vec::from_iter(users.map(|[name, login]| User { name, login })),
        })
    }

    /// The login of `site` that takes the place of one of the original's.
    fn successor<'s>(&self, login: &str, site: &'s Site) -> Option<&'s str> {
        let (write, read) = (&site.write.user, &site.read.user);
        match login {
            "" => None,
            _ if same(login, &self.write) => Some(write),
            // A login can have only one user.
            _ if same(login, &self.read) && !same(read, write) => Some(read),
            _ if same(login, &self.admin) => Some(&site.admin.user),
            _ => None,
        }
    }

    fn is_other(&self, login: &str) -> bool {
        let configured = ["", &self.write, &self.read, &self.admin];
        !configured.iter().any(|it| same(it, login))
    }

    /// Refuses a move after which the application could not enter.
    pub async fn check_admits(&self, to: &mut Server) -> Result<(), Error> {
        for login in [&to.site.write.user, &to.site.read.user] {
            let is_mapped = |it: &User| self.successor(&it.login, &to.site) == Some(login);
            if !self.users.iter().any(is_mapped)
                && !to.session.is_true(["", IS_SYSADMIN], &[login]).await?
            {
                return Err(refusal(format_args!(
                    "the database has no user that `{login}` could take over on the new server; give \
                     the tenant such a login on the old one first (argentsea migrate --logins)"
                )));
            }
        }
        Ok(())
    }

    /// Creates the other users' logins that the new server lacks, with their passwords.
    pub async fn carry_others(
        &self,
        from: &mut Server,
        to: &mut Server,
        reporter: &Reporter,
    ) -> Result<(), Error> {
        for User { login, .. } in self.users.iter().filter(|it| self.is_other(&it.login)) {
            if !to.session.query(["", LOGIN], &[login]).await?.is_empty() {
                continue;
            }
            let facts = from.session.query(["", LOGIN], &[login]).await?.concat();
            let [kind, hash, has_policy, is_disabled] = &facts[..] else {
                continue;
            };
            let (name, digits) = (quote(login), hash.strip_prefix("0x").unwrap_or("?"));
            let policy = if has_policy == "true" { "ON" } else { "OFF" };
            let source = match kind.trim() {
                "S" if digits.chars().all(|c| c.is_ascii_hexdigit()) => {
                    format!("WITH PASSWORD = {hash} HASHED, CHECK_POLICY = {policy}")
                }
                "U" | "G" => "FROM WINDOWS".to_owned(),
                _ => {
                    let problem =
                        format_args!("create the login `{login}` on the new server first");
                    return Err(refusal(problem));
                }
            };
            let disable = match &**is_disabled {
                "true" => format!(" ALTER LOGIN {name} DISABLE;"),
                _ => String::new(),
            };
            let sql = format!(
                "SET XACT_ABORT ON; BEGIN TRANSACTION; CREATE LOGIN {name} {source};{disable} COMMIT; SET XACT_ABORT OFF"
            );
            let created = to.session.execute(&sql).await;
            created.map_err(|error| error.within(format_args!("login `{login}`")))?;
            reporter.note(format_args!(
                "created the login `{login}` on the new server, without its rights to the server itself"
            ));
        }
        Ok(())
    }

    /// Gives the users of a restored database their logins on its server.
    pub async fn map(
        &self,
        server: &mut Server,
        staging: &str,
        others: Others,
        reporter: &Reporter,
    ) -> Result<(), Error> {
        let (site, admin) = (&server.site, &*server.site.admin.user);
        let mut session = Session::open_another(&site.admin, staging).await?;
        let has_record = session.is_true(["", HAS_RECORD], &[]).await?;
        let mut users = Vec::from_iter(self.users.iter().map(|user| {
            let is_kept = others == Others::Kept && self.is_other(&user.login);
            let kept = is_kept.then_some(&*user.login);
            let login = self.successor(&user.login, site).or(kept);
            (user, login.filter(|login| !same(login, admin)))
        }));
        // One that goes may have the name that another gets.
        users.sort_by_key(|(user, login)| (user.name == OWNER, login.is_some()));
        for (user, login) in users {
            let mapped = match login {
                _ if user.name == OWNER => {
                    let [database, login] = [staging, login.unwrap_or(admin)].map(quote);
                    let sql = format!("ALTER AUTHORIZATION ON DATABASE::{database} TO {login}");
                    session.execute(&sql).await
                }
                Some(login) => user.give(&mut session, login, has_record).await,
                None if others == Others::Kept => Ok(()),
                None => {
                    reporter.note(format_args!(
                        "shut out `{}`, a user of the original",
                        user.name
                    ));
                    user.shut_out(&mut session, has_record).await
                }
            };
            mapped.map_err(|error| error.within(format_args!("user `{}`", user.name)))?;
        }
        session.connection.close().await;
        Ok(())
    }
}

impl User {
    /// `migrate` knows a user by its login's name, and has a record of what it granted to that.
    async fn give(
        &self,
        session: &mut Session,
        login: &str,
        has_record: bool,
    ) -> Result<(), Error> {
        let [old, new] = [&self.name, login].map(quote);
        let [old_text, new_text] = [&self.name, login].map(|it| session.literal(it));
        let sql = format!(
            "IF NOT EXISTS (SELECT 1 FROM sys.database_principals WHERE name = {old_text} AND sid = SUSER_SID({new_text}))
            ALTER USER {old} WITH LOGIN = {new}"
        );
        session.execute(&sql).await?;
        if same(&self.name, &self.login) && !same(&self.name, login) {
            (session.execute(&format!("ALTER USER {old} WITH NAME = {new}"))).await?;
            if has_record {
                (session.query(["", RENAME_IN_RECORD], &[&self.name, login])).await?;
            }
        }
        Ok(())
    }

    /// One that `migrate` made is dropped, so that it can be made again. Scripts may name the others.
    async fn shut_out(&self, session: &mut Session, has_record: bool) -> Result<(), Error> {
        let name = quote(&self.name);
        if has_record
            && session.is_true(["", IS_IN_RECORD], &[&self.name]).await?
            && session.execute(&format!("DROP USER {name}")).await.is_ok()
        {
            return (session.query(["", DELETE_FROM_RECORD], &[&self.name]).await).map(drop);
        }
        // Unlike a `REVOKE`, this also holds against a grant to one of its roles.
        (session.execute(&format!("DENY CONNECT TO {name} CASCADE"))).await
    }
}

/// Creates the site's configured logins, if they are missing.
pub(super) async fn create_logins(server: &mut Server) -> Result<(), Error> {
    let Site {
        admin, write, read, ..
    } = &server.site;
    let reader = Some(read).filter(|it| it.user != write.user);
    for endpoint in [Some(write), reader].into_iter().flatten() {
        let login = &endpoint.user;
        if same(login, &admin.user) {
            continue;
        }
        // A token must never become a login's password.
        let password = match endpoint.password.is_access_token() {
            true => Ok(None),
            false => endpoint.fetch_password().await,
        };
        let password = password
            .map_err(|error| Error::new(ErrorKind::Config, format_args!("no password: {error}")))?;
        let is_derived = matches!(endpoint.password, PasswordSource::Derived(_));
        let created = logins::create(&mut server.session, login, password, is_derived).await;
        created.map_err(|error| error.within(format_args!("login `{login}`")))?;
    }
    Ok(())
}
