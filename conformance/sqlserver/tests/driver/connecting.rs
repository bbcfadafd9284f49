//! TLS, logins, redirects, instances and partners.

use argentsea::{Client, ConfigBuilder};
use tds_mock::{Browser, Data, Encryption, Reply, Server, Type};
use tempfile::NamedTempFile;

use crate::calls::{ADD_NOTE, Echo, Sample, refused};
use crate::scripted::*;

fn accepting() -> Server {
    Server::start(|_| Reply::ok())
}

#[tokio::test]
async fn by_default_all_is_encrypted_for_a_server_whose_certificate_holds() {
    let server = accepting();
    let verifying = || config(&server).set(global("TrustServerCertificate"), false);
    let error = refused(
        writer(verifying()).execute(&ADD_NOTE).await,
        "RootCertificate",
    );
    assert!(!error.is_unavailable() && server.logins().is_empty());

    let root = tempfile::Builder::new().suffix(".pem").tempfile().unwrap();
    std::fs::write(&root, server.certificate()).unwrap();
    let trusting = || verifying().set(global("RootCertificate"), root.path().display());
    writer(trusting()).execute(&ADD_NOTE).await.unwrap();
    assert_eq!(server.logins()[0].encryption, Encryption::Full);

    let by_another_name =
        trusting().set(global("DataSource"), format!("localhost,{}", server.port()));
    refused(
        writer(by_another_name).execute(&ADD_NOTE).await,
        "not valid for name",
    );
}

/// The configuration of a client that trusts the server's own certificate, and that file.
fn pinned(server: &Server) -> (ConfigBuilder, NamedTempFile) {
    let root = tempfile::Builder::new().suffix(".pem").tempfile().unwrap();
    std::fs::write(&root, server.certificate()).unwrap();
    let config = config(server).set(global("TrustServerCertificate"), false);
    (
        config.set(global("RootCertificate"), root.path().display()),
        root,
    )
}

#[tokio::test]
async fn a_named_certificate_may_be_marked_as_an_authority() {
    let server = Server::builder()
        .marked_as_authority()
        .start(|_| Reply::ok());
    let (config, _root) = pinned(&server);
    writer(config).execute(&ADD_NOTE).await.unwrap();
}

#[tokio::test]
async fn a_verified_connection_carries_more_than_its_buffers_hold() {
    let essay = "é🦀".repeat(400_000);
    let long = Data::Text(essay.clone());
    let reply = [long.clone()];
    let server = serve(move |_| {
        let rows = Reply::ok().rows(&[("Essay", Type::NVarChar(None))], &[&reply]);
        rows.error(50_000, "the end")
    });
    let (config, _root) = pinned(&server);
    let sample = Sample {
        essay: Some(essay),
        ..Sample::default()
    };
    let writer = writer(config);
    refused(writer.execute(&ADD_NOTE).await, "the end");
    writer.query(&Echo { sample }).await.unwrap_err();
    assert!(calls(&server)[1].params.iter().any(|it| it.data == long));
    assert_eq!(server.logins().len(), 1);
}

#[tokio::test]
async fn a_verifying_client_does_not_log_in_without_tls() {
    let server = Server::builder().without_tls().start(|_| Reply::ok());
    let (config, _root) = pinned(&server);
    refused(writer(config).execute(&ADD_NOTE).await, "encryption");
    assert!(server.logins().is_empty());
}

/// The system's roots are chosen by the environment, so the test runs again in a child process.
#[tokio::test]
async fn a_root_certificate_replaces_the_roots_of_the_system() {
    const NAME: &str = "connecting::a_root_certificate_replaces_the_roots_of_the_system";
    const IS_CHILD: &str = "ARGENTSEA_TEST_OWN_ROOTS";
    let Some(system) = std::env::var_os(IS_CHILD) else {
        let system = NamedTempFile::new().unwrap();
        let mut child = std::process::Command::new(std::env::current_exe().unwrap());
        child.args(["--exact", NAME]).env_remove("SSL_CERT_DIR");
        child.envs([IS_CHILD, "SSL_CERT_FILE"].map(|name| (name, system.path())));
        let report = String::from_utf8(child.output().unwrap().stdout).unwrap();
        assert!(report.contains("ok. 1 passed"), "{report}");
        return;
    };
    let (server, another) = (accepting(), accepting());
    std::fs::write(system, server.certificate()).unwrap();
    let verifying = || config(&server).set(global("TrustServerCertificate"), false);
    writer(verifying()).execute(&ADD_NOTE).await.unwrap();

    let (_, root) = pinned(&another);
    let config = verifying().set(global("RootCertificate"), root.path().display());
    let error = refused(writer(config).execute(&ADD_NOTE).await, "TLS failed");
    assert!(!error.is_transient());
    assert_eq!(server.logins().len(), 1);
}

#[tokio::test]
async fn an_access_token_is_asked_for_and_goes_only_to_a_verified_server() {
    let server = accepting();
    let with_token = |config: ConfigBuilder| {
        let config = config.set(global("UserName"), "");
        config.access_token_callback("SqlGlobalSettings", async |login| {
            std::io::Result::Ok(format!("token for {}", login.host))
        })
    };
    let unverified = with_token(config(&server)).build().unwrap_err();
    assert!(unverified.to_string().contains("verified certificate"));

    let (config, _root) = pinned(&server);
    writer(with_token(config)).execute(&ADD_NOTE).await.unwrap();
    let login = &server.logins()[0];
    assert_eq!(login.token.as_deref(), Some("token for 127.0.0.1"));
    assert_eq!((&*login.user, &*login.password), ("", ""));
}

