//! What a holder does with its entry: renewing, changing, promoting and removing it.
//!
//! Each change names the revision at which the entry was last seen, so a request that runs late changes nothing.

use std::sync::Arc;
use std::sync::atomic::AtomicI64;

use parking_lot::Mutex;

use super::client::Client;
use super::codec::Gateway;
use super::errors::NO_SPACE;
use super::leases::{OwnLease, is_past_reuse, rounded_up};
use super::messages::{self, Operation, Transaction, Watched};
use super::queue::{Phase, Queue, QueueEntry, read_entry};
use super::records;
use super::watch::Watch;
use crate::backend::{Answer, Attempt, Claim, Contender, Expiry, Grant, Mode, NewRecord, Note, Request};
use crate::clock::{Deadline, Instant, Lease, unix_time};
use crate::error::{Error, Result};
use crate::failure::{Cause, Failure, Outcome};
use crate::net::{InUse, release_in_doubt};
use crate::runtime::{Eventual, spawn_clean_up};

/// Only a renewal, or another owner of the same token, can come between two swaps.
pub(super) const MAX_SWAPS: usize = 8;
/// Each unanswered renewal adds a lease to a hold's list. One that drops off the list is left to run out.
const MAX_LEASES: usize = 256;

pub(super) struct HeldEntry {
    pub client: Arc<Client>,
    known: Mutex<Known>,
    /// The cluster's revision at the latest look that found the entry.
    pub intact_at: AtomicI64,
    _in_use: InUse,
}

#[derive(PartialEq)]
enum Swap {
    Done,
    /// The hold is still there, and its entry is now known as it is.
    Outdated,
    Gone,
}

impl HeldEntry {
    pub fn new(client: &Arc<Client>, entry: QueueEntry, lease: Option<OwnLease>) -> Arc<Self> {
        let known = Mutex::new(Known::new(entry, lease));
        Arc::new(Self {
            client: client.clone(),
            known,
            intact_at: 0.into(),
            _in_use: client.pool.keep_open(),
        })
    }

    pub fn entry(&self) -> QueueEntry {
        self.known.lock().entry.clone()
    }

    fn own_lease(&self, entry: &QueueEntry) -> Option<OwnLease> {
        self.known.lock().own_lease(entry.lease)
    }

    /// The lease that the entry is on, if this owner asked for it when the leader's term had reached `term`.
    pub fn lease_granted_in(&self, term: i64) -> Option<OwnLease> {
        let known = self.known.lock();
        let current = known.leases.iter().find(|asked| asked.lease.id == known.entry.lease)?;
        (current.term == term && term != 0).then_some(current.lease)
    }

    /// Takes in what was read under the entry's name. `None` unless that is still this hold.
    pub fn learn(&self, read: Option<QueueEntry>) -> Option<QueueEntry> {
        let mut known = self.known.lock();
        let (created, token) = (known.entry.created, &known.entry.token);
        let read = read.filter(|read| read.is_held() && read.created == created && read.token == *token);
        match &read {
            Some(read) => known.learn(&self.client, read.clone()),
            None => known.ended(&self.client),
        }
        read
    }

    pub async fn read(&self, deadline: Deadline) -> Outcome<Option<QueueEntry>> {
        Ok(self.learn(read_entry(&self.client, &self.entry().name, deadline).await?))
    }

    /// Replaces `old` by `new`, on a new lease if one is `wanted`.
    async fn replace(
        &self,
        old: &QueueEntry,
        new: QueueEntry,
        wanted: Option<Lease>,
        deadline: Deadline,
    ) -> Outcome<Swap> {
        let gateway = self.client.gateway(deadline).await?;
        let lease = wanted.map(OwnLease::new);
        lease
            .inspect(|lease| self.known.lock().expect_move(old, *lease, self.client.term(), gateway.clone()));
        let new = QueueEntry { lease: lease.map_or(old.lease, |lease| lease.id), ..new };
        let swap = Transaction {
            conditions: vec![old.is_unchanged()],
            then: vec![new.put()],
            otherwise: vec![old.read()],
        };
        let reply = self.client.write_on(&gateway, lease.as_slice(), swap, deadline).await?;
        if reply.body.succeeded {
            self.known.lock().learn(&self.client, QueueEntry { modified: reply.header.revision, ..new });
            return Ok(Swap::Done);
        }
        Ok(self
            .learn(reply.body.first_read().and_then(QueueEntry::parse))
            .map_or(Swap::Gone, |_| Swap::Outdated))
    }

