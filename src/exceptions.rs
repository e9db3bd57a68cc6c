//! The exception classes, and the way from an engine error to one of them.

use distlock_core::Error;
use ext_php_rs::error::Result;
use ext_php_rs::flags::ClassFlags;
use ext_php_rs::types::Zval;
use ext_php_rs::zend::ce;

use crate::settings;
use crate::zend::{self, Call, Class, Function, Parameter, Type};

static ROOT: Class = Class::named("DistLock\\LockException");
static BACKEND: Class = Class::named("DistLock\\BackendException");
static TIMEOUT: Class = Class::named("DistLock\\TimeoutException");
static OVERLOADED: Class = Class::named("DistLock\\OverloadedException");
static LOST: Class = Class::named("DistLock\\LostException");
static DEADLOCK: Class = Class::named("DistLock\\DeadlockException");
static UNSUPPORTED: Class = Class::named("DistLock\\UnsupportedException");

const RESULT: &str = "result";

/// Makes a PHP function of `fn(&Call) -> Result<impl IntoZval>`, and throws its errors.
macro_rules! handler {
    ($body:expr) => {{
        extern "C" fn handler(
            frame: &mut ext_php_rs::zend::ExecuteData,
            result: &mut ext_php_rs::types::Zval,
        ) {
            $crate::zend::dispatch(frame, result, |call| $crate::exceptions::or_throw(call, $body));
        }
        handler
    }};
}
pub(crate) use handler;

pub fn register() -> Result<()> {
    ROOT.register(Some(zend::runtime_exception), ClassFlags::empty(), &[])?;
    for class in [&BACKEND, &TIMEOUT, &DEADLOCK, &UNSUPPORTED] {
        class.register(Some(|| ROOT.entry()), ClassFlags::empty(), &[])?;
    }
    OVERLOADED.register(Some(|| TIMEOUT.entry()), ClassFlags::empty(), &[])?;
    let get_result = handler!(|call| Ok(LOST.read(&call.this_value(), RESULT)));
    LOST.register(
        Some(|| ROOT.entry()),
        ClassFlags::empty(),
        &[
            Function::new("getResult", &[], Type::MIXED, get_result),
            Function::new(
                "setResult",
                &[Parameter::required(RESULT, Type::MIXED)],
                Type::object(LOST.name),
                handler!(set_result),
            ),
        ],
    )?;
    LOST.declare_private(RESULT)
}

fn set_result(call: &Call) -> Result<Zval, Error> {
    let (this, null) = (call.this_value(), Zval::null());
    LOST.write(&this, RESULT, call.positional().first().unwrap_or(&null)).map(|()| this)
}

pub fn or_throw<T>(call: &Call, body: impl FnOnce(&Call) -> Result<T, Error>) -> Option<T> {
    body(call).map_err(|error| throw(call, error)).ok()
}

#[cold]
fn throw(call: &Call, error: Error) -> Error {
    let (class, message) = match error {
        Error::Interrupted => return error,
        Error::Invalid { parameter, reason } => {
            let subject = if settings::is_name(parameter) {
                format!("The ini setting {parameter}")
            } else {
                call.describe(parameter)
            };
            return call.throw(ce::value_error(), &format!("{subject} {reason}"));
        }
        Error::Backend(failure) => (&BACKEND, failure.text),
        Error::Timeout(message) => (&TIMEOUT, message),
        Error::Overloaded(message) => (&OVERLOADED, message),
        Error::Lost(message) => (&LOST, message),
        Error::Deadlock(message) => (&DEADLOCK, message),
        Error::Unsupported(message) => (&UNSUPPORTED, message),
        Error::Misuse(message) => (&ROOT, message),
    };
    zend::throw(class.entry(), &message)
}

/// The work finished with `result`, but the lock did not cover it.
pub fn throw_lost(lost: &Error, result: &Zval) -> Error {
    LOST.throw_with(&lost.to_string(), RESULT, result)
}
