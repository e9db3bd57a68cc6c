//! `once()`, `forget()` and `onceState()`, and the way of a result between a PHP value and bytes.

use distlock_core::engine::{Job, Once, OnceState, Question};
use distlock_core::error::quoted;
use distlock_core::{Error, Result};
use ext_php_rs::types::Zval;

use crate::exceptions::{handler, throw_lost, throw_unstored};
use crate::guarded::{WAIT, WORK, wait};
use crate::host::Host;
use crate::lock::{this, waiting};
use crate::serialized::{classes_in, may_have_class};
use crate::zend::clean_up::run_guarded;
use crate::zend::serialization::{class_exists, serialize, unserialize};
use crate::zend::{Call, Callable, Function, Parameter, Text, Type, flow};

pub fn methods() -> Vec<Function> {
    let parameters = [
        WORK,
        Parameter::required("keep", Type::FLOAT),
        WAIT,
        Parameter::defaulted("stale", Type::FLOAT, "0.0"),
        Parameter::optional("fingerprint", Type::STRING).sensitive(),
        Parameter::optional("recover", Type::CALLABLE),
        Parameter::defaulted("classes", Type::ARRAY, "[]"),
    ];
    vec![
        Function::new("once", &parameters, Type::MIXED, handler!(once)),
        Function::new(
            "forget",
            &[],
            Type::BOOL,
            handler!(|call| waiting(call, |lock, host| lock.forget(host))),
        ),
        Function::new("onceState", &[], Type::STRING.or_null(), handler!(state)),
    ]
}

struct Work<'a> {
    call: &'a Call,
    work: Callable,
    recover: Option<Callable>,
    classes: Vec<Text>,
}

impl Job for Work<'_> {
    type Value = Zval;

    fn run(&mut self, was_interrupted: bool) -> Result<Zval> {
        self.recover.as_ref().filter(|_| was_interrupted).unwrap_or(&self.work).call([self.call.this_value()])
    }

    fn has_thrown(&self) -> bool {
        flow::has_thrown()
    }

    fn encode(&self, value: &Zval) -> Result<Vec<u8>> {
        let text = serialize(value)?;
        self.allowed_classes_in(&text)?;
        Ok(text)
    }
}

impl Work<'_> {
    fn allowed_classes_in<'t>(&self, text: &'t [u8]) -> Result<Vec<&'t [u8]>> {
        let found = classes_in(text).map_err(|reason| Error::Misuse(reason.into()))?;
        let is_allowed = |class: &[u8]| {
            self.classes
                .iter()
                .any(|given| given.strip_prefix(b"\\").unwrap_or(given).eq_ignore_ascii_case(class))
        };
        match found.iter().find(|class| !is_allowed(class)) {
            Some(class) => Err(refusal(class, "is not in $classes")),
            None => Ok(found),
        }
    }

    fn decode(&self, text: &[u8]) -> Result<Zval> {
        let classes = if may_have_class(text) { self.allowed_classes_in(text)? } else { Vec::new() };
        for class in &classes {
            if !class_exists(class)? {
                return Err(refusal(class, "does not exist"));
            }
        }
        unserialize(text, &classes)?.ok_or_else(|| Error::Misuse("it is damaged".into()))
    }
}

fn refusal(class: &[u8], reason: &str) -> Error {
    Error::Misuse(format!(
        "it has an object of the class {}, which {reason}",
        quoted(class).replace(r"\\", r"\")
    ))
}

fn once(call: &Call) -> Result<Zval> {
    let (work, keep) = (call.argument(0).callable()?, call.argument(1).float_or(0.0)?);
    let (wait, stale) = (wait(call.argument(2))?, call.argument(3).float_or(0.0)?);
    let question = Question::new(keep, stale, call.argument(4).optional_string()?.as_deref())?;
    let (recover, classes) = (call.argument(5).optional_callable()?, call.argument(6).strings_or_none()?);
    let mut work = Work { call, work, recover, classes };
    let key = this(call)?.key();
    match waiting(call, |lock, host| run_guarded(|| lock.once(host, wait, question, &mut work)))? {
        Once::Found(text) => work.decode(&text).map_err(|error| match error {
            Error::Misuse(why) => {
                Error::Misuse(format!("the stored result of lock {key} cannot be read: {why}"))
            }
            other => other,
        }),
        Once::Ran(value) => Ok(value),
        Once::Unstored(value, lost @ Error::Lost(_)) => Err(throw_lost(&lost, &value)),
        Once::Unstored(value, why) => {
            Err(throw_unstored(&format!("the result of lock {key} cannot be stored: {why}"), &value))
        }
    }
}

fn state(call: &Call) -> Result<Option<&'static str>> {
    Ok(this(call)?.once_state(&Host::PLAIN)?.map(|state| match state {
        OnceState::Fresh => "fresh",
        OnceState::Stale => "stale",
        OnceState::Running => "running",
        OnceState::Interrupted => "interrupted",
    }))
}
