//! What must be true of every round. The clients say what they were told, and each file checks one promise.

mod direct;
mod exclusion;
mod excuses;
mod fences;
mod hold;
mod leftovers;
mod limits;
mod losses;
mod results;
mod waits;

use std::cell::RefCell;
use std::ptr;
use std::rc::Rc;

pub use direct::note_request;
pub use exclusion::Question;
pub use excuses::{Erasure, note_erasure, note_forgetting, note_record_in_grace, note_skipped_grace};
pub use fences::{FenceRequest, write_fenced};
pub use hold::Hold;
pub use leftovers::{check_nothing_is_left, note_left};
pub use limits::{note_demotion, note_taker};
pub use losses::{Ending, check_interrupt, note_told};
pub use results::{OnceCall, key_with_run, while_forgetting};
pub use waits::{Waiter, check_error};

use crate::os::{Process, after, running};
use crate::time::{MILLISECOND, Time};
use crate::world::{now, world};

const BETWEEN_AUDITS: Time = 200 * MILLISECOND;

#[derive(Default)]
pub struct Ledger {
    /// Those that their callers have not begun to release.
    holds: RefCell<Vec<Rc<Hold>>>,
    excuses: excuses::Excuses,
    fences: fences::Fences,
    leftovers: leftovers::Leftovers,
    messages: direct::Messages,
    minimums: limits::Minimums,
    results: results::Results,
    waiters: waits::Waiters,
}

fn ledger() -> &'static Ledger {
    &world().ledger
}

fn holds_of(key: usize) -> Vec<Rc<Hold>> {
    ledger().holds.borrow().iter().filter(|hold| hold.key() == key).cloned().collect()
}

/// A call has returned `hold`. It `is_new` unless it was handed over.
pub fn begin(hold: &Rc<Hold>, is_new: bool) {
    ledger().holds.borrow_mut().push(hold.clone());
    excuses::note_hold(hold);
    observe(hold);
    if is_new {
        limits::check_minimum(hold);
        direct::check_is_founded(hold);
    }
}

/// Its caller is about to release it, or to hand it over.
pub fn end(hold: &Rc<Hold>) -> Ending<'_> {
    observe(hold);
    ledger().holds.borrow_mut().retain(|other| !Rc::ptr_eq(other, hold));
    limits::note_release(hold);
    Ending::of(hold)
}

/// Checks what the hold's object would say now.
pub fn observe(hold: &Hold) {
    if hold.is_attached.get() {
        return;
    }
    let Some(belief) = hold.belief() else { return losses::note_loss(hold) };
    losses::check_is_not_back(hold);
    exclusion::check_is_alone(hold, belief);
    exclusion::check_is_stored(hold, belief);
    losses::check_is_noticed(hold, belief);
    limits::check_maximum(hold, belief);
}

/// Sees what the background threads do while no client makes a call.
pub fn keep_auditing() {
    ledger().holds.borrow().clone().iter().for_each(|hold| observe(hold));
    leftovers::check_nothing_leaks();
    if world().board.finished_at().is_none_or(|end| now() < end + 2 * leftovers::LONGEST_UNCLAIMED) {
        after(BETWEEN_AUDITS, keep_auditing);
    }
}

/// `forceUnlock()` ends the holds of its own thread at once, whatever the server does.
pub fn note_force_unlock(key: usize) {
    let own = holds_of(key).into_iter().filter(|hold| ptr::eq(hold.task.thread, running().thread));
    own.for_each(|hold| hold.is_broken_by_own_thread.set(true));
}

pub fn note_death(process: &Process) {
    ledger().holds.borrow_mut().retain(|hold| !ptr::eq(hold.task.thread.process, process));
}

/// Whether a server has something on `key` for this process that none of its callers knows of.
pub fn has_unclaimed_grant(key: usize, process: &Process) -> bool {
    let origin = format!(":{}", process.id);
    leftovers::unclaimed(key).iter().any(|token| token.ends_with(origin.as_bytes()))
}
