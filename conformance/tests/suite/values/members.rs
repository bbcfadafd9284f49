//! An older struct keeps the JSON that it does not understand.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::net::Ipv6Addr;

use argentsea::{Json, Persistent, Storage};
use conformance::{Backend, on_every_backend};
use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{assert_refused, common, load};

on_every_backend![
    unchanged_json_goes_back_as_it_came,
    changed_json_keeps_what_is_unknown,
    a_change_that_leaves_doubt_is_refused,
    digits_beyond_a_types_are_kept,
    a_new_order_of_members_is_stored,
    what_was_kept_stays_until_it_is_discarded,
    concurrent_writes_keep_each_its_own,
    no_change_to_a_list_misplaces_a_member,
];

/// Writes only what is not a default, so that each case shows its own members.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
struct Doc {
    name: String,
    #[serde(alias = "addr", skip_serializing_if = "Option::is_none")]
    home: Option<Item>,
    #[serde(skip_serializing_if = "Option::is_none")]
    work: Option<Item>,
    #[serde(alias = "tel", skip_serializing_if = "Option::is_none")]
    fax: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    items: Vec<Item>,
    #[serde(skip_serializing_if = "HashMap::is_empty")]
    map: HashMap<String, Item>,
    #[serde(skip_serializing_if = "HashSet::is_empty")]
    tags: HashSet<i32>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    sorted: BTreeSet<Item>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tiers: Vec<Tier>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tier: Option<Tier>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    by_tier: BTreeMap<Tier, i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shape: Option<Shape>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    hosts: Vec<Ipv6Addr>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    numbers: Vec<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty", with = "pairs")]
    pairs: Vec<(String, i32)>,
}

#[derive(Clone, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
struct Item {
    id: i32,
    n: i32,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
enum Tier {
    #[serde(alias = "Gratis")]
    Free,
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(tag = "type")]
enum Shape {
    Circle {
        #[serde(alias = "r")]
        radius: i32,
    },
    #[serde(other)]
    Unknown,
}

/// An object whose order means something.
mod pairs {
    use serde::de::{MapAccess, Visitor};

    type Pairs = Vec<(String, i32)>;

