//! Logins that can call a database's routines, and can reach no other database.
//!
//! On SQL Server, a login enters only where it has a user. On PostgreSQL, roles belong to the whole
//! server and anyone may connect by default, so only the right to connect keeps tenants apart.

use argentsea_catalog::Dialect;
use argentsea_catalog::access::{READER, REPORTER, WRITER};
use secrecy::{ExposeSecret, SecretString};

use super::errors::{lost_a_race, refusal};
use super::fleet::{Fleet, Target};
use super::options::Options;
use super::reference::Reference;
use super::report::Outcome;
use super::roles;
use super::session::{PerDialect, Session, pause};
use super::writers;
use crate::base::error::{Error, ErrorKind};
use crate::config::{EndpointSettings, PasswordSource};

const LOGIN_EXISTS: PerDialect = [
    "SELECT 'true' FROM pg_catalog.pg_roles WHERE rolname = $1::name",
    "SELECT N'true' FROM sys.server_principals WHERE name = @P1",
];

const IS_ADMINISTRATOR: PerDialect = [
    "SELECT rolsuper::text FROM pg_catalog.pg_roles WHERE rolname = $1::name",
    "SELECT N'true' WHERE IS_SRVROLEMEMBER(N'sysadmin', @P1) = 1",
];

const HAS_ROLE: PerDialect = [
    "SELECT pg_catalog.pg_has_role($1::name, oid, 'USAGE')::text FROM pg_catalog.pg_roles WHERE rolname = $2::name",
    "SELECT N'true' WHERE IS_ROLEMEMBER(@P2, @P1) = 1",
];

const NOT_PERMITTED: &str = "42501";

/// Part of Neon's reply to a hashed password. Its proxy checks logins, and hashes passwords itself.
const WANTS_PLAIN_TEXT: &str = "plaintext passwords";

const OPEN_TO_ALL: &str = "SELECT datname::text FROM pg_catalog.pg_database
    WHERE pg_catalog.has_database_privilege('public', oid, 'CONNECT')";

const IS_OPEN_TO_ALL: &str = "SELECT pg_catalog.has_database_privilege('public', pg_catalog.current_database(), 'CONNECT')::text";

/// The logins that have been granted access to this database.
const ADMITTED: PerDialect = [
    "SELECT DISTINCT r.rolname::text
    FROM pg_catalog.pg_database AS d, pg_catalog.aclexplode(d.datacl) AS a, pg_catalog.pg_roles AS r
    WHERE d.datname = pg_catalog.current_database() AND r.oid = a.grantee AND r.oid <> d.datdba",
    "SELECT DISTINCT u.name FROM sys.database_role_members AS m
    JOIN sys.database_principals AS r ON r.principal_id = m.role_principal_id
    JOIN sys.database_principals AS u ON u.principal_id = m.member_principal_id
    WHERE r.name IN (N'orleans_reader', N'orleans_writer')",
];

/// Who may enter this database, and with which roles. It only serves to tell whether that has changed.
const ACCESS: PerDialect = [
    "SELECT pg_catalog.concat(a.grantee, a.privilege_type, ARRAY(
        SELECT roleid FROM pg_catalog.pg_auth_members WHERE member = a.grantee ORDER BY 1))
    FROM pg_catalog.pg_database AS d, pg_catalog.aclexplode(d.datacl) AS a
    WHERE d.datname = pg_catalog.current_database() ORDER BY 1",
    "SELECT CONCAT(u.principal_id, N' ', CHECKSUM(u.sid), N' ', m.role_principal_id)
    FROM sys.database_principals AS u
    LEFT JOIN sys.database_role_members AS m ON m.member_principal_id = u.principal_id ORDER BY 1",
];

