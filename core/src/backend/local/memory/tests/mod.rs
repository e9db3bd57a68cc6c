mod damage;
mod deaths;
mod format;
mod schedules;
pub mod steps;

use std::sync::atomic::AtomicU64;

use super::layout::{self, Fault, Layout, Record};
use super::name::Name;
use super::slots::{Owners, Slots};
use crate::key::Key;

/// An owner among others that all live.
struct Living(u32);

impl Owners for Living {
    fn own_id(&self) -> u32 {
        self.0
    }

    fn is_alive(&self, _other: u32) -> Result<bool, Fault> {
        Ok(true)
    }
}

impl Living {
    fn slots<'a>(&'a self, words: &'a [AtomicU64]) -> Slots<'a, Self> {
        Slots { layout: Layout(words), owners: self }
    }
}

fn blank_table() -> Vec<AtomicU64> {
    layout::blank().map(AtomicU64::new).collect()
}

fn record(key: &str, permits: u16) -> Record {
    Record { name: Name::of(&Key::new(b"", key.as_bytes()).unwrap()), permits, pid: 1 }
}

/// Another key in the same bucket.
fn neighbour(key: &str) -> String {
    let bucket = record(key, 1).name.bucket();
    (0..)
        .map(|number| format!("{key}{number}"))
        .find(|other| record(other, 1).name.bucket() == bucket)
        .unwrap()
}
