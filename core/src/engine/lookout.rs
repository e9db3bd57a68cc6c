//! Looking at every hold of one server, so that a loss is known within a second, and a hold that the
//! server has forgotten is reclaimed within its grace.
//!
//! The task is not the renewer's, so a slow look delays no renewal. A new hold never needs to wake it.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_lite::FutureExt;

use super::hold::{Hold, Pending};
use super::roster::Roster;
use crate::backend::{Backend, Lifetime, Renewal};
use crate::clock::{Deadline, Instant};
use crate::error::Result;
use crate::runtime::{join_all, on_helper_thread, sleep_until};
use crate::sys::without_fork;

const BETWEEN_LOOKS: Duration = Duration::from_millis(400);
/// Beyond this many holds, the looks come half as often.
const MANY_HOLDS: usize = 1000;
/// Most holds are over by then, and cost the server no look.
const FIRST_LOOK_AFTER: Duration = Duration::from_millis(200);
/// The server may be back at any moment, and its grace starts then.
const AFTER_FAILURE: Duration = Duration::from_millis(100);
/// A silent server must leave time to find its successor within the grace.
const LONGEST_LOOK: Duration = Duration::from_millis(600);
const BATCH: usize = 256;

#[derive(Default)]
pub(super) struct Lookout(Roster<Arc<Hold>>);

impl Lookout {
    /// Returns the slot to give to `remove`.
    pub fn add(self: &Arc<Self>, hold: &Arc<Hold>, backend: &Arc<dyn Backend>) -> Result<u32> {
        self.0.add(hold.clone(), hold.began, || self.clone().run(backend.clone()))
    }

    pub fn remove(&self, slot: u32) {
        self.0.remove(slot);
    }

    async fn run(self: Arc<Self>, backend: Arc<dyn Backend>) {
        let mut next = Instant::after(BETWEEN_LOOKS);
        loop {
            sleep_until(next).await;
            let started = Instant::now();
            let is_due = |hold: &&Arc<Hold>| hold.began + FIRST_LOOK_AFTER <= started && hold.is_certain();
            let due =
                self.0.visit(|holds| holds.iter().map(|(_, hold)| hold).filter(is_due).cloned().collect());
            let Some::<Vec<_>>(due) = due else { return };
            next = started + BETWEEN_LOOKS * if due.len() > MANY_HOLDS { 2 } else { 1 };
            for batch in due.chunks(BATCH).filter(|_| !flaw!("no-looks")) {
                // A bug that one round meets must not end all later ones.
                let is_answered = AssertUnwindSafe(look(&*backend, batch)).catch_unwind().await;
                if !is_answered.unwrap_or(true) && due.len() <= MANY_HOLDS {
                    next = next.min(Instant::after(AFTER_FAILURE));
                }
            }
        }
    }
}

/// False if some hold got no answer, which proves nothing.
async fn look(backend: &dyn Backend, holds: &[Arc<Hold>]) -> bool {
    let now = Instant::now();
    let questions: Vec<_> = holds.iter().map(|hold| hold.begin_look(now)).collect();
    let answers = match backend.lifetime() {
        Lifetime::Process => verify_on_helper_thread(holds).await,
        _ => {
            let batch: Vec<_> =
                holds.iter().zip(&questions).map(|(hold, one)| as_request(hold, one)).collect();
            backend.look(&batch, Deadline::with_grace(now + LONGEST_LOOK)).await
        }
    };
    let is_answered = answers.iter().all(Result::is_ok);
    let gone = holds.iter().zip(&questions).zip(answers).filter(|(_, answer)| *answer == Ok(false));
    let reclaim = async |hold: &Hold, question: &Pending| {
        let answer = hold.reclaim(question, Deadline::with_grace(Instant::after(LONGEST_LOOK))).await;
        if answer == Ok(false) && !flaw!("unheeded-look") {
            hold.lose_unless_changed_since(question);
        }
        answer.is_ok()
    };
    let reclaims: Vec<_> = gone.map(|((hold, question), _)| reclaim(hold, question)).collect();
    !join_all(reclaims).await.contains(&false) && is_answered
}

fn as_request<'a>(hold: &'a Hold, question: &Pending) -> Renewal<'a> {
    Renewal {
        grant: &*hold.grant,
        claim: question.claim.clone(),
        lease: question.lease,
        is_wanted: &|| false,
        is_attached: false,
    }
}

/// A file system can block.
async fn verify_on_helper_thread(holds: &[Arc<Hold>]) -> Vec<Result<bool>> {
    let holds = holds.to_vec();
    let verify = |hold: &Arc<Hold>| without_fork(|| hold.grant.verify(&hold.claim()).wait());
    on_helper_thread(move || Ok(holds.iter().map(verify).collect())).await.unwrap_or_default()
}
