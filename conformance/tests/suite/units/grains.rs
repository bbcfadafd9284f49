//! A grain's turn as one unit.

use argentsea::grain::DeactivationReason;
use argentsea::{Activation, Context, DurableList, Error, Grain, Persistent, Setup, ShardKey};
use conformance::states::Counter;
use conformance::{Backend, assert_fails, on_every_backend};

use super::{member, stored};
use crate::storage::account;

on_every_backend![
    a_turn_commits_its_journal_with_its_projection,
    a_grain_does_not_outlive_a_unit_that_it_holds_part_of,
    an_unchanged_journal_has_no_say_in_the_database,
    no_later_unit_commits_what_a_failed_turn_left,
];

struct Ledger {
    entries: DurableList<i64>,
    total: Persistent<Counter>,
}

impl Grain for Ledger {
    const TYPE: &'static str = "ledger";
    type Key = ShardKey<i32>;

    fn setup(s: &mut Setup<Self>) -> Result<Self, Error> {
        Ok(Self {
            entries: s.list("entries")?,
            total: s.persistent("Tenant")?,
        })
    }
}

impl Ledger {
    async fn add(&mut self, cx: &Context, request: &str, amount: i64) -> Result<(), Error> {
        self.entries.push(amount)?;
        self.total.state_mut().total += amount;
        let mut work = cx.unit_of_work();
        work.write(&mut self.total);
        work.receipt(request, &());
        work.commit().await
    }
}

async fn start(backend: &Backend) -> Activation<Ledger> {
    let started = Activation::start(&backend.client(), ShardKey::new(1, 1)).await;
    started.unwrap()
}

async fn a_turn_commits_its_journal_with_its_projection(backend: Backend) {
    let mut ledger = start(&backend).await;
    for (request, amount, is_new) in [("a", 3, true), ("b", 4, true), ("a", 5, false)] {
        let added = ledger.call(async |it, cx| it.add(cx, request, amount).await);
        assert_eq!(added.await.is_err_and(|it| it.is_duplicate()), !is_new);
    }
    let reason = ledger.context().deactivation_reason();
    assert_eq!(reason, Some(DeactivationReason::JournalFenced));
    let entries = Vec::from_iter(start(&backend).await.grain().entries.iter().copied());
    assert_eq!(
        (entries, stored(&backend.client()).await.1),
        (vec![3, 4], 7)
    );
}

async fn a_grain_does_not_outlive_a_unit_that_it_holds_part_of(backend: Backend) {
    for tries_again in [true, false] {
        let mut ledger = start(&backend).await;
        let turn = ledger.call(async |it, cx| {
            let mut stale = member(cx.client(), 1, "Ada").await;
            member(cx.client(), 1, "Grace").await.write().await?;
            it.total.state_mut().total += 1;
            for _ in 0..=u8::from(tries_again) {
                let mut work = cx.unit_of_work();
                work.write(&mut it.total);
                work.write(&mut stale);
                _ = work.commit().await;
                stale.reload().await?;
            }
            Ok::<_, Error>(())
        });
        turn.await.unwrap();
        let expected = (!tries_again).then_some(DeactivationReason::StaleState);
        assert_eq!(ledger.context().deactivation_reason(), expected);
    }
    assert_eq!(stored(&backend.client()).await.1, 1);
}

async fn an_unchanged_journal_has_no_say_in_the_database(backend: Backend) {
    let mut ledger = start(&backend).await;
    let turn = ledger.call(async |it, cx| {
        let mut work = cx.unit_of_work();
        work.receipt("alone", &1);
        work.commit().await?;
        assert_eq!(cx.client().receipt(1, "alone").await?, Some(1));

        let mut common = account(cx.client(), "eu", 1).await;
        let mut work = cx.unit_of_work();
        work.write(&mut common);
        work.commit().await?;

        it.entries.push(1)?;
        let mut work = cx.unit_of_work();
        work.write(&mut common);
        work.commit().await
    });
    assert_fails!(turn.await, "one database");
    assert!(start(&backend).await.grain().entries.is_empty());
}

async fn no_later_unit_commits_what_a_failed_turn_left(backend: Backend) {
    for (has_used_a_unit, part) in [(false, 0), (false, 1), (true, 0), (true, 1)] {
        let mut ledger = start(&backend).await;
        if has_used_a_unit {
            let empty = ledger.call(async |_, cx| cx.unit_of_work().commit().await);
            empty.await.unwrap();
        }
        let refuse = ledger.call(async |_, _| Err::<(), _>(Error::other("changed nothing")));
        assert_fails!(refuse.await, "changed nothing");
        let fail = ledger.call(async |it, _| {
            match part {
                0 => it.entries.push(1)?,
                _ => it.total.state_mut().total += 1,
            }
            Err::<(), _>(Error::other("halfway"))
        });
        assert_fails!(fail.await, "halfway");
        let reason = ledger.context().deactivation_reason();
        assert_eq!(reason.is_some(), has_used_a_unit);

        let later = ledger.call(async |it, cx| it.add(cx, "later", 5).await);
        assert!(assert_fails!(later.await).is_unavailable());
        assert!(ledger.context().deactivation_reason().is_some());
    }
    assert!(start(&backend).await.grain().entries.is_empty());
    assert_eq!(stored(&backend.client()).await.1, 0);
}
