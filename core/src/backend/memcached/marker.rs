//! Reading, making and settling the marker of a Memcached server's epoch.

use super::codec::{self, MemcachedConnection, Response, Text};
use super::errors::unexpected;
use super::login::Login;
use crate::backend::node::{Marker, Phase};
use crate::clock::Deadline;
use crate::failure::{Cause, Failure, Outcome};
use crate::net::PendingReply;

const NAME: &[u8] = b"~distlock~epoch";
/// After this many seconds, every holder from before the start would have been back.
const STEADY_UPTIME: u64 = 10;
const MAX_CONFLICTS: u8 = 8;

/// A read of the marker that is on its way.
pub(super) struct Reading(Option<PendingReply<Text>>);

impl Reading {
    /// Goes behind whatever has just been sent.
    pub fn begin(connection: &MemcachedConnection) -> Self {
        let is_hidden = connection.with_codec(|codec| codec.marker_view.is_hidden());
        Self((!is_hidden).then(|| connection.send(|_, out| codec::classic("gets", NAME, out))))
    }

    /// With its CAS. `None` if it is missing.
    pub async fn finish(
        self,
        connection: &MemcachedConnection,
        deadline: Deadline,
    ) -> Outcome<Option<(Marker, u64)>> {
        let Some(reply) = self.0 else { return Ok(Some((Marker::HIDDEN, 0))) };
        match reply.get(deadline).await? {
            Response::Item(item) => {
                // Without CAS it could not be settled. Neither could another's item of that name.
                let marker = Marker::parse(&item.value).filter(|_| item.cas != 0).unwrap_or(Marker::HIDDEN);
                Ok(Some((connection.with_codec(|codec| codec.marker_view.note(marker)), item.cas)))
            }
            Response::Missing => Ok(None),
            other => Err(other.into_failure()),
        }
    }
}

/// The marker as it is now, after making or settling it if that is due.
pub(super) async fn refresh(
    connection: &MemcachedConnection,
    login: &Login,
    deadline: Deadline,
) -> Outcome<Marker> {
    for _ in 0..MAX_CONFLICTS {
        let (command, marker, cas) = match Reading::begin(connection).finish(connection, deadline).await? {
            None => ("add", Marker::new(first_phase(connection, login, deadline).await?), None),
            Some((marker, cas))
                if connection.with_codec(|codec| codec.marker_view.due(login.grace)) == Some(marker) =>
            {
                ("cas", Marker { phase: Phase::Settled, ..marker }, Some(cas))
            }
            Some((marker, _)) => return Ok(marker),
        };
        let stored =
            connection.send(|_, out| codec::store(command, NAME, marker.text().as_bytes(), 0, cas, out));
        if let error @ Response::Error(..) = stored.get(deadline).await? {
            return Err(error.into_failure());
        }
    }
    Err(Failure::new(Cause::RefusedForNow, "it keeps forgetting its items"))
}

/// A marker that is missing without a start or a flush was evicted, or has never been there.
async fn first_phase(connection: &MemcachedConnection, login: &Login, deadline: Deadline) -> Outcome<Phase> {
    let Response::Stats(stats) = connection.send(|_, out| out.extend(b"stats\r\n")).get(deadline).await?
    else {
        return Err(unexpected());
    };
    let number =
        |name: &str| stats.lines().find_map(|line| line.strip_prefix(name)?.trim().parse::<u64>().ok());
    let is_steady = number("STAT uptime ") > Some(STEADY_UPTIME) && number("STAT cmd_flush ") == Some(0);
    // A server may become reachable long after its start, as behind a readiness probe.
    let is_just_back = login.has_reconnected()
        && connection.with_codec(|codec| codec.marker_view.marker().is_none())
        && number("STAT evictions ").unwrap_or(0) == 0;
    Ok(if is_steady && !is_just_back { Phase::Settled } else { Phase::Young })
}
