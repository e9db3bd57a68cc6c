//! What the parts of a Redis URL mean.

use super::RedisNode;
use super::topology::{Cluster, Sentinel, Topology};
use crate::net::url::{Family, Parsed, ServerUrl, family, split_scheme};
use crate::net::{Address, Password, Transport};

const REDIS_PORT: u16 = 6379;
const SENTINEL_PORT: u16 = 26379;

pub(super) fn parse(text: &str) -> Parsed<RedisNode> {
    let scheme = split_scheme(text).0;
    let (base, layout) = scheme.split_once('+').unwrap_or((&scheme, ""));
    let is_known = family(base) == Some(Family::Redis) || ["", "tcp", "unix", "tls", "ssl"].contains(&base);
    if !is_known || !["", "unix", "cluster", "sentinel"].contains(&layout) {
        return Err(
            "must be a Redis server: redis://, rediss://, redis+sentinel:// or redis+cluster://".into()
        );
    }
    let is_sentinel = layout == "sentinel" || text.contains("redis_sentinel=");
    let mut url = ServerUrl::parse(text.as_bytes(), if is_sentinel { SENTINEL_PORT } else { REDIS_PORT })?;
    let layout = adopt_symfony_spellings(&mut url)?.unwrap_or(layout);
    if url.addresses.is_empty() {
        return Err("must name a host or a socket".into());
    }
    let transport = url.take_transport(["rediss", "valkeys", "tls", "ssl"].contains(&base))?;
    let (user, password) = credentials(&mut url)?;
    let mut path = std::mem::take(&mut url.path).into_iter();
    let topology = match layout {
        "sentinel" => {
            let service =
                path.next().ok_or("must name the master, as in redis+sentinel://host:26379/mymaster")?;
            let (user, password) =
                (bytes(url.take(&["sentinel_user"])), bytes(url.take(&["sentinel_password"])));
            let password = url.take_password("sentinel_password_file", password)?;
            let asker = asker(&url.addresses, &transport, user, password);
            Topology::Sentinel(Sentinel::new(url.addresses.clone(), service, asker))
        }
        "cluster" => Topology::Cluster(Cluster::new(url.addresses.clone())),
        _ => Topology::Single(url.single_address()?),
    };
    let number = |text: &str| text.parse().ok();
    let in_path = path.next().map(|segment| number(segment.trim()).filter(|_| path.next().is_none()));
    let in_path = in_path
        .map(|found| found.ok_or("has a bad path: it must be a database number, such as /2"))
        .transpose()?;
    let database = url
        .take_parsed(&["db", "database", "dbindex"], "a database number", number)?
        .or(in_path)
        .unwrap_or(0);
    if database != 0 && layout == "cluster" {
        return Err("must not select a database: a Cluster has only database 0".into());
    }
    let replicas = url
        .take_parsed(&["replicas"], "a number of replicas", number)?
        .unwrap_or(u32::from(layout == "sentinel"));
    url.finish()?;
    let name = name(&topology, database);
    Ok(RedisNode { name, topology, transport, user, password, database, replicas })
}

/// Rewrites what only Symfony's DSNs say. Returns the layout, if they name one.
fn adopt_symfony_spellings(url: &mut ServerUrl) -> Parsed<Option<&'static str>> {
    // These tune PHP's own clients.
    url.take(&[
        "class",
        "failover",
        "lazy",
        "persistent",
        "persistent_id",
        "retry_interval",
        "tcp_keepalive",
    ]);
    if let [Address::Unix(socket)] = &mut url.addresses[..]
        && let Some(database) = socket.file_name().and_then(|name| name.to_str()?.parse::<u32>().ok())
    {
        socket.pop();
        url.path.push(database.to_string());
    }
    if let Some(service) = url.take(&["redis_sentinel"]) {
        url.path.insert(0, service);
        return Ok(Some("sentinel"));
    }
    Ok((url.take_flag(&["redis_cluster"])? == Some(true)).then_some("cluster"))
}

/// Symfony and many hosts write `redis://password@host`.
fn credentials(url: &mut ServerUrl) -> Parsed<(Option<Vec<u8>>, Option<Password>)> {
    let user = bytes(url.take(&["user", "username"])).or(url.user.take());
    let given = bytes(url.take(&["password", "auth"])).or(url.password.take());
    Ok(match url.take_password("password_file", given)? {
        Some(password) => (user, Some(password)),
        None if url.has_empty_password => (user.clone(), user.map(|_| Password::default())),
        None => (None, user.map(Password::Given)),
    })
}

fn bytes(option: Option<String>) -> Option<Vec<u8>> {
    option.filter(|text| !text.is_empty()).map(String::into_bytes)
}

/// The settings for talking to the sentinels themselves.
fn asker(
    sentinels: &[Address],
    transport: &Transport,
    user: Option<Vec<u8>>,
    password: Option<Password>,
) -> RedisNode {
    let topology = Topology::Single(sentinels[0].clone());
    RedisNode {
        name: String::new(),
        topology,
        transport: transport.clone(),
        user,
        password,
        database: 0,
        replicas: 0,
    }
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
