//! Generated code allocates nothing, on tiberius's rows and into its parameters.

use argentsea::{Call, Model};
use chrono::{DateTime, Utc};
use rust_decimal::Decimal;
use tds_mock::{Data, Reply, Server, Type};

use crate::marks::{Mark, allocations};
use crate::scripted::*;

#[derive(Debug, Model, PartialEq)]
struct Record {
    first: Mark,
    name: String,
    price: Decimal,
    seen: DateTime<Utc>,
    blob: Vec<u8>,
    last: Mark,
}

fn record() -> Record {
    Record {
        first: Mark,
        name: "text".into(),
        price: Decimal::new(1234, 2),
        seen: DateTime::UNIX_EPOCH,
        blob: vec![1, 2],
        last: Mark,
    }
}

fn three_rows() -> Server {
    let (columns, row): (Vec<_>, Vec<_>) = [
        (("First", Type::Int), Data::Int(0)),
        (("Name", NVARCHAR), "text".into()),
        (("Price", Type::Money), Data::Int(123_400)),
        (("Seen", Type::DateTimeOffset(7)), Data::moment(719_162, 0)),
        (("Blob", Type::VarBinary(None)), Data::Bytes(vec![1, 2])),
        (("Last", Type::Int), Data::Int(0)),
    ]
    .into_iter()
    .unzip();
    serve(move |_| Reply::ok().rows(&columns, &[&row, &row, &row]))
}

#[tokio::test]
async fn binding_and_refilling_allocate_nothing() {
    #[derive(Call)]
    #[argentsea(routine = "dbo.Marked", returns = Vec<Record>)]
    struct Owned {
        #[argentsea(flatten)]
        record: Record,
    }
    let (server, call) = (three_rows(), Owned { record: record() });
    let writer = writer(config(&server));
    let mut rows = writer.query(&call).await.unwrap();
    // New rows need only their own string and bytes.
    assert_eq!(allocations(), [0, 2, 2, 2]);

    writer.query_into(&call, &mut rows).await.unwrap();
    assert_eq!(allocations(), [0; 4]);
    assert_eq!(rows, [record(), record(), record()]);
}

#[tokio::test]
async fn borrowed_rows_allocate_nothing() {
    #[derive(Call)]
    #[argentsea(routine = "dbo.Marked", returns = Vec<View<'_>>, ignore = ["Price", "Seen"])]
    struct Borrowed {
        #[argentsea(flatten)]
        record: Record,
    }
    #[derive(Model)]
    struct View<'row> {
        #[argentsea(rename = "First")]
        _first: Mark,
        name: &'row str,
        blob: &'row [u8],
        #[argentsea(rename = "Last")]
        _last: Mark,
    }
    let (server, call) = (three_rows(), Borrowed { record: record() });
    let check = |view: View<'_>| assert_eq!((view.name, view.blob), ("text", &[1, 2][..]));
    writer(config(&server))
        .for_each(&call, check)
        .await
        .unwrap();
    assert_eq!(allocations(), [0; 4]);
}
