//! Waiting until the replicas have a write.

use std::time::Duration;

use redis::{Value, cmd};

use super::codec::{RedisConnection, unless_error};
use super::errors::unexpected;
use crate::clock::{Deadline, Instant};
use crate::failure::{Cause, Failure, Outcome};

const REPLICA_COUNT_LIFE: Duration = Duration::from_secs(1);

/// Call it once the write has been answered. `WAIT` covers only the writes of its own connection.
///
/// It also stops that connection, so there is at most one under way, and renewals never queue behind
/// many. One that is still unanswered was sent after the write, and so covers it.
pub(super) async fn confirm(connection: &RedisConnection, replicas: u32, deadline: Deadline) -> Outcome<()> {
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
        Err(failure) => Err(unconfirmed(failure)),
    }
}

/// `WAIT` takes its whole time to fail. Each waiter in turn would keep the key that long, and the last
/// ones would find it busy. A user with no right to `ROLE` skips this check.
pub(super) async fn check_connected(
    connection: &RedisConnection,
    replicas: u32,
    deadline: Deadline,
) -> Outcome<()> {
    if connection.with_codec(|codec| codec.replicas_trusted_until).is_some_and(|until| !until.has_passed()) {
        return Ok(());
    }
    match connection.request(&cmd("ROLE")).get(deadline).await?.as_sequence() {
        Some([_, _, Value::Array(connected)]) if connected.len() < replicas as usize => {
            Err(unconfirmed(format_args!("only {} of {replicas} replicas are connected", connected.len())))
        }
        _ => {
            connection
                .with_codec(|codec| codec.replicas_trusted_until = Some(Instant::after(REPLICA_COUNT_LIFE)));
            Ok(())
        }
    }
}

fn unconfirmed(text: impl ToString) -> Failure {
    Failure::new(Cause::Unconfirmed, text)
}
