//! A hold: its entry as last seen, and the changes to it.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::client::Client;
use super::entry::{Entry, State};
use super::leases::OwnLease;
use super::messages::{Call, NO_SPACE, last_range, revision, succeeded};
use super::promoter::Promoter;
use crate::backend::{Answer, Claim, Contender, Expiry, Grant, Mode, Note};
use crate::clock::{Deadline, Instant, Lease, unix_time};
use crate::error::Result;
use crate::failure::{Cause, Failure, Outcome};
use crate::net::InUse;
use crate::runtime::Eventual;

/// Only a renewal, or another owner of the same token, can come between two swaps.
const MAX_SWAPS: usize = 8;

pub(super) struct HeldEntry {
    pub client: Arc<Client>,
    known: Mutex<Known>,
    _in_use: InUse,
}

struct Known {
    entry: Entry,
    /// The latest lease that this owner has put the entry on.
    lease: Option<OwnLease>,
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
        let known = Mutex::new(Known { entry, lease });
        Arc::new(Self { client: client.clone(), known, _in_use: client.pool.keep_open() })
    }

    pub fn entry(&self) -> Entry {
        self.known.lock().entry.clone()
    }

    fn own_lease(&self, entry: &Entry) -> Option<OwnLease> {
        self.known.lock().lease.filter(|lease| lease.id == entry.lease)
    }

    /// `None` unless what was read is still this hold.
    pub fn note(&self, read: Option<Entry>) -> Option<Entry> {
        let known = &mut self.known.lock().entry;
        let read =
            read.filter(|read| read.is_held() && read.created == known.created && read.token == known.token)?;
        if read.modified > known.modified {
            *known = read.clone();
        }
        Some(read)
    }

    async fn read(&self, deadline: Deadline) -> Outcome<Option<Entry>> {
        let reply = self.client.ask(Call::range(self.entry().key()), deadline).await?;
        Ok(self.note(Entry::parse(&reply["kvs"][0])))
    }

    /// Runs `operation` if the entry is still `old`. Also returns the revision.
    async fn swap(
        &self,
        old: &Entry,
        grant: Option<Call>,
        operation: Value,
        deadline: Deadline,
    ) -> Outcome<(Swap, i64)> {
        let read = json!({"request_range": old.key()});
        let call = Call::transaction(vec![old.is_unchanged()], vec![operation], vec![read]);
        let gateway = self.client.gateway(deadline).await?;
        let reply = self.client.ask_on(&gateway, grant.into_iter().chain([call]).collect(), deadline).await?;
        let otherwise = || self.note(Entry::parse(&last_range(&reply)["kvs"][0])).map(|_| Swap::Outdated);
        Ok((if succeeded(&reply) { Swap::Done } else { otherwise().unwrap_or(Swap::Gone) }, revision(&reply)))
    }

    /// Replaces `old` by `new`, on a new lease if one is `wanted`.
    pub async fn replace(
        &self,
        old: &Entry,
        new: Entry,
        wanted: Option<Lease>,
        deadline: Deadline,
    ) -> Outcome<Swap> {
        let lease = wanted.map(OwnLease::new);
        let new = Entry { lease: lease.map_or(old.lease, |lease| lease.id), ..new };
        let swapped = self.swap(old, lease.and_then(|lease| lease.grant()), new.put(), deadline).await;
        match (&swapped, lease) {
            (Ok((Swap::Done, modified)), _) => {
                let mut known = self.known.lock();
                let former = known.lease.filter(|own| own.id == old.lease);
                known.lease = lease.or(known.lease);
                if *modified > known.entry.modified {
                    known.entry = Entry { modified: *modified, ..new };
                }
                drop(known);
                match (lease, former) {
                    (None, _) => (),
                    (_, Some(former)) => self.client.discard(former),
                    (_, None) => self.client.revoke_in_background(old.lease, None),
                }
            }
            // The entry may be on the new lease by now.
            (Err(failure), _) if failure.may_have_run => (),
            // A proxy has sent the request twice.
            (_, Some(lease)) if self.entry().lease == lease.id => (),
            (_, unused) => unused.into_iter().for_each(|lease| self.client.discard(lease)),
        }
        swapped.map(|(swap, _)| swap)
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

    async fn lengthen(&self, wanted: Lease, deadline: Deadline) -> Outcome<bool> {
        for _ in 0..MAX_SWAPS {
            let (old, now) = (self.entry(), Instant::now());
            let certain_until = match self.own_lease(&old) {
                Some(lease) => lease.certain_until,
                None => self.client.lease_left(old.lease, deadline).await?.certain_until(now),
            };
            let swap = if certain_until >= wanted.certain_until(now) {
                self.confirm(|read| read.lease == old.lease, deadline).await?
            } else {
                self.replace(&old, old.clone(), Some(wanted), deadline).await?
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
            let swap = match self.swap(&old, None, json!({"request_delete_range": old.key()}), deadline).await
            {
                Ok((Swap::Outdated, _)) => continue,
                Ok((swap, _)) => swap,
                // A full etcd 3.4 refuses every transaction, but still revokes.
                Err(failure) if failure.has_code(NO_SPACE) => {
                    let Some(entry) = self.read(deadline).await? else { return Ok(false) };
                    let lease = self.own_lease(&entry).ok_or(failure)?;
                    return self.client.revoke(lease.id, None, deadline).await.map(|()| true);
                }
                Err(failure) => return Err(failure),
            };
            if swap == Swap::Done {
                self.client.give_back_id(&old);
            }
            let own = self.known.lock().lease.take();
            match (&swap, own) {
                (Swap::Done, Some(own)) if own.id == old.lease => self.client.give_back(own),
                (Swap::Done, _) => self.client.revoke_in_background(old.lease, None),
                _ => own.into_iter().for_each(|own| self.client.discard(own)),
            }
            return Ok(swap == Swap::Done);
        }
        Err(keeps_changing())
    }
}

fn keeps_changing() -> Failure {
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
