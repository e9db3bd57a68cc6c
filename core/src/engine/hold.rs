//! One granted lock, and how long it is certain. Shared with the background thread.

use std::borrow::Cow;
use std::num::NonZeroU64;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::retrying::call;
use crate::backend::{Backend, Claim, Expiry, Grant, Lifetime, Mode, NewRecord, Renewal};
use crate::clock::{Deadline, Instant, Lease};
use crate::error::{Error, Result};
use crate::net::Repeat;
use crate::token::Token;

pub(super) struct Hold {
    pub grant: Box<dyn Grant>,
    /// Its mode is the one that was granted. The terms have the present one.
    first_claim: Claim,
    pub began: Instant,
    /// Where `maxHold` ends it.
    limit: Instant,
    terms: Mutex<Terms>,
}

/// What may still change the time until which a hold is certain. That time passing ends it in every phase.
///
/// | phase | entered by | a renewal's answer counts | the background thread reclaims | the owner may change it |
/// |---|---|---|---|---|
/// | `Steady` | the grant, or an answered change | yes, unless it overlapped a change | yes | yes |
/// | `Extending` | `extend()`, while it is on its way | no | yes, as the owner may be waiting for another node | no |
/// | `Demoting` | `demote()`, while it is on its way | no | no | no |
/// | `Doubted` | a shortening or demotion that went unanswered, and so may run at any later time | no | yes | never again |
/// | `Ended` | a release or a hand-over | no | no | never again |
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Phase {
    Steady,
    Extending,
    Demoting,
    Doubted,
    Ended,
}

struct Terms {
    phase: Phase,
    mode: Mode,
    is_attached: bool,
    /// Once this has passed it never moves again: lost is final.
    certain_until: Instant,
    /// What a renewal or an extension that is on its way would make of that. Without one, it is `began`.
    asked_until: Instant,
    /// The lease that renewals ask for.
    period: Lease,
    renew_at: Instant,
    /// With `minHold`, the key stays taken until then, whatever becomes of the hold. Without, it is `began`.
    floor: Instant,
    /// Rises around each change by the owner. A renewal that overlaps one proves nothing, as the
    /// server may have run the two in either order.
    revision: u32,
    /// Drawn once for each time that it is exclusive. It is kept plus one, which halves its size.
    fence: Option<NonZeroU64>,
    /// A call of `once()` or `forget()` is under way.
    has_record_writer: bool,
    /// Why the latest renewal failed, until one succeeds.
    renewal_failure: Option<Arc<String>>,
}