#[tokio::test]
async fn a_password_never_travels_in_the_clear() {
    let server = accepting();
    let unencrypted = |server| {
        config(server)
            .set(global("Encrypt"), false)
            .set(global("RetryCount"), 0)
    };
    writer(unencrypted(&server))
        .execute(&ADD_NOTE)
        .await
        .unwrap();
    assert_eq!(server.logins()[0].encryption, Encryption::Login);

    let server = Server::builder().without_tls().start(|_| Reply::ok());
    refused(
        writer(config(&server)).execute(&ADD_NOTE).await,
        "encryption",
    );
    assert!(server.logins().is_empty());
}

#[tokio::test]
async fn the_login_follows_the_configuration() {
    let server = accepting();
    let config = config(&server)
        .set(
            "SqlDbConnections:0:ReadConnection:ApplicationIntent",
            "ReadOnly",
        )
        .set(global("ApplicationName"), "billing")
        .set(global("WorkstationID"), "node7")
        .set(global("PacketSize"), 8192)
        .set(global("CurrentLanguage"), "Deutsch");
    let database = client(config).database("Common").unwrap();
    database.writer().execute(&ADD_NOTE).await.unwrap();
    database.reader().execute(&ADD_NOTE).await.unwrap();

    let [writer, reader] = &server.logins()[..] else {
        panic!("two logins")
    };
    assert_eq!(
        (writer.read_only, reader.read_only, writer.packet_size),
        (false, true, 8192)
    );
    let said = [
        &writer.user,
        &writer.password,
        &writer.database,
        &writer.application,
        &writer.workstation,
    ];
    assert_eq!(said, ["ada", "secret", "Notes", "billing", "node7"]);
    assert_eq!(server.requests()[0].sql, "SET LANGUAGE [Deutsch]");
}

#[tokio::test]
async fn a_refused_login_is_retried_only_if_it_may_pass() {
    for (number, logins) in [(18456, 1), (40613, 7)] {
        let server = Server::builder()
            .on_login(move |_| Reply::ok().error(number, "no"))
            .start(|_| Reply::ok());
        let error = refused(
            writer(config(&server)).execute(&ADD_NOTE).await,
            &number.to_string(),
        );
        assert_eq!(
            (error.is_unavailable(), error.may_have_committed()),
            (logins > 1, false)
        );
        assert_eq!(server.logins().len(), logins);
    }
}

#[test]
fn windows_authentication_is_refused_at_start_up() {
    let config = config(&accepting()).set(global("WindowsAuth"), true);
    refused(
        Client::new(config.build().unwrap()),
        "WindowsAuth is not supported",
    );
}

#[test]
fn a_login_takes_no_room_in_the_future_of_a_call() {
    let writer = writer(config(&accepting()));
    let size = size_of_val(&writer.execute(&ADD_NOTE));
    assert!(size < 16_384, "{size} bytes");
}

fn gateway_to(server: &Server) -> Server {
    let port = server.port();
    let redirect = move |_: &_| Reply::ok().redirect(r"127.0.0.1\node", port);
    Server::builder()
        .on_login(redirect)
        .start(|_| Reply::ok().hang_up())
}

#[tokio::test]
async fn a_few_redirects_are_followed() {
    let mut servers = vec![accepting()];
    for hops in 0..4 {
        servers.push(gateway_to(&servers[hops]));
    }
    writer(config(&servers[3]))
        .execute(&ADD_NOTE)
        .await
        .unwrap();
    let login = &servers[0].logins()[0];
    assert_eq!(
        [&login.server, &login.database],
        [r"127.0.0.1\node", "Notes"]
    );
    refused(
        writer(config(&servers[4])).execute(&ADD_NOTE).await,
        "alternative address",
    );
    assert_eq!(servers[0].requests().len(), 1);
}

#[tokio::test]
async fn a_named_instance_is_found_through_the_browser() {
    let server = accepting();
    let _browser = Browser::start("SALES", server.port());
    let at = |instance| config(&server).set(global("DataSource"), format!(r"127.0.0.1\{instance}"));
    writer(at("sales")).execute(&ADD_NOTE).await.unwrap();

    let unknown = writer(at("other").set(global("RetryCount"), 0))
        .execute(&ADD_NOTE)
        .await;
    assert!(refused(unknown, "instance other").is_unavailable());
}

#[tokio::test]
async fn the_failover_partner_takes_over_from_an_unavailable_server() {
    let partner = accepting();
    for (reply, is_taken_over) in [
        (Reply::ok().error(4060, "Cannot open database"), true),
        (Reply::ok().hang_up(), true),
        (Reply::ok().error(18456, "Login failed"), false),
    ] {
        let primary = Server::builder()
            .on_login(move |_| reply.clone())
            .start(|_| Reply::ok());
        let config = config(&primary).set(
            global("FailoverPartner"),
            format!("127.0.0.1,{}", partner.port()),
        );
        assert_eq!(
            writer(config).execute(&ADD_NOTE).await.is_ok(),
            is_taken_over
        );
    }
    assert_eq!(served(&partner), 2);
}

#[tokio::test]
async fn the_failover_partner_takes_over_from_a_server_that_became_a_replica() {
    let replica = Server::start(|_| {
        let row = [Data::from("READ_ONLY")];
        Reply::ok().rows(&[("", NVARCHAR)], &[&row])
    });
    let partner = accepting();
    let address = format!("127.0.0.1,{}", partner.port());
    let config = config(&replica).set(global("FailoverPartner"), address);
    writer(config).execute(&ADD_NOTE).await.unwrap();
    assert_eq!([served(&replica), served(&partner)], [0, 1]);
}

/// The requests, less those that ask whether the database takes writes.
fn served(server: &Server) -> usize {
    let requests = server.requests().into_iter();
    requests.filter(|it| !it.sql.contains("Updateab")).count()
}
