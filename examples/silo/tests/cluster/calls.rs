//! What a call promises on Restate.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use argentsea::{Client, ShardKey};
use argentsea_silo::SiloBuilder;
use hyper::StatusCode;
use parking_lot::Mutex;
use silo::cart::{Cart, CheckOut};
use silo::subscriber::{Pay, Subscriber};
use tokio::task::JoinSet;
use tracing::Instrument;
use tracing_subscriber::Registry;
use tracing_subscriber::registry::LookupSpan;

use crate::http::{self, RUNTIME};
use crate::probe::Step::{Add, Await, Call, Fail, Panic, Read, Repeat};
use crate::probe::{Do, Probe, key, turns};
use crate::rig::{Rig, ask};
use crate::{LEASE, Result, new_address};

const BRIEF: Duration = Duration::from_millis(500);

#[test]
#[ignore = "needs Restate: ./x cluster"]
fn a_call_applies_once_wherever_and_however_often_it_lands() -> Result {
    let mut rig = Rig::start()?;
    rig.balancer.stray_every.store(1, Relaxed);
    RUNTIME.block_on(async {
        let (grains, lose) = (&rig.grains, &rig.balancer.answers_to_lose);
        // Turns alternate between the silos, so each read meets an activation that is stale.
        let subscriber = grains.get::<Subscriber>(ShardKey::new(1, 1));
        for total in 1..=4 {
            assert_eq!(ask(grains, "a", [Add(1)]).await?, total.to_string());
            assert_eq!(ask(grains, "a", [Read]).await?, total.to_string());
        }
        for balance in 1..=4 {
            let (reference, cents) = (String::new(), 1);
            assert_eq!(subscriber.call(Pay { reference, cents }).await?, balance);
        }

        lose.store(3, Relaxed);
        assert_eq!(ask(grains, "a", [Add(1)]).await?, "5");
        assert_eq!(lose.load(Relaxed), 0);

        // The outer turn writes nothing, so it runs again. The inner one has its receipt.
        let (outer, inner) = (
            grains.get::<Probe>(key("b")),
            Call("a".into(), vec![Add(1)]),
        );
        for _ in 0..2 {
            let call = outer.call(Do(vec![inner.clone()]));
            assert_eq!(call.idempotency_key("request-1").await?, "6");
        }

        // A failure is not kept under the caller's key.
        let call = |steps| outer.call(Do(steps)).idempotency_key("request-2");
        assert!(call(vec![Add(1), Fail]).await.is_err());
        assert_eq!(call(vec![Add(1)]).await?, "1");
        assert_eq!(call(vec![Add(1)]).await?, "1");

        lose.store(1, Relaxed);
        let error = ask(grains, "a", [Fail]).await.unwrap_err();
        assert!(!error.may_have_committed(), "its second run has settled it");

        let long = "k".repeat(127);
        assert_eq!(ask(grains, &long, [Add(7)]).await?, "7");

        rig.silos.pop().unwrap().stop().await
    })?;

    // One silo needs no balancer, nor HTTP/2.
    rig.restate.register(rig.silos[0].endpoint(), true)?;
    rig.balancer.answers_to_lose.store(usize::MAX, Relaxed);
    RUNTIME.block_on(async {
        assert_eq!(ask(&rig.grains, "a", [Add(1)]).await?, "7");

        let embedded = || Client::new(rig.cluster.config()).map(SiloBuilder::new);
        let error = embedded()?.lease(LEASE).start().await.unwrap_err();
        assert!(error.to_string().contains("the only one"), "{error}");
        rig.silos.pop().unwrap().stop().await?;
        let embedded = embedded()?.lease(LEASE).start().await?;
        let error = rig.builder(&[])?.start().await.unwrap_err();
        assert!(error.to_string().contains("the only one"), "{error}");
        Ok(embedded.stop().await?)
    })
}

