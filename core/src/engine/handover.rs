//! Holds that leave their owner: detached, resumed or broken.

use std::rc::Rc;
use std::sync::Arc;

use super::hold::Hold;
use super::retrying::call;
use super::{EventKind, Host, Lock, Wait};
use crate::backend::{Claim, Feature, Mode, Resumed, permits_differ};
use crate::clock::{Instant, Lease};
use crate::error::{Error, Result};
use crate::net::Repeat;
use crate::token::Token;

impl Lock {
    /// If the server cannot be reached, the hold stays with this object.
    pub fn detach(&self, host: &dyn Host, ttl: Option<f64>) -> Result<Token> {
        self.kind().require(Feature::Leases, "detach()")?;
        let lease = self.policy.lease_or_default(ttl)?;
        let held = self.held().ok_or_else(|| self.not_held())?;
        if !self.if_certain(host, |hold| hold.extend(self.backend(), lease, false))? {
            return Err(self.lost());
        }
        self.give_up(&held);
        Ok(held.hold.token().clone())
    }

    /// Leaves the lease as it is, and this object attached to the hold.
    pub fn disown(&self, host: &dyn Host) -> Result<Token> {
        self.kind().require(Feature::Leases, "disown()")?;
        let held = self.held().ok_or_else(|| self.not_held())?;
        if !self.if_certain(host, |_| Ok(true))? {
            return Err(self.lost());
        }
        self.stop_renewing(&held);
        held.attached.set(true);
        held.count.set(1);
        Ok(held.hold.token().clone())
    }

    /// As attaching and unlocking, but in one step where the backend allows.
    pub fn unlock_by_token(self: &Rc<Self>, host: &dyn Host, token: &[u8]) -> Result<bool> {
        self.kind().require(Feature::Leases, "unlockByToken()")?;
        let claim = Claim { key: self.key.clone(), token: Token::chosen(token)?, mode: self.policy.mode };
        if self.held().is_some() {
            return Err(Error::Misuse(format!("this object holds lock {}; use unlock()", self.key)));
        }
        let Some(grant) = self.backend().grant_for_release() else {
            return Ok(self.resume(host, token, true)? && self.unlock(host)?);
        };
        let hold = Hold::new(grant, claim, Instant::now(), Lease::Endless, Lease::Endless, Instant::NEVER);
        match self.release_hold(&Arc::new(hold)) {
            Ok(true) => self.report(host, EventKind::Released, None).map(|()| true),
            released => released.map_err(|error| self.report_error(host, error, None)),
        }
    }

    pub fn resume(self: &Rc<Self>, host: &dyn Host, token: &[u8], keep_token: bool) -> Result<bool> {
        self.kind().require(Feature::Leases, "resume()")?;
        let token = Token::chosen(token)?;
        if self.held().is_some() {
            return Err(Error::Misuse(format!(
                "this object already holds lock {}; unlock it before resume()",
                self.key
            )));
        }
        let limit = self.wait_limit(host, Wait::Try);
        let resumed = self.timed(host, limit, Some(host.fiber()), |waiting| {
            waiting.attempts = 1;
            let sent = limit.started;
            if !keep_token && self.kind().supports(Feature::Readers) {
                // Where holds have modes, look before the swap, so that a refusal changes nothing.
                let Some(found) = self.find(&token, None)? else {
                    return Ok(false);
                };
                self.check_same_permits(found.mode)?;
            }
            // With the same token again, every taker would win.
            let differs = |next: &Token| next.as_bytes() != token.as_bytes();
            let successor = (!keep_token)
                .then(|| Some(self.policy.next_token()).filter(differs).unwrap_or_else(Token::generate));
            let swap = successor.as_ref().map(|successor| (successor, self.policy.first_lease()));
            let Some(Resumed { grant, mode, lease }) = self.find(&token, swap)? else {
                return Ok(false);
            };
            self.check_same_permits(mode)?;
            let claim = Claim { key: self.key.clone(), token: successor.unwrap_or(token), mode };
            let hold = if keep_token {
                Hold::new(grant, claim, sent, lease, Lease::Endless, Instant::NEVER)
            } else {
                self.new_hold(grant, claim, sent, lease)
            };
            if !hold.is_certain() {
                return Ok(false);
            }
            self.take(waiting, Arc::new(hold), keep_token).map(|()| true)
        })?;
        if resumed && !keep_token {
            self.announce(host)?;
        }
        Ok(resumed)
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
        for held in
            super::registry::find(|other| other.has_same_key(self)).iter().filter_map(|other| other.held())
        {
            held.lose();
        }
        let broken = call(self.backend(), Repeat::Forbidden, || self.server.backend.force_unlock(&self.key));
        if let Some(held) = self.held() {
            // The caller ended its own hold on purpose, and may lock again.
            self.give_up(&held);
        }
        broken.map_err(|error| self.report_error(host, error, None))
    }
}
