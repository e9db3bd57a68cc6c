//! Taking a lock.
//!
//! 1. One transaction takes a free lock, or else puts a waiter's entry at the end of the queue.
//! 2. The waiter looks at the entries before its own, and watches the nearest that is in its way.
//! 3. When none is, it moves its entry from a short lease to a full one, and then holds.
//!
//! The short lease makes a waiter that dies or stops hold up the queue only briefly: step 3 fails once it has
//! run out. A proxy may send any request twice, so each write also recognises its own earlier copy.

use std::sync::Arc;
use std::time::Duration;

use super::client::Client;
use super::codec::Gateway;
use super::errors::NO_LEASE;
use super::grant::HeldEntry;
use super::leases::{OwnLease, WaitingLease};
use super::messages::{self, Condition, Found, Keys, Operation, Reply, Transaction, Verdict, Watched};
use super::queue::{
    Phase, Queue, QueueEntry, blocker, first_page, first_values, has_only_readers, other_permits,
};
use super::seats::Seat;
use super::watch::Watch;
use crate::backend::{Answer, Attempt, Busy, Contender, Grant, Mode, Request, permits_differ};
use crate::clock::{Deadline, Instant};
use crate::error::Result;
use crate::failure::{Cause, Failure, Outcome};
use crate::net::InUse;
use crate::runtime::Eventual;

const KEEP_ALIVE_INTERVAL: Duration = Duration::from_millis(500);
/// Before a sleep, a waiting lease needs a keep-alive only if it is this old: the next look sends one anyway.
const KEEP_ALIVE_BEFORE_SLEEP: Duration = Duration::from_millis(1250);
/// An attempt that is overtaken this often reports a busy lock.
const MAX_LOOKS: usize = 8;

pub(super) struct Waiter {
    client: Arc<Client>,
    place: Option<Place>,
    /// The leases of a write with no answer, and where it was sent.
    in_doubt: Option<(Vec<i64>, Gateway)>,
    /// Only a reader needs one.
    seat: Seat,
    watch: Watch,
    was_woken: bool,
    _in_use: InUse,
}

/// A waiter's entry in the queue, and the lease under it.
struct Place {
    entry: QueueEntry,
    lease: WaitingLease,
}

enum Step {
    Holds(QueueEntry, OwnLease),
    /// The first page of the queue, from this waiter's entry if it has one.
    Saw(Reply<Found>),
}

impl Waiter {
    pub fn new(client: Arc<Client>) -> Self {
        let _in_use = client.pool.keep_open();
        Self {
            client,
            place: None,
            in_doubt: None,
            seat: Seat::NotAsked,
            watch: Watch::default(),
            was_woken: false,
            _in_use,
        }
    }

    /// The inner error is for a mistake of the caller's, and the outer for a failure of etcd.
    async fn try_to_take(&mut self, request: &Request<'_>) -> Outcome<Result<Attempt<Box<dyn Grant>>>> {
        let (client, mode, deadline) = (self.client.clone(), request.claim.mode, request.deadline);
        let prefix = &client.prefix(&request.claim.key);
        // Otherwise the earlier attempt's entry could look like another holder's.
        for lease in self.clean_up() {
            client.revoke(lease, None, deadline).await?;
        }
        if mode == Mode::Shared && request.will_wait && matches!(self.seat, Seat::NotAsked) {
            self.seat = client.seats.take(prefix);
        }
        let mut step = match (std::mem::take(&mut self.was_woken), &self.place) {
            (_, None) if matches!(self.seat, Seat::Refused(_)) => {
                match self.try_without_seat(prefix, request).await? {
                    Some(step) => step,
                    None => return Ok(Ok(Attempt::Busy(Busy::default()))),
                }
            }
            (_, None) => self.take_or_join(prefix, request, false).await?,
            (true, Some(place)) if mode == Mode::Exclusive => {
                let is_first = Condition::none_created_before(Keys::under(prefix), place.entry.created);
                self.take_turn(request, Some(is_first)).await?
            }
            _ => self.look(prefix, deadline).await?,
        };
        for looks in 0.. {
            let page = match step {
                Step::Holds(entry, lease) => {
                    return Ok(Ok(Attempt::Granted(Box::new(HeldEntry::new(&client, entry, Some(lease))))));
                }
                Step::Saw(_) if looks == MAX_LOOKS => break,
                Step::Saw(page) => page,
            };
            let Some(queue) = self.read_earlier(prefix, page, request).await? else {
                step = self.take_or_join(prefix, request, false).await?;
                continue;
            };
            if let Some(in_use) = other_permits(mode, &queue.entries) {
                return Ok(Err(permits_differ(&request.claim.key, mode, in_use)));
            }
            step = match (blocker(mode, &queue.entries), &self.place) {
                (Some(_), _) if !request.will_wait => break,
                (_, None) => self.take_or_join(prefix, request, true).await?,
                (None, Some(_)) => self.take_turn(request, None).await?,
                (Some(blocker), Some(_)) => {
                    match self.watch.follow(&client, what_to_watch(mode, blocker), &queue, deadline).await {
                        Some(busy) => {
                            self.keep_alive(KEEP_ALIVE_BEFORE_SLEEP, deadline).await?;
                            return Ok(Ok(Attempt::Busy(busy)));
                        }
                        None => self.look(prefix, deadline).await?,
                    }
                }
            };
        }
        Ok(Ok(Attempt::Busy(Busy { retry_within: Some(KEEP_ALIVE_INTERVAL), ..Busy::default() })))
    }

