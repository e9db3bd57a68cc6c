//! The lock classes, which differ only in their constructors, and `Lock::for()`.

use std::cell::RefCell;

use distlock_core::backend::{Kind, Location, Target, etcd, local, memcached, mysql, postgres, redis};
use distlock_core::error::quoted;
use distlock_core::{Error, Result};
use ext_php_rs::flags::{ClassFlags, MethodFlags};
use ext_php_rs::types::Zval;
use ext_php_rs::zend::ce;

use crate::exceptions::handler;
use crate::lock::LOCK;
use crate::options::{self, OPTIONS};
use crate::settings;
use crate::zend::ini::Setting;
use crate::zend::{self, Call, Class, Function, Handler, Parameter, Text, Type};

const NAMESPACE: &str = "DistLock\\";

static CLASSES: [Class; 7] = [
    Class::named("DistLock\\CacheLock"),
    Class::named("DistLock\\MemcacheLock"),
    Class::named("DistLock\\RedisLock"),
    Class::named("DistLock\\RedLock"),
    Class::named("DistLock\\MysqlLock"),
    Class::named("DistLock\\PostgresLock"),
    Class::named("DistLock\\EtcdLock"),
];

fn global_name(class: &Class) -> &'static str {
    &class.name[NAMESPACE.len()..]
}

const KEY: Parameter = Parameter::required("key", Type::STRING);
const SERVER: Parameter = Parameter::optional("server", Type::STRING).sensitive();
pub const URL: Parameter = Parameter::required("url", Type::ARRAY_OR_STRING).sensitive();
pub const TABLE: Parameter = Parameter::optional("table", Type::STRING);

pub fn register() -> ext_php_rs::error::Result<()> {
    let path = Parameter::optional("path", Type::STRING);
    let memory = Parameter::defaulted("memory", Type::BOOL, "false");
    let one_or_more = Parameter::optional("server", Type::ARRAY_OR_STRING).sensitive();
    let servers = Parameter::optional("servers", Type::ARRAY).sensitive();
    // In the order of `CLASSES`.
    let constructors: [(&[Parameter], Handler); _] = [
        (&[path, memory], handler!(cache_lock)),
        (&[one_or_more], handler!(memcache_lock)),
        (&[SERVER], handler!(|call| server_lock(call, &settings::REDIS, &redis::REDIS))),
        (&[servers], handler!(red_lock)),
        (&[SERVER, TABLE], handler!(mysql_lock)),
        (&[SERVER], handler!(postgres_lock)),
        (&[SERVER], handler!(|call| server_lock(call, &settings::ETCD, &etcd::ETCD))),
    ];
    CLASSES.iter().zip(constructors).try_for_each(|(class, (place, handler))| {
        let last: &[Parameter] = if global_name(class) == postgres::TABLE.class { &[TABLE] } else { &[] };
        let constructor = Function::constructor(&[&[KEY][..], place, &OPTIONS, last].concat(), handler);
        let name = if settings::has_global_names() { global_name(class) } else { class.name };
        class.register_as(name, Some(|| LOCK.entry()), ClassFlags::empty(), &[constructor])
    })
}

fn cache_lock(call: &Call) -> Result<()> {
    let key = call.argument(0).string()?;
    let (path, source) = path_or_default(call.argument(1).optional_string()?)?;
    let kind = if call.argument(2).bool_or(false)? { &local::MEMORY } else { &local::FILE };
    construct(call, &key, &Target::new(kind, [path]), source, 3)
}

fn memcache_lock(call: &Call) -> Result<()> {
    let key = call.argument(0).string()?;
    let given = call.argument(1).optional_string_or_strings()?;
    let (servers, source) = list_or_default(given, "server", &settings::MEMCACHE)?;
    construct(call, &key, &Target::new(&memcached::MEMCACHED, servers), source, 2)
}

fn red_lock(call: &Call) -> Result<()> {
    let key = call.argument(0).string()?;
    let (servers, source) =
        list_or_default(call.argument(1).optional_strings()?, "servers", &settings::REDLOCK)?;
    construct(call, &key, &Target::new(&redis::REDLOCK, servers), source, 2)
}

fn server_lock(call: &Call, setting: &Setting, kind: Kind) -> Result<()> {
    let key = call.argument(0).string()?;
    let (server, source) = server_or_default(call.argument(1).optional_string()?, "server", setting)?;
    construct(call, &key, &Target::new(kind, [server]), source, 2)
}

fn mysql_lock(call: &Call) -> Result<()> {
    let key = call.argument(0).string()?;
    let (server, source) =
        server_or_default(call.argument(1).optional_string()?, "server", &settings::MYSQL)?;
    let target = Target::new(&mysql::NAMED, [server]).with_table(call.argument(2).optional_string()?)?;
    construct(call, &key, &target, source, 3)
}

fn postgres_lock(call: &Call) -> Result<()> {
    let key = call.argument(0).string()?;
    let (server, source) =
        server_or_default(call.argument(1).optional_string()?, "server", &settings::POSTGRES)?;
    let table = call.argument(2 + OPTIONS.len()).optional_string()?;
    construct(call, &key, &Target::new(&postgres::ADVISORY, [server]).with_table(table)?, source, 2)
}

