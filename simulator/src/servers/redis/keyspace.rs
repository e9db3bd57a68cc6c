//! Redis's keys, with their values and expiries.

use std::collections::BTreeMap;

use super::resp::Reply;
use crate::time::{MILLISECOND, Time};

pub type Hash = BTreeMap<Vec<u8>, Vec<u8>>;
/// Ordered by score, and then by name.
pub type SortedSet = Vec<(f64, Vec<u8>)>;

#[derive(Clone)]
pub enum Value {
    Text(Vec<u8>),
    Hash(Hash),
    SortedSet(SortedSet),
}

#[derive(Clone)]
pub struct Entry {
    pub value: Value,
    /// The last millisecond in which it exists.
    pub expires: Option<i64>,
}

#[derive(Default, Clone)]
pub struct Keyspace {
    pub now: Time,
    entries: BTreeMap<Vec<u8>, Entry>,
}

pub fn wrong_type() -> Reply {
    Reply::Error("WRONGTYPE Operation against a key holding the wrong kind of value".into())
}

impl Keyspace {
    pub fn millis(&self) -> i64 {
        (self.now / MILLISECOND) as i64
    }

    pub fn get(&self, name: &[u8]) -> Option<&Entry> {
        self.entries.get(name).filter(|entry| entry.is_live(self.millis()))
    }

    pub fn get_mut(&mut self, name: &[u8]) -> Option<&mut Entry> {
        let millis = self.millis();
        self.entries.get_mut(name).filter(|entry| entry.is_live(millis))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Vec<u8>, &Entry)> {
        self.entries.iter().filter(|(_, entry)| entry.is_live(self.millis()))
    }

    pub fn insert(&mut self, name: &[u8], entry: Entry) {
        self.entries.insert(name.into(), entry);
    }

    /// True if it existed.
    pub fn remove(&mut self, name: &[u8]) -> bool {
        self.entries.remove(name).is_some_and(|entry| entry.is_live(self.millis()))
    }

    pub fn text(&self, name: &[u8]) -> Result<Option<&[u8]>, Reply> {
        match self.get(name).map(|entry| &entry.value) {
            None => Ok(None),
            Some(Value::Text(text)) => Ok(Some(text)),
            Some(_) => Err(wrong_type()),
        }
    }

    /// Runs `visit` on the key's value, or on `empty` if there is none. An empty collection is no key.
    pub fn with_collection<T>(
        &mut self,
        name: &[u8],
        mut empty: Value,
        visit: impl FnOnce(&mut Value) -> T,
    ) -> T {
        let Some(entry) = self.get_mut(name) else {
            let outcome = visit(&mut empty);
            if !empty.is_empty_collection() {
                self.insert(name, Entry { value: empty, expires: None });
            }
            return outcome;
        };
        let outcome = visit(&mut entry.value);
        if entry.value.is_empty_collection() {
            self.remove(name);
        }
        outcome
    }
}

impl Entry {
    fn is_live(&self, millis: i64) -> bool {
        self.expires.is_none_or(|last| last >= millis)
    }
}

impl Value {
    fn is_empty_collection(&self) -> bool {
        match self {
            Self::Text(_) => false,
            Self::Hash(fields) => fields.is_empty(),
            Self::SortedSet(members) => members.is_empty(),
        }
    }
}
