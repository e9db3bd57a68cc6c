//! The PHP extension: classes, arguments, exceptions, ini settings and request hooks.
//!
//! The rules of locking are in `distlock_core`. Only `zend` may use `unsafe`.

#![deny(unsafe_code)]

mod activity;
mod callback;
mod command;
mod constructors;
mod exceptions;
mod guarded;
mod host;
mod inspection;
mod listener;
mod lock;
mod module;
mod multi_lock;
mod on_lost;
mod once;
mod options;
mod redact;
mod scope;
mod serialized;
mod settings;
mod stats;
mod suspend;
#[allow(unsafe_code)]
mod zend;

const _: () = assert!(!distlock_core::IS_SIMULATED, "the feature `simulation` is only for scripts/simulate");