fn construct(
    call: &Call,
    key: &[u8],
    target: &Target<Text>,
    source: &'static str,
    first_option: usize,
) -> Result<()> {
    let option = |index| call.argument(first_option + index);
    call.this()?.initialize(options::build(key, &target.map(|text| text), source, option)?)
}

/// A value, and the name of the parameter or the ini setting that gave it.
type Sourced<T> = (T, &'static str);

fn path_or_default(given: Option<Text>) -> Result<Sourced<Text>> {
    match given {
        // As from a variable that cron lacks: the default would part this process from the others.
        Some(path) if path.is_blank() => Err(Error::invalid("path", "must name a directory, or be null")),
        Some(path) => Ok((path, "path")),
        None => Ok((settings::checked_path()?, settings::PATH.name)),
    }
}

fn server_or_default(
    given: Option<Text>,
    parameter: &'static str,
    setting: &Setting,
) -> Result<Sourced<Text>> {
    // A blank server, as from an unset variable, is refused: the default would be each host's own.
    if let Some(server) = given {
        return Ok((server, parameter));
    }
    let server = setting.get();
    if server.is_blank() {
        return Err(Error::invalid(
            parameter,
            format!("must be given, as the ini setting {} is empty", setting.name),
        ));
    }
    Ok((server, setting.name))
}

fn list_or_default(
    given: Option<Vec<Text>>,
    parameter: &'static str,
    setting: &Setting,
) -> Result<Sourced<Vec<Text>>> {
    match given {
        Some(servers) => Ok((servers, parameter)),
        None => server_or_default(None, parameter, setting).map(|(list, source)| (vec![list], source)),
    }
}

pub fn factory() -> Function {
    let parameters = [KEY, URL, Parameter::variadic("options", Type::MIXED)];
    Function::new("for", &parameters, Type::object(LOCK.name), handler!(lock_for))
        .with_flags(MethodFlags::Public | MethodFlags::Static)
}

/// The options of `Lock::for()`: those of every class, then `table`.
const FACTORY_OPTIONS: usize = OPTIONS.len() + 1;

fn lock_for(call: &Call) -> Result<Zval> {
    let (key, urls) = (call.argument(0).string()?, call.argument(1).string_or_strings()?);
    let names: [&str; FACTORY_OPTIONS] =
        std::array::from_fn(|index| OPTIONS.get(index).unwrap_or(&TABLE).name);
    let given = collect_options(call, &names)?;
    let option = |index: usize| call.argument(2).holding(given[index]).named(names[index]);

    let (target, source) = target_of(&urls, option(OPTIONS.len()).optional_string()?)?;
    let class = CLASSES
        .iter()
        .find(|class| global_name(class) == target.kind.class)
        .expect("each backend has a class");
    class.instantiate(options::build(&key, &target.map(|text| text), source, option)?)
}

pub fn target_of(urls: &[Text], table: Option<Text>) -> Result<Sourced<Target<Text>>> {
    let mut target = parse_urls(urls)?.with_table(table)?;
    let mut source = "url";
    if target.kind.location == Location::Directory && target.locations[0].is_blank() {
        (target.locations[0], source) = path_or_default(None)?;
    }
    Ok((target, source))
}

/// URLs, and what they name.
type Parsed = (Vec<Vec<u8>>, Target<Vec<u8>>);

// The frameworks' adapters give the same URLs for every lock.
thread_local!(static LATEST_URLS: RefCell<Option<Parsed>> = const { RefCell::new(None) });

fn parse_urls(urls: &[Text]) -> Result<Target<Text>> {
    let given = || urls.iter().map(|url| &**url);
    let known = LATEST_URLS.take().filter(|(known, _)| known.iter().map(Vec::as_slice).eq(given()));
    let parsed = match known {
        Some(parsed) => parsed,
        None => (given().map(Vec::from).collect(), Target::from_urls(&given().collect::<Vec<_>>())?),
    };
    let target = parsed.1.map(Text::new);
    LATEST_URLS.set(Some(parsed));
    Ok(target)
}

/// Sorts the variadic arguments into the places of `names`, as PHP would for declared parameters.
fn collect_options<'a>(
    call: &'a Call,
    names: &[&str; FACTORY_OPTIONS],
) -> Result<[Option<&'a Zval>; FACTORY_OPTIONS]> {
    let positional = &call.positional()[2..];
    if positional.len() > OPTIONS.len() {
        return Err(call.throw(ce::argument_count_error(), "Too many options; pass them by name"));
    }
    let mut given = std::array::from_fn(|index| positional.get(index));
    for (name, value) in call.named() {
        let Some(index) = names.iter().position(|known| *known.as_bytes() == *name) else {
            let name = quoted(&name);
            return Err(zend::throw(
                ce::error(),
                &format!("Unknown named parameter ${}", name.trim_matches('"')),
            ));
        };
        if given[index].replace(value).is_some() {
            return Err(zend::throw(
                ce::error(),
                &format!("Named parameter ${} overwrites previous argument", names[index]),
            ));
        }
    }
    Ok(given)
}
