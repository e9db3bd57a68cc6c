//! `DistLock\suspendWith()`.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use distlock_core::Result;
use distlock_core::runtime::Wakeup;

use crate::callback::RequestCallback;
use crate::exceptions::handler;
use crate::zend::{Function, Parameter, Type, fiber, flow, value, wakeup_stream};

thread_local!(pub static WAIT: RequestCallback = const { RequestCallback::new() });

// It is set whenever `WAIT` is, and means nothing without it.
thread_local!(static ONLY_IN_FIBERS: Cell<bool> = const { Cell::new(false) });

pub fn function() -> Function {
    let set = handler!(|call| {
        let callable = call.argument(0).optional_callable()?;
        ONLY_IN_FIBERS.set(call.argument(1).bool_or(false)?);
        drop(WAIT.with(|wait| wait.replace(callable)));
        Ok(())
    });
    Function::new(
        "DistLock\\suspendWith",
        &[
            Parameter::required("wait", Type::CALLABLE.or_null()),
            Parameter::defaulted("onlyInFibers", Type::BOOL, "false"),
        ],
        Type::VOID,
        set,
    )
}

pub fn is_possible() -> bool {
    WAIT.with(RequestCallback::get).is_some()
        && flow::can_call()
        && !flow::has_exception()
        && fiber::can_switch()
        && !(ONLY_IN_FIBERS.get() && fiber::current() == 0)
}

pub fn until_woken(wakeup: &Arc<Wakeup>, longest: Duration) -> Result<()> {
    let Some(wait) = WAIT.with(RequestCallback::get) else { return Ok(()) };
    let arguments = || [wakeup_stream(wakeup), value(longest.as_secs_f64())];
    wait.enter(|wait| flow::protect(|| wait.call(arguments()).map(drop))?)
}
