//! Reading, making and settling the marker of a Redis server's epoch.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use redis::{Cmd, Value, cmd};

use super::codec::{Framing, RedisConnection, Resp, unless_error};
use super::packer::Packer;
use super::side_key::{SLOTS, name_in_slot};
use crate::backend::node::{Marker, MarkerView, Phase};
use crate::clock::Deadline;
use crate::failure::{Cause, Failure, Outcome};
use crate::net::PendingReply;

const NAME: &[u8] = b"~distlock~epoch";
/// Every connection for locks listens here, so that the server can count them. A flush leaves that as it is.
pub(super) const CLIENTS_CHANNEL: &[u8] = b"~distlock~clients";

/// The marker's name. A member of a Cluster needs one in a slot of its own, which `members` tells.
///
/// It is the highest of its longest range: resharding begins with the lowest, and a stray slot that arrives changes nothing.
pub(super) fn name(members: Option<&str>) -> Option<Vec<u8>> {
    let Some(members) = members else { return Some(NAME.into()) };
    let own = members.lines().find(|line| line.contains("myself"))?;
    let range = |word: &str| {
        let (first, last) = word.split_once('-').unwrap_or((word, word));
        Some(first.parse::<u16>().ok()?..=last.parse().ok().filter(|last| usize::from(*last) < SLOTS)?)
    };
    let mut ranges: Vec<_> =
        own.rsplit(' ').take_while(|word| *word != "connected").filter_map(range).collect();
    ranges.sort_by_key(|range| std::cmp::Reverse(range.len()));
    let mut slots = ranges.into_iter().flat_map(Iterator::rev);
    slots.find(|slot| !own.contains(&format!("[{slot}->-"))).map(|slot| name_in_slot(NAME, slot))
}

/// Ends a login. Without a name, the connection has no marker.
pub(super) fn introduce(connection: &RedisConnection, name: Option<Vec<u8>>) {
    connection.with_codec(|codec| {
        codec.marker_view = if name.is_some() { MarkerView::default() } else { MarkerView::hidden() };
        codec.marker_name = name.unwrap_or_default();
        codec.must_be_counted = codec.is_resp3;
    });
    be_counted(connection);
}

/// A client that the server does not count would let another think that it is alone, and skip the grace.
fn be_counted(connection: &RedisConnection) {
    let must_subscribe = connection.with_codec(|codec| {
        std::mem::take(&mut codec.must_be_counted)
            && !codec.marker_view.is_hidden()
            && !codec.channels.contains(CLIENTS_CHANNEL)
    });
    if must_subscribe {
        // Nobody waits for it: it leaves with the next request.
        let commands = [cmd("SUBSCRIBE").arg(CLIENTS_CHANNEL).clone(), cmd("HELLO").arg(3).clone()];
        connection.send(|codec, out| codec.write(&commands, Framing::Subscription, out));
    }
}

/// A read of the marker that is on its way.
pub(super) struct Reading {
    reply: PendingReply<Resp>,
    /// The script checks that a marker is not from before a restart. Once is enough for each epoch.
    is_checked: bool,
}

impl Reading {
    /// Goes behind whatever has just been sent. `None` where there is no marker to read.
    ///
    /// `is_alone` says that this process holds nothing here.
    pub fn plain(connection: &RedisConnection, is_alone: impl FnOnce() -> bool) -> Option<Self> {
        be_counted(connection);
        match connection.with_codec(|codec| codec.marker_view.marker()) {
            None => Some(Self::checked(connection, Duration::MAX, is_alone())),
            Some(Marker::HIDDEN) => None,
            Some(_) => {
                let get = |codec: &mut Resp, out: &mut Vec<u8>| {
                    Packer::new(out).text("GET").bytes(&codec.marker_name).finish();
                    codec.expect(Framing::OneFrame);
                };
                Some(Self { reply: connection.send(get), is_checked: false })
            }
        }
    }

    fn checked(connection: &RedisConnection, grace: Duration, is_alone: bool) -> Self {
        let reply = connection
            .send(|codec, out| codec.write([&script(codec, grace, is_alone)], Framing::OneFrame, out));
        Self { reply, is_checked: true }
    }

