//! `DistLock\listen()` and `DistLock\Event`.

use std::cell::RefCell;
use std::mem::{self, ManuallyDrop};
use std::rc::Rc;

use distlock_core::engine::Event;
use distlock_core::{Error, Result};

use crate::exceptions::handler;
use crate::zend::{Callable, Class, Function, Parameter, Type, bytes, fiber, flow, value};

static EVENT: Class = Class::named("DistLock\\Event");

struct Listener {
    callable: Callable,
    /// The fibers that are inside it. Their events are its own doing; those of others are not.
    running_in: RefCell<Vec<u64>>,
}

// It belongs to the request, so the end of the thread must not drop it.
thread_local! {
    static LISTENER: ManuallyDrop<RefCell<Option<Rc<Listener>>>> = const { ManuallyDrop::new(RefCell::new(None)) };
}

pub fn register() -> ext_php_rs::error::Result<()> {
    EVENT.register_record(&[
        ("type", Type::STRING),
        ("key", Type::STRING),
        ("backend", Type::STRING),
        ("waited", Type::FLOAT),
        ("attempts", Type::INT),
        ("held", Type::FLOAT),
    ])
}

pub fn function() -> Function {
    let listen = handler!(|call| {
        let callable = call.argument(0).optional_callable()?;
        let previous =
            replace(callable.map(|callable| Rc::new(Listener { callable, running_in: RefCell::default() })));
        Ok(previous.map(|previous| previous.callable.given()))
    });
    Function::new(
        "DistLock\\listen",
        &[Parameter::required("listener", Type::CALLABLE.or_null())],
        Type::CALLABLE.or_null(),
        listen,
    )
}

pub fn remove() {
    drop(replace(None));
}

/// For a listener set after [`remove`], whose memory PHP has freed with the rest of the request.
pub fn forget() {
    mem::forget(replace(None));
}

/// Dropping the old one can run a destructor, so it is handed out of the borrow first.
fn replace(listener: Option<Rc<Listener>>) -> Option<Rc<Listener>> {
    LISTENER.with(|current| current.replace(listener))
}

pub fn notify(event: &Event) -> Result<()> {
    match LISTENER.with(|current| current.borrow().clone()) {
        Some(listener) if flow::can_call() => listener.notify(event),
        _ => Ok(()),
    }
}

impl Listener {
    fn notify(&self, event: &Event) -> Result<()> {
        let fiber = fiber::current();
        if self.running_in.borrow().contains(&fiber) {
            return Ok(());
        }
        self.running_in.borrow_mut().push(fiber);
        let outcome = if flow::has_exception() {
            // The exception that is under way wins over any from the listener.
            flow::isolate(|| drop(self.call(event)));
            if flow::is_bailing_out() { Err(Error::Interrupted) } else { Ok(()) }
        } else {
            self.call(event)
        };
        self.running_in.borrow_mut().retain(|other| *other != fiber);
        outcome
    }

    fn call(&self, event: &Event) -> Result<()> {
        flow::protect(|| {
            let event = EVENT.record([
                value(event.kind.name()),
                bytes(event.key.unprefixed()),
                value(event.backend.name()),
                value(event.waited.as_secs_f64()),
                value(i64::from(event.attempts)),
                value(event.held.as_secs_f64()),
            ]);
            self.callable.call([event]).map(drop)
        })?
    }
}
