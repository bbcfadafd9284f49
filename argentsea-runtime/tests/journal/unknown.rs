//! What a newer build stored and this one does not know is kept, or the change is refused.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt::Debug;

use argentsea::journal::Format::{self, Binary, JsonLines};
use argentsea::journal::{Capture, Durable, Entry, Pending, Settlement, Storable};
use argentsea::{Error, Journal, JournalState};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::disk::{Disk, Op};
use crate::fails;

const FORMATS: [Format; 2] = [JsonLines, Binary];

#[derive(Clone, Debug, Default, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
struct Old {
    name: String,
}

#[derive(Clone, Debug, Default, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
struct New {
    name: String,
    #[serde(default)]
    phone: u32,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
enum Tier {
    #[serde(alias = "Basic")]
    Free,
    #[serde(other)]
    Unknown,
}

fn old(name: &str) -> Old {
    Old { name: name.into() }
}

fn new(name: &str, phone: u32) -> New {
    let name = name.into();
    New { name, phone }
}

type Declare<S> = fn(&Journal, &str) -> Result<S, Error>;

/// A disk, and the format that its journals ask for.
struct Stored(Disk, Format);

impl Stored {
    fn new(format: Format) -> Self {
        Self(Disk::new(), format)
    }

    async fn open<S>(&self, declare: Declare<S>) -> (Journal, S) {
        let journal = self.0.journal_in(self.1);
        let state = declare(&journal, "it").unwrap();
        journal.initialize().await.unwrap();
        (journal, state)
    }

    async fn read<S>(&self, declare: Declare<S>) -> S {
        self.open(declare).await.1
    }

    async fn change<S, R>(&self, declare: Declare<S>, change: impl FnOnce(&mut S) -> R) -> R {
        let (journal, mut state) = self.open(declare).await;
        let result = change(&mut state);
        journal.write().await.unwrap();
        result
    }

    /// A change that may drop the unknown parts of what it removes.
    async fn drop_in<S, R>(
        &self,
        declare: Declare<S>,
        change: impl FnOnce(&mut S) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let (journal, mut state) = self.open(declare).await;
        let result = journal.dropping_unknown(|| change(&mut state));
        journal.write().await.unwrap();
        result
    }

    async fn compact<S>(&self, declare: Declare<S>) {
        self.0.controls().wants_compaction = true;
        self.change(declare, |_| ()).await;
        assert_eq!(self.0.changes().last(), Some(&Op::Replace));
    }

    /// Compacts twice with these types, then asks for the other format and compacts again.
    async fn churn<S>(&self, declare: Declare<S>) {
        let other = if self.1 == Binary { JsonLines } else { Binary };
        for format in [self.1, self.1, other] {
            Self(self.0.clone(), format).compact(declare).await;
        }
    }

