//! The records of `once()`, each in an item of its own.
//!
//! No command spans two items. So a write reads the record's CAS, then checks the hold, and then depends on that CAS.
//! A later holder writes the record before it runs anything, and so either sees this write or makes it fail.

use super::codec::{self, EXPIRED, Item, MemcachedConnection, Response};
use super::node::{LONGEST_SECONDS, MemcachedCall, MemcachedNode, PADDING_SECONDS};
use crate::backend::node::Node;
use crate::backend::{Claim, NewRecord};
use crate::clock::{Deadline, Lease, unix_time};
use crate::failure::Outcome;
use crate::key::{Key, MARKER};

pub(super) async fn read(node: &MemcachedNode, key: &Key, call: MemcachedCall) -> Outcome<Option<Vec<u8>>> {
    let connection = call.connection(false, || node.connection(call.deadline)).await?;
    Ok(item(&connection, &name(key), call.deadline).await?.map(|item| item.value))
}

pub(super) async fn write(
    node: &MemcachedNode,
    claim: &Claim,
    record: NewRecord<'_>,
    call: MemcachedCall,
) -> Outcome<bool> {
    let (connection, name) =
        (call.connection(false, || node.connection(call.deadline)).await?, name(&claim.key));
    let stored = item(&connection, &name, call.deadline).await?;
    if stored.as_ref().is_some_and(|stored| !record.may_replace(&stored.value))
        || !(claim.token.as_bytes().is_empty() || node.verify(claim, call.clone()).await?)
    {
        return Ok(false);
    }
    let (bytes, expiry) =
        if record.is_blank { (&[][..], EXPIRED) } else { (record.bytes, expiry(record.life)) };
    let (command, cas) = stored.map_or(("add", None), |stored| ("cas", Some(stored.cas)));
    match connection
        .send(|_, out| codec::store(command, &name, bytes, expiry, cas, out))
        .get(call.deadline)
        .await?
    {
        Response::Changed => Ok(true),
        Response::NotStored | Response::Conflict | Response::Missing => Ok(false),
        other => Err(other.into_failure()),
    }
}

fn name(key: &Key) -> Vec<u8> {
    format!("{MARKER}result:{}", hex::encode(key.digest())).into()
}

async fn item(connection: &MemcachedConnection, name: &[u8], deadline: Deadline) -> Outcome<Option<Item>> {
    match connection.send(|_, out| codec::classic("gets", name, out)).get(deadline).await? {
        Response::Item(item) => Ok(Some(item)),
        Response::Missing => Ok(None),
        other => Err(other.into_failure()),
    }
}

/// A long life is given as a date, which has 31 bits. Zero never expires.
fn expiry(life: Lease) -> u64 {
    match life.millis().map(|millis| millis.div_ceil(1000) + PADDING_SECONDS) {
        Some(seconds @ ..=LONGEST_SECONDS) => seconds,
        longer => {
            longer.map(|seconds| unix_time().as_secs() + seconds).filter(|date| *date < 1 << 31).unwrap_or(0)
        }
    }
}
