//! A grain whose state is in tables, and which a reminder wakes.

use std::time::{Duration, UNIX_EPOCH};

use argentsea::reminders::Tick;
use argentsea::{Context, Error, Grain, GrainState, Model, Persistent, Setup, ShardKey};
use argentsea_silo::{Handler, Message};
use serde::{Deserialize, Serialize};

const FEE_PERIOD: Duration = Duration::from_secs(1);
const FEE_CENTS: i64 = 1;
const ITEM_CENTS: i64 = 250;

pub struct Subscriber(Persistent<Account>);

#[derive(GrainState)]
#[argentsea(
    read = "ws.read_subscriber_v1",
    write = "ws.write_subscriber_v1",
    clear = "ws.clear_subscriber_v1",
    param_prefix = "p_"
)]
struct Account {
    #[argentsea(key = "subscriber_id")]
    key: ShardKey<i32>,
    name: String,
    balance: i64,
    last_order: i64,
    /// What the next write adds to the statement.
    #[argentsea(children)]
    new_lines: Vec<Line>,
}

#[derive(Model)]
struct Line {
    kind: String,
    reference: String,
    cents: i64,
}

impl Grain for Subscriber {
    const TYPE: &'static str = "subscriber";
    type Key = ShardKey<i32>;

    fn setup(s: &mut Setup<Self>) -> Result<Self, Error> {
        Ok(Self(s.persistent("Tenant")?))
    }

    async fn on_reminder(&mut self, tick: &Tick, _: &Context) -> Result<(), Error> {
        let due = tick.due.duration_since(UNIX_EPOCH).map_err(Error::other)?;
        self.post("fee", due.as_millis().to_string(), -FEE_CENTS)?;
        self.save().await
    }
}

impl Subscriber {
    fn post(&mut self, kind: &str, reference: String, cents: i64) -> Result<(), Error> {
        let account = self.0.state_mut();
        let balance = account.balance.checked_add(cents);
        account.balance = balance.ok_or_else(|| Error::other("the balance is out of range"))?;
        account.new_lines.push(Line {
            kind: kind.to_owned(),
            reference,
            cents,
        });
        Ok(())
    }

    async fn save(&mut self) -> Result<(), Error> {
        self.0.write().await?;
        self.0.state_mut().new_lines.clear();
        Ok(())
    }
}

/// Names the subscriber and starts its fees. It can be repeated.
#[derive(Deserialize, Serialize)]
pub struct Subscribe {
    pub name: String,
}

impl Message for Subscribe {
    const NAME: &'static str = "subscribe";
    type Reply = ();
}

impl Handler<Subscribe> for Subscriber {
    async fn handle(&mut self, message: Subscribe, cx: &Context) -> Result<(), Error> {
        self.0.state_mut().name = message.name;
        self.save().await?;
        cx.reminders().ensure("fee", FEE_PERIOD, FEE_PERIOD).await?;
        Ok(())
    }
}

/// Credits a payment, and gives the balance. Each call is another payment.
#[derive(Deserialize, Serialize)]
pub struct Pay {
    pub reference: String,
    pub cents: u32,
}

impl Message for Pay {
    const NAME: &'static str = "pay";
    type Reply = i64;
}

impl Handler<Pay> for Subscriber {
    async fn handle(&mut self, payment: Pay, _: &Context) -> Result<i64, Error> {
        self.post("payment", payment.reference, payment.cents.into())?;
        self.save().await?;
        Ok(self.0.state().balance)
    }
}

/// Bills an order. Orders come in sequence, so one that is repeated is known by its number.
#[derive(Deserialize, Serialize)]
pub struct Charge {
    pub order: i64,
    pub items: Vec<String>,
}

impl Message for Charge {
    const NAME: &'static str = "charge";
    type Reply = ();
}

impl Handler<Charge> for Subscriber {
    async fn handle(&mut self, charge: Charge, _: &Context) -> Result<(), Error> {
        if charge.order <= self.0.state().last_order {
            return Ok(());
        }
        for item in charge.items {
            self.post("item", item, -ITEM_CENTS)?;
        }
        self.0.state_mut().last_order = charge.order;
        self.save().await
    }
}
