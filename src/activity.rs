//! `DistLock\activity()`, `DistLock\Activity` and `DistLock\metrics()`.

use distlock_core::Result;
use distlock_core::activity::{Activity, Publisher, Snapshot};
use ext_php_rs::types::Zval;

use crate::exceptions::handler;
use crate::options::blame;
use crate::settings;
use crate::zend::{Class, Function, Type, bytes, list, value};

static ACTIVITY: Class = Class::named("DistLock\\Activity");

pub fn register() -> ext_php_rs::error::Result<()> {
    ACTIVITY.register_record(&[
        ("state", Type::STRING),
        ("key", Type::STRING),
        ("backend", Type::STRING),
        ("server", Type::STRING),
        ("pid", Type::INT),
        ("seconds", Type::FLOAT),
        ("file", Type::STRING.or_null()),
        ("line", Type::INT.or_null()),
        ("request", Type::STRING.or_null()),
        ("owner", Type::STRING),
    ])
}

pub fn activity_function() -> Function {
    let activity = handler!(|_| Ok(list(snapshot()?.activities.iter().map(record))));
    Function::new("DistLock\\activity", &[], Type::ARRAY, activity)
}

pub fn metrics_function() -> Function {
    Function::new("DistLock\\metrics", &[], Type::STRING, handler!(|_| Ok(snapshot()?.metrics())))
}

fn snapshot() -> Result<Snapshot> {
    let parsed = settings::parsed();
    let publisher = Publisher::of(&parsed.path).map_err(blame(&["path"], settings::PATH.name))?;
    let mut snapshot = publisher.snapshot()?;
    if !parsed.shows_origins.clone()? {
        snapshot.hide_origins();
    }
    Ok(snapshot)
}

fn record(activity: &Activity) -> Zval {
    ACTIVITY.record([
        value(if activity.is_holding { "holding" } else { "waiting" }),
        bytes(&activity.key),
        value(activity.backend.name),
        bytes(&activity.server),
        value(i64::from(activity.pid)),
        value(activity.age.as_secs_f64()),
        value(activity.file.as_deref().map(bytes)),
        value(activity.line.map(i64::from)),
        value(activity.request.as_deref().map(bytes)),
        value(activity.owner.as_str()),
    ])
}
