//! Keeping leases alive, on the background thread.
//!
//! Each server has a task of its own, so a slow one cannot cost a lock on another.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_lite::FutureExt;
use parking_lot::Mutex;
use slab::Slab;

use super::hold::Hold;
use super::notes::Notes;
use crate::backend::{Backend, Renewal};
use crate::clock::{Deadline, Instant};
use crate::error::{Error, Result};
use crate::runtime::{Signal, join_all, spawn, timeout};

const IDLE_LIFE: Duration = Duration::from_secs(60);
const SHORTEST_NAP: Duration = Duration::from_millis(50);
const SHORTEST_ROUND: Duration = Duration::from_millis(20);
/// Renewals sent together. Bounds the memory of a round and the delay that it causes others.
const BATCH: usize = 64;

#[derive(Default)]
pub(super) struct Renewer {
    schedule: Mutex<Schedule>,
    is_due_sooner: Signal,
    pub notes: Arc<Notes>,
}

#[derive(Default)]
struct Schedule {
    holds: Slab<Arc<Hold>>,
    is_running: bool,
    /// When the task will look again unasked.
    wakes_at: Option<Instant>,
    /// While holds keep coming the task sleeps no longer, so the next hold like the latest needs no system call.
    nap: Duration,
    last_added: Option<Instant>,
}

impl Renewer {
    /// Returns the slot to give to `remove`. `on_start` runs if the task had to be started.
    pub fn add(
        self: &Arc<Self>,
        hold: &Arc<Hold>,
        backend: &Arc<dyn Backend>,
        on_start: impl FnOnce(),
    ) -> Result<usize> {
        let mut schedule = self.schedule.lock();
        if !schedule.is_running {
            self.start(backend.clone())?;
            on_start();
            schedule.is_running = true;
        }
        schedule.last_added = Some(hold.began);
        if let Some((due, _)) = hold.renewal_window(hold.began) {
            schedule.nap = due.since(hold.began) / 10 * 9;
            self.wake_by(&mut schedule, due);
        }
        Ok(schedule.holds.insert(hold.clone()))
    }

    pub fn remove(&self, slot: usize) {
        self.schedule.lock().holds.remove(slot);
    }

    pub fn holds(&self) -> Vec<Arc<Hold>> {
        self.schedule.lock().holds.iter().map(|(_, hold)| hold.clone()).collect()
    }

    /// Whether a renewal may be on its way.
    pub fn is_in_round(&self) -> bool {
        self.schedule.lock().wakes_at.is_some_and(|wakes_at| wakes_at.has_passed())
    }

    /// The owner has changed the lease.
    pub fn reschedule(&self, hold: &Hold) {
        if let Some((due, _)) = hold.renewal_window(Instant::now()) {
            self.wake_by(&mut self.schedule.lock(), due);
        }
    }

    fn wake_by(&self, schedule: &mut Schedule, due: Instant) {
        if schedule.wakes_at.is_some_and(|wakes_at| due < wakes_at) {
            self.is_due_sooner.raise();
            schedule.wakes_at = Some(due);
        }
    }

    fn start(self: &Arc<Self>, backend: Arc<dyn Backend>) -> Result<()> {
        let renewer = self.clone();
        let run = async move {
            while let Some(next) = renewer.renew_due(&*backend).await {
                timeout(next, renewer.is_due_sooner.filled()).await;
                renewer.is_due_sooner.take();
            }
        };
        spawn(run).map_err(|cause| Error::backend("cannot start the background thread", cause))?;
        crate::net::idle::keep_sweeping();
        Ok(())
    }

    /// One round. Returns when to run the next, or `None` if the task should end.
    pub async fn renew_due(&self, backend: &dyn Backend) -> Option<Instant> {
        let now = Instant::now();
        let mut due = Vec::new();
        let mut first_loss = Instant::NEVER;
        {
            let mut schedule = self.schedule.lock();
            if schedule.holds.is_empty()
                && schedule.last_added.is_some_and(|added| now.since(added) > IDLE_LIFE)
            {
                *schedule = Schedule::default();
                return None;
            }
            let idle =
                schedule.last_added.filter(|_| schedule.holds.is_empty()).map(|added| now.since(added));
            let mut next = now + schedule.nap.max(idle.unwrap_or_default()).clamp(SHORTEST_NAP, IDLE_LIFE);
            for (_, hold) in &schedule.holds {
                let Some((renew_at, too_late)) = hold.renewal_window(now) else { continue };
                first_loss = first_loss.min(too_late);
                next = next.min(renew_at);
                // Holds that are nearly due ride along, so that rounds stay few.
                if renew_at <= now + too_late.since(renew_at) / 16 {
                    due.push((too_late, hold.clone()));
                }
            }
            schedule.wakes_at = Some(next);
            if next > now {
                return Some(next);
            }
        }
        due.sort_by_key(|(too_late, _)| *too_late);
        // A silent server gets half of what the most urgent hold has left, which leaves time to retry.
        let end = now + (first_loss.since(now) / 2).max(SHORTEST_ROUND);
        for batch in due.chunks(BATCH).take_while(|_| !end.has_passed()) {
            renew(backend, batch, Deadline::at(end)).await;
        }
        self.notes.follow_leases();
        Some(now)
    }
}

async fn renew(backend: &dyn Backend, holds: &[(Instant, Arc<Hold>)], deadline: Deadline) {
    let sent = Instant::now();
    let pending: Vec<_> =
        holds.iter().map(|(_, hold)| (hold, hold.begin_renewal(sent), || hold.is_wanted())).collect();
    let batch: Vec<_> = pending
        .iter()
        .map(|(hold, pending, is_wanted)| Renewal {
            grant: &*hold.grant,
            claim: pending.claim.clone(),
            lease: pending.lease,
            is_wanted,
            is_attached: false,
        })
        .collect();
    // A bug that one round meets must not end the renewal of every later hold.
    let answers = AssertUnwindSafe(async { backend.renew(&batch, deadline).await }).catch_unwind().await;
    let failed =
        |_| vec![Err(Error::backend(backend.address(), "an internal error of distlock")); batch.len()];
    let finish = async |hold: &Hold, pending, answer| match answer {
        Ok(false) => match hold.reclaim(pending, deadline).await {
            // A reclaim does not move the time until which the hold is certain.
            Ok(true) => hold.renew_soon(),
            answer => hold.finish_renewal(pending, &answer),
        },
        answer => hold.finish_renewal(pending, &answer),
    };
    let answered = pending.iter().zip(answers.unwrap_or_else(failed));
    let finishing: Vec<_> =
        answered.map(|((hold, pending, _), answer)| finish(hold, pending, answer)).collect();
    let _ = AssertUnwindSafe(join_all(finishing)).catch_unwind().await;
}
