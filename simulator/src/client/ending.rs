//! The ways in which a caller ends its hold.

use std::rc::Rc;

use super::{Client, Object};
use crate::checks::{self, Hold};
use crate::faults;
use crate::os::running;
use crate::report::Count;
use crate::world::{count, one_in, pick_weighted, world};

type End = fn(&Client, &Rc<Hold>);

/// Each with its weight.
const ENDS: &[(u32, End)] = &[
    (88, Client::unlock),
    (5, Client::destroy_object),
    (3, Client::detach),
    (3, Client::disown_and_go_on),
    (1, Client::break_own_hold),
];

impl Client {
    pub(super) fn end_hold(&self, hold: &Rc<Hold>) {
        pick_weighted(ENDS)(self, hold);
    }

    pub(super) fn unlock(&self, hold: &Rc<Hold>) {
        faults::offer_snapshot();
        let ending = checks::end(hold);
        let outcome = self.call_on(hold, "unlock", || hold.object.lock.unlock(self));
        ending.check_unlock(&outcome);
        if outcome != Ok(true) {
            hold.object.spend_token();
        }
    }

    pub(super) fn destroy_object(&self, hold: &Rc<Hold>) {
        match hold.is_on_its_object() {
            true => self.release_automatically(hold, "destroy", || hold.object.lock.abandon(self)),
            false => self.unlock(hold),
        }
    }

    pub(super) fn release_automatically(&self, hold: &Rc<Hold>, name: &str, release: impl FnOnce()) {
        let (ending, warnings) = (checks::end(hold), self.signals.warnings.get());
        let _ = self.call_on(hold, name, || {
            release();
            Ok(())
        });
        let has_warned = self.signals.warnings.get() > warnings;
        ending.check_automatic_release(has_warned);
        if has_warned || ending.was_lost {
            hold.object.spend_token();
        }
    }

    fn break_own_hold(&self, hold: &Rc<Hold>) {
        if world().plan.has_force_unlock {
            self.break_key(&hold.object);
        }
        self.unlock(hold);
    }

    /// Through an object that another Fiber may be holding.
    pub(super) fn force_unlock(&self) {
        if world().plan.has_force_unlock {
            let object = self.any_object();
            self.break_key(&object);
            if one_in(2)
                && let Some(hold) = self.take(&object, super::taking::any_wait())
            {
                self.use_hold(&hold);
                self.unlock(&hold);
            }
        }
    }

    pub(super) fn break_key(&self, object: &Object) {
        checks::note_force_unlock(object.key);
        running().breaks.set(Some(object.key));
        if self.call(object, "forceUnlock", || object.lock.force_unlock(self)) == Ok(true) {
            count(Count::Broken);
        }
        running().breaks.take();
    }
}
