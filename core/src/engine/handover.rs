//! Holds that leave their owner: detached, resumed or broken.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use super::held::{Held, Upkeep};
use super::hold::Hold;
use super::lock::holding;
use super::retrying::call;
use super::waiting::Waiting;
use super::{EventKind, Host, Lock, Wait, grace, release};
use crate::backend::{Claim, Feature, Mode, Resumed, permits_differ};
use crate::clock::{Instant, Lease};
use crate::error::{Error, Result};
use crate::net::Repeat;
use crate::token::Token;

/// Memcached may keep a key this much longer than the lease that it is certain of.
const UNCERTAIN_LEASE: Duration = Duration::from_secs(2);

const UNLOCK_FIRST: &str = "unlock it before resume()";

impl Lock {
    /// If the server cannot be reached, the hold stays with this object.
    pub fn detach(&self, host: &dyn Host, ttl: Option<f64>) -> Result<Token> {
        self.kind().require(Feature::Leases, "detach()")?;
        let lease = self.policy.lease_or_default(ttl)?;
        let held = self.hold_to_pass_on(host)?;
        if !self.ask(host, &held, |hold| hold.extend(self.backend(), lease, false))? {
            return Err(self.lost(&held));
        }
        let swapped = self.swap_to_keep_minimum(host, &held)?;
        self.give_up(&held);
        Ok(swapped.as_ref().unwrap_or(&held.hold).token().clone())
    }

    /// Leaves the lease as it is, and this object attached to the hold.
    pub fn disown(self: &Rc<Self>, host: &dyn Host) -> Result<Token> {
        self.kind().require(Feature::Leases, "disown()")?;
        let held = self.hold_to_pass_on(host)?;
        if !self.is_still_held(host, &held)? {
            return Err(self.lost(&held));
        }
        if let Some(swapped) = self.swap_to_keep_minimum(host, &held)? {
            swapped.keep_fence_of(&held.hold);
            self.give_up(&held);
            let (token, limit) = (swapped.token().clone(), self.wait_limit(host, Wait::Try));
            let attach = |waiting: &mut Waiting| self.take(waiting, Arc::new(swapped), true).map(|()| true);
            return self.timed(host, limit, Some(host.fiber()), attach).map(|_| token);
        }
        held.watch.take();
        held.hold.note_attached();
        held.upkeep.borrow_mut().as_mut().map(Upkeep::stop_renewing);
        held.attachments.set(held.attachments.get().saturating_add(1));
        held.count.set(1);
        Ok(held.hold.token().clone())
    }

    fn hold_to_pass_on(&self, host: &dyn Host) -> Result<Rc<Held>> {
        let held = self.require_entered(host)?;
        if self.partners(&held).is_empty() {
            return Ok(held);
        }
        Err(Error::Misuse(format!(
            "lock {} cannot be handed over while another object shares its hold",
            self.key
        )))
    }

    /// Whoever gets the token must keep what is left of `minHold`. A generated one says so, and replaces a chosen one.
    fn swap_to_keep_minimum(&self, host: &dyn Host, held: &Held) -> Result<Option<Hold>> {
        let is_said = held.hold.token().minimum_left().is_some();
        let Some(minimum) = held.hold.time_to_floor().filter(|_| !is_said) else { return Ok(None) };
        let mut swapped = None;
        let is_held = self.ask(host, held, |hold| {
            let (sent, token) = (Instant::now(), Token::generate_with_minimum(minimum));
            let left = Lease::between(sent, hold.certain_until().unwrap_or(hold.began));
            // A swap whose answer is lost may have ended the hold.
            let swap = self.find(hold.token(), Some((&token, left.max(Lease::Finite(minimum)))));
            swapped = swap.inspect_err(|_| held.lose())?.map(|Resumed { grant, mode, lease }| {
                let claim = Claim { key: self.key.clone(), token, mode };
                Hold::unrenewed(grant, claim, sent, lease)
            });
            Ok(swapped.as_ref().inspect(|hold| hold.raise_floor(sent + minimum)).is_some())
        })?;
        if is_held { Ok(swapped) } else { Err(self.lost(held)) }
    }

    /// As attaching and unlocking, but in one step where the backend allows.
    pub fn unlock_by_token(self: &Rc<Self>, host: &dyn Host, token: &[u8]) -> Result<bool> {
        self.kind().require(Feature::Leases, "unlockByToken()")?;
        let token = Token::chosen(token)?;
        self.check_vacant(host, "use unlock()")?;
        if token.minimum_left().is_some() || self.backend().grant_for_release().is_none() {
            let attached = self.take_over_after_grace(host, token, true)?.then(|| self.held()).flatten();
            return attached.map_or(Ok(false), |held| self.undo_entry(host, &held));
        }
        let claim = Claim { key: self.key.clone(), token, mode: self.policy.mode };
        let release = || {
            let Some(grant) = self.backend().grant_for_release() else { return Ok(false) };
            let hold = Hold::unrenewed(grant, claim.clone(), Instant::now(), Lease::Endless);
            release::release_stored(&self.server.backend, &Arc::new(hold))
        };
        match grace::end_hold(host, self.backend(), &self.key, release) {
            Ok(true) => self.reporter(host).event(EventKind::Released, None, None).map(|()| true),
            released => released.map_err(|error| self.reporter(host).error(error, None)),
        }
    }

