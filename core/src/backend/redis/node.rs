//! Lock operations on one Redis node: scripts, redirects and replication.

use std::sync::Arc;
use std::time::Duration;

use redis::{ServerError, Value, cmd};

use super::codec::{Framing, RedisConnection, Resp};
use super::commands::{Keys, command, reply, works_on_main_key_alone};
use super::errors::{lacks_command, refusal, unexpected};
use super::login::{Connections, Login, Purpose};
use super::replicas;
use super::subscription::Subscriptions;
use super::topology::{Topology, member_address};
use crate::backend::Pattern;
use crate::backend::quorum::{Call, Candidates, Node, Op, Reply, Verb};
use crate::clock::Deadline;
use crate::failure::{Cause, Failure, Outcome};
use crate::key::Key;
use crate::net::{Address, Pool};

/// Redirects and resent scripts in one operation.
const MAX_STEPS: usize = 10;

pub(super) struct RedisNode {
    name: String,
    pub topology: Topology,
    pub connections: Arc<Connections>,
    subscriptions: Subscriptions,
    /// How many replicas must have a write before it counts.
    pub replicas: u32,
}

impl Node for RedisNode {
    type Codec = Resp;

    const HAS_QUEUES: bool = true;
    const KEEPS_NOTES: bool = true;

    fn name(&self) -> &str {
        &self.name
    }

    /// Two databases of one server fail together, so they are the same node.
    fn identity(&self) -> String {
        match &self.topology {
            Topology::Single(address) => address.canonical(),
            _ => self.name.clone(),
        }
    }

    fn timeout(&self) -> Duration {
        self.connections.login.transport.timeout
    }

    fn pool(&self) -> &Pool<RedisConnection, Address> {
        &self.connections.pool
    }

    async fn connection(self: &Arc<Self>, key: &Key, deadline: Deadline) -> Outcome<RedisConnection> {
        match &self.topology {
            Topology::Single(address) => self.connections.get(address, deadline).await,
            other => {
                let address = Box::pin(other.route(&self.connections, key, deadline)).await?;
                self.connections.get(&address, deadline).await
            }
        }
    }

    fn forget_route(&self) -> bool {
        self.topology.forget()
    }

    async fn scan(&self, pattern: &Pattern, cursor: &[u8]) -> Outcome<Candidates> {
        self.scan_page(pattern, cursor).await
    }

    async fn warnings(&self, is_in_quorum: bool) -> Vec<String> {
        self.unsafe_settings(is_in_quorum).await
    }

    async fn run(self: &Arc<Self>, call: &Call<Resp>, mut connection: RedisConnection) -> Outcome<Reply> {
        let reply = self.execute(call, &call.op, &mut connection).await?;
        if !self.must_replicate(&call.op) || !matches!(reply, Reply::Yes | Reply::Found(..) | Reply::Fence(_))
        {
            return Ok(reply);
        }
        let replicated = Box::pin(self.replicate(call, connection)).await;
        replicated.map(|()| reply).map_err(|failure| failure.with_unknown_outcome(true))
    }
}

impl RedisNode {
    pub fn new(name: String, topology: Topology, login: Login, replicas: u32) -> Self {
        let login = Arc::new(login);
        let purpose = match topology {
            Topology::Single(_) => Purpose::Locks,
            Topology::Sentinel(_) => Purpose::LocksOnMaster,
            Topology::Cluster(_) => Purpose::LocksInCluster,
        };
        let second_connections = Connections::new(login.clone(), Purpose::Other);
        let subscriptions =
            Subscriptions { second_connections, is_sharded: purpose == Purpose::LocksInCluster };
        Self {
            name,
            topology,
            connections: Arc::new(Connections::new(login, purpose)),
            subscriptions,
            replicas,
        }
    }

