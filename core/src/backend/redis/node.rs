//! Getting one operation to the server that has its key: scripts, redirects and replication.

use std::sync::Arc;

use redis::{ServerError, Value, cmd};

use super::codec::{Framing, RedisConnection};
use super::commands::{self, Keys, Verb};
use super::errors::{are_keys_apart, lacks_command, refusal, unexpected};
use super::login::{Connections, Login, Purpose};
use super::marker::{self, Reading};
use super::replicas::Replicas;
use super::replies::{self, Verdict};
use super::subscription::Subscriptions;
use super::topology::{Topology, member_address};
use crate::backend::node::{Call, CleanUps, Marker, Reply};
use crate::backend::{Claim, Contention};
use crate::clock::Deadline;
use crate::failure::{Cause, Failure, Outcome};
use crate::key::Key;
use crate::net::Address;
use crate::token::Token;

/// Redirects and resent scripts in one operation.
const MAX_STEPS: usize = 10;

pub(super) type RedisCall = Call<RedisConnection>;

/// One server, Sentinel group or Cluster.
pub(super) struct RedisNode {
    pub name: String,
    pub topology: Topology,
    pub connections: Arc<Connections>,
    subscriptions: Subscriptions,
    pub replicas: Replicas,
    pub contention: Contention,
    pub clean_ups: CleanUps,
}

impl RedisNode {
    pub fn new(name: String, topology: Topology, login: Login, replicas: Replicas) -> Self {
        let login = Arc::new(login);
        let purpose = match topology {
            Topology::Single(_) => Purpose::Locks,
            Topology::Sentinel(_) => Purpose::LocksOnMaster,
            Topology::Cluster(_) => Purpose::LocksInCluster,
        };
        let second_connections = Connections::new(login.clone(), Purpose::Other);
        Self {
            name,
            topology,
            connections: Arc::new(Connections::new(login, purpose)),
            subscriptions: Subscriptions {
                second_connections,
                is_sharded: purpose == Purpose::LocksInCluster,
            },
            replicas,
            contention: Contention::default(),
            clean_ups: CleanUps::new(),
        }
    }

    /// `read` is the function in [`replies`] for this verb.
    pub async fn run<T: Reply>(
        &self,
        claim: &Claim,
        verb: Verb<'_>,
        call: RedisCall,
        read: fn(&Value) -> Option<T>,
    ) -> Outcome<T> {
        let is_release = matches!(verb, Verb::Release(_) | Verb::StepBack(_));
        let mut connection = self.link(&claim.key, &call, is_release).await?;
        let outcome = async {
            let (reply, _) = self.execute(claim, &verb, &call, &mut connection, read).await?;
            self.confirm(reply, claim, &verb, &call, &mut connection).await
        };
        outcome.await.map_err(|failure| self.leave(&connection, failure))
    }

    /// For `Set`, `Acquire` and `Promote`, whose reply counts only on a server that is past its grace.
    pub async fn attempt(&self, claim: &Claim, verb: Verb<'_>, call: RedisCall) -> Outcome<Verdict> {
        let read = match verb {
            Verb::Set(_) => replies::set,
            Verb::Promote(..) => replies::promote,
            _ => replies::acquire,
        };
        let mut connection = self.link(&claim.key, &call, false).await?;
        let outcome = async {
            let mut must_refresh = connection.with_codec(|codec| codec.marker_view.is_in_grace());
            for _ in 0..MAX_STEPS {
                if must_refresh
                    && !Box::pin(self.refresh_marker(&connection, self.is_alone(), call.deadline))
                        .await?
                        .is_settled()
                {
                    break;
                }
                let (verdict, reading) = self.execute(claim, &verb, &call, &mut connection, read).await?;
                let marker = match reading {
                    Some(reading) => reading.finish(&connection, call.deadline).await,
                    None => Ok(Some(Marker::HIDDEN)),
                };
                match (verdict, marker) {
                    (Verdict::Granted(_), Ok(Some(marker))) if marker.is_settled() => {
                        return self
                            .confirm(Verdict::Granted(marker.epoch), claim, &verb, &call, &mut connection)
                            .await;
                    }
                    (Verdict::Lost, _) => return Ok(verdict),
                    (_, Ok(Some(marker))) if marker.is_settled() => return Ok(verdict),
                    (_, Err(failure)) if failure.is_of_connection() => return Err(failure),
                    _ => Box::pin(self.undo(verdict, claim, &verb, &call, &mut connection)).await?,
                }
                if verb.place().is_some_and(|place| place.heir.is_some()) {
                    // Its token has had its one place in the queue.
                    break;
                }
                must_refresh = true;
            }
            Ok(Verdict::InGrace)
        };
        outcome.await.map_err(|failure| self.leave(&connection, failure))
    }

