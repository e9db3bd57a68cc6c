//! The `onLost` option.
//!
//! The callback runs in any Fiber, so that it can cancel work that is suspended. What it throws goes only
//! to the Fiber that has the hold, and waits in the lock object until that Fiber runs.

use std::rc::Rc;

use distlock_core::engine::{Lock, UntoldLoss};
use ext_php_rs::types::Zval;

use crate::host::Host;
use crate::lock::{Callbacks, LockObject};
use crate::zend::clean_up::Surroundings;
use crate::zend::{Instance, fiber, flow, interrupt, tracked_objects};
use crate::{multi_lock, suspend};

/// Runs in an interrupt. A loss that cannot be told at this place waits for the next one.
pub fn call_due() {
    let due = || tracked_objects(|object: &LockObject| object.lock.untold_loss().is_some());
    for value in due() {
        let object = Instance::<LockObject>::of(&value).and_then(|instance| instance.peek());
        if let Some(LockObject { lock, callbacks: Some(callbacks), .. }) = object
            && tell(&value, lock, callbacks)
        {
            break;
        }
    }
    interrupt::set_unfinished(!due().is_empty());
}

/// True if it has thrown.
fn tell(value: &Zval, lock: &Rc<Lock>, callbacks: &Callbacks) -> bool {
    let Some(loss) = lock.untold_loss() else { return false };
    let surroundings = Surroundings::within(|other| stands_for(other, lock));
    let Some(point) = surroundings.throw_point(loss.is_overdue()) else { return false };
    let was_announced = loss.is_announced();
    let thrown = if was_announced {
        callbacks.thrown_on_lost.replace(None)
    } else {
        interrupt::without_switching(|| flow::catch(|| call(value, &loss, callbacks)))
    };
    let Some(thrown) = thrown else {
        loss.finish();
        return false;
    };
    if !flow::is_exit_value(&thrown) && !is_work_running(&loss, &surroundings) {
        callbacks.thrown_on_lost.replace(Some(thrown));
        if !was_announced {
            loss.set_told(false);
        }
        return false;
    }
    // If it was the listener that threw, the callback has yet to run.
    if loss.is_announced() {
        loss.set_told(true);
        loss.finish();
    }
    point.throw(thrown);
    true
}

fn call(value: &Zval, loss: &UntoldLoss, callbacks: &Callbacks) {
    // That of an earlier hold, which ended before its Fiber ran again.
    callbacks.thrown_on_lost.replace(None);
    if let (Ok(true), Some(on_lost)) = (loss.announce(&Host::PLAIN), &callbacks.on_lost) {
        drop(on_lost.call([value.shallow_clone()]));
    }
}

/// Where no event loop runs the tasks of others, the work may also be a Fiber that `synchronized()` has
/// started, or the main script once the Fiber that took the hold has ended.
fn is_work_running(loss: &UntoldLoss, surroundings: &Surroundings) -> bool {
    let running = fiber::current();
    let is_under_event_loop = || {
        let mut can_suspend = true;
        flow::isolate(|| can_suspend = suspend::is_possible());
        can_suspend
    };
    let has_inherited = || running == 0 && fiber::has_ended(loss.fiber());
    running == loss.fiber()
        || ((surroundings.is_in_fiber_of_work() || has_inherited()) && !is_under_event_loop())
}

/// Whether `value` is the PHP object of `lock`, or a `MultiLock` that has it as a member.
fn stands_for(value: &Zval, lock: &Rc<Lock>) -> bool {
    let own =
        Instance::<LockObject>::of(value).and_then(|instance| instance.peek()).map(|object| &object.lock);
    own.into_iter().chain(multi_lock::members(value)).any(|other| Rc::ptr_eq(other, lock))
}