    /// Takes the lock if nothing is under its prefix. Otherwise joins the queue, if it will wait or `must_join`.
    async fn take_or_join(&mut self, prefix: &[u8], request: &Request<'_>, must_join: bool) -> Outcome<Step> {
        let (client, claim, deadline) = (self.client.clone(), request.claim, request.deadline);
        let mut lease = client.first_lease(request.lease);
        let entry = QueueEntry::new(prefix, client.spares().take_id(), claim.mode, claim.token.as_bytes());
        let held = QueueEntry { phase: Phase::Held, lease: lease.id, ..entry.clone() };
        let take = |otherwise| Transaction {
            conditions: vec![Condition::Absent(Keys::under(prefix))],
            then: vec![held.put()],
            otherwise,
        };
        let joins = must_join || request.will_wait;
        // A free lock needs no waiting lease, which would cost etcd a write.
        if joins && !must_join && !client.contention.was_busy(&claim.key) {
            let reply = self.write(&[lease], take(Vec::new()), deadline).await?;
            if reply.body.succeeded {
                self.in_doubt = None;
                return Ok(Step::Holds(held.created_at(reply.header.revision), lease));
            }
            lease = lease.granted();
        }
        let waiting_lease =
            joins.then(|| client.spares().take_waiting_lease().unwrap_or_else(WaitingLease::new));
        let waiting = waiting_lease.map(|lease| QueueEntry { lease: lease.own.id, ..entry });
        let join = match &waiting {
            Some(waiting) => Operation::Nested(Transaction {
                conditions: vec![Condition::Absent(held.key())],
                then: vec![waiting.put()],
                otherwise: vec![held.read()],
            }),
            None => held.read(),
        };
        let leases: Vec<_> = waiting_lease.iter().map(|lease| lease.own).chain([lease]).collect();
        let (names, values) = (Operation::Read(first_page(prefix, 0)), Operation::Read(first_values(prefix)));
        let reply = self.write(&leases, take(vec![join, names, values]), deadline).await?;
        let revision = reply.header.revision;
        let written = match (reply.body.first_read().and_then(QueueEntry::parse), waiting) {
            _ if reply.body.succeeded => Some(held.clone().created_at(revision)),
            (None, waiting) => waiting.map(|waiting| waiting.created_at(revision)),
            (Some(own), waiting) if waiting.iter().chain([&held]).any(|one| own.is_copy_of(one)) => Some(own),
            // The next attempt has another name, and revokes these leases.
            (Some(_), _) => return Err(Failure::new(Cause::RefusedForNow, "an earlier request ran twice")),
        };
        self.in_doubt = None;
        client.contention.remember(&claim.key, !reply.body.succeeded);
        match (written, waiting_lease) {
            (Some(held), _) if held.is_held() => {
                waiting_lease.inspect(|unused| client.spares().keep_waiting_lease(*unused));
                return Ok(Step::Holds(held, lease));
            }
            (Some(entry), Some(lease)) => self.place = Some(Place { entry, lease }),
            _ => client.spares().keep_id(held.id()),
        }
        client.give_back(lease);
        match &self.place {
            Some(place) if place.entry.created != revision => self.look(prefix, deadline).await,
            _ => Ok(Step::Saw(reply.into_page_with_values())),
        }
    }

