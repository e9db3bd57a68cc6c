//! `DistLock\suspendWith()`.

use std::sync::Arc;
use std::time::Duration;

use distlock_core::Result;
use distlock_core::runtime::Wakeup;

use crate::callback::RequestCallback;
use crate::exceptions::handler;
use crate::zend::{Function, Parameter, Type, fiber, flow, value, wakeup_stream};

thread_local!(pub static WAIT: RequestCallback = const { RequestCallback::new() });

pub fn function() -> Function {
    let set = handler!(|call| {
        let callable = call.argument(0).optional_callable()?;
        drop(WAIT.with(|wait| wait.replace(callable)));
        Ok(())
    });
    Function::new(
        "DistLock\\suspendWith",
        &[Parameter::required("wait", Type::CALLABLE.or_null())],
        Type::VOID,
        set,
    )
}

pub fn is_possible() -> bool {
    WAIT.with(RequestCallback::get).is_some()
        && flow::can_call()
        && !flow::has_exception()
        && fiber::can_switch()
}

pub fn until_woken(wakeup: &Arc<Wakeup>, longest: Duration) -> Result<()> {
    let Some(wait) = WAIT.with(RequestCallback::get) else { return Ok(()) };
    let arguments = || [wakeup_stream(wakeup), value(longest.as_secs_f64())];
    wait.enter(|wait| flow::protect(|| wait.call(arguments()).map(drop))?)
}
