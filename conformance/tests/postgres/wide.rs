//! A struct with more fields than generated code binds or reads in one step.

use argentsea::{Call, Model};
use conformance::Backend;

use crate::writer;

macro_rules! wide {
    ($($field:ident $place:literal)*) => {
        #[derive(Debug, Model, PartialEq)]
        struct Wide {
            $($field: i32,)*
        }

        fn wide(value: fn(i32) -> i32) -> Wide {
            Wide { $($field: value($place),)* }
        }
    };
}

wide! {
    f1 1 f2 2 f3 3 f4 4 f5 5 f6 6 f7 7 f8 8 f9 9 f10 10
    f11 11 f12 12 f13 13 f14 14 f15 15 f16 16 f17 17 f18 18 f19 19 f20 20
}

#[derive(Call)]
#[argentsea(postgres(routine = "ws.mark_places"), returns = Wide)]
struct MarkPlaces {
    #[argentsea(flatten)]
    values: Wide,
}

#[tokio::test]
async fn each_field_is_sent_read_and_refilled_in_its_own_place() {
    let backend = Backend::postgres();
    let (db, call) = (writer(&backend), |value| MarkPlaces {
        values: wide(value),
    });

    let mut marked = db.query(&call(|place| place)).await.unwrap();
    assert_eq!(marked, wide(|place| place * 101));

    db.query_into(&call(|place| -place), &mut marked)
        .await
        .unwrap();
    assert_eq!(marked, wide(|place| place * -99));
}
