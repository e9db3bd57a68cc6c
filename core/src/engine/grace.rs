//! Waiting for holders to reclaim what a server has forgotten.

use std::time::Duration;

use super::Host;
use super::retrying::call;
use super::sleep::sleep_through;
use crate::backend::Backend;
use crate::clock::Instant;
use crate::error::{Error, Result};
use crate::key::Key;
use crate::net::Repeat;
use crate::runtime::{Eventual, sleep_until};

/// A server is seen to be past its grace this soon.
const PAUSE: Duration = Duration::from_millis(25);
/// More than any one grace can be.
const LONGEST: Duration = Duration::from_secs(120);

/// One caller's wait.
#[derive(Default)]
pub(super) struct Grace(Option<Instant>);

impl Grace {
    /// When to ask again.
    pub fn next_look(&mut self, backend: &dyn Backend) -> Result<Instant> {
        if self.0.get_or_insert(Instant::after(LONGEST)).has_passed() {
            return Err(Error::backend(backend.address(), "it keeps forgetting its locks"));
        }
        Ok(Instant::after(PAUSE))
    }

    fn pause(&mut self, host: &dyn Host, backend: &dyn Backend) -> Result<()> {
        sleep_through(host, &mut Eventual::later(sleep_until(self.next_look(backend)?)), || ())
    }
}

/// Waits until the server's keys tell who holds `key`. The program's code may run meanwhile.
pub(super) fn wait_out(host: &dyn Host, backend: &dyn Backend, key: &Key) -> Result<()> {
    let mut grace = Grace::default();
    while is_in_grace(backend, key)? {
        grace.pause(host, backend)?;
    }
    Ok(())
}

/// Ends another's hold with `end`, which tells whether it found one. A hold that is missing in a grace may
/// come back, so it is looked for until that is over. The program's code may run between two calls of `end`.
pub(super) fn end_hold(
    host: &dyn Host,
    backend: &dyn Backend,
    key: &Key,
    end: impl Fn() -> Result<bool>,
) -> Result<bool> {
    let (mut grace, mut has_waited) = (Grace::default(), false);
    while !end()? {
        if !is_in_grace(backend, key)? {
            return Ok(has_waited && end()?);
        }
        has_waited = true;
        grace.pause(host, backend)?;
    }
    Ok(true)
}

fn is_in_grace(backend: &dyn Backend, key: &Key) -> Result<bool> {
    call(backend, Repeat::Allowed, || backend.is_in_grace(key))
}