    /// False if the hold is gone. If `change` gives `None` for the entry as it is, that stays.
    pub async fn update(
        &self,
        change: impl Fn(QueueEntry) -> Option<QueueEntry>,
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

    async fn confirm(&self, is_current: impl Fn(&QueueEntry) -> bool, deadline: Deadline) -> Outcome<Swap> {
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

    /// Makes the hold last for at least `wanted`. An entry on another owner's lease always moves to one of ours:
    /// after an election etcd reports such a lease as new, yet the old leader may revoke it at its first end.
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
            match remove(&self.client, &old, self.own_lease(&old).is_some(), deadline).await? {
                Removal::Found(read) => match self.learn(read) {
                    Some(_) => continue,
                    None => return Ok(false),
                },
                Removal::Deleted => {
                    self.client.spares().keep_id(old.id());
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
                (note.is_wanted)().then(|| QueueEntry { note: Some((since, note.text.to_vec())), ..entry })
            };
            if self.entry().note.is_none() {
                self.update(noted, None, Deadline::NONE).await?;
            }
            Ok(())
        })
    }

    fn remove_note<'a>(&'a self, _claim: &'a Claim) -> Eventual<'a, ()> {
        Eventual::later(async {
            drop(self.update(|entry| Some(QueueEntry { note: None, ..entry }), None, Deadline::NONE).await);
        })
    }

    fn promoter(&self) -> Result<Box<dyn Contender<()> + '_>> {
        Ok(Box::new(Promoter { held: self.clone(), watch: Watch::default(), may_be_marked: false }))
    }

    fn demote<'a>(&'a self, _claim: &'a Claim) -> Answer<'a, bool> {
        let shared = |entry| Some(QueueEntry { phase: Phase::Held, mode: Mode::Shared, ..entry });
        self.client.answer(self.update(shared, None, Deadline::NONE))
    }

    fn write_record<'a>(&'a self, claim: &'a Claim, record: NewRecord<'a>) -> Answer<'a, bool> {
        self.client.answer(records::write(self, &claim.key, record))
    }
}

pub(super) enum Removal {
    Deleted,
    /// Its lease has ended with it.
    Revoked,
    /// The entry has changed or gone. This is what has its name.
    Found(Option<QueueEntry>),
}

/// Removes `entry` unless it has changed. `owns_lease` says that no other process can use its lease again.
pub(super) async fn remove(
    client: &Client,
    entry: &QueueEntry,
    owns_lease: bool,
    deadline: Deadline,
) -> Outcome<Removal> {
    let (conditions, then) = (vec![entry.is_unchanged()], vec![Operation::Delete(entry.key())]);
    let call = messages::transaction(Transaction { conditions, then, otherwise: Vec::new() });
    let refusal = match client.ask(call, deadline).await {
        Ok(reply) if reply.body.succeeded => return Ok(Removal::Deleted),
        Ok(_) => return read_entry(client, &entry.name, deadline).await.map(Removal::Found),
        // Before 3.4.23 and 3.5.7, a full etcd refuses every transaction, but still revokes.
        Err(failure) if failure.has_code(NO_SPACE) => failure,
        Err(failure) => return Err(failure),
    };
    // Asked before the read: a lease that is past its reuse, and then carries this entry, gets no other.
    let may_revoke = owns_lease
        || (entry.is_held()
            && client.seconds_left_and_granted(entry.lease, deadline).await.map(is_past_reuse)?);
    match read_entry(client, &entry.name, deadline).await? {
        Some(read) if read.modified == entry.modified && may_revoke => {
            client.revoke(entry.lease, None, deadline).await.map(|()| Removal::Revoked)
        }
        Some(read) if read.modified == entry.modified => Err(refusal),
        other => Ok(Removal::Found(other)),
    }
}

/// What an owner knows of its hold: the entry as last seen, and the leases that it may be on.
///
/// An entry never returns to a lease that it has left, and a write runs only at the revision that it
/// names. So a lease is of no more use once the entry is seen on another at a later revision.
struct Known {
    entry: QueueEntry,
    leases: Vec<Asked>,
}

/// A lease that this owner has asked for.
struct Asked {
    lease: OwnLease,
    /// It was granted in this term or a later one. 0 if that is not known.
    term: i64,
    /// The entry's revision before the write that puts it on this lease.
    after: i64,
    /// The connection of the unanswered request that creates it. Only the latest lease has one.
    sent_on: Option<Gateway>,
}

impl Known {
    fn new(entry: QueueEntry, lease: Option<OwnLease>) -> Self {
        Self {
            entry,
            leases: Vec::from_iter(lease.map(|lease| Asked { lease, term: 0, after: 0, sent_on: None })),
        }
    }

    fn own_lease(&self, id: i64) -> Option<OwnLease> {
        self.leases.iter().map(|asked| asked.lease).find(|lease| lease.id == id)
    }

    /// Called before the write is sent, since its answer may never come.
    fn expect_move(&mut self, from: &QueueEntry, lease: OwnLease, term: i64, sent_on: Gateway) {
        self.leases.truncate(MAX_LEASES - 1);
        self.leases.iter_mut().for_each(|earlier| earlier.sent_on = None);
        self.leases.push(Asked { lease, term, after: from.modified, sent_on: Some(sent_on) });
    }

