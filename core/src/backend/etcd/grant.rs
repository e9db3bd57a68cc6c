//! A hold: its entry as last seen, and the changes to it.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::json;

use super::client::Client;
use super::entry::{Entry, State};
use super::known::Known;
use super::leases::{OwnLease, rounded_up};
use super::messages::{Call, last_range, revision, succeeded};
use super::promoter::Promoter;
use super::removal::Removal;
use crate::backend::{Answer, Claim, Contender, Expiry, Grant, Mode, Note};
use crate::clock::{Deadline, Instant, Lease, unix_time};
use crate::error::Result;
use crate::failure::{Cause, Failure, Outcome};
use crate::net::InUse;
use crate::runtime::Eventual;

/// Only a renewal, or another owner of the same token, can come between two swaps.
pub(super) const MAX_SWAPS: usize = 8;

pub(super) struct HeldEntry {
    pub client: Arc<Client>,
    known: Mutex<Known>,
    _in_use: InUse,
}

#[derive(PartialEq)]
pub(super) enum Swap {
    Done,
    /// The hold is still there, and its entry is now known as it is.
    Outdated,
    Gone,
}

impl HeldEntry {
    pub fn new(client: &Arc<Client>, entry: Entry, lease: Option<OwnLease>) -> Arc<Self> {
        let known = Mutex::new(Known::new(entry, lease));
        Arc::new(Self { client: client.clone(), known, _in_use: client.pool.keep_open() })
    }

    pub fn entry(&self) -> Entry {
        self.known.lock().entry.clone()
    }

    fn own_lease(&self, entry: &Entry) -> Option<OwnLease> {
        self.known.lock().own_lease(entry.lease)
    }

    /// `None` unless what was read is still this hold.
    pub fn note(&self, read: Option<Entry>) -> Option<Entry> {
        let mut known = self.known.lock();
        let (created, token) = (known.entry.created, &known.entry.token);
        let read = read.filter(|read| read.is_held() && read.created == created && read.token == *token);
        match &read {
            Some(read) => known.learn(&self.client, read.clone()),
            None => known.ended(&self.client),
        }
        read
    }

    async fn read(&self, deadline: Deadline) -> Outcome<Option<Entry>> {
        Ok(self.note(self.client.read(&self.entry(), deadline).await?))
    }

    /// Replaces `old` by `new`, on a new lease if one is `wanted`.
    pub async fn replace(
        &self,
        old: &Entry,
        new: Entry,
        wanted: Option<Lease>,
        deadline: Deadline,
    ) -> Outcome<Swap> {
        let gateway = self.client.gateway(deadline).await?;
        let lease = wanted.map(OwnLease::new);
        lease.inspect(|lease| self.known.lock().expect_move(old, *lease, gateway.clone()));
        let new = Entry { lease: lease.map_or(old.lease, |lease| lease.id), ..new };
        let read = json!({"request_range": old.key()});
        let swap = Call::transaction(vec![old.is_unchanged()], vec![new.put()], vec![read]);
        let calls = lease.iter().filter_map(OwnLease::grant).chain([swap]).collect();
        let reply = self.client.ask_on(&gateway, calls, deadline).await?;
        if succeeded(&reply) {
            self.known.lock().learn(&self.client, Entry { modified: revision(&reply), ..new });
            return Ok(Swap::Done);
        }
        Ok(self.note(Entry::parse(&last_range(&reply)["kvs"][0])).map_or(Swap::Gone, |_| Swap::Outdated))
    }

    /// False if the hold is gone. If `change` gives `None` for the entry as it is, that stays.
    pub async fn update(
        &self,
        change: impl Fn(Entry) -> Option<Entry>,
        wanted: Option<Lease>,
        deadline: Deadline,
    ) -> Outcome<bool> {
        for _ in 0..MAX_SWAPS {
            let old = self.entry();
            let swap = match change(old.clone()) {
                Some(new) => self.replace(&old, new, wanted, deadline).await?,
                None => self.confirm(|read| read.modified == old.modified, deadline).await?,
            };
            if swap != Swap::Outdated {
                return Ok(swap == Swap::Done);
            }
        }
        Err(keeps_changing())
    }

    async fn confirm(&self, is_current: impl Fn(&Entry) -> bool, deadline: Deadline) -> Outcome<Swap> {
        let verdict = |read| if is_current(&read) { Swap::Done } else { Swap::Outdated };
        Ok(self.read(deadline).await?.map_or(Swap::Gone, verdict))
    }

