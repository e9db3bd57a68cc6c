//! What a task can sleep on: connections, and flags that another task raises.

use std::collections::BTreeMap;
use std::ptr;
use std::rc::Rc;

use distlock_core::sys::simulated::{Handle, Polled};
use smallvec::SmallVec;

use super::scheduler::Sleeper;
use super::{Connection, Process};
use crate::world::{now, world};

/// A handle is never used twice.
#[derive(Default)]
pub struct Descriptors {
    all: Vec<Descriptor>,
    /// By machine and name.
    named: BTreeMap<(u64, String), Handle>,
}

struct Descriptor {
    owner: &'static Process,
    is_readable: bool,
    is_writable: bool,
    sleepers: SmallVec<[Sleeper; 2]>,
    connection: Option<Rc<Connection>>,
}

impl Descriptors {
    pub(super) fn open(&mut self, owner: &'static Process) -> Handle {
        let sleepers = SmallVec::new();
        self.all.push(Descriptor {
            owner,
            is_readable: false,
            is_writable: false,
            sleepers,
            connection: None,
        });
        self.all.len() - 1
    }

    pub(super) fn open_named(&mut self, owner: &'static Process, name: &str) -> Option<Handle> {
        let handle = self.find(owner, name).is_none().then(|| self.open(owner))?;
        self.named.insert((owner.machine, name.into()), handle);
        Some(handle)
    }

    pub(super) fn find(&self, seeker: &Process, name: &str) -> Option<Handle> {
        self.named.get(&(seeker.machine, name.into())).copied()
    }

    pub(super) fn attach(&mut self, handle: Handle, connection: Rc<Connection>) {
        self.all[handle].connection = Some(connection);
    }

    pub(super) fn connection(&self, handle: Handle) -> Option<Rc<Connection>> {
        self.all[handle].connection.clone()
    }

    /// Returns whether it was readable before.
    pub(super) fn set_readable(&mut self, handle: Handle, is_readable: bool) -> bool {
        if is_readable {
            self.wake(handle);
        }
        std::mem::replace(&mut self.all[handle].is_readable, is_readable)
    }

    pub(super) fn set_writable(&mut self, handle: Handle) {
        self.all[handle].is_writable = true;
        self.wake(handle);
    }

    fn wake(&mut self, handle: Handle) {
        let sleepers = self.all[handle].sleepers.drain(..);
        sleepers.filter(|sleeper| !sleeper.is_over()).for_each(|sleeper| sleeper.wake_at(now()));
    }

    pub(super) fn is_ready(&self, polled: &Polled) -> bool {
        let descriptor = &self.all[polled.handle];
        descriptor.is_readable || (polled.write && descriptor.is_writable)
    }

    pub(super) fn register(&mut self, handle: Handle, sleeper: Sleeper) {
        let sleepers = &mut self.all[handle].sleepers;
        sleepers.retain(|earlier| !earlier.is_over());
        sleepers.push(sleeper);
    }

    /// Returns the connection, if it was an open one.
    pub(super) fn close(&mut self, handle: Handle) -> Option<Rc<Connection>> {
        self.named.retain(|_, named| *named != handle);
        self.set_readable(handle, true);
        self.all[handle].connection.take()
    }
}

pub(super) fn close_all_of(process: &Process, is_silent: bool) {
    let descriptors = &mut *world().descriptors.borrow_mut();
    for handle in 0..descriptors.all.len() {
        if ptr::eq(descriptors.all[handle].owner, process)
            && let Some(connection) = descriptors.close(handle)
        {
            connection.close(is_silent);
        }
    }
}
