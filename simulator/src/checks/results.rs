//! A result of `once()` stays, never gives way to an earlier one, and an interrupted run is noticed.

use std::cell::{RefCell, RefMut};

use super::ledger;
use crate::os::running;
use crate::plan::KEYS;
use crate::report::Count;
use crate::time::Time;
use crate::world::{count, now, violate, world};

#[derive(Default)]
pub(super) struct Results([RefCell<History>; KEYS.len()]);

#[derive(Default)]
struct History {
    /// In the order in which their work began.
    runs: Vec<Run>,
    /// The latest run whose result a caller has been given.
    given: Option<usize>,
    forgets_under_way: u32,
    /// When a call of `forget()` last ended, and when a server last lost data.
    forgotten_at: Option<Time>,
    lost_at: Option<Time>,
}

struct Run {
    asked_at: Time,
    began_at: Time,
    is_kept_for_good: bool,
    /// Its work has returned or thrown.
    has_ended: bool,
    /// A call that came during its work has begun a run too.
    is_overtaken: bool,
}

fn history(key: usize) -> RefMut<'static, History> {
    ledger().results.0[key].borrow_mut()
}

impl History {
    fn may_be_lost(&self, run: usize) -> bool {
        self.lost_at >= Some(self.runs[run].asked_at)
    }

    fn may_be_gone(&self, run: usize) -> bool {
        self.may_be_lost(run)
            || self.forgets_under_way > 0
            || self.forgotten_at >= Some(self.runs[run].asked_at)
    }
}

/// Records go with the rest of a server's data.
pub(super) fn note_data_loss() {
    (0..KEYS.len()).for_each(|key| history(key).lost_at = Some(now()));
}

/// A key whose latest run is at work, or has been interrupted.
pub fn key_with_run() -> Option<usize> {
    (0..KEYS.len()).find(|key| history(*key).runs.last().is_some_and(|run| !run.has_ended))
}

pub fn while_forgetting(key: usize, forget: impl FnOnce()) {
    history(key).forgets_under_way += 1;
    forget();
    let mut history = history(key);
    history.forgets_under_way -= 1;
    history.forgotten_at = Some(now());
}

pub struct OnceCall {
    key: usize,
    asked_at: Time,
    is_kept_for_good: bool,
    given_before: Option<usize>,
}

impl OnceCall {
    pub fn begin(key: usize, is_kept_for_good: bool) -> Self {
        Self { key, asked_at: now(), is_kept_for_good, given_before: history(key).given }
    }

    /// Returns the number of the run.
    pub fn begin_run(&self, was_interrupted: bool) -> usize {
        let (mut history, key) = (history(self.key), KEYS[self.key]);
        count(if was_interrupted { Count::Recovery } else { Count::Run });
        let is_in_force = |run: &usize| history.runs[*run].is_kept_for_good && !history.may_be_gone(*run);
        let kept = self.given_before.filter(is_in_force);
        // Runs whose calls overlap may have had the lock in either order.
        let unnoticed = history.runs.len().checked_sub(1).filter(|last| {
            let Run { asked_at, began_at, has_ended, .. } = history.runs[*last];
            let is_latest = history.runs[..*last].last().is_none_or(|before| before.began_at < asked_at);
            !was_interrupted
                && !has_ended
                && is_latest
                && began_at < self.asked_at
                && !history.may_be_gone(*last)
        });
        for earlier in history.runs.iter_mut().filter(|run| !run.has_ended && run.began_at < self.asked_at) {
            earlier.is_overtaken = true;
        }
        let Self { asked_at, is_kept_for_good, .. } = *self;
        history.runs.push(Run {
            asked_at,
            began_at: now(),
            is_kept_for_good,
            has_ended: false,
            is_overtaken: false,
        });
        if let Some(run) = kept {
            violate(format!("a result was lost: {} runs {key} again after run {run}", running()));
        }
        if let Some(run) = unnoticed {
            violate(format!(
                "an interrupted run was missed: {} does not recover run {run} of {key}",
                running()
            ));
        }
        history.runs.len() - 1
    }

    pub fn end_run(&self, run: usize) {
        history(self.key).runs[run].has_ended = true;
    }

    /// The run has been told that its result is stored.
    pub fn check_stored(&self, run: usize) {
        let history = history(self.key);
        // A hold that is broken just before a new epoch is reclaimed.
        let has_new_epoch = world().nodes.iter().any(|node| node.epoch_began() >= self.asked_at);
        if history.runs[run].is_overtaken && !history.may_be_lost(run) && !has_new_epoch {
            violate(format!("a late result was stored: run {run} of {} had been overtaken", KEYS[self.key]));
        }
    }

    pub fn check_result(&self, run: usize) {
        let mut history = history(self.key);
        // A node of a quorum may have missed a `forget()`, and be heard when one that has not is silent.
        let may_be_back = world().plan.nodes > 1 && history.may_be_gone(run);
        if let Some(later) =
            self.given_before.filter(|later| *later > run && !history.may_be_lost(run) && !may_be_back)
        {
            let key = KEYS[self.key];
            violate(format!("a result went back: {} got run {run} of {key} after run {later}", running()));
        }
        history.given = history.given.max(Some(run));
    }
}