    pub fn serialize<S: serde::Serializer>(pairs: &Pairs, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(pairs.iter().cloned())
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Pairs, D::Error> {
        struct InOrder;
        impl<'de> Visitor<'de> for InOrder {
            type Value = Pairs;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Pairs, M::Error> {
                std::iter::from_fn(|| map.next_entry().transpose()).collect()
            }
        }
        input.deserialize_map(InOrder)
    }
}

paper!(Older, Json<Doc>);
paper!(Raw, String);

type Change = fn(&mut Doc);

async fn stored_as(storage: &Storage, id: i32, json: &str) -> Persistent<Older> {
    let mut raw = load::<Raw>(storage, id).await;
    (raw.state_mut().parsed, raw.state_mut().exact) = (Some(json.into()), Some(json.into()));
    raw.write().await.unwrap();
    load(storage, id).await
}

fn change_both(paper: &mut Persistent<Older>, change: impl Fn(&mut Doc)) {
    change(paper.state_mut().parsed.as_mut().unwrap());
    change(paper.state_mut().exact.as_mut().unwrap());
}

async fn texts(storage: &Storage, id: i32) -> [String; 2] {
    let raw = load::<Raw>(storage, id).await.into_state();
    [raw.parsed.unwrap(), raw.exact.unwrap()]
}

async fn values(storage: &Storage, id: i32) -> [Value; 2] {
    texts(storage, id).await.map(|text| text.parse().unwrap())
}

fn item(id: i32, n: i32) -> Item {
    Item { id, n }
}

async fn unchanged_json_goes_back_as_it_came(backend: Backend) {
    let json = r#" { "phone" : "\u0035", "name": "Ada", "tel": "1", "tiers": ["Gold", "Gratis"],
        "tags": [9, 1, 8, 2, 7, 3, 6, 4, 5, 5], "numbers": [1.50, 1e2], "by_tier": {"A": 1, "B": 2},
        "map": {"c": {"id": 1, "n": 1}, "b": {"id": 2, "n": 1}, "a": {"id": 3, "n": 1, "x": 1}} } "#;
    let storage = common(&backend);
    let mut paper = stored_as(&storage, 1, json).await;
    let before = texts(&storage, 1).await;
    assert_eq!(before[1], json);
    for _ in 0..2 {
        paper.state_mut().visits += 1;
        paper.write().await.unwrap();
        assert_eq!(texts(&storage, 1).await, before);
    }
}

async fn changed_json_keeps_what_is_unknown(backend: Backend) {
    let (a, b) = (
        json!({"id": 1, "n": 1, "x": "a"}),
        json!({"id": 2, "n": 1, "x": "b"}),
    );
    let (edited, new) = (json!({"id": 1, "n": 5, "x": "a"}), json!({"id": 3, "n": 1}));
    let cases: [(Value, Change, Value); _] = [
        (
            json!({"phone": "555"}),
            |it| it.name = "Eve".into(),
            json!({"name": "Eve", "phone": "555"}),
        ),
        (
            json!({"home": a}),
            |it| it.home = Some(item(1, 5)),
            json!({"home": edited}),
        ),
        (
            json!({"home": a, "y": 1}),
            |it| it.home = None,
            json!({"y": 1}),
        ),
        // Aliases, and members that are known but not written.
        (
            json!({"tel": "1", "y": 1}),
            |it| it.fax = Some("2".into()),
            json!({"tel": "2", "y": 1}),
        ),
        (
            json!({"tel": "1", "y": 1}),
            |it| it.fax = None,
            json!({"y": 1}),
        ),
        (
            json!({"tel": null, "y": "2"}),
            |it| it.fax = Some("2".into()),
            json!({"fax": "2", "y": "2"}),
        ),
        (
            json!({"addr": a}),
            |it| it.home = Some(item(1, 5)),
            json!({"addr": edited}),
        ),
        (
            json!({"items": [], "y": []}),
            |it| it.items.push(item(3, 1)),
            json!({"items": [new], "y": []}),
        ),
        (
            json!({"shape": {"type": "Circle", "r": 1, "fill": true}}),
            |it| it.shape = Some(Shape::Circle { radius: 2 }),
            json!({"shape": {"type": "Circle", "r": 2, "fill": true}}),
        ),
        // Lists, maps and sets.
        (
            json!({"items": [a, b]}),
            |it| it.items.reverse(),
            json!({"items": [b, a]}),
        ),
        (
            json!({"items": [a, b]}),
            |it| it.items.insert(0, item(3, 1)),
            json!({"items": [new, a, b]}),
        ),
        (
            json!({"items": [a, b]}),
            |it| it.items.retain(|it| it.id == 2),
            json!({"items": [b]}),
        ),
        (
            json!({"items": [a, b]}),
            |it| it.items = vec![item(2, 1), item(1, 5)],
            json!({"items": [b, edited]}),
        ),
        (
            json!({"map": {"a": a, "b": b}}),
            |it| it.map = [("a".into(), item(1, 5))].into(),
            json!({"map": {"a": edited}}),
        ),
        (
            json!({"map": {"a": a}}),
            |it| it.map = [("a".into(), item(1, 5)), ("c".into(), item(3, 1))].into(),
            json!({"map": {"a": edited, "c": new}}),
        ),
        (
            json!({"sorted": [b, a]}),
            |it| it.sorted.retain(|it| it.id == 1),
            json!({"sorted": [a]}),
        ),
        // Variants that `serde(other)` stands for, and strings that are only respelled.
        (
            json!({"tiers": ["Gold", "Free"]}),
            |it| it.tiers.reverse(),
            json!({"tiers": ["Free", "Gold"]}),
        ),
        (
            json!({"tiers": ["Gratis"]}),
            |it| it.tiers.push(Tier::Free),
            json!({"tiers": ["Free", "Free"]}),
        ),
        (
            json!({"shape": {"type": "Star", "points": 5}}),
            |it| it.name = "Eve".into(),
            json!({"name": "Eve", "shape": {"type": "Star", "points": 5}}),
        ),
        (
            json!({"by_tier": {"Gold": 0, "Silver": 2}}),
            |it| it.by_tier.extend([(Tier::Free, 1)]),
            json!({"by_tier": {"Gold": 0, "Silver": 2, "Free": 1}}),
        ),
        (
            json!({"hosts": ["fe80:0::1"]}),
            |it| it.hosts.push(it.hosts[0]),
            json!({"hosts": ["fe80::1", "fe80::1"]}),
        ),
    ];
    let storage = common(&backend);
    for (stored, change, mut expected) in cases {
        let mut paper = stored_as(&storage, 1, &stored.to_string()).await;
        change_both(&mut paper, change);
        paper
            .write()
            .await
            .unwrap_or_else(|error| panic!("{stored}: {error}"));
        expected
            .as_object_mut()
            .unwrap()
            .entry("name")
            .or_insert(json!(""));
        assert_eq!(
            values(&storage, 1).await,
            [expected.clone(), expected],
            "from {stored}"
        );
    }
}

async fn a_change_that_leaves_doubt_is_refused(backend: Backend) {
    let with = |id, x| json!({"id": id, "n": 1, "x": x});
    let (a, b) = (with(1, "private"), with(2, "b"));
    let cases: [(Value, Change); _] = [
        (json!({"items": [a]}), |it| it.items[0].id = 2),
        (json!({"items": [a, with(1, "b")]}), |it| {
            it.items.truncate(1)
        }),
        (json!({"home": a, "work": b}), |it| {
            std::mem::swap(&mut it.home, &mut it.work)
        }),
        (json!({"home": a}), |it| it.items.extend(it.home.take())),
        (json!({"map": {"a": a}}), |it| {
            it.map = [("b".into(), item(1, 1))].into()
        }),
        // Moved and edited at once.
        (json!({"map": {"a": a}}), |it| {
            it.map = [("b".into(), item(1, 2))].into()
        }),
        (json!({"items": [a], "home": b}), |it| {
            (it.items, it.home) = (vec![], Some(item(1, 2)))
        }),
        (json!({"tiers": ["private", "Silver"]}), |it| {
            it.tiers.reverse();
            it.name = "Eve".into();
        }),
        (json!({"sorted": [a, with(1, "b")]}), |it| {
            it.sorted.extend([item(2, 2)])
        }),
        (json!({"tiers": ["private"]}), |it| {
            it.tiers.push(it.tiers[0])
        }),
        (json!({"tiers": ["private", "Silver", "Free"]}), |it| {
            it.tiers.reverse()
        }),
        // One unknown variant is copied over another, which changes nothing that can be seen.
        (json!({"tiers": ["private", "Unknown"]}), |it| {
            it.tiers[1] = it.tiers[0]
        }),
        (json!({"tiers": ["private"], "tier": "Silver"}), |it| {
            it.tier = Some(it.tiers[0])
        }),
        (json!({"by_tier": {"Gold": 1, "private": 2}}), |it| {
            it.by_tier = [(Tier::Free, 1)].into()
        }),
    ];
    let storage = common(&backend);
    for (stored, change) in cases {
        let mut paper = stored_as(&storage, 1, &stored.to_string()).await;
        change(paper.state_mut().parsed.as_mut().unwrap());
        let outcome = paper.write().await;
        assert!(outcome.is_err(), "{stored}");
        let message = assert_refused(outcome, &["field `parsed` of `Older`", "discard_unknown"]);
        assert!(!message.contains("private"), "{message}");
        assert_eq!(values(&storage, 1).await, [stored.clone(), stored]);
    }
}

async fn digits_beyond_a_types_are_kept(backend: Backend) {
    let (long, fine) = ("123456789012345678901234567890", "0.1000000000000000000001");
    let json = format!(r#"{{"name": "", "numbers": [{long}, 1], "y": {fine}}}"#);
    let storage = common(&backend);
    let mut paper = stored_as(&storage, 1, &json).await;
    change_both(&mut paper, |it| it.numbers.insert(0, 2.5));
    paper.write().await.unwrap();
    for text in texts(&storage, 1).await {
        let text = text.replace(' ', "");
        assert!(
            text.contains(&format!("[2.5,{long},1]")) && text.contains(fine),
            "{text}"
        );
    }
}

async fn a_new_order_of_members_is_stored(backend: Backend) {
    let storage = common(&backend);
    let mut paper = stored_as(&storage, 1, r#"{"name":"","pairs":{"a":1,"b":2},"y":1}"#).await;
    paper.state_mut().exact.as_mut().unwrap().pairs.reverse();
    paper.write().await.unwrap();
    assert_eq!(
        texts(&storage, 1).await[1],
        r#"{"name":"","pairs":{"b":2,"a":1},"y":1}"#
    );
}

async fn what_was_kept_stays_until_it_is_discarded(backend: Backend) {
    let storage = common(&backend);
    let mut paper = stored_as(&storage, 1, r#"{"name": "Ada", "phone": "555"}"#).await;
    for name in ["Bo", "Cy"] {
        change_both(&mut paper, |it| it.numbers = vec![f64::NAN]);
        assert_refused(paper.write().await, &["NaN"]);
        change_both(&mut paper, |it| {
            (it.name, it.numbers) = (name.into(), vec![])
        });
        paper.write().await.unwrap();
        assert_eq!(
            values(&storage, 1).await[0],
            json!({"name": name, "phone": "555"})
        );
    }
    paper.discard_unknown();
    paper.reload().await.unwrap();
    paper.write().await.unwrap();
    assert_eq!(values(&storage, 1).await[0]["phone"], "555");

    paper.discard_unknown();
    for _ in 0..2 {
        paper.write().await.unwrap();
        assert_eq!(values(&storage, 1).await[0], json!({"name": "Cy"}));
    }

    // A record that was cleared has nothing to hand down.
    let mut paper = stored_as(&storage, 1, r#"{"name": "", "phone": "555"}"#).await;
    paper.clear().await.unwrap();
    paper.state_mut().exact = Some(Json::default());
    paper.write().await.unwrap();
    assert_eq!(
        load::<Raw>(&storage, 1).await.into_state().exact.unwrap(),
        r#"{"name":""}"#
    );
}

async fn concurrent_writes_keep_each_its_own(backend: Backend) {
    let storage = &common(&backend);
    let store = async |id| drop(stored_as(storage, id, &format!(r#"{{"y": {id}}}"#)).await);
    join_all((0..40).map(store)).await;
    let mut papers = join_all((0..40).map(|id| load::<Older>(storage, id))).await;
    papers
        .iter_mut()
        .for_each(|it| change_both(it, |it| it.name = "Eve".into()));
    let written = join_all(papers.iter_mut().map(Persistent::write)).await;
    for (id, outcome) in (0..).zip(written) {
        outcome.unwrap();
        assert_eq!(
            values(storage, id).await[0],
            json!({"name": "Eve", "y": id})
        );
    }
}

async fn no_change_to_a_list_misplaces_a_member(backend: Backend) {
    let (storage, mut random) = (common(&backend), fastrand::Rng::with_seed(5));
    let shown = |it: &Item| match it.id {
        ..10 => json!({"id": it.id, "n": it.n, "x": it.id}),
        _ => json!(it),
    };
    let mut accepted = 0;
    for _ in 0..100 {
        let mut items = Vec::from_iter((0..5).map(|id| item(id, random.i32(0..2))));
        let stored = json!({"name": "", "items": Vec::from_iter(items.iter().map(shown))});
        let mut paper = stored_as(&storage, 1, &stored.to_string()).await;
        let (mut has_added, mut has_removed) = (false, false);
        for step in 0..3 {
            let at = random.usize(..items.len());
            match random.u8(..4) {
                0 => items[at].n += 1,
                1 => random.shuffle(&mut items),
                2 => has_removed |= items.remove(at).id < 10,
                _ => {
                    items.insert(at, item(10 + step, 0));
                    has_added = true;
                }
            }
        }
        change_both(&mut paper, |it| it.items.clone_from(&items));
        match paper.write().await {
            Ok(()) => {
                let expected = Value::from_iter(items.iter().map(shown));
                assert_eq!(values(&storage, 1).await[0]["items"], expected);
                accepted += 1;
            }
            Err(error) => assert!(has_added && has_removed, "{error}"),
        }
    }
    assert!(accepted > 50, "{accepted}");
}
