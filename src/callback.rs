//! A callable that a request sets for all its locks, such as the listener.

use std::cell::RefCell;
use std::mem::{self, ManuallyDrop};
use std::rc::Rc;

use crate::zend::{Callable, fiber};

/// For a thread-local. The callable belongs to the request, so the end of the thread must not drop it.
pub struct RequestCallback(ManuallyDrop<RefCell<Option<Rc<Callback>>>>);

pub struct Callback {
    pub callable: Callable,
    /// The fibers that are inside it. What they do with locks there must not call it again.
    running_in: RefCell<Vec<u64>>,
}

impl RequestCallback {
    pub const fn new() -> Self {
        Self(ManuallyDrop::new(RefCell::new(None)))
    }

    /// Dropping the old one can run a destructor, so it is handed out of the borrow first.
    pub fn replace(&self, callable: Option<Callable>) -> Option<Rc<Callback>> {
        self.0
            .replace(callable.map(|callable| Rc::new(Callback { callable, running_in: RefCell::default() })))
    }

    /// For one that was set after the script ended, and whose memory PHP has freed with the request.
    pub fn forget(&self) {
        mem::forget(self.replace(None));
    }

    /// `None` also if this fiber is inside it.
    pub fn get(&self) -> Option<Rc<Callback>> {
        self.0.borrow().clone().filter(|callback| !callback.running_in.borrow().contains(&fiber::current()))
    }
}

impl Callback {
    pub fn enter<T>(&self, call: impl FnOnce(&Callable) -> T) -> T {
        let fiber = fiber::current();
        self.running_in.borrow_mut().push(fiber);
        let outcome = call(&self.callable);
        self.running_in.borrow_mut().retain(|other| *other != fiber);
        outcome
    }
}
