//! The one rule for trying again after a failure.

use std::time::Duration;

use crate::clock::{Instant, jitter};
use crate::failure::{Cause, Failure};

const FIRST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

/// Pauses that grow by half, each cut by a random part so that callers do not move in step.
#[derive(Debug)]
pub struct Backoff {
    latest: Duration,
    longest: Duration,
}

impl Backoff {
    pub fn up_to(longest: Duration) -> Self {
        Self { latest: Duration::ZERO, longest }
    }

    pub fn next_pause(&mut self) -> Duration {
        self.latest = (self.latest * 3 / 2).max(FIRST_PAUSE).min(self.longest);
        self.latest.mul_f64(1.0 - jitter() / 2.0)
    }
}

/// Whether a request may be sent again when nobody knows if it ran.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Repeat {
    Allowed,
    Forbidden,
}

/// The failures in a row of one call.
///
/// | failure | what follows |
/// |---|---|
/// | Refused for now | Tries with growing pauses, for `ride_out` |
/// | Demoted | One more try, on a new connection |
/// | A lost connection, an unknown outcome, or unconfirmed | One more try, if the request may be repeated |
/// | Anything else | None |
#[derive(Debug)]
pub struct Retry {
    ride_out: Duration,
    refused_since: Option<Instant>,
    backoff: Backoff,
    has_rerouted: bool,
    has_repeated: bool,
    was_unconfirmed: bool,
}

impl Retry {
    pub fn new(ride_out: Duration) -> Self {
        Self {
            ride_out,
            refused_since: None,
            backoff: Backoff::up_to(LONGEST_PAUSE),
            has_rerouted: false,
            has_repeated: false,
            was_unconfirmed: false,
        }
    }

    /// The server has answered, so the next failure is a first one. Unconfirmed grants still add up,
    /// or waiters would only pass the key around.
    pub fn note_answer(&mut self) {
        *self = Self { was_unconfirmed: self.was_unconfirmed, ..Self::new(self.ride_out) };
    }

    /// The pause before the next try, or `None` if the failure is final.
    pub fn pause_after(&mut self, failure: &Failure, repeat: Repeat) -> Option<Duration> {
        let once = |done: &mut bool| !std::mem::replace(done, true);
        match failure.cause {
            _ if failure.may_have_run && repeat == Repeat::Forbidden => None,
            Cause::RefusedForNow => {
                let left = (*self.refused_since.get_or_insert_with(Instant::now) + self.ride_out).left();
                (!left.is_zero()).then(|| self.backoff.next_pause().min(left))
            }
            Cause::Demoted => once(&mut self.has_rerouted).then_some(FIRST_PAUSE),
            Cause::Unconfirmed => once(&mut self.was_unconfirmed).then_some(Duration::ZERO),
            cause if cause == Cause::Disconnected || failure.may_have_run => {
                once(&mut self.has_repeated).then_some(Duration::ZERO)
            }
            _ => None,
        }
    }
}
