//! The jobs that take one lock.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use distlock_core::backend::Mode;
use distlock_core::engine::{Lockable, Scope, Wait, end_request};

use super::host::MAX_WAIT;
use super::{Client, Object};
use crate::checks::{self, Hold, Waiter};
use crate::plan::Protocol;
use crate::report::Count;
use crate::time::{MILLISECOND, Time, from_duration};
use crate::world::{count, now, of_any_scale, one_in, pick_weighted, violate, world};

pub(super) fn any_wait() -> Wait {
    let limit = Duration::from_nanos(of_any_scale(MILLISECOND..=from_duration(MAX_WAIT)));
    pick_weighted(&[(3, Wait::Try), (5, Wait::For(limit)), (2, Wait::Unstated)])
}

impl Client {
    pub(super) fn lock_and_use(&self) {
        if let Some(hold) = self.take(&self.any_object(), any_wait()) {
            self.use_hold(&hold);
            self.end_hold(&hold);
        }
    }

    pub(super) fn take(&self, object: &Rc<Object>, wait: Wait) -> Option<Rc<Hold>> {
        let (lock, asked_at, is_reader) = (&object.lock, now(), object.has_readers() && one_in(5));
        let waiter = self.as_waiter(object, is_reader, wait);
        let outcome = self.perhaps_cancelled(object.key, || match is_reader {
            true => self.call(object, format_args!("lockShared({wait:?})"), || lock.lock_shared(self, wait)),
            false => self.call(object, format_args!("lock({wait:?})"), || lock.lock(self, wait)),
        });
        waiter.inspect(|waiter| waiter.end(&outcome));
        match outcome {
            Ok(true) => return Some(self.enter(object, asked_at)),
            Ok(false) => (),
            Err(_) => object.spend_token(),
        }
        // As a careless `finally` does. Another Fiber may hold the object.
        if one_in(4) && self.call(object, "unlock", || lock.unlock(self)) != Ok(false) {
            violate(format!("a stray unlock: it did something to {object} after the lock had failed"));
        }
        None
    }

    /// A chosen token may be in use by the holder, which puts its waiter off.
    fn as_waiter(&self, object: &Object, is_reader: bool, wait: Wait) -> Option<Waiter> {
        let limit = match wait {
            _ if self.has_fibers() || object.settings.token.is_some() => return None,
            Wait::Try => Duration::ZERO,
            Wait::For(limit) => limit,
            Wait::Unstated => MAX_WAIT,
        };
        let mode = match world().plan.permits_of(object.key) {
            _ if is_reader => Mode::Shared,
            1 => Mode::Exclusive,
            permits => Mode::Permit(permits),
        };
        Some(Waiter::begin(object.key, mode, from_duration(limit)))
    }

    /// For a call that has just taken the lock.
    pub(super) fn enter(&self, object: &Rc<Object>, asked_at: Time) -> Rc<Hold> {
        let (plan, lock) = (&world().plan, &object.lock);
        let of_backend = match (plan.protocol, plan.nodes) {
            (Protocol::Redis, 1) => Count::RedisHold,
            (Protocol::Redis, _) => Count::RedLockHold,
            (Protocol::Memcached, 1) => Count::MemcachedHold,
            (Protocol::Memcached, _) => Count::MemcachedQuorumHold,
        };
        let kinds = [
            (Count::Hold, true),
            (of_backend, true),
            (Count::HoldAfterWait, lock.attempts() > 1),
            (Count::SharedHold, lock.mode() == Some(Mode::Shared)),
            (Count::Permit, matches!(lock.mode(), Some(Mode::Permit(_)))),
            (Count::ChosenToken, object.settings.token.is_some()),
        ];
        kinds.into_iter().filter(|(_, applies)| *applies).for_each(|(kind, _)| count(kind));
        let hold = Hold::new(object, lock.token(self), asked_at);
        checks::begin(&hold, true);
        hold
    }

    pub(super) fn synchronize(&self) {
        let (object, wait, asked_at) = (self.any_object(), any_wait(), now());
        let (entered, ending) = (std::cell::OnceCell::new(), RefCell::new(None));
        let work = || {
            self.stop_cancelling();
            let hold = entered.get_or_init(|| self.enter(&object, asked_at));
            self.use_hold(hold);
            if one_in(20) {
                self.disown(hold);
            }
            ending.replace(Some(checks::end(hold)));
            Ok(())
        };
        let run = || match one_in(4) {
            true => object.lock.remember(self, wait, || Ok(None), work),
            false => object.lock.synchronized(self, wait, work),
        };
        let (name, warnings) = (format_args!("synchronized({wait:?})"), self.signals.warnings.get());
        let loss =
            self.perhaps_cancelled(object.key, || self.call(&object, name, || run().map(|done| done.lost)));
        let has_warned = self.signals.warnings.get() > warnings;
        if loss != Ok(None) || has_warned {
            object.spend_token();
        }
        match (loss, entered.get().zip(ending.take())) {
            (_, Some((hold, _))) if hold.is_attached.get() => object.lock.abandon(self),
            (Ok(Some(_)), Some((hold, _))) => checks::note_told(hold),
            (Ok(None), Some((_, ending))) if !has_warned => ending.check_success("synchronized"),
            (_, Some((_, ending))) => ending.check_automatic_release(has_warned),
            (_, None) => (),
        }
    }

    /// The hold is left to the end of its scope, or of its request.
    pub(super) fn lock_in_scope(&self) {
        let scope = Scope::open(self);
        let Some(hold) = self.take(&self.new_object(self.any_key()), any_wait()) else { return };
        self.use_hold(&hold);
        if self.has_fibers() || one_in(2) {
            self.release_automatically(&hold, "close its scope", || {
                (0..scope.close(self)).for_each(|_| count(Count::ScopeRelease));
            });
        } else {
            self.release_automatically(&hold, "end the request", || end_request(self));
        }
    }

    pub(super) fn take_every_key(&self) {
        for object in (0..world().plan.keys).map(|key| self.new_object(key)) {
            if self.call(&object, "tryLock", || object.lock.lock(self, Wait::Try)) != Ok(true) {
                violate(format!("a key is stuck: {object} cannot be taken at the end"));
            }
            object.lock.abandon(self);
        }
    }
}