    async fn look(&mut self, prefix: &[u8], deadline: Deadline) -> Outcome<Step> {
        self.keep_alive(KEEP_ALIVE_INTERVAL, deadline).await?;
        let up_to = self.place.as_ref().map_or(0, |place| place.entry.created);
        self.client.ask(messages::range(first_page(prefix, up_to)), deadline).await.map(Step::Saw)
    }

    /// The entries before this waiter's, as far as they matter. `None` if it has lost its place.
    async fn read_earlier(
        &mut self,
        prefix: &[u8],
        page: Reply<Found>,
        request: &Request<'_>,
    ) -> Outcome<Option<Queue>> {
        let own = usize::from(self.place.is_some());
        let enough =
            |all: &[QueueEntry]| blocker(request.claim.mode, all.get(own..).unwrap_or_default()).is_some();
        let mut queue = Queue::read_on(&self.client, prefix, page, enough, request.deadline).await?;
        if let Some(place) = &mut self.place {
            if queue.entries.first().is_none_or(|newest| newest.name != place.entry.name) {
                self.place = None;
                return Ok(None);
            }
            place.entry = queue.entries.remove(0);
        }
        Ok(Some(queue))
    }

    /// Turns the place into a hold. Without a `condition`, a look must have shown that its turn has come.
    async fn take_turn(&mut self, request: &Request<'_>, condition: Option<Condition>) -> Outcome<Step> {
        let place = &self.place.as_ref().expect("only a waiter has a turn").entry;
        let (lease, token) =
            (self.client.first_lease(request.lease), request.claim.token.as_bytes().to_vec());
        let held = QueueEntry { phase: Phase::Held, lease: lease.id, token, ..place.clone() };
        let look = || Operation::Read(first_page(held.prefix(), held.created));
        let is_reader = held.mode == Mode::Shared;
        let transaction = Transaction {
            conditions: condition.into_iter().chain([place.is_unchanged()]).collect(),
            then: [held.put()].into_iter().chain(is_reader.then(look)).collect(),
            otherwise: vec![held.read(), look()],
        };
        let reply = self.write(&[lease], transaction, request.deadline).await?;
        let earlier_copy =
            reply.body.first_read().and_then(QueueEntry::parse).filter(|own| own.is_copy_of(&held));
        let modified = if reply.body.succeeded {
            Some(reply.header.revision)
        } else {
            earlier_copy.map(|own| own.modified)
        };
        let page = reply.into_last_read();
        let Some(modified) = modified else {
            self.in_doubt = None;
            self.client.give_back(lease);
            self.keep_alive(KEEP_ALIVE_INTERVAL, request.deadline).await?;
            return Ok(Step::Saw(page));
        };
        // An earlier reader may have begun to promote since the look. Each writes and then reads, so
        // at least one of the two sees the other.
        if is_reader {
            let earlier = self.read_earlier(held.prefix(), page, request).await?;
            if earlier.is_none_or(|queue| blocker(held.mode, &queue.entries).is_some()) {
                self.client.revoke(lease.id, None, request.deadline).await?;
                (self.in_doubt, self.place) = (None, None);
                return self.look(held.prefix(), request.deadline).await;
            }
        }
        self.in_doubt = None;
        self.place.take().inspect(|place| self.client.spares().keep_waiting_lease(place.lease));
        Ok(Step::Holds(QueueEntry { modified, ..held }, lease))
    }

