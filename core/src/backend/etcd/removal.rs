//! Removing an entry so that a request that runs late cannot remove a later one.

use serde_json::json;

use super::client::Client;
use super::entry::Entry;
use super::messages::{Call, NO_SPACE, succeeded};
use crate::clock::Deadline;
use crate::failure::Outcome;

pub(super) enum Removal {
    Deleted,
    /// Its lease has ended with it.
    Revoked,
    /// The entry has changed or gone. This is what has its name.
    Found(Option<Entry>),
}

impl Client {
    pub async fn read(&self, entry: &Entry, deadline: Deadline) -> Outcome<Option<Entry>> {
        Ok(Entry::parse(&self.ask(Call::range(entry.key()), deadline).await?["kvs"][0]))
    }

    /// Removes `entry` unless it has changed. `owns_lease` says that no other process can use its lease again.
    pub async fn remove(&self, entry: &Entry, owns_lease: bool, deadline: Deadline) -> Outcome<Removal> {
        let delete = json!({"request_delete_range": entry.key()});
        let call = Call::transaction(vec![entry.is_unchanged()], vec![delete], Vec::new());
        let refusal = match self.ask(call, deadline).await {
            Ok(reply) if succeeded(&reply) => return Ok(Removal::Deleted),
            Ok(_) => return self.read(entry, deadline).await.map(Removal::Found),
            // Before 3.4.23 and 3.5.7, a full etcd refuses every transaction, but still revokes.
            Err(failure) if failure.has_code(NO_SPACE) => failure,
            Err(failure) => return Err(failure),
        };
        // Asked before the read: a lease that is past its reuse, and then carries this entry, gets no other.
        let may_revoke = owns_lease || (entry.is_held() && self.is_past_reuse(entry.lease, deadline).await?);
        match self.read(entry, deadline).await? {
            Some(read) if read.modified == entry.modified && may_revoke => {
                self.revoke(entry.lease, None, deadline).await.map(|()| Removal::Revoked)
            }
            Some(read) if read.modified == entry.modified => Err(refusal),
            other => Ok(Removal::Found(other)),
        }
    }
}
