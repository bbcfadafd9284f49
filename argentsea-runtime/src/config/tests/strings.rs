//! URLs, connection strings and lists of hosts.

use secrecy::ExposeSecret;

use super::*;
use crate::config::HostKind;
use crate::config::password::PasswordSource;

fn from_url(url: &str) -> ConfigBuilder {
    Config::builder().url(url)
}

fn npgsql(text: &str) -> ConfigBuilder {
    base().set("PgDbConnections:0:ConnectionString", text)
}

/// User, password, hosts, database and TLS.
#[track_caller]
fn summary(builder: ConfigBuilder) -> String {
    let it = endpoint(builder);
    let password = match &it.password {
        PasswordSource::Fixed(password) => password.expose_secret(),
        _ => "-",
    };
    let (hosts, tls) = (it.host_list(), it.tls.mode);
    format!("{} {password} {hosts} {} {tls:?}", it.user, it.database)
}

#[test]
fn what_hosts_hand_out_is_read() {
    for (given, expected) in [
        (
            "postgresql://owner:npg_x@ep-a-pooler.eu.aws.neon.tech/neondb?sslmode=require&channel_binding=require&options=endpoint%3Dep-a",
            "owner npg_x ep-a-pooler.eu.aws.neon.tech:5432 neondb Require",
        ),
        (
            "postgres://postgres.ref:p%40ss@aws-0-eu.pooler.supabase.com:6543/postgres",
            "postgres.ref p@ss aws-0-eu.pooler.supabase.com:6543 postgres Prefer",
        ),
        (
            "postgresql://app:a#b?c+d@db.x.rds.amazonaws.com:5432/shop?sslmode=verify-full&sslrootcert=global-bundle.pem",
            "app a#b?c+d db.x.rds.amazonaws.com:5432 shop VerifyFull",
        ),
        (
            "postgres://app%40srv:p@srv.postgres.database.azure.com/postgres?ssl=true",
            "app@srv p srv.postgres.database.azure.com:5432 postgres Require",
        ),
        (
            "postgres://u1:p1@ec2-1.compute-1.amazonaws.com:5432/d1\n",
            "u1 p1 ec2-1.compute-1.amazonaws.com:5432 d1 Prefer",
        ),
        ("\"POSTGRESQL://u:p@h/d\"", "u p h:5432 d Prefer"),
        (
            "postgres://app@/shop?host=/cloudsql/p:r:i&port=7",
            "app - [/cloudsql/p:r:i]:7 shop Prefer",
        ),
        (
            "postgres://app@[::1]:1,b,%2Frun:3?sslrootcert=system",
            "app - [::1]:1,b:5432,/run:3 app VerifyFull",
        ),
        (
            "Server=tcp:s.database.windows.net,1433;Initial Catalog=shop;Persist Security Info=False;User ID=app;Password={a=b};MultipleActiveResultSets=False;Encrypt=True;TrustServerCertificate=False;Connection Timeout=30;",
            "app {a=b} s.database.windows.net:1433 shop VerifyFull",
        ),
        (
            r#" data source = .\SALES ;; UID=x; uid=app; PWD=" é;""'" ; Database='it''s'; Encrypt=optional; Failover Partner=b; Authentication=Sql Password"#,
            r#"app  é;"' localhost\SALES,b:1433 it's Allow"#,
        ),
    ] {
        assert_eq!(summary(from_url(given)), expected);
        from_url(given).build().unwrap().validate().unwrap();
    }
    let azure = "Server=a,b:2;Database=shop;Port=1;User Id=me;Password=p;Ssl Mode=Require;";
    assert_eq!(summary(npgsql(azure)), "me p a:1,b:2 shop Require");
}

#[test]
fn each_parameter_sets_its_key() {
    let url = "postgres:///?application_name=a&fallback_application_name=b&connect_timeout=9\
        &channel_binding=require&keepalives=1&keepalives_idle=7&keepalives_interval=8\
        &options=-c%20a%3Db&passfile=p&sslcert=c&sslkey=k&sslrootcert=r&port=1\
        &gssencmode=disable&client_encoding=utf8&sslmode=&";
    let keys = "[PgGlobalSettings]\nApplicationName = 'a'\nTimeout = 9\nChannelBinding = 'Require'\n\
        TcpKeepAlive = true\nTcpKeepAliveTime = 7\nTcpKeepAliveInterval = 8\nOptions = '-c a=b'\n\
        Passfile = 'p'\nClientCertificate = 'c'\nClientCertificateKey = 'k'\nRootCertificate = 'r'\n\
        Port = 1";
    let by_url = base().set("PgGlobalSettings:Url", url);
    assert_eq!(endpoint(by_url.clone()), endpoint(base().toml(keys)));
    let system = by_url.set("PgDbConnections:0:Url", "postgres://?sslrootcert=system");
    assert_eq!(endpoint(system).tls.root_certificate, None);
}

#[test]
fn strings_and_keys_combine_by_level_and_then_by_source() {
    let global = |builder: ConfigBuilder, key: &str, value| {
        builder.set(format!("PgGlobalSettings:{key}"), value)
    };
    let url = || global(base(), "Url", "postgres://u:p@h:1/d?sslmode=require");
    let own = |key: &str, value| url().set(format!("PgDbConnections:0:{key}"), value);
    let beside = "PgGlobalSettings = { Url = 'postgres://u:p@h:1', Port = 2, Password = 'q' }";
    for (builder, expected) in [
        (url(), "u p h:1 common Require"),
        (global(url(), "Password", "q"), "u q h:1 common Require"),
        (global(url(), "Url", ""), "app - db:5432 common Prefer"),
        (
            global(url(), "ConnectionString", "Pwd=q"),
            "u q h:1 common Require",
        ),
        (base().toml(beside), "u q h:2 common Prefer"),
        (own("Host", "other"), "u p other:1 common Require"),
        (
            own("Url", "postgres://other/own"),
            "u p other:5432 own Require",
        ),
        (
            own("ConnectionString", "Host=other"),
            "u p other:5432 common Require",
        ),
    ] {
        assert_eq!(summary(builder), expected);
    }
    let both = "PgGlobalSettings = { Url = 'postgres://h', ConnectionString = 'Host=h' }";
    assert!(refusal(base().toml(both)).contains("keep one of them"));
}

