//! The shipped scripts: reruns, refusals and roles.

use argentsea::membership::SiloStatus::Active;
use argentsea::{Client, Error};
use argentsea_sql::{POSTGRES_COMMON, POSTGRES_TENANT, SQLSERVER_COMMON, SQLSERVER_TENANT};
use conformance::{Backend, Db, assert_fails, on_every_database};

use super::{add, at, entry, grain, seconds, table_of};

on_every_database![
    a_rerun_keeps_rows_and_an_applications_grants,
    the_common_script_refuses_a_dotnet_membership_table,
    each_role_may_do_only_its_part,
];

fn scripts(backend: &Backend) -> [(Db, &'static str); 2] {
    [
        (
            Db::Common,
            backend.either(POSTGRES_COMMON, SQLSERVER_COMMON),
        ),
        (
            Db::Tenant(1),
            backend.either(POSTGRES_TENANT, SQLSERVER_TENANT),
        ),
    ]
}

#[test]
fn no_section_follows_a_scripts_last() {
    for script in [POSTGRES_COMMON, POSTGRES_TENANT] {
        let last = script.lines().rfind(|line| line.ends_with("-----"));
        assert!(last.unwrap().starts_with("-- Grants on tables"));
        assert!(script.ends_with("\nCOMMIT;\n"));
    }
    assert!(SQLSERVER_COMMON.ends_with("SET NOEXEC OFF;\nGO\n"));
}

async fn a_rerun_keeps_rows_and_an_applications_grants(backend: Backend) {
    let client = backend.client();
    let (table, reminders) = (table_of(&client).await, client.reminders(grain(1, 1)));
    add(&table, &entry(1, Active)).await;
    let members = table.read_all().await.unwrap();
    let reminder = reminders
        .register("a", seconds(1), seconds(60))
        .await
        .unwrap();

    // Their names begin as the shipped ones do.
    let (own, grants) = backend.either(
        (
            "CREATE FUNCTION rdr.orleans_own_v1() RETURNS integer RETURN 1;
             CREATE FUNCTION wtr.orleans_own_v1() RETURNS integer RETURN 1;
             REVOKE ALL ON FUNCTION wtr.orleans_own_v1() FROM PUBLIC;
             GRANT EXECUTE ON FUNCTION wtr.orleans_own_v1() TO orleans_client;",
            "SELECT concat(oid::regproc, proacl) FROM pg_proc WHERE proname = 'orleans_own_v1' ORDER BY 1",
        ),
        (
            "CREATE PROCEDURE rdr.OrleansOwnV1 AS SELECT 1
             GO
             CREATE PROCEDURE wtr.OrleansOwnV1 AS SELECT 1
             GO
             GRANT EXECUTE ON OBJECT::rdr.OrleansOwnV1 TO orleans_reporter;
             GRANT EXECUTE ON OBJECT::wtr.OrleansOwnV1 TO orleans_client;",
            "SELECT CONCAT(USER_NAME(grantee_principal_id), permission_name) FROM sys.database_permissions
             WHERE major_id IN (OBJECT_ID(N'rdr.OrleansOwnV1'), OBJECT_ID(N'wtr.OrleansOwnV1')) ORDER BY 1",
        ),
    );
    for (db, script) in scripts(&backend) {
        backend.execute(db, own).await;
        let before = backend.column(db, grants).await;
        assert_eq!(before.len(), 2);
        backend.execute(db, script).await;
        assert_eq!(backend.column(db, grants).await, before);
    }
    assert_eq!(table.read_all().await.unwrap(), members);
    assert_eq!(reminders.list().await.unwrap(), [reminder]);
}

async fn the_common_script_refuses_a_dotnet_membership_table(backend: Backend) {
    // A tenant's database stands in for a common one that the script has not yet seen.
    let (db, script) = (Db::Tenant(1), scripts(&backend)[0].1);
    let theirs = backend.either(
        "orleans.orleans_cluster_member",
        "orleans.OrleansClusterMember",
    );
    backend
        .execute(db, &format!("CREATE TABLE {theirs} (id int)"))
        .await;
    let objects = backend.either(
        "pg_class, pg_namespace WHERE nspname = 'rdr'",
        "sys.objects",
    );
    let before = backend.count(db, objects).await;
    if let Backend::Postgres(server, _) = &backend {
        assert_fails!(server.execute(backend.database(db), script), "for .NET");
        backend
            .execute(db, &format!("\\set ON_ERROR_STOP off\n{script}"))
            .await;
    } else {
        assert_fails!(
            conformance_sqlserver::query(backend.database(db), script),
            "for .NET"
        );
    }
    assert_eq!(backend.count(db, objects).await, before);
}

/// Makes a login that has one role, or none, in the common database and tenant 1.
async fn login(backend: &Backend, role: Option<&str>) -> (String, Client) {
    let name = format!("login_{:016x}", fastrand::u64(..));
    let password = format!("Aa1_{name}").replace("login", "");
    if let Backend::Postgres(..) = backend {
        let member = role
            .map(|role| format!("IN ROLE {role}"))
            .unwrap_or_default();
        let sql = format!("CREATE ROLE {name} LOGIN PASSWORD '{password}' {member}");
        backend.execute(Db::Common, &sql).await;
    } else {
        backend
            .execute(
                Db::Common,
                &format!("CREATE LOGIN {name} WITH PASSWORD = '{password}'"),
            )
            .await;
        let member = role.map(|role| format!("ALTER ROLE {role} ADD MEMBER {name}"));
        let sql = format!(
            "CREATE USER {name} FOR LOGIN {name}\nGO\n{}",
            member.unwrap_or_default()
        );
        backend.execute(Db::Common, &sql).await;
        backend.execute(Db::Tenant(1), &sql).await;
    }
    let config = (backend.config())
        .set(backend.global("UserName"), &name)
        .set(backend.global("Password"), &password);
    (
        format!("{name} password={password}"),
        backend.client_with(config.build().unwrap()),
    )
}

async fn each_role_may_do_only_its_part(backend: Backend) {
    table_of(&backend.client()).await;
    fn is_allowed<T>(outcome: Result<T, Error>) -> bool {
        let is_denial = |error: &Error| error.to_string().to_lowercase().contains("permission");
        outcome
            .inspect_err(|error| assert!(is_denial(error), "{error}"))
            .is_ok()
    }
    for (role, [lists, reads, writes]) in [
        (None, [false, false, false]),
        (Some("orleans_reporter"), [false, false, false]),
        (Some("orleans_client"), [true, false, false]),
        (Some("orleans_reader"), [true, true, false]),
        (Some("orleans_writer"), [true, true, true]),
    ] {
        let (credentials, client) = login(&backend, role).await;
        let (table, reminders) = (
            client.membership_table().unwrap(),
            client.reminders(grain(1, 1)),
        );
        let allowed = [
            is_allowed(client.gateways().await),
            is_allowed(table.read_all().await),
            is_allowed(reminders.list().await),
            is_allowed(table.heartbeat(entry(1, Active).address, at(0)).await),
            is_allowed(reminders.register("a", seconds(1), seconds(60)).await),
        ];
        assert_eq!(allowed, [lists, reads, reads, writes, writes], "{role:?}");
        if let Backend::Postgres(..) = backend {
            for db in [Db::Common, Db::Tenant(1)] {
                try_everything(&backend, db, role, &credentials).await;
            }
        }
    }
    if let Backend::Postgres(..) = backend {
        let logins = r"pg_roles WHERE rolname LIKE 'orleans\_%' AND rolcanlogin";
        assert_eq!(backend.count(Db::Common, logins).await, 0);
        let unguarded = "pg_proc WHERE pronamespace::regnamespace::text IN ('rdr', 'wtr')
            AND (prosecdef AND 'search_path=pg_catalog, pg_temp' = ANY (proconfig)
                 AND proname ~ '_v[0-9]+$' AND NOT has_function_privilege('public', oid, 'EXECUTE'))
                IS NOT TRUE";
        for db in [Db::Common, Db::Tenant(1)] {
            assert_eq!(backend.count(db, unguarded).await, 0);
        }
    }
}

/// Logs in to PostgreSQL, and tries every shipped routine, table and schema.
async fn try_everything(backend: &Backend, db: Db, role: Option<&str>, credentials: &str) {
    const STATEMENTS: &str = "
        WITH shipped AS (SELECT oid, nspname FROM pg_namespace WHERE nspname IN ('orleans', 'rdr', 'wtr'))
        SELECT format('%s %s.%s(%s)', CASE prokind WHEN 'p' THEN 'CALL' ELSE 'SELECT' END, nspname, proname,
                      array_to_string(array_fill('NULL'::text, ARRAY[pronargs::integer]), ', '))
        FROM pg_proc JOIN shipped ON shipped.oid = pronamespace
        UNION ALL
        SELECT format(verb, nspname, relname)
        FROM pg_class JOIN shipped ON shipped.oid = relnamespace AND relkind = 'r',
             unnest(ARRAY['TABLE %I.%I', 'DELETE FROM %I.%I', 'INSERT INTO %I.%I DEFAULT VALUES']) AS verb
        UNION ALL
        SELECT format('CREATE TABLE %I.mine ()', nspname) FROM shipped";
    let mut expected = backend.column(db, STATEMENTS).await;
    assert!(expected.len() > 15);
    let prefixes: &[&str] = match role {
        Some("orleans_reporter") => &["TABLE "],
        Some("orleans_client") => &[
            "SELECT rdr.orleans_cluster_gateway_list_v1(",
            "SELECT rdr.orleans_tenant_read_v1(",
            "SELECT orleans.note_leave_v1(",
        ],
        Some("orleans_reader") => &["SELECT rdr.", "CALL rdr."],
        Some(_) => &[
            "SELECT rdr.",
            "CALL rdr.",
            "SELECT wtr.",
            "CALL wtr.",
            "SELECT orleans.note_leave_v1(",
        ],
        None => &[],
    };
    expected.retain(|statement| prefixes.iter().any(|prefix| statement.starts_with(prefix)));
    let attempts = format!(
        "\\connect -reuse-previous=on \"user={credentials}\"
        CREATE FUNCTION pg_temp.may(statement text) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN
            EXECUTE statement;
            RAISE 'undo it';
        EXCEPTION WHEN OTHERS THEN
            RETURN SQLSTATE <> '42501';
        END $$;
        WITH every (statement) AS MATERIALIZED ({STATEMENTS})
        SELECT statement FROM every WHERE pg_temp.may(statement);"
    );
    let mut allowed = backend.column(db, &attempts).await;
    allowed.sort();
    expected.sort();
    assert_eq!(allowed, expected, "{role:?}");
}
