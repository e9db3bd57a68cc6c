//! The order between readers and writers: each yields to an earlier waiter of the other side.
//!
//! The earliest waiter yields to nobody, so someone can always go on. Priorities never affect exclusion.

use std::time::Duration;

use crate::backend::Mode;
use crate::clock::Instant;

/// How long a priority outlasts its last refresh, and so how long a stopped waiter holds up others.
const LIFE_MICROS: u64 = 1_500_000;
const REFRESH_MICROS: u64 = 250_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Writers,
    Readers,
}

impl Side {
    /// Permits keep no order.
    pub fn of(mode: Mode) -> Option<Self> {
        match mode {
            Mode::Exclusive => Some(Self::Writers),
            Mode::Shared => Some(Self::Readers),
            Mode::Permit(_) => None,
        }
    }

    pub fn other(self) -> Self {
        if self == Self::Writers { Self::Readers } else { Self::Writers }
    }
}

/// Times are microseconds since boot.
#[derive(Debug, Clone, Copy)]
pub struct Priority {
    pub side: Side,
    pub arrival: u64,
    pub lapse: u64,
}

impl Priority {
    /// A waiter refreshes its priority this often.
    pub const REFRESH: Duration = Duration::from_micros(REFRESH_MICROS);

    pub fn new(side: Side) -> Self {
        let arrival = now();
        Self { side, arrival, lapse: arrival + LIFE_MICROS }
    }

    /// The priority that an attempt has in the order. A writer that does not wait yet has none, which
    /// keeps the plain lock fast, unless it `gives_way` to those that its last release woke.
    pub fn of_attempt(mode: Mode, kept: Option<Self>, gives_way: bool) -> Option<Self> {
        kept.or_else(|| Side::of(mode).filter(|side| gives_way || *side == Side::Readers).map(Self::new))
    }

    /// True if it changed, and must be stored again.
    pub fn refresh(&mut self) -> bool {
        let lapse = now() + LIFE_MICROS;
        let is_due = lapse >= self.lapse + REFRESH_MICROS;
        if is_due {
            self.lapse = lapse;
        }
        is_due
    }

    /// For how long, unless refreshed, `other` goes first. A lapse too far off is from another clock.
    pub fn yields_to(self, other: Self) -> Option<Duration> {
        let left = other.lapse.saturating_sub(now());
        let is_earlier = (other.arrival, other.side as u8) < (self.arrival, self.side as u8);
        (other.side != self.side && is_earlier && (1..=LIFE_MICROS).contains(&left))
            .then(|| Duration::from_micros(left))
    }
}

pub fn now() -> u64 {
    Instant::now().as_nanos() / 1000
}
