//! What the parts of a Redis URL mean, in our spelling and in those of phpredis, Predis, Symfony and Laravel.

use std::sync::Arc;
use std::time::Duration;

use super::login::Login;
use super::node::RedisNode;
use super::replicas::Replicas;
use super::sentinel::Sentinel;
use super::topology::Topology;
use crate::net::url::{Parsed, ServerUrl, parse_address, parse_flag, parse_port, split_scheme};
use crate::net::{Address, Password, Transport};

/// Predis and Laravel write `tcp` and `tls`.
pub(super) const SCHEMES: &[&str] = &["redis", "rediss", "valkey", "valkeys", "tcp", "tls"];
const REDIS_PORT: u16 = 6379;
const SENTINEL_PORT: u16 = 26379;
const TLS_SCHEMES: [&str; 4] = ["rediss", "valkeys", "tls", "ssl"];

/// These tune a PHP client's own connections, retries, reads from replicas, and encoding of values.
#[rustfmt::skip]
const IGNORED: &[&str] = &[
    "lazy", "lazy_connect", "async_connect", "persistent", "persistent_id", "conn_uid", "tcp_keepalive",
    "tcp_nodelay", "protocol", "client_info", "name", "alias", "role", "weight", "slots", "failover",
    "retry_interval", "retryinterval", "max_retries", "backoff[", "backoff_algorithm", "backoff_base",
    "backoff_cap", "cluster_command_timeout", "serializer", "compression", "compression_level",
    "pack_ignore_numbers", "scan", "cache", "exceptions", "throw_errors", "iterable_multibulk",
];

enum Layout {
    Single,
    Cluster,
    /// Our own spelling, with the master's name in the path.
    SentinelInPath,
    /// Symfony's and Predis's, with the master's name in an option.
    Sentinel(String),
}

#[derive(Clone, Default)]
struct Credentials {
    user: Option<Vec<u8>>,
    password: Option<Vec<u8>>,
}

pub(super) fn parse(text: &str) -> Parsed<RedisNode> {
    let scheme = split_scheme(text).0;
    let (base, suffix) = scheme.split_once('+').unwrap_or((&scheme, ""));
    let is_known = SCHEMES.contains(&base) || ["", "unix", "ssl"].contains(&base);
    if !is_known || !["", "unix", "cluster", "sentinel"].contains(&suffix) {
        return Err(
            "must be a Redis server: redis://, rediss://, redis+sentinel:// or redis+cluster://".into()
        );
    }
    let mut url = ServerUrl::parse(text.as_bytes(), REDIS_PORT)?;
    url.ignore(IGNORED);
    url.refuse(&["prefix"], "pass the prefix to the lock, or set distlock.prefix")?;
    let layout = take_layout(&mut url, suffix)?;
    if matches!(layout, Layout::SentinelInPath | Layout::Sentinel(_)) {
        url.addresses = ServerUrl::parse(text.as_bytes(), SENTINEL_PORT)?.addresses;
    }
    take_location(&mut url)?;
    let transport = take_transport(&mut url, base, &layout)?;

    let auth = take_auth(&mut url)?;
    let mut login = take_credentials(&mut url);
    // In Symfony, `auth` is for the sentinels if the master has a password of its own.
    let master_has_own =
        url.peek(&["password_file"]).is_some() || login.password.is_some() || login.user.is_some();
    let is_for_sentinels = matches!(layout, Layout::Sentinel(_)) && auth.password.is_some();
    if auth.password.is_some() && !(is_for_sentinels && master_has_own) {
        login = Credentials { user: auth.user.clone().or(login.user), password: auth.password.clone() };
    }
    let (user, password) = match url.take_password("password_file", login.password)? {
        Some(password) => (login.user, Some(password)),
        None if url.has_empty_password => (login.user.clone(), login.user.map(|_| Password::default())),
        // Symfony and many hosts write `redis://password@host`.
        None => (None, login.user.map(Password::Given)),
    };

    let topology = match layout {
        Layout::Single if url.addresses.len() > 1 => {
            return Err("must name one server, not a list: a lock cannot be sharded. Add redis_cluster=1 \
                        or redis_sentinel=NAME, or give RedLock a URL for each server"
                .into());
        }
        Layout::Single => Topology::Single(url.single_address()?),
        Layout::Cluster => Topology::cluster(url.addresses.clone()),
        Layout::SentinelInPath if url.path.is_empty() => {
            return Err("must name the master, as in redis+sentinel://host:26379/mymaster".into());
        }
        Layout::SentinelInPath => {
            let sentinel_login = take_sentinel_login(&mut url, &transport, Credentials::default())?;
            Topology::Sentinel(Arc::new(Sentinel::new(
                url.addresses.clone(),
                url.path.remove(0),
                sentinel_login,
                None,
            )))
        }
        Layout::Sentinel(service) => {
            let (own, shared) =
                if master_has_own { (auth, Credentials::default()) } else { (Credentials::default(), auth) };
            let sentinel_login = take_sentinel_login(&mut url, &transport, own)?;
            // Symfony sends a lone `auth` to the sentinels too. Those without a password would refuse it.
            let second_login =
                shared.password.filter(|_| sentinel_login.password.is_none()).map(|password| Login {
                    transport: transport.clone(),
                    user: sentinel_login.user.clone().or(shared.user),
                    password: Some(Password::Given(password)),
                    database: 0,
                    grace: Duration::ZERO,
                });
            Topology::Sentinel(Arc::new(Sentinel::new(
                url.addresses.clone(),
                service,
                sentinel_login,
                second_login,
            )))
        }
    };
    let database = take_database(&mut url)?;
    let replicas = match url.take_parsed(&["replicas"], "a number of replicas", |text| text.parse().ok())? {
        None if !matches!(topology, Topology::Single(_)) => Replicas::OneIfAny,
        count => Replicas::Exactly(count.unwrap_or(0)),
    };
    let grace = url.take_grace()?;
    url.finish()?;
    let name = name(&topology, database);
    Ok(RedisNode::new(name, topology, Login { transport, user, password, database, grace }, replicas))
}