    /// Leaves nothing of an attempt that met a new epoch, not even its place in the queue.
    async fn undo(
        &self,
        verdict: Verdict,
        claim: &Claim,
        verb: &Verb<'_>,
        call: &RedisCall,
        connection: &mut RedisConnection,
    ) -> Outcome<()> {
        let nobody = Claim { token: Token::default(), ..claim.clone() };
        let may_hold = verdict.is_yes() || verb.place().is_some_and(|place| place.heir.is_some());
        let (claim, undo) = match (verb, verb.place().map(|place| &place.ticket)) {
            (Verb::Promote(..), _) if verdict.is_yes() => (claim, Verb::Demote),
            (_, None) if !verdict.is_yes() => return Ok(()),
            (_, ticket) => (if may_hold { claim } else { &nobody }, Verb::Release(ticket)),
        };
        let undone = self.execute(claim, &undo, call, connection, replies::yes_or_no).await;
        undone.map(drop).map_err(|failure| failure.with_unknown_outcome(true))
    }

    pub async fn refresh_marker(
        &self,
        connection: &RedisConnection,
        is_alone: bool,
        deadline: Deadline,
    ) -> Outcome<Marker> {
        marker::refresh(connection, self.connections.login.grace, is_alone, deadline).await
    }

    /// Whether the running attempt is all that this process has here.
    fn is_alone(&self) -> bool {
        self.connections.pool.users() <= 1
    }

    /// The connection for a call about `key`.
    pub async fn link(&self, key: &Key, call: &RedisCall, is_release: bool) -> Outcome<RedisConnection> {
        if let Topology::Single(address) = &self.topology
            && let Some(plain) = call.plain_connection(|| self.connections.pool.working(address))
        {
            return Ok(plain);
        }
        let connection = Box::pin(call.connection(is_release, || self.connection(key, call.deadline)));
        connection.await.map_err(|failure| self.reroute(failure))
    }

    /// After a failure on `connection`.
    pub fn leave(&self, connection: &RedisConnection, failure: Failure) -> Failure {
        if failure.cause == Cause::Demoted {
            connection.retire();
        }
        self.reroute(failure)
    }

    /// Passes `reply` on once the replicas have the write, where that matters.
    async fn confirm<T: Reply>(
        &self,
        reply: T,
        claim: &Claim,
        verb: &Verb<'_>,
        call: &RedisCall,
        connection: &mut RedisConnection,
    ) -> Outcome<T> {
        if reply.is_yes() && self.must_replicate(claim, verb) {
            let replicated = Box::pin(self.replicate(claim, verb, call, connection)).await;
            replicated.map_err(|failure| failure.with_unknown_outcome(true))?;
        }
        Ok(reply)
    }

    /// A working connection to the server that has `key`.
    async fn connection(&self, key: &Key, deadline: Deadline) -> Outcome<RedisConnection> {
        match &self.topology {
            Topology::Single(address) => self.connections.get(address, deadline).await,
            other => {
                let address = other.route(&self.connections, key, deadline).await?;
                self.connection_to_owner(&address, deadline).await
            }
        }
    }

    /// A member that had no slot at login, and so no marker, may have been promoted or given slots since.
    async fn connection_to_owner(&self, address: &Address, deadline: Deadline) -> Outcome<RedisConnection> {
        let connection = self.connections.get(address, deadline).await?;
        if !connection.with_codec(|codec| codec.lacks_slot) {
            return Ok(connection);
        }
        connection.retire();
        self.connections.get(address, deadline).await
    }

    /// A server that has gone may have a successor. The cause `Demoted` has the engine try that one.
    fn reroute(&self, failure: Failure) -> Failure {
        let is_gone = failure.is_of_connection() || failure.cause == Cause::Demoted;
        let may_have_moved = is_gone && self.topology.forget();
        match may_have_moved && !failure.may_have_run && failure.cause != Cause::Silent {
            true => failure.with_cause(Cause::Demoted),
            false => failure,
        }
    }

