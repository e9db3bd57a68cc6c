//! Taking a lock: re-entry, deadlock with oneself, and what a wait ends in.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use super::fiber_queue::Turn;
use super::held::Held;
use super::hold::Hold;
use super::lock::holding;
use super::reporter::{LatestWait, describe};
use super::sleep::LONGEST_SUSPENSION;
use super::wait_limit::WaitLimit;
use super::waiting::{Goal, Waiting, Won};
use super::{EventKind, Host, Lock, Wait, registry, release};
use crate::backend::{Claim, Contender, Grant, Lifetime, Mode};
use crate::clock::{Deadline, Instant, Lease};
use crate::error::{Error, Result};
use crate::runtime::{Eventual, timeout};

const SHARING_HINT: &str = "; to let two objects share a hold, give both reentrant: true";

type Contend<'a> = &'a dyn Fn() -> Box<dyn Contender<Box<dyn Grant>>>;

impl Lock {
    /// False only if a wait that was given ran out.
    pub fn lock(self: &Rc<Self>, host: &dyn Host, wait: Wait) -> Result<bool> {
        self.lock_as(host, self.policy.mode, wait)
    }

    pub(super) fn lock_as(self: &Rc<Self>, host: &dyn Host, mode: Mode, wait: Wait) -> Result<bool> {
        let limit = self.wait_limit(host, wait);
        Ok(self.acquire(host, mode, limit)? || self.ran_out(host, limit, wait == Wait::Unstated)?)
    }

    pub(super) fn wait_limit(&self, host: &dyn Host, wait: Wait) -> WaitLimit {
        WaitLimit::new(wait, self.policy.retry_limit, host)
    }

    /// False if the time ran out; the caller then owes a call to `ran_out`.
    pub(super) fn acquire(self: &Rc<Self>, host: &dyn Host, mode: Mode, limit: WaitLimit) -> Result<bool> {
        self.acquire_with(host, mode, limit, &|| self.server.backend.clone().contend())
    }

    /// The same through a contender of the caller's, which may also end the wait as needless.
    pub(super) fn acquire_with(
        self: &Rc<Self>,
        host: &dyn Host,
        mode: Mode,
        limit: WaitLimit,
        contend: Contend,
    ) -> Result<bool> {
        let fiber = host.fiber();
        if let Some(held) = self.entered(host).filter(|held| held.fiber == fiber) {
            self.check_reentry(host, &held, mode)?;
            held.count.set(held.count.get().saturating_add(1));
            return Ok(true);
        }
        if let Some((other, held)) = self.hold_to_join(fiber) {
            other.check_reentry(host, &held, mode)?;
            // The listener may have used either object meanwhile.
            if other.is_present(&held) && self.held().is_none() {
                return self.join(host, &held).map(|()| true);
            }
        }
        let acquired = self.timed(host, limit, Some(fiber), |waiting| self.win(waiting, mode, contend))?;
        if acquired {
            self.announce(host)?;
        }
        Ok(acquired)
    }

    fn check_reentry(&self, host: &dyn Host, held: &Held, mode: Mode) -> Result<()> {
        if held.hold.mode() == Mode::Shared && mode != Mode::Shared {
            let key = &self.key;
            return Err(Error::Misuse(format!(
                "lock {key} is held shared; use promote() to make it exclusive"
            )));
        }
        if flaw!("disowned-re-entry") && held.is_attached() || self.is_still_held(host, held)? {
            Ok(())
        } else {
            Err(self.lost(held))
        }
    }

    /// The hold that another reentrant object of this fiber has on the key.
    fn hold_to_join(&self, fiber: u64) -> Option<(Rc<Self>, Rc<Held>)> {
        let all = if self.policy.reentrant { holding() } else { Vec::new() };
        all.into_iter().find(|(other, held)| {
            (other.policy.reentrant, other.policy.mode, held.fiber) == (true, self.policy.mode, fiber)
                && other.has_same_key(self)
                && !held.is_attached()
        })
    }

    /// Says so in a timeout's message if the caller itself is in the way.
    fn blame_own_hold(&self, host: &dyn Host, failure: Error) -> Error {
        let is_own = |(other, held): &(Rc<Self>, Rc<Held>)| {
            other.has_same_key(self)
                && held.fiber == host.fiber()
                && !held.is_attached()
                && held.hold.is_certain()
        };
        match failure {
            Error::Timeout(text) if holding().iter().any(is_own) => Error::Timeout(format!(
                "{text}; this request holds it itself, through another object{SHARING_HINT}"
            )),
            other => other,
        }
    }