fn take_layout(url: &mut ServerUrl, scheme_suffix: &str) -> Parsed<Layout> {
    let name = |value: &str| Some(value.to_owned()).filter(|name| !name.is_empty());
    let mut service =
        url.take_parsed(&["redis_sentinel", "sentinel_master", "sentinel"], "the master's name", name)?;
    let wanted = "sentinel; otherwise name the master alone";
    if url.take_parsed(&["replication"], wanted, |value| (value == "sentinel").then_some(()))?.is_some() {
        // Predis's default.
        service = url.take_given(&["service"]).or(service).or(Some("mymaster".into()));
    }
    let wanted = "redis, 1 or 0: a lock cannot be sharded by the client";
    let cluster = url.take_parsed(&["redis_cluster", "cluster"], wanted, |value| match value {
        "redis" | "redis-cluster" => Some(true),
        flag => parse_flag(flag),
    })?;
    let is_cluster_class = url.take(&["class"]).is_some_and(|class| class.ends_with("Cluster"));
    Ok(match (service, scheme_suffix) {
        (Some(service), _) => Layout::Sentinel(service),
        _ if cluster == Some(true) => Layout::Cluster,
        (_, "sentinel") => Layout::SentinelInPath,
        _ if scheme_suffix == "cluster" || is_cluster_class => Layout::Cluster,
        _ => Layout::Single,
    })
}

/// In Predis and Laravel, options override the parts of the URL.
fn take_location(url: &mut ServerUrl) -> Parsed<()> {
    if let Some(socket) = url.take_path_as_written(&["path"]) {
        url.addresses = vec![Address::Unix(socket)];
    } else if let Some(host) = url.take_given(&["host"]) {
        let port = if let [Address::Tcp { port, .. }] = url.addresses[..] { port } else { REDIS_PORT };
        url.addresses = vec![parse_address(&host, port)?];
    }
    if let Some(given) = url.take_parsed(&["port"], "a number between 1 and 65535", parse_port)? {
        for address in &mut url.addresses {
            if let Address::Tcp { port, .. } = address {
                *port = given;
            }
        }
    }
    url.split_number_off_socket();
    if url.addresses.is_empty() { Err("must name a host or a socket".into()) } else { Ok(()) }
}