    /// `None` if the marker is missing or new, and [`refresh`] must see to it.
    pub async fn finish(self, connection: &RedisConnection, deadline: Deadline) -> Outcome<Option<Marker>> {
        let answer = unless_error(self.reply.get(deadline).await?);
        if !self.is_checked {
            return Ok(answer.ok().and_then(|value| recognize(connection, &value)));
        }
        let marker = match answer {
            Ok(value) => {
                connection.with_codec(|codec| codec.last_run_id.store(run_id(&value).unwrap_or(0), SeqCst));
                parse(&value).unwrap_or(Marker::HIDDEN)
            }
            // Its slot has left this member, and the next login chooses another.
            Err(failure) if failure.has_code("MOVED") || failure.has_code("ASK") => {
                connection.retire();
                return Err(failure.with_cause(Cause::RefusedForNow));
            }
            Err(Failure { cause: Cause::Denied | Cause::Unsupported | Cause::Other, .. }) => Marker::HIDDEN,
            Err(failure) => return Err(failure),
        };
        Ok(Some(connection.with_codec(|codec| codec.marker_view.note(marker))))
    }
}

/// The marker in a plain reply, if it is of the epoch that the connection knows.
fn recognize(connection: &RedisConnection, value: &Value) -> Option<Marker> {
    let Value::BulkString(text) = value else { return None };
    connection.with_codec(|codec| {
        let marker = match &codec.parsed_marker {
            Some((known, marker)) if known == text => *marker,
            _ => codec.parsed_marker.insert((text.clone(), Marker::parse(text)?)).1,
        };
        let view = &mut codec.marker_view;
        view.marker().is_some_and(|known| known.epoch == marker.epoch).then(|| view.note(marker))
    })
}

/// The marker as it is now, after making or settling it if that is due.
pub(super) async fn refresh(
    connection: &RedisConnection,
    grace: Duration,
    is_alone: bool,
    deadline: Deadline,
) -> Outcome<Marker> {
    if connection.with_codec(|codec| codec.marker_view.is_hidden()) {
        return Ok(Marker::HIDDEN);
    }
    be_counted(connection);
    Ok(Reading::checked(connection, grace, is_alone)
        .finish(connection, deadline)
        .await?
        .unwrap_or(Marker::HIDDEN))
}

fn script(codec: &Resp, grace: Duration, is_alone: bool) -> Cmd {
    let epoch = |marker: Marker| format!("{:016x}", marker.epoch.0);
    let view = &codec.marker_view;
    let is_counted = is_alone && codec.is_resp3;
    let last_run_id = Some(codec.last_run_id.load(SeqCst)).filter(|id| *id != 0);
    cmd("EVAL")
        .arg(include_str!("lua/marker.lua"))
        .arg(1)
        .arg(&codec.marker_name)
        .arg(view.marker().map(epoch).unwrap_or_default())
        .arg(if view.due(grace).is_some() { "settle" } else { "" })
        .arg(epoch(Marker::new(Phase::Young)))
        .arg(if is_counted { CLIENTS_CHANNEL } else { b"" })
        .arg(last_run_id.map(|id| format!("{id:016x}")).unwrap_or_default())
        .arg(codec.database)
        .clone()
}

fn parse(value: &Value) -> Option<Marker> {
    if let Value::BulkString(text) = value { Marker::parse(text) } else { None }
}

fn run_id(marker: &Value) -> Option<u64> {
    let Value::BulkString(text) = marker else { return None };
    u64::from_str_radix(str::from_utf8(text).ok()?.rsplit(' ').next()?.get(..16)?, 16).ok()
}

#[test]
fn a_member_takes_the_highest_slot_of_its_longest_range_that_is_not_leaving() {
    let members = "a 1.2.3.4:1@2 master - 0 0 1 connected 9000-16383\n\
                   b 1.2.3.5:1@2 myself,master - 0 0 2 connected 0-1 100-102 500 [102->-a] [9000-<-a]\n";
    assert_eq!(super::side_key::slot(&name(Some(members)).unwrap()), 101);
    assert_eq!(name(Some("b 1.2.3.5:1@2 myself,slave a 0 0 2 connected\n")), None);
}
