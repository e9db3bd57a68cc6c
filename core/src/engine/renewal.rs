//! The thread that keeps leases alive.
//!
//! Each server has its own, so a slow one cannot cost a lock on another. It never calls the host.

use std::sync::Arc;
use std::thread::Thread;
use std::time::Duration;

use parking_lot::Mutex;
use slab::Slab;

use super::hold::Hold;
use crate::backend::{Backend, Renewal};
use crate::clock::Instant;
use crate::error::{Error, Result};

const IDLE_LIFE: Duration = Duration::from_secs(60);
const SHORTEST_NAP: Duration = Duration::from_millis(50);
const SHORTEST_ROUND: Duration = Duration::from_millis(20);
/// Renewals sent together. Bounds the memory of a round and the delay that it causes others.
const BATCH: usize = 256;

#[derive(Default)]
pub(super) struct Renewer(Mutex<Schedule>);

#[derive(Default)]
struct Schedule {
    holds: Slab<Arc<Hold>>,
    thread: Option<Thread>,
    /// When the thread will look again unasked.
    wakes_at: Option<Instant>,
    /// The thread never sleeps longer, so the next hold like the latest needs no system call.
    nap: Duration,
    last_added: Option<Instant>,
}

impl Renewer {
    /// Returns the slot to give to `remove`.
    pub fn add(self: &Arc<Self>, hold: &Arc<Hold>, backend: &Arc<dyn Backend>) -> Result<usize> {
        let mut schedule = self.0.lock();
        if schedule.thread.is_none() {
            schedule.thread = Some(self.start(backend.clone())?);
        }
        schedule.last_added = Some(hold.began);
        if let Some((due, _)) = hold.renewal_window(hold.began) {
            schedule.nap = due.since(hold.began) / 2;
            schedule.wake_by(due);
        }
        Ok(schedule.holds.insert(hold.clone()))
    }

    pub fn remove(&self, slot: usize) {
        self.0.lock().holds.remove(slot);
    }

    /// The owner has changed the lease.
    pub fn reschedule(&self, hold: &Hold) {
        if let Some((due, _)) = hold.renewal_window(Instant::now()) {
            self.0.lock().wake_by(due);
        }
    }

    fn start(self: &Arc<Self>, backend: Arc<dyn Backend>) -> Result<Thread> {
        // On a fake clock the test calls `renew_due` itself.
        #[cfg(test)]
        if crate::clock::fake::now().is_some() {
            return Ok(std::thread::current());
        }
        let renewer = self.clone();
        let run = move || {
            while let Some(next) = renewer.renew_due(&*backend) {
                std::thread::park_timeout(next.left());
            }
        };
        crate::sys::spawn("distlock-renew", run)
            .map_err(|cause| Error::backend("cannot start the renewal thread", cause))
    }

    /// One round. Returns when to run the next, or `None` if the thread should end.
    pub fn renew_due(&self, backend: &dyn Backend) -> Option<Instant> {
        let now = Instant::now();
        let mut due = Vec::new();
        let mut first_loss = Instant::NEVER;
        {
            let mut schedule = self.0.lock();
            if schedule.holds.is_empty()
                && schedule.last_added.is_some_and(|added| now.since(added) > IDLE_LIFE)
            {
                *schedule = Schedule::default();
                return None;
            }
            let mut next = now + schedule.nap.clamp(SHORTEST_NAP, IDLE_LIFE);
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
        let cutoff = now + (first_loss.since(now) / 2).max(SHORTEST_ROUND);
        for batch in due.chunks(BATCH).take_while(|_| !cutoff.has_passed()) {
            renew(backend, batch.iter().map(|(_, hold)| &**hold).collect(), cutoff);
        }
        Some(now)
    }
}

impl Schedule {
    fn wake_by(&mut self, due: Instant) {
        if let (Some(thread), Some(wakes_at)) = (&self.thread, self.wakes_at)
            && due < wakes_at
        {
            thread.unpark();
            self.wakes_at = Some(due);
        }
    }
}

fn renew(backend: &dyn Backend, holds: Vec<&Hold>, cutoff: Instant) {
    let sent = Instant::now();
    let pending: Vec<_> =
        holds.into_iter().map(|hold| (hold, hold.begin_renewal(sent), || hold.is_wanted())).collect();
    let batch: Vec<_> = pending
        .iter()
        .map(|(hold, pending, is_wanted)| Renewal {
            grant: &*hold.grant,
            claim: pending.claim.clone(),
            lease: pending.lease,
            is_wanted,
        })
        .collect();
    for ((hold, pending, _), answer) in pending.iter().zip(backend.renew(&batch, cutoff)) {
        hold.finish_renewal(pending, &answer);
    }
}
