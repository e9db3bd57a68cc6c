//! What `Lock` and `MultiLock` have in common.

use distlock_core::engine::{Guarded, Lockable, Wait};
use distlock_core::{Error, Result};
use ext_php_rs::types::Zval;

use crate::exceptions::{self, handler};
use crate::host::Host;
use crate::zend::{Argument, Call, Function, Native, Parameter, Type, value};

pub const WAIT: Parameter = Parameter::optional("wait", Type::FLOAT);
pub const TTL: Parameter = Parameter::optional("ttl", Type::FLOAT);
pub const WORK: Parameter = Parameter::required("work", Type::CALLABLE);

pub const CLONE_REFUSAL: &str =
    "A lock cannot be cloned, as a hold has one owner; to hand a hold over, use detach() and resume()";
const SERIALIZE_REFUSAL: &str =
    "A lock cannot be serialized, as a hold has one owner; to hand a hold over, use detach() and resume()";
const TEMPORARY_REFUSAL: &str = "This lock protects nothing: it is a temporary object, and is released as soon as \
    this call returns. Keep it in a variable, or use synchronized()";
const GENERATOR_REFUSAL: &str = "The work returned a generator, which would run after the lock is released. Iterate over it inside the work";

pub fn wait(argument: Argument) -> Result<Wait> {
    Wait::from_seconds(argument.optional_float()?)
}

/// Passes on whether a hold was taken, unless it ends with this call. One that `outlasts` its object does not.
pub fn refuse_temporary(call: &Call, is_taken: bool, outlasts: bool) -> Result<bool> {
    if is_taken && !outlasts && call.is_on_temporary() {
        return Err(Error::Misuse(TEMPORARY_REFUSAL.into()));
    }
    Ok(is_taken)
}

pub fn synchronized(call: &Call, lock: &impl Lockable, host: &Host) -> Result<Zval> {
    let work = call.argument(0).callable()?;
    result(
        lock.synchronized(host, wait(call.argument(1))?, || {
            refuse_generator(work.call([call.this_value()])?)
        })?,
    )
}

pub fn refuse_generator(returned: Zval) -> Result<Zval> {
    let class = returned.object().and_then(|object| object.get_class_entry().name());
    if class == Some("Generator") { Err(Error::Misuse(GENERATOR_REFUSAL.into())) } else { Ok(returned) }
}

pub fn result(Guarded { value, lost }: Guarded<Zval>) -> Result<Zval> {
    match lost {
        Some(lost) => Err(exceptions::throw_lost(&lost, &value)),
        None => Ok(value),
    }
}

/// Methods, because PHP's own refusal cannot say what to do instead.
pub fn serialization_refusals() -> [Function; 2] {
    let refuse = handler!(|_| Err::<(), _>(Error::Misuse(SERIALIZE_REFUSAL.into())));
    [
        Function::new("__serialize", &[], Type::ARRAY, refuse),
        Function::new("__unserialize", &[Parameter::required("data", Type::ARRAY)], Type::VOID, refuse),
    ]
}

/// The object's own properties, then what `describe` says once it is constructed.
pub fn debug_info<T: Native>(call: &Call, describe: fn(&T) -> Vec<(&'static str, Zval)>) -> Result<Zval> {
    let this = call.this::<T>()?;
    let mut shown = this.properties();
    for (name, entry) in this.peek().map(describe).unwrap_or_default() {
        if shown.get(name).is_none() {
            let _ = shown.insert(name, entry);
        }
    }
    Ok(value(shown))
}
