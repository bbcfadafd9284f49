//! A received row.

use std::ops::Range;

use argentsea_catalog::Base;
use fallible_iterator::FallibleIterator;
use postgres_protocol::message::backend::DataRowBody;
use smallvec::{SmallVec, smallvec};

use super::decode;
use super::description::Expected;
use super::error::Failure;
use crate::mapping::{Value, ValueError};

/// Marks the end of a NULL. No message is long enough to need this bit.
const NULL: u32 = 1 << 31;
/// Each value follows its length.
const LENGTH_BYTES: u32 = 4;

pub(crate) struct Row {
    body: DataRowBody,
    /// Where each column ends.
    ends: SmallVec<[u32; 16]>,
    columns: &'static [Expected],
    money_scale: u8,
}

impl Row {
    pub(super) fn new(
        body: DataRowBody,
        columns: &'static [Expected],
        money_scale: u8,
    ) -> Result<Self, Failure> {
        let (mut ranges, mut end) = (body.ranges(), 0);
        let mut ends = smallvec![0; ranges.size_hint().0];
        let mut places = ends.iter_mut();
        while let Some(range) = ranges.next().map_err(Failure::malformed)?
            && let Some(place) = places.next()
        {
            let (next, mark) = match range {
                Some(Range { end, .. }) => (end as u32, 0),
                None => (end + LENGTH_BYTES, NULL),
            };
            end = next;
            *place = end | mark;
        }
        Ok(Self {
            body,
            ends,
            columns,
            money_scale,
        })
    }

    /// `None` if there is no such column, and `Some(None)` if it is NULL.
    #[inline(always)]
    fn bytes(&self, column: usize) -> Option<Option<&[u8]>> {
        let end = *self.ends.get(column)?;
        if end & NULL != 0 {
            return Some(None);
        }
        let before = column.checked_sub(1).map_or(0, |it| self.ends[it] & !NULL);
        let range = (before + LENGTH_BYTES) as usize..end as usize;
        self.body.buffer().get(range).map(Some)
    }

    #[inline]
    pub fn value(&self, column: usize) -> Result<Value<'_>, ValueError> {
        let wire = self.columns.get(column).and_then(|expected| expected.wire);
        match (self.bytes(column), wire) {
            (Some(Some(bytes)), Some(wire)) => decode::value(wire, bytes, self.money_scale),
            (Some(None), _) => Ok(Value::Null),
            _ => Err(ValueError::Malformed),
        }
    }

    /// A column's type and bytes, unless it is NULL or an array.
    #[inline(always)]
    fn scalar(&self, column: usize) -> Option<(Base, &[u8])> {
        let wire = self.columns.get(column)?.wire.filter(|wire| !wire.array)?;
        Some((wire.base, self.bytes(column)??))
    }

    #[inline]
    pub fn bool(&self, column: usize) -> Option<bool> {
        match self.scalar(column)? {
            (Base::Bool, &[byte]) => Some(byte != 0),
            _ => None,
        }
    }

    #[inline]
    pub fn int(&self, column: usize) -> Option<i64> {
        match self.scalar(column)? {
            (Base::SmallInt, bytes) => Some(i16::from_be_bytes(*bytes.as_array()?).into()),
            (Base::Int, bytes) => Some(i32::from_be_bytes(*bytes.as_array()?).into()),
            (Base::BigInt, bytes) => Some(i64::from_be_bytes(*bytes.as_array()?)),
            _ => None,
        }
    }

    #[inline]
    pub fn double(&self, column: usize) -> Option<f64> {
        match self.scalar(column)? {
            (Base::Double, bytes) => Some(f64::from_be_bytes(*bytes.as_array()?)),
            _ => None,
        }
    }

    #[inline]
    pub fn text(&self, column: usize) -> Option<&str> {
        match self.scalar(column)? {
            (Base::Text | Base::VarChar, bytes) => str::from_utf8(bytes).ok(),
            _ => None,
        }
    }

    #[inline]
    pub fn uuid(&self, column: usize) -> Option<&[u8; 16]> {
        match self.scalar(column)? {
            (Base::Uuid, bytes) => bytes.as_array(),
            _ => None,
        }
    }
}
