//! Values that tiberius or the server would change, or panic on.

use argentsea::Call;
use chrono::{DateTime, FixedOffset};
use tds_mock::{Data, Reply, Type};

use crate::calls::*;
use crate::scripted::*;

const JUNE_FIRST_2024: i32 = 739_037;

fn one(name: &str, ty: Type, data: Data) -> Reply {
    Reply::ok().rows(&[(name, ty)], &[&[data]])
}

#[tokio::test]
async fn a_datetimeoffset_is_the_same_instant_in_any_zone() {
    #[derive(Call)]
    #[argentsea(routine = "dbo.Noon", returns = DateTime<FixedOffset>)]
    struct LocalNoon;

    let noon = Data::Moment {
        days: JUNE_FIRST_2024,
        ticks: 10 * 3600,
        offset: 120,
    };
    let server = serve(move |_| one("Noon", Type::DateTimeOffset(0), noon.clone()));
    let writer = writer(config(&server));
    assert_eq!(
        writer.query(&Noon).await.unwrap().to_rfc3339(),
        "2024-06-01T10:00:00+00:00"
    );
    assert_eq!(
        writer.query(&LocalNoon).await.unwrap().to_rfc3339(),
        "2024-06-01T12:00:00+02:00"
    );
}

#[tokio::test]
async fn a_decimal_of_38_digits_is_exact_or_an_error() {
    let number = |digits, scale| one("Number", Type::Decimal(38, scale), Data::Int(digits));
    let server = replying([
        number(10_i128.pow(38) - 1, 0),
        number(-15 * 10_i128.pow(36), 37),
    ]);
    let writer = writer(config(&server));
    refused(
        writer.query(&Digits { digits: "" }).await,
        "column `Number` of `dbo.Digits` has more digits",
    );
    assert_eq!(
        writer.query(&Digits { digits: "" }).await.ok(),
        parsed("-1.5")
    );
}

#[tokio::test]
async fn money_is_exact_or_an_error() {
    let amount = |steps: i64| one("Amount", Type::Money, Data::Int(steps.into()));
    let server = replying([amount(2_251_799_813_685_247), amount(i64::MAX)]);
    let writer = writer(config(&server));
    let most = Amount {
        amount: "922337203685477.5807".parse().unwrap(),
    };
    assert_eq!(writer.query(&most).await.ok(), parsed("225179981368.5247"));
    refused(writer.query(&most).await, "select it as `decimal(19, 4)`");

    let sent = &calls(&server)[0].params[0];
    assert_eq!(
        (sent.ty, &sent.data),
        (Type::Decimal(19, 4), &Data::Int(i64::MAX.into()))
    );
}

#[tokio::test]
async fn each_value_travels_as_the_type_of_its_parameter() {
    let server = replying([Reply::ok()]);
    writer(config(&server))
        .execute(&Echo {
            sample: Sample::full(),
        })
        .await
        .unwrap();
    let call = &calls(&server)[0];
    let guid = b"\x33\x22\x11\x00\x55\x44\x77\x66\x88\x99\xaa\xbb\xcc\xdd\xee\xff";
    let zoned = Data::Moment {
        days: 738_884,
        ticks: 67_500_000_001,
        offset: 345,
    };
    for (name, ty, data) in [
        ("@Tiny", Type::TinyInt, Data::Int(255)),
        ("@Single", Type::Real, Data::Float(0.1_f32.into())),
        ("@Day", Type::Date, Data::moment(3_652_058, 0)),
        ("@Clock", Type::Time(6), Data::moment(0, 86_399_999_999)),
        ("@Legacy", Type::DateTime, Data::moment(-53_690, 25_919_999)),
        ("@Coarse", Type::SmallDateTime, Data::moment(65_535, 1439)),
        (
            "@Stamp",
            Type::DateTime2(3),
            Data::moment(719_161, 86_399_001),
        ),
        ("@Zoned", Type::DateTimeOffset(6), zoned),
        (
            "@Essay",
            Type::NVarChar(None),
            Data::Text("é🦀".repeat(3000)),
        ),
        ("@Guid", Type::UniqueIdentifier, Data::Bytes(guid.into())),
    ] {
        let sent = call.params.iter().find(|param| param.name == name).unwrap();
        assert_eq!((sent.ty, &sent.data), (ty, &data), "{name}");
    }
}

#[tokio::test]
async fn a_value_that_would_not_arrive_whole_is_never_sent() {
    type Change = fn(&mut Sample);
    let changes: [(Change, &str); 15] = [
        (
            |it| it.word = Some("🦀".repeat(6)),
            "`Word` of `dbo.Echo` is too long",
        ),
        (
            |it| it.narrow = Some("x".repeat(11)),
            "`Narrow` of `dbo.Echo` is too long",
        ),
        (|it| it.narrow = parsed("Łódź"), "garble"),
        (|it| it.narrow_max = parsed("🦀"), "garble"),
        (|it| it.hash = Some(vec![1]), "exactly 2"),
        (|it| it.wide = Some(f64::NAN), "NaN"),
        (|it| it.exact = parsed("0.00000000001"), "rounded"),
        (|it| it.price = parsed("0.00001"), "rounded"),
        (
            |it| it.price = parsed("922337203685477.5808"),
            "out of range",
        ),
        (|it| it.change = parsed("214748.3648"), "out of range"),
        (|it| it.day = parsed("+10000-01-01"), "out of range"),
        (
            |it| it.legacy = parsed("1752-12-31T00:00:00"),
            "out of range",
        ),
        (
            |it| it.coarse = parsed("2079-06-07T00:00:00"),
            "out of range",
        ),
        (
            |it| it.zoned = parsed("2024-01-01T00:00:00+15:00"),
            "14 hours",
        ),
        (
            |it| it.zoned = parsed("0001-01-01T00:00:00+01:00"),
            "out of range",
        ),
    ];
    let server = replying([]);
    let writer = writer(config(&server));
    for (change, cause) in changes {
        let mut sample = Sample::default();
        change(&mut sample);
        assert!(!refused(writer.execute(&Echo { sample }).await, cause).may_have_committed());
    }
    assert_eq!((calls(&server).len(), server.logins().len()), (0, 1));
}