    pub fn resume(self: &Rc<Self>, host: &dyn Host, token: &[u8], keep_token: bool) -> Result<bool> {
        self.kind().require(Feature::Leases, "resume()")?;
        let token = Token::chosen(token)?;
        self.check_vacant(host, UNLOCK_FIRST)?;
        match self.take_over_after_grace(host, token, keep_token)? {
            true if keep_token => Ok(true),
            true => self.announce(host).map(|()| true),
            false if host.discards_result() => {
                Err(Error::Lost(format!("lock {} cannot be resumed: no hold has that token", self.key)))
            }
            false => Ok(false),
        }
    }

    fn check_vacant(&self, host: &dyn Host, advice: &str) -> Result<()> {
        if self.held().is_none() && self.entered(host).is_none() {
            return Ok(());
        }
        Err(Error::Misuse(format!("this object already holds lock {}; {advice}", self.key)))
    }

    /// A snapshot can bring back a token that has been passed on, until its present holder has reclaimed the key.
    fn take_over_after_grace(
        self: &Rc<Self>,
        host: &dyn Host,
        token: Token,
        keep_token: bool,
    ) -> Result<bool> {
        grace::wait_out(host, self.backend(), &self.key)
            .map_err(|error| self.reporter(host).error(error, None))?;
        self.check_vacant(host, UNLOCK_FIRST)?;
        self.take_over(host, token, keep_token)
    }

    fn take_over(self: &Rc<Self>, host: &dyn Host, token: Token, keep_token: bool) -> Result<bool> {
        let limit = self.wait_limit(host, Wait::Try);
        self.timed(host, limit, Some(host.fiber()), |waiting| {
            waiting.attempts = 1;
            let (sent, mut minimum) = (limit.started, token.minimum_left());
            let mut found = None;
            // Look before a swap where that may refuse, so that a refusal changes nothing.
            if keep_token || minimum.is_some() || self.kind().supports(Feature::Readers) {
                let Some(present) = self.find(&token, None)? else { return Ok(false) };
                self.check_same_permits(present.mode)?;
                // The lease covers the minimum, so a wrong wall clock cannot make that much longer.
                let longest = present.lease.length().map_or(Duration::MAX, |left| left + UNCERTAIN_LEASE);
                minimum = minimum.map(|left| left.min(longest));
                found = Some((present, token.clone()));
            }
            if !keep_token {
                // With the same token again, every taker would win.
                let successor = Some(self.policy.token_keeping(minimum))
                    .filter(|next| next.as_bytes() != token.as_bytes())
                    .unwrap_or_else(|| self.policy.generate_token(minimum));
                let lease = self.policy.full_lease().max(Lease::Finite(minimum.unwrap_or_default()));
                found = self.find(&token, Some((&successor, lease)))?.zip(Some(successor));
            }
            let Some((Resumed { grant, mode, lease }, token)) = found else { return Ok(false) };
            self.check_same_permits(mode)?;
            let claim = Claim { key: self.key.clone(), token, mode };
            let hold = match keep_token {
                true => Hold::unrenewed(grant, claim, sent, lease),
                false => self.new_hold(grant, claim, sent, lease),
            };
            if !hold.is_certain() {
                return Ok(false);
            }
            minimum.inspect(|left| hold.raise_floor(sent + *left));
            self.take(waiting, Arc::new(hold), keep_token).map(|()| true)
        })
    }

    fn find(&self, token: &Token, successor: Option<(&Token, Lease)>) -> Result<Option<Resumed>> {
        let repeat = if successor.is_some() { Repeat::Forbidden } else { Repeat::Allowed };
        call(self.backend(), repeat, || self.server.backend.clone().resume(&self.key, token, successor))
    }

    /// A reader and a writer both belong to a plain lock, and keep their mode when resumed.
    fn check_same_permits(&self, detached: Mode) -> Result<()> {
        let permits = |mode| if let Mode::Permit(count) = mode { count } else { 1 };
        if permits(detached) == permits(self.policy.mode) {
            return Ok(());
        }
        Err(permits_differ(&self.key, self.policy.mode, permits(detached)))
    }

    /// True if there was a hold to break. One of this thread's is known as lost at once.
    pub fn force_unlock(&self, host: &dyn Host) -> Result<bool> {
        self.kind().require(Feature::Leases, "forceUnlock()")?;
        grace::end_hold(host, self.backend(), &self.key, || self.break_hold(host))
            .map_err(|error| self.reporter(host).error(error, None))
    }

    fn break_hold(&self, host: &dyn Host) -> Result<bool> {
        for (_, held) in holding().iter().filter(|(other, _)| other.has_same_key(self)) {
            held.loss_cause.get_or_init(|| "this process called forceUnlock()".to_owned().into());
            held.lose();
        }
        let broken = call(self.backend(), Repeat::Forbidden, || self.backend().force_unlock(&self.key));
        // The caller ended its own hold on purpose, and may lock again. Another fiber must still hear of it.
        for held in self.held().into_iter().chain(self.sharers.broken_under(host)) {
            if held.fiber == host.fiber() || host.has_ended(held.fiber) {
                self.give_up(&held);
            } else {
                self.vacate(&held);
                self.sharers.note_broken(held);
            }
        }
        broken
    }
}
