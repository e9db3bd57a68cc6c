//! This process's totals, in memory that does not grow.

use std::time::Duration;

use parking_lot::Mutex;

use super::EventKind;
use crate::activity::{self, Tally};
use crate::backend::{self, Kind};
use crate::key::Key;
use crate::sys::PerProcess;

/// Upper bounds of the histogram of waits, in seconds.
pub const BUCKETS: [f64; 11] = [0.001, 0.005, 0.01, 0.05, 0.1, 0.5, 1.0, 5.0, 10.0, 60.0, f64::INFINITY];
const TRACKED_KEYS: usize = 64;

static STATS: PerProcess<Mutex<Stats>> = PerProcess::new();

#[derive(Debug, Clone, Default)]
pub struct Stats {
    /// In the order of [`backend::ALL`].
    pub backends: [Totals; backend::ALL.len()],
    /// Waits in each of [`BUCKETS`]; not cumulative.
    pub waits: [u64; BUCKETS.len()],
    /// The most contended first.
    pub contended: Vec<Contended>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Totals {
    /// In the order of [`EventKind::ALL`].
    pub events: [u64; EventKind::ALL.len()],
    pub attempts: u64,
    pub waited: Duration,
    pub held: Duration,
}

#[derive(Debug, Clone)]
pub struct Contended {
    pub key: Key,
    pub backend: Kind,
    /// Acquires that found the key busy since it entered the list.
    pub count: u64,
    /// The count of the key that it replaced.
    inherited: u64,
}

pub fn snapshot() -> Stats {
    let mut stats = STATS.get().lock().clone();
    stats.contended.sort_by_key(|entry| std::cmp::Reverse(entry.count));
    stats
}

pub(super) fn record(tally: &Tally, key: &Key) {
    let mut stats = STATS.get().lock();
    let totals = &mut stats.backends[tally.backend.code];
    totals.events[tally.event] += 1;
    totals.held += tally.held;
    let Some((waited, attempts)) = tally.wait else { return };
    totals.attempts += u64::from(attempts);
    totals.waited += waited;
    stats.waits[activity::bucket_of(waited)] += 1;
    if tally.event != EventKind::Acquired as usize || attempts > 1 {
        stats.count_contention(tally.backend, key);
    }
}

impl Stats {
    /// The Space-Saving algorithm: a key with more than 1/64 of all contention is always listed.
    fn count_contention(&mut self, backend: Kind, key: &Key) {
        let is_this = |entry: &&mut Contended| entry.backend == backend && entry.key.name() == key.name();
        if let Some(entry) = self.contended.iter_mut().find(is_this) {
            entry.count += 1;
            return;
        }
        let newcomer = |inherited| Contended { key: key.clone(), backend, count: 1, inherited };
        if self.contended.len() < TRACKED_KEYS {
            self.contended.push(newcomer(0));
        } else if let Some(coldest) =
            self.contended.iter_mut().min_by_key(|entry| entry.count + entry.inherited)
        {
            *coldest = newcomer(coldest.count + coldest.inherited);
        }
    }
}
