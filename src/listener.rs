//! `DistLock\listen()` and `DistLock\Event`.

use distlock_core::engine::{Event, EventKind};
use distlock_core::{Error, Result};

use crate::callback::RequestCallback;
use crate::exceptions::handler;
use crate::zend::{Callable, Class, Function, Parameter, Type, bytes, flow, interrupt, value};

static EVENT: Class = Class::named("DistLock\\Event");

thread_local!(pub static LISTENER: RequestCallback = const { RequestCallback::new() });

pub fn register() -> ext_php_rs::error::Result<()> {
    EVENT.register_record(&[
        ("type", Type::STRING),
        ("key", Type::STRING),
        ("backend", Type::STRING),
        ("waited", Type::FLOAT),
        ("attempts", Type::INT),
        ("held", Type::FLOAT),
        ("message", Type::STRING.or_null()),
    ])
}

pub fn function() -> Function {
    let listen = handler!(|call| {
        let callable = call.argument(0).optional_callable()?;
        let previous = LISTENER.with(|listener| listener.replace(callable));
        Ok(previous.map(|previous| previous.callable.given()))
    });
    Function::new(
        "DistLock\\listen",
        &[Parameter::required("listener", Type::CALLABLE.or_null())],
        Type::CALLABLE.or_null(),
        listen,
    )
}

pub fn notify(event: &Event) -> Result<()> {
    if event.kind == EventKind::Acquired && flow::has_exception() {
        // The `$when` of `suspendWith()` has thrown, so the caller will never learn of the hold.
        return Err(Error::Interrupted);
    }
    let Some(listener) = LISTENER.with(RequestCallback::get).filter(|_| flow::can_call()) else {
        return Ok(());
    };
    listener.enter(|listener| {
        if !flow::has_exception() {
            return call(listener, event);
        }
        // The exception that is under way wins over any from the listener.
        flow::isolate(|| drop(call(listener, event)));
        interrupt::retry();
        if flow::is_bailing_out() { Err(Error::Interrupted) } else { Ok(()) }
    })
}

fn call(listener: &Callable, event: &Event) -> Result<()> {
    flow::protect(|| {
        let event = EVENT.record([
            value(event.kind.name()),
            bytes(event.key.unprefixed()),
            value(event.backend.name),
            value(event.waited.as_secs_f64()),
            value(i64::from(event.attempts)),
            value(event.held.as_secs_f64()),
            value(event.message),
        ]);
        listener.call([event]).map(drop)
    })?
}
