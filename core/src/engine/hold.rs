//! One granted lock, and how long it is certain. Shared with the background thread.

use std::borrow::Cow;
use std::time::Duration;

use parking_lot::Mutex;

use super::retrying::call;
use crate::backend::{Backend, Claim, Expiry, Grant, Mode};
use crate::clock::{Deadline, Instant, Lease};
use crate::error::{Error, Result};
use crate::net::Repeat;
use crate::token::Token;

pub(super) struct Hold {
    pub grant: Box<dyn Grant>,
    /// Its mode is the one that was granted. The state has the present one.
    first_claim: Claim,
    pub began: Instant,
    /// Where `maxHold` ends it.
    limit: Instant,
    state: Mutex<State>,
}

struct State {
    mode: Mode,
    /// Once this has passed it never moves again: lost is final.
    certain_until: Instant,
    /// The lease that renewals ask for.
    period: Lease,
    renew_at: Instant,
    /// With `minHold`, the key stays taken until then, whatever becomes of the hold. Without, it is `began`.
    floor: Instant,
    /// Rises around each change by the owner. A renewal that overlaps one proves nothing, as the
    /// server may have run the two in either order.
    revision: u32,
    changing: bool,
    /// A request that weakens the hold went unanswered. It may run at any later time, so nothing
    /// can make the hold longer or stronger again.
    doubted: bool,
    ended: bool,
    /// Why the latest renewal failed, until one succeeds.
    renewal_failure: Option<Box<str>>,
}

/// A renewal on its way.
pub(super) struct Pending {
    pub claim: Claim,
    pub lease: Lease,
    sent: Instant,
    revision: u32,
}

impl Hold {
    /// `period` is the lease to renew with, or `Endless` for no renewal.
    pub fn new(
        grant: Box<dyn Grant>,
        claim: Claim,
        sent: Instant,
        lease: Lease,
        period: Lease,
        limit: Instant,
    ) -> Self {
        let mut state = State {
            mode: claim.mode,
            certain_until: lease.certain_until(sent).min(limit),
            period,
            renew_at: Instant::NEVER,
            floor: sent,
            revision: 0,
            changing: false,
            doubted: false,
            ended: false,
            renewal_failure: None,
        };
        state.plan_renewal(sent, lease, limit);
        Self { grant, first_claim: claim, began: sent, limit, state: Mutex::new(state) }
    }

    pub fn token(&self) -> &Token {
        &self.first_claim.token
    }

