//! A query, matched with its finder in one dialect.

use std::cmp::Ordering;
use std::ops::Bound;

use argentsea_catalog::{Dialect, Rules, Scalar, Size};

use super::cursor::{self, Hash, Position};
use super::query::{MAX_LIMIT, Query, Tenants};
use super::steps::{Start, steps};
use crate::base::error::{Error, ErrorKind};
use crate::mapping::{Bind, Binder, Input, Plan, Purpose, Value, ValueContext, ValueError, limits};
use crate::storage::GrainState;
use crate::storage::rules::scalar::{borrowed, compare_all, owned};
use crate::storage::store::Found;

/// How many of a routine's parameters precede the values.
const LEADING_PARAMS: usize = 6;

/// Makes a key from its shard and the values of its columns.
pub type KeyReader<S> =
    for<'v> fn(i16, &mut dyn FnMut() -> Value<'v>) -> Result<<S as GrainState>::Key, ValueError>;

pub struct Search<S: GrainState> {
    pub dialect: Dialect,
    pub rules: &'static Rules,
    #[cfg(feature = "testing")]
    pub finder: &'static argentsea_catalog::Finder,
    pub plan: &'static Plan,
    /// The ids of the index's columns.
    pub terms: Vec<u32>,
    pub key_width: usize,
    /// The values of the leading terms, and the range of the next.
    pub fixed: Vec<Scalar>,
    pub low: Bound<Scalar>,
    pub high: Bound<Scalar>,
    pub is_descending: bool,
    /// One more than the page has, which shows whether another follows.
    pub size: usize,
    /// The shards of the `ShardKey`s that only their own tenants can hold.
    local_shards: Vec<i16>,
    after: Option<Position>,
    hash: Hash,
    read_key: KeyReader<S>,
}

/// A record that was found. If it cannot be read, that matters only once it is on the page.
pub struct Entry<S: GrainState> {
    pub position: Position,
    pub record: Result<(S::Key, Found<S>), Error>,
}

impl<S: GrainState> Search<S> {
    pub fn new(
        query: &Query,
        read_key: KeyReader<S>,
        tenants: Tenants,
        dialect: Dialect,
    ) -> Result<Self, Error> {
        let (name, protocol) = (query.name, &S::info().protocols[dialect as usize]);
        let found = (protocol.rules).and_then(|it| Some((it.get(), it.finder(name)?)));
        let Some((rules, (finder, plan))) = found else {
            let message = format_args!("`{}` has no finder `{name}` on {dialect}", S::SHAPE.name);
            return Err(Error::new(ErrorKind::Usage, message));
        };
        if !(1..=MAX_LIMIT).contains(&query.limit) {
            let message = format_args!("a page's limit must be from 1 to {MAX_LIMIT}");
            return Err(Error::new(ErrorKind::InvalidValue, message));
        }
        let (mut fixed, mut local_shards) = (Vec::new(), Vec::new());
        for (argument, columns) in query.fixed.iter().zip(&finder.fields) {
            let end = fixed.len() + columns.len();
            match argument.shard {
                Some(shard) if columns.len() > argument.values.len() => {
                    fixed.push(Scalar::Int(shard.into()))
                }
                shard => local_shards.extend(shard),
            }
            fixed.extend_from_slice(&argument.values);
            fixed.resize(end, Scalar::Null);
        }
        let as_sent =
            |position: usize, value: &Scalar| as_sent(plan, LEADING_PARAMS + position, value);
        let bound = |bound: &Bound<Scalar>| match bound {
            Bound::Included(Scalar::Null) | Bound::Excluded(Scalar::Null) | Bound::Unbounded => {
                Ok(Bound::Unbounded)
            }
            Bound::Included(value) => as_sent(fixed.len(), value).map(Bound::Included),
            Bound::Excluded(value) => as_sent(fixed.len(), value).map(Bound::Excluded),
        };
        let (low, high) = (bound(&query.low)?, bound(&query.high)?);
        let fixed = fixed
            .iter()
            .enumerate()
            .map(|(at, value)| as_sent(at, value));
        let fixed = fixed.collect::<Result<Vec<_>, _>>()?;

        let terms = finder.fields.concat();
        let key_width =
            (plan.signature.params.len()).saturating_sub(LEADING_PARAMS + 3 * terms.len());
        let index = (protocol.record_name, name, &terms, finder.ignore_case);
        let filter = (tenants, &local_shards, &fixed, &low, &high);
        let hash = cursor::hash(&(index, filter, query.is_descending));
        let after = query.cursor.as_ref().map(|text| cursor::read(hash, text));
        let after = after.transpose()?;
        if (after.as_ref())
            .is_some_and(|it| (it.terms.len(), it.key.len()) != (terms.len(), key_width))
        {
            return Err(cursor::damaged());
        }
        Ok(Self {
            dialect,
            rules,
            #[cfg(feature = "testing")]
            finder,
            plan,
            terms,
            key_width,
            fixed,
            low,
            high,
            is_descending: query.is_descending,
            size: query.limit + 1,
            local_shards,
            after,
            hash,
            read_key,
        })
    }