fn take_transport(url: &mut ServerUrl, scheme: &str, layout: &Layout) -> Parsed<Transport> {
    let by_option = url.take_parsed(&["scheme"], "tcp, tls or unix", |scheme| {
        let has_tls = TLS_SCHEMES.contains(&scheme);
        (has_tls || ["tcp", "redis", "unix"].contains(&scheme)).then_some(has_tls)
    })?;
    let is_asked = by_option == Some(true) || url.take_flag(&["ssl"])? == Some(true);
    let mut transport = url.take_transport(is_asked || TLS_SCHEMES.contains(&scheme))?;
    if let Some(tls) = transport.tls.as_mut().filter(|_| !matches!(layout, Layout::Single)) {
        tls.seed_names = url.addresses.iter().filter_map(Address::host).map(Into::into).collect();
    }
    Ok(transport)
}

fn take_credentials(url: &mut ServerUrl) -> Credentials {
    Credentials {
        user: url.take_bytes(&["user", "username"]).or(url.user.take()),
        password: url.take_bytes(&["password"]).or(url.password.take()),
    }
}

/// phpredis's `auth`: a password, or an array of a user and a password.
fn take_auth(url: &mut ServerUrl) -> Parsed<Credentials> {
    let user = url.take_bytes(&["auth[user]"]);
    let password = url.take_bytes(&["auth", "auth[pass]"]);
    let mut list = url.take_all(&["auth[]", "auth[0]", "auth[1]"]);
    list.sort_by(|(one, _), (other, _)| one.cmp(other));
    let given = |value: &Vec<u8>| Some(value.clone()).filter(|value| !value.is_empty());
    match (&list[..], &user, &password) {
        ([], None, _) | ([], _, Some(_)) => Ok(Credentials { user, password }),
        ([(_, password)], _, None) => Ok(Credentials { user, password: given(password) }),
        ([(_, user), (_, password)], None, None) => {
            Ok(Credentials { user: given(user), password: given(password) })
        }
        _ => Err("has a bad option \"auth\": it must be a password, or a user and a password".into()),
    }
}

/// The settings for talking to the sentinels themselves.
fn take_sentinel_login(url: &mut ServerUrl, transport: &Transport, auth: Credentials) -> Parsed<Login> {
    let user = url.take_bytes(&["sentinel_user", "sentinel_username"]);
    let given = url.take_bytes(&["sentinel_password"]);
    let (user, password) = match url.take_password("sentinel_password_file", given)? {
        Some(password) => (user, Some(password)),
        None => (user.or(auth.user), auth.password.map(Password::Given)),
    };
    Ok(Login { transport: transport.clone(), user, password, database: 0, grace: Duration::ZERO })
}

fn take_database(url: &mut ServerUrl) -> Parsed<u32> {
    let in_path = match &url.path[..] {
        [] => Some(0),
        [only] => only.trim().parse().ok(),
        _ => None,
    };
    let in_path = in_path.ok_or("has a bad path: it must be a database number, such as /2")?;
    let given =
        url.take_parsed(&["db", "database", "dbindex"], "a database number", |text| text.parse().ok())?;
    Ok(given.unwrap_or(in_path))
}

fn name(topology: &Topology, database: u32) -> String {
    let list = |addresses: &[Address]| {
        let mut names: Vec<_> = addresses.iter().map(Address::canonical).collect();
        names.sort();
        names.join(",")
    };
    let server = match topology {
        Topology::Single(address) => format!("redis://{}", address.canonical()),
        Topology::Sentinel(group) => {
            format!("redis+sentinel://{}/{}", list(&group.sentinels), group.service.escape_debug())
        }
        Topology::Cluster(cluster) => format!("redis+cluster://{}", list(&cluster.seeds)),
    };
    if database == 0 { server } else { format!("{server}/{database}") }
}