#[test]
fn a_mistake_is_named_and_no_part_of_a_password_is_shown() {
    for (given, expected) in [
        (
            "postgres://u:SECRET@h/d?pgbouncer=true",
            "unknown parameter pgbouncer",
        ),
        (
            "postgres://u:SECRET@h/d?ssl_mode=require",
            "did you mean sslmode?",
        ),
        (
            "postgres://u:SECRET@h/d?sslmode=SECRET",
            "Url: sslmode: must be Disable or",
        ),
        (
            "postgres://u:SECRET@h/d?sslcrl=SECRET",
            "sslcrl is not supported",
        ),
        (
            "postgres://u@h/d?gssencmode=require",
            "only as disable or prefer",
        ),
        ("postgres://u@h/d?options=-c%20a=b", "options needs one ="),
        (
            "postgres://u@h?sslrootcert=system&sslmode=require",
            "verify-full",
        ),
        ("postgres://u@a,b,c?port=1,2", "one for each host"),
        ("postgres://u@[::1/d", "IPv6"),
        ("postgres://u:SECRET", "each port"),
        ("postgres://u:SECRET%zz@h", "%25"),
        ("postgres://u:SECRET%00@h", "%00"),
        ("postgres://u:SECRET%ff@h", "UTF-8"),
        ("postgres://u:a@SECRET@h/d", "%40"),
        ("postgres://u:a@SECRET/x@h/d", "%40"),
        ("postgres://u:1/SECRET@h/d", "%40"),
        ("postgres://u:1/a?SECRET=b@h/d", "%40"),
        ("postgres://h?password=SECRET@SECRET", "%40"),
        ("postgres://u@h/d?password=a&SECRET=b", "%26"),
        ("mysql://u:SECRET@h/d?a=b", "must start with postgres://"),
        ("", "must start with postgres://"),
        ("sqlserver://h;password=SECRET", "Server=host"),
        ("Host=h;Password=SECRET", "must start with postgres://"),
        ("host=h password=SECRET", "must start with postgres://"),
        ("DATABASE_URL=postgres://u:SECRET@h", "must start with"),
        ("Server=h;User ID=app Password=SECRET", "lacks the ;"),
        ("Server=h;Database=d,\nPWD = SECRET;UID=a", "lacks the ;"),
        (
            "Server=h;Password=SECRET;Databse=d;",
            "Databse: unknown key",
        ),
        (
            "Server=h;Password=SECRET;Intial Catalog=d",
            "did you mean InitialCatalog?",
        ),
        ("Server=h;Colour=SECRET", "Colour: unknown key"),
        ("Server=h;Password=a;SECRET=b", "after the password"),
        (
            "Server=h;Password=a;SECRET;Database=d",
            "keyword=value pairs",
        ),
        ("Server=h;Password='SECRET", "not closed"),
        ("Server=h;Password='a'SECRET", "after a closing quote"),
        ("Server=h;Encrypt=Strict", "Strict is not supported"),
        (
            "Server=h;Host Name In Certificate=x",
            "HostNameInCertificate",
        ),
        (
            "Server=h;Authentication=Active Directory Default",
            "access_token_callback",
        ),
    ] {
        let message = refusal(from_url(given));
        assert!(message.contains(expected), "{given}: {message}");
        assert!(!message.contains("SECRET"), "{message}");
    }
    assert!(refusal(npgsql("postgres://h/d?a=b")).contains("as Url"));
    let misplaced = base().set("SqlGlobalSettings:Url", "postgres://h");
    assert!(refusal(misplaced).contains("use ConnectionString"));
    for given in [
        "postgres://u:SECRET@h/d",
        "postgres://u@h/d?password=SECRET@SECRET",
        "Server=h;Database=d;User=u;Password=SECRET",
    ] {
        let builder = from_url(given);
        let printed = format!("{builder:?} {:?}", builder.build().unwrap());
        assert!(!printed.contains("SECRET"), "{printed}");
    }
}

#[test]
fn writes_go_to_the_primary_and_reads_where_they_are_told() {
    use HostKind::*;
    for (keys, expected) in [
        ("Host = 'a'", (Any, Any)),
        ("Host = 'a,b'", (Primary, Primary)),
        ("Host = 'a,b', ReadConnection.Host = 'c,d'", (Any, Primary)),
        (
            "Url = 'postgres://a,b?target_session_attrs=prefer-standby'",
            (PreferStandby, Primary),
        ),
        (
            "Url = 'postgres://a?target_session_attrs=standby'",
            (Standby, Any),
        ),
        (
            "Url = 'postgres://a?target_session_attrs=read-write'",
            (Primary, Primary),
        ),
    ] {
        let builder = base().toml(format!("PgDbConnections = [{{ {keys} }}]"));
        let config = builder.build().unwrap();
        let common = &config.databases()[0];
        assert_eq!((common.read.host_kind, common.write.host_kind), expected);
    }
}

#[test]
fn two_shards_may_not_meet_on_any_host() {
    let shards = base()
        .set("PgShardSets:0:Shards:0:Url", "postgres://a,b/same")
        .set("PgShardSets:0:Shards:1:Url", "postgres://c,B/same");
    assert!(refusal(shards).contains("whose rows would mix"));
}
