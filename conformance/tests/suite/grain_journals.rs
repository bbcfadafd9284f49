//! The journal that an activation owns.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use argentsea::grain::{DeactivationReason, Hooks, Stage};
use argentsea::journal::{Capture, Entry, Format, JournalOptions};
use argentsea::memory::{Fault, Service};
use argentsea::{
    Activation, Client, Context, DurableMap, Error, Grain, GrainId, Journal, JournalId,
    JournalState, JournalStorage, Setup, ShardKey,
};
use conformance::{Backend, assert_fails, eventually, on_every_backend};
use futures_util::FutureExt;

use crate::grains::member;

on_every_backend![
    states_are_recovered_before_on_activate,
    a_journal_lives_in_its_grains_tenant_or_the_default_shard,
    a_journal_that_cannot_be_recovered_fails_the_activation_untouched,
    a_second_writer_is_fenced_and_asks_to_be_stopped,
];

struct Cart {
    items: DurableMap<String, u32>,
    journal: Journal,
    seen_at_activation: usize,
}

impl Grain for Cart {
    const TYPE: &'static str = "cart";
    type Key = ShardKey<i64>;

    fn setup(s: &mut Setup<Self>) -> Result<Self, Error> {
        Ok(Self {
            items: s.map("items")?,
            journal: s.journal(),
            seen_at_activation: 0,
        })
    }

    async fn on_activate(&mut self, _: &Context) -> Result<(), Error> {
        self.seen_at_activation = self.items.len();
        Ok(())
    }

    async fn on_deactivate(&mut self, _: &Context) -> Result<(), Error> {
        match self.items.contains_key("write at the end") {
            true => self.journal.write().await,
            false => Ok(()),
        }
    }
}

/// Declares nothing itself.
struct Bare;

impl Grain for Bare {
    const TYPE: &'static str = "bare";
    type Key = String;

    fn setup(_: &mut Setup<Self>) -> Result<Self, Error> {
        Ok(Self)
    }
}

async fn cart(client: &Client) -> Activation<Cart> {
    Activation::start(client, ShardKey::new(2, 1))
        .await
        .unwrap()
}

fn add(cart: &mut Activation<Cart>, item: &str) -> impl Future<Output = Result<(), Error>> + use<> {
    cart.grain_mut().items.set(item.into(), 1).unwrap();
    cart.grain().journal.write()
}

async fn listed(client: &Client, shard: i16) -> Vec<String> {
    let ids = client.journals(shard).unwrap().list(None).await.unwrap();
    ids.iter().map(ToString::to_string).collect()
}

async fn states_are_recovered_before_on_activate(backend: Backend) {
    let mut first = cart(&backend.client()).await;
    add(&mut first, "tea").await.unwrap();
    first
        .grain_mut()
        .items
        .set("never written".into(), 1)
        .unwrap();
    first.stop().await.unwrap();

    let mut second = cart(&backend.client()).await;
    assert_eq!(
        (
            second.grain().seen_at_activation,
            second.grain().items.get("tea")
        ),
        (1, Some(&1))
    );
    second
        .grain_mut()
        .items
        .set("write at the end".into(), 1)
        .unwrap();
    second.stop().await.unwrap();
    assert_eq!(cart(&backend.client()).await.grain().seen_at_activation, 2);
}

async fn a_journal_lives_in_its_grains_tenant_or_the_default_shard(backend: Backend) {
    let client = backend.client();
    let mut cart = cart(&client).await;
    add(&mut cart, "tea").await.unwrap();
    assert_eq!(
        listed(&client, 2).await,
        [format!("grains/{}", cart.context().id())]
    );

    for key in ["", "..", "a b"] {
        let (sender, journal) = std::sync::mpsc::channel();
        let hooks = Hooks::new().with(move |s| {
            sender
                .send((s.value("v")?, s.journal()))
                .map_err(Error::other)
        });
        let _bare = Activation::<Bare>::start_with(&client, key.into(), &hooks)
            .await
            .unwrap();
        let (mut value, journal) = journal.recv().unwrap();
        assert_eq!(value.set(1_u8).unwrap(), None);
        journal.write().await.unwrap();
    }
    let stored = [
        "grains/bare/a%20b",
        "grains/bare/key/%27%27",
        "grains/bare/key/%27..%27",
    ];
    assert_eq!(listed(&client, 1).await, stored);
    assert_fails!(
        Activation::<Cart>::start(&client, ShardKey::new(9, 1)).await,
        "no shard 9"
    );
}

