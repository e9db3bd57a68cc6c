//! A process that a signal is ending cuts its renewed leases short, so that others need not wait them out.
//!
//! It does not release them: a query that the program sent under the lock may still be running.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::exit;
use super::hold::Hold;
use super::renewal::Renewer;
use crate::backend::Expiry;
use crate::clock::{Deadline, Instant, Lease};
use crate::runtime::{join_all, set_last_task, sleep_until, start_last_task, timeout};
use crate::sys::fatal_signal;

const LAST_LEASE: Duration = Duration::from_secs(2);
/// How long a call that is under way may take to end. It may yet acquire, extend or detach a hold.
const LAST_CALL: Duration = Duration::from_millis(30);
const LOOK_INTERVAL: Duration = Duration::from_millis(1);

static CATCH_SIGNALS: OnceLock<fn()> = OnceLock::new();

/// `catch_signals` is called for each renewed lease, and routes the signals to [`fatal_signal::handle`].
pub fn cut_leases_at_signal(catch_signals: fn()) {
    CATCH_SIGNALS.get_or_init(|| {
        set_last_task(|| Box::pin(cut_and_finish()));
        fatal_signal::set_up(start_last_task);
        catch_signals
    });
}

/// Call it once the background thread has a lease to renew.
pub(super) fn expect_signal() {
    if let Some(catch_signals) = CATCH_SIGNALS.get().filter(|_| fatal_signal::prepare()) {
        catch_signals();
    }
}

async fn cut_and_finish() {
    /// The process must end even if this task panics.
    struct Finish;
    impl Drop for Finish {
        fn drop(&mut self) {
            fatal_signal::finish();
        }
    }
    let (_finish, end) = (Finish, Instant::after(fatal_signal::LONGEST_DELAY));
    timeout(Instant::after(LAST_CALL), until(fatal_signal::has_program_stopped)).await;
    timeout(end, join_all(exit::watched().into_iter().map(|(renewer, _)| cut_all(renewer)))).await;
}

async fn cut_all(renewer: Arc<Renewer>) {
    let mut holds = renewer.holds();
    holds.retain(|hold| hold.is_wanted() && hold.end());
    let overlaps_renewal = renewer.is_in_round();
    join_all(holds.iter().map(|hold| cut(hold))).await;
    if overlaps_renewal {
        // The server may have run the renewal last.
        until(|| !renewer.is_in_round()).await;
        join_all(holds.iter().map(|hold| cut(hold))).await;
    }
}

async fn cut(hold: &Hold) {
    let claim = hold.claim();
    // A request that waits for a silent server could meet a later hold with the same token.
    if claim.token.is_chosen() && !matches!(hold.grant.verify(&claim).await, Ok(true)) {
        return;
    }
    // A lock that is stored with no expiry is meant to outlast its process.
    if let Some(until) = hold.certain_until().filter(|until| *until != Instant::NEVER) {
        let lease = until.left().min(LAST_LEASE).max(hold.time_to_floor().unwrap_or_default());
        let _ = hold.grant.extend(&claim, Expiry::Exactly(Lease::Finite(lease)), Deadline::NONE).await;
    }
}

async fn until(condition: impl Fn() -> bool) {
    while !condition() {
        sleep_until(Instant::after(LOOK_INTERVAL)).await;
    }
}