    /// Leaves `connection` at the server that answered.
    async fn execute(&self, call: &Call<Resp>, op: &Op, connection: &mut RedisConnection) -> Outcome<Reply> {
        let is_cluster = matches!(self.topology, Topology::Cluster(_));
        let mut keys = if is_cluster { Keys::AllOrNone } else { Keys::All };
        let (mut is_asking, mut resends_script) = (false, false);
        for _ in 0..MAX_STEPS {
            let channel = match op.queue_entry().filter(|entry| entry.life.is_some() && !is_asking) {
                Some(entry) => {
                    Box::pin(self.subscriptions.listen(connection, &op.key, entry, call.deadline)).await?
                }
                None => Vec::new(),
            };
            let sent = connection.send(|codec, out| {
                if resends_script || codec.lacks_evalsha {
                    codec.known_scripts = 0;
                }
                let command = command(op, keys, &channel, &mut codec.known_scripts);
                match is_asking.then(|| cmd("ASKING")) {
                    Some(first) => codec.write([&first, &command], Framing::SecondFrame, out),
                    None => codec.write([&command], Framing::OneFrame, out),
                }
            });
            let error = match sent.get(call.deadline).await? {
                Value::ServerError(error) => error,
                value => {
                    return reply(&op.verb, &value)
                        .ok_or_else(unexpected)
                        .inspect_err(|_| connection.retire());
                }
            };
            let failure = refusal(&error);
            let lacks_evalsha = lacks_command(&failure, "evalsha");
            connection.with_codec(|codec| codec.lacks_evalsha |= lacks_evalsha);
            match error.code() {
                code if (code == "NOSCRIPT" || lacks_evalsha) && !resends_script => resends_script = true,
                code @ ("MOVED" | "ASK") => {
                    is_asking = code == "ASK";
                    *connection = self.connections.get(&self.redirect(&error)?, call.deadline).await?;
                    call.sent_on.fill(connection.clone());
                }
                "TRYAGAIN" if keys != Keys::Main && works_on_main_key_alone(op) => keys = Keys::Main,
                "NOPERM" if keys != Keys::Main && matches!(op.verb, Verb::Inspect) => keys = Keys::Main,
                "NOREPLICAS" => {
                    // A master without replicas may have been deposed.
                    self.forget_route();
                    return Err(failure);
                }
                _ => return Err(failure),
            }
        }
        Err(Failure::new(Cause::RefusedForNow, "it redirects in a circle"))
    }

    fn redirect(&self, error: &ServerError) -> Outcome<Address> {
        let Topology::Cluster(cluster) = &self.topology else {
            return Err(Failure::new(Cause::Other, "it is part of a Cluster; use redis+cluster://"));
        };
        if error.code() == "MOVED" {
            self.forget_route();
        }
        let target = error.details().and_then(|details| details.split_once(' ')?.1.rsplit_once(':'));
        let address =
            target.and_then(|(host, port)| Some(member_address(host, port.parse().ok()?, &cluster.seeds[0])));
        address.ok_or_else(|| refusal(error))
    }

    fn must_replicate(&self, op: &Op) -> bool {
        let matters = match op.verb {
            Verb::Add(_) | Verb::Acquire(..) | Verb::Promote(..) => true,
            Verb::Extend(_) | Verb::Find(Some(_)) | Verb::Fence(_) => true,
            // Otherwise a deposed master's successor would keep the key for the rest of its lease.
            Verb::Release(_) => matches!(self.topology, Topology::Sentinel(_)) && !op.token.is_chosen(),
            _ => false,
        };
        matters && self.replicas > 0
    }

    async fn replicate(self: &Arc<Self>, call: &Call<Resp>, mut connection: RedisConnection) -> Outcome<()> {
        let Call { op, deadline, .. } = call;
        let confirmed = async {
            if matches!(op.verb, Verb::Acquire(..)) {
                replicas::check_connected(&connection, self.replicas, *deadline).await?;
            }
            replicas::confirm(&connection, self.replicas, *deadline).await
        };
        let failure = match confirmed.await {
            Err(failure) if failure.cause == Cause::Unconfirmed => failure,
            other => return other,
        };
        // The master may have been deposed.
        self.forget_route();
        match op.verb {
            Verb::Release(_) => {
                let mut successor = self.connection(&op.key, *deadline).await?;
                return self.execute(call, op, &mut successor).await.map(drop);
            }
            // Taken back here and now: the caller's release would follow the new route.
            Verb::Add(_) | Verb::Acquire(..) => {
                let _ = self
                    .execute(call, &Op { verb: Verb::Release(None), ..op.clone() }, &mut connection)
                    .await;
            }
            _ => (),
        }
        Err(failure)
    }
}