async fn a_journal_that_cannot_be_recovered_fails_the_activation_untouched(backend: Backend) {
    let (client, key) = (backend.client(), ShardKey::new(2, 1));
    let id = JournalId::of_grain(&GrainId::of("cart", &key).unwrap()).unwrap();
    let mut stored = client.journals(2).unwrap().open(&id);
    let format = Format::JsonLines.name();
    stored.append(format, b"[8,[\"set\"").await.unwrap();
    assert_fails!(Activation::<Cart>::start(&client, key).await, id.as_str());
    // This would conflict had anything changed.
    stored.delete().await.unwrap();
}

async fn a_second_writer_is_fenced_and_asks_to_be_stopped(backend: Backend) {
    let (mut first, mut second) = (cart(&backend.client()).await, cart(&backend.client()).await);
    add(&mut first, "tea").await.unwrap();
    assert!(add(&mut second, "coffee").await.unwrap_err().is_conflict());
    assert_eq!(
        second.context().deactivation_reason(),
        Some(DeactivationReason::JournalFenced)
    );
    assert!(second.grain().items.contains_key("coffee"));
    assert_eq!(first.context().deactivation_reason(), None);
    second.stop().await.unwrap();
    assert!(
        cart(&backend.client())
            .await
            .grain()
            .items
            .keys()
            .eq(["tea"])
    );
}

#[tokio::test]
async fn a_journal_is_made_once_and_only_when_it_is_asked_for() {
    let (client, made) = (Client::in_memory(), Arc::new(AtomicUsize::new(0)));
    member(&client, 1).await.stop().await.unwrap();
    let counter = made.clone();
    let hooks = Hooks::new().with_journal(move |cx| {
        counter.fetch_add(1, Ordering::Relaxed);
        cx.new_journal(JournalOptions::default().format(Format::Binary))
    });
    Activation::<Bare>::start_with(&client, "a".into(), &hooks)
        .await
        .unwrap();
    let requests = || client.memory().unwrap().requests(Service::Journal);
    assert_eq!((made.load(Ordering::Relaxed), requests()), (0, 0));

    let hooks = hooks.with(|s| s.list::<u8>("from a hook").map(drop));
    let mut cart = Activation::start_with(&client, ShardKey::new(2, 1), &hooks)
        .await
        .unwrap();
    assert_eq!((made.load(Ordering::Relaxed), requests()), (1, 1));
    add(&mut cart, "tea").await.unwrap();
    let metadata = client
        .journals(2)
        .unwrap()
        .get_metadata(cart.grain().journal.id())
        .await;
    assert_eq!(
        metadata.unwrap().unwrap().format(),
        Some(Format::Binary.name())
    );
    assert_fails!(cart.grain().journal.list::<u8>("late"), "already begun");
}

