//! A shop for three tenants, on a throwaway PostgreSQL. Run it with `./x shop`.

mod failure;
mod model;
mod orders;
mod routes;
mod shipping;

use std::error::Error;
use std::net::Ipv4Addr;

use argentsea::Client;
use argentsea::jobs::{JobOptions, JobService};
use argentsea::membership::SiloOptions;
use argentsea::testing::Postgres;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};

use shipping::Shipping;

const TENANTS: [i16; 3] = [1, 2, 3];

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let port = std::env::args().nth(1).map_or(Ok(3000), |it| it.parse());
    let port: u16 = port.map_err(|_| "the argument is a port, or 0 for any")?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
    let address = listener.local_addr()?;
    let mut interrupt = signal(SignalKind::interrupt())?;

    let server = Postgres::start()?;
    let cluster = server.cluster_with_logins(env!("CARGO_MANIFEST_DIR"), &TENANTS)?;
    let client = Client::new(cluster.config().with_shard_storage("Tenant", "Default"))?;

    let membership = client.join(SiloOptions::new(address)).await?;
    let shipping = Shipping(client.storage("Tenant")?);
    let jobs = JobService::start(&client, &membership, shipping, JobOptions::new())?;

    println!("Tenants {TENANTS:?} are at http://{address}");
    axum::serve(listener, routes::router(client))
        .with_graceful_shutdown(async move { _ = interrupt.recv().await })
        .await?;
    jobs.stop().await;
    // Ctrl-C reaches the throwaway server too, so there may be no table left to tell.
    _ = membership.leave().await;
    Ok(())
}
