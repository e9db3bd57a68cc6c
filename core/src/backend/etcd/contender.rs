//! Attempts to take a lock.
//!
//! A waiter's entry is on a short lease, so one that dies or stops holds up the queue only briefly.
//! It holds once it has moved that same entry to a full lease, which fails if the entry has run out.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::client::Client;
use super::entry::{Entry, State};
use super::grant::HeldEntry;
use super::http::Gateway;
use super::leases::OwnLease;
use super::messages::{Call, NO_LEASE, last_range, merged, revision, succeeded, transaction, under};
use super::place::{Place, WaitingLease};
use super::queue::{Queue, blocker, first_page, has_none_before, is_empty, other_permits};
use super::watch::Watch;
use crate::backend::{Answer, Attempt, Busy, Contender, Grant, Mode, Request, permits_differ};
use crate::clock::{Deadline, Instant};
use crate::error::Result;
use crate::failure::{Cause, Failure, Outcome};
use crate::net::InUse;
use crate::runtime::Eventual;

const KEEP_ALIVE_INTERVAL: Duration = Duration::from_millis(500);
/// A lease from an earlier wait is good until the first look unless it is this old.
const FIRST_KEEP_ALIVE: Duration = Duration::from_millis(1250);
/// An attempt that is overtaken this often reports a busy lock.
const MAX_LOOKS: usize = 8;

pub(super) struct Waiter {
    client: Arc<Client>,
    place: Option<Place>,
    /// The leases of a write with no answer, and where it was sent.
    in_doubt: Option<(Vec<i64>, Gateway)>,
    watch: Watch,
    was_woken: bool,
    _in_use: InUse,
}

enum Step {
    Holds(Entry, OwnLease),
    /// The first page of the queue, from this waiter's entry if it has one.
    Saw(Value),
}

impl Waiter {
    pub fn new(client: Arc<Client>) -> Self {
        let _in_use = client.pool.keep_open();
        Self { client, place: None, in_doubt: None, watch: Watch::default(), was_woken: false, _in_use }
    }

