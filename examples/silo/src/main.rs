//! A silo, and a client for it. Both read `appsettings.json` in the working directory.
//!
//!     silo try 1 42 tea             starts a silo, has subscriber 42 of tenant 1 buy an item, and stops
//!     silo serve 127.0.0.1:11111    runs until Ctrl-C or SIGTERM; on Restate, start as many as you like
//!     silo buy 1 42 tea             on Restate, buys from another process

use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;

use argentsea::jobs::JobOptions;
use argentsea::{Client, Config, ShardKey};
use argentsea_silo::{Grains, Silo, SiloBuilder};
use silo::cart::{Add, Cart, CheckOut};
use silo::subscriber::{Charge, Pay, Subscribe, Subscriber};
use tokio::signal::unix::{SignalKind, signal};

#[tokio::main]
async fn main() -> ExitCode {
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .init();
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let outcome = match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["serve", endpoint] => serve(endpoint).await,
        ["try", tenant, subscriber, item] => try_out(tenant, subscriber, item).await,
        ["buy", tenant, subscriber, item] => buy(tenant, subscriber, item).await.map(drop),
        _ => Err("usage: silo serve IP:PORT, or silo try|buy TENANT SUBSCRIBER ITEM".into()),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("silo: {error}");
            ExitCode::FAILURE
        }
    }
}

fn client() -> Result<Client, argentsea::Error> {
    Client::new(Config::builder().file("appsettings.json").env().build()?)
}

async fn start(endpoint: &str) -> Result<Silo, Box<dyn Error>> {
    let silo = SiloBuilder::new(client()?)
        .endpoint(endpoint.parse()?)
        .lease(Duration::from_secs(3))
        .jobs(JobOptions::new().recheck_interval(Duration::from_secs(1)))
        .grain::<Subscriber>(|s| {
            s.handles::<Subscribe>()
                .handles::<Pay>()
                .handles::<Charge>()
        })
        .grain::<Cart>(|cart| cart.handles::<Add>().handles::<CheckOut>())
        .start()
        .await?;
    Ok(silo)
}

async fn try_out(tenant: &str, subscriber: &str, item: &str) -> Result<(), Box<dyn Error>> {
    let silo = start("127.0.0.1:11111").await?;
    let shipped = async {
        let cart = silo
            .grains()
            .get::<Cart>(buy(tenant, subscriber, item).await?);
        while cart.call(CheckOut).await? > 0 {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        println!("shipped");
        Ok(())
    };
    let outcome = shipped.await;
    silo.stop().await?;
    outcome
}

async fn serve(endpoint: &str) -> Result<(), Box<dyn Error>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let silo = start(endpoint).await?;
    println!("serving at {}", silo.endpoint());
    tokio::select! {
        _ = terminate.recv() => {}
        _ = tokio::signal::ctrl_c() => {}
    }
    Ok(silo.stop().await?)
}

async fn buy(tenant: &str, subscriber: &str, item: &str) -> Result<ShardKey<i32>, Box<dyn Error>> {
    let grains = Grains::connect(&client()?).await?;
    let key = ShardKey::new(tenant.parse()?, subscriber.parse()?);
    let (reference, cents) = (format!("for {item}"), 250);
    let payment = Pay { reference, cents };
    let balance = grains.get::<Subscriber>(key).call(payment).await?;
    let cart = grains.get::<Cart>(key);
    cart.call(Add(item.to_owned())).await?;
    cart.call(CheckOut).await?;
    println!("ordered {item}; the balance is {balance} cents until it ships");
    Ok(key)
}
