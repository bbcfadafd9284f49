//! How a state's loads and changes go together, and what a load finds in its share of a batch.

use super::etag::EtagRow;
use crate::driver::lifted;
use crate::exec::{Method, Share};
use crate::mapping::{Form, FromValue, Plan, SetPlan, ValueError};

/// What a state offers in one dialect.
#[derive(Debug)]
pub struct Batching {
    /// Whether its attributes allow batches.
    pub is_on: bool,
    /// Its generated set-based read.
    pub read: Option<SetPlan>,
    /// Its generated set-based write.
    pub write: Option<SetPlan>,
}

impl Batching {
    pub(super) fn of_read(
        &'static self,
        version: &'static Plan,
        read: &'static Plan,
    ) -> Option<Method> {
        let generated = self.read.as_ref().map(SetPlan::routine);
        let routine = generated.or_else(|| lifted(version, read));
        routine.filter(|_| self.is_on).map(Method::Set)
    }

    /// `change` is the write if it `keeps_record`, and otherwise the clear.
    pub(super) fn of_change(&'static self, change: &Plan, keeps_record: bool) -> Option<Method> {
        match (&self.write, change.signature.form) {
            _ if !self.is_on => None,
            (Some(plan), _) if keeps_record => Some(Method::Set(plan.routine())),
            // Their temporary tables last until the commit.
            (_, Form::Statements(_)) => None,
            _ => Some(Method::Transaction),
        }
    }
}

/// Whether the key has a row, and its etag. A set-based read returns these after the item.
pub(super) fn version(share: &Share) -> Result<(bool, EtagRow), ValueError> {
    let version = EtagRow {
        etag: FromValue::from_value(share.extra(1)?)?,
        cleared: FromValue::from_value(share.extra(2)?)?,
    };
    Ok((bool::from_value(share.extra(0)?)?, version))
}
