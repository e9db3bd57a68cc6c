//! Outwaiting a step of another process that takes microseconds, unless that process is stopped.

use std::io;
use std::thread;
use std::time::Duration;

use crate::backend::Request;
use crate::clock::{ANSWER_GRACE, Deadline, Instant};
use crate::runtime::{block_on, sleep_until};

/// Longer than a running process is kept off the processor.
pub const STALL: Duration = Duration::from_secs(1);

/// Repeats `step` until it has an answer or `limit` has passed. The first try reads no clock.
pub fn for_up_to<T, E>(
    limit: Duration,
    mut step: impl FnMut() -> Result<Option<T>, E>,
) -> Result<Option<T>, E> {
    let mut started = None;
    loop {
        if let Some(answer) = step()? {
            return Ok(Some(answer));
        }
        let spent = Instant::now().since(*started.get_or_insert_with(Instant::now));
        if spent >= limit {
            return Ok(None);
        }
        if spent < Duration::from_micros(20) {
            thread::yield_now()
        } else {
            block_on(sleep_until(Instant::after(spent / 8)))
        }
    }
}

/// For steps that fail only while someone removes or replaces a file.
pub fn until_stable<T>(step: impl FnMut() -> io::Result<Option<T>>) -> io::Result<T> {
    for_up_to(STALL, step)?.ok_or_else(unstable)
}

pub fn unstable() -> io::Error {
    io::Error::other("another process keeps removing or blocking a file in it")
}

/// How long an attempt may outwait such a step. A caller that waits has a deadline and signals to mind.
pub fn limit(request: &Request) -> Duration {
    match request.deadline {
        _ if request.will_wait => Duration::from_millis(50),
        Deadline::NONE => STALL,
        deadline => deadline.time().left().clamp(ANSWER_GRACE, STALL),
    }
}
