//! The mock agrees with a client that was written without it.

use std::io::ErrorKind;
use std::time::Duration;

use tds_mock::{Browser, Data, Encryption, Reply, Server, Type};
use tiberius::error::Error;
use tiberius::numeric::Numeric;
use tiberius::time::{Date, DateTime, DateTime2, DateTimeOffset, SmallDateTime, Time};
use tiberius::{
    AuthMethod, ColumnData, Command, Config, EncryptionLevel, SqlBrowser, SqlTableDataRow,
    TableValueRow, Uuid,
};
use tokio::net::TcpStream;
use tokio_util::compat::{Compat, TokioAsyncWriteCompatExt};

type Client = tiberius::Client<Compat<TcpStream>>;

fn config(server: &Server) -> Config {
    let mut config = Config::new();
    config.host("127.0.0.1");
    config.port(server.port());
    config.trust_cert_ca_bundle(server.certificate());
    config.authentication(AuthMethod::sql_server("ada", "pässword"));
    config
}

async fn connect(config: Config) -> Result<Client, Error> {
    let socket = TcpStream::connect_named(&config).await?;
    Client::connect(config, socket.compat_write()).await
}

async fn batch(client: &mut Client, sql: &str) -> Result<(), Error> {
    let results = client.simple_query(sql).await?;
    results.into_results().await.map(drop)
}

#[rustfmt::skip]
fn samples() -> Vec<(Type, Data, ColumnData<'static>)> {
    let text = |text: &str| ColumnData::String(Some(text.to_owned().into()));
    let bytes = |bytes: &[u8]| ColumnData::Binary(Some(bytes.to_vec().into()));
    let stamp = DateTime2::new(Date::new(700_000), Time::new(12_345, 3));
    let long = "é😀".repeat(5000);
    let guid = Uuid::from_bytes_le(*b"0123456789abcdef");
    vec![
        (Type::Bit, Data::Int(1), ColumnData::Bit(Some(true))),
        (Type::TinyInt, Data::Int(255), ColumnData::U8(Some(255))),
        (Type::SmallInt, Data::Int(-2), ColumnData::I16(Some(-2))),
        (Type::Int, Data::Null, ColumnData::I32(None)),
        (Type::BigInt, Data::Int(-1 << 40), ColumnData::I64(Some(-1 << 40))),
        (Type::Real, Data::Float(0.5), ColumnData::F32(Some(0.5))),
        (Type::Float, Data::Float(0.1), ColumnData::F64(Some(0.1))),
        (Type::SmallMoney, Data::Int(-15_000), ColumnData::F64(Some(-1.5))),
        (Type::Money, Data::Int(-50_000_005_000), ColumnData::F64(Some(-5_000_000.5))),
        (Type::Decimal(38, 2), Data::Int(-1 << 100), ColumnData::Numeric(Some(Numeric::new_with_scale(-1 << 100, 2)))),
        (Type::UniqueIdentifier, Data::Bytes(b"0123456789abcdef".into()), ColumnData::Guid(Some(guid))),
        (Type::SmallDateTime, Data::moment(40_000, 61), ColumnData::SmallDateTime(Some(SmallDateTime::new(40_000, 61)))),
        (Type::DateTime, Data::moment(-9, 301), ColumnData::DateTime(Some(DateTime::new(-9, 301)))),
        (Type::Date, Data::moment(700_000, 0), ColumnData::Date(Some(stamp.date()))),
        (Type::Time(7), Data::moment(0, 1 << 35), ColumnData::Time(Some(Time::new(1 << 35, 7)))),
        (Type::DateTime2(3), Data::moment(700_000, 12_345), ColumnData::DateTime2(Some(stamp))),
        (Type::DateTimeOffset(3), Data::Moment { days: 700_000, ticks: 12_345, offset: -90 }, ColumnData::DateTimeOffset(Some(DateTimeOffset::new(stamp, -90)))),
        (Type::Char(2), "é ".into(), text("é ")),
        (Type::VarChar(None), "".into(), text("")),
        (Type::NChar(4), "😀".into(), text("😀")),
        (Type::NVarChar(Some(20)), Data::Null, ColumnData::String(None)),
        (Type::NVarChar(None), long.as_str().into(), text(&long)),
        (Type::Binary(2), Data::Bytes(vec![1, 0]), bytes(&[1, 0])),
        (Type::VarBinary(None), Data::Null, ColumnData::Binary(None)),
    ]
}