/// A renewal or a look on its way.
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
        let mut terms = Terms {
            phase: Phase::Steady,
            mode: claim.mode,
            is_attached: false,
            certain_until: lease.certain_until(sent).min(limit),
            asked_until: sent,
            period,
            renew_at: Instant::NEVER,
            floor: sent,
            revision: 0,
            fence: None,
            has_record_writer: false,
            renewal_failure: None,
        };
        terms.plan_renewal(sent, lease, limit);
        Self { grant, first_claim: claim, began: sent, limit, terms: Mutex::new(terms) }
    }

    /// One that has no `maxHold` either.
    pub fn unrenewed(grant: Box<dyn Grant>, claim: Claim, sent: Instant, lease: Lease) -> Self {
        Self::new(grant, claim, sent, lease, Lease::Endless, Instant::NEVER)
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
        self.terms.lock().mode
    }

    /// `None` once it is lost.
    pub fn certain_until(&self) -> Option<Instant> {
        let terms = self.terms.lock();
        terms.is_certain().then_some(terms.certain_until)
    }

    pub fn is_certain(&self) -> bool {
        self.terms.lock().is_certain()
    }

    pub fn lose(&self) {
        self.terms.lock().certain_until = self.began;
    }

    /// An answer that overlaps a change by the owner proves nothing.
    pub fn lose_unless_changed_since(&self, question: &Pending) {
        let mut terms = self.terms.lock();
        if terms.is_unchanged_since(question) {
            terms.certain_until = self.began;
        }
    }

    /// From now on, anyone with its token may end it.
    pub fn note_attached(&self) {
        self.terms.lock().is_attached = true;
    }

    pub fn raise_floor(&self, floor: Instant) {
        let mut terms = self.terms.lock();
        terms.floor = terms.floor.max(floor);
    }

    pub fn drop_floor(&self) {
        self.terms.lock().floor = self.began;
    }

    /// `None` once the floor has passed.
    pub fn time_to_floor(&self) -> Option<Duration> {
        let floor = Some(self.terms.lock().floor).filter(|floor| *floor != self.began)?;
        Some(floor.left()).filter(|left| !left.is_zero())
    }

    /// Stops renewal for good. True if the hold was certain until now.
    pub fn end(&self) -> bool {
        let mut terms = self.terms.lock();
        terms.phase = Phase::Ended;
        terms.is_certain()
    }

    pub fn is_wanted(&self) -> bool {
        self.terms.lock().phase != Phase::Ended
    }

    pub fn renewal_failure(&self) -> Option<Arc<String>> {
        self.terms.lock().renewal_failure.clone()
    }

    pub fn verify(&self, backend: &dyn Backend) -> Result<bool> {
        let claim = self.claim();
        self.despite_forgetting(backend, &claim, || {
            call(backend, Repeat::Allowed, || self.grant.verify(&claim))
        })
    }

    pub fn fence(&self) -> Option<u64> {
        self.terms.lock().fence.map(|kept| kept.get() - 1)
    }

    /// For the same hold under another token.
    pub fn keep_fence_of(&self, earlier: &Self) {
        let fence = earlier.terms.lock().fence;
        self.terms.lock().fence = fence;
    }

    /// False if the hold is lost.
    pub fn draw_fence(&self, backend: &dyn Backend) -> Result<bool> {
        let claim = self.claim();
        self.despite_forgetting(backend, &claim, || {
            let fence = call(backend, Repeat::Allowed, || self.grant.fence(&claim))?;
            self.terms.lock().fence = fence.map(|number| NonZeroU64::MIN.saturating_add(number));
            Ok(fence.is_some())
        })
    }

    /// Returns what it was before.
    pub fn set_has_record_writer(&self, has_one: bool) -> bool {
        std::mem::replace(&mut self.terms.lock().has_record_writer, has_one)
    }

    pub fn write_record(&self, backend: &dyn Backend, record: NewRecord, repeat: Repeat) -> Result<bool> {
        let claim = self.claim();
        self.despite_forgetting(backend, &claim, || {
            call(backend, repeat, || self.grant.write_record(&claim, record))
        })
    }

    fn despite_forgetting(
        &self,
        backend: &dyn Backend,
        claim: &Claim,
        ask: impl Fn() -> Result<bool>,
    ) -> Result<bool> {
        repeat_after_reclaim(ask, || self.reclaim_now(backend, claim))
    }

    /// Blocks the owner's thread. True if the hold is held afterwards.
    pub fn reclaim_now(&self, backend: &dyn Backend, claim: &Claim) -> Result<bool> {
        let Some(request) = self.request_to_reclaim(claim, &|| true) else { return Ok(false) };
        call(backend, Repeat::Allowed, || self.grant.reclaim(&request, Deadline::NONE))
    }

    /// The same in the background, after `question` has found it gone.
    pub async fn reclaim(&self, question: &Pending, deadline: Deadline) -> Result<bool> {
        let is_wanted = || {
            let terms = self.terms.lock();
            terms.revision == question.revision && !matches!(terms.phase, Phase::Demoting | Phase::Ended)
        };
        match self.request_to_reclaim(&question.claim, &is_wanted).filter(|_| is_wanted()) {
            Some(request) => self.grant.reclaim(&request, deadline).await,
            None => Ok(false),
        }
    }

    /// Its lease keeps all that the owner has been promised, drift included, or may yet be by an answer from before
    /// the server forgot. `None` if it is lost for good.
    fn request_to_reclaim<'a>(
        &'a self,
        claim: &Claim,
        is_wanted: &'a (dyn Fn() -> bool + Sync),
    ) -> Option<Renewal<'a>> {
        let terms = self.terms.lock();
        let lease = match Lease::between(Instant::now(), terms.certain_until.max(terms.asked_until)) {
            Lease::Finite(left) => Lease::Finite((left + left / 98).max(terms.floor.left())),
            Lease::Endless => Lease::Endless,
        };
        let (grant, is_attached) = (&*self.grant, terms.is_attached);
        (terms.is_certain() && !flaw!("no-reclaim")).then(|| Renewal {
            grant,
            claim: claim.clone(),
            lease,
            is_wanted,
            is_attached,
        })
    }

    /// Restarts the lease, within `maxHold` if `bounded`. False if the hold is lost.
    pub fn extend(&self, backend: &dyn Backend, wanted: Lease, bounded: bool) -> Result<bool> {
        let sent = Instant::now();
        let limit = if bounded { self.limit } else { Instant::NEVER };
        let lease = wanted.min(Lease::between(sent, limit));
        let lease = lease.max(Lease::Finite(self.time_to_floor().unwrap_or_default()));
        let until = lease.certain_until(sent).min(limit);
        // A shorter lease counts from before it is sent.
        let shortens = self.begin_change(Phase::Extending, |terms| {
            let shortens = until < terms.certain_until;
            (terms.certain_until, terms.asked_until) = (terms.certain_until.min(until), until);
            shortens
        })?;
        // An unanswered one could still shorten the lease later, so a second would prove nothing.
        let (expiry, repeat) = match shortens {
            true => (Expiry::Exactly(lease), Repeat::Forbidden),
            false => (Expiry::AtLeast(lease), Repeat::Allowed),
        };
        let claim = self.claim();
        let extend = || call(backend, repeat, || self.grant.extend(&claim, expiry, Deadline::NONE));
        let answer = self.despite_forgetting(backend, &claim, extend);
        self.finish_change(answer, shortens, |terms| {
            terms.certain_until = until;
            terms.renewal_failure = None;
            terms.plan_renewal(sent, lease, self.limit);
        })
    }

    /// The hold counts as shared from before the request is sent.
    pub fn demote(&self, backend: &dyn Backend) -> Result<bool> {
        let claim = self.claim();
        // Another writer may come before the next promotion.
        self.begin_change(Phase::Demoting, |terms| (terms.mode, terms.fence) = (Mode::Shared, None))?;
        let demote = || call(backend, Repeat::Forbidden, || self.grant.demote(&claim));
        // Some nodes of a quorum may have demoted it, and would deny an exclusive hold. A session has one server.
        let is_leased = matches!(backend.lifetime(), Lifetime::Lease { .. });
        let reclaimed = self.claim_as(if is_leased { Mode::Shared } else { claim.mode });
        self.finish_change(self.despite_forgetting(backend, &reclaimed, demote), true, |_| ())
    }

    /// Only `lease` is certain on the servers that granted the promotion.
    pub fn promoted(&self, sent: Instant, lease: Lease) {
        let mut terms = self.terms.lock();
        terms.mode = Mode::Exclusive;
        terms.revision += 1;
        terms.certain_until = terms.certain_until.min(lease.certain_until(sent));
        if terms.renew_at != Instant::NEVER {
            terms.plan_renewal(sent, lease, Instant::NEVER);
        }
    }

    pub fn check_undoubted(&self) -> Result<()> {
        if self.terms.lock().phase == Phase::Doubted {
            let lock = format!("lock {} cannot change", self.first_claim.key);
            return Err(Error::backend(lock, "an earlier change went unanswered"));
        }
        Ok(())
    }

    fn begin_change<T>(&self, phase: Phase, weaken: impl FnOnce(&mut Terms) -> T) -> Result<T> {
        self.check_undoubted()?;
        let mut terms = self.terms.lock();
        terms.pass(phase);
        Ok(weaken(&mut terms))
    }

    fn finish_change(
        &self,
        answer: Result<bool>,
        weakens: bool,
        apply: impl FnOnce(&mut Terms),
    ) -> Result<bool> {
        let mut terms = self.terms.lock();
        terms.asked_until = self.began;
        terms.pass(if answer.is_err() && weakens { Phase::Doubted } else { Phase::Steady });
        match answer {
            Ok(true) if terms.is_certain() => apply(&mut terms),
            Ok(_) => terms.certain_until = self.began,
            Err(error) => return Err(error),
        }
        Ok(terms.is_certain())
    }

    /// When the next renewal is due, and when it would be too late.
    pub fn renewal_window(&self, now: Instant) -> Option<(Instant, Instant)> {
        let terms = self.terms.lock();
        let wanted =
            !matches!(terms.phase, Phase::Doubted | Phase::Ended) && terms.renew_at != Instant::NEVER;
        (wanted && now < terms.certain_until).then_some((terms.renew_at, terms.certain_until))
    }

    pub fn begin_look(&self, sent: Instant) -> Pending {
        let terms = self.terms.lock();
        let lease = terms.period.min(Lease::between(sent, self.limit));
        Pending { claim: self.claim_as(terms.mode), lease, sent, revision: terms.revision }
    }

    pub fn begin_renewal(&self, sent: Instant) -> Pending {
        let pending = self.begin_look(sent);
        let mut terms = self.terms.lock();
        if terms.may_count(&pending) {
            terms.asked_until = pending.lease.certain_until(sent);
        }
        pending
    }

    pub fn finish_renewal(&self, pending: &Pending, answer: &Result<bool>) {
        let mut terms = self.terms.lock();
        let undisturbed = terms.may_count(pending);
        if undisturbed {
            terms.asked_until = self.began;
        }
        if terms.is_certain() || answer.is_err() {
            terms.renewal_failure = answer.as_ref().err().map(|error| error.to_string().into());
        }
        match answer {
            _ if !terms.is_certain() => (),
            Ok(true) if undisturbed => {
                let sent = if flaw!("lease-from-reply") { Instant::now() } else { pending.sent };
                terms.certain_until = terms.certain_until.max(pending.lease.certain_until(sent));
                terms.plan_renewal(pending.sent, pending.lease, self.limit);
            }
            Ok(false) if undisturbed => terms.certain_until = self.began,
            Err(_) if flaw!("no-second-renewal") => terms.renew_at = Instant::NEVER,
            _ => terms.renew_soon(),
        }
    }

    /// After a renewal that found it gone, and a reclaim.
    pub fn renew_soon(&self) {
        self.terms.lock().renew_soon();
    }
}

