//! How long a call may wait for the server, and what may interrupt it.

use std::time::Duration;

use super::{Failure, Outcome};
use crate::backend::{Interrupt, Request};
use crate::clock::Instant;

/// Bounds the delay of a signal, and of another thread that needs the connection.
const SLICE: Duration = Duration::from_millis(20);

#[derive(Clone, Copy)]
pub struct Limit<'a> {
    pub cutoff: Instant,
    interrupt: Interrupt<'a>,
}

impl<'a> Limit<'a> {
    /// Only the URL's timeouts apply.
    pub fn none() -> Self {
        Self::until(Instant::NEVER)
    }

    pub fn until(cutoff: Instant) -> Self {
        Self { cutoff, interrupt: &|| Ok(()) }
    }

    pub fn of(request: &Request<'a>) -> Self {
        Self { cutoff: request.cutoff, interrupt: request.interrupt }
    }

    pub fn within(self, timeout: Duration) -> Self {
        Self { cutoff: self.cutoff.min(Instant::after(timeout)), ..self }
    }

    /// Calls `step`, which may sleep until the time that it is given, until it has a result.
    pub fn repeat<T>(self, mut step: impl FnMut(Instant) -> Option<Outcome<T>>) -> Outcome<T> {
        loop {
            // Read first: after a pause of this process, an answer that is already here still counts.
            let is_last = self.cutoff.has_passed();
            match step(self.cutoff.min(Instant::after(SLICE))) {
                Some(outcome) => return outcome,
                None if is_last => return Err(Failure::Silent),
                None => (self.interrupt)().map_err(Failure::Final)?,
            }
        }
    }
}