struct Sample;

impl TableValueRow<'static> for Sample {
    fn bind_fields(&self, row: &mut SqlTableDataRow<'static>) {
        samples().into_iter().for_each(|it| row.add_field(it.2));
    }

    fn get_db_type() -> &'static str {
        "dbo.Sample"
    }
}

#[tokio::test]
async fn every_type_travels_both_ways() {
    let columns: Vec<_> = samples().into_iter().map(|it| ("c", it.0)).collect();
    let row: Vec<_> = samples().into_iter().map(|it| it.1).collect();
    let reply = Reply::ok().rows(&columns, &[&row]).status(7);
    let reply = reply.output("@Out", Type::Int, &Data::Int(9));
    let server = Server::start(move |_| reply.clone());
    let mut client = connect(config(&server)).await.unwrap();

    let mut command = Command::new("dbo.Echo");
    command.bind_param("@Name", "Ada");
    command.bind_out_param("@Out", 0);
    command.bind_table("@Rows", [Sample, Sample]);
    let stream = command.exec(&mut client).await.unwrap();
    let result = stream.into_command_result().await.unwrap();

    assert_eq!(result.return_code(), 7);
    assert_eq!(result.try_return_value("@Out"), Ok(Some(9)));
    let received = result.into_iter().flatten().flatten();
    assert!(received.eq(samples().into_iter().map(|it| it.2)));
    let call = server.requests().pop().unwrap();
    assert_eq!(call.procedure, "dbo.Echo");
    assert_eq!(call.param("@Name"), &"Ada".into());
    assert!(!call.params[0].output && call.params[1].output);
    assert_eq!(call.tables[0].type_name, ("dbo".into(), "Sample".into()));
    assert_eq!(call.tables[0].rows, [row.clone(), row]);
}

#[tokio::test]
async fn logins_are_recorded_at_each_level_of_encryption() {
    let server = Server::start(|_| Reply::ok());
    for (level, encryption) in [
        (EncryptionLevel::Required, Encryption::Full),
        (EncryptionLevel::Off, Encryption::Login),
        (EncryptionLevel::NotSupported, Encryption::None),
    ] {
        let mut config = config(&server);
        config.encryption(level);
        config.database("Tenant7");
        config.readonly(level == EncryptionLevel::Off);
        let mut client = connect(config).await.unwrap();
        batch(&mut client, "SELECT 1").await.unwrap();

        let login = server.logins().pop().unwrap();
        assert_eq!(login.encryption, encryption);
        assert_eq!(login.read_only, level == EncryptionLevel::Off);
        let said = [login.user, login.password, login.database];
        assert_eq!(said, ["ada", "pässword", "Tenant7"]);
    }
}

#[tokio::test]
async fn an_instance_is_found_and_can_redirect() {
    let server = Server::builder()
        .on_login(|_| Reply::ok().redirect("127.0.0.1", 7))
        .start(|_| Reply::ok());
    let _browser = Browser::start("SALES", server.port());
    let mut config = config(&server);
    config.port(1434);
    config.instance_name("sales");
    let host = "127.0.0.1".to_owned();
    let refusal = connect(config).await.unwrap_err();
    assert_eq!(refusal, Error::Routing { host, port: 7 });
}

#[tokio::test]
async fn replies_open_transactions_fail_stall_and_hang_up() {
    let server = Server::start(|request| match request.sql.as_str() {
        "begin" => Reply::ok().begin(),
        "commit" => Reply::ok().commit(),
        "fail" => Reply::ok().error(1205, "deadlock").rollback(),
        "stall" => Reply::ok().stall(),
        _ => Reply::ok().hang_up(),
    });
    let mut client = connect(config(&server)).await.unwrap();
    for sql in ["begin", "commit", "begin"] {
        batch(&mut client, sql).await.unwrap();
    }
    assert!(batch(&mut client, "fail").await.unwrap_err().is_deadlock());
    let dropped = batch(&mut client, "drop").await.unwrap_err();
    assert!(matches!(dropped, Error::Io { kind, .. } if kind != ErrorKind::TimedOut));
    let open = server.requests().into_iter().map(|it| it.in_transaction);
    assert!(open.eq([false, true, false, true, false]));

    let mut client = connect(config(&server)).await.unwrap();
    let stalled = tokio::time::timeout(Duration::from_millis(50), batch(&mut client, "stall"));
    assert!(stalled.await.is_err());
}
