//! Sleeping on simulated descriptors, which is when simulated time passes.

use std::marker::PhantomData;
use std::os::fd::OwnedFd;
use std::time::Duration;

use smallvec::SmallVec;

use super::simulated::{Polled, system};
use super::{Notifier, Private};

#[derive(Default)]
pub struct PollSet<'a>(SmallVec<[Polled; 8]>, PhantomData<&'a Notifier>);

impl<'a> PollSet<'a> {
    pub fn add(&mut self, descriptor: &'a Private<OwnedFd>, write: bool) -> bool {
        self.0.push(Polled { handle: descriptor.handle, write, is_ready: false });
        true
    }

    pub fn add_notifier(&mut self, notifier: &'a Notifier) -> bool {
        self.0.push(Polled { handle: notifier.handle(), write: false, is_ready: false });
        true
    }

    pub fn wait(&mut self, longest: Duration) {
        system().poll(&mut self.0, longest);
    }

    pub fn is_ready(&self, number: usize) -> bool {
        self.0.get(number).is_some_and(|descriptor| descriptor.is_ready)
    }
}
