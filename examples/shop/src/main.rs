//! A shop that tenants sign up to. Run it with `./x shop [PORT [CONFIG]]`.

mod failure;
mod model;
mod orders;
mod routes;
mod shipping;
mod site;
mod tenants;

use std::error::Error;
use std::net::Ipv4Addr;
use std::path::PathBuf;

use argentsea::jobs::{JobOptions, JobService};
use argentsea::membership::SiloOptions;
use argentsea::migrate::scripts;
use argentsea::{Client, Config};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};

use shipping::Shipping;
use site::Site;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let port = std::env::args().nth(1).map_or(Ok(3000), |it| it.parse());
    let port: u16 = port.map_err(|_| "the first argument is a port, or 0 for any")?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
    let address = listener.local_addr()?;
    let mut interrupt = signal(SignalKind::interrupt())?;

    // The first instance starts the server. Only it has the administrator's password.
    let (site, config) = match std::env::args_os().nth(2) {
        Some(config) => (None, PathBuf::from(config)),
        None => {
            let site = Site::start().await?;
            let config = site.config.path().to_owned();
            (Some(site), config)
        }
    };
    let client = Client::new(Config::from_file(&config)?)?;
    let mut router = routes::router(client.clone());
    if let Some(Site { server, .. }) = &site {
        let manager = client.tenants("Default")?.manager(scripts!());
        let manager = manager.admin(server.user(), Some(server.password()));
        router = router.merge(tenants::router(manager));
    }

    let membership = client.join(SiloOptions::new(address)).await?;
    let shipping = Shipping(client.storage("Tenant")?);
    let jobs = JobService::start(&client, &membership, shipping, JobOptions::new())?;

    println!("The shop is at http://{address}");
    println!("For another instance: ./x shop 0 {}", config.display());
    axum::serve(listener, router)
        .with_graceful_shutdown(async move { _ = interrupt.recv().await })
        .await?;
    jobs.stop().await;
    // Ctrl-C reaches the throwaway server too, so there may be no table left to tell.
    _ = membership.leave().await;
    Ok(())
}