#[test]
#[ignore = "needs Restate: ./x cluster"]
fn failures_give_the_errors_of_the_manual() -> Result {
    let rig = Rig::start()?;
    let (grains, brief) = (&rig.grains, &rig.grains.with_timeout(BRIEF));
    RUNTIME.block_on(async {
        let error = ask(grains, "failing", [Add(1), Fail]).await.unwrap_err();
        assert!(error.to_string().contains("secret-error") && !error.may_have_committed());
        let error = ask(grains, "failing", [Add(1), Panic]).await.unwrap_err();
        assert!(error.to_string().contains("panic"), "{error}");
        assert_eq!(turns("failing"), 2);
        assert_eq!(ask(grains, "failing", [Read]).await?, "0");

        let cycle = Call("y".into(), vec![Call("x".into(), vec![])]);
        let error = ask(grains, "x", [cycle]).await.unwrap_err();
        assert!(error.to_string().contains("this very call"), "{error}");

        let large = "x".repeat(3_999_000);
        assert!(ask(grains, "large", [Repeat(large.clone(), 1)]).await? == large);
        for step in [Repeat(large.repeat(2), 1), Repeat(large, 2)] {
            let error = ask(grains, "large", [step]).await.unwrap_err();
            assert!(error.to_string().contains("4000000"), "{error}");
        }

        let cart = grains.get::<Cart>(ShardKey::new(1, 1));
        let error = cart.call(CheckOut).await.unwrap_err();
        assert!(error.is_unavailable() && !error.may_have_committed());
        let cart = rig.silos[0].grains().get::<Cart>(ShardKey::new(1, 1));
        let error = cart.call(CheckOut).send().await.unwrap_err();
        assert!(error.to_string().contains("does not host"), "{error}");

        let held = tokio::spawn({
            let grains = grains.clone();
            async move { ask(&grains, "held", [Await("gate".into()), Add(1)]).await }
        });
        while turns("held") == 0 {
            tokio::time::sleep(BRIEF / 20).await;
        }
        let error = ask(brief, "held", [Add(10)]).await.unwrap_err();
        assert!(error.is_unavailable() && error.may_have_committed());
        ask(grains, "gate", []).await?;
        held.await??;
        assert_eq!(ask(grains, "held", [Read]).await?, "1");

        let at = async |address| {
            rig.caller(&[("Ingress:0", &format!("http://{address}"))])
                .await
        };
        let nowhere = at(new_address()).await?.with_timeout(BRIEF);
        let error = ask(&nowhere, "x", []).await.unwrap_err();
        assert!(error.is_unavailable() && !error.may_have_committed());

        let full = http::serve(|_| async { http::status(StatusCode::TOO_MANY_REQUESTS) })?;
        let error = ask(&at(full).await?, "x", []).await.unwrap_err();
        assert!(error.is_overloaded() && !error.may_have_committed());

        let silent = at(http::serve(|_| std::future::pending())?).await?;
        let mut calls = JoinSet::new();
        for grains in vec![silent; 1_002] {
            calls.spawn(async move { ask(&grains, "x", []).await });
        }
        let error = calls.join_next().await.unwrap()?.unwrap_err();
        assert!(error.is_overloaded() && !error.may_have_committed());
        Ok(())
    })
}

#[test]
#[ignore = "needs Restate: ./x cluster"]
fn a_trace_follows_nested_calls() -> Result {
    /// The names of the spans that led to a span without a parent, in another process.
    struct Origin(String);
    static SEEN: Mutex<Vec<String>> = Mutex::new(Vec::new());

    tracing::subscriber::set_global_default(Registry::default())?;
    argentsea_silo::propagate_traces(
        |span| {
            let origin = span.with_subscriber(|(id, dispatch)| {
                let root = dispatch
                    .downcast_ref::<Registry>()?
                    .span(id)?
                    .scope()
                    .last()?;
                let earlier = root.extensions().get::<Origin>().map(|it| it.0.clone());
                Some(format!("{}/{}", earlier.unwrap_or_default(), root.name()))
            });
            HashMap::from_iter(origin.flatten().map(|origin| ("origin".into(), origin)))
        },
        |span, fields| {
            span.with_subscriber(|(id, dispatch)| {
                let origin = fields.get("origin")?;
                SEEN.lock().push(origin.clone());
                let span = dispatch.downcast_ref::<Registry>()?.span(id)?;
                span.extensions_mut().insert(Origin(origin.clone()));
                Some(())
            });
        },
    )?;
    let rig = Rig::start()?;
    let call = ask(&rig.grains, "outer", [Call("inner".into(), vec![])]);
    RUNTIME.block_on(call.instrument(tracing::info_span!("checkout")))?;
    let mut seen = SEEN.lock().clone();
    seen.retain(|origin| origin.starts_with("/checkout"));
    assert_eq!(seen, ["/checkout", "/checkout/restate.invocation"]);
    Ok(())
}
