//! A silo's grain types, without their Rust types.

use std::collections::BTreeMap;
use std::sync::Arc;

use argentsea::__engine::misuse;
use argentsea::{Error, Grain, GrainId};
use futures_util::future::BoxFuture;
use tokio::sync::Notify;

use super::worker::{self, Site};
use crate::GrainType;

type Work = dyn Fn(Arc<Site>, GrainId, Arc<Notify>) -> BoxFuture<'static, ()> + Send + Sync;
type Check = dyn Fn(&str) -> Result<(), Error> + Send + Sync;

pub(crate) struct AnyType {
    name: &'static str,
    /// Makes the task of one grain.
    pub(super) work: Box<Work>,
    check_message: Box<Check>,
}

impl AnyType {
    pub fn of<G: Grain>(grain_type: GrainType<G>) -> Result<Self, Error> {
        grain_type.check()?;
        let own = Arc::new(grain_type);
        let same = own.clone();
        Ok(Self {
            name: G::TYPE,
            check_message: Box::new(move |message| same.reader(message).map(drop)),
            work: Box::new(move |site, id, wake| {
                Box::pin(worker::run(own.clone(), site, id, wake))
            }),
        })
    }
}

#[derive(Clone)]
pub(crate) struct Types(Arc<BTreeMap<&'static str, AnyType>>);

impl Types {
    pub fn new(types: Vec<Result<AnyType, Error>>) -> Result<Self, Error> {
        let mut all = BTreeMap::new();
        for one in types {
            let one = one?;
            if let Some(AnyType { name, .. }) = all.insert(one.name, one) {
                return Err(misuse(format_args!("two grains have the type `{name}`")));
            }
        }
        Ok(Self(Arc::new(all)))
    }

    pub fn check_hosted(&self, grain: &GrainId, message: &str) -> Result<(), Error> {
        (self.get(grain.grain_type())?.check_message)(message)
    }

    pub(super) fn get(&self, name: &str) -> Result<&AnyType, Error> {
        self.0.get(name).ok_or_else(|| {
            let message = "the silo does not host this type; add it with `SiloBuilder::grain`";
            Error::unavailable(message, false)
        })
    }
}
