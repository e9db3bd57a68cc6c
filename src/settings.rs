//! The ini settings.

use std::cell::RefCell;
use std::ffi::CStr;
use std::rc::Rc;
use std::time::Duration;

use distlock_core::backend::{Kind, Target, etcd, local, memcached, mysql, postgres, redis};
use distlock_core::duration::parse_seconds;
use distlock_core::engine::{Options, Wait, lease_from_seconds};
use distlock_core::error::quoted;
use distlock_core::key::Key;
use distlock_core::net::url::refuse_quotes;
use distlock_core::{Error, Result};

use crate::redact::without_secrets;
use crate::zend::Text;
use crate::zend::ini::{self, Setting};

const DEFAULT_PATH: &CStr = if cfg!(target_os = "linux") { c"/dev/shm/distlock" } else { c"/tmp/distlock" };

pub static ALL: [&Setting; 13] = [
    &PATH,
    &MEMCACHE,
    &REDIS,
    &REDLOCK,
    &MYSQL,
    &POSTGRES,
    &TTL,
    &PREFIX,
    &MAX_WAIT,
    &MAX_WAITERS,
    &ACTIVITY,
    &ETCD,
    &GLOBAL_NAMES,
];
static SERVERS: [&Setting; 6] = [&MEMCACHE, &REDIS, &REDLOCK, &MYSQL, &POSTGRES, &ETCD];

pub static PATH: Setting = Setting {
    index: 0,
    name: "distlock.path",
    default: Some(DEFAULT_PATH),
    objection: |path| {
        let unusable = || server_objection(path, &local::FILE);
        refuse_quotes(path).err().or_else(unusable)
    },
};
pub static MEMCACHE: Setting = Setting {
    index: 1,
    name: "distlock.memcache",
    default: Some(c"memcache://127.0.0.1:11211"),
    objection: |list| server_objection(list, &memcached::MEMCACHED),
};
pub static REDIS: Setting = Setting {
    index: 2,
    name: "distlock.redis",
    default: Some(c"redis://127.0.0.1:6379"),
    objection: |url| server_objection(url, &redis::REDIS),
};
pub static REDLOCK: Setting = Setting {
    index: 3,
    name: "distlock.redlock",
    default: Some(c""),
    objection: |list| server_objection(list, &redis::REDLOCK),
};
pub static MYSQL: Setting = Setting {
    index: 4,
    name: "distlock.mysql",
    default: Some(c""),
    objection: |url| server_objection(url, &mysql::NAMED),
};
pub static POSTGRES: Setting = Setting {
    index: 5,
    name: "distlock.postgres",
    default: Some(c""),
    objection: |url| server_objection(url, &postgres::ADVISORY),
};
pub static TTL: Setting = Setting {
    index: 6,
    name: "distlock.ttl",
    default: Some(c"30"),
    objection: |text| reason(parse_ttl(text).and_then(lease_from_seconds)),
};
pub static PREFIX: Setting = Setting {
    index: 7,
    name: "distlock.prefix",
    default: None,
    objection: |prefix| reason(Key::new(prefix, b"k")),
};
static MAX_WAIT: Setting = Setting {
    index: 8,
    name: "distlock.max_wait",
    default: None,
    objection: |text| reason(parse_max_wait(text)),
};
static MAX_WAITERS: Setting = Setting {
    index: 9,
    name: "distlock.max_waiters",
    default: Some(c""),
    objection: |text| reason(parse_max_waiters(text)),
};
static ACTIVITY: Setting = Setting {
    index: 10,
    name: "distlock.activity",
    default: Some(c"1"),
    objection: |text| reason(parse_switch(&ACTIVITY, text)),
};
pub static ETCD: Setting = Setting {
    index: 11,
    name: "distlock.etcd",
    default: Some(c""),
    objection: |url| server_objection(url, &etcd::ETCD),
};
static GLOBAL_NAMES: Setting = Setting {
    index: 12,
    name: "distlock.global_names",
    default: Some(c"1"),
    objection: |_| Some("is read when PHP starts, so set it in php.ini".into()),
};

/// Call it while the module starts.
pub fn has_global_names() -> bool {
    parse_switch(&GLOBAL_NAMES, &GLOBAL_NAMES.get()).unwrap_or(true)
}

pub fn is_name(name: &str) -> bool {
    ALL.iter().any(|setting| setting.name == name)
}

/// PHP passes over a setting that nobody has registered, and locks would silently go to the default.
pub fn warn_of_unknown_names() {
    let is_ours = |name: &&String| {
        let name = name.to_ascii_lowercase().replace(['_', '-'], ".");
        name.starts_with("distlock.") || name.starts_with("dist.lock.")
    };
    for name in ini::configured_names().iter().filter(is_ours).filter(|name| !is_name(name)) {
        let known = ALL.map(|setting| setting.name).join(", ");
        let name = quoted(name.as_bytes());
        ini::warn_at_start(&format!(
            "The ini setting {name} is unknown and has no effect; distlock has {known}"
        ));
    }
}

fn path() -> Text {
    Some(PATH.get()).filter(|path| !path.is_blank()).unwrap_or_else(|| Text::new(DEFAULT_PATH.to_bytes()))
}

