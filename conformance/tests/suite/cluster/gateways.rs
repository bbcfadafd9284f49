//! The gateway list.

use argentsea::Clock;
use argentsea::membership::SiloStatus::{self, *};
use argentsea::membership::{SiloAddress, SiloEntry};
use conformance::{Backend, Db, assert_fails, eventually, on_every_backend};

use super::{Outage, add, client_on, endpoint, entry, seconds, table_of};

on_every_backend![
    gateways_are_the_active_silos_with_a_port,
    the_list_is_refreshed_and_outlasts_an_outage;
    needing_sql:
    the_configuration_can_name_another_query,
];

fn silo(port: u16, status: SiloStatus, gateway_port: u16) -> SiloEntry {
    let mut entry = entry(port, status);
    entry.gateway_port = gateway_port;
    entry
}

fn gateways(ports: &[u16]) -> Vec<SiloAddress> {
    let address = |port: &u16| SiloAddress::new(endpoint(*port), 1);
    ports.iter().map(address).collect()
}

async fn gateways_are_the_active_silos_with_a_port(backend: Backend) {
    let table = table_of(&backend.client()).await;
    let statuses = [
        Unknown,
        Created,
        Joining,
        Active,
        ShuttingDown,
        Stopping,
        Dead,
    ];
    for (port, status) in (1..).zip(statuses) {
        add(&table, &silo(port, status, 100 + port)).await;
    }
    add(&table, &silo(8, Active, 0)).await;
    add(&table, &silo(9, Active, 50)).await;
    assert_eq!(table.gateways().await.unwrap(), gateways(&[50, 104]));
    let other = table.for_cluster("other").unwrap();
    assert_eq!(other.gateways().await.unwrap(), []);
}

async fn the_list_is_refreshed_and_outlasts_an_outage(backend: Backend) {
    let outage = Outage::of(&backend, Db::Common, backend.config()).await;
    let (clock, table) = (Clock::manual(), table_of(&backend.client()).await);
    let client = client_on(&backend, outage.config(), &clock);
    let list = client.gateways().await.unwrap();
    let becomes = async |ports: &[u16]| {
        eventually("a refresh", async || list.list() == gateways(ports)).await;
    };

    add(&table, &silo(1, Active, 101)).await;
    clock.advance(seconds(1));
    becomes(&[101]).await;
    assert_eq!(list.available().await, gateways(&[101]));

    clock.advance(seconds(59));
    add(&table, &silo(2, Active, 102)).await;
    assert_eq!(list.list(), gateways(&[101]));
    clock.advance(seconds(1));
    becomes(&[101, 102]).await;

    outage.begin();
    assert!(list.refresh().await.unwrap_err().is_unavailable());
    assert!(client.gateways().await.unwrap_err().is_unavailable());
    assert_eq!(list.list(), gateways(&[101, 102]));
    outage.end();

    add(&table, &silo(3, Active, 103)).await;
    list.report_unreachable(gateways(&[101])[0]);
    assert_eq!(list.list(), gateways(&[102]));
    list.report_unreachable(gateways(&[102])[0]);
    becomes(&[101, 102, 103]).await;

    let brisk = backend
        .config()
        .set("OrleansData:MaxRefreshInterval", "00:00:05");
    let brisk = client_on(&backend, brisk, &clock).gateways().await.unwrap();
    add(&table, &silo(4, Active, 104)).await;
    clock.advance(seconds(5));
    eventually("a refresh", async || brisk.list().len() == 4).await;
}

async fn the_configuration_can_name_another_query(backend: Backend) {
    let routines = backend.either(
        "CREATE FUNCTION rdr.near_v1(cluster_id text)
         RETURNS TABLE (ip text, gateway_port integer, generation bigint) LANGUAGE sql
         AS $$ SELECT '127.0.0.1', length($1), 1::bigint $$;
         CREATE FUNCTION rdr.odd_v1(cluster_id text)
         RETURNS TABLE (ip text, gateway_port text, generation bigint) LANGUAGE sql
         AS $$ SELECT '127.0.0.1', 'x', 1::bigint $$;",
        "CREATE PROCEDURE rdr.Near_V1 @ClusterId nvarchar(150) AS
         SELECT CAST(N'127.0.0.1' AS nvarchar(45)) AS Ip, CAST(LEN(@ClusterId) AS int) AS GatewayPort,
                CAST(1 AS bigint) AS Generation
         GO
         CREATE PROCEDURE rdr.Odd_V1 @ClusterId nvarchar(150) AS
         SELECT CAST(N'127.0.0.1' AS nvarchar(45)) AS Ip, CAST(N'x' AS nvarchar(1)) AS GatewayPort,
                CAST(1 AS bigint) AS Generation",
    );
    backend.execute(Db::Common, routines).await;
    let list = async |routine: &str| {
        let config = (backend.config())
            .set("OrleansConfig:ClusterId", "blue")
            .set(
                "Orleans:Clustering:ProviderType",
                backend.either("ArgentSeaPg", "ArgentSeaSql"),
            )
            .set("Orleans:Clustering:GatewayListQuery", routine);
        client_on(&backend, config, &Clock::manual())
            .gateways()
            .await
    };
    for spelling in ["rdr.Near_V1", "[rdr].\"near_v1\""] {
        assert_eq!(list(spelling).await.unwrap().list(), gateways(&[4]));
    }
    assert_fails!(list("rdr.odd_v1").await, "rdr.odd_v1");
    assert_fails!(list("rdr.absent").await, "absent");
}
