//! The holds that one background task looks after. The task starts with the first, and ends when none has come for a while.

use std::time::Duration;

use parking_lot::Mutex;
use slab::Slab;

use crate::clock::Instant;
use crate::error::{Error, Result};
use crate::runtime::spawn;

const IDLE_LIFE: Duration = Duration::from_secs(5);

pub(super) struct Roster<T>(Mutex<Members<T>>);

struct Members<T> {
    all: Slab<T>,
    /// `None` while no task runs.
    last_added: Option<Instant>,
}

impl<T> Default for Roster<T> {
    fn default() -> Self {
        Self(Mutex::new(Members { all: Slab::new(), last_added: None }))
    }
}

impl<T> Roster<T> {
    /// Returns the slot to give to `remove`. The task must end once `visit` gives `None`.
    pub fn add<F>(&self, member: T, now: Instant, task: impl FnOnce() -> F) -> Result<u32>
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let mut members = self.0.lock();
        if members.last_added.is_none() {
            spawn(task()).map_err(|cause| Error::backend("cannot start the background thread", cause))?;
        }
        members.last_added = Some(now);
        Ok(members.all.insert(member) as u32)
    }

    pub fn remove(&self, slot: u32) -> T {
        self.0.lock().all.remove(slot as usize)
    }

    pub fn visit<R>(&self, visit: impl FnOnce(&mut Slab<T>) -> R) -> Option<R> {
        let mut members = self.0.lock();
        if members.all.is_empty() && members.last_added.is_none_or(|added| (added + IDLE_LIFE).has_passed()) {
            *members = Members { all: Slab::new(), last_added: None };
            return None;
        }
        Some(visit(&mut members.all))
    }
}
