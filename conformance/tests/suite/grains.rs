//! Activations with persistent state.

use argentsea::grain::DeactivationReason;
use argentsea::{Activation, Client, Context, Error, Grain, Persistent, Setup, ShardKey};
use conformance::states::{Account, Subscriber};
use conformance::{Backend, assert_fails, on_every_backend};

use crate::storage::{account, named, subscriber};

on_every_backend![
    states_are_loaded_before_on_activate,
    a_state_is_written_through_an_activation,
    a_state_that_cannot_be_loaded_fails_the_activation,
    a_conflict_deactivates_the_grain_and_not_its_callers,
    a_conflict_deactivates_whatever_the_error_and_the_handle,
    a_conflict_that_does_not_escape_deactivates_nothing,
];

pub struct Member {
    pub subscriber: Persistent<Subscriber>,
    account: Persistent<Account>,
    seen_at_activation: (String, i64),
}

impl Grain for Member {
    const TYPE: &'static str = "member";
    type Key = ShardKey<i32>;

    fn setup(s: &mut Setup<Self>) -> Result<Self, Error> {
        let number = i64::from(*s.key().id());
        Ok(Self {
            subscriber: s.persistent("Tenant")?,
            account: s.persistent_at("Common", ("eu".to_owned(), number))?,
            seen_at_activation: Default::default(),
        })
    }

    async fn on_activate(&mut self, _: &Context) -> Result<(), Error> {
        let name = self.subscriber.state().name.clone();
        self.seen_at_activation = (name, self.account.state().balance);
        Ok(())
    }
}

impl Member {
    pub async fn rename(&mut self, name: &str) -> Result<(), Error> {
        self.subscriber.state_mut().name = name.into();
        self.subscriber.write().await
    }
}

pub async fn member(client: &Client, id: i32) -> Activation<Member> {
    Activation::start(client, ShardKey::new(1, id))
        .await
        .unwrap()
}

async fn states_are_loaded_before_on_activate(backend: Backend) {
    let client = backend.client();
    let stored = named(&client, 1, 7, "Ada").await;
    let mut savings = account(&client, "eu", 7).await;
    savings.state_mut().balance = 5;
    savings.write().await.unwrap();

    let ada = member(&client, 7).await;
    let Member {
        subscriber,
        seen_at_activation,
        ..
    } = ada.grain();
    assert_eq!(*seen_at_activation, ("Ada".to_owned(), 5));
    assert_eq!(
        (subscriber.exists(), subscriber.etag()),
        (true, stored.etag())
    );
    assert!(!member(&client, 8).await.grain().subscriber.exists());
}

async fn a_state_is_written_through_an_activation(backend: Backend) {
    let client = backend.client();
    for name in ["Ada", "Grace"] {
        let client = client.clone();
        // Spawning shows that the futures are `Send`.
        let turn = tokio::spawn(async move {
            let mut member = member(&client, 1).await;
            member
                .call(async |member, _| member.rename(name).await)
                .await?;
            member.grain_mut().subscriber.state_mut().name = "never written".into();
            member.stop().await
        });
        turn.await.unwrap().unwrap();
        assert_eq!(subscriber(&backend.client(), 1, 1).await.state().name, name);
    }
}

async fn a_state_that_cannot_be_loaded_fails_the_activation(backend: Backend) {
    let start = Activation::<Member>::start(&backend.client(), ShardKey::new(9, 1)).await;
    assert_fails!(start, "no shard 9");
}

async fn a_conflict_deactivates_the_grain_and_not_its_callers(backend: Backend) {
    let client = backend.client();
    let (mut caller, mut callee) = (member(&client, 1).await, member(&client, 2).await);
    let asked = tokio::spawn(callee.context().deactivation());
    named(&client, 1, 2, "Grace").await;

    let forward = async |_: &mut Member, _: &Context| {
        callee
            .call(async |member, _| member.rename("Ada").await)
            .await
    };
    assert!(caller.call(forward).await.unwrap_err().is_conflict());
    assert_eq!(asked.await.unwrap(), DeactivationReason::StaleState);
    assert_eq!(caller.context().deactivation_reason(), None);
    caller
        .call(async |member, _| member.rename("Alan").await)
        .await
        .unwrap();

    let refused = callee.call(async |_, _| Ok::<_, Error>(())).await;
    assert!(assert_fails!(refused, "out of date").is_unavailable());
    callee.stop().await.unwrap();
    assert_eq!(
        member(&client, 2).await.grain().seen_at_activation.0,
        "Grace"
    );
}

async fn a_conflict_deactivates_whatever_the_error_and_the_handle(backend: Backend) {
    struct Opaque;
    impl From<Error> for Opaque {
        fn from(_: Error) -> Self {
            Self
        }
    }
    let client = backend.client();
    let mut ada = member(&client, 1).await;
    let mut undeclared = subscriber(&client, 1, 2).await;
    named(&client, 1, 2, "Grace").await;
    let outcome = ada.call(async |_, _| Ok::<_, Opaque>(undeclared.clear().await?));
    assert!(outcome.await.is_err());
    assert_eq!(
        ada.context().deactivation_reason(),
        Some(DeactivationReason::StaleState)
    );
}

async fn a_conflict_that_does_not_escape_deactivates_nothing(backend: Backend) {
    let client = backend.client();
    let mut ada = member(&client, 1).await;
    named(&client, 1, 1, "Grace").await;
    let swallow = async |member: &mut Member, _: &Context| {
        Ok::<_, Error>(member.rename("Ada").await.unwrap_err().is_conflict())
    };
    assert!(ada.call(swallow).await.unwrap());

    let recover_then_fail = async |member: &mut Member, _: &Context| {
        assert!(member.rename("Ada").await.unwrap_err().is_conflict());
        member.subscriber.reload().await?;
        member.rename(&"x".repeat(41)).await
    };
    assert_fails!(ada.call(recover_then_fail).await, "too long");
    assert_eq!(ada.context().deactivation_reason(), None);
}
