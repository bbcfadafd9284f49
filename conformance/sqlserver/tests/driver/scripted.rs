//! A client of a scripted server, and the replies that most tests need.

use argentsea::{Client, Common, Config, ConfigBuilder, Endpoint, Error, Persistent};
use tds_mock::{Data, Reply, Request, Server, Type};

use crate::calls::Note;

pub const NVARCHAR: Type = Type::NVarChar(Some(40));
pub const TAG_LIST: &[(&str, Type)] = &[("Position", Type::Int), ("Tag", Type::VarChar(Some(10)))];
const VISIT_LIST: &[(&str, Type)] = &[
    ("Zoned", Type::DateTimeOffset(3)),
    ("Coarse", Type::SmallDateTime),
    ("Change", Type::SmallMoney),
    ("Essay", Type::NVarChar(None)),
];

pub fn config(server: &Server) -> ConfigBuilder {
    Config::builder()
        .set("SqlDbConnections:0:DatabaseKey", "Common")
        .set(global("DataSource"), format!("127.0.0.1,{}", server.port()))
        .set(global("InitialCatalog"), "Notes")
        .set(global("UserName"), "ada")
        .set(global("Password"), "secret")
        .set(global("TrustServerCertificate"), true)
        .set(global("ConnectTimeout"), 60)
        .set(global("RetryInterval"), 1)
}

pub fn global(property: &str) -> String {
    format!("SqlGlobalSettings:{property}")
}

pub fn client(config: ConfigBuilder) -> Client {
    Client::new(config.build().unwrap().with_database_storage("Common")).unwrap()
}

pub fn writer(config: ConfigBuilder) -> Endpoint<Common> {
    client(config).database("Common").unwrap().writer()
}

pub async fn note(client: &Client, id: i32) -> Result<Persistent<Note>, Error> {
    client.storage("Common")?.load(id).await
}

/// Answers the driver's own questions about the database, and leaves the rest to `script`.
pub fn serve(mut script: impl FnMut(&Request) -> Reply + Send + 'static) -> Server {
    Server::start(move |request| match &request.sql {
        _ if !request.procedure.is_empty() => script(request),
        sql if sql.contains("CodePage") => {
            Reply::ok().rows(&[("", Type::Int)], &[&[Data::Int(1252)]])
        }
        sql if sql.contains("TagList") => Reply::ok().rows(TAG_LIST, &[]),
        sql if sql.contains("VisitList") => Reply::ok().rows(VISIT_LIST, &[]),
        _ => Reply::ok(),
    })
}

/// Gives the replies in turn.
pub fn replying<const N: usize>(replies: [Reply; N]) -> Server {
    let mut replies = replies.into_iter();
    serve(move |_| replies.next().expect("a call too many"))
}

/// The remote procedure calls so far.
pub fn calls(server: &Server) -> Vec<Request> {
    let mut requests = server.requests();
    requests.retain(|request| !request.procedure.is_empty());
    requests
}

pub fn with_etag(reply: Reply, etag: u8) -> Reply {
    let columns = [("Etag", Type::UniqueIdentifier), ("Cleared", Type::Bit)];
    reply.rows(&columns, &[&[Data::Bytes(vec![etag; 16]), Data::Int(0)]])
}

pub fn with_end(reply: Reply) -> Reply {
    reply.rows(&[("argentsea:end", Type::Int)], &[&[Data::Int(0)]])
}

/// The reply to a load, between two readings of the etag.
pub fn loaded(before: u8, body: &str, after: u8) -> Reply {
    let parent = with_etag(Reply::ok(), before).rows(&[("Body", NVARCHAR)], &[&[body.into()]]);
    with_etag(with_end(parent.rows(&[("Tag", NVARCHAR)], &[])), after)
}

pub fn written() -> Reply {
    with_end(Reply::ok().begin()).commit()
}
