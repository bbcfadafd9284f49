//! What can be done and seen without the cluster's keys.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use argentsea::ErrorKind;
use hyper::StatusCode;
use tokio::sync::mpsc;

use crate::http::{self, RUNTIME, Request};
use crate::probe::Step::{self, Add, Fail, Read, Repeat};
use crate::probe::turns;
use crate::restate::NEXT_KEY;
use crate::rig::{Rig, ask};
use crate::{Result, new_address};

const OTHER_KEY: &str = "YSBrZXkgdGhhdCBubyBzaWxvIGhhcyBldmVyIHNlZW4=";

/// Some other key than the one that Restate signs with.
const OTHER_IDENTITY: &str = "publickeyv1_7uvkwxAWx2aBwjYasfRD4QUD5KiCyBtXsR1XMaZjkPgv";

/// The request of a call that goes to an ingress of ours, which answers with nothing. A caller's
/// first request only asks for a witness, and is passed on.
async fn record(rig: &Rig, name: &str, step: Step, timeout: Duration) -> Result<Request> {
    let (sender, mut requests) = mpsc::unbounded_channel();
    let (real, is_first) = (
        rig.restate.nodes[0].ingress,
        Arc::new(AtomicBool::new(true)),
    );
    let ingress = http::serve(move |request| {
        let (sender, is_first) = (sender.clone(), is_first.swap(false, Relaxed));
        async move {
            if is_first {
                return http::send(real, request).await.unwrap();
            }
            let _ = sender.send(request);
            http::status(StatusCode::OK)
        }
    })?;
    let ingress = format!("http://{ingress}");
    let grains = rig.caller(&[("Ingress:0", &ingress)]).await?;
    let error = ask(&grains.with_timeout(timeout), name, [step]).await;
    assert!(error.unwrap_err().to_string().contains("no silo's answer"));
    Ok(requests.try_recv()?)
}

#[test]
#[ignore = "needs Restate: ./x cluster"]
fn only_a_fresh_sealed_call_runs_and_restate_stores_nothing_readable() -> Result {
    let rig = Rig::start()?;
    let post = async |request: &Request| -> Result<StatusCode> {
        let response = http::send(rig.restate.nodes[0].ingress, request.clone()).await?;
        Ok(response.status())
    };
    RUNTIME.block_on(async {
        let (name, long) = ("secret-key", Duration::from_secs(60));
        let call = record(&rig, name, Add(1), long).await?;
        let mut changed = [call.clone(), call.clone(), call.clone(), call.clone()];
        changed[0].headers_mut().remove("idempotency-key");
        (changed[1].headers_mut()).insert("idempotency-key", "another".parse()?);
        *changed[2].uri_mut() = record(&rig, "other", Read, long).await?.uri().clone();
        *changed[3].body_mut() = "plain".into();
        (changed[3].headers_mut()).insert("idempotency-key", "a third".parse()?);
        changed[3].headers_mut().remove("content-length");
        for request in &changed {
            assert_eq!(post(request).await?, StatusCode::FORBIDDEN);
        }
        assert_eq!(turns(name) + turns("other"), 0);
        for _ in 0..2 {
            assert_eq!(post(&call).await?, StatusCode::OK);
            assert_eq!(turns(name), 1);
        }

        // Neither Restate nor a receipt knows this call, as if both had expired.
        let brief = Duration::from_secs(2);
        let late = record(&rig, name, Add(1), brief).await?;
        tokio::time::sleep(brief).await;
        assert_eq!(post(&late).await?, StatusCode::OK);
        assert_eq!(turns(name), 1);

        let stranger = rig.caller(&[("Keys:0", OTHER_KEY)]).await?;
        let error = ask(&stranger, name, [Add(1)]).await.unwrap_err();
        assert!(error.to_string().contains("Keys") && !error.may_have_committed());
        let stranger = rig.caller(&[("NameKey", OTHER_KEY)]).await?;
        let error = ask(&stranger.with_timeout(brief), name, [Add(1)]).await;
        assert!(error.unwrap_err().to_string().contains("NameKey"));
        let rotated = rig.caller(&[("Keys:0", NEXT_KEY)]).await?;
        assert_eq!(ask(&rotated, name, [Read]).await?, "1");

        let path = Vec::from_iter(call.uri().path().split('/'));
        let (service, object) = (path[3], path[4]);
        for path in ["/discover".to_owned(), format!("/invoke/{service}/turn")] {
            let unsigned = hyper::Request::post(path).body(call.body().clone())?;
            let response = http::send(rig.silos[0].endpoint(), unsigned).await?;
            assert_eq!(response.status(), StatusCode::UNAUTHORIZED);
        }
        let everywhere = ([0, 0, 0, 0], new_address().port()).into();
        let open = rig
            .builder(&[("IdentityKeys:0", "")])?
            .listen_on(everywhere);
        let error = open.start().await.unwrap_err();
        assert!(error.to_string().contains("IdentityKeys"), "{error}");

        ask(&rig.grains, name, [Repeat("secret-value".into(), 1)]).await?;
        assert!(ask(&rig.grains, name, [Fail]).await.is_err());
        let data = rig.restate.folder().join("restate-data");
        assert!(holds(&data, object)?, "the search would find nothing");
        let key_text = crate::probe::key(name).to_string();
        for secret in ["secret-", &key_text] {
            assert!(!holds(&data, secret)?, "{secret}");
        }

        let wrong = rig.builder(&[("IdentityKeys:0", OTHER_IDENTITY)])?;
        let wrong = wrong.start().await?;
        while !rig.balancer.silos().contains(&wrong.endpoint()) {
            tokio::time::sleep(brief / 20).await;
        }
        rig.balancer.stray_every.store(1, Relaxed);
        let mut errors = Vec::new();
        for _ in 0..3 {
            errors.extend(ask(&rig.grains, name, [Read]).await.err());
        }
        let error = errors.pop().ok_or("the third silo refused no call")?;
        assert_eq!(error.kind(), ErrorKind::Config);
        assert!(error.to_string().contains("IdentityKeys"), "{error}");
        Ok(())
    })
}

fn holds(folder: &Path, text: &str) -> Result<bool> {
    let mut grep = std::process::Command::new("grep");
    match grep.args(["-rqF", "-e", text]).arg(folder).status()?.code() {
        Some(code @ (0 | 1)) => Ok(code == 0),
        _ => Err("grep failed".into()),
    }
}