/// Makes the logins that the migrator was asked for, and returns them with their roles.
pub(super) async fn provide<'a>(
    options: &'a Options,
    session: &mut Session,
    admin: &EndpointSettings,
    fleet: &Fleet<'_>,
    target: &Target<'a>,
    outcome: &mut Outcome,
) -> Result<Vec<(&'a str, &'static str)>, Error> {
    let (mut wanted, mut admitted) = (Vec::new(), Vec::new());
    if !options.logins && options.reporter.is_none() {
        return Ok(admitted);
    }
    let before = session.rows::<1>(session.pick(ACCESS)).await?;
    if options.logins {
        let reader = (target.read.user != target.write.user).then_some(target.read);
        let endpoints = [(target.write, WRITER)].into_iter();
        for (endpoint, role) in Vec::from_iter(endpoints.chain(reader.zip(Some(READER)))) {
            // A token must never become a login's password.
            let password = match endpoint.password.is_access_token() {
                true => Ok(None),
                false => endpoint.fetch_password().await,
            };
            let password = password.map_err(|error| {
                Error::new(ErrorKind::Config, format_args!("no password: {error}"))
            })?;
            let is_derived = matches!(endpoint.password, PasswordSource::Derived(_));
            wanted.push((&endpoint.user, password, is_derived, role));
        }
    }
    if let Some(reporter) = &options.reporter {
        let password = reporter.password.clone();
        wanted.push((&reporter.user, password, false, REPORTER));
    }
    for (user, password, is_derived, role) in wanted {
        let failed = |error: Error| error.within(format_args!("login `{user}`"));
        if *user == admin.user || session.is_true(IS_ADMINISTRATOR, &[user]).await? {
            return Err(failed(refusal(
                "an administrator cannot be confined; configure another login",
            )));
        }
        if session.dialect == Dialect::Postgres {
            let created = create(session, user, password, is_derived).await;
            (outcome.notes).extend(created.map_err(failed)?);
        } else {
            // Azure SQL keeps logins only in `master`.
            let mut master = Session::open_another(admin, "master").await?;
            let created = create(&mut master, user, password, is_derived).await;
            (outcome.notes).extend(created.map_err(failed)?);
            let mapped = map_again(session, &mut master, user).await;
            (outcome.notes).extend(mapped.map_err(failed)?);
        }
        let mut retries = 0;
        while let Err(error) = admit(session, user, role).await {
            if retries == options.retries || !lost_a_race(&error, retries) {
                return Err(failed(error));
            }
            retries += 1;
            pause(retries).await;
        }
        // The role may be there for another application's database, so it is not revoked.
        if role == READER && session.is_true(HAS_ROLE, &[user, WRITER]).await? {
            (outcome.notes).push(format!(
                "the read login `{user}` can write, since it also has the role {WRITER}"
            ));
        }
        admitted.push((user.as_str(), role));
    }
    if options.logins {
        close(session).await?;
        revoke_other_tenants(session, fleet, target, outcome).await?;
    }
    outcome.has_changed_logins |= session.rows::<1>(session.pick(ACCESS)).await? != before;
    Ok(admitted)
}

/// A database that was copied or reassigned still admits the logins of the tenant that it was.
async fn revoke_other_tenants(
    session: &mut Session,
    fleet: &Fleet<'_>,
    target: &Target<'_>,
    outcome: &mut Outcome,
) -> Result<(), Error> {
    let is_here = |other: &&Target<'_>| other.write.database == target.write.database;
    for [user] in session.rows(session.pick(ADMITTED)).await? {
        let homes = fleet.with_login(target, &user);
        if homes.is_empty() || homes.iter().any(is_here) {
            continue;
        }
        let [name, database] = [&user, &session.database].map(|it| session.dialect.quote(it));
        let sql = match session.dialect {
            Dialect::Postgres => format!("REVOKE ALL ON DATABASE {database} FROM {name}"),
            Dialect::SqlServer => format!("DROP USER {name}"),
        };
        writers::execute(session, &sql).await?;
        (outcome.notes).push(format!("shut out `{user}`, the login of another database"));
    }
    Ok(())
}

