//! What an owner knows of its hold: the entry as last seen, and the leases that it may be on.
//!
//! An entry never returns to a lease that it has left, and a write runs only at the revision that it
//! names. So a lease is of no more use once the entry is seen on another at a later revision.

use std::sync::Arc;

use super::client::Client;
use super::entry::Entry;
use super::http::Gateway;
use super::leases::OwnLease;

/// Each unanswered try adds one. One that is forgotten counts as another owner's, and runs out.
const MAX_LEASES: usize = 256;

pub(super) struct Known {
    pub entry: Entry,
    leases: Vec<Asked>,
}

/// A lease that this owner has asked for.
struct Asked {
    lease: OwnLease,
    /// The entry's revision before the write that puts it on this lease.
    after: i64,
    /// Where its grant was sent, if that is the latest and unanswered. It keeps the connection open.
    sent_on: Option<Gateway>,
}

impl Known {
    pub fn new(entry: Entry, lease: Option<OwnLease>) -> Self {
        Self { entry, leases: Vec::from_iter(lease.map(|lease| Asked { lease, after: 0, sent_on: None })) }
    }

    pub fn own_lease(&self, id: i64) -> Option<OwnLease> {
        self.leases.iter().map(|asked| asked.lease).find(|lease| lease.id == id)
    }

    /// Called before the write is sent, since its answer may never come.
    pub fn expect_move(&mut self, from: &Entry, lease: OwnLease, sent_on: Gateway) {
        self.leases.truncate(MAX_LEASES - 1);
        self.leases.iter_mut().for_each(|earlier| earlier.sent_on = None);
        self.leases.push(Asked { lease, after: from.modified, sent_on: Some(sent_on) });
    }

    /// Takes in a state of the entry, and revokes the leases that it can no longer be on.
    pub fn learn(&mut self, client: &Arc<Client>, seen: Entry) {
        if seen.modified > self.entry.modified {
            let former = std::mem::replace(&mut self.entry, seen).lease;
            if former != self.entry.lease && self.own_lease(former).is_none() {
                client.revoke_in_background(former, None);
            }
        }
        let Entry { lease: current, modified, .. } = self.entry;
        for unused in self.leases.extract_if(.., |one| one.lease.id != current && one.after < modified) {
            client.discard(unused.lease, unused.sent_on);
        }
        self.leases.iter_mut().filter(|one| one.lease.id == current).for_each(|one| one.sent_on = None);
    }

    /// This owner has removed the entry from that lease.
    pub fn removed_from(&mut self, client: &Arc<Client>, id: i64) {
        match self.leases.iter().position(|one| one.lease.id == id) {
            Some(index) => client.give_back(self.leases.remove(index).lease),
            None => client.revoke_in_background(id, None),
        }
        self.ended(client);
    }

    /// Another owner's lease stays, as it may carry a later hold by now.
    pub fn ended(&mut self, client: &Arc<Client>) {
        self.leases.drain(..).for_each(|unused| client.discard(unused.lease, unused.sent_on));
    }
}
