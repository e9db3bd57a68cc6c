//! The options that every lock class takes, and the lock made from them.

use distlock_core::backend::Target;
use distlock_core::engine::{Lock, Options, Server};
use distlock_core::key::Key;
use distlock_core::{Error, Result};

use crate::guarded::TTL;
use crate::lock::{Callbacks, LockObject};
use crate::settings;
use crate::zend::{Argument, Parameter, Type};

pub const OPTIONS: [Parameter; 13] = [
    TTL,
    Parameter::optional("renew", Type::BOOL),
    Parameter::optional("maxHold", Type::FLOAT),
    Parameter::optional("prefix", Type::STRING),
    Parameter::optional("retryInterval", Type::FLOAT),
    Parameter::optional("retryCount", Type::INT),
    Parameter::optional("onTimeout", Type::CALLABLE),
    Parameter::defaulted("permits", Type::INT, "1"),
    Parameter::optional("token", Type::STRING).sensitive(),
    Parameter::optional("onLost", Type::CALLABLE),
    Parameter::optional("maxWaiters", Type::INT),
    Parameter::optional("minHold", Type::FLOAT),
    Parameter::defaulted("reentrant", Type::BOOL, "false"),
];

/// `source` is the parameter or the ini setting that gave the target. `option` gives the argument for
/// an index into [`OPTIONS`].
pub fn build<'a>(
    key: &[u8],
    target: &Target<&[u8]>,
    source: &'static str,
    option: impl Fn(usize) -> Argument<'a>,
) -> Result<LockObject> {
    let ttl = option(0).optional_float()?;
    let renew = option(1).optional_bool()?;
    let max_hold = option(2).optional_float()?;
    let prefix = option(3).optional_string()?;
    let retry_interval = option(4).optional_float()?;
    let retry_count = option(5).optional_int()?;
    let on_timeout = option(6).optional_callable()?;
    let permits = option(7).int_or(1)?;
    let token = option(8).optional_string()?;
    let on_lost = option(9).optional_callable()?;
    let max_waiters = option(10).optional_int()?;
    let min_hold = option(11).optional_float()?;
    let reentrant = option(12).bool_or(false)?;

    let key = match prefix {
        Some(prefix) => Key::new(&prefix, key)?,
        None => settings::with_prefix(target.kind, |prefix| Key::new(prefix, key))
            .map_err(blame(&["prefix"], settings::PREFIX.name))?,
    };
    let server = Server::open(target).map_err(blame(&["path", "server", "servers", "url"], source))?;
    let parsed = settings::parsed();
    let default_ttl = parsed.ttl.clone().or_else(|bad| ttl.ok_or(bad))?;
    // A wait could not report it.
    parsed.max_wait.clone()?;
    let options = Options {
        ttl,
        default_ttl,
        renew,
        max_hold,
        retry_interval,
        retry_count,
        permits,
        token: token.as_deref(),
        min_hold,
        reentrant,
        watches: on_lost.is_some(),
        max_waiters,
        default_max_waiters: if max_waiters.is_none() { parsed.max_waiters.clone()? } else { None },
        activity_path: Some(&parsed.path),
        shows_origins: parsed.shows_origins.clone()?,
    };
    let lock = Lock::new(server, key, &options)
        .map_err(|error| if ttl.is_none() { blame(&["ttl"], settings::TTL.name)(error) } else { error })?;
    let has_callbacks = on_timeout.is_some() || on_lost.is_some();
    Ok(LockObject {
        lock,
        callbacks: has_callbacks
            .then(|| Box::new(Callbacks { on_timeout, on_lost, thrown_on_lost: Default::default() })),
    })
}

/// Puts the name that the caller knows in place of the engine's.
pub fn blame(parameters: &[&str], source: &'static str) -> impl FnOnce(Error) -> Error {
    move |error| match error {
        Error::Invalid { parameter, reason } if parameters.contains(&parameter) => {
            Error::invalid(source, reason)
        }
        other => other,
    }
}
