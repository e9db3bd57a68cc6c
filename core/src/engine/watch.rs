//! Telling a busy thread that one of its holds is lost.
//!
//! The background thread finds the loss and raises the thread's [`Interrupt`]. The thread then deals with
//! the `UntoldLoss` at a point where the program's code may run.

use std::cell::{Cell, OnceCell};
use std::future::pending;
use std::iter::repeat_n;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures_lite::FutureExt;

use super::Interrupt;
use super::hold::Hold;
use crate::backend::{Backend, Lifetime, Renewal};
use crate::clock::{Deadline, Instant};
use crate::error::{Error, Result};
use crate::runtime::{Signal, on_helper_thread, sleep_until, spawn, timeout};
use crate::sys::without_fork;

const BETWEEN_CHECKS: Duration = Duration::from_millis(400);
/// The thread may be unable to act on an interrupt, so it is raised until the thread has. The first come
/// quickly, since a loop may be able to act in only a small part of each round.
const BETWEEN_INTERRUPTS: [(Duration, usize); 2] =
    [(Duration::from_millis(1), 1000), (Duration::from_millis(20), usize::MAX)];

/// The owner's side. Dropping it ends the watch.
pub(super) struct Watch {
    shared: Arc<Shared>,
    /// When the owner's thread first looked at the loss.
    pub first_seen: OnceCell<Instant>,
    pub is_announced: Cell<bool>,
}

struct Shared {
    /// Weak, so that a file or a session is freed when its owner is done with it.
    hold: Weak<Hold>,
    backend: Arc<dyn Backend>,
    interrupt: Arc<dyn Interrupt>,
    has_changed: Signal,
    is_over: AtomicBool,
}

impl Watch {
    pub fn start(hold: &Arc<Hold>, backend: Arc<dyn Backend>, interrupt: Arc<dyn Interrupt>) -> Result<Self> {
        let (has_changed, is_over) = Default::default();
        let shared =
            Arc::new(Shared { hold: Arc::downgrade(hold), backend, interrupt, has_changed, is_over });
        spawn(shared.clone().run())
            .map_err(|why| Error::backend("cannot start the background thread", why))?;
        Ok(Self { shared, first_seen: OnceCell::new(), is_announced: Cell::new(false) })
    }

    /// The hold may be lost, or its lease shorter.
    pub fn look_again(&self) {
        self.shared.has_changed.raise();
    }

    /// For a loss that the owner's thread has found, so that nothing runs on past it.
    pub fn interrupt_now(&self) {
        self.shared.interrupt.raise();
        self.look_again();
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.shared.is_over.store(true, SeqCst);
        self.look_again();
    }
}

impl Shared {
    async fn run(self: Arc<Self>) {
        self.await_uncertainty().or(self.keep_checking()).await;
        let mut pauses = BETWEEN_INTERRUPTS.into_iter().flat_map(|(pause, times)| repeat_n(pause, times));
        while let Some(pause) = pauses.next().filter(|_| !self.is_over.load(SeqCst)) {
            self.interrupt.raise();
            self.await_change(Instant::after(pause)).await;
        }
    }

    async fn await_uncertainty(&self) {
        while let Some(until) = self.hold.upgrade().and_then(|hold| hold.certain_until())
            && !self.is_over.load(SeqCst)
        {
            self.await_change(until).await;
        }
    }

    async fn await_change(&self, until: Instant) {
        timeout(until, self.has_changed.filled()).await;
        self.has_changed.take();
    }

    /// Ends when the backend no longer has the hold. A failure proves nothing.
    async fn keep_checking(&self) {
        loop {
            sleep_until(Instant::after(BETWEEN_CHECKS)).await;
            let Some(hold) = self.hold.upgrade() else { return pending().await };
            let question = hold.begin_renewal(Instant::now());
            let claim = question.claim.clone();
            let answer = match self.backend.lifetime() {
                Lifetime::Lease { .. } => hold.grant.verify(&claim).await.ok(),
                // Unlike `verify`, a keep-alive cancels no wait that is under way on the session.
                Lifetime::Session { .. } => {
                    let lease = question.lease;
                    let batch = [Renewal { grant: &*hold.grant, claim, lease, is_wanted: &|| false }];
                    self.backend.renew(&batch, Deadline::NONE).await.pop().and_then(Result::ok)
                }
                Lifetime::Process => {
                    let hold = hold.clone();
                    let verify = move || Ok(without_fork(|| hold.grant.verify(&claim).wait().ok()));
                    on_helper_thread(verify).await.ok().flatten()
                }
            };
            if answer == Some(false) && hold.lose_unless_changed_since(&question) {
                return;
            }
        }
    }
}
