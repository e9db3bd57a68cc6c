//! True time, and the clocks that differ from it.

use std::time::Duration;

/// Nanoseconds: a length, or the true time since the round began.
pub type Time = u64;

pub const MICROSECOND: Time = 1000;
pub const MILLISECOND: Time = 1000 * MICROSECOND;
pub const SECOND: Time = 1000 * MILLISECOND;

const MILLION: u64 = 1_000_000;

pub fn from_duration(duration: Duration) -> Time {
    duration.as_nanos().try_into().unwrap_or(Time::MAX)
}

pub fn from_seconds(seconds: f64) -> Time {
    (seconds * SECOND as f64) as Time
}

pub fn as_seconds(time: Time) -> f64 {
    time as f64 / SECOND as f64
}

/// The clocks of one process or server.
#[derive(Clone, Copy)]
pub struct Clock {
    /// How many nanoseconds it counts in a true millisecond.
    pub rate: u64,
    /// What its two clocks showed when the round began.
    pub since_boot: Time,
    pub since_1970: Time,
}

impl Clock {
    pub const TRUE: Self =
        Self { rate: MILLION, since_boot: 1000 * SECOND, since_1970: 1_800_000_000 * SECOND };

    /// How much it counts in a true `length`.
    pub fn counts(&self, length: Time) -> Time {
        length / MILLION * self.rate + length % MILLION * self.rate / MILLION
    }

    pub fn wall_time(&self, now: Time) -> Time {
        self.since_1970 + self.counts(now)
    }

    /// The true time that it takes to count `length`, rounded up.
    pub fn takes(&self, length: Time) -> Time {
        (length / self.rate)
            .saturating_mul(MILLION)
            .saturating_add(length % self.rate * MILLION / self.rate + 2)
    }
}