    pub fn claim(&self) -> Cow<'_, Claim> {
        match self.mode() {
            mode if mode == self.first_claim.mode => Cow::Borrowed(&self.first_claim),
            mode => Cow::Owned(self.claim_as(mode)),
        }
    }

    fn claim_as(&self, mode: Mode) -> Claim {
        Claim { mode, ..self.first_claim.clone() }
    }

    pub fn mode(&self) -> Mode {
        self.state.lock().mode
    }

    /// `None` once it is lost.
    pub fn certain_until(&self) -> Option<Instant> {
        let state = self.state.lock();
        state.is_certain().then_some(state.certain_until)
    }

    pub fn is_certain(&self) -> bool {
        self.state.lock().is_certain()
    }

    pub fn lose(&self) {
        self.state.lock().certain_until = self.began;
    }

    /// True if it did. An answer that overlaps a change by the owner proves nothing.
    pub fn lose_unless_changed_since(&self, question: &Pending) -> bool {
        let mut state = self.state.lock();
        let is_lost = state.is_undisturbed_since(question) && !state.ended;
        if is_lost {
            state.certain_until = self.began;
        }
        is_lost
    }

    pub fn set_floor(&self, floor: Option<Instant>) {
        self.state.lock().floor = floor.unwrap_or(self.began);
    }

    /// The lease that reaches the floor from now, unless that has passed.
    pub fn lease_to_floor(&self) -> Option<Lease> {
        let floor = Some(self.state.lock().floor).filter(|floor| *floor != self.began)?;
        Some(floor.left()).filter(|left| !left.is_zero()).map(Lease::Finite)
    }

    /// Stops renewal for good. True if the hold was certain until now.
    pub fn end(&self) -> bool {
        let mut state = self.state.lock();
        state.ended = true;
        state.is_certain()
    }

    pub fn is_wanted(&self) -> bool {
        !self.state.lock().ended
    }

    pub fn renewal_failure(&self) -> Option<Box<str>> {
        self.state.lock().renewal_failure.clone()
    }

    pub fn verify(&self, backend: &dyn Backend) -> Result<bool> {
        let claim = self.claim();
        call(backend, Repeat::Allowed, || self.grant.verify(&claim))
    }

    /// Restarts the lease, within `maxHold` if `bounded`. False if the hold is lost.
    pub fn extend(&self, backend: &dyn Backend, wanted: Lease, bounded: bool) -> Result<bool> {
        let sent = Instant::now();
        let limit = if bounded { self.limit } else { Instant::NEVER };
        let lease = wanted.min(Lease::between(sent, limit));
        let lease = self.lease_to_floor().map_or(lease, |least| lease.max(least));
        let until = lease.certain_until(sent).min(limit);
        // A shorter lease counts from before it is sent.
        let shortens = self.begin_change(|state| {
            let shortens = until < state.certain_until;
            state.certain_until = state.certain_until.min(until);
            shortens
        })?;
        // An unanswered one could still shorten the lease later, so a second would prove nothing.
        let (expiry, repeat) = match shortens {
            true => (Expiry::Exactly(lease), Repeat::Forbidden),
            false => (Expiry::AtLeast(lease), Repeat::Allowed),
        };
        let claim = self.claim();
        let answer = call(backend, repeat, || self.grant.extend(&claim, expiry, Deadline::NONE));
        self.finish_change(answer, shortens, |state| {
            state.certain_until = until;
            state.renewal_failure = None;
            state.plan_renewal(sent, lease, self.limit);
        })
    }

    /// The hold counts as shared from before the request is sent.
    pub fn demote(&self, backend: &dyn Backend) -> Result<bool> {
        let claim = self.claim();
        self.begin_change(|state| state.mode = Mode::Shared)?;
        self.finish_change(call(backend, Repeat::Forbidden, || self.grant.demote(&claim)), true, |_| ())
    }

    /// Only `lease` is certain on the servers that granted the promotion.
    pub fn promoted(&self, sent: Instant, lease: Lease) {
        let mut state = self.state.lock();
        state.mode = Mode::Exclusive;
        state.revision += 1;
        state.certain_until = state.certain_until.min(lease.certain_until(sent));
        if state.renew_at != Instant::NEVER {
            state.plan_renewal(sent, lease, Instant::NEVER);
        }
    }

    pub fn check_undoubted(&self) -> Result<()> {
        if self.state.lock().doubted {
            let lock = format!("lock {} cannot change", self.first_claim.key);
            return Err(Error::backend(lock, "an earlier change went unanswered"));
        }
        Ok(())
    }

    fn begin_change<T>(&self, weaken: impl FnOnce(&mut State) -> T) -> Result<T> {
        self.check_undoubted()?;
        let mut state = self.state.lock();
        state.changing = true;
        state.revision += 1;
        Ok(weaken(&mut state))
    }

    fn finish_change(
        &self,
        answer: Result<bool>,
        weakens: bool,
        apply: impl FnOnce(&mut State),
    ) -> Result<bool> {
        let mut state = self.state.lock();
        state.changing = false;
        state.revision += 1;
        match answer {
            Ok(true) if state.is_certain() => apply(&mut state),
            Ok(_) => state.certain_until = self.began,
            Err(error) => {
                state.doubted |= weakens;
                return Err(error);
            }
        }
        Ok(state.is_certain())
    }

    /// When the next renewal is due, and when it would be too late.
    pub fn renewal_window(&self, now: Instant) -> Option<(Instant, Instant)> {
        let state = self.state.lock();
        let wanted = !state.doubted && !state.ended && state.renew_at != Instant::NEVER;
        (wanted && now < state.certain_until).then_some((state.renew_at, state.certain_until))
    }

    pub fn begin_renewal(&self, sent: Instant) -> Pending {
        let state = self.state.lock();
        let lease = state.period.min(Lease::between(sent, self.limit));
        Pending { claim: self.claim_as(state.mode), lease, sent, revision: state.revision }
    }

    pub fn finish_renewal(&self, pending: &Pending, answer: &Result<bool>) {
        let mut state = self.state.lock();
        let undisturbed = state.is_undisturbed_since(pending);
        if state.is_certain() || answer.is_err() {
            state.renewal_failure = answer.as_ref().err().map(|error| error.to_string().into());
        }
        match answer {
            _ if !state.is_certain() => (),
            Ok(true) if undisturbed => {
                state.certain_until = state.certain_until.max(pending.lease.certain_until(pending.sent));
                state.plan_renewal(pending.sent, pending.lease, self.limit);
            }
            Ok(false) if undisturbed => state.certain_until = self.began,
            _ => {
                let pause = (state.certain_until.left() / 10).clamp(SHORTEST_RETRY, LONGEST_RETRY);
                state.renew_at = state.renew_at.max(Instant::after(pause));
            }
        }
    }
}

const SHORTEST_RETRY: Duration = Duration::from_millis(2);
const LONGEST_RETRY: Duration = Duration::from_millis(250);

impl State {
    fn is_certain(&self) -> bool {
        self.certain_until == Instant::NEVER || !self.certain_until.has_passed()
    }

    fn is_undisturbed_since(&self, pending: &Pending) -> bool {
        self.revision == pending.revision && !self.changing && !self.doubted
    }

    /// Renews with two thirds of the lease left, unless the lease already reaches `limit`.
    fn plan_renewal(&mut self, sent: Instant, lease: Lease, limit: Instant) {
        self.renew_at = match (self.period, lease) {
            (Lease::Finite(period), Lease::Finite(length)) if sent + length < limit => {
                // The drift of a long extension can exceed a whole period.
                let last = period.min(length);
                Lease::Finite(length - last).certain_until(sent) + last / 3
            }
            _ => Instant::NEVER,
        };
    }
}
