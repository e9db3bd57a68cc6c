//! Lets a test act between any two accesses to the table.

use std::cell::Cell;

thread_local!(static HOOK: Cell<Option<Box<dyn FnMut()>>> = const { Cell::new(None) });

pub fn step() {
    if let Some(mut hook) = HOOK.take() {
        hook();
        HOOK.set(Some(hook));
    }
}

/// Runs `hook` before each access that `work` makes on this thread.
pub fn with_hook<T>(hook: impl FnMut() + 'static, work: impl FnOnce() -> T) -> T {
    HOOK.set(Some(Box::new(hook)));
    let outcome = work();
    HOOK.set(None);
    outcome
}
