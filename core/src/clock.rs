//! Time on a monotonic clock that goes on through suspend, as leases on a server do.

use std::ops::Add;
use std::time::Duration;

use crate::sys::time;

/// Nanoseconds since boot. Arithmetic saturates, so a huge wait is an endless one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instant(u64);

impl Instant {
    pub const NEVER: Self = Self(u64::MAX);

    pub fn now() -> Self {
        #[cfg(test)]
        if let Some(now) = fake::now() {
            return now;
        }
        Self(time::nanos_since_boot())
    }

    pub fn after(duration: Duration) -> Self {
        Self::now() + duration
    }

    /// Zero if `earlier` is in fact later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_nanos(self.0.saturating_sub(earlier.0))
    }

    pub fn left(self) -> Duration {
        self.since(Self::now())
    }

    pub fn has_passed(self) -> bool {
        self <= Self::now()
    }

    pub fn as_nanos(self) -> u64 {
        self.0
    }
}

impl Add<Duration> for Instant {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(duration.as_nanos().try_into().unwrap_or(u64::MAX)))
    }
}

/// The least time that a server gets for each answer, however near the end of a wait is.
pub const ANSWER_GRACE: Duration = Duration::from_millis(250);

/// When a caller stops waiting for a server, if the server's own `timeout` has not come first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Deadline {
    time: Instant,
    grace: Duration,
    has_timeout: bool,
}

impl Deadline {
    /// Only the server's `timeout` applies.
    pub const NONE: Self = Self::at(Instant::NEVER);

    pub const fn at(time: Instant) -> Self {
        Self { time, grace: Duration::ZERO, has_timeout: true }
    }

    pub fn after(duration: Duration) -> Self {
        Self::at(Instant::after(duration))
    }

    /// A server that keeps answering gets [`ANSWER_GRACE`] for each answer, even past `time`.
    pub const fn with_grace(time: Instant) -> Self {
        Self { time, grace: ANSWER_GRACE, has_timeout: true }
    }

    /// The server's `timeout` does not apply.
    pub const fn however_silent(time: Instant) -> Self {
        Self { time, grace: Duration::ZERO, has_timeout: false }
    }

    pub fn time(self) -> Instant {
        self.time
    }

    pub fn given_progress_at(self, progress: Instant) -> Instant {
        self.time.max(progress + self.grace)
    }

    pub fn for_reply(self, silent_since: Instant, timeout: Duration) -> Instant {
        let timed_out = if self.has_timeout { silent_since + timeout } else { Instant::NEVER };
        self.given_progress_at(silent_since).min(timed_out)
    }
}

/// The wall clock. Never the measure of a lease.
pub fn unix_time() -> Duration {
    time::since_1970()
}

/// A fraction for spreading retries. Seeded anew each time, since forked workers would share a kept generator.
pub fn jitter() -> f64 {
    fastrand::Rng::with_seed(Instant::now().as_nanos()).f64()
}

/// How long a server keeps a lock that is not renewed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lease {
    Finite(Duration),
    Endless,
}

impl Lease {
    pub fn length(self) -> Option<Duration> {
        match self {
            Self::Finite(length) => Some(length),
            Self::Endless => None,
        }
    }

    /// Rounded up, so that the server never frees a lock early.
    pub fn millis(self) -> Option<u64> {
        self.length().map(|length| length.as_nanos().div_ceil(1_000_000).max(1) as u64)
    }

    /// The lease that lasts from `now` to `end`.
    pub fn between(now: Instant, end: Instant) -> Self {
        if end == Instant::NEVER { Self::Endless } else { Self::Finite(end.since(now)) }
    }

    /// Until when a lease requested at `sent` is certain: its length less 1% for clock drift.
    pub fn certain_until(self, sent: Instant) -> Instant {
        match self {
            Self::Finite(length) if flaw!("no-drift-allowance") => sent + length,
            Self::Finite(length) => sent + (length - length / 100),
            Self::Endless => Instant::NEVER,
        }
    }
}

/// A clock that tests move by hand, on their own thread.
#[cfg(test)]
pub mod fake {
    use std::cell::Cell;

    use super::Instant;

    thread_local!(static NOW: Cell<Option<Instant>> = const { Cell::new(None) });

    pub fn now() -> Option<Instant> {
        NOW.get()
    }

    pub fn start() {
        NOW.set(Some(Instant(1_000_000_000_000)));
    }

    pub fn advance_to(time: Instant) {
        NOW.set(NOW.get().max(Some(time)));
    }
}
