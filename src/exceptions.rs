//! The exception classes, and the way from an engine error to one of them.

use distlock_core::Error;
use ext_php_rs::error::Result;
use ext_php_rs::flags::ClassFlags;
use ext_php_rs::types::Zval;
use ext_php_rs::zend::ce;

use crate::settings;
use crate::zend::{self, Call, Class, Function, Handler, Parameter, Type};

static ROOT: Class = Class::named("DistLock\\LockException");
static BACKEND: Class = Class::named("DistLock\\BackendException");
static TIMEOUT: Class = Class::named("DistLock\\TimeoutException");
static OVERLOADED: Class = Class::named("DistLock\\OverloadedException");
static LOST: Class = Class::named("DistLock\\LostException");
static DEADLOCK: Class = Class::named("DistLock\\DeadlockException");
static UNSUPPORTED: Class = Class::named("DistLock\\UnsupportedException");
static CONFLICT: Class = Class::named("DistLock\\ConflictException");
static UNSTORED: Class = Class::named("DistLock\\UnstoredResultException");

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
    for class in [&BACKEND, &TIMEOUT, &DEADLOCK, &UNSUPPORTED, &CONFLICT] {
        class.register(Some(|| ROOT.entry()), ClassFlags::empty(), &[])?;
    }
    OVERLOADED.register(Some(|| TIMEOUT.entry()), ClassFlags::empty(), &[])?;
    let get = handler!(|call| Ok(LOST.read(&call.this_value(), RESULT)));
    register_with_result(&LOST, get, handler!(|call| set_result(&LOST, call)))?;
    let get = handler!(|call| Ok(UNSTORED.read(&call.this_value(), RESULT)));
    register_with_result(&UNSTORED, get, handler!(|call| set_result(&UNSTORED, call)))
}

fn register_with_result(class: &Class, get: Handler, set: Handler) -> Result<()> {
    let methods = [
        Function::new("getResult", &[], Type::MIXED, get),
        Function::new(
            "setResult",
            &[Parameter::required(RESULT, Type::MIXED)],
            Type::object(class.name),
            set,
        ),
    ];
    class.register(Some(|| ROOT.entry()), ClassFlags::empty(), &methods)?;
    class.declare_private(RESULT)
}

fn set_result(class: &Class, call: &Call) -> Result<Zval, Error> {
    let (this, null) = (call.this_value(), Zval::null());
    class.write(&this, RESULT, call.positional().first().unwrap_or(&null)).map(|()| this)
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
        Error::Conflict(message) => (&CONFLICT, message),
        Error::Unsupported(message) => (&UNSUPPORTED, message),
        Error::Misuse(message) => (&ROOT, message),
    };
    zend::throw(class.entry(), &message)
}

/// The work finished with `result`, but the lock did not cover it.
pub fn throw_lost(lost: &Error, result: &Zval) -> Error {
    LOST.throw_with(&lost.to_string(), RESULT, result)
}

/// The work finished with `result`, which no other caller will get.
pub fn throw_unstored(message: &str, result: &Zval) -> Error {
    UNSTORED.throw_with(message, RESULT, result)
}
