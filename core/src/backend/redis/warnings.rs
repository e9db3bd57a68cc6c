//! The settings of a Redis server that make it unsafe for locks.

use std::collections::HashMap;

use redis::{Cmd, FromRedisValue, cmd, from_redis_value};

use super::codec::RedisConnection;
use super::errors::unexpected;
use super::login::Purpose;
use super::marker::CLIENTS_CHANNEL;
use super::node::RedisNode;
use super::replicas::Replicas;
use super::topology::Topology;
use crate::backend::Warnings;
use crate::backend::node::Marker;
use crate::clock::Deadline;
use crate::failure::{Cause, Failure, Outcome};
use crate::net::Address;

pub(super) async fn unsafe_settings(node: &RedisNode, is_in_quorum: bool) -> Vec<String> {
    let given = match &node.topology {
        Topology::Single(address) => std::slice::from_ref(address),
        Topology::Sentinel(group) => &group.sentinels,
        Topology::Cluster(cluster) => &cluster.seeds,
    };
    let name = given.iter().map(Address::to_string).collect::<Vec<_>>().join(",");
    let masters = match node.topology.masters(&node.connections).await {
        Ok(masters) => masters,
        Err(failure) => return Warnings::about(name).finish(Err(failure)),
    };
    let mut all = Vec::new();
    for (_, master) in masters {
        let is_given = given == std::slice::from_ref(&master);
        let mut warnings =
            Warnings::about(if is_given { name.clone() } else { format!("{name}: node {master}") });
        let reading = read_settings(node, &master, is_in_quorum, &mut warnings).await;
        all.extend(warnings.finish(reading));
    }
    all
}

async fn read_settings(
    node: &RedisNode,
    master: &Address,
    is_in_quorum: bool,
    warnings: &mut Warnings,
) -> Outcome<()> {
    let for_locks = node.connections.get(master, Deadline::NONE).await?;
    let is_protected = check_marker(node, &for_locks, warnings).await?;
    // A connection of its own: a proxy may close it over these commands.
    let connection = node.connections.login.connect(master, Purpose::Other).await?;
    // INFO rather than CONFIG where possible: managed services refuse the latter.
    let info: String = ask(&connection, "INFO", &cmd("INFO")).await?;
    let info: HashMap<_, _> = info.lines().filter_map(|line| line.split_once(':')).collect();
    let field = |name| info.get(name).copied();
    let policy = field("maxmemory_policy");
    let policy = policy.ok_or_else(|| Failure::new(Cause::Other, "INFO shows no maxmemory_policy"))?;
    if policy != "noeviction" && field("maxmemory") != Some("0") {
        let policy = policy.escape_debug();
        warnings.add(format_args!(
            "maxmemory-policy is {policy}, so a full server evicts held locks; set it to noeviction"
        ));
    }
    match (node.replicas, field("connected_slaves").and_then(|count| count.parse().ok()).unwrap_or(0)) {
        (Replicas::OneIfAny, 1..) => {
            for command in [cmd("ROLE"), cmd("WAIT").arg(0).arg(1).clone()] {
                if let Err(failure) = connection.query(&command, Deadline::NONE).await {
                    warnings.add(format_args!("locks cannot wait for a replica, since {failure}"));
                }
            }
        }
        (Replicas::Exactly(0), connected) if connected == 0 || is_protected => (),
        (Replicas::Exactly(0), _) => warnings.add(
            "a failover can forget a lock that its replicas have not received; add replicas=1 to the URL",
        ),
        (Replicas::Exactly(wanted), connected) if wanted >= connected => warnings.add(format_args!(
            "a grant needs replicas={wanted} and it has {connected} connected, so none is made after a \
                 failover until the old master is back; run {} replicas",
            u64::from(wanted) + 1
        )),
        _ => (),
    }
    if is_in_quorum && field("role").is_some_and(|role| role != "master") {
        warnings.add("it is a replica, and a quorum needs independent primaries");
    }
    Ok(())
}

/// Whether a held lock outlives the server's forgetting, for this login.
async fn check_marker(
    node: &RedisNode,
    connection: &RedisConnection,
    warnings: &mut Warnings,
) -> Outcome<bool> {
    if node.refresh_marker(connection, true, Deadline::NONE).await? == Marker::HIDDEN {
        let cluster = if matches!(node.topology, Topology::Cluster(_)) { "CLUSTER NODES, " } else { "" };
        let needs =
            format!("{cluster}INFO in scripts and the key ~distlock~epoch*, with no proxy that hides them");
        warnings.add_forgetful(node.connections.login.grace, &needs);
        return Ok(false);
    }
    if connection.with_codec(|codec| codec.is_resp3 && !codec.channels.contains(CLIENTS_CHANNEL)) {
        warnings.add(
            "after a flush, a caller with more rights can overlook this user's locks; \
             let it subscribe to the channel ~distlock~clients",
        );
    }
    Ok(true)
}

async fn ask<T: FromRedisValue>(connection: &RedisConnection, name: &str, command: &Cmd) -> Outcome<T> {
    match connection.query(command, Deadline::NONE).await {
        Ok(value) => from_redis_value(value).map_err(|_| unexpected()),
        Err(Failure { cause, code: Some(code), .. }) => {
            Err(Failure::new(cause, format_args!("{name} was refused ({})", code.escape_debug())))
        }
        Err(failure) => Err(failure),
    }
}
