//! Sleeping until a holder releases or dies.
//!
//! No wake-up is lost, because the two sides work in opposite orders. A waiter watches the file,
//! raises a flag, then attempts. A holder lets go, then lowers the flag if it is up, then touches the file.

use std::ffi::CStr;
use std::time::Duration;

use rustix::fs::{self, AtFlags, Timespec, Timestamps};

use super::platform::Watch;
use crate::backend::Busy;
use crate::clock::Instant;
use crate::runtime::sleep_until;

/// Wakes whoever watches `path`. If that fails, they try again at their retry interval.
pub fn touch(path: &CStr) {
    let now = Timespec { tv_sec: 0, tv_nsec: fs::UTIME_NOW };
    let times = Timestamps { last_access: now, last_modification: now };
    let _ = fs::utimensat(fs::CWD, path, &times, AtFlags::SYMLINK_NOFOLLOW);
}

#[derive(Default)]
pub struct Watcher {
    watch: Option<Watch>,
    last_close: Option<Instant>,
}

impl Watcher {
    /// From now on it hears only closes of `closed` and touches of `touched`. False if it cannot.
    pub fn watch(&mut self, closed: &CStr, touched: &[&CStr]) -> bool {
        // Dropped first, so that the new watch reuses its queue. That discards what it had not read.
        if self.watch.take().and_then(|old| old.drain()).is_some_and(|wake| wake.was_closed) {
            self.last_close = Some(Instant::now());
        }
        self.watch = Watch::new(closed, touched);
        self.watch.is_some()
    }

    /// The kernel reports a close just before it frees that file's locks. So after one, look again
    /// at growing intervals.
    pub fn next_look(&self) -> Option<Duration> {
        self.last_close.map(|closed| Duration::from_millis(1) + Instant::now().since(closed) * 3)
    }

    pub fn busy(&self, retry_within: Option<Duration>) -> Busy {
        Busy {
            wakes: self.watch.is_some(),
            retry_within: retry_within.into_iter().chain(self.next_look()).min(),
            ..Busy::default()
        }
    }

    pub async fn wait(&mut self, until: Instant) -> bool {
        let Some(watch) = &self.watch else {
            sleep_until(until).await;
            return false;
        };
        let wake = watch.wait(until).await;
        if wake.as_ref().is_some_and(|wake| wake.was_closed) {
            self.last_close = Some(Instant::now());
        }
        wake.is_some()
    }
}