    /// For a reader that found the [seats](super::seats) taken. Once those readers hold, it joins them in one
    /// transaction. `None` while it must stand by.
    async fn try_without_seat(&mut self, prefix: &[u8], request: &Request<'_>) -> Outcome<Option<Step>> {
        let (client, claim, deadline) = (self.client.clone(), request.claim, request.deadline);
        if let Seat::Refused(until) = &mut self.seat
            && request.will_wait
            && client.seats.must_stand_by(prefix, until)
        {
            return Ok(None);
        }
        // A check costs etcd no write.
        let check = messages::transaction(Transaction::check(has_only_readers(prefix)));
        if client.ask(check, deadline).await?.body.succeeded {
            let lease = client.first_lease(request.lease);
            let entry =
                QueueEntry::new(prefix, client.spares().take_id(), claim.mode, claim.token.as_bytes());
            let held = QueueEntry { phase: Phase::Held, lease: lease.id, ..entry };
            let mut conditions = has_only_readers(prefix);
            conditions.push(Condition::Absent(held.key()));
            let take = Transaction { conditions, then: vec![held.put()], otherwise: Vec::new() };
            let reply = self.write(&[lease], take, deadline).await?;
            // Revoking the lease also removes what an earlier copy of the request has written.
            if !reply.body.succeeded {
                client.revoke(lease.id, None, deadline).await?;
            }
            self.in_doubt = None;
            if reply.body.succeeded {
                return Ok(Some(Step::Holds(held.created_at(reply.header.revision), lease)));
            }
        }
        self.seat = client.seats.take(prefix);
        if request.will_wait && matches!(self.seat, Seat::Refused(_)) {
            return Ok(None);
        }
        self.look(prefix, deadline).await.map(Some)
    }

    /// Grants the leases and runs the transaction. They stay `in_doubt` until the caller has read the reply.
    async fn write(
        &mut self,
        leases: &[OwnLease],
        transaction: Transaction,
        deadline: Deadline,
    ) -> Outcome<Reply<Verdict>> {
        let gateway = self.client.gateway(deadline).await?;
        self.in_doubt = Some((leases.iter().map(|lease| lease.id).collect(), gateway.clone()));
        let reply = self.client.write_on(&gateway, leases, transaction, deadline).await;
        if reply.as_ref().is_err_and(|failure| failure.has_code(NO_LEASE)) {
            self.client.spares().forget_leases();
        }
        reply
    }

    /// Does nothing within `interval` of the last keep-alive.
    async fn keep_alive(&mut self, interval: Duration, deadline: Deadline) -> Outcome<()> {
        if let Some(Place { lease, .. }) = &mut self.place
            && (lease.kept_alive + interval).has_passed()
        {
            let sent = Instant::now();
            self.client.ask(messages::keep_lease_alive(lease.own.id), deadline).await?;
            lease.kept_alive = sent;
        }
        Ok(())
    }

    /// Begins to revoke the leases in doubt, and returns them.
    fn clean_up(&mut self) -> Vec<i64> {
        let Some((leases, gateway)) = self.in_doubt.take() else { return Vec::new() };
        leases.iter().for_each(|lease| self.client.revoke_in_background(*lease, Some(gateway.clone())));
        leases
    }
}

fn what_to_watch(mode: Mode, blocker: &QueueEntry) -> Watched {
    match mode {
        // The first waiter for a permit takes that of any holder. The others wait for it to hold.
        Mode::Permit(_) if blocker.is_held() => {
            Watched { keys: Keys::under(blocker.prefix()), only_deletions: true }
        }
        _ => Watched { keys: blocker.key(), only_deletions: mode == Mode::Exclusive },
    }
}

impl Contender<Box<dyn Grant>> for Waiter {
    fn attempt<'a>(&'a mut self, request: &'a Request) -> Answer<'a, Attempt<Box<dyn Grant>>> {
        Eventual::later(async {
            self.try_to_take(request).await.map_err(|failure| {
                // Its member may be the one that failed.
                self.watch.close();
                self.client.error(failure)
            })?
        })
    }

    fn wait(&mut self, until: Instant) -> Answer<'_, bool> {
        Eventual::later(async move {
            self.was_woken = self.watch.wait(until).await?;
            Ok(self.was_woken)
        })
    }

    fn leave(&mut self) -> Eventual<'_, ()> {
        Eventual::later(async {
            if let Some(place) = &self.place
                && self
                    .client
                    .revoke(place.lease.own.id, None, Deadline::with_grace(Instant::now()))
                    .await
                    .is_ok()
            {
                self.place = None;
            }
        })
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        self.clean_up();
        if let Some(place) = self.place.take() {
            self.client.revoke_in_background(place.lease.own.id, None);
        }
    }
}
