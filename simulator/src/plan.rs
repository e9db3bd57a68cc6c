//! What is drawn once for a round: its servers, its clients and its kind of faults.

use fastrand::Rng;

use crate::faults;
use crate::report::Count;
use crate::time::{Clock, MICROSECOND, SECOND, Time};

/// A round uses the first few. No name is part of any other word of a trace.
pub const KEYS: [&str; 4] = ["apple", "berry", "cherry", "damson"];
pub const PREFIX: &str = "lock:";
pub const FIRST_PORT: u16 = 7000;
pub const SHORTEST_FAULT_GAP: u64 = 400;
/// In parts per million. Two clocks differ by just under the 1% that a lease allows for.
const DRIFT: u64 = 4900;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    Redis,
    Memcached,
}

/// Each has the faults of those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weather {
    /// No fault at all, so nothing may fail, leak or jump the queue.
    Calm,
    /// Short faults, one at a time.
    Mild,
    /// Long faults, several at once.
    Stormy,
    /// Servers lose their data.
    Forgetful,
}

#[derive(Debug, Clone)]
pub struct Plan {
    pub protocol: Protocol,
    pub nodes: usize,
    /// Redis without RESP3, or Memcached without meta commands.
    pub has_old_servers: bool,
    pub weather: Weather,
    /// The most packets between two faults, for each server. Where faults are few, they excuse little.
    pub fault_gap: u64,
    /// This kind strikes far more often than the others, if the weather has it.
    pub common_fault: Count,
    /// The usual time that a packet takes.
    pub latency: Time,
    /// The `timeout` in the URLs, in seconds.
    pub timeout: f64,
    /// Whether the URLs leave the default grace on.
    pub has_grace: bool,
    pub processes: u32,
    pub keys: usize,
    /// The last key is a semaphore if this is above 1.
    pub permits: u32,
    pub has_short_leases: bool,
    /// One piece of work in this many takes about as long as a lease.
    pub long_work: u32,
    pub has_force_unlock: bool,
    /// Processes without Fibers wait for one key of one Redis, so that most holds are handed over.
    pub is_crowded: bool,
    /// The clients stop after this many.
    pub holds: u64,
}

impl Plan {
    pub fn draw(random: &mut Rng, holds: u64) -> Self {
        use Protocol::{Memcached, Redis};
        use Weather::{Calm, Forgetful, Mild, Stormy};
        fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
            choices[random.usize(..choices.len())]
        }
        let protocol = pick(random, &[Redis, Redis, Redis, Memcached]);
        let nodes = pick(random, &[1, 1, 1, 1, 1, 1, 1, 3, 3, 3, 3, 5]);
        Self {
            protocol,
            nodes,
            has_old_servers: random.u8(..6) == 0,
            weather: pick(random, &[Calm, Mild, Stormy, Forgetful, Forgetful]),
            fault_gap: pick(random, &[SHORTEST_FAULT_GAP, 2000, 2000, 6000, 6000]),
            common_fault: faults::draw_kind(random),
            latency: pick(random, &[30, 200, 1500]) * MICROSECOND,
            timeout: pick(random, &[0.1, 0.5, 2.0]),
            has_grace: true,
            processes: random.u32(2..=5),
            keys: random.usize(2..=KEYS.len()),
            permits: if (protocol, nodes) == (Redis, 1) { random.u32(1..=3) } else { 1 },
            has_short_leases: true,
            long_work: pick(random, &[5, 50, 200, 200]),
            has_force_unlock: random.u8(..3) == 0,
            is_crowded: (protocol, nodes) == (Redis, 1) && random.u8(..4) == 0,
            holds,
        }
    }

    pub fn majority(&self) -> usize {
        self.nodes / 2 + 1
    }

    pub fn permits_of(&self, key: usize) -> u32 {
        if key == self.keys - 1 { self.permits } else { 1 }
    }

    pub fn urls(&self) -> Vec<String> {
        let scheme = if self.protocol == Protocol::Redis { "redis" } else { "memcache" };
        let grace = if self.has_grace { "" } else { "&grace=0" };
        let url = |port| format!("{scheme}://127.0.0.1:{port}?timeout={}{grace}", self.timeout);
        (FIRST_PORT..).take(self.nodes).map(url).collect()
    }

    pub fn slowest_clock(&self) -> Clock {
        Clock {
            rate: Clock::TRUE.rate - if self.weather == Weather::Calm { 0 } else { DRIFT },
            ..Clock::TRUE
        }
    }

    pub fn draw_clock(&self, random: &mut Rng) -> Clock {
        let clock = Clock { since_boot: random.u64(SECOND..100_000 * SECOND), ..Clock::TRUE };
        if self.weather == Weather::Calm || random.bool() {
            return clock;
        }
        let rate = if random.bool() { clock.rate + DRIFT } else { clock.rate - DRIFT };
        Clock { rate, since_1970: clock.since_1970 + random.u64(..5 * SECOND), ..clock }
    }
}

/// What a server calls the key.
pub fn stored_name(key: usize) -> Vec<u8> {
    [PREFIX, KEYS[key]].concat().into()
}