    /// Leaves `connection` at the server that answered.
    async fn execute<T>(
        &self,
        claim: &Claim,
        verb: &Verb<'_>,
        call: &RedisCall,
        connection: &mut RedisConnection,
        read: fn(&Value) -> Option<T>,
    ) -> Outcome<(T, Option<Reading>)> {
        let is_cluster = matches!(self.topology, Topology::Cluster(_));
        let mut keys = if is_cluster { Keys::AllOrNone } else { Keys::All };
        let (mut is_asking, mut resends_script) = (false, false);
        for _ in 0..MAX_STEPS {
            let channel = match verb.place().filter(|place| place.stays && !is_asking) {
                Some(place) => {
                    Box::pin(self.subscriptions.listen(connection, &claim.key, place, call.deadline)).await?
                }
                None if matches!(verb, Verb::Reclaim(..)) => {
                    connection.with_codec(|codec| codec.marker_name.clone())
                }
                None => Vec::new(),
            };
            let sent = connection.send(|codec, out| {
                if resends_script || codec.lacks_evalsha {
                    codec.known_scripts = 0;
                }
                match is_asking {
                    true => codec.write([&cmd("ASKING")], Framing::SecondFrame, out),
                    false => codec.expect(Framing::OneFrame),
                }
                commands::write(claim, verb, keys, &channel, &mut codec.known_scripts, out);
            });
            let reading =
                verb.needs_marker().then(|| Reading::plain(connection, || self.is_alone())).flatten();
            let error = match sent.get(call.deadline).await? {
                Value::ServerError(error) => error,
                value => {
                    return Ok((
                        read(&value).ok_or_else(unexpected).inspect_err(|_| connection.retire())?,
                        reading,
                    ));
                }
            };
            let failure = refusal(&error);
            let lacks_evalsha = lacks_command(&failure, "evalsha");
            connection.with_codec(|codec| codec.lacks_evalsha |= lacks_evalsha);
            match error.code() {
                code if (code == "NOSCRIPT" || lacks_evalsha) && !resends_script => resends_script = true,
                code @ ("MOVED" | "ASK") => {
                    is_asking = code == "ASK";
                    let owner = self.redirect(&error, connection.address())?;
                    *connection = Box::pin(self.connection_to_owner(&owner, call.deadline)).await?;
                    call.note_sent(connection);
                }
                _ if are_keys_apart(&failure)
                    && keys != Keys::Main
                    && verb.works_on_main_key_alone(claim.mode) =>
                {
                    keys = Keys::Main
                }
                "NOPERM" if keys != Keys::Main && matches!(verb, Verb::Inspect) => keys = Keys::Main,
                "NOREPLICAS" | "CLUSTERDOWN" => {
                    // The master may have been deposed, or be cut off from the rest.
                    self.topology.forget();
                    return Err(failure);
                }
                _ => return Err(failure),
            }
        }
        Err(Failure::new(Cause::RefusedForNow, "it redirects in a circle"))
    }

    fn redirect(&self, error: &ServerError, source: &Address) -> Outcome<Address> {
        let Topology::Cluster(_) = &self.topology else {
            return Err(Failure::new(Cause::Other, "it is part of a Cluster; use redis+cluster://"));
        };
        if error.code() == "MOVED" {
            self.topology.forget();
        }
        let target = error.details().and_then(|details| details.split_once(' ')?.1.rsplit_once(':'));
        let address = target.and_then(|(host, port)| Some(member_address(host, port.parse().ok()?, source)));
        address.ok_or_else(|| refusal(error))
    }

    fn must_replicate(&self, claim: &Claim, verb: &Verb) -> bool {
        let matters = match verb {
            Verb::Set(_) | Verb::Acquire(..) | Verb::Promote(..) => true,
            Verb::Extend(_) | Verb::Find(Some(_)) | Verb::Fence(_) | Verb::WriteRecord(_) => true,
            // Otherwise a deposed master's successor would keep the key for the rest of its lease.
            Verb::Release(_) => matches!(self.topology, Topology::Sentinel(_)) && !claim.token.is_chosen(),
            _ => false,
        };
        matters && self.replicas != Replicas::Exactly(0)
    }

    async fn replicate(
        &self,
        claim: &Claim,
        verb: &Verb<'_>,
        call: &RedisCall,
        connection: &mut RedisConnection,
    ) -> Outcome<()> {
        let is_contended = matches!(verb, Verb::Acquire(..));
        let confirmed = self.replicas.confirm(&self.topology, connection, is_contended, call.deadline);
        let failure = match confirmed.await {
            Err(failure) if failure.cause == Cause::Unconfirmed => failure,
            other => return other,
        };
        // The master may have been deposed.
        self.topology.forget();
        match verb {
            Verb::Release(_) => {
                *connection = self.connection(&claim.key, call.deadline).await?;
                return self.execute(claim, verb, call, connection, replies::yes_or_no).await.map(drop);
            }
            // Taken back here and now: the caller's release would follow the new route.
            Verb::Set(_) | Verb::Acquire(..) => {
                let _ = self.execute(claim, &Verb::Release(None), call, connection, replies::yes_or_no).await;
            }
            _ => (),
        }
        Err(failure)
    }
}
