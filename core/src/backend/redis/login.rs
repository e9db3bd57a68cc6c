//! Opening a connection to one Redis server.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use redis::{Cmd, Value, cmd, from_redis_value};

use super::codec::{RedisConnection, Resp, unless_error};
use super::commands::probe;
use super::errors::{lacks_command, unexpected};
use super::marker;
use crate::clock::Deadline;
use crate::failure::{Cause, Failure, Outcome};
use crate::net::{Address, Password, Pool, Socket, Transport};

/// What is the same for every server of a node. It holds the password, so it has no `Debug`.
pub(super) struct Login {
    pub transport: Transport,
    pub user: Option<Vec<u8>>,
    pub password: Option<Password>,
    pub database: u32,
    pub grace: Duration,
}

/// What a connection is for, which decides what it checks first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Locks,
    LocksInCluster,
    /// The sentinels may be out of date.
    LocksOnMaster,
    /// A sentinel, or a subscription on RESP2.
    Other,
}

/// The connections of one purpose, by address.
pub(super) struct Connections {
    pub login: Arc<Login>,
    pub pool: Pool<RedisConnection, Address>,
    purpose: Purpose,
    /// See [`Resp::last_run_id`].
    last_run_id: Arc<AtomicU64>,
}

impl Connections {
    pub fn new(login: Arc<Login>, purpose: Purpose) -> Self {
        Self { login, pool: Pool::default(), purpose, last_run_id: Arc::default() }
    }

    pub async fn get(&self, address: &Address, deadline: Deadline) -> Outcome<RedisConnection> {
        let connect = || {
            let (login, address, purpose) = (self.login.clone(), address.clone(), self.purpose);
            // Each member of a Cluster has its own.
            let last_run_id =
                if purpose == Purpose::LocksInCluster { Arc::default() } else { self.last_run_id.clone() };
            async move {
                let connection = login.connect(&address, purpose).await?;
                connection.with_codec(|codec| codec.last_run_id = last_run_id);
                Ok(connection)
            }
        };
        self.pool.get(address, deadline, connect).await
    }
}

impl Login {
    pub async fn connect(&self, address: &Address, purpose: Purpose) -> Outcome<RedisConnection> {
        let asks_for_resp3 = purpose != Purpose::Other;
        let is_closed = |failure: &Failure| asks_for_resp3 && failure.cause == Cause::Disconnected;
        match self.greet(address, purpose, asks_for_resp3).await {
            Err(failure) if is_closed(&failure) => (),
            connection => return connection,
        }
        // twemproxy closes the connection on a command that it does not know. So does any proxy while its server
        // restarts. Only the first goes on doing that while another connection works.
        let plain = self.greet(address, purpose, false).await?;
        match self.greet(address, purpose, true).await {
            Err(failure) if is_closed(&failure) => {
                check_scripts(unless_error(plain.request(&self.probe(purpose)).get(Deadline::NONE).await?))?;
                Ok(plain)
            }
            connection => connection,
        }
    }

    fn probe(&self, purpose: Purpose) -> Cmd {
        // An ACL user may have no right to the probe's key, and in a Cluster it may be another member's.
        probe(purpose == Purpose::Locks && self.user.is_none())
    }

    /// No request may go out before this ends: it could run as the wrong user, or in the wrong database.
    async fn greet(
        &self,
        address: &Address,
        purpose: Purpose,
        asks_for_resp3: bool,
    ) -> Outcome<RedisConnection> {
        let password = match &self.password {
            Some(password) => Some(password.fetch().await?),
            None => None,
        };
        let socket = Socket::connect(address, &self.transport).await?;
        let connection = RedisConnection::new(socket, Resp::default(), self.transport.timeout);
        // A proxy that closes over HELLO has no marker that would speak for all of its servers.
        let has_marker = asks_for_resp3 && !self.grace.is_zero();
        let [auth, hello, select, role, probed, members] = [
            password.map(|password| cmd("AUTH").arg(&self.user).arg(password).clone()),
            asks_for_resp3.then(|| cmd("HELLO").arg(3).clone()),
            (self.database != 0).then(|| cmd("SELECT").arg(self.database).clone()),
            (purpose == Purpose::LocksOnMaster).then(|| cmd("ROLE")),
            (purpose != Purpose::Other).then(|| self.probe(purpose)),
            (has_marker && purpose == Purpose::LocksInCluster).then(|| cmd("CLUSTER").arg("NODES").clone()),
        ]
        .map(|command| command.map(|command| connection.request(&command)));
        type Check<'a> = &'a (dyn Fn(Outcome<Value>) -> Outcome<()> + Sync);
        let checks: [(_, Check); 5] = [
            (auth, &check_okay),
            (hello, &|answer| {
                connection.with_codec(|codec| codec.is_resp3 = matches!(answer, Ok(Value::Map(_))));
                answer.map(drop).or_else(unless_turned_away)
            }),
            (select, &check_okay),
            (role, &check_master),
            (probed, &check_scripts),
        ];
        for (reply, check) in checks {
            if let Some(reply) = reply {
                check(unless_error(reply.get(Deadline::NONE).await?))?;
            }
        }
        let members = match members {
            Some(reply) => match unless_error(reply.get(Deadline::NONE).await?) {
                // A member that is loading or busy would leave this connection without a marker for good.
                Err(failure) if failure.cause == Cause::RefusedForNow => return Err(failure),
                answer => Some(
                    answer.ok().and_then(|list| from_redis_value::<String>(list).ok()).unwrap_or_default(),
                ),
            },
            None => None,
        };
        let marker_name = marker::name(members.as_deref()).filter(|_| has_marker);
        let lacks_slot = marker_name.is_none() && members.is_some_and(|members| members.contains("myself"));
        connection.with_codec(|codec| (codec.lacks_slot, codec.database) = (lacks_slot, self.database));
        marker::introduce(&connection, marker_name);
        Ok(connection)
    }
}

fn check_okay(answer: Outcome<Value>) -> Outcome<()> {
    if answer? == Value::Okay { Ok(()) } else { Err(unexpected()) }
}

fn check_master(role: Outcome<Value>) -> Outcome<()> {
    match role?.as_sequence().ok_or_else(unexpected)?.first() {
        Some(Value::BulkString(role)) if role == b"master" => Ok(()),
        _ => Err(Failure::new(Cause::Demoted, "the server that the sentinels name is not a master")),
    }
}

/// `SET` would grant a lock that only a script can release.
fn check_scripts(answer: Outcome<Value>) -> Outcome<()> {
    match answer {
        Ok(Value::Int(1)) => Ok(()),
        Ok(_) => Err(unexpected()),
        Err(failure) if lacks_command(&failure, "eval") => {
            Err(Failure { text: format!("locks need the EVAL command, but {failure}"), ..failure })
        }
        Err(too_old) if too_old.has_code("UNSUPPORTED") => Err(too_old),
        // The server looks a command up before any other check. The first request meets the rest again.
        Err(failure) => unless_turned_away(failure),
    }
}

/// A server sends these two errors to a new client, whatever that has asked, and then closes.
fn unless_turned_away(failure: Failure) -> Outcome<()> {
    let is_full = failure.cause == Cause::RefusedForNow && failure.has_code("ERR");
    if is_full || failure.has_code("DENIED") { Err(failure) } else { Ok(()) }
}