    pub fn can_find_in(&self, shard: Option<i16>) -> bool {
        self.local_shards.iter().all(|own| shard == Some(*own))
    }

    pub fn cursor(&self, last: &Position) -> String {
        cursor::write(self.hash, last)
    }

    pub fn key(&self, position: &Position) -> Result<S::Key, Error> {
        let mut values = position.key.iter().map(borrowed);
        let next = &mut || values.next().unwrap_or(Value::Null);
        (self.read_key)(position.shard.unwrap_or_default(), next).map_err(|cause| {
            Error::corrupt(format_args!(
                "the key of a `{}` that was found {cause}",
                S::SHAPE.name
            ))
        })
    }

    pub fn directed(&self, order: Ordering) -> Ordering {
        if self.is_descending {
            order.reverse()
        } else {
            order
        }
    }

    /// The order of records of different tenants. Within one, the key breaks ties.
    pub fn order(&self, one: &Position, other: &Position) -> Ordering {
        let by_terms = compare_all(self.dialect, &one.terms, &other.terms);
        self.directed(by_terms.then(one.shard.cmp(&other.shard)))
    }

    pub(super) fn start(&self, shard: Option<i16>) -> Start {
        let mut values = self.fixed.clone();
        let Some(after) = &self.after else {
            let is_included = true;
            return Start {
                values,
                is_included,
            };
        };
        values.extend(after.terms.iter().skip(self.fixed.len()).cloned());
        if shard == after.shard {
            values.extend_from_slice(&after.key);
        }
        let is_included = self.directed(shard.cmp(&after.shard)).is_gt();
        Start {
            values,
            is_included,
        }
    }

    /// The parameters of the routine in one database.
    pub fn params(&self, shard: Option<i16>) -> Params {
        let start = self.start(shard);
        let is_nullable = |id: &u32| self.rules.column(*id).is_some_and(|it| it.is_nullable);
        let mut is_nullable = Vec::from_iter(self.terms.iter().map(is_nullable));
        is_nullable.resize(self.terms.len() + self.key_width, false);
        let mut values = vec![
            Scalar::Text(steps(
                &start,
                self.fixed.len(),
                &is_nullable,
                self.is_descending,
            )),
            Scalar::Bool(self.is_descending),
            Scalar::Int(self.size as i64),
            Scalar::Int(self.fixed.len() as i64),
            Scalar::Bool(matches!(self.low, Bound::Included(_))),
            Scalar::Bool(matches!(self.high, Bound::Included(_))),
        ];
        values.extend(start.values);
        values.resize(LEADING_PARAMS + is_nullable.len(), Scalar::Null);
        for bound in [&self.low, &self.high] {
            values.extend((0..self.terms.len()).map(|position| match bound {
                Bound::Included(it) | Bound::Excluded(it) if position == self.fixed.len() => {
                    it.clone()
                }
                _ => Scalar::Null,
            }));
        }
        Params(values)
    }
}

/// A value without the digits of a second that a write would drop too.
fn as_sent(plan: &Plan, param: usize, value: &Scalar) -> Result<Scalar, Error> {
    let Some(slot) = plan.signature.params.get(param) else {
        return Ok(value.clone());
    };
    let input = Input {
        size: match slot.size {
            Size::Digits(..) => slot.size,
            _ => Size::Any,
        },
        truncate: true,
        ..Input::UNSENT
    };
    let care = ValueContext {
        purpose: Purpose::Filter,
        ..ValueContext::default()
    };
    let sent = limits::apply(plan.signature.dialect, slot, input, care, borrowed(value));
    sent.map(owned).map_err(|cause| {
        Error::new(
            ErrorKind::InvalidValue,
            format_args!("a value to find {cause}"),
        )
    })
}

pub struct Params(Vec<Scalar>);

impl Bind for Params {
    fn bind<'a>(&'a self, binder: &mut Binder<'a, '_>) {
        for (slot, value) in self.0.iter().enumerate() {
            binder.forward_to(slot, |sink| sink.value(slot, borrowed(value)));
        }
    }
}