    /// Runs a wait, and keeps its figures. Each `fiber` may have one under way; a promotion has none.
    pub(super) fn timed(
        &self,
        host: &dyn Host,
        limit: WaitLimit,
        fiber: Option<u64>,
        wait: impl FnOnce(&mut Waiting) -> Result<bool>,
    ) -> Result<bool> {
        if !registry::begin_wait(self.identity(), fiber) {
            return Err(Error::Misuse(format!("this object is already waiting for lock {}", self.key)));
        }
        let caller = fiber.unwrap_or_else(|| host.fiber());
        let activity = self.reporter(host).begin_activity(caller, limit);
        let mut waiting = Waiting::new(host, &self.policy, self.backend(), limit, caller, activity);
        let outcome = wait(&mut waiting);
        registry::end_wait(self.identity(), fiber);
        self.sharers.note_attempt(caller, registry::next_sequence());
        self.latest_wait.set(LatestWait {
            nanos: Instant::now().as_nanos().saturating_sub(limit.started.as_nanos()),
            attempts: waiting.attempts,
            was_shed: waiting.activity.was_shed(),
        });
        drop(waiting);
        outcome.map_err(|error| self.reporter(host).error(error, None))
    }

    /// Tells the listener of a new hold. If it throws, the caller never learns of the hold: release it.
    pub(super) fn announce(&self, host: &dyn Host) -> Result<()> {
        self.reporter(host).event(EventKind::Acquired, None, None).inspect_err(|_| {
            self.waive_minimum();
            self.held().inspect(|held| self.release_unasked(host, held));
        })
    }

    /// The caller will never learn of the entry that was just made, so `minHold` does not apply to it.
    pub(super) fn waive_minimum(&self) {
        if let Some(held) = self.held().filter(|held| held.count.get() == 1) {
            held.hold.drop_floor();
        }
    }

    fn win(self: &Rc<Self>, waiting: &mut Waiting, mode: Mode, contend: Contend) -> Result<bool> {
        let goal = Acquiring { lock: self, mode };
        let may_suspend = waiting.host.can_suspend();
        if may_suspend {
            self.await_turn(waiting, &goal)?;
        }
        let mut was_late = false;
        while self.outwait_other_fiber(waiting)? {
            let mut contender = contend();
            // A suspended fiber may not run for long, and would keep the lock from everyone meanwhile.
            if !may_suspend && self.policy.suits_direct_hand_over() {
                contender.allow_direct_hand_over();
            }
            let won = waiting.run(&goal, contender, may_suspend)?;
            let Some(Won { prize, claim, lease, sent }) = won else { break };
            let hold = Arc::new(self.new_hold(prize, claim, sent, lease));
            if self.held().is_some() {
                // Another fiber got there first, as a second reader can, and an object has one hold.
                release::release(&self.server.backend, &hold)?;
            } else if hold.is_certain() && self.reach_full_lease(&hold)? {
                return self.take(waiting, hold, false).map(|()| true);
            } else {
                // Once may be a pause of this process; twice means a lease too short for the server.
                release::release_lost(&self.server.backend, &hold);
                if std::mem::replace(&mut was_late, true) {
                    let cause = "the lease ran out before the grant arrived; use a longer ttl";
                    return Err(Error::backend(self.address(), cause));
                }
            }
        }
        Ok(false)
    }

    /// Follows a first lease that was kept short. False if the hold is lost.
    fn reach_full_lease(&self, hold: &Arc<Hold>) -> Result<bool> {
        let full = self.policy.full_lease();
        if self.policy.first_lease() == full {
            return Ok(true);
        }
        self.policy.min_hold.inspect(|least| hold.raise_floor(Instant::after(*least)));
        hold.extend(self.backend(), full, true).inspect_err(|_| {
            hold.drop_floor();
            let _ = release::release(&self.server.backend, hold);
        })
    }

    /// Waits behind the other fibers of this thread that want the key. One whose time runs out there
    /// still makes an attempt, so that an outage never looks like a busy lock.
    fn await_turn(&self, waiting: &mut Waiting, goal: &Acquiring) -> Result<()> {
        if !waiting.limit.is_one_attempt() {
            let turn = Turn::to_wait(self.id, self.identity(), goal.mode);
            // Finding another fiber in the way is an attempt that found the lock busy.
            waiting.attempts = u32::from(!turn.has_come() || self.held().is_some());
            if !turn.has_come() && waiting.limit.open_ended {
                goal.check_not_self_blocked(waiting.host)?;
            }
            if (turn.has_come() || waiting.activity.wait())
                && waiting.await_turn(turn, waiting.limit.deadline)?
            {
                return Ok(());
            }
        }
        if matches!(self.policy.lifetime, Lifetime::Session { .. }) {
            waiting.await_turn(Turn::to_try(self.id), Instant::after(self.server.backend.timeout()))?;
        }
        Ok(())
    }

