//! Every `SslMode` against a server with good and bad certificates.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::PathBuf;

use argentsea::testing::{Cluster, Postgres};
use argentsea::{Call, Client, Error};
use conformance::assert_fails;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, date_time_ymd,
};
use x509_cert::der::pem::LineEnding;
use x509_cert::der::{DecodePem, EncodePem};

const MODES: [&str; 6] = [
    "Disable",
    "Allow",
    "Prefer",
    "Require",
    "VerifyCA",
    "VerifyFull",
];

const NO_ROOT: (&str, &str) = ("RootCertificate", "");

const ADMISSION: &str = "
    hostssl   all certified  all cert
    hostnossl all certified  all reject
    hostnossl all tls_only   all reject
    hostssl   all plain_only all reject
    host      all all        all password";

#[derive(Call)]
#[argentsea(postgres(routine = "t.is_encrypted"), returns = bool)]
struct IsEncrypted;

#[derive(Call)]
#[argentsea(postgres(routine = "t.sleep"))]
struct Sleep {
    seconds: f64,
}

struct Site {
    server: Postgres,
    cluster: Cluster,
    data: PathBuf,
    authority: CertifiedIssuer<'static, KeyPair>,
}

fn params(name: &str) -> CertificateParams {
    let mut params = CertificateParams::new([name.to_owned()]).unwrap();
    params.distinguished_name.push(DnType::CommonName, name);
    params
}

fn self_signed(mut params: CertificateParams) -> CertifiedIssuer<'static, KeyPair> {
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

fn expired(mut params: CertificateParams) -> CertificateParams {
    params.not_after = date_time_ymd(2001, 1, 1);
    params
}

impl Site {
    fn new() -> Self {
        let server = Postgres::start().unwrap();
        let data = server.query("postgres", "SHOW data_directory").unwrap();
        let site = Self {
            cluster: server.cluster(env!("CARGO_MANIFEST_DIR"), &[]).unwrap(),
            data: data[0][0].as_ref().unwrap().into(),
            authority: self_signed(params("authority")),
            server,
        };
        site.write("root.crt", &site.authority.pem());
        site
    }

    /// A file that the server can read too.
    fn write(&self, name: &str, text: &str) -> String {
        let (path, owner) = (self.data.join(name), self.data.metadata().unwrap());
        fs::write(&path, text).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
        chown(&path, Some(owner.uid()), Some(owner.gid())).unwrap();
        path.to_str().unwrap().to_owned()
    }

    /// A certificate and its key.
    fn issue(&self, params: CertificateParams) -> [String; 2] {
        let key = KeyPair::generate().unwrap();
        let certificate = params.signed_by(&key, &self.authority).unwrap();
        [certificate.pem(), key.serialize_pem()]
    }

    fn serve(&self, [certificate, key]: [String; 2]) {
        self.write("server.crt", &certificate);
        self.write("server.key", &key);
        self.write("postgresql.auto.conf", "ssl = on\nssl_ca_file = 'root.crt'");
        self.server.restart().unwrap();
    }

    fn client(&self, properties: &[(&str, &str)]) -> Client {
        let root = self.data.join("root.crt");
        let mut config = self.cluster.config_builder();
        for (key, value) in [("RootCertificate", root.to_str().unwrap())]
            .iter()
            .chain(properties)
        {
            config = config.set(format!("PgGlobalSettings:{key}"), value);
        }
        Client::new(config.build().unwrap()).unwrap()
    }

    async fn is_encrypted(&self, properties: &[(&str, &str)]) -> Result<bool, Error> {
        let database = self.client(properties).database("Common").unwrap();
        database.writer().query(&IsEncrypted).await
    }

    /// `expected` has a letter for each mode: plain, encrypted, refused for `cause`, or not tried.
    async fn expect(&self, properties: &[(&str, &str)], expected: &str, cause: &str) {
        for (mode, expected) in MODES.into_iter().zip(expected.chars()) {
            if expected == '-' {
                continue;
            }
            let outcome = self
                .is_encrypted(&[properties, &[("SslMode", mode)]].concat())
                .await;
            let is_as_expected = match &outcome {
                Ok(is_encrypted) => expected == if *is_encrypted { 'e' } else { 'p' },
                Err(error) => {
                    expected == 'r' && !error.is_transient() && error.to_string().contains(cause)
                }
            };
            assert!(
                is_as_expected,
                "{mode}, {properties:?}, {cause}: {outcome:?}"
            );
        }
    }
}

