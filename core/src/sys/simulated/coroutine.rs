//! The stack of a simulated thread or Fiber.

use std::cell::{Cell, RefCell};
use std::ptr;

use corosensei::stack::DefaultStack;
use corosensei::{CoroutineResult, Yielder};

const STACK_BYTES: usize = 1 << 20;

std::thread_local! {
    static RUNNING: Cell<*const Yielder<(), ()>> = const { Cell::new(ptr::null()) };
    static SPARE_STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

/// Dropping an unfinished one runs no destructor of its frames, just as killing a process does not.
pub struct Coroutine(Option<corosensei::Coroutine<(), (), ()>>);

impl Coroutine {
    pub fn new(work: impl FnOnce() + 'static) -> Self {
        let new_stack = || DefaultStack::new(STACK_BYTES).expect("there is memory for a stack");
        let stack = SPARE_STACKS.with_borrow_mut(Vec::pop).unwrap_or_else(new_stack);
        Self(Some(corosensei::Coroutine::with_stack(stack, |yielder, ()| {
            RUNNING.set(yielder);
            work();
        })))
    }

    /// Runs it until it suspends. False once it has ended.
    pub fn resume(&mut self) -> bool {
        struct Restore(*const Yielder<(), ()>);
        impl Drop for Restore {
            fn drop(&mut self) {
                RUNNING.set(self.0);
            }
        }
        let _outer = Restore(RUNNING.get());
        self.0.as_mut().is_some_and(|inner| inner.resume(()) == CoroutineResult::Yield(()))
    }

    /// Returns from the `resume` that runs the caller.
    pub fn suspend() {
        let own = RUNNING.get();
        // SAFETY: `RUNNING` is null, or the yielder of the running coroutine, which lives as long as that.
        unsafe { own.as_ref() }.expect("only a coroutine can suspend").suspend(());
        RUNNING.set(own);
    }
}

impl Drop for Coroutine {
    fn drop(&mut self) {
        let Some(mut inner) = self.0.take() else { return };
        // SAFETY: the frames are only leaked. The work is `'static`, and the simulated process that could
        // point into them never runs again.
        unsafe { inner.force_reset() };
        let _ = SPARE_STACKS.try_with(|spare| spare.borrow_mut().push(inner.into_stack()));
    }
}
