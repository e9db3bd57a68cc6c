//! The records of `once()`, each in a key with a lease of its own.

use super::client::Client;
use super::grant::{HeldEntry, MAX_SWAPS, keeps_changing};
use super::leases::OwnLease;
use super::messages::{self, Keys, Operation, Range, Transaction, encode};
use crate::backend::{FoundRecord, NewRecord, RecordQuery};
use crate::clock::{Deadline, Lease};
use crate::failure::Outcome;
use crate::key::{Key, MARKER};

/// It has no slash before the marker, or it would be an entry of a queue.
fn name(client: &Client, key: &Key) -> Vec<u8> {
    [client.namespace.as_bytes(), key.name(), b".", MARKER.as_bytes(), b"result"].concat()
}

pub(super) async fn read(client: &Client, query: RecordQuery<'_>) -> Outcome<Option<FoundRecord>> {
    let call = messages::range(Range::All(Keys::only(&name(client, query.key))));
    Ok(client.ask(call, query.deadline).await?.body.kvs.pop().map(|pair| FoundRecord::settled(pair.value)))
}

pub(super) async fn write(held: &HeldEntry, key: &Key, record: NewRecord<'_>) -> Outcome<bool> {
    let (client, name) = (&held.client, name(&held.client, key));
    // A renewal or a note may change the entry at any time.
    for _ in 0..MAX_SWAPS {
        let lease = (!record.is_blank && record.life != Lease::Endless).then(|| OwnLease::new(record.life));
        let change = if record.is_blank {
            Operation::Delete(Keys::only(&name))
        } else {
            let lease = lease.map_or(0, |lease| lease.id).to_string();
            Operation::Put { key: encode(&name), value: encode(record.bytes), lease }
        };
        let replaced = Operation::Read(Range::Names { keys: Keys::only(&name), limit: 1, keys_only: true });
        let conditions = vec![held.entry().is_unchanged()];
        let write = Transaction { conditions, then: vec![replaced, change], otherwise: Vec::new() };
        let gateway = client.gateway(Deadline::NONE).await?;
        let verdict = client.write_on(&gateway, lease.as_slice(), write, Deadline::NONE).await?.body;
        let unused =
            if verdict.succeeded { verdict.first_read().map(|old| old.lease) } else { lease.map(|it| it.id) };
        unused.filter(|id| *id != 0).inspect(|id| client.revoke_in_background(*id, None));
        if verdict.succeeded || held.read(Deadline::NONE).await?.is_none() {
            return Ok(verdict.succeeded);
        }
    }
    Err(keeps_changing())
}
