//! The `onLost` option.

use std::rc::Rc;

use distlock_core::engine::Lock;
use ext_php_rs::types::Zval;

use crate::host::Host;
use crate::lock::LockObject;
use crate::multi_lock;
use crate::zend::{Instance, interrupt, tracked_objects};

/// Runs between two instructions. What a callback throws is left for PHP to unwind, and any other
/// loss then waits for the next interrupt.
pub fn call_due() {
    for value in tracked_objects(|object: &LockObject| object.lock.has_untold_loss()) {
        let Some(object) = Instance::<LockObject>::of(&value).and_then(|instance| instance.peek()) else {
            continue;
        };
        let is_owner = |other: &Zval| stands_for(other, &object.lock);
        let Some(on_lost) = object.on_lost().filter(|_| interrupt::may_throw_inside(is_owner)) else {
            continue;
        };
        let told = interrupt::without_switching(|| match object.lock.take_loss(&Host::PLAIN)? {
            true => on_lost.call([value.shallow_clone()]).map(drop),
            false => Ok(()),
        });
        if told.is_err() {
            return;
        }
    }
}

/// Whether `value` is the PHP object of `lock`, or a `MultiLock` that has it as a member.
fn stands_for(value: &Zval, lock: &Rc<Lock>) -> bool {
    let own =
        Instance::<LockObject>::of(value).and_then(|instance| instance.peek()).map(|object| &object.lock);
    own.into_iter().chain(multi_lock::members(value)).any(|other| Rc::ptr_eq(other, lock))
}
