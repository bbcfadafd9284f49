//! Reminders and jobs, across silos.

use std::time::{Duration, SystemTime};

use argentsea::{Grain, GrainId};

use crate::probe::Step::*;
use crate::probe::{Probe, ask, notes};
use crate::rig::{Rig, key, until};

crate::on_every_database![
    a_new_reminder_fires_whichever_silo_owns_it,
    a_job_reaches_its_grain_and_any_silo_can_cancel_one,
];

/// The owner would otherwise not reload for five minutes.
async fn a_new_reminder_fires_whichever_silo_owns_it(rig: Rig) {
    let (_silos, grains) = ([rig.silo().await, rig.silo().await], rig.grains().await);
    // By now the ring has settled, and no change of it brings a reload.
    tokio::time::sleep(Duration::from_secs(2)).await;
    let keys = Vec::from_iter((0..16).map(|_| key()));
    for &key in &keys {
        ask(&grains, key, &[Remind, Deactivate]).await.unwrap();
    }
    for key in keys {
        notes(key).reach("tick wake 3600s").await;
    }
}

async fn a_job_reaches_its_grain_and_any_silo_can_cancel_one(rig: Rig) {
    // The silo that has the job does not host its grain.
    let (scheduler, host, key) = (rig.bare().start().await.unwrap(), rig.silo().await, key());
    let (jobs, grain) = (
        scheduler.client().jobs(),
        GrainId::of(Probe::TYPE, &key).unwrap(),
    );
    let now = SystemTime::now();
    let job = jobs
        .schedule(&grain, "ship", now, &[("order", "42")])
        .await
        .unwrap();
    let event = format!(r#"job {job} {{"order": "42"}}"#);
    until(async || notes(key).events() == ["activated", &event, &event]).await;

    let later = now + Duration::from_secs(200);
    let job = jobs.schedule(&grain, "ship", later, &[]).await.unwrap();
    assert!(host.client().jobs().cancel(job).await.unwrap());
    assert!(!host.client().jobs().cancel(job).await.unwrap());
    assert_eq!(rig.owners(), [host.endpoint().to_string()]);
}
