//! The job that takes two keys at once.

use distlock_core::engine::MultiLock;

use super::Client;
use super::taking::any_wait;
use crate::checks::{self, Question};
use crate::report::Count;
use crate::world::{count, now, one_in, violate, within, world};

impl Client {
    pub(super) fn lock_several(&self) {
        let (first, wait, asked_at) = (self.any_key(), any_wait(), now());
        let objects = [first, (first + 1) % world().plan.keys].map(|key| self.new_object(key));
        let multi =
            MultiLock::new(objects.iter().map(|one| one.lock.clone()).collect()).expect("the keys differ");
        let both = format_args!("{} and {}", objects[0], objects[1]);
        let lock = || self.call(both, format_args!("lock({wait:?})"), || multi.lock(self, wait));
        if self.perhaps_cancelled(first, lock) != Ok(true) {
            if objects.iter().any(|object| object.lock.hold_count(self) > 0) {
                violate(format!("a key is stuck: a MultiLock that failed keeps one of {both}"));
            }
            return;
        }
        count(Count::MultiLock);
        let holds = objects.each_ref().map(|object| self.enter(object, asked_at));
        self.work(&holds[0]);
        let questions = holds.each_ref().map(|hold| Question::begin(hold));
        let answer = match within(0..=3) {
            0 => self.call(both, "isHeld", || multi.is_held(self)),
            1 => self.call(both, "assertHeld", || multi.assert_held(self).map(|()| true)),
            2 if holds.iter().all(|hold| hold.object.has_fence()) => {
                self.call(both, "fences", || multi.fences(self)).map(|_| true)
            }
            _ => {
                holds.iter().for_each(|hold| hold.note_change(None));
                self.call(both, "extend", || multi.extend(self, None))
            }
        };
        questions
            .iter()
            .filter(|_| answer == Ok(true))
            .for_each(|question| question.check_yes("a MultiLock's call"));
        let endings = holds.each_ref().map(checks::end);
        if one_in(8) {
            multi.abandon(self);
        } else if self.call(both, "unlock", || multi.unlock(self)) == Ok(true) {
            endings.iter().for_each(|ending| ending.check_success("a MultiLock's unlock"));
        }
    }
}
