//! Giving a hold back to its server, also when the server does not take it at once.

use std::sync::Arc;
use std::time::Duration;

use super::hold::{Hold, repeat_after_reclaim};
use super::retrying::call_noting_failures;
use crate::backend::{Answer, Backend, Claim, Expiry, Lifetime};
use crate::clock::{ANSWER_GRACE, Deadline, Instant, Lease};
use crate::error::{Error, Result};
use crate::failure::{Cause, Failure};
use crate::net::{Backoff, Repeat};
use crate::runtime::{Eventual, sleep_until, spawn_clean_up};
use crate::token::Token;

/// The background gives up on a release when the lease ends, or else after this long.
const LONGEST_EFFORT: Duration = Duration::from_secs(3600);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// True if the server had the hold until now.
pub(super) fn release(backend: &Arc<dyn Backend>, hold: &Arc<Hold>) -> Result<bool> {
    // A hold that can be reclaimed has had no rival.
    let reclaim = || match hold.reclaim_now(&**backend, &hold.claim()) {
        // A session ends with its server, so nothing has shown a loss.
        Err(Error::Backend(failure)) if !has_lease(backend) => {
            freed_but(failure, "may have been lost before")
        }
        answer => Ok(answer == Ok(true)),
    };
    repeat_after_reclaim(|| release_stored(backend, hold), reclaim)
}

fn freed_but(failure: Failure, doubt: &str) -> Result<bool> {
    Err(Error::Backend(Failure::new(Cause::Other, format_args!("{failure}; the lock is free, but {doubt}"))))
}

/// The same, with no reclaim.
pub(super) fn release_stored(backend: &Arc<dyn Backend>, hold: &Arc<Hold>) -> Result<bool> {
    let (claim, mut unanswered) = (hold.claim(), None);
    let is_chosen = hold.token().is_chosen();
    // The swap for a fresh token finds the hold by its token on every backend.
    let is_by_chosen_token = is_chosen && (hold.grant.is_known_by_token() || hold.time_to_floor().is_some());
    let release = || give_back(backend, hold, &claim);
    // Under `minHold`, a try that was refused half way has cut the lease, which may end before the next.
    let cuts_lease = !is_chosen && hold.time_to_floor().is_some();
    let note = |failure: Failure| {
        unanswered = unanswered.take().or(Some(failure).filter(|one| one.may_have_run || cuts_lease))
    };
    let released = call_noting_failures(&**backend, Repeat::Allowed, release, note);
    match (released, unanswered) {
        // The first request may yet run, and would end a later hold with this token.
        (Ok(_), Some(first)) if is_by_chosen_token => freed_but(first, "its token is not safe to use again"),
        // The first request may be what removed it.
        (Ok(false), Some(first)) => freed_but(first, "may have been lost before"),
        (Err(error), _) if !is_chosen && has_lease(backend) => {
            spawn_clean_up(keep_releasing(backend.clone(), hold.clone()));
            Err(error)
        }
        (released, _) => released,
    }
}

/// The server may keep a key a little longer than it was certain. But a chosen token on it may
/// by now be another hold's.
pub(super) fn release_lost(backend: &Arc<dyn Backend>, hold: &Arc<Hold>) {
    if !(hold.token().is_chosen() && has_lease(backend)) && hold.time_to_floor().is_none() {
        let _ = hold.grant.release(&hold.claim(), Deadline::after(ANSWER_GRACE)).wait();
    }
}

pub(super) fn give_back<'a>(
    backend: &'a Arc<dyn Backend>,
    hold: &'a Hold,
    claim: &'a Claim,
) -> Answer<'a, bool> {
    match hold.time_to_floor() {
        None => hold.grant.release(claim, Deadline::NONE),
        Some(rest) => Eventual::later(leave_until_floor(backend, hold, claim, Lease::Finite(rest))),
    }
}

/// The lease is cut first, so that the key is freed in time even if the swap fails. The fresh token
/// then keeps a late renewal, or a `resume()`, from changing it.
///
/// A chosen token keeps its lease until the swap. Otherwise the key could expire between the two
/// requests, and the second would meet a later hold with the same token.
async fn leave_until_floor(
    backend: &Arc<dyn Backend>,
    hold: &Hold,
    claim: &Claim,
    rest: Lease,
) -> Result<bool> {
    let is_held = match claim.token.is_chosen() {
        true => hold.grant.verify(claim),
        false => hold.grant.extend(claim, Expiry::Exactly(rest), Deadline::NONE),
    };
    if !is_held.await? {
        return Ok(false);
    }
    if claim.token.is_chosen() && !hold.is_certain() {
        // Its lease is over, so the token on the key may be a later hold's.
        return Ok(true);
    }
    if let Some(rest) = hold.time_to_floor() {
        backend
            .clone()
            .resume(
                &claim.key,
                &claim.token,
                Some((&Token::generate_with_minimum(rest), Lease::Finite(rest))),
            )
            .await?;
    } else {
        hold.grant.release(claim, Deadline::NONE).await?;
    }
    Ok(true)
}

async fn keep_releasing(backend: Arc<dyn Backend>, hold: Arc<Hold>) {
    let (claim, end, mut backoff) =
        (hold.claim(), Instant::after(LONGEST_EFFORT), Backoff::up_to(LONGEST_PAUSE));
    while hold.is_certain() && !end.has_passed() {
        sleep_until(Instant::after(backoff.next_pause())).await;
        if give_back(&backend, &hold, &claim).await.is_ok() {
            return;
        }
    }
}

fn has_lease(backend: &Arc<dyn Backend>) -> bool {
    matches!(backend.lifetime(), Lifetime::Lease { .. })
}
