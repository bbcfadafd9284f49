//! The map.

use std::borrow::Borrow;
use std::collections::BTreeMap;

use super::collection::{Collection, Replayable, reads_as};
use super::contents::Copier;
use super::keys::KeyOriginals;
use crate::base::error::{Error, ErrorKind};
use crate::journal::{Capture, Entry, Journal, Pending, Storable};

/// A journaled map, which reads as a [`BTreeMap`].
///
/// A change shows at once, and is durable after [`Journal::write`]. One that fails changes nothing.
/// Removing what has stored parts that this build does not know needs [`Journal::dropping_unknown`].
pub struct DurableMap<K, V>(Collection<BTreeMap<K, V>, KeyOriginals<K, V>>);

reads_as!(DurableMap<K, V>, BTreeMap<K, V>);

impl Journal {
    /// Declares a map.
    pub fn map<K: Storable + Ord, V: Storable>(
        &self,
        name: &str,
    ) -> Result<DurableMap<K, V>, Error> {
        Collection::declare(self, name, DurableMap, |it| it.0.release())
    }
}

impl<K: Storable + Ord, V: Storable> DurableMap<K, V> {
    /// Sets a key's value, and returns the one that it replaces.
    pub fn set(&mut self, key: K, value: V) -> Result<Option<V>, Error> {
        self.0
            .change(|map, kept, pending| set(map, kept, pending, key, value))
    }

    /// Adds a key. It fails if the key is already there.
    pub fn add(&mut self, key: K, value: V) -> Result<(), Error> {
        self.0.change(|map, kept, pending| {
            if map.contains_key(&key) {
                return Err(Error::new(
                    ErrorKind::InvalidValue,
                    "the map already has this key",
                ));
            }
            set(map, kept, pending, key, value).map(drop)
        })
    }

    /// Removes a key, and returns its value.
    pub fn remove<Q: Ord + ?Sized>(&mut self, key: &Q) -> Result<Option<V>, Error>
    where
        K: Borrow<Q>,
    {
        self.0.change(|map, kept, pending| {
            if let Some((key, _)) = map.get_key_value(key) {
                kept.push_removal(pending, key)?;
                kept.forget(key);
            }
            Ok(map.remove(key))
        })
    }

    /// Removes every key.
    pub fn clear(&mut self) -> Result<(), Error> {
        self.0.clear()
    }

    /// Drops the stored members and variants that this build does not know, which are otherwise
    /// kept. If there are any, the journal's next write is a compaction.
    pub fn discard_unknown(&mut self) -> Result<(), Error> {
        self.0.discard_unknown()
    }
}

fn set<K: Storable + Ord, V: Storable>(
    map: &mut BTreeMap<K, V>,
    kept: &mut KeyOriginals<K, V>,
    pending: &mut Pending,
    key: K,
    value: V,
) -> Result<Option<V>, Error> {
    let ordinary = |pending: &mut Pending| {
        pending.push_checked("set", (&key, &value), |(read, _)| read == key)
    };
    let values = (|| map.get(&key), Some(&value));
    kept.store(pending, ("set", &key), values, ordinary)?;
    Ok(map.insert(key, value))
}

impl<K: Storable + Ord, V: Storable> Replayable<KeyOriginals<K, V>> for BTreeMap<K, V> {
    fn replay(&mut self, kept: &mut KeyOriginals<K, V>, entry: &Entry<'_>) -> Result<(), Error> {
        let (key, value, is_exact) = match entry.verb() {
            "set" => {
                let pair: (K, V) = entry.read()?;
                let is_exact = entry.is_exactly(&pair);
                (pair.0, Some(pair.1), is_exact)
            }
            "remove" => {
                let (key,): (K,) = entry.read()?;
                let is_exact = entry.is_exactly(&(&key,));
                (key, None, is_exact)
            }
            "clear" => return (entry.no_operands()).map(|()| (*self, *kept) = Default::default()),
            _ => return Err(entry.unknown_verb()),
        };
        let present = || (self.get_key_value(&key)).map(|(key, value)| (key, Some(value)));
        kept.replay(entry, is_exact, &key, present)?;
        match value {
            Some(value) => self.insert(key, value),
            None => self.remove(&key),
        };
        Ok(())
    }

    fn copy(&self, copier: &mut Copier) -> Result<Self, Error> {
        let pair = |(key, value)| Ok((copier.copy(key)?, copier.copy(value)?));
        self.iter().map(pair).collect()
    }

    fn snapshot(&self, kept: &KeyOriginals<K, V>, capture: &mut Capture<'_>) -> Result<(), Error> {
        let is_ordinary = kept.snapshot(capture, "set")?;
        let mut others = self.iter().filter(|(key, _)| is_ordinary(key));
        others.try_for_each(|pair| capture.push("set", pair))
    }
}