/// A state that only holds on to something.
struct Holds(#[expect(dead_code)] Arc<()>);

impl JournalState for Holds {
    fn reset(&mut self) {}

    fn replay(&mut self, _: &Entry<'_>) -> Result<(), Error> {
        Ok(())
    }

    fn write_pending(&mut self, _: &mut Capture<'_>) -> Result<(), Error> {
        Ok(())
    }

    fn write_snapshot(&self, _: &mut Capture<'_>) -> Result<(), Error> {
        Ok(())
    }
}

#[tokio::test]
async fn a_substitute_is_enrolled_unless_the_grain_has_a_journal_already() {
    let (client, held) = (Client::in_memory(), Arc::new(()));
    let (sender, journals) = std::sync::mpsc::channel();
    let weak = Arc::downgrade(&held);
    let hooks = Hooks::new().with(move |s| {
        let substitute = s.context().new_journal(JournalOptions::default())?;
        substitute.custom("held", |_| Holds(weak.upgrade().unwrap()))?;
        sender
            .send(s.use_journal(substitute)?)
            .map_err(Error::other)
    });
    let refused = Activation::<Cart>::start_with(&client, ShardKey::new(2, 1), &hooks).await;
    assert_fails!(refused, "already has a journal");
    assert_eq!(Arc::strong_count(&held), 1);

    let bare = Activation::<Bare>::start_with(&client, "a".into(), &hooks)
        .await
        .unwrap();
    let journal = journals.recv().unwrap();
    client
        .memory()
        .unwrap()
        .inject(Fault::outage(Service::Journal));
    assert_fails!(journal.delete().await, "injected");
    assert_eq!(
        bare.context().deactivation().await,
        DeactivationReason::JournalFenced
    );
}

#[tokio::test]
async fn the_activation_ends_its_journal_and_states_whoever_holds_a_clone() {
    for stops in [true, false] {
        let (client, held) = (Client::in_memory(), Arc::new(()));
        let weak = Arc::downgrade(&held);
        let hooks = Hooks::new().with(move |s| {
            s.custom("held", |_| Holds(weak.upgrade().unwrap()))
                .map(drop)
        });
        let cart = Activation::<Cart>::start_with(&client, ShardKey::new(2, 1), &hooks)
            .await
            .unwrap();
        let leaked = cart.grain().journal.clone();
        assert_eq!(Arc::strong_count(&held), 2);
        match stops {
            true => cart.stop().await.unwrap(),
            false => drop(cart),
        }
        assert_fails!(leaked.write().await, "shut down");
        assert!(
            leaked.stopped().await.is_none(),
            "an idle journal ends cleanly"
        );
        assert_eq!(Arc::strong_count(&held), 1);
    }
}

#[tokio::test]
async fn stopping_waits_for_a_write_and_dropping_fences_it() {
    let client = Client::in_memory();
    let memory = client.memory().unwrap();
    let stalled_write = async |item| {
        let mut cart = cart(&client).await;
        memory.inject(Fault::before_commit(Service::Journal).stalling());
        let (before, write) = (memory.requests(Service::Journal), add(&mut cart, item));
        eventually("the request", async || {
            memory.requests(Service::Journal) > before
        })
        .await;
        (cart, write)
    };
    let (stopped, write) = stalled_write("tea").await;
    let stopping = tokio::spawn(stopped.stop());
    tokio::task::yield_now().await;
    assert!(!stopping.is_finished());
    memory.heal();
    stopping.await.unwrap().unwrap();
    write.await.unwrap();

    let (dropped, write) = stalled_write("coffee").await;
    let journal = dropped.grain().journal.clone();
    drop(dropped);
    assert!(write.await.unwrap_err().may_have_committed() && journal.failure().is_some());
}

#[tokio::test]
async fn the_next_turn_waits_for_a_deletion_whose_future_was_dropped() {
    for fails in [false, true] {
        let client = Client::in_memory();
        let memory = client.memory().unwrap();
        let mut cart = cart(&client).await;
        add(&mut cart, "tea").await.unwrap();
        let fault = Fault::before_commit(Service::Journal);
        memory.inject(if fails { fault } else { fault.stalling() });
        drop(cart.grain().journal.delete());

        let mut turn = std::pin::pin!(cart.call(async |cart, _| {
            cart.items.set("jam".into(), 1)?;
            Ok::<_, Error>(cart.items.len())
        }));
        assert!(turn.as_mut().now_or_never().is_none());
        if fails {
            assert_fails!(turn.await, "its journal failed");
        } else {
            memory.heal();
            assert_eq!(turn.await.unwrap(), 1);
        }
    }
}

#[tokio::test]
async fn a_standalone_journal_joins_only_if_subscribed_and_never_stops_the_grain() {
    let client = Client::in_memory();
    let standalone = |id| Journal::new(client.journals(1).unwrap(), JournalId::new(id).unwrap());
    let (subscribed, apart) = (standalone("subscribed"), standalone("apart"));
    let in_hook = subscribed.clone();
    let hooks = Hooks::new().with(move |s| {
        s.subscribe(Stage::SETUP_STATE, in_hook.clone());
        Ok(())
    });
    let mut bare = Activation::<Bare>::start_with(&client, "a".into(), &hooks)
        .await
        .unwrap();
    assert_fails!(apart.write().await, "not been initialized");
    apart.initialize().await.unwrap();

    let mut rival = client.journals(1).unwrap().open(subscribed.id());
    rival.append(Format::JsonLines.name(), b"\n").await.unwrap();
    let failure = bare.call(async |_, _| subscribed.delete().await).await;
    assert!(failure.unwrap_err().is_conflict());
    assert_eq!(bare.context().deactivation_reason(), None);
    bare.stop().await.unwrap();
    apart.write().await.unwrap();
}
