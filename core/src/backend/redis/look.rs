//! Looking at many holds on one Redis for little.

use std::collections::BTreeMap;

use redis::{Value, cmd};

use super::codec::RedisConnection;
use super::errors::unexpected;
use super::marker::Reading;
use super::node::{RedisCall, RedisNode};
use super::replicas::check_still_master;
use super::topology::Topology;
use crate::backend::node::{Epoch, Node, Sighting};
use crate::backend::{Claim, Mode, Renewal};
use crate::failure::Outcome;
use crate::runtime::join_all;

/// The holds of each server go together, since each has an epoch of its own.
pub(super) async fn at_holds(
    node: &RedisNode,
    batch: &[Renewal<'_>],
    call: RedisCall,
) -> Outcome<Vec<Outcome<Sighting>>> {
    let mut by_server = BTreeMap::<_, Vec<_>>::new();
    for (position, Renewal { claim, .. }) in batch.iter().enumerate() {
        let server = match node.topology {
            Topology::Cluster(_) => {
                Some(node.topology.route(&node.connections, &claim.key, call.deadline).await?)
            }
            _ => None,
        };
        by_server.entry(server).or_default().push((position, claim));
    }
    let looks: Vec<_> = by_server.values().map(|holds| on_one_server(node, holds, &call)).collect();
    let mut sightings = vec![Err(unexpected()); batch.len()];
    for (holds, seen) in by_server.values().zip(join_all(looks).await) {
        for (index, (position, _)) in holds.iter().enumerate() {
            let seen = seen.as_ref().map_err(Clone::clone);
            sightings[*position] = seen.map(|(held, epoch)| Sighting { is_held: held[index], epoch: *epoch });
        }
    }
    Ok(sightings)
}

async fn on_one_server(
    node: &RedisNode,
    holds: &[(usize, &Claim)],
    call: &RedisCall,
) -> Outcome<(Vec<bool>, Epoch)> {
    let connection = node.link(&holds[0].1.key, call, false).await?;
    let look = async {
        let claims: Vec<_> = holds.iter().map(|(_, claim)| *claim).collect();
        let values = read_values(node, &connection, &claims, call);
        let reading = Reading::plain(&connection, || false);
        check_still_master(&node.topology, &connection, call.deadline).await?;
        let mut held = values.await?;
        let marker = match reading {
            Some(reading) => reading.finish(&connection, call.deadline).await?,
            None => None,
        };
        let marker = match marker.filter(|marker| marker.is_settled()) {
            Some(marker) => marker,
            None => node.refresh_marker(&connection, false, call.deadline).await?,
        };
        // A group's main key does not name its members, and a key may have moved to another server.
        let doubtful: Vec<_> = (0..held.len()).filter(|index| held[*index].is_none()).collect();
        let checks: Vec<_> = doubtful.iter().map(|index| node.verify(claims[*index], call.clone())).collect();
        for (index, is_held) in doubtful.into_iter().zip(join_all(checks).await) {
            held[index] = Some(is_held?);
        }
        Ok((held.into_iter().map(Option::unwrap_or_default).collect(), marker.epoch))
    };
    look.await.map_err(|failure| node.leave(&connection, failure))
}

/// Sends at once. Tells of each exclusive hold whether its key has its token, unless the server refused to say.
fn read_values(
    node: &RedisNode,
    connection: &RedisConnection,
    claims: &[&Claim],
    call: &RedisCall,
) -> impl Future<Output = Outcome<Vec<Option<bool>>>> {
    let exclusive: Vec<_> =
        (0..claims.len()).filter(|index| claims[*index].mode == Mode::Exclusive).collect();
    // One command cannot span the slots of a Cluster.
    let together = if matches!(node.topology, Topology::Cluster(_)) { 1 } else { exclusive.len().max(1) };
    let send = |indexes: &[usize]| {
        let mut command = cmd(if indexes.len() == 1 { "GET" } else { "MGET" });
        for index in indexes {
            command.arg(claims[*index].key.name());
        }
        connection.request(&command)
    };
    let replies: Vec<_> = exclusive.chunks(together).map(send).collect();
    async move {
        let mut held = vec![None; claims.len()];
        for (indexes, reply) in exclusive.chunks(together).zip(replies) {
            let reply = reply.get(call.deadline).await?;
            let values =
                if let Value::Array(values) = &reply { values } else { std::slice::from_ref(&reply) };
            for (index, value) in indexes.iter().zip(values) {
                held[*index] = match value {
                    Value::BulkString(token) => Some(token == claims[*index].token.as_bytes()),
                    Value::Nil => Some(false),
                    _ => None,
                };
            }
        }
        Ok(held)
    }
}
