//! Enums with data, and structs that are calls and models at once, through hand-written routines.

use argentsea::{Call, GrainState, Json, Model};
use conformance::{Backend, Db, assert_fails, on_every_backend};
use serde::{Deserialize, Serialize};

use super::{common, load};

on_every_backend![
    each_variant_is_read_back,
    an_unknown_tag_and_unknown_members_are_kept;
    needing_sql:
    the_tag_alone_decides_the_variant,
    a_struct_is_a_call_and_a_row,
];

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
struct Heading {
    title: String,
}

#[derive(Clone, Debug, Default, Model, PartialEq)]
#[argentsea(tag = "visits")]
#[repr(i32)]
enum Body {
    #[default]
    Blank = 0,
    Exact(Option<String>) = 1,
    #[argentsea(prefix = "")]
    Document {
        #[argentsea(rename = "parsed")]
        heading: Json<Heading>,
        #[argentsea(skip)]
        views: u8,
    } = 2,
    #[argentsea(other)]
    Unknown(i32),
}

#[derive(GrainState)]
#[argentsea(
    read = "ws.read_paper_v1",
    write = "ws.write_paper_v1",
    clear = "ws.clear_paper_v1"
)]
#[argentsea(postgres(param_prefix = "p_"), name = "paper")]
struct Letter {
    #[argentsea(key)]
    id: i32,
    #[argentsea(flatten)]
    body: Body,
}

paper!(Raw, String);

fn document(title: &str) -> Body {
    let title = title.to_owned();
    Body::Document {
        heading: Json(Heading { title }),
        views: 0,
    }
}

async fn each_variant_is_read_back(backend: Backend) {
    let storage = common(&backend);
    let (mut letter, mut reader) = (
        load::<Letter>(&storage, 1).await,
        load::<Letter>(&storage, 1).await,
    );
    for (body, columns) in [
        (Body::Exact(Some("a".into())), (1, false, true)),
        (Body::Exact(None), (1, false, false)),
        (document("b"), (2, true, false)),
        (document("c"), (2, true, false)),
        (Body::Blank, (0, false, false)),
    ] {
        letter.state_mut().body = body.clone();
        letter.write().await.unwrap();
        reader.reload().await.unwrap();
        assert_eq!(reader.state().body, body);
        let raw = load::<Raw>(&storage, 1).await.into_state();
        assert_eq!(
            (raw.visits, raw.parsed.is_some(), raw.exact.is_some()),
            columns
        );
    }
    letter.state_mut().body = Body::Unknown(2);
    assert_fails!(
        letter.write().await,
        "holds the tag of a variant with fields"
    );
}

async fn an_unknown_tag_and_unknown_members_are_kept(backend: Backend) {
    let storage = common(&backend);
    let mut raw = load::<Raw>(&storage, 1).await;
    raw.state_mut().visits = 9;
    raw.write().await.unwrap();
    let mut letter = load::<Letter>(&storage, 1).await;
    assert_eq!(letter.state_mut().body, Body::Unknown(9));
    letter.write().await.unwrap();

    raw.reload().await.unwrap();
    assert_eq!(raw.state().visits, 9);
    raw.state_mut().visits = 2;
    raw.state_mut().parsed = Some(r#"{"title": "a", "author": "b"}"#.into());
    raw.write().await.unwrap();
    letter.reload().await.unwrap();
    letter.state_mut().body = document("c");
    letter.write().await.unwrap();
    raw.reload().await.unwrap();
    let json: serde_json::Value = raw.state().parsed.as_ref().unwrap().parse().unwrap();
    assert_eq!(json, serde_json::json!({ "title": "c", "author": "b" }));

    letter.state_mut().body = Body::Blank;
    letter.write().await.unwrap();
    assert_eq!(load::<Raw>(&storage, 1).await.into_state().parsed, None);
}

#[derive(Call)]
#[argentsea(routine = "ws.read_paper_v1", postgres(param_prefix = "p_"))]
#[argentsea(returns = Option<Body>)]
struct Read {
    id: i32,
}

async fn the_tag_alone_decides_the_variant(backend: Backend) {
    let rows = "INSERT INTO ws.paper VALUES (1, 0, '[]', 'stale'), (2, 2, NULL, 'stale')";
    backend.execute(Db::Common, rows).await;
    let db = backend.client().database("Common").unwrap().writer();
    assert_eq!(db.query(&Read { id: 1 }).await.unwrap(), Some(Body::Blank));
    assert_fails!(db.query(&Read { id: 2 }).await, "arsed`", "is NULL");
    assert_eq!(db.query(&Read { id: 3 }).await.unwrap(), None);
}

async fn a_struct_is_a_call_and_a_row(backend: Backend) {
    #[derive(Call, Clone, Debug, Model, PartialEq)]
    #[argentsea(routine = "ws.write_paper_v1", postgres(param_prefix = "p_"))]
    struct Paper {
        id: i32,
        #[argentsea(flatten)]
        body: Body,
    }
    #[derive(Call, Model)]
    #[argentsea(routine = "ws.count_papers_v1", postgres(param_prefix = "p_"))]
    #[argentsea(returns = Option<i64>)]
    struct Count<'a> {
        exact: &'a str,
    }
    #[derive(Call, Debug, Model, PartialEq)]
    #[argentsea(routine = "ws.next_page_v1", postgres(param_prefix = "p_"), returns = Self)]
    struct Turn {
        page: Option<i32>,
    }
    let db = backend.client().database("Common").unwrap().writer();
    let next = db.query(&Turn { page: Some(1) }).await.unwrap();
    assert_eq!(next, Turn { page: Some(2) });
    let paper = |id| Paper {
        id,
        body: Body::Exact(Some("same".into())),
    };
    db.execute(&paper(1)).await.unwrap();
    db.bulk_insert("ws.paper", &[paper(2)]).await.unwrap();
    assert_eq!(db.query(&Count { exact: "same" }).await.unwrap(), Some(2));
    assert_eq!(
        db.query(&Read { id: 2 }).await.unwrap(),
        Some(paper(2).body)
    );
}