/// Runs one of the owner's calls, and again whenever that finds the hold gone and it can be reclaimed.
pub(super) fn repeat_after_reclaim(
    mut ask: impl FnMut() -> Result<bool>,
    reclaim: impl Fn() -> Result<bool>,
) -> Result<bool> {
    for _ in 0..MAX_RECLAIMS {
        if ask()? {
            return Ok(true);
        }
        if !reclaim()? {
            break;
        }
    }
    Ok(false)
}

/// A server that forgets this often during one call has lost the hold.
const MAX_RECLAIMS: u32 = 16;
const SHORTEST_RETRY: Duration = Duration::from_millis(2);
const LONGEST_RETRY: Duration = Duration::from_millis(250);

impl Terms {
    fn is_certain(&self) -> bool {
        self.certain_until == Instant::NEVER || !self.certain_until.has_passed()
    }

    /// A doubted hold counts: its terms already allow for the change that may still run.
    fn is_unchanged_since(&self, pending: &Pending) -> bool {
        self.revision == pending.revision && matches!(self.phase, Phase::Steady | Phase::Doubted)
    }

    fn may_count(&self, renewal: &Pending) -> bool {
        self.revision == renewal.revision && self.phase == Phase::Steady
    }

    fn renew_soon(&mut self) {
        let pause = (self.certain_until.left() / 10).clamp(SHORTEST_RETRY, LONGEST_RETRY);
        self.renew_at = self.renew_at.max(Instant::after(pause));
    }

    fn pass(&mut self, to: Phase) {
        self.revision += 1;
        if self.phase != Phase::Ended {
            self.phase = to;
        }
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
