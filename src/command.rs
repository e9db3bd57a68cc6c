//! The internal functions with which `distlock run` does what PHP's own cannot.

use std::ffi::CString;
use std::sync::OnceLock;

use distlock_core::sys::Inheritance;
use distlock_core::{Error, Result};
use ext_php_rs::types::Zval;

use crate::exceptions::handler;
use crate::zend::{Argument, Call, Function, Parameter, Type, list, value};

static INHERITANCE: OnceLock<Inheritance> = OnceLock::new();
static NAME: OnceLock<Vec<u8>> = OnceLock::new();

/// Call it as the extension loads: PHP has then neither opened the script nor set its signal handlers.
pub fn record_inheritance() {
    if ext_php_rs::zend::php_sapi_name().as_deref() == Some("cli") {
        INHERITANCE.get_or_init(Inheritance::record);
    }
}

/// What this process's locks give as their place, instead of a line of the `distlock` program.
pub fn name() -> Option<&'static [u8]> {
    NAME.get().map(Vec::as_slice)
}

pub fn functions() -> [Function; 3] {
    let strings = |name| Parameter::required(name, Type::ARRAY);
    let name = Parameter::required("name", Type::STRING);
    [
        Function::new(
            "DistLock\\execCommand",
            &[strings("command"), strings("variables"), Parameter::required("stream", Type::MIXED)],
            Type::INT,
            handler!(exec),
        ),
        Function::new("DistLock\\ignoredSignals", &[], Type::ARRAY, handler!(|_| ignored_signals())),
        Function::new("DistLock\\nameCommand", &[name], Type::VOID, handler!(set_name)),
    ]
}

/// A host that forbids `pcntl_exec()` must not find that this extension offers the same.
fn inheritance() -> Result<&'static Inheritance> {
    let may_exec = ext_php_rs::zend::Function::try_from_function("pcntl_exec").is_some();
    INHERITANCE.get().filter(|_| may_exec).ok_or_else(|| {
        Error::Unsupported("Running a command needs PHP's command line, with pcntl_exec() enabled".into())
    })
}

fn exec(call: &Call) -> Result<i64> {
    let (command, variables) = (c_strings(call.argument(0))?, c_strings(call.argument(1))?);
    let passed = call.argument(2).optional_descriptor()?;
    Ok(inheritance()?.exec(&command, &variables, passed).raw_os_error().unwrap_or_default().into())
}

fn ignored_signals() -> Result<Zval> {
    Ok(list(inheritance()?.ignored_signals().iter().map(|signal| value(i64::from(*signal)))))
}

fn set_name(call: &Call) -> Result<()> {
    let name = call.argument(0).string()?;
    inheritance()?;
    NAME.get_or_init(|| name.to_vec());
    Ok(())
}

fn c_strings(argument: Argument) -> Result<Vec<CString>> {
    let strings = argument.optional_strings()?.ok_or_else(|| argument.mismatch("array"))?;
    let converted: std::result::Result<_, _> = strings.iter().map(|text| CString::new(&**text)).collect();
    converted.map_err(|_| Error::invalid("command", "and its variables must not contain a NUL byte"))
}
