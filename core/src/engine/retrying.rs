//! Calls that block the thread for a round trip: all but attempts and waits.

use crate::backend::{Answer, Backend};
use crate::clock::Instant;
use crate::error::{Error, Result};
use crate::failure::Failure;
use crate::net::{Repeat, Retry};
use crate::runtime::{block_on, sleep_until};

pub(super) fn call<'a, T>(
    backend: &dyn Backend,
    repeat: Repeat,
    ask: impl Fn() -> Answer<'a, T>,
) -> Result<T> {
    call_noting_failures(backend, repeat, ask, |_| ())
}

/// `note` sees each failure after which the call is made again.
pub(super) fn call_noting_failures<'a, T>(
    backend: &dyn Backend,
    repeat: Repeat,
    ask: impl Fn() -> Answer<'a, T>,
    mut note: impl FnMut(Failure),
) -> Result<T> {
    let mut retry = None;
    loop {
        let failure = match ask().wait() {
            Err(Error::Backend(failure)) => failure,
            answer => return answer,
        };
        let retry = retry.get_or_insert_with(|| Retry::new(backend.timeout()));
        let Some(pause) = retry.pause_after(&failure, repeat) else { return Err(Error::Backend(failure)) };
        note(failure);
        block_on(sleep_until(Instant::after(pause)));
    }
}
