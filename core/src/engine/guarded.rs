//! Running work under a lock.

use std::rc::Rc;

use super::held::{Held, Loss};
use super::wait_limit::WaitLimit;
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
    /// Proof that the caller has entered.
    type Section;

    /// Fails with a timeout where `lock` would answer false.
    fn enter(&self, host: &dyn Host, wait: Wait) -> Result<Self::Section>;

    /// Undoes `enter`, and only warns if the release alone fails. If the hold ended early, that is
    /// [`Error::Lost`], or a warning where the caller may not be given an error.
    fn leave(&self, host: &dyn Host, section: Self::Section, may_fail: bool) -> Result<()>;

    /// Always releases. An error from `work` wins.
    fn synchronized<T>(
        &self,
        host: &dyn Host,
        wait: Wait,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<Guarded<T>> {
        self.guard(host, self.enter(host, wait)?, work)
    }

    /// The same in a section that has been entered.
    fn guard<T>(
        &self,
        host: &dyn Host,
        section: Self::Section,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<Guarded<T>> {
        let value = work();
        let left = self.leave(host, section, value.is_ok());
        match (value?, left) {
            (value, Ok(())) => Ok(Guarded { value, lost: None }),
            (value, Err(lost @ Error::Lost(_))) => Ok(Guarded { value, lost: Some(lost) }),
            (_, Err(other)) => Err(other),
        }
    }
}

impl Lock {
    /// The stampede guard: only a caller that finds nothing, even under the lock, builds.
    pub fn remember<T>(
        self: &Rc<Self>,
        host: &dyn Host,
        wait: Wait,
        mut fetch: impl FnMut() -> Result<Option<T>>,
        build: impl FnOnce() -> Result<T>,
    ) -> Result<Guarded<T>> {
        if let Some(value) = fetch()? {
            return Ok(Guarded { value, lost: None });
        }
        let limit = self.wait_limit(host, wait);
        let mut section = self.enter_within(host, limit)?;
        if self.attempts() > 1 && section.held.hold.began >= limit.started {
            // Whoever it has waited for has probably built. All waiters let the next one pass, and so fetch together.
            self.waive_minimum();
            section.close(self, host)?;
            if let Some(value) = fetch()? {
                return Ok(Guarded { value, lost: None });
            }
            section = self.enter_within(host, limit)?;
        }
        self.guard(host, section, || fetch()?.map_or_else(build, Ok))
    }

    fn enter_within(self: &Rc<Self>, host: &dyn Host, limit: WaitLimit) -> Result<Section> {
        if !self.acquire(host, self.policy.mode, limit)? {
            self.ran_out(host, limit, true)?;
        }
        Section::of(self, host)
    }
}

/// One entry into a hold.
pub struct Section {
    pub(super) held: Rc<Held>,
    /// As the hold had them on entry. More mean that the work has disowned it.
    attachments: u32,
}

impl Section {
    /// For the entry that has just been made. The listener may have unlocked it already.
    pub(super) fn of(lock: &Lock, host: &dyn Host) -> Result<Self> {
        lock.require_entered(host).map(|held| Self { attachments: held.attachments.get(), held })
    }

    /// False if the hold was lost before the section ended.
    pub(super) fn close(&self, lock: &Lock, host: &dyn Host) -> Result<bool> {
        let held = &*self.held;
        if !held.process.is_current() {
            return Err(lock.not_held());
        }
        if !lock.has(held) || held.attachments.get() != self.attachments {
            // The work itself unlocked it, or handed it over.
            return Ok(held.loss.get() == Loss::Unseen);
        }
        match lock.undo_entry(host, held) {
            unreleased @ Err(Error::Backend(_)) => {
                lock.warn_if_unreleased(host, unreleased);
                Ok(true)
            }
            closed => closed,
        }
    }
}

impl Lockable for Rc<Lock> {
    type Section = Section;

    fn enter(&self, host: &dyn Host, wait: Wait) -> Result<Section> {
        self.enter_within(host, self.wait_limit(host, wait))
    }

    fn leave(&self, host: &dyn Host, section: Section, may_fail: bool) -> Result<()> {
        match section.close(self, host)? {
            true => (),
            false if may_fail => return Err(self.lost(&section.held)),
            false => self.warn_of_loss(host, &section.held),
        }
        Ok(())
    }
}