/// Returns a note if this session created it. A login that exists keeps its password, unless
/// that `is_derived` from a secret, which may have been replaced.
pub(crate) async fn create(
    server: &mut Session,
    user: &str,
    password: Option<SecretString>,
    is_derived: bool,
) -> Result<Option<String>, Error> {
    let exists = server.is_true(LOGIN_EXISTS, &[user]).await?;
    if exists && !is_derived {
        return Ok(None);
    }
    let Some(password) = password else {
        return Err(refusal(
            "it does not exist, and has no password to be created with",
        ));
    };
    let (name, password) = (server.dialect.quote(user), password.expose_secret());
    let start = match server.dialect {
        Dialect::Postgres if exists => format!("ALTER ROLE {name} PASSWORD"),
        Dialect::SqlServer if exists => format!("ALTER LOGIN {name} WITH PASSWORD ="),
        Dialect::Postgres => format!("CREATE ROLE {name} LOGIN PASSWORD"),
        Dialect::SqlServer => format!("CREATE LOGIN {name} WITH PASSWORD ="),
    };
    let sent = match server.dialect {
        // Hashed here, since the server may log the statement.
        #[cfg(feature = "postgres")]
        Dialect::Postgres => postgres_protocol::password::scram_sha_256(password.as_bytes()),
        _ => password.to_owned(),
    };
    let mut created = (server.execute(&format!("{start} {}", server.literal(&sent)))).await;
    if (created.as_ref()).is_err_and(|error| error.to_string().contains(WANTS_PLAIN_TEXT)) {
        let again = (server.execute(&format!("{start} {}", server.literal(password)))).await;
        // The reply is not the server's own, and may quote the request.
        created = again
            .map_err(|error| Error::new(error.kind(), error.to_string().replace(password, "…")));
    }
    match created {
        changed if exists => changed.map(|()| None),
        Ok(()) => Ok(Some(format!("created the login `{user}`"))),
        Err(_) if server.is_true(LOGIN_EXISTS, &[user]).await? => Ok(None),
        Err(error) if error.code() == Some(NOT_PERMITTED) => Err(refusal(
            "it does not exist, and creating it takes CREATEROLE; create it with the host's own tools, and run again",
        )),
        Err(error) => Err(error),
    }
}

/// A database that was restored on another server has users whose ids match no login there. Returns
/// a note if this was one.
async fn map_again(
    session: &mut Session,
    master: &mut Session,
    user: &str,
) -> Result<Option<String>, Error> {
    // Users with passwords of their own, or from a directory, have no login to match.
    const USER_ID: &str = "SELECT CONVERT(nvarchar(200), sid, 1) FROM sys.database_principals
        WHERE name = @P1 AND authentication_type = 1 AND SERVERPROPERTY('Babelfish') IS NULL";
    const LOGIN_ID: &str =
        "SELECT CONVERT(nvarchar(200), sid, 1) FROM sys.server_principals WHERE name = @P1";
    let id = session.query(["", USER_ID], &[user]).await?;
    if id.is_empty() || id == master.query(["", LOGIN_ID], &[user]).await? {
        return Ok(None);
    }
    let name = Dialect::SqlServer.quote(user);
    (session.execute(&format!("ALTER USER {name} WITH LOGIN = {name}"))).await?;
    Ok(Some(format!(
        "mapped the orphaned user `{user}` to its login"
    )))
}

async fn admit(session: &mut Session, user: &str, role: &str) -> Result<(), Error> {
    let (name, literal) = (session.dialect.quote(user), session.literal(user));
    if session.dialect == Dialect::SqlServer {
        let sql = format!(
            "IF DATABASE_PRINCIPAL_ID({literal}) IS NULL CREATE USER {name} FOR LOGIN {name};
            IF DATABASE_PRINCIPAL_ID(N'{role}') IS NOT NULL ALTER ROLE {role} ADD MEMBER {name};"
        );
        return session.execute(&sql).await;
    }
    // Without the role, the login is granted its privileges one by one.
    if roles::exists(session, role).await? && !session.is_true(HAS_ROLE, &[user, role]).await? {
        match session.execute(&format!("GRANT {role} TO {name}")).await {
            Err(error) if error.code() == Some(NOT_PERMITTED) => {
                let admin = session
                    .rows::<1>("SELECT pg_catalog.quote_ident(current_user)")
                    .await?;
                return Err(refusal(format_args!(
                    "permission denied to grant the role {role}, which takes ADMIN OPTION on it; as its \
                     creator or a superuser, run `GRANT {READER}, {WRITER}, {REPORTER} TO {} WITH ADMIN OPTION`",
                    admin.concat().concat()
                )));
            }
            granted => granted?,
        }
    }
    let database = Dialect::Postgres.quote(&session.database);
    let sql = format!("GRANT CONNECT, TEMPORARY ON DATABASE {database} TO {name}");
    writers::execute(session, &sql).await
}