    /// Unless the wait can be suspended, only a signal handler can free the object.
    fn outwait_other_fiber(&self, waiting: &mut Waiting) -> Result<bool> {
        while self.held().is_some() {
            if waiting.limit.open_ended && !waiting.host.can_suspend() {
                return Err(Error::Deadlock(format!(
                    "lock {} is held by another fiber of this thread, which cannot run while this one waits; \
                     under an event loop, call DistLock\\suspendWith() first",
                    self.key
                )));
            }
            if waiting.limit.deadline.has_passed() || !waiting.activity.wait() {
                return Ok(false);
            }
            // A hold that is lost keeps its object busy, but not the key.
            if self.remaining() == Some(Duration::ZERO) {
                waiting.step_aside();
            }
            let next_look = waiting.limit.deadline.min(Instant::after(LONGEST_SUSPENSION));
            let freed = self.freed.get_or_init(Box::default);
            freed.take();
            waiting.sleep(Eventual::later(timeout(next_look, freed.filled())))?;
        }
        Ok(true)
    }

    pub(super) fn new_hold(&self, grant: Box<dyn Grant>, claim: Claim, sent: Instant, lease: Lease) -> Hold {
        let period = if self.policy.renew { self.policy.lease } else { Lease::Endless };
        let limit = sent + self.policy.max_hold.unwrap_or(Duration::MAX);
        Hold::new(grant, claim, sent, lease, period, limit)
    }

    /// Reports a wait that ran out. Returns false, or an error if the caller `must_fail` or would not see that.
    pub(super) fn ran_out(&self, host: &dyn Host, limit: WaitLimit, must_fail: bool) -> Result<bool> {
        let reporter = self.reporter(host);
        let kind = match limit.wait {
            Wait::Try => EventKind::Busy,
            _ if reporter.wait.was_shed && self.policy.reports_shed => EventKind::Shed,
            _ => EventKind::Timeout,
        };
        reporter.event(kind, None, None)?;
        let error = (must_fail || host.discards_result())
            .then(|| self.blame_own_hold(host, reporter.wait_failure(|| self.holder(host))));
        if limit.wait != Wait::Try {
            host.timed_out(self.identity())?;
        }
        error.map_or(Ok(false), Err)
    }

    /// Fails if holds that cannot end during the wait alone keep `mode` from being granted.
    pub(super) fn check_not_self_blocked(&self, host: &dyn Host, mode: Mode) -> Result<()> {
        // A local hold whose file is deleted still keeps others out.
        let is_live = |hold: &Hold| {
            self.policy.lifetime == Lifetime::Process
                || (hold.is_certain() && hold.verify(self.backend()) != Ok(false))
        };
        let is_stuck = |(other, held): &&(Rc<Self>, Rc<Held>)| {
            other.identity() != self.identity()
                && other.has_same_key(self)
                && !held.is_attached()
                && (held.fiber == host.fiber() || !host.can_suspend())
                && is_live(&held.hold)
        };
        let own = holding().iter().filter(is_stuck).count();
        let room = if let Mode::Permit(permits) = mode { permits as usize } else { 1 };
        if own < room {
            return Ok(());
        }
        Err(Error::Deadlock(format!(
            "lock {} is held by this thread through another object, so this wait would never end{}{SHARING_HINT}",
            self.key,
            describe(self.holder(host).ok().flatten())
        )))
    }
}

struct Acquiring<'a> {
    lock: &'a Lock,
    mode: Mode,
}

impl Goal<Box<dyn Grant>> for Acquiring<'_> {
    fn ask(&self, _now: Instant) -> Result<(Claim, Lease)> {
        let policy = &self.lock.policy;
        Ok((
            Claim { key: self.lock.key.clone(), token: policy.token_keeping(None), mode: self.mode },
            policy.first_lease(),
        ))
    }

    fn check_not_self_blocked(&self, host: &dyn Host) -> Result<()> {
        self.lock.check_not_self_blocked(host, self.mode)
    }

    fn discard(grant: Box<dyn Grant>, claim: &Claim) {
        let _ = grant.release(claim, Deadline::NONE).wait();
    }
}
