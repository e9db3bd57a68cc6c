//! Sleeping until a holder rings or dies.
//!
//! No wake-up is lost, because the two sides work in opposite orders. A waiter watches the file,
//! raises a flag, then attempts. A holder lets go, then lowers the flag if it is up, then rings.

use std::ffi::CStr;
use std::time::Duration;

use rustix::fs::{self, AtFlags, Timespec, Timestamps};

use super::platform::Watch;
use super::wake::Wake;
use crate::backend::Busy;
use crate::clock::Instant;
use crate::runtime::sleep_until;

/// Wakes whoever watches `path`. If that fails, they try again at their retry interval.
pub fn ring(path: &CStr) {
    let now = Timespec { tv_sec: 0, tv_nsec: fs::UTIME_NOW };
    let times = Timestamps { last_access: now, last_modification: now };
    let _ = fs::utimensat(fs::CWD, path, &times, AtFlags::SYMLINK_NOFOLLOW);
}

#[derive(Default)]
pub struct Alarm {
    watch: Option<Watch>,
    last_close: Option<Instant>,
}

impl Alarm {
    /// From now on it hears only closes of `locked`, which holders have open, and rings of `rung`.
    pub fn watch(&mut self, locked: &CStr, rung: &[&CStr]) {
        // Dropped first, so that the new watch reuses its queue. That discards what it had not read.
        if self.watch.take().is_some_and(|old| old.drain() == Some(Wake::Closed)) {
            self.last_close = Some(Instant::now());
        }
        self.watch = Watch::new(locked, rung);
    }

    /// The kernel reports a close just before it frees that file's locks. So after one, look again
    /// at growing intervals.
    pub fn busy(&self, retry_within: Option<Duration>) -> Busy {
        let since_close = self.last_close.map(|closed| Instant::now().since(closed));
        let again = since_close.map(|since| Duration::from_millis(1) + since * 3);
        Busy {
            wakes: self.watch.is_some(),
            retry_within: retry_within.into_iter().chain(again).min(),
            ..Busy::default()
        }
    }

    pub async fn wait(&mut self, until: Instant) -> bool {
        let Some(watch) = &self.watch else {
            sleep_until(until).await;
            return false;
        };
        let wake = watch.wait(until).await;
        if wake == Some(Wake::Closed) {
            self.last_close = Some(Instant::now());
        }
        wake.is_some()
    }
}
