//! Taking a lock: re-entry, deadlock with oneself, and what a wait ends in.

use std::rc::Rc;
use std::time::Duration;

use super::hold::Hold;
use super::waiting::{Goal, Patience, Waiting, Won};
use super::{EventKind, Host, Lock, Wait, registry};
use crate::backend::{Claim, Contender, Grant, Mode};
use crate::clock::{Instant, Lease};
use crate::error::{Error, Result};

impl Lock {
    /// False only if a wait that was given ran out.
    pub fn lock(self: &Rc<Self>, host: &dyn Host, wait: Wait) -> Result<bool> {
        self.lock_as(host, self.policy.mode, wait)
    }

    pub(super) fn lock_as(self: &Rc<Self>, host: &dyn Host, mode: Mode, wait: Wait) -> Result<bool> {
        let patience = self.patience(host, wait);
        Ok(self.acquire(host, mode, patience)? || self.ran_out(host, patience, wait == Wait::Unstated)?)
    }

    pub(super) fn patience(&self, host: &dyn Host, wait: Wait) -> Patience {
        Patience::new(wait, self.policy.retry_limit, host)
    }

    /// False if the time ran out; the caller then owes a call to `ran_out`.
    pub(super) fn acquire(self: &Rc<Self>, host: &dyn Host, mode: Mode, patience: Patience) -> Result<bool> {
        if let Some(held) = self.held()
            && held.fiber == host.fiber()
        {
            if held.hold.mode() == Mode::Shared && mode != Mode::Shared {
                return Err(Error::Misuse(format!(
                    "lock {} is held shared; use promote() to make it exclusive",
                    self.key
                )));
            }
            if !self.if_certain(host, |_| Ok(true))? {
                return Err(self.lost());
            }
            held.count.set(held.count.get().saturating_add(1));
            return Ok(true);
        }
        let acquired = self.timed(host, patience, |waiting| {
            Ok(self.outwait_other_fiber(waiting)? && self.win(waiting, mode)?)
        })?;
        if acquired {
            self.announce(host)?;
        }
        Ok(acquired)
    }

    /// Runs a wait, and keeps its figures.
    pub(super) fn timed(
        &self,
        host: &dyn Host,
        patience: Patience,
        wait: impl FnOnce(&mut Waiting) -> Result<bool>,
    ) -> Result<bool> {
        if self.is_waiting.replace(true) {
            return Err(Error::Misuse(format!("this object is already waiting for lock {}", self.key)));
        }
        let mut waiting = Waiting::new(host, &self.policy, patience, self.list(host, patience));
        let outcome = wait(&mut waiting);
        self.is_waiting.set(false);
        self.waited.set(Instant::now().since(patience.started));
        self.attempts.set(waiting.attempts);
        self.was_shed.set(waiting.listing.was_shed());
        drop(waiting);
        outcome.map_err(|error| self.report_error(host, error, None))
    }

    /// Tells the listener of a new hold. If it throws, the caller never learns of the hold: release it.
    pub(super) fn announce(&self, host: &dyn Host) -> Result<()> {
        self.report(host, EventKind::Acquired, None).inspect_err(|_| self.abandon(host))
    }

    /// No fiber runs while this one waits, so only a signal handler can free the object.
    fn outwait_other_fiber(&self, waiting: &mut Waiting) -> Result<bool> {
        while self.held().is_some() {
            if waiting.patience.open_ended {
                return Err(Error::Deadlock(format!(
                    "lock {} is held by another fiber of this thread, which cannot run while this one waits",
                    self.key
                )));
            }
            if waiting.patience.deadline.has_passed() || !waiting.listing.wait() {
                return Ok(false);
            }
            waiting.sleep(
                waiting.patience.deadline.min(Instant::after(self.policy.retry_interval)),
                |until| {
                    crate::net::poll(&[], until);
                    Ok(false)
                },
            )?;
        }
        Ok(true)
    }

    fn win(self: &Rc<Self>, waiting: &mut Waiting, mode: Mode) -> Result<bool> {
        let mut was_late = false;
        while let Some(Won { prize, claim, lease, sent }) = waiting.run(&Acquiring { lock: self, mode })? {
            let hold = self.new_hold(prize, claim, sent, lease);
            if hold.is_certain() {
                return self.take(waiting, hold, false).map(|()| true);
            }
            // Once may be a pause of this process; twice means a lease too short for the server.
            self.release_lost(&hold);
            if std::mem::replace(&mut was_late, true) {
                return Err(Error::backend(
                    self.address(),
                    "the lease ran out before the grant arrived; use a longer ttl",
                ));
            }
        }
        Ok(false)
    }

    pub(super) fn new_hold(&self, grant: Box<dyn Grant>, claim: Claim, sent: Instant, lease: Lease) -> Hold {
        let period = if self.policy.renew { self.policy.lease } else { Lease::Endless };
        let limit = sent + self.policy.max_hold.unwrap_or(Duration::MAX);
        Hold::new(grant, claim, sent, lease, period, limit)
    }

    /// Reports a wait that ran out. Returns false, or a timeout error if the caller `must_fail`.
    pub(super) fn ran_out(&self, host: &dyn Host, patience: Patience, must_fail: bool) -> Result<bool> {
        if patience.wait == Wait::Try {
            return self.report(host, EventKind::Busy, None).map(|()| false);
        }
        let was_shed = self.was_shed.get();
        let kind = if was_shed && self.policy.reports_shed { EventKind::Shed } else { EventKind::Timeout };
        let reported = self.report(host, kind, None);
        self.was_shed.set(false);
        reported?;
        let error = must_fail.then(|| self.wait_failure(was_shed));
        host.timed_out(self)?;
        error.map_or(Ok(false), Err)
    }

    /// Fails if holds of this thread alone keep `mode` from being granted.
    pub(super) fn check_not_self_blocked(&self, mode: Mode) -> Result<()> {
        let others = registry::find(|other| !std::ptr::eq(other, self) && other.has_same_key(self));
        let is_live = |hold: &Hold| hold.is_certain() && hold.grant.verify(&hold.claim()) != Ok(false);
        let own = others.iter().filter_map(|other| other.held()).filter(|held| is_live(&held.hold)).count();
        let room = if let Mode::Permit(permits) = mode { permits as usize } else { 1 };
        if own < room {
            return Ok(());
        }
        Err(Error::Deadlock(format!(
            "lock {} is held by this thread through another object, so this wait would never end",
            self.key
        )))
    }
}

struct Acquiring<'a> {
    lock: &'a Lock,
    mode: Mode,
}

impl Goal<'static, Box<dyn Grant>> for Acquiring<'_> {
    fn contender(&self) -> Result<Box<dyn Contender<Box<dyn Grant>>>> {
        Ok(self.lock.server.backend.clone().contend())
    }

    fn ask(&self, _now: Instant) -> Result<(Claim, Lease)> {
        let policy = &self.lock.policy;
        Ok((
            Claim { key: self.lock.key.clone(), token: policy.next_token(), mode: self.mode },
            policy.first_lease(),
        ))
    }

    fn check_not_self_blocked(&self) -> Result<()> {
        self.lock.check_not_self_blocked(self.mode)
    }
}
