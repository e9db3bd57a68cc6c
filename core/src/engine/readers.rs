//! Shared holds, and changing between shared and exclusive.

use std::rc::Rc;

use super::held::Held;
use super::hold::repeat_after_reclaim;
use super::waiting::Goal;
use super::{Host, Lock, Wait};
use crate::backend::{Claim, Feature, Mode};
use crate::clock::{Instant, Lease};
use crate::error::{Error, Result};

impl Lock {
    pub fn lock_shared(self: &Rc<Self>, host: &dyn Host, wait: Wait) -> Result<bool> {
        self.require_readers("lockShared()")?;
        self.lock_as(host, Mode::Shared, wait)
    }

    /// False if a wait that was given ran out; the shared hold stays.
    pub fn promote(&self, host: &dyn Host, wait: Wait) -> Result<bool> {
        self.require_readers("promote()")?;
        let held = self.require_entered(host)?;
        let hold = &*held.hold;
        let limit = self.wait_limit(host, wait);
        let promoted = if hold.mode() == Mode::Exclusive {
            Ok(true)
        } else {
            self.timed(host, limit, None, |waiting| {
                hold.check_undoubted()?;
                let goal = Promoting { lock: self, held: &held };
                let mut outcome = Ok(None);
                let wait = || {
                    outcome = waiting.run(&goal, hold.grant.promoter()?, host.can_suspend());
                    Ok(!matches!(outcome, Err(Error::Lost(_))))
                };
                let reclaim = || Ok(hold.is_wanted() && hold.reclaim_now(self.backend(), &hold.claim())?);
                repeat_after_reclaim(wait, reclaim)?;
                let Some(won) = outcome? else { return Ok(false) };
                hold.promoted(won.sent, won.lease);
                self.reschedule(&held);
                Ok(true)
            })
        };
        if !self.has(&held) {
            // A signal handler or another fiber has unlocked it, and may have locked again.
            return promoted.and(Err(self.not_held()));
        }
        let promoted = match promoted {
            Err(Error::Lost(_)) => None,
            other => Some(other?),
        };
        if !self.ask(host, &held, |_| Ok(promoted.is_some()))? {
            return Err(self.lost(&held));
        }
        Ok(promoted == Some(true) || self.ran_out(host, limit, wait == Wait::Unstated)?)
    }

    /// False if not held, or lost.
    pub fn demote(&self, host: &dyn Host) -> Result<bool> {
        self.require_readers("demote()")?;
        self.change(host, |held| Ok(held.hold.mode() == Mode::Shared || held.hold.demote(self.backend())?))
    }

    fn require_readers(&self, what: &str) -> Result<()> {
        self.kind().require(Feature::Readers, what)?;
        match self.policy.mode {
            Mode::Permit(_) => {
                Err(Error::Unsupported(format!("a lock with permits does not support {what}")))
            }
            _ if self.policy.min_hold.is_some() => {
                Err(Error::Unsupported(format!("a lock with minHold does not support {what}")))
            }
            _ => Ok(()),
        }
    }
}

struct Promoting<'a> {
    lock: &'a Lock,
    held: &'a Held,
}

impl Goal<()> for Promoting<'_> {
    fn ask(&self, now: Instant) -> Result<(Claim, Lease)> {
        // A signal handler may have unlocked it.
        let until = self
            .held
            .hold
            .certain_until()
            .filter(|_| self.held.hold.is_wanted())
            .ok_or_else(|| self.held.loss_error(self.lock.address()))?;
        Ok((self.held.hold.claim().into_owned(), Lease::between(now, until)))
    }

    fn check_not_self_blocked(&self, host: &dyn Host) -> Result<()> {
        self.lock.check_not_self_blocked(host, Mode::Exclusive)
    }

    fn give_back(&self, (): (), _: &Claim) {
        let _ = self.held.hold.demote(self.lock.backend());
    }
}
