//! Waiting until the replicas have a write.

use std::time::Duration;

use redis::{Value, cmd, from_redis_value};

use super::codec::{RedisConnection, unless_error};
use super::errors::unexpected;
use super::topology::Topology;
use crate::clock::{Deadline, Instant};
use crate::failure::{Cause, Failure, Outcome};

const REPLICA_COUNT_LIFE: Duration = Duration::from_secs(1);

/// How many replicas must have a write before it counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Replicas {
    Exactly(u32),
    /// The default where a replica can take over by itself.
    OneIfAny,
}

impl Replicas {
    /// Whether a write on this connection counts as soon as it has run, as far as is known without asking.
    pub fn need_not_confirm(self, topology: &Topology, connection: &RedisConnection) -> bool {
        match self {
            Self::Exactly(count) => count == 0,
            Self::OneIfAny => {
                matches!(topology, Topology::Cluster(_)) && remembered(connection) == Some(false)
            }
        }
    }

    /// Call it once the write has been answered. `is_contended` says that others wait for the same key.
    pub async fn confirm(
        self,
        topology: &Topology,
        connection: &RedisConnection,
        is_contended: bool,
        deadline: Deadline,
    ) -> Outcome<()> {
        if let Self::Exactly(count) = self {
            if is_contended {
                check_connected(connection, count, deadline).await?;
            }
            return wait(connection, count, deadline).await;
        }
        let has_any = match remembered(connection) {
            Some(has_any) => has_any,
            None => has_replica(topology, connection, deadline).await?,
        };
        if has_any {
            let failure = match wait(connection, 1, deadline).await {
                Err(failure) if failure.cause == Cause::Unconfirmed => failure,
                other => return other,
            };
            let cannot_wait = failure.has_code("NOPERM") || failure.text.contains("unknown command");
            if cannot_wait && matches!(topology, Topology::Cluster(_)) {
                connection.with_codec(|codec| codec.has_replicas = Some((false, Instant::NEVER)));
                return Ok(());
            }
            connection.with_codec(|codec| codec.has_replicas = Some((false, Instant::now())));
            if has_replica(topology, connection, deadline).await? {
                return Err(failure);
            }
        }
        match topology {
            Topology::Sentinel(group) => group.confirm(connection.address(), deadline).await,
            // A member that is cut off from the majority refuses writes by itself.
            _ => Ok(()),
        }
    }
}

/// Fails on a server that the sentinels have replaced. It goes on answering, so no read would tell.
pub(super) async fn check_still_master(
    topology: &Topology,
    connection: &RedisConnection,
    deadline: Deadline,
) -> Outcome<()> {
    if let Topology::Sentinel(group) = topology
        && !has_replica(topology, connection, deadline).await?
        && group.has_replaced(connection.address(), deadline).await
    {
        return Err(Failure::new(Cause::Demoted, "the sentinels name another master"));
    }
    Ok(())
}

/// `WAIT` covers only the writes of its own connection.
///
/// It also stops that connection, so there is at most one under way, and renewals never queue behind
/// many. One that is still unanswered was sent after the write, and so covers it.
async fn wait(connection: &RedisConnection, replicas: u32, deadline: Deadline) -> Outcome<()> {
    let under_way =
        connection.with_codec(|codec| codec.latest_wait.clone()).filter(|wait| !wait.has_arrived());
    let wait = under_way.unwrap_or_else(|| {
        let limit = (connection.timeout() / 4).as_millis().max(1) as u64;
        let wait = connection.request(cmd("WAIT").arg(replicas).arg(limit));
        connection.with_codec(|codec| codec.latest_wait = Some(wait.clone()));
        wait
    });
    let answer =
        wait.get_copy(deadline).await.map_err(|failure| failure.within("waiting for the replicas"))?;
    match unless_error(answer) {
        Ok(Value::Int(count)) if count >= replicas.into() => Ok(()),
        Ok(Value::Int(count)) => {
            Err(unconfirmed(format_args!("only {count} of {replicas} replicas confirmed the write")))
        }
        Ok(_) => Err(unexpected()),
        Err(failure) => Err(failure.with_cause(Cause::Unconfirmed)),
    }
}

/// `WAIT` takes its whole time to fail. Each waiter in turn would keep the key that long, and the last
/// ones would find it busy. A user with no right to `ROLE` skips this check.
async fn check_connected(connection: &RedisConnection, replicas: u32, deadline: Deadline) -> Outcome<()> {
    if remembered(connection) == Some(true) {
        return Ok(());
    }
    if let Some(count) = count_connected(connection, deadline).await?.filter(|count| *count < replicas as _) {
        return Err(unconfirmed(format_args!("only {count} of {replicas} replicas are connected")));
    }
    connection.with_codec(|codec| codec.has_replicas = Some((true, Instant::after(REPLICA_COUNT_LIFE))));
    Ok(())
}

fn remembered(connection: &RedisConnection) -> Option<bool> {
    let (has_replicas, until) = connection.with_codec(|codec| codec.has_replicas)?;
    (!until.has_passed()).then_some(has_replicas)
}

/// Asks the server, and remembers the answer.
async fn has_replica(topology: &Topology, connection: &RedisConnection, deadline: Deadline) -> Outcome<bool> {
    let was_missing = connection.with_codec(|codec| matches!(codec.has_replicas, Some((false, _))));
    let Some(count) = count_connected(connection, deadline).await? else {
        connection.with_codec(|codec| codec.has_replicas = Some((false, Instant::NEVER)));
        return Ok(false);
    };
    // A replica whose machine has vanished stays connected for a minute. A Cluster gives up on it sooner.
    let may_have_failed = count > 0 && was_missing && matches!(topology, Topology::Cluster(_));
    let have_failed = may_have_failed && {
        let members = connection.request(cmd("CLUSTER").arg("NODES")).get(deadline).await?;
        from_redis_value::<String>(members).is_ok_and(|members| have_all_replicas_failed(&members))
    };
    let has_any = count > 0 && !have_failed;
    connection.with_codec(|codec| codec.has_replicas = Some((has_any, Instant::after(REPLICA_COUNT_LIFE))));
    Ok(has_any)
}

/// `None` where the server does not tell.
async fn count_connected(connection: &RedisConnection, deadline: Deadline) -> Outcome<Option<usize>> {
    match connection.query(&cmd("ROLE"), deadline).await {
        Ok(role) => match role.as_sequence() {
            Some([_, _, Value::Array(connected)]) => Ok(Some(connected.len())),
            _ => Err(Failure::new(Cause::Demoted, "it has become a replica")),
        },
        Err(Failure { cause: Cause::Denied | Cause::Unsupported | Cause::Other, .. }) => Ok(None),
        Err(failure) => Err(failure),
    }
}

/// Each line of `members` starts with an id, an address, flags and the id of the master.
fn have_all_replicas_failed(members: &str) -> bool {
    let own = members.lines().find(|line| line.contains("myself")).and_then(|line| line.split(' ').next());
    let flags_if_replica = |line| {
        let mut fields = str::split(line, ' ').skip(2);
        fields.next().filter(|_| fields.next() == own)
    };
    let mut replicas = members.lines().filter_map(flags_if_replica).peekable();
    replicas.peek().is_some() && replicas.all(|flags| flags.split(',').any(|flag| flag == "fail"))
}

fn unconfirmed(text: impl ToString) -> Failure {
    Failure::new(Cause::Unconfirmed, text)
}