/// Takes away the right of every login to connect.
async fn close(session: &mut Session) -> Result<(), Error> {
    if session.dialect == Dialect::SqlServer {
        return Ok(());
    }
    let database = Dialect::Postgres.quote(&session.database);
    let revoke = format!("REVOKE CONNECT ON DATABASE {database} FROM PUBLIC");
    writers::execute(session, &revoke).await?;
    // `REVOKE` only warns if the login does not own the database.
    if session.rows(IS_OPEN_TO_ALL).await? == [["true"]] {
        return Err(refusal(
            "only the database's owner can shut other logins out of it; connect as that (--user)",
        ));
    }
    Ok(())
}

/// Leaves a new database open to those of its configured logins that exist, and to no others.
pub(super) async fn close_new(
    session: &mut Session,
    fleet: &Fleet<'_>,
    target: &Target<'_>,
) -> Result<(), Error> {
    const IS_OWNER: PerDialect = [
        "SELECT pg_catalog.pg_has_role(datdba, 'USAGE')::text FROM pg_catalog.pg_database
        WHERE datname = pg_catalog.current_database()",
        "",
    ];
    if session.dialect == Dialect::SqlServer || !session.is_true(IS_OWNER, &[]).await? {
        return Ok(());
    }
    let database = Dialect::Postgres.quote(&session.database);
    for configured in fleet.at(target, &target.write.database) {
        for user in [&configured.read.user, &configured.write.user] {
            if session.is_true(LOGIN_EXISTS, &[user]).await? {
                let user = Dialect::Postgres.quote(user);
                let grant = format!("GRANT CONNECT ON DATABASE {database} TO {user}");
                session.execute(&grant).await?;
            }
        }
    }
    close(session).await
}

/// Where tenants have logins of their own, or the original was closed, shuts the others out of a copy.
/// `createdb` and a restore
/// leave it open to every login, and it has the original's grants.
pub(super) async fn close_copy(
    session: &mut Session,
    fleet: &Fleet<'_>,
    target: &Target<'_>,
    outcome: &mut Outcome,
) -> Result<(), Error> {
    let is_another = |it: &Target<'_>| it.shard().is_some() && !target.has_login(&it.write.user);
    let reference = Reference::read(session).await?;
    let was_closed = reference.is_some_and(|it| it.expected.is_closed());
    if !was_closed && !fleet.targets.iter().any(is_another) {
        return Ok(());
    }
    close_new(session, fleet, target).await?;
    revoke_other_tenants(session, fleet, target, outcome).await
}

/// Refuses to make a login that could enter another configured database, which this run leaves open.
pub(super) async fn refuse_open_databases(
    session: &mut Session,
    fleet: &Fleet<'_>,
    target: &Target<'_>,
) -> Result<(), Error> {
    let is_for_all = || fleet.targets.iter().all(|it| it.is_selected);
    if session.dialect == Dialect::SqlServer || is_for_all() {
        return Ok(());
    }
    for [name] in session.rows(OPEN_TO_ALL).await? {
        let uses = fleet.at(target, &name);
        let is_shared = |other: &&Target<'_>| other.has_login(&target.write.user);
        if !uses.is_empty() && !uses.iter().any(|it| it.is_selected || is_shared(it)) {
            return Err(refusal(format_args!(
                "its login could also enter `{name}`, which is open to every login; \
                 make the logins of all databases first (--logins without --shard)"
            )));
        }
    }
    Ok(())
}
