//! What a caller does while it has a hold.

use std::fmt::Display;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use distlock_core::backend::Mode;
use distlock_core::engine::Wait;
use distlock_core::{Error, Result};

use super::Client;
use super::taking::any_wait;
use crate::checks::{self, FenceRequest, Hold, Question};
use crate::report::Count;
use crate::servers::Node;
use crate::time::{MILLISECOND, SECOND, from_seconds};
use crate::world::{count, of_any_scale, one_in, pick, pick_weighted, within, world};

type Step = fn(&Client, &Rc<Hold>);

/// Each with its weight.
const STEPS: &[(u32, Step)] = &[
    (10, Client::work),
    (6, Client::assert_held),
    (4, Client::re_enter),
    (1, Client::remaining),
    (3, Client::is_held),
    (3, Client::extend),
    (5, Client::write_with_fence),
    (4, Client::change_mode),
    (1, Client::lock_through_another_object),
];

impl Client {
    pub(super) fn use_hold(&self, hold: &Rc<Hold>) {
        self.signals.interrupt.0.store(false, Relaxed);
        for _ in 0..pick(&[0, 1, 1, 1, 2, 4]) {
            pick_weighted(STEPS)(self, hold);
        }
    }

    /// A call on the hold's object, with the events that it gives the listener.
    pub(super) fn call_on<T: std::fmt::Debug>(
        &self,
        hold: &Hold,
        name: impl Display,
        call: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let heard = self.signals.loss_events.get();
        let outcome = self.call(&hold.object, name, call);
        hold.loss_events.update(|earlier| earlier + self.signals.loss_events.get() - heard);
        outcome.inspect_err(|_| hold.object.spend_token())
    }

    /// A call whose true says that the hold lasts, and whose false that it is lost.
    pub(super) fn ask(&self, hold: &Hold, name: &str, call: impl FnOnce() -> Result<bool>) -> bool {
        let question = Question::begin(hold);
        let answer = self.call_on(hold, name, call);
        match answer {
            Ok(true) => question.check_yes(name),
            Ok(false) | Err(Error::Lost(_)) => {
                hold.object.spend_token();
                checks::note_told(hold);
            }
            Err(_) => (),
        }
        checks::observe(hold);
        answer == Ok(true)
    }

    pub(super) fn work(&self, hold: &Rc<Hold>) {
        let (plan, settings) = (&world().plan, &hold.object.settings);
        let longest = from_seconds(2.0 * settings.ttl).min(if one_in(10) { 12 * SECOND } else { 3 * SECOND });
        let is_long = plan.has_short_leases && one_in(plan.long_work);
        self.sleep(if is_long {
            of_any_scale(50 * MILLISECOND..=longest)
        } else {
            within(0..=4 * plan.latency)
        });
        // Most holds are too short to meet a grace by chance.
        if !world().nodes.iter().all(Node::is_settled)
            && world().faults.count_since(hold.asked_at) > 0
            && one_in(2)
        {
            self.sleep(within(0..=4 * SECOND));
        }
        if !settings.watches {
            return;
        }
        let is_raised = || self.signals.interrupt.0.load(Relaxed);
        checks::check_interrupt(hold, || self.sleep(70 * MILLISECOND), is_raised);
        let loss = hold.object.lock.untold_loss().filter(|loss| is_raised() && loss.fiber() == self.fiber);
        if let Some(loss) = loss {
            let _ = self.call_on(hold, "onLost", || loss.announce(self));
            loss.finish();
            count(Count::LossWatched);
            checks::note_told(hold);
        }
    }

    pub(super) fn assert_held(&self, hold: &Rc<Hold>) {
        self.ask(hold, "assertHeld", || hold.object.lock.assert_held(self).map(|()| true));
    }

    /// Zero does not count as telling the program of a loss.
    fn remaining(&self, hold: &Rc<Hold>) {
        let question = Question::begin(hold);
        let left = self.call_on(hold, "remaining", || hold.object.lock.certain_for(self));
        if left.is_ok_and(|left| left != Some(Duration::ZERO)) {
            question.check_yes("remaining");
        }
    }

    fn is_held(&self, hold: &Rc<Hold>) {
        self.ask(hold, "isHeld", || hold.object.lock.is_held(self));
    }

    /// Through its own object, or through another that is reentrant too.
    pub(super) fn re_enter(&self, hold: &Rc<Hold>) {
        let may_join = hold.object.settings.reentrant && !hold.is_attached.get();
        let object = if may_join { self.new_reentrant_object(hold.key()) } else { hold.object.clone() };
        let (lock, is_reader) = (&object.lock, hold.object.lock.mode() == Some(Mode::Shared));
        let enter = || if is_reader { lock.lock_shared(self, Wait::Try) } else { lock.lock(self, Wait::Try) };
        let can_enter = hold.is_on_its_object() && (!is_reader || object.has_readers());
        if can_enter && self.ask(hold, "lock again", enter) {
            count(Count::ReEntry);
            self.ask(hold, "unlock once", || lock.unlock(self));
        }
    }

    fn extend(&self, hold: &Rc<Hold>) {
        let ttl = (world().plan.has_short_leases && one_in(2)).then(|| pick(&[0.2, 1.0, 5.0]));
        hold.note_change(ttl);
        if self.ask(hold, &format!("extend({ttl:?})"), || hold.object.lock.extend(self, ttl)) {
            count(Count::Extension);
        }
    }

    /// The work between the two may outlast the hold, and no check can prevent that.
    fn write_with_fence(&self, hold: &Rc<Hold>) {
        let lock = &hold.object.lock;
        if !hold.object.has_fence() {
            return;
        }
        let request = FenceRequest::begin(hold);
        if self.ask(hold, "fence", || lock.fence(self).map(|fence| request.check(fence)).map(|()| true)) {
            self.work(hold);
            hold.fence.get().inspect(|fence| checks::write_fenced(hold, *fence));
        }
    }

    fn change_mode(&self, hold: &Rc<Hold>) {
        let (lock, wait) = (&hold.object.lock, any_wait());
        if !hold.object.has_readers() {
            return;
        }
        hold.note_change(None);
        if lock.mode() == Some(Mode::Exclusive) {
            hold.fence.take();
            checks::note_demotion(hold.key());
            if self.ask(hold, "demote", || lock.demote(self)) {
                count(Count::Demotion);
            }
            return;
        }
        // False leaves a reader, whose hold has been checked too.
        let promote = || lock.promote(self, wait).map(|is_writer| is_writer.then(|| count(Count::Promotion)));
        let name = format!("promote({wait:?})");
        self.ask(hold, &name, || self.perhaps_cancelled(hold.key(), promote).map(|_| true));
    }

    /// It is refused, unless there is room for both or the first hold is lost.
    fn lock_through_another_object(&self, hold: &Rc<Hold>) {
        let wait = if self.has_fibers() || one_in(2) { Wait::Try } else { Wait::Unstated };
        if let Some(second) = self.take(&self.new_object(hold.key()), wait) {
            self.unlock(&second);
        }
    }
}
