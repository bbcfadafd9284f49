//! A grain whose methods are messages.

use argentsea::{DurableValue, Error, Grain, Journal, Setup, ShardKey};
use argentsea_silo::{Grains, messages};

pub struct Purse {
    coins: DurableValue<i64>,
    journal: Journal,
}

impl Grain for Purse {
    const TYPE: &'static str = "purse";
    type Key = ShardKey<i32>;

    fn setup(s: &mut Setup<Self>) -> Result<Self, Error> {
        let (coins, journal) = (s.value("coins")?, s.journal());
        Ok(Self { coins, journal })
    }
}

#[messages]
impl Purse {
    pub fn coins(&self) -> i64 {
        self.coins.get().copied().unwrap_or(0)
    }

    pub async fn add(&mut self, amount: i64) -> Result<i64, Error> {
        self.coins.set(self.coins() + amount)?;
        self.journal.write().await?;
        Ok(self.coins())
    }

    pub async fn pay(&mut self, payee: ShardKey<i32>, amount: i64) -> Result<i64, Error> {
        let payee = Grains::current()?.get::<Purse>(payee);
        payee.add(amount).send().await?;
        self.add(-amount).await
    }
}
