//! The `onLost` option.

use crate::host::Host;
use crate::lock::LockObject;
use crate::zend::{Instance, interrupt, tracked_objects};

/// Runs between two instructions. What a callback throws is left for PHP to unwind, and any other
/// loss then waits for the next interrupt.
pub fn call_due() {
    for value in tracked_objects(|object: &LockObject| object.lock.has_untold_loss()) {
        let Some(object) = Instance::<LockObject>::of(&value).and_then(|instance| instance.peek()) else {
            continue;
        };
        let Some(on_lost) = object.on_lost().filter(|_| interrupt::may_throw_inside(&value)) else {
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