    /// The inner error is the caller's.
    async fn try_to_take(&mut self, request: &Request<'_>) -> Outcome<Result<Attempt<Box<dyn Grant>>>> {
        let (client, mode, deadline) = (self.client.clone(), request.claim.mode, request.deadline);
        let prefix = &client.prefix(&request.claim.key);
        // Otherwise the earlier attempt's entry could look like another holder's.
        for lease in self.clean_up() {
            client.revoke(lease, None, deadline).await?;
        }
        let mut step = match (std::mem::take(&mut self.was_woken), &self.place) {
            (_, None) => self.take_or_join(prefix, request, false).await?,
            (true, Some(place)) if mode == Mode::Exclusive => {
                let is_first = has_none_before(prefix, place.entry.created);
                self.claim(request, Some(is_first)).await?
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
            let Some(queue) = self.read_earlier(prefix, &page, request).await? else {
                step = self.take_or_join(prefix, request, false).await?;
                continue;
            };
            if let Some(in_use) = other_permits(mode, &queue.entries) {
                return Ok(Err(permits_differ(&request.claim.key, mode, in_use)));
            }
            step = match (blocker(mode, &queue.entries), &self.place) {
                (Some(_), _) if !request.will_wait => break,
                (_, None) => self.take_or_join(prefix, request, true).await?,
                (None, Some(_)) => self.claim(request, None).await?,
                (Some(blocker), Some(_)) => {
                    match self.watch.follow(&client, keys_to_watch(mode, blocker), &queue, deadline).await {
                        Some(busy) => {
                            self.keep_alive(FIRST_KEEP_ALIVE, deadline).await?;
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
    ///
    /// A proxy may send the request twice. So it never overwrites its own entry, and reads that back.
    async fn take_or_join(&mut self, prefix: &[u8], request: &Request<'_>, must_join: bool) -> Outcome<Step> {
        let (client, claim, deadline) = (self.client.clone(), request.claim, request.deadline);
        let mut lease = client.first_lease(request.lease);
        let entry = Entry::new(prefix, client.spare_id(), claim.mode, claim.token.as_bytes());
        let held = Entry { state: State::Held, lease: lease.id, ..entry.clone() };
        let take = |otherwise| Call::transaction(vec![is_empty(prefix)], vec![held.put()], otherwise);
        let joins = must_join || request.will_wait;
        let spare = joins.then(|| client.spare_waiting_lease()).flatten();
        // A process that has not waited lately expects a free lock, and etcd reads a short request sooner.
        if joins && !must_join && spare.is_none() {
            let reply = self.write(&[lease], take(Vec::new()), deadline).await?;
            if succeeded(&reply) {
                self.in_doubt = None;
                return Ok(Step::Holds(created_by(&reply, held), lease));
            }
            lease = lease.granted();
        }
        let waiting_lease = spare.or_else(|| joins.then(WaitingLease::new));
        let waiting = waiting_lease.map(|lease| Entry { lease: lease.own.id, ..entry });
        let read_own = json!({"request_range": held.key()});
        let join = match &waiting {
            Some(waiting) => {
                json!({"request_txn": transaction(vec![held.is_absent()], vec![waiting.put()], vec![read_own])})
            }
            None => read_own,
        };
        let call = take(vec![join, json!({"request_range": first_page(prefix, 0)})]);
        let leases: Vec<_> = waiting_lease.iter().map(|lease| lease.own).chain([lease]).collect();
        let reply = self.write(&leases, call, deadline).await?;
        let written = match (own_entry(&reply), waiting) {
            _ if succeeded(&reply) => Some(created_by(&reply, held.clone())),
            (None, waiting) => waiting.map(|waiting| created_by(&reply, waiting)),
            (Some(own), waiting) if waiting.iter().chain([&held]).any(|one| own.is_copy_of(one)) => Some(own),
            // The next attempt has another name, and revokes these leases.
            (Some(_), _) => return Err(Failure::new(Cause::RefusedForNow, "an earlier request ran twice")),
        };
        self.in_doubt = None;
        match (written, waiting_lease) {
            (Some(held), _) if held.is_held() => {
                waiting_lease.inspect(|unused| client.give_back_waiting(*unused));
                return Ok(Step::Holds(held, lease));
            }
            (Some(entry), Some(lease)) => self.place = Some(Place { entry, lease }),
            _ => client.give_back_id(&held),
        }
        client.give_back(lease);
        match &self.place {
            Some(place) if place.entry.created != revision(&reply) => self.look(prefix, deadline).await,
            _ => Ok(Step::Saw(page_of(&reply))),
        }
    }

    /// Turns the place into a hold. Without a `condition`, a look must have shown that its turn has come.
    async fn claim(&mut self, request: &Request<'_>, condition: Option<Value>) -> Outcome<Step> {
        let place = &self.place.as_ref().expect("only a waiter claims").entry;
        let (lease, token) =
            (self.client.first_lease(request.lease), request.claim.token.as_bytes().to_vec());
        let held = Entry { state: State::Held, lease: lease.id, token, ..place.clone() };
        let look = json!({"request_range": first_page(held.prefix(), held.created)});
        let is_reader = held.mode == Mode::Shared;
        let conditions = condition.into_iter().chain([place.is_unchanged()]).collect();
        let then = [held.put()].into_iter().chain(is_reader.then(|| look.clone())).collect();
        let reply =
            self.write(&[lease], Call::transaction(conditions, then, vec![look]), request.deadline).await?;
        // A proxy may have sent it twice, and then this is the reply to the second.
        let written = || Entry::parse(&last_range(&reply)["kvs"][0]).filter(|own| own.is_copy_of(&held));
        let modified =
            if succeeded(&reply) { Some(revision(&reply)) } else { written().map(|own| own.modified) };
        let Some(modified) = modified else {
            self.in_doubt = None;
            self.client.give_back(lease);
            self.keep_alive(KEEP_ALIVE_INTERVAL, request.deadline).await?;
            return Ok(Step::Saw(page_of(&reply)));
        };
        // An earlier reader may have begun to promote since the look. Each writes and then reads, so
        // at least one of the two sees the other.
        if is_reader {
            let earlier = self.read_earlier(held.prefix(), &page_of(&reply), request).await?;
            if earlier.is_none_or(|queue| blocker(held.mode, &queue.entries).is_some()) {
                self.client.revoke(lease.id, None, request.deadline).await?;
                (self.in_doubt, self.place) = (None, None);
                return self.look(held.prefix(), request.deadline).await;
            }
        }
        self.in_doubt = None;
        self.place.take().inspect(|place| self.client.give_back_waiting(place.lease));
        Ok(Step::Holds(Entry { modified, ..held }, lease))
    }

    /// The leases stay in doubt until the caller says otherwise.
    async fn write(&mut self, leases: &[OwnLease], call: Call, deadline: Deadline) -> Outcome<Value> {
        let gateway = self.client.gateway(deadline).await?;
        self.in_doubt = Some((leases.iter().map(|lease| lease.id).collect(), gateway.clone()));
        let calls = leases.iter().filter_map(OwnLease::grant).chain([call]).collect();
        let reply = self.client.ask_on(&gateway, calls, deadline).await;
        if reply.as_ref().is_err_and(|failure| failure.has_code(NO_LEASE)) {
            self.client.forget_spares();
        }
        reply
    }

    async fn look(&mut self, prefix: &[u8], deadline: Deadline) -> Outcome<Step> {
        self.keep_alive(KEEP_ALIVE_INTERVAL, deadline).await?;
        let up_to = self.place.as_ref().map_or(0, |place| place.entry.created);
        self.client.ask(Call::range(first_page(prefix, up_to)), deadline).await.map(Step::Saw)
    }

    async fn keep_alive(&mut self, interval: Duration, deadline: Deadline) -> Outcome<()> {
        let Some(place) = &mut self.place else { return Ok(()) };
        place.lease.keep_alive(&self.client, interval, deadline).await
    }

    /// The entries before this waiter's, as far as they matter. `None` if it has lost its place.
    async fn read_earlier(
        &mut self,
        prefix: &[u8],
        page: &Value,
        request: &Request<'_>,
    ) -> Outcome<Option<Queue>> {
        let own = usize::from(self.place.is_some());
        let enough =
            |all: &[Entry]| blocker(request.claim.mode, all.get(own..).unwrap_or_default()).is_some();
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

    fn clean_up(&mut self) -> Vec<i64> {
        let Some((leases, gateway)) = self.in_doubt.take() else { return Vec::new() };
        leases.iter().for_each(|lease| self.client.revoke_in_background(*lease, Some(gateway.clone())));
        leases
    }
}

fn created_by(transaction: &Value, entry: Entry) -> Entry {
    Entry { created: revision(transaction), modified: revision(transaction), ..entry }
}

/// What the first operation of a transaction has read, itself or as a nested transaction.
fn own_entry(transaction: &Value) -> Option<Entry> {
    let first = &transaction["responses"][0];
    let range = first.get("response_txn").map_or(&first["response_range"], last_range);
    Entry::parse(&range["kvs"][0])
}

/// A transaction has its revision outside its parts.
fn page_of(transaction: &Value) -> Value {
    merged(last_range(transaction).clone(), json!({"header": transaction["header"]}))
}

fn keys_to_watch(mode: Mode, blocker: &Entry) -> Value {
    let only_deletions = |keys| merged(keys, json!({"filters": ["NOPUT"]}));
    match mode {
        Mode::Exclusive => only_deletions(blocker.key()),
        // The first waiter for a permit takes that of any holder. The others wait for it to hold.
        Mode::Permit(_) if blocker.is_held() => only_deletions(under(blocker.prefix())),
        _ => blocker.key(),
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