    /// Takes in a state of the entry, and revokes the leases that it can no longer be on.
    fn learn(&mut self, client: &Arc<Client>, seen: QueueEntry) {
        if seen.modified > self.entry.modified {
            let former = std::mem::replace(&mut self.entry, seen).lease;
            if former != self.entry.lease && self.own_lease(former).is_none() {
                client.revoke_in_background(former, None);
            }
        }
        let QueueEntry { lease: current, modified, .. } = self.entry;
        for unused in self.leases.extract_if(.., |one| one.lease.id != current && one.after < modified) {
            client.discard(unused.lease, unused.sent_on);
        }
        self.leases.iter_mut().filter(|one| one.lease.id == current).for_each(|one| one.sent_on = None);
    }

    /// This owner has removed the entry from that lease.
    fn removed_from(&mut self, client: &Arc<Client>, id: i64) {
        match self.leases.iter().position(|one| one.lease.id == id) {
            Some(index) => client.give_back(self.leases.remove(index).lease),
            None => client.revoke_in_background(id, None),
        }
        self.ended(client);
    }

    /// Another owner's lease stays, as it may carry a later hold by now.
    fn ended(&mut self, client: &Arc<Client>) {
        self.leases.drain(..).for_each(|unused| client.discard(unused.lease, unused.sent_on));
    }
}

/// Turns a reader into the writer. Its entry keeps its place, and is marked to keep later readers out.
struct Promoter {
    held: Arc<HeldEntry>,
    watch: Watch,
    may_be_marked: bool,
}

impl Promoter {
    /// `None` if the shared hold is gone.
    async fn try_to_promote(&mut self, request: &Request<'_>) -> Outcome<Option<Attempt<()>>> {
        let (held, deadline) = (&*self.held, request.deadline);
        loop {
            self.may_be_marked = true;
            let mark = |entry| Some(QueueEntry { phase: Phase::Promoting, mode: Mode::Shared, ..entry });
            if held.entry().phase != Phase::Promoting && !held.update(mark, None, deadline).await? {
                return Ok(None);
            }
            let known = held.entry();
            let queue = Queue::read(&held.client, known.prefix(), deadline).await?;
            let (own, others): (Vec<_>, Vec<_>) =
                queue.entries.iter().partition(|one| one.name == known.name);
            let Some(own) = held.learn(own.first().copied().cloned()) else { return Ok(None) };
            if own.phase != Phase::Promoting {
                continue;
            }
            if others.iter().any(|other| other.phase == Phase::Promoting && other.modified < own.modified) {
                return Ok(Some(Attempt::Deadlock));
            }
            // An earlier reader that is about to hold does not look behind itself.
            if let Some(blocker) = others.iter().find(|other| other.is_held() || other.created < own.created)
            {
                if !request.will_wait {
                    return Ok(Some(Attempt::Busy(Default::default())));
                }
                let watched = Watched { keys: blocker.key(), only_deletions: false };
                match self.watch.follow(&held.client, watched, &queue, deadline).await {
                    Some(busy) => return Ok(Some(Attempt::Busy(busy))),
                    None => continue,
                }
            }
            let writer = QueueEntry { phase: Phase::Held, mode: Mode::Exclusive, ..own.clone() };
            if held.replace(&own, writer, None, deadline).await? == Swap::Done {
                self.may_be_marked = false;
                return Ok(Some(Attempt::Granted(())));
            }
        }
    }
}

/// It writes even if it sees no mark, so that one still on its way fails. It never touches a writer.
async fn unmark(held: &HeldEntry, deadline: Deadline) -> Outcome<()> {
    let unmarked = |entry: QueueEntry| {
        (entry.mode == Mode::Shared).then_some(QueueEntry { phase: Phase::Held, ..entry })
    };
    held.update(unmarked, None, deadline).await.map(drop)
}

impl Contender<()> for Promoter {
    fn attempt<'a>(&'a mut self, request: &'a Request) -> Answer<'a, Attempt<()>> {
        Eventual::later(async {
            let attempt = self.try_to_promote(request).await.map_err(|failure| {
                self.watch.close();
                self.held.client.error(failure)
            })?;
            attempt.ok_or_else(|| Error::Lost(format!("lock {} was lost", request.claim.key)))
        })
    }

    fn wait(&mut self, until: Instant) -> Answer<'_, bool> {
        self.watch.wait(until)
    }

    fn leave(&mut self) -> Eventual<'_, ()> {
        Eventual::later(async {
            self.may_be_marked =
                self.may_be_marked && unmark(&self.held, Deadline::with_grace(Instant::now())).await.is_err();
        })
    }
}

impl Drop for Promoter {
    fn drop(&mut self) {
        if self.may_be_marked {
            let held = self.held.clone();
            spawn_clean_up(async move {
                release_in_doubt(None::<Gateway>, |_, deadline| unmark(&held, deadline)).await;
            });
        }
    }
}