    fn format(&self) -> String {
        let metadata = self.0.stored().metadata.unwrap();
        metadata.format().unwrap().into()
    }
}

#[tokio::test]
async fn every_state_keeps_unknown_members_of_untouched_entries() -> Result<(), Error> {
    let people = || [new("Ada", 1), new("Bo", 2), new("Cy", 3)];
    for format in FORMATS {
        let it = Stored::new(format);
        (it.change(Journal::list, |list| list.extend(people()))).await?;
        it.drop_in(Journal::list, |list| {
            list.insert(1, old("Al"))?;
            list.remove(2)?;
            list.push(old("Di"))
        })
        .await?;
        it.churn(Journal::list::<Old>).await;
        let expected = [new("Ada", 1), new("Al", 0), new("Cy", 3), new("Di", 0)];
        assert_eq!(*it.read(Journal::list::<New>).await, expected);

        let it = Stored::new(format);
        for person in people() {
            (it.change(Journal::queue, |queue| queue.enqueue(person))).await?;
        }
        (it.drop_in(Journal::queue::<Old>, |queue| queue.dequeue())).await?;
        it.churn(Journal::queue::<Old>).await;
        assert_eq!(
            *it.read(Journal::queue::<New>).await,
            people()[1..].to_vec()
        );

        let it = Stored::new(format);
        (it.change(Journal::map, |map| map.set(1, new("Ada", 1)))).await?;
        it.churn(Journal::map::<i32, Old>).await;
        assert_eq!(it.read(Journal::map::<i32, New>).await[&1], new("Ada", 1));

        let it = Stored::new(format);
        (it.change(Journal::value, |value| value.set(new("Ada", 1)))).await?;
        it.churn(Journal::value::<Old>).await;
        assert_eq!(it.read(Journal::value).await.get(), Some(&new("Ada", 1)));

        let it = Stored::new(format);
        (it.change(Journal::record, |record| record.set(new("Ada", 1)))).await?;
        let (_journal, mut record) = it.open(Journal::record::<Old>).await;
        record.write().await?;
        it.churn(Journal::record::<Old>).await;
        let record = it.read(Journal::record::<New>).await;
        assert_eq!((record.state(), record.version()), (&new("Ada", 1), 2));

        let it = Stored::new(format);
        (it.change(Journal::promise, |promise| promise.resolve(new("Ada", 1)))).await?;
        it.churn(Journal::promise::<Old>).await;
        let (_journal, promise) = it.open(Journal::promise).await;
        assert_eq!(promise.wait().await?, Settlement::Value(new("Ada", 1)));
    }
    Ok(())
}

#[tokio::test]
async fn items_keep_their_own_members_through_changes_and_a_compaction() -> Result<(), Error> {
    for format in FORMATS {
        let it = Stored::new(format);
        let people = [new("Ada", 1), new("Bo", 2), new("Cy", 3)];
        (it.change(Journal::list, |list| list.extend(people))).await?;
        it.change(Journal::list, |list| {
            let error = fails(list.set(0, old("Al")), "state `it`: this change would lose");
            assert!(!error.to_string().contains("Ada"), "{error}");
        })
        .await;
        it.0.controls().wants_compaction = true;
        it.drop_in(Journal::list, |list| {
            list.insert(0, old("Al"))?;
            list.set(0, old("Abe"))?;
            list.remove_item(&old("Bo"))
        })
        .await?;
        let expected = [new("Abe", 0), new("Ada", 1), new("Cy", 3)];
        assert_eq!(*it.read(Journal::list::<New>).await, expected);
    }
    Ok(())
}

#[tokio::test]
async fn keys_that_differ_only_in_unknown_members_stay_apart() -> Result<(), Error> {
    for format in FORMATS {
        let it = Stored::new(format);
        (it.change(Journal::map, |map| map.set(old("Ada"), 0))).await?;
        it.change(Journal::map, |map| {
            for (phone, name) in [(1, "Ada"), (2, "Ada"), (3, "Ada"), (4, "Bo"), (5, "Cy")] {
                map.set(new(name, phone), phone)?;
            }
            map.remove(&new("Ada", 2))?;
            map.set(new("Ada", 1), 11)
        })
        .await?;
        it.churn(Journal::map::<Old, u32>).await;
        it.drop_in(Journal::map::<Old, u32>, |map| {
            fails(
                map.set(old("Ada"), 9),
                "state `it`: this key stands for several",
            );
            fails(
                map.remove(&old("Ada")),
                "state `it`: this key stands for several",
            );
            map.set(old("Bo"), 44)?;
            map.remove(&old("Cy"))
        })
        .await?;
        let expected = [("Ada", 0, 0), ("Ada", 1, 11), ("Ada", 3, 3), ("Bo", 4, 44)];
        let expected = BTreeMap::from(expected.map(|(name, phone, n)| (new(name, phone), n)));
        assert_eq!(*it.read(Journal::map).await, expected);
        it.churn(Journal::map::<Old, u32>).await;
        assert_eq!(*it.read(Journal::map).await, expected);
    }
    Ok(())
}

#[tokio::test]
async fn a_key_that_a_newer_build_removed_stays_removed() -> Result<(), Error> {
    for format in FORMATS {
        let it = Stored::new(format);
        (it.change(Journal::set, |set| set.add(old("Ada")))).await?;
        (it.change(Journal::set::<New>, |set| set.remove(&new("Ada", 0)))).await?;
        it.churn(Journal::set::<Old>).await;
        assert!(it.read(Journal::set::<New>).await.is_empty());

        (it.change(Journal::set, |set| set.add(old("Ada")))).await?;
        it.churn(Journal::set::<Old>).await;
        assert_eq!(*it.read(Journal::set).await, [new("Ada", 0)].into());
    }
    Ok(())
}

#[tokio::test]
async fn unknown_variants_stay_in_a_set() -> Result<(), Error> {
    for format in FORMATS {
        let it = Stored::new(format);
        let tiers = BTreeSet::from(["Free", "Gold", "Silver"].map(String::from));
        (it.change(Journal::set, |set| set.union_with(tiers.clone()))).await?;
        it.change(Journal::set::<Tier>, |set| {
            fails(set.remove(&Tier::Unknown), "several");
            fails(set.intersect_with([] as [Tier; 0]), "several");
            fails(
                set.symmetric_difference_with([Tier::Free, Tier::Unknown]),
                "several",
            );
            assert_eq!(**set, [Tier::Free, Tier::Unknown].into());
        })
        .await;
        it.churn(Journal::set::<Tier>).await;
        assert_eq!(*it.read(Journal::set).await, tiers);
    }
    Ok(())
}

/// Stores `stored` in a value, a record and a map, and changes each as a `T`. Without an
/// `expected` result the change must be refused.
async fn changes<T>(stored: Value, change: fn(&mut T), expected: Option<Value>)
where
    T: Storable + Clone + Debug + Default,
{
    let changed = |value: &T| {
        let mut value = value.clone();
        change(&mut value);
        value
    };
    let check = |outcome: Result<(), Error>| match expected {
        Some(_) => outcome.unwrap(),
        None => drop(fails(outcome, "state `it`: this change would lose")),
    };
    let expected = expected.as_ref().unwrap_or(&stored);
    for (format, compacts) in FORMATS.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let it = Stored::new(format);
        let set = it.change(Journal::value, |it| it.set(stored.clone()));
        set.await.unwrap();
        it.0.controls().wants_compaction = compacts;
        let set = it.change(Journal::value, |it| it.set(changed(it.get().unwrap())));
        check(set.await.map(drop));
        assert_eq!(it.read(Journal::value).await.get(), Some(expected));

        let it = Stored::new(format);
        let set = it.change(Journal::record, |it| it.set(stored.clone()));
        set.await.unwrap();
        it.0.controls().wants_compaction = compacts;
        check(it.change(Journal::record, |it| it.update(change)).await);
        assert_eq!(it.read(Journal::record::<Value>).await.state(), expected);

        let it = Stored::new(format);
        let set = it.change(Journal::map, |it| it.set(1, stored.clone()));
        set.await.unwrap();
        it.0.controls().wants_compaction = compacts;
        let set = it.change(Journal::map, |it| it.set(1, changed(&it[&1])));
        check(set.await.map(drop));
        assert_eq!(&it.read(Journal::map::<i32, Value>).await[&1], expected);
    }
}

