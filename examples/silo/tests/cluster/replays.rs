//! What becomes of a request that reaches the silos again, or late.

use std::sync::atomic::Ordering::Relaxed;

use argentsea::testing::Postgres;
use hyper::StatusCode;

use crate::Result;
use crate::http::{self, RUNTIME};
use crate::probe::Step::{self, Add, Read, Require, Take};
use crate::probe::{Do, Probe, key, turns};
use crate::rig::{Rig, ask};

#[test]
#[ignore = "needs Restate: ./x cluster"]
fn no_other_run_contradicts_an_answer() -> Result {
    let rig = Rig::start()?;
    rig.balancer.stray_every.store(1, Relaxed);
    let (grains, balancer) = (&rig.grains, &rig.balancer);
    let receipts = || -> Result<_> {
        let sql = "SELECT count(*) FROM orleans.receipt";
        Ok(Postgres::shared()?.query(rig.cluster.tenant(1), sql)?)
    };
    let refused_calls = |name: &str, id: Option<&str>| {
        let call = |steps: &[Step], suffix| {
            let call = grains.get::<Probe>(key(name)).call(Do(steps.to_vec()));
            match id {
                Some(id) => call.idempotency_key(format!("{id}{suffix}")),
                None => call,
            }
        };
        [call(&[Require(1), Add(-1)], "a"), call(&[Take(1)], "b")]
    };
    // Both calls would write now.
    let deliver_again = |name: &str| -> Result {
        let requests = balancer.recorded.lock().take().unwrap_or_default();
        assert!(requests.len() >= 2);
        RUNTIME.block_on(async {
            assert_eq!(ask(grains, name, [Add(5)]).await?, "5");
            for request in requests {
                for silo in &rig.silos {
                    let response = http::send(silo.endpoint(), request.clone()).await?;
                    assert_eq!(response.status(), StatusCode::OK);
                }
            }
            assert_eq!(ask(grains, name, [Read]).await?, "5");
            Ok(())
        })
    };

    for (name, id, held_back) in [
        ("plain", None, 0),
        ("held", None, 1),
        ("keyed", Some("k"), 0),
        ("keyed and held", Some("k"), 1),
    ] {
        let before = receipts()?;
        *balancer.recorded.lock() = Some(Vec::new());
        let [failing, reading] = refused_calls(name, id);
        balancer.requests_to_lose.store(held_back, Relaxed);
        let error = RUNTIME.block_on(failing).unwrap_err();
        assert!(error.to_string().contains("too low"), "{error}");
        assert!(!error.may_have_committed(), "{error}");
        balancer.requests_to_lose.store(held_back, Relaxed);
        assert_eq!(RUNTIME.block_on(reading)?, "too low");
        assert_eq!(receipts()? == before, name == "plain");

        deliver_again(name)?;
        assert_eq!(turns(name), 4, "{name}");
        // A retry is a new request, and with a key it then applies once.
        for _ in 0..1 + usize::from(id.is_some()) {
            let [first, second] = refused_calls(name, id);
            assert_eq!(RUNTIME.block_on(first)?, "4");
            assert_eq!(RUNTIME.block_on(second)?, "3");
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs Restate: ./x cluster"]
fn a_caller_goes_on_when_the_silo_that_answered_it_last_is_gone() -> Result {
    let mut rig = Rig::start()?;
    rig.balancer.stray_every.store(1, Relaxed);
    RUNTIME.block_on(async {
        let callers = [rig.caller(&[]).await?, rig.caller(&[]).await?];
        for caller in &callers {
            ask(caller, "witness", [Read]).await?;
        }
        // Turns alternate, so after one more, each caller has last heard from another silo.
        ask(&callers[0], "witness", [Read]).await?;
        rig.silos.pop().unwrap().stop().await?;
        for (total, caller) in (1..).zip(&callers) {
            assert_eq!(ask(caller, "witness", [Add(1)]).await?, total.to_string());
        }
        assert_eq!(turns("witness"), 5);
        Ok(())
    })
}
