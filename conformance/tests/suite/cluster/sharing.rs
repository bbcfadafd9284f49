//! Several services on one ring.

use std::collections::{BTreeMap, BTreeSet};

use argentsea::membership::{SiloAddress, SiloOptions, SiloStatus};
use argentsea::reminders::{ReminderOptions, Ring, Tick};
use argentsea::{Clock, ConfigBuilder, GrainId};
use conformance::{Backend, Db, eventually, on_every_backend};
use futures_util::{StreamExt, stream};

use super::rig::Rig;
use super::silos::beat;
use super::{DAY, Outage, at, client_on, endpoint, grain, seconds};

on_every_backend![
    only_the_active_owner_fires,
    three_services_share_ten_thousand_reminders,
];

#[test]
fn a_ring_gives_each_hash_one_owner_and_moves_few() {
    let silos = [1, 2, 3].map(|port| SiloAddress::new(endpoint(port), 1));
    let (three, two) = (Ring::new(silos), Ring::new([silos[1], silos[0]]));
    assert_eq!(Ring::new([]).owner(&grain(1, 1)), None);
    assert_eq!(silos.map(|silo| three.ranges(silo).len()), [30; 3]);
    // Silos of different releases must place their points alike.
    assert_eq!(three.ranges(silos[0])[0], (21_512_027, 399_806_771));
    for grain in (0..2000).map(|id| grain(1, id)) {
        let (hash, owner) = (grain.stable_hash(), three.owner(&grain).unwrap());
        let holds = |&(begin, end): &(u32, u32)| match begin < end {
            true => begin < hash && hash <= end,
            false => begin < hash || hash <= end,
        };
        for silo in silos {
            assert_eq!(three.ranges(silo).iter().any(holds), silo == owner);
        }
        assert!(owner == silos[2] || two.owner(&grain) == Some(owner));
    }
}

async fn only_the_active_owner_fires(backend: Backend) {
    let clock = Clock::manual();
    let first = Rig::start(&client_on(&backend, backend.config(), &clock), 1).await;
    let second = Rig::start(&client_on(&backend, backend.config(), &clock), 2).await;
    for (name, is_owned) in [("first's", false), ("second's", true)] {
        let reminders = first.client.reminders(second.grain(1, is_owned));
        reminders
            .register(name, seconds(10), seconds(60))
            .await
            .unwrap();
    }
    first.holds(2).await;
    first.membership.refresh().await.unwrap();
    first.holds(1).await;
    second.service.reload();
    second.holds(1).await;

    let reminders = first.client.reminders(second.grain(2, true));
    reminders
        .register("stored", seconds(10), seconds(DAY))
        .await
        .unwrap();
    first.at(10).fires(&[("first's", 10)]).await;
    second.service.reload();
    second.fires(&[("second's", 10), ("stored", 10)]).await;

    first.at(11);
    second
        .membership
        .set_status(SiloStatus::ShuttingDown)
        .await
        .unwrap();
    second.holds(0).await;
    first.membership.refresh().await.unwrap();
    first.holds(2).await;
    first
        .at(70)
        .fires(&[("first's", 70), ("second's", 70)])
        .await;

    // A silo that finds itself dead fires nothing more.
    second
        .membership
        .suspect(first.membership.address())
        .await
        .unwrap();
    first.membership.refresh().await.unwrap();
    first.holds(0).await;
    first.at(130).end().await;
    second.end().await;
}

/// The same kind of back end with the tenants 1 to 4.
fn with_four_tenants(backend: Backend) -> (Backend, ConfigBuilder) {
    let (folder, shards) = (env!("CARGO_MANIFEST_DIR"), [1, 2, 3, 4]);
    let backend = match backend {
        Backend::Postgres(server, _) => {
            Backend::Postgres(server, server.cluster(folder, &shards).unwrap())
        }
        Backend::Pooled(_) => panic!("the run behind PgBouncer leaves this test out"),
        Backend::SqlServer(_) => {
            Backend::SqlServer(conformance_sqlserver::Cluster::new(folder, &shards))
        }
        Backend::Memory(_) => {
            let more = "PgShardSets = [{ Shards = [{}, {}, { ShardId = 3, Database = '3' }, { ShardId = 4, Database = '4' }] }]";
            let config = backend.config().toml(more);
            return (backend, config);
        }
    };
    let config = backend.config();
    (backend, config)
}

