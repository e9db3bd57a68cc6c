//! `DistLock\suspendWith()` and `DistLock\endTask()`.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use distlock_core::Result;
use distlock_core::runtime::Wakeup;

use crate::callback::RequestCallback;
use crate::exceptions::handler;
use crate::zend::{Function, Parameter, Type, fiber, flow, value, wakeup_stream};

thread_local!(pub static WAIT: RequestCallback = const { RequestCallback::new() });

thread_local!(pub static WHEN: RequestCallback = const { RequestCallback::new() });

// It is set whenever `WAIT` is, and means nothing without it.
thread_local!(static ONCE_FIBERS_RUN: Cell<bool> = const { Cell::new(false) });

pub fn function() -> Function {
    let set = handler!(|call| {
        let (wait, when) = (call.argument(0).optional_callable()?, call.argument(1).optional_callable()?);
        ONCE_FIBERS_RUN.set(call.argument(2).bool_or(false)?);
        drop((WAIT.with(|own| own.replace(wait)), WHEN.with(|own| own.replace(when))));
        Ok(())
    });
    Function::new(
        "DistLock\\suspendWith",
        &[
            Parameter::required("wait", Type::CALLABLE.or_null()),
            Parameter::optional("when", Type::CALLABLE),
            Parameter::defaulted("onceFibersRun", Type::BOOL, "false"),
        ],
        Type::VOID,
        set,
    )
}

pub fn end_task_function() -> Function {
    let end_task = handler!(|_| {
        fiber::renumber();
        Ok(())
    });
    Function::new("DistLock\\endTask", &[], Type::VOID, end_task)
}

/// It may call `$when`, and leaves pending what that throws.
pub fn is_possible() -> bool {
    WAIT.with(RequestCallback::get).is_some()
        && flow::can_call()
        && !flow::has_exception()
        && fiber::can_switch()
        && (!ONCE_FIBERS_RUN.get() || fiber::has_any_run())
        && WHEN
            .with(RequestCallback::get)
            .is_none_or(|when| when.enter(|when| when.call([])).is_ok_and(|answer| answer.is_true()))
}

pub fn until_woken(wakeup: &Arc<Wakeup>, longest: Duration) -> Result<()> {
    let Some(wait) = WAIT.with(RequestCallback::get) else { return Ok(()) };
    let arguments = || [wakeup_stream(wakeup), value(longest.as_secs_f64())];
    wait.enter(|wait| flow::protect(|| wait.call(arguments()).map(drop))?)
}