/// The change must be refused, and give `expected` if dropping is allowed.
async fn drops<T>(stored: Value, change: fn(&mut T), expected: Value)
where
    T: Storable + Clone + Debug + Default,
{
    changes(stored.clone(), change, None).await;
    for format in FORMATS {
        let it = Stored::new(format);
        let set = it.change(Journal::record, |it| it.set(stored.clone()));
        set.await.unwrap();
        it.drop_in(Journal::record, |it| it.update(change))
            .await
            .unwrap();
        assert_eq!(*it.read(Journal::record::<Value>).await.state(), expected);
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
struct Account {
    #[serde(alias = "logins", skip_serializing_if = "Option::is_none")]
    visits: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tier: Option<Tier>,
    #[serde(alias = "holder", skip_serializing_if = "Option::is_none")]
    owner: Option<Old>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    friends: Vec<Old>,
    #[serde(skip_serializing_if = "HashMap::is_empty")]
    by_role: HashMap<String, Old>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    by_tier: BTreeMap<Tier, u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    payment: Option<Payment>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(tag = "by")]
enum Payment {
    Card {
        last: u16,
    },
    Cash,
    #[serde(other)]
    Unknown,
}

fn visit(account: &mut Account) {
    account.visits = Some(2);
}

#[tokio::test]
async fn a_change_keeps_what_it_does_not_touch() {
    let ada = json!({ "name": "Ada", "phone": [5, { "a": null }] });
    let bo = json!({ "name": "Bo", "phone": 2 });
    let stored = json!({
        "visits": 1, "since": 1.5, "tier": "Gold", "owner": ada, "friends": [ada, bo],
        "by_role": { "a": ada, "b": bo }, "by_tier": { "Gold": 1, "Silver": 2 },
        "payment": { "by": "Gold", "code": "x" },
    });
    let mut expected = stored.clone();
    expected["visits"] = json!(2);
    changes(stored.clone(), visit, Some(expected)).await;

    let mut expected = stored.clone();
    expected["owner"]["name"] = json!("Eve");
    expected["tier"] = json!("Free");
    expected["friends"] = json!([bo, { "name": "Cy" }, ada]);
    expected["by_role"] = json!({ "b": bo });
    let change = |account: &mut Account| {
        (account.owner, account.tier) = (Some(old("Eve")), Some(Tier::Free));
        account.friends = vec![old("Bo"), old("Cy"), old("Ada")];
        account.by_role.remove("a");
    };
    drops(stored, change, expected).await;

    let stored = json!({ "friends": [ada, bo], "payment": { "by": "Card", "last": 1, "cvv": 7 } });
    let expected = json!({ "friends": [bo], "payment": { "by": "Card", "last": 2, "cvv": 7 } });
    let change = |account: &mut Account| {
        account.friends.remove(0);
        account.payment = Some(Payment::Card { last: 2 });
    };
    drops(stored, change, expected).await;

    let stored = json!({ "owner": ada, "friends": [ada, bo] });
    let expected =
        json!({ "owner": { "name": "Eve", "phone": ada["phone"] }, "friends": [bo, ada] });
    let change = |account: &mut Account| {
        account.owner = Some(old("Eve"));
        account.friends.reverse();
    };
    changes(stored, change, Some(expected)).await;
}

#[tokio::test]
async fn a_part_of_a_value_is_not_moved_without_its_unknown_members() {
    let ada = json!({ "name": "Ada", "phone": 1 });
    let befriend = |it: &mut Account| it.friends.extend(it.owner.take());
    let expected = json!({ "friends": [{ "name": "Ada" }], "since": 1 });
    drops(json!({ "owner": ada, "since": 1 }), befriend, expected).await;
    let promote = |it: &mut Account| it.owner = it.friends.pop();
    drops(
        json!({ "friends": [ada] }),
        promote,
        json!({ "owner": { "name": "Ada" } }),
    )
    .await;
    let rekey = |it: &mut Account| it.by_role = [("b".into(), old("Ada"))].into();
    let expected = json!({ "by_role": { "b": { "name": "Ada" } } });
    drops(json!({ "by_role": { "a": ada } }), rekey, expected).await;
    let reset = |it: &mut Account| it.tier = Some(Tier::Free);
    drops(json!({ "tier": "Gold" }), reset, json!({ "tier": "Free" })).await;
}

#[tokio::test]
async fn a_copy_of_an_unknown_variant_is_refused() -> Result<(), Error> {
    type Plans = argentsea::DurableMap<i32, (Tier, String)>;
    const COPY: &str = "`#[serde(untagged)] Unknown(String)`";
    let plan = |tier: &str| (tier.to_owned(), String::new());
    for format in FORMATS {
        let it = Stored::new(format);
        it.change(Journal::map, |map| map.add(1, plan("Gold")))
            .await?;
        it.change(Journal::map, |map| map.add(2, plan("Free")))
            .await?;
        let journal = it.0.journal_in(format);
        let mut plans: Plans = journal.map("it")?;
        let (mut list, mut set) = (journal.list("list")?, journal.set("set")?);
        let (mut value, mut record) = (journal.value("value")?, journal.record("record")?);
        journal.initialize().await?;
        let gold = plans[&1].clone();
        fails(plans.set(2, gold.clone()), COPY);
        fails(plans.add(3, gold.clone()), COPY);
        fails(list.push(gold.0), COPY);
        fails(set.add(gold.0), COPY);
        fails(value.set(gold.0), COPY);
        fails(record.set(Some(gold.0)), COPY);
        plans.set(1, gold.clone())?;
        plans.set(2, (Tier::Free, "Unknown".into()))?;
        journal.write().await?;
        // Once no entry has the unknown variant, there is nothing to copy.
        plans.discard_unknown()?;
        list.push(gold.0)?;

        it.change(Journal::map, |map| map.set(2, plan("Silver")))
            .await?;
        let outcome = it.change(Journal::map, |plans: &mut Plans| {
            plans.set(2, plans[&1].clone())
        });
        fails(outcome.await, COPY);
        let expected = BTreeMap::from([(1, plan("Gold")), (2, plan("Silver"))]);
        assert_eq!(*it.read(Journal::map).await, expected);
    }
    Ok(())
}

type Step<S> = fn(&mut S) -> Result<(), Error>;

/// Stores a newer build's entry. The older one must not remove it, except on purpose.
async fn refuses_removal<N, O>(
    (newer, store): (Declare<N>, Step<N>),
    older: Declare<O>,
    removals: &[Step<O>],
) {
    for (format, remove) in FORMATS
        .into_iter()
        .flat_map(|it| removals.iter().map(move |remove| (it, remove)))
    {
        let it = Stored::new(format);
        it.change(newer, store).await.unwrap();
        let error = fails(
            it.change(older, remove).await,
            "state `it`: this change would lose",
        );
        assert!(error.to_string().contains("dropping_unknown"), "{error}");
        assert_eq!(it.0.changes(), [Op::Append]);

        it.drop_in(older, remove).await.unwrap();
        it.compact(older).await;
        assert!(!String::from_utf8_lossy(&it.0.stored().bytes).contains("phone"));
    }
}

#[tokio::test]
async fn an_entry_with_unknown_members_is_removed_only_on_purpose() {
    refuses_removal(
        (Journal::queue, |it| it.enqueue(new("Ada", 1))),
        Journal::queue::<Old>,
        &[
            |it| it.dequeue().and_then(|ada| it.enqueue(ada.unwrap())),
            |it| it.clear(),
        ],
    )
    .await;
    refuses_removal(
        (Journal::map, |it| it.add(1, new("Ada", 1))),
        Journal::map::<i32, Old>,
        &[
            |it| it.remove(&1).and_then(|ada| it.add(2, ada.unwrap())),
            |it| it.clear(),
        ],
    )
    .await;
    refuses_removal(
        (Journal::map, |it| it.add(new("Ada", 1), 1)),
        Journal::map::<Old, i32>,
        &[|it| it.remove(&old("Ada")).map(drop)],
    )
    .await;
    refuses_removal(
        (Journal::list, |it| it.push(new("Ada", 1))),
        Journal::list::<Old>,
        &[
            |it| it.remove(0).and_then(|ada| it.push(ada)),
            |it| it.remove_item(&old("Ada")).map(drop),
            |it| it.set(0, old("Bo")).map(drop),
            |it| it.clear(),
        ],
    )
    .await;
    refuses_removal(
        (Journal::set, |it| it.union_with([new("Ada", 1)])),
        Journal::set::<Old>,
        &[
            |it| it.difference_with([old("Ada")]),
            |it| it.intersect_with([old("Bo")]),
            |it| it.symmetric_difference_with([old("Ada"), old("Bo")]),
            |it| it.clear(),
        ],
    )
    .await;

    let it = Stored::new(JsonLines);
    it.change(Journal::record, |it| it.set(new("Ada", 1)))
        .await
        .unwrap();
    let (journal, mut record) = it.open(Journal::record::<Old>).await;
    journal.dropping_unknown(|| Ok(())).unwrap();
    fails(record.clear().await, "state `it`: this change would lose");
    let cleared = journal.dropping_unknown(|| Ok(record.clear()));
    cleared.unwrap().await.unwrap();
    assert!(!it.read(Journal::record::<New>).await.exists());
}

#[tokio::test]
async fn a_write_that_moves_an_overwritten_value_is_refused() -> Result<(), Error> {
    type People = argentsea::DurableMap<i32, Old>;
    type Change = fn(&mut People, &mut argentsea::DurableQueue<(u8, Old)>) -> Result<(), Error>;
    let swap: Change = |people, _| {
        let bo = people.set(2, people[&1].clone())?;
        people.set(1, bo.unwrap()).map(drop)
    };
    let retire: Change = |people, past| past.enqueue((0, people.set(1, old("Cy"))?.unwrap()));
    let edit_and_undo: Change = |people, past| {
        people.set(1, old("Cy"))?;
        people.set(1, old("Ada"))?;
        past.enqueue((0, people[&2].clone()))
    };
    let stored = BTreeMap::from([(1, new("Ada", 1)), (2, new("Bo", 2))]);
    for format in FORMATS {
        for (change, refuser) in [(swap, "`it`"), (retire, "`past`"), (edit_and_undo, "")] {
            let it = Stored::new(format);
            for (key, person) in stored.clone() {
                (it.change(Journal::map, |map| map.add(key, person))).await?;
            }
            let journal = it.0.journal_in(format);
            let (mut people, mut past) = (journal.map("it")?, journal.queue("past")?);
            journal.initialize().await?;
            change(&mut people, &mut past)?;
            match refuser {
                "" => journal.write().await?,
                _ => drop(fails(
                    journal.write().await,
                    &format!("{refuser}: this write stores"),
                )),
            }
            assert_eq!(*it.read(Journal::map).await, stored);
        }
    }
    Ok(())
}

#[tokio::test]
async fn a_flattened_struct_and_a_wide_one_keep_their_members() {
    #[derive(Clone, Debug, Default, Deserialize, Serialize)]
    struct Flat {
        #[serde(flatten)]
        person: Old,
    }
    let mut stored = Value::from_iter((0..5_000).map(|n| (format!("member {n}"), n)));
    stored["name"] = json!("Ada");
    let mut expected = stored.clone();
    expected["name"] = json!("Bo");
    changes(
        stored,
        |it: &mut Flat| it.person = old("Bo"),
        Some(expected),
    )
    .await;
}

#[tokio::test]
async fn a_change_is_refused_where_it_is_unclear_what_to_keep() {
    let ada = |phone| json!({ "name": "Ada", "phone": phone });
    let rename = |it: &mut Account| it.friends[0].name = "Bo".into();
    changes(json!({ "friends": [ada(1)] }), rename, None).await;
    let pop = |it: &mut Account| drop(it.friends.pop());
    changes(json!({ "friends": [ada(1), ada(2)] }), pop, None).await;
    let add = |it: &mut Account| _ = it.by_tier.insert(Tier::Free, 1);
    changes(json!({ "by_tier": { "Gold": 1, "Silver": 2 } }), add, None).await;
    let pay = |it: &mut Account| it.payment = Some(Payment::Cash);
    changes(
        json!({ "payment": { "by": "Voucher", "code": 1 } }),
        pay,
        None,
    )
    .await;
    changes(
        json!({ "payment": { "by": "Card", "last": 1, "cvv": 7 } }),
        pay,
        None,
    )
    .await;
    changes(json!({ "holder": ada(1) }), visit, None).await;
    let insert = |set: &mut BTreeSet<Old>| _ = set.insert(old("Bo"));
    changes(json!([ada(1), ada(2)]), insert, None).await;
}

#[tokio::test]
async fn aliases_defaults_and_conversions_are_not_unknown() -> Result<(), Error> {
    let stored =
        json!({ "logins": 1, "tier": "Basic", "holder": { "name": "Ada" }, "friends": [] });
    let expected = json!({ "visits": 2, "tier": "Free", "owner": { "name": "Ada" } });
    changes(stored.clone(), visit, Some(expected)).await;

    for (format, other) in [(JsonLines, Binary), (Binary, JsonLines)] {
        let it = Stored::new(format);
        let numbers = Vec::from_iter(0..2_000);
        let item = (stored.clone(), old("Ada"), numbers.clone(), numbers);
        (it.change(Journal::list, |list| list.extend([item.clone(), item]))).await?;

        type Item = (Account, New, HashSet<i32>, Vec<f64>);
        (it.change(Journal::list::<Item>, |list| list.set(0, Item::default()))).await?;
        let it = Stored(it.0, other);
        it.change(Journal::list::<Item>, |_| ()).await;
        assert_eq!(it.format(), other.name());
        let list = it.read(Journal::list::<Item>).await;
        assert_eq!((list[1].0.visits, list[1].2.len()), (Some(1), 2_000));
    }
    Ok(())
}

#[tokio::test]
async fn discarding_drops_it_and_lets_the_format_change() -> Result<(), Error> {
    let it = Stored::new(JsonLines);
    let people = [new("Ada", 1), new("Ada", 2)];
    (it.change(Journal::set, |set| set.union_with(people))).await?;
    let it = Stored(it.0, Binary);
    (it.change(Journal::set, |set| set.add(old("Bo")))).await?;
    assert_eq!(it.0.changes(), [Op::Append, Op::Append]);
    assert_eq!(it.format(), "json-lines");

    (it.change(Journal::set::<Old>, |set| set.discard_unknown())).await?;
    assert_eq!(it.0.changes(), [Op::Replace]);
    for _ in 0..2 {
        (it.change(Journal::set::<Old>, |set| set.discard_unknown())).await?;
    }
    assert_eq!(
        (it.0.changes(), it.format()),
        (vec![Op::Replace], "binary".into())
    );
    let expected = [new("Ada", 0), new("Bo", 0)];
    assert_eq!(*it.read(Journal::set).await, expected.into());
    Ok(())
}

/// Remembers the last person that it was given.
struct Latest<T>(T, Pending);

impl<T: Storable + Default> JournalState for Latest<T> {
    fn reset(&mut self) {
        self.0 = T::default();
    }

    fn replay(&mut self, entry: &Entry<'_>) -> Result<(), Error> {
        entry.operands().map(|(person,)| self.0 = person)
    }

    fn write_pending(&mut self, capture: &mut Capture<'_>) -> Result<(), Error> {
        capture.take(&mut self.1)
    }

    fn write_snapshot(&self, capture: &mut Capture<'_>) -> Result<(), Error> {
        capture.push("meet", (&self.0,))
    }
}

fn latest<T: Storable + Default>(
    journal: &Journal,
    name: &str,
) -> Result<Durable<Latest<T>>, Error> {
    journal.custom(name, |pending| Latest(T::default(), pending))
}

fn meet<T: Storable>(person: T) -> impl FnOnce(&mut Durable<Latest<T>>) -> Result<(), Error> {
    move |state| state.update(|state| state.1.push("meet", (&person,)))
}

#[tokio::test]
async fn a_custom_state_that_reads_a_part_is_not_compacted() -> Result<(), Error> {
    for (format, other) in [(JsonLines, Binary), (Binary, JsonLines)] {
        let it = Stored::new(format);
        it.change(latest, meet(old("Al"))).await?;
        it.compact(latest::<New>).await;

        it.change(latest, meet(new("Ada", 1))).await?;
        it.0.controls().wants_compaction = true;
        it.change(latest::<Old>, |_| ()).await;
        let it = Stored(it.0, other);
        it.change(latest::<Old>, |_| ()).await;
        assert_eq!(it.0.changes(), [Op::Append]);
        let state = it.read(latest::<New>).await;
        assert_eq!(state.read(|state| state.0.clone()), new("Ada", 1));

        it.change(latest, meet(old("Bo"))).await?;
        assert_eq!(
            (it.0.changes(), it.format()),
            (vec![Op::Append], format.name().into())
        );
        it.0.controls().wants_compaction = false;
        it.change(latest::<Old>, Durable::discard_unknown).await?;
        assert_eq!(it.0.changes(), [Op::Replace]);
    }
    Ok(())
}