/// Asserts that each service fires, once, exactly the grains that it is `expected` to.
async fn assert_round(rigs: &[Rig], due: u64, expected: &BTreeMap<GrainId, SiloAddress>) {
    for rig in rigs {
        let own = expected
            .iter()
            .filter(|(_, owner)| **owner == rig.membership.address());
        let own = Vec::from_iter(own.map(|(grain, _)| (grain.clone(), at(due))));
        let ticks = rig.take(own.len()).await.into_iter();
        let mut fired = Vec::from_iter(ticks.map(|Tick { grain, due, .. }| (grain, due)));
        fired.sort();
        assert!(
            fired == own,
            "{} ticks at {due}, not {}",
            fired.len(),
            own.len()
        );
        rig.runs(0).await;
    }
}

async fn three_services_share_ten_thousand_reminders(backend: Backend) {
    let (backend, config) = with_four_tenants(backend);
    let (clock, outage) = (
        Clock::manual(),
        Outage::of(&backend, Db::Tenant(4), config.clone()).await,
    );
    let direct = client_on(&backend, config, &clock);
    let grains = BTreeSet::from_iter((0..10_000).map(|id| grain(1 + (id % 4) as i16, id)));
    let register = async |grain: &GrainId| {
        let reminders = direct.reminders(grain.clone());
        reminders
            .register("r", seconds(60), seconds(180))
            .await
            .unwrap();
    };
    stream::iter(&grains).for_each_concurrent(8, register).await;

    let (mut clients, mut silos) = (Vec::new(), Vec::new());
    for port in 1..=3 {
        let client = client_on(&backend, outage.config(), &clock);
        silos.push(client.join(SiloOptions::new(endpoint(port))).await.unwrap());
        clients.push(client);
    }
    let mut rigs = Vec::new();
    for (client, silo) in clients.iter().zip(&silos) {
        silo.refresh().await.unwrap();
        let rig = Rig::on(client, silo.clone(), ReminderOptions::default());
        rig.loaded().await;
        assert!(
            (2000..5000).contains(&rig.scheduled()),
            "{}",
            rig.scheduled()
        );
        rigs.push(rig);
    }
    let owners = |ring: Ring| {
        BTreeMap::from_iter(
            grains
                .iter()
                .map(|one| (one.clone(), ring.owner(one).unwrap())),
        )
    };
    let run_to = async |time, silos: &[_]| {
        while clock.now() < at(time) {
            beat(&direct, silos).await;
        }
    };
    let before = owners(Ring::of(&silos[0].snapshot()));
    run_to(60, &silos).await;
    assert_round(&rigs, 60, &before).await;

    // One silo crashes while one tenant is down.
    outage.begin();
    let (crashed, silos) = (rigs.pop().unwrap(), &silos[..2]);
    let gone = crashed.membership.address();
    crashed.membership.abandon();
    run_to(180, silos).await;
    for rig in &rigs {
        let knows =
            async || rig.membership.refresh().await.unwrap().status(gone) == SiloStatus::Dead;
        eventually("the verdict", knows).await;
        let has_taken_over = async || {
            let tenants = rig.service.tenants();
            (1..=3).all(|shard| tenants[&shard].loaded_at == Some(at(180)))
                && tenants[&4].error.is_some()
        };
        eventually("the takeover", has_taken_over).await;
    }
    let after = owners(Ring::of(&silos[0].snapshot()));
    let (mut reachable, mut waiting) = (after.clone(), after.clone());
    reachable.retain(|grain, _| grain.shard() != Some(4));
    waiting.retain(|grain, _| grain.shard() == Some(4) && before[grain] != gone);
    assert!((1500..2100).contains(&waiting.len()));
    run_to(240, silos).await;
    assert_round(&rigs, 240, &reachable).await;

    run_to(270, silos).await;
    outage.end();
    for rig in &rigs {
        rig.service.reload();
        eventually("the recovery", async || {
            rig.service.tenants()[&4].error.is_none()
        })
        .await;
    }
    run_to(330, silos).await;
    assert_round(&rigs, 240, &waiting).await;
    run_to(420, silos).await;
    assert_round(&rigs, 420, &after).await;
    for rig in rigs.iter().chain([&crashed]) {
        rig.end().await;
    }
}