    /// `None` if the hold is gone. The entry is read last, as it may have moved off that lease.
    pub async fn lease_left(&self) -> Outcome<Option<Lease>> {
        let id = self.entry().lease;
        let left = self.client.lease_left(id, Deadline::NONE).await?;
        match self.confirm(|read| read.lease == id, Deadline::NONE).await? {
            Swap::Done => Ok(Some(left)),
            Swap::Outdated => Err(keeps_changing()),
            Swap::Gone => Ok(None),
        }
    }

    /// Only a lease of this owner's counts. What etcd says of another serves just to keep its length: an
    /// election starts it anew, and the old leader may still revoke it at its first end.
    async fn lengthen(&self, wanted: Lease, deadline: Deadline) -> Outcome<bool> {
        for _ in 0..MAX_SWAPS {
            let old = self.entry();
            let swap = match self.own_lease(&old) {
                Some(own) if own.certain_until >= wanted.certain_until(Instant::now()) => {
                    self.confirm(|read| read.lease == old.lease, deadline).await?
                }
                Some(_) => self.replace(&old, old.clone(), Some(wanted), deadline).await?,
                None => {
                    let left = self.client.lease_left(old.lease, deadline).await?;
                    self.replace(&old, old.clone(), Some(wanted.max(rounded_up(left))), deadline).await?
                }
            };
            if swap != Swap::Outdated {
                return Ok(swap == Swap::Done);
            }
        }
        Err(keeps_changing())
    }

    async fn remove(&self, deadline: Deadline) -> Outcome<bool> {
        for _ in 0..MAX_SWAPS {
            let old = self.entry();
            match self.client.remove(&old, self.own_lease(&old).is_some(), deadline).await? {
                Removal::Found(read) => match self.note(read) {
                    Some(_) => continue,
                    None => return Ok(false),
                },
                Removal::Deleted => {
                    self.client.give_back_id(&old);
                    self.known.lock().removed_from(&self.client, old.lease);
                }
                Removal::Revoked => self.known.lock().ended(&self.client),
            }
            return Ok(true);
        }
        Err(keeps_changing())
    }
}

pub(super) fn keeps_changing() -> Failure {
    Failure::new(Cause::RefusedForNow, "another owner of the token keeps changing the lock")
}

impl Grant for Arc<HeldEntry> {
    fn verify<'a>(&'a self, _claim: &'a Claim) -> Answer<'a, bool> {
        self.client.answer(async { Ok(self.read(Deadline::NONE).await?.is_some()) })
    }

    fn release<'a>(&'a self, _claim: &'a Claim, deadline: Deadline) -> Answer<'a, bool> {
        self.client.answer(self.remove(deadline))
    }

    fn is_known_by_token(&self) -> bool {
        false
    }

    fn extend<'a>(&'a self, _claim: &'a Claim, expiry: Expiry, deadline: Deadline) -> Answer<'a, bool> {
        match expiry {
            Expiry::AtLeast(lease) => self.client.answer(self.lengthen(lease, deadline)),
            Expiry::Exactly(lease) => self.client.answer(self.update(Some, Some(lease), deadline)),
        }
    }

    /// Every grant and every promotion writes its entry, so a later one has a higher revision.
    fn fence<'a>(&'a self, _claim: &'a Claim) -> Answer<'a, Option<u64>> {
        self.client.answer(async { Ok(self.read(Deadline::NONE).await?.map(|entry| entry.modified as u64)) })
    }

    /// The note is part of the entry, and so moves and ends with it.
    fn write_note<'a>(&'a self, _claim: &'a Claim, note: Note<'a>) -> Answer<'a, ()> {
        let since = unix_time().saturating_sub(note.held).as_millis() as u64;
        self.client.answer(async move {
            let noted = |entry| {
                (note.is_wanted)().then(|| Entry { note: Some((since, note.text.to_vec())), ..entry })
            };
            if self.entry().note.is_none() {
                self.update(noted, None, Deadline::NONE).await?;
            }
            Ok(())
        })
    }

    fn remove_note<'a>(&'a self, _claim: &'a Claim) -> Eventual<'a, ()> {
        Eventual::later(async {
            drop(self.update(|entry| Some(Entry { note: None, ..entry }), None, Deadline::NONE).await);
        })
    }

    fn promoter(&self) -> Result<Box<dyn Contender<()> + '_>> {
        Ok(Box::new(Promoter::new(self.clone())))
    }

    fn demote<'a>(&'a self, _claim: &'a Claim) -> Answer<'a, bool> {
        let shared = |entry| Some(Entry { state: State::Held, mode: Mode::Shared, ..entry });
        self.client.answer(self.update(shared, None, Deadline::NONE))
    }
}
