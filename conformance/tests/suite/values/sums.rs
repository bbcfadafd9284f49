//! A sum with more digits than a `Decimal` holds.

use argentsea::Call;
use conformance::{Backend, assert_fails, on_every_database};
use rust_decimal::Decimal;

on_every_database![it_is_read_as_the_error_says];

async fn it_is_read_as_the_error_says(backend: Backend) {
    #[derive(Call)]
    #[argentsea(routine = "ws.twice_v1", postgres(param_prefix = "p_"))]
    #[argentsea(returns = Vec<Option<Decimal>>, ignore = "digits")]
    struct Total {
        price: Decimal,
    }
    #[derive(Call)]
    #[argentsea(routine = "ws.twice_v1", postgres(param_prefix = "p_"))]
    #[argentsea(returns = Vec<Option<String>>, ignore = "total")]
    struct Digits {
        price: Decimal,
    }
    let db = backend.client().database("Common").unwrap().writer();
    let price = Decimal::MAX;
    assert_fails!(db.query(&Total { price }).await, "cast it to text");
    let twice = (2 * price.mantissa()).to_string();
    assert_eq!(db.query(&Digits { price }).await.unwrap(), [Some(twice)]);
}
