//! The map.

use std::borrow::Borrow;
use std::collections::BTreeMap;

use super::Storable;
use super::collection::{Collection, Replayable, reads_as};
use crate::error::{Error, Kind};
use crate::journal::{Capture, Entry, Journal, Pending};

/// A journaled map, which reads as a [`BTreeMap`].
///
/// A change shows at once, and is durable after [`Journal::write`]. One that fails changes nothing.
pub struct DurableMap<K, V>(Collection<BTreeMap<K, V>>);

reads_as!(DurableMap<K, V>, BTreeMap<K, V>);

impl Journal {
    /// Declares a map.
    pub fn map<K: Storable + Ord, V: Storable>(
        &self,
        name: &str,
    ) -> Result<DurableMap<K, V>, Error> {
        Collection::declare(self, name).map(DurableMap)
    }
}

impl<K: Storable + Ord, V: Storable> DurableMap<K, V> {
    /// Sets a key's value, and returns the one that it replaces.
    pub fn set(&mut self, key: K, value: V) -> Result<Option<V>, Error> {
        self.0.change(|map, pending| set(map, pending, key, value))
    }

    /// Adds a key. It fails if the key is already there.
    pub fn add(&mut self, key: K, value: V) -> Result<(), Error> {
        self.0.change(|map, pending| {
            if map.contains_key(&key) {
                return Err(Error::new(Kind::Value, "the map already has this key"));
            }
            set(map, pending, key, value).map(drop)
        })
    }

    /// Removes a key, and returns its value.
    pub fn remove<Q: Ord + ?Sized>(&mut self, key: &Q) -> Result<Option<V>, Error>
    where
        K: Borrow<Q>,
    {
        self.0.change(|map, pending| {
            if let Some((key, _)) = map.get_key_value(key) {
                pending.push("remove", (key,))?;
            }
            Ok(map.remove(key))
        })
    }

    /// Removes every key.
    pub fn clear(&mut self) -> Result<(), Error> {
        self.0.clear()
    }
}

fn set<K: Storable + Ord, V: Storable>(
    map: &mut BTreeMap<K, V>,
    pending: &mut Pending,
    key: K,
    value: V,
) -> Result<Option<V>, Error> {
    pending.push_checked("set", (&key, &value), |(read, _)| read == key)?;
    Ok(map.insert(key, value))
}

impl<K: Storable + Ord, V: Storable> Replayable for BTreeMap<K, V> {
    fn replay(&mut self, entry: &Entry<'_>) -> Result<(), Error> {
        match entry.verb() {
            "set" => (entry.operands()).map(|(key, value)| drop(self.insert(key, value))),
            "remove" => (entry.operands()).map(|(key,): (K,)| drop(self.remove(&key))),
            "clear" => entry.no_operands().map(|()| self.clear()),
            _ => Err(entry.unknown_verb()),
        }
    }

    fn snapshot(&self, capture: &mut Capture<'_>) -> Result<(), Error> {
        self.iter().try_for_each(|pair| capture.push("set", pair))
    }
}
