//! When activations start and end.

use std::time::Duration;

use argentsea::{Activation, Persistent};
use argentsea_coactor::Grains;

use crate::probe::Step::*;
use crate::probe::{self, Do, Probe, ask, notes};
use crate::rig::{Rig, failure, key, until};

crate::on_every_database![
    a_conflict_or_a_fenced_journal_brings_a_fresh_activation,
    an_idle_grain_is_stopped_and_its_silo_gives_it_up,
];

async fn a_conflict_or_a_fenced_journal_brings_a_fresh_activation(rig: Rig) {
    let (silo, client, key) = (rig.silo().await, rig.client(), key());
    let grains = silo.grains();
    assert_eq!(ask(grains, key, &[Tally(1), Note(1)]).await.unwrap(), "1");

    let storage = client.storage("Tenant").unwrap();
    let mut rival: Persistent<probe::Tally> = storage.load(key).await.unwrap();
    rival.state_mut().total = 100;
    rival.write().await.unwrap();
    assert!(
        ask(grains, key, &[Tally(1)])
            .await
            .unwrap_err()
            .is_conflict()
    );
    assert_eq!(ask(grains, key, &[Tally(1)]).await.unwrap(), "101");
    assert_eq!(
        notes(key).events(),
        ["activated", "deactivated", "activated"]
    );

    let mut rival = Activation::<Probe>::start(&client, key).await.unwrap();
    let write = async |probe: &mut Probe, cx: &_| {
        argentsea_coactor::Handler::handle(probe, Do(vec![Note(10)]), cx).await
    };
    rival.call(write).await.unwrap();
    assert!(
        ask(grains, key, &[Note(1)])
            .await
            .unwrap_err()
            .is_conflict()
    );
    assert_eq!(ask(grains, key, &[Note(1)]).await.unwrap(), "12");
}

async fn an_idle_grain_is_stopped_and_its_silo_gives_it_up(rig: Rig) {
    let idle = Duration::from_millis(200);
    let silo = (rig.bare()).grain::<Probe>(|probe| probe.handles::<Do>().idle_timeout(idle));
    let (silo, grains, key) = (silo.start().await.unwrap(), rig.grains().await, key());
    ask(&grains, key, &[Tally(1)]).await.unwrap();
    // The caller's session is still open.
    notes(key).reach("deactivated").await;
    assert_eq!(ask(&grains, key, &[Tally(1)]).await.unwrap(), "2");
    assert_eq!(rig.owners(), [silo.endpoint().to_string()]);

    drop::<Grains>(grains);
    until(async || rig.owners().is_empty()).await;
    assert_eq!(ask(silo.grains(), key, &[Tally(1)]).await.unwrap(), "3");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_grain_that_asks_is_stopped_and_one_that_panics_is_dropped() {
    let (silo, key) = (Rig::postgres().silo().await, key());
    ask(silo.grains(), key, &[Deactivate]).await.unwrap();
    notes(key).reach("deactivated").await;

    let panicked = ask(silo.grains(), key, &[Tally(1), Panic]).await;
    assert!(failure(panicked, "the grain panicked: as it was told").may_have_committed());
    assert_eq!(ask(silo.grains(), key, &[Tally(1)]).await.unwrap(), "2");
    assert_eq!(
        notes(key).events(),
        ["activated", "deactivated", "activated", "activated"]
    );
}