/// For locks. Quotes around the path get a message of their own.
pub fn checked_path() -> Result<Text> {
    refuse_quotes(&PATH.get()).map(|()| path()).map_err(|reason| Error::invalid(PATH.name, reason))
}

/// For a lock on `kind` that is given no `prefix`.
pub fn with_prefix<T>(kind: Kind, body: impl FnOnce(&[u8]) -> T) -> T {
    body(PREFIX.given().as_deref().unwrap_or(kind.default_prefix.as_bytes()))
}

pub fn max_wait() -> Option<Duration> {
    // The constructor has refused a bad value.
    parsed().max_wait.clone().ok().flatten()
}

/// What every lock reads. A bad value fails only where it is used.
pub struct Parsed {
    pub ttl: Result<f64>,
    /// `None` if it is not set.
    pub max_wait: Result<Option<Duration>>,
    pub max_waiters: Result<Option<u32>>,
    pub shows_origins: Result<bool>,
    pub path: Box<[u8]>,
    version: u64,
}

pub fn parsed() -> Rc<Parsed> {
    thread_local!(static LATEST: RefCell<Option<Rc<Parsed>>> = const { RefCell::new(None) });
    LATEST.with_borrow_mut(|latest| match latest {
        Some(parsed) if parsed.version == ini::version() => parsed.clone(),
        _ => latest.insert(parse()).clone(),
    })
}

#[cold]
fn parse() -> Rc<Parsed> {
    Rc::new(Parsed {
        ttl: parse_ttl(&TTL.get()),
        max_wait: MAX_WAIT.given().map(|text| parse_max_wait(&text)).transpose(),
        max_waiters: parse_max_waiters(&MAX_WAITERS.get()),
        shows_origins: parse_switch(&ACTIVITY, &ACTIVITY.get()),
        path: (*path()).into(),
        version: ini::version(),
    })
}

/// The name, local value and master value of each setting, for `phpinfo()`.
pub fn shown() -> [[String; 3]; ALL.len()] {
    ALL.map(|setting| {
        let show = |given: Option<Text>| match String::from_utf8_lossy(given.as_deref().unwrap_or_default()) {
            value if value.is_empty() && given.is_some() && setting.default.is_none() => "empty".into(),
            value if value.is_empty() => "no value".into(),
            value if SERVERS.iter().any(|server| server.index == setting.index) => without_secrets(&value),
            value => value.into_owned(),
        };
        [setting.name.into(), show(setting.given()), show(setting.master())]
    })
}

fn parse_ttl(text: &[u8]) -> Result<f64> {
    Ok(seconds(&TTL, text)?.unwrap_or(Options::default().default_ttl))
}

fn parse_max_wait(text: &[u8]) -> Result<Duration> {
    match Wait::from_seconds(seconds(&MAX_WAIT, text)?) {
        Ok(Wait::For(limit)) => Ok(limit),
        Ok(_) => Ok(Duration::MAX),
        Err(_) => Err(Error::invalid(MAX_WAIT.name, "must be 0 or more seconds, or INF for no limit")),
    }
}

fn parse_max_waiters(text: &[u8]) -> Result<Option<u32>> {
    let text = text.trim_ascii();
    if text.is_empty() || text.eq_ignore_ascii_case(b"none") {
        return Ok(None);
    }
    match str::from_utf8(text).ok().and_then(|text| text.parse::<u64>().ok()) {
        Some(count) => Ok(Some(count.try_into().unwrap_or(u32::MAX))),
        None => Err(Error::invalid(MAX_WAITERS.name, "must be a whole number from 0, or empty for no limit")),
    }
}

/// php.ini makes an empty value of a bare `off`.
fn parse_switch(setting: &Setting, text: &[u8]) -> Result<bool> {
    let is_among =
        |words: &[&str]| words.iter().any(|word| text.trim_ascii().eq_ignore_ascii_case(word.as_bytes()));
    if is_among(&["1", "on", "yes", "true"]) {
        Ok(true)
    } else if is_among(&["0", "", "off", "no", "false"]) {
        Ok(false)
    } else {
        Err(Error::invalid(setting.name, "must be 1 or 0"))
    }
}

/// `None` for an empty value, which is also what php.ini makes of a bare `none`.
fn seconds(setting: &Setting, text: &[u8]) -> Result<Option<f64>> {
    let text = text.trim_ascii();
    if text.is_empty() || text.eq_ignore_ascii_case(b"none") {
        return Ok(None);
    }
    refuse_quotes(text).map_err(|reason| Error::invalid(setting.name, reason))?;
    let number = str::from_utf8(text).ok().and_then(parse_seconds);
    number
        .map(Some)
        .ok_or_else(|| Error::invalid(setting.name, "must be a time, such as 30, 0.5s or 10m, or INF"))
}

/// Opening a backend does no I/O.
fn server_objection(text: &[u8], kind: Kind) -> Option<String> {
    if text.trim_ascii().is_empty() { None } else { reason(Target::new(kind, [text]).open()) }
}

fn reason<T>(checked: Result<T>) -> Option<String> {
    match checked {
        Err(Error::Invalid { reason, .. }) => Some(reason),
        _ => None,
    }
}