#[tokio::test]
async fn each_mode_checks_what_it_promises() {
    let site = Site::new();
    site.expect(&[], "-rrrrr", "does not support TLS").await;
    site.expect(&[NO_ROOT], "ppprrr", "does not support TLS")
        .await;

    site.serve(site.issue(params("127.0.0.1")));
    site.expect(&[], "-eeeee", "").await;
    site.expect(&[NO_ROOT], "ppeerr", "UnknownIssuer").await;
    let stranger = site.write("stranger.crt", &self_signed(params("stranger")).pem());
    site.expect(&[("RootCertificate", &stranger)], "-rrrrr", "UnknownIssuer")
        .await;
    site.expect(&[("RootCertificate", "absent.crt")], "-rrrrr", "absent.crt")
        .await;
    let from_windows = format!("\u{feff}{}", site.authority.pem().replace('\n', "\r\n"));
    let from_windows = site.write("windows.crt", &from_windows);
    site.expect(&[("RootCertificate", &from_windows)], "-eeeee", "")
        .await;

    site.serve(site.issue(expired(params("127.0.0.1"))));
    site.expect(&[], "-rrrrr", "expired").await;
    site.serve(site.issue(params("elsewhere.example")));
    site.expect(&[], "-eeeer", "not valid for name").await;

    // Each host of a list is checked against its own name.
    site.serve(site.issue(params("localhost")));
    site.expect(&[("Host", "127.0.0.1,localhost")], "-----e", "")
        .await;

    for (params, expected) in [
        (params("127.0.0.1"), "-eeeee"),
        (expired(params("127.0.0.1")), "-rrrrr"),
    ] {
        let own = self_signed(params);
        site.serve([own.pem(), own.key().serialize_pem()]);
        let root = site.write("own.crt", &own.pem());
        site.expect(&[("RootCertificate", &root)], expected, "expired")
            .await;
        site.expect(&[], "-rrrrr", "TLS failed").await;
    }
}

#[tokio::test]
async fn a_server_can_ask_for_tls_or_a_client_certificate() {
    let site = Site::new();
    for user in ["certified", "tls_only", "plain_only"] {
        let create = format!(
            "CREATE USER {user} SUPERUSER PASSWORD '{}'",
            site.server.password()
        );
        site.server.execute("postgres", &create).unwrap();
    }
    site.write("pg_hba.conf", ADMISSION);
    site.serve(site.issue(params("127.0.0.1")));
    site.expect(
        &[("UserName", "tls_only"), NO_ROOT],
        "reee--",
        "pg_hba.conf",
    )
    .await;
    site.expect(
        &[("UserName", "plain_only"), NO_ROOT],
        "pppr--",
        "pg_hba.conf",
    )
    .await;
    site.expect(&[("UserName", "plain_only")], "-rrrrr", "pg_hba.conf")
        .await;

    let certified = async |[certificate, key]: [String; 2]| {
        let (certificate, key) = (
            site.write("client.crt", &certificate),
            site.write("client.key", &key),
        );
        let properties = [
            ("UserName", "certified"),
            ("SslMode", "VerifyFull"),
            ("ClientCertificate", &certificate),
            ("ClientCertificateKey", &key),
        ];
        site.is_encrypted(&properties).await
    };
    assert!(certified(site.issue(params("certified"))).await.unwrap());
    assert_fails!(
        certified(site.issue(params("someone"))).await,
        "certificate authentication failed"
    );
    assert_fails!(certified(site.issue(expired(params("certified")))).await);
    assert_fails!(
        site.is_encrypted(&[("UserName", "certified")]).await,
        "client certificate"
    );
    let both = site.write("both.pem", &site.issue(params("certified")).concat());
    site.expect(
        &[("UserName", "certified"), ("ClientCertificate", &both)],
        "-eeeee",
        "",
    )
    .await;

    let client = site.client(&[("SslMode", "VerifyFull"), ("CommandTimeout", "1")]);
    let db = client.database("Common").unwrap().writer();
    assert_fails!(
        db.execute(&Sleep { seconds: 3600.0 }).await,
        "CommandTimeout"
    );
    conformance::eventually("the cancellation", async || {
        site.server
            .log()
            .unwrap()
            .contains("canceling statement due to user request")
    })
    .await;
}

#[tokio::test]
async fn a_scram_login_is_bound_to_its_channel() {
    let site = Site::new();
    let required = [("ChannelBinding", "Require"), NO_ROOT];
    site.write("pg_hba.conf", "host all all all password");
    site.serve(site.issue(params("127.0.0.1")));
    site.expect(&required, "r--r--", "channel binding").await;

    site.write("pg_hba.conf", "host all all all scram-sha-256");
    site.serve(site.issue(params("127.0.0.1")));
    site.expect(&required, "r-ee--", "channel binding").await;
    site.expect(&[("ChannelBinding", "Disable")], "---eee", "")
        .await;

    // PostgreSQL's manual makes certificates of version 1, which rustls cannot parse.
    let [certificate, key] = site.issue(params("127.0.0.1"));
    let mut old = x509_cert::Certificate::from_pem(certificate).unwrap();
    old.tbs_certificate.version = x509_cert::Version::V1;
    old.tbs_certificate.extensions = None;
    site.serve([old.to_pem(LineEnding::LF).unwrap(), key]);
    site.expect(&required, "--ee--", "").await;
    site.expect(&[], "----rr", "add `-extfile FILE`").await;
    site.write(
        "postgresql.auto.conf",
        "ssl = on\nssl_max_protocol_version = 'TLSv1.2'",
    );
    site.server.restart().unwrap();
    site.expect(&required, "--ee--", "").await;
}
