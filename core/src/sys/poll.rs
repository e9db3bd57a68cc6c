//! Sleeping until one of several descriptors is ready.

use std::os::fd::OwnedFd;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec};
use smallvec::SmallVec;

use super::{Notifier, Private};

/// Descriptors are numbered in the order in which they were added. A few cost no allocation.
#[derive(Default)]
pub struct PollSet<'a>(SmallVec<[PollFd<'a>; 8]>);

impl<'a> PollSet<'a> {
    /// For input, and with `write` also for room for output. False for one that a forked child inherited.
    pub fn add(&mut self, descriptor: &'a Private<OwnedFd>, write: bool) -> bool {
        let events = if write { PollFlags::IN | PollFlags::OUT } else { PollFlags::IN };
        descriptor.get().map(|own| self.0.push(PollFd::new(own, events))).is_ok()
    }

    pub fn add_notifier(&mut self, notifier: &'a Notifier) -> bool {
        notifier.descriptor().map(|own| self.0.push(PollFd::from_borrowed_fd(own, PollFlags::IN))).is_ok()
    }

    /// A signal ends it early, with nothing ready.
    pub fn wait(&mut self, longest: Duration) {
        let _ = rustix::event::poll(&mut self.0, Some(&Timespec::try_from(longest).unwrap_or_default()));
    }

    pub fn is_ready(&self, number: usize) -> bool {
        self.0.get(number).is_some_and(|descriptor| !descriptor.revents().is_empty())
    }
}
