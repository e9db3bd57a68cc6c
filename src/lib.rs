//! The PHP extension: classes, arguments, exceptions, ini settings and request hooks.
//!
//! The rules of locking are in `distlock_core`. Only `zend` may use `unsafe`.

#![deny(unsafe_code)]

mod activity;
mod constructors;
mod exceptions;
mod guarded;
mod host;
mod listener;
mod lock;
mod module;
mod multi_lock;
mod options;
mod redact;
mod settings;
mod stats;
#[allow(unsafe_code)]
mod zend;
