//! The ways in which PostgreSQL routines take and give values.

use std::collections::BTreeMap;

use argentsea::{Call, Model};
use conformance::{Backend, Db, assert_fails};

use crate::types::Mood;
use crate::writer;

#[tokio::test]
async fn an_overload_is_chosen_by_the_fields_or_by_its_types() {
    type Id = i64;
    #[derive(Call)]
    #[argentsea(postgres(routine = "t.describe"), returns = String)]
    struct ByField {
        value: Id,
    }
    #[derive(Call)]
    #[argentsea(postgres(routine = "T.Describe(character varying)"), returns = String)]
    struct ByTypes {
        value: &'static str,
    }
    let db = writer(&Backend::postgres());
    assert_eq!(db.query(&ByField { value: 1 }).await.unwrap(), "bigint");
    assert_eq!(db.query(&ByTypes { value: "" }).await.unwrap(), "varchar");
}

#[tokio::test]
async fn parameters_may_be_unnamed_defaulted_or_variadic() {
    #[derive(Call)]
    #[argentsea(postgres(routine = "t.subtract"), returns = i32)]
    struct Subtract {
        from: i32,
        amount: i32,
        plus: i32,
    }
    #[derive(Call)]
    #[argentsea(postgres(routine = "t.glue"), returns = String)]
    struct Glue<'a> {
        words: &'a [&'a str],
        glue: char,
    }
    let db = writer(&Backend::postgres());
    assert_eq!(
        db.query(&Subtract {
            from: 10,
            amount: 3,
            plus: 100
        })
        .await
        .unwrap(),
        107
    );
    assert_eq!(
        db.query(&Glue {
            words: &["a", "b"],
            glue: '-'
        })
        .await
        .unwrap(),
        "a-b"
    );
}

#[tokio::test]
async fn a_vec_may_be_one_array_or_one_byte_string() {
    #[derive(Call)]
    #[argentsea(postgres(routine = "t.up_to"), returns = Vec<i32>)]
    struct UpTo {
        last: i32,
    }
    #[derive(Call)]
    #[argentsea(postgres(routine = "t.utf8"), returns = Vec<u8>)]
    struct Utf8 {
        value: char,
    }
    let db = writer(&Backend::postgres());
    assert_eq!(db.query(&UpTo { last: 3 }).await.unwrap(), [1, 2, 3]);
    assert!(db.query(&UpTo { last: 0 }).await.unwrap().is_empty());
    assert_eq!(db.query(&Utf8 { value: 'é' }).await.unwrap(), [0xc3, 0xa9]);
}

#[tokio::test]
async fn odd_names_are_quoted() {
    #[derive(Call)]
    #[argentsea(postgres(routine = r#"t."Odd ""Name""""#), returns = Odd)]
    struct CallOdd {
        r#select: i32,
    }
    #[derive(Model)]
    struct Odd {
        #[argentsea(rename = "From; --")]
        from: i32,
        r: i32,
    }
    let odd = writer(&Backend::postgres())
        .query(&CallOdd { select: 5 })
        .await
        .unwrap();
    assert_eq!((odd.from, odd.r), (5, -5));
}

#[tokio::test]
async fn a_function_that_finds_nothing_gives_none() {
    #[derive(Call)]
    #[argentsea(postgres(routine = "t.find_account"), returns = Option<Found>, ignore = ["realm", "number"])]
    struct Find {
        wanted: i64,
    }
    #[derive(Debug, Model, PartialEq)]
    struct Found {
        email: Option<String>,
        balance: i64,
        #[argentsea(postgres(skip))]
        version: Vec<u8>,
    }
    let backend = Backend::postgres();
    backend
        .execute(
            Db::Common,
            "INSERT INTO ws.account VALUES ('eu', 1, NULL, 5)",
        )
        .await;
    let db = writer(&backend);
    let found = Found {
        email: None,
        balance: 5,
        version: Vec::new(),
    };
    assert_eq!(db.query(&Find { wanted: 1 }).await.unwrap(), Some(found));
    assert_eq!(db.query(&Find { wanted: 2 }).await.unwrap(), None);
}

#[tokio::test]
async fn a_procedure_returns_the_databases_own_types() {
    #[derive(Call)]
    #[argentsea(postgres(routine = "t.own_types"), output = Values)]
    struct Append {
        #[argentsea(flatten)]
        values: Values,
    }
    #[derive(Debug, Model, PartialEq)]
    struct Values {
        mood: Mood,
        moods: Vec<Mood>,
        pairs: BTreeMap<String, String>,
        word: String,
    }
    let values = |moods| Values {
        mood: Mood::Glad,
        moods,
        pairs: [("k".into(), "v".repeat(300_000))].into(),
        word: "Word".into(),
    };
    let call = Append {
        values: values(vec![Mood::Sad]),
    };
    let appended = writer(&Backend::postgres()).query(&call).await.unwrap();
    assert!(appended == values(vec![Mood::Sad, Mood::Glad]));
}

#[tokio::test]
async fn a_procedure_that_commits_may_have_committed_when_it_fails() {
    #[derive(Call)]
    #[argentsea(postgres(routine = "t.commit_then_fail"))]
    struct Halfway;
    let backend = Backend::postgres();
    assert!(
        assert_fails!(writer(&backend).execute(&Halfway).await, "too late").may_have_committed()
    );
    assert_eq!(backend.count(Db::Common, "ws.audit").await, 1);
}

#[tokio::test]
async fn each_row_may_hold_its_children_as_arrays() {
    #[derive(Call)]
    #[argentsea(postgres(routine = "t.families"), returns = Vec<Family>)]
    struct Families {
        short: bool,
    }
    #[derive(Debug, Model)]
    struct Family {
        #[argentsea(children)]
        children: Vec<Child>,
        name: String,
    }
    #[derive(Debug, Model)]
    struct Child {
        #[argentsea(flatten)]
        school: Option<School>,
        age: i32,
    }
    #[derive(Debug, Model)]
    struct School {
        school: String,
    }
    let db = writer(&Backend::postgres());
    let families = db.query(&Families { short: false }).await.unwrap();
    let children = families
        .iter()
        .flat_map(|family| family.children.iter().map(move |child| (family, child)));
    let children: Vec<_> = children
        .map(|(family, child)| {
            (
                family.name.as_str(),
                child.age,
                child.school.as_ref().map(|it| it.school.as_str()),
            )
        })
        .collect();
    assert_eq!(
        (families.len(), children),
        (2, vec![("two", 3, None), ("two", 7, Some("Elm"))])
    );
    assert_fails!(
        db.query(&Families { short: true }).await,
        "`children_",
        "another length"
    );
}

#[tokio::test]
async fn a_some_that_would_come_back_as_none_is_refused() {
    #[derive(Call)]
    #[argentsea(postgres(routine = "t.describe(text)"))]
    struct Describe {
        #[argentsea(flatten)]
        inner: Option<Inner>,
    }
    #[derive(Model)]
    struct Inner {
        value: Option<String>,
    }
    let db = writer(&Backend::postgres());
    db.execute(&Describe { inner: None }).await.unwrap();
    assert_fails!(
        db.execute(&Describe {
            inner: Some(Inner { value: None })
        })
        .await,
        "come back as `None`"
    );
}
