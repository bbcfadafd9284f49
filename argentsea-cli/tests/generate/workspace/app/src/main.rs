//! A node. It writes subscribers until its input ends, and prints a line for each write.

mod awkward;

use std::io::Read;

use argentsea::{Client, Config, Error, Persistent, ShardKey};
use generated_app::Subscriber;
use models::*;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let client = Client::new(Config::from_file("appsettings.json")?)?;
    awkward::round_trip(&client).await?;
    let input = std::thread::spawn(|| std::io::stdin().read_to_end(&mut Vec::new()));
    let storage = client.storage("Tenant")?;
    for id in (0..5).cycle().take_while(|_| !input.is_finished()) {
        let mut subscriber: Persistent<Subscriber> = storage.load(ShardKey::new(1, id)).await?;
        change(subscriber.state_mut());
        match subscriber.write().await {
            Err(error) if error.is_conflict() => {}
            outcome => println!("{:?}", outcome?),
        }
    }
    Ok(())
}

fn change(state: &mut Subscriber) {
    if state.phones.len() < 20 {
        let number = format!("555-{}", state.phones.len());
        state.phones.push(Phone { number, ..Phone::default() });
    }
    state.phones.rotate_left(1);
    let tallies = &mut state.tallies.0; // new: let tallies = &mut state.tallies;
    tallies.resize_with(2, Tally::default);
    tallies.rotate_left(1);
    tallies[0].total_writes += 1;
    state.visits.0 += 1; // new: state.logins += 1;
    // new: state.doubled += 2;
    // new: state.credits += 1;
    // new: state.phones[0].calls += 1;
    // new: (state.plan, state.colour, state.rank) = (Plan::Gold, Colour::Blue, Rank::High);
}
