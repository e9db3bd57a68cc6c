//! Taking a lock again after its session has ended.
//!
//! | a new login finds | the hold is |
//! |---|---|
//! | the same epoch, or one whose grace is over | lost, since others can enter |
//! | a new epoch in its grace | taken again |
//! | a server that is down, stopping or starting | not known yet |
//! | a proxy that is down | lost, since others may reach the server |
//! | silence or a full server for as long as the grace, or any other refusal | lost |

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use super::lock::SessionLock;
use super::session::Session;
use crate::backend::Renewal;
use crate::clock::{ANSWER_GRACE, Deadline, Instant};
use crate::failure::{Cause, Failure, Outcome};
use crate::runtime::sleep_until;

const PAUSE_FOR_TURN: Duration = Duration::from_millis(2);

/// The time since a session was found to have ended.
#[derive(Clone, Copy)]
pub struct Absence {
    noticed: Instant,
    /// When the server last showed that it admits nobody.
    refused: Instant,
}

/// The owner and the background thread may both reclaim, and must not take each other for a rival.
struct Turn<'a>(&'a AtomicBool);

impl<'a> Turn<'a> {
    async fn take(is_taken: &'a AtomicBool) -> Self {
        while is_taken.swap(true, SeqCst) {
            sleep_until(Instant::after(PAUSE_FOR_TURN)).await;
        }
        Self(is_taken)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.store(false, SeqCst);
    }
}

impl SessionLock {
    pub async fn take_again(&self, request: &Renewal<'_>, deadline: Deadline) -> Outcome<bool> {
        let _turn = Turn::take(&self.is_reclaiming).await;
        let latest = self.latest();
        let ended = &latest.session;
        if ended.connection.failure().is_none() {
            return Ok(latest.may_hold(request.claim.mode));
        }
        if ended.dialect.epoch().is_none() || !(request.is_wanted)() {
            return Ok(false);
        }
        let now = Instant::now();
        let absence = *ended.absence.lock().get_or_insert(Absence { noticed: now, refused: now });
        let is_direct = ended.dialect.epoch().is_some_and(|epoch| epoch.is_direct);
        match latest.move_to_new_session(request, absence.noticed, deadline).await {
            Err(failure) if failure.cause == Cause::Unreachable && !is_direct => Ok(false),
            Err(failure) if is_restarting(ended, &failure, now) => {
                *ended.absence.lock() = Some(Absence { refused: Instant::now(), ..absence });
                Err(failure)
            }
            Err(failure) => {
                let has_time = !(absence.refused + self.client.database.settings().grace).has_passed();
                let may_pass = failure.is_of_connection() || failure.cause == Cause::RefusedForNow;
                if may_pass && has_time { Err(failure) } else { Ok(false) }
            }
            answer => answer,
        }
    }

    /// A session from before `noticed` may not yet know that its server has gone.
    async fn move_to_new_session(
        &self,
        request: &Renewal<'_>,
        noticed: Instant,
        deadline: Deadline,
    ) -> Outcome<bool> {
        let (client, mode) = (&self.client, request.claim.mode);
        let is_new = |session: &Session| session.grace.logged_in > noticed;
        let session = client.join(&self.name, self.owner, mode, is_new, deadline).await?;
        let next = self.on(session);
        let session = &next.session;
        let (ended, epoch) = (self.session.dialect.epoch(), session.dialect.epoch());
        // Two runs of a server with a coarse id differ if only the earlier had got past its grace.
        let is_same_run = ended.zip(epoch).is_some_and(|(ended, epoch)| {
            ended.id == epoch.id && !(epoch.has_coarse_id && self.session.grace.is_over())
        });
        if is_same_run || session.grace.is_over() {
            return Ok(false);
        }
        next.set_may_hold(mode, true);
        let taken = session.submit(session.dialect.try_lock(&next.name, mode));
        let sent = Instant::now();
        // Not bound by the deadline, since a try that is given up would be in the way of the next.
        if taken.get(Deadline::NONE).await??.flag() != Some(true) || !session.is_in_grace_after(sent).await? {
            return next.leave(deadline).await.map(|_| false);
        }
        Ok(self.successor.set(Box::new(next)).is_ok())
    }
}

pub fn is_restarting(ended: &Session, failure: &Failure, asked: Instant) -> bool {
    match failure.cause {
        // A slow failure is a time limit, and so silence.
        Cause::Unreachable => !(asked + ANSWER_GRACE).has_passed(),
        // A proxy in front of a server that is down accepts a connection, and closes it.
        Cause::Disconnected => true,
        _ => ended.dialect.is_starting(failure),
    }
}
