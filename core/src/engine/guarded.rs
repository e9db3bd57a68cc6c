//! Running work under a lock.

use std::rc::Rc;

use super::{Host, Lock, Wait};
use crate::error::{Error, Result};

/// What the work returned.
#[must_use]
pub struct Guarded<T> {
    pub value: T,
    /// Set if the lock did not cover all of the work.
    pub lost: Option<Error>,
}

/// A [`Lock`] or a [`MultiLock`](super::MultiLock).
pub trait Lockable {
    /// Proof of one entry.
    type Entry;

    /// Fails with a timeout where `lock` would answer false.
    fn enter(&self, host: &dyn Host, wait: Wait) -> Result<Self::Entry>;

    /// Undoes `enter`. Fails with [`Error::Lost`] if the hold ended early, and only warns if the
    /// hold lasted and the release alone failed.
    fn leave(&self, host: &dyn Host, entry: Self::Entry) -> Result<()>;

    /// Always releases. An error from `work` wins.
    fn synchronized<T>(
        &self,
        host: &dyn Host,
        wait: Wait,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<Guarded<T>> {
        let entry = self.enter(host, wait)?;
        let value = work();
        let left = self.leave(host, entry);
        match (value?, left) {
            (value, Ok(())) => Ok(Guarded { value, lost: None }),
            (value, Err(lost @ Error::Lost(_))) => Ok(Guarded { value, lost: Some(lost) }),
            (_, Err(other)) => Err(other),
        }
    }

    /// The stampede guard: only a caller that finds nothing, even under the lock, builds.
    fn remember<T>(
        &self,
        host: &dyn Host,
        wait: Wait,
        mut fetch: impl FnMut() -> Result<Option<T>>,
        build: impl FnOnce() -> Result<T>,
    ) -> Result<Guarded<T>> {
        match fetch()? {
            Some(value) => Ok(Guarded { value, lost: None }),
            None => self.synchronized(host, wait, || fetch()?.map_or_else(build, Ok)),
        }
    }
}

pub struct Entry(Option<Rc<super::lock::Held>>);

impl Entry {
    pub(super) fn has_ended(&self) -> bool {
        self.0.as_ref().is_none_or(|held| held.is_of_this_process() && !held.hold.is_wanted())
    }
}

impl Lock {
    pub(super) fn entry(&self) -> Entry {
        Entry(self.held())
    }
}

impl Lockable for Rc<Lock> {
    type Entry = Entry;

    fn enter(&self, host: &dyn Host, wait: Wait) -> Result<Entry> {
        let limit = self.wait_limit(host, wait);
        if !self.acquire(host, self.policy.mode, limit)? {
            self.ran_out(host, limit, true)?;
        }
        // The listener may have unlocked it.
        self.held().map(|held| Entry(Some(held))).ok_or_else(|| self.not_held())
    }

    fn leave(&self, host: &dyn Host, Entry(entered): Entry) -> Result<()> {
        let Some(entered) = entered.filter(|entered| entered.is_of_this_process()) else {
            return Err(self.not_held());
        };
        if !self.held().is_some_and(|held| Rc::ptr_eq(&held, &entered)) {
            // The work itself unlocked or detached it.
            return if entered.was_lost() { Err(self.lost()) } else { Ok(()) };
        }
        match self.unlock(host) {
            Ok(true) => Ok(()),
            Ok(false) => Err(self.lost()),
            Err(Error::Interrupted) => Err(Error::Interrupted),
            unreleased => {
                self.warn_if_unreleased(host, unreleased);
                Ok(())
            }
        }
    }
}
