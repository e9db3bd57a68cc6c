//! Passing a hold on by its token, in all the ways that there are.

use std::rc::Rc;

use distlock_core::token::Token;

use super::Client;
use crate::checks::{self, Hold};
use crate::report::Count;
use crate::world::{count, now, one_in, pick, within, world};

/// As a job queue does, it sometimes delivers twice.
fn pass_on(hold: &Hold, token: &Token) {
    checks::note_left(token.as_bytes());
    hold.object.spend_token();
    let copies = std::iter::repeat_n((hold.key(), token.as_bytes().into()), pick(&[1, 1, 1, 2]));
    world().board.tokens.borrow_mut().extend(copies);
}

impl Client {
    pub(super) fn detach(&self, hold: &Rc<Hold>) {
        if !hold.object.may_hand_over() {
            return self.unlock(hold);
        }
        let ttl = world().plan.has_short_leases.then(|| pick(&[0.2, 1.0, 5.0]));
        hold.note_change(ttl);
        let ending = checks::end(hold);
        match self
            .call_on(hold, format_args!("detach({ttl:?})"), || hold.object.lock.detach(self, ttl).map(Shown))
        {
            Ok(Shown(token)) => {
                ending.check_success("detach");
                pass_on(hold, &token);
            }
            // The hold has stayed with the object.
            Err(_) => drop(self.call_on(hold, "unlock", || hold.object.lock.unlock(self))),
        }
    }

    pub(super) fn disown(&self, hold: &Rc<Hold>) {
        let was_attached = hold.is_attached.get();
        let disown = || {
            // With `minHold` it may swap the token, which takes the hold from its object for a moment.
            hold.is_attached.set(true);
            let outcome = hold.object.lock.disown(self);
            hold.is_attached.set(outcome.is_ok() || hold.object.settings.min_hold.is_some() || was_attached);
            pass_on(hold, &outcome?);
            Ok(true)
        };
        if hold.object.may_hand_over() {
            self.ask(hold, "disown", disown);
        }
    }

    /// Meanwhile another caller may end the hold, and a third may take the key.
    pub(super) fn disown_and_go_on(&self, hold: &Rc<Hold>) {
        self.disown(hold);
        self.go_on_attached(hold);
    }

    fn go_on_attached(&self, hold: &Rc<Hold>) {
        for _ in 0..within(0..=3) {
            self.sleep(within(0..=30 * world().plan.latency));
            pick(&[Self::re_enter, Self::assert_held, Self::use_hold])(self, hold);
        }
        if hold.is_attached.get() && hold.is_told.get() {
            count(Count::DisownedRefused);
        }
        if one_in(2) { self.unlock(hold) } else { self.destroy_object(hold) }
    }

    pub(super) fn take_over(&self) {
        let (key, token) = world().board.tokens.borrow_mut().remove(0);
        let (object, asked_at, shown) = (self.new_object(key), now(), token.escape_ascii());
        let (lock, way) =
            (&object.lock, pick(&[Count::Resumed, Count::Resumed, Count::Attached, Count::UnlockedByToken]));
        checks::note_taker(key);
        let keeps_token = matches!(way, Count::Attached);
        let outcome = match way {
            Count::UnlockedByToken => self
                .call(&object, format_args!("unlockByToken({shown})"), || lock.unlock_by_token(self, &token)),
            _ => self.call(&object, format_args!("resume({shown}, {keeps_token})"), || {
                lock.resume(self, &token, keeps_token)
            }),
        };
        match outcome {
            Ok(true) => count(way),
            Ok(false) => return count(Count::TokenRefused),
            // The job is delivered again.
            Err(_) => return world().board.tokens.borrow_mut().push((key, token)),
        }
        if !matches!(way, Count::UnlockedByToken) {
            let hold = Hold::new(&object, lock.token(self), asked_at);
            hold.is_attached.set(keeps_token);
            checks::begin(&hold, false);
            if keeps_token {
                return self.go_on_attached(&hold);
            }
            self.use_hold(&hold);
            self.end_hold(&hold);
        }
    }
}

/// A token that reads as text in the trace.
struct Shown(Token);

impl std::fmt::Debug for Shown {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}", self.0.as_bytes().escape_ascii())
    }
}
