//! One waiter's entry in the list, and its looks at it.

use std::time::Duration;

use uuid::Uuid;

use super::list::{self, Change, List, Ticket};
use super::pace::Pace;
use crate::backend::memcached::codec::MemcachedConnection;
use crate::backend::memcached::wire::{self, Response};
use crate::clock::{Deadline, Instant};
use crate::failure::Outcome;
use crate::key::Key;
use crate::runtime::Descriptor;

const LIST_SECONDS: u64 = 30;
/// `append` leaves the expiry alone, so the first waiter rewrites the list this often.
const REWRITE: Duration = Duration::from_secs(10);
/// A join takes an `append`, then an `add` if there is no list, then another if it lost that race.
const JOIN_ROUNDS: usize = 3;
/// A wait that is this near its end takes a free lock out of turn.
const LAST_MOMENT: Duration = Duration::from_millis(2);

/// Dropping it leaves the queue.
pub struct Waiter {
    ticket: Ticket,
    list_name: Vec<u8>,
    pub connection: MemcachedConnection,
    /// `None` until it has seen itself in the list.
    pace: Option<Pace>,
    rewrite_at: Instant,
    pub has_other_waiters: bool,
    /// Who was first when the lock was found free, and when that was.
    idle_first: Option<(Ticket, Instant)>,
    change_on_drop: Change,
    pub socket: Option<Descriptor>,
}

impl Waiter {
    pub fn new(key: &Key, connection: MemcachedConnection) -> Box<Self> {
        Box::new(Self {
            ticket: Uuid::new_v4().as_fields().0,
            list_name: list::item_name(key),
            connection,
            pace: None,
            rewrite_at: Instant::NEVER,
            has_other_waiters: false,
            idle_first: None,
            change_on_drop: Change::Leave,
            socket: None,
        })
    }

    pub fn is_first(&self) -> bool {
        self.pace.as_ref().is_some_and(|pace| pace.position() == 0)
    }

    /// The first waiter attempts without looking, until the list needs rewriting.
    pub fn must_look(&self) -> bool {
        !self.is_first() || self.rewrite_at.has_passed()
    }

    pub fn note_refusal(&mut self) {
        self.idle_first = None;
    }

    pub fn leave_with_lock(mut self) {
        if self.idle_first.is_some() {
            self.change_on_drop = Change::LeaveWithThoseAhead;
        }
    }

    pub fn pause(&self) -> Option<Duration> {
        let (pace, now) = (self.pace.as_ref()?, Instant::now());
        let grace_left = self.idle_first.map(|(_, since)| (since + pace.grace(since)).since(now));
        Some(pace.pause(now).min(grace_left.unwrap_or(Duration::MAX)))
    }

    /// Joins the queue unless it is in it. True if it is time to attempt.
    pub async fn look(&mut self, key: &Key, deadline: Deadline) -> Outcome<bool> {
        let change = if self.pace.is_some() { Change::JoinAtFront } else { Change::Join };
        let mut command = self.pace.is_none().then_some("append");
        for _ in 0..=JOIN_ROUNDS {
            let (connection, name) = (&self.connection, &self.list_name);
            let store = command.map(|command| {
                let record = list::record(change, self.ticket);
                connection.send(|_, out| wire::store_as(command, name, &record, LIST_SECONDS, out))
            });
            let read_list = connection.send(|_, out| wire::classic("gets", name, out));
            let read_lock = connection.send(|_, out| wire::classic("gets", &wire::item_name(key), out));
            if let Some(store) = store
                && let refusal @ Response::Error(..) = store.get(deadline).await?
            {
                return Err(refusal.into_failure());
            }
            let (item, lock) = (read_list.get(deadline).await?, read_lock.get(deadline).await?);
            let Response::Item(item) = item else {
                command = Some("add");
                continue;
            };
            let list = List::parse(&item.value);
            let Some(position) = list.position(self.ticket) else {
                command = Some("append");
                continue;
            };
            let now = Instant::now();
            self.pace.get_or_insert_with(|| Pace::new(position, now)).note(position, now);
            self.idle_first = self.idle_first.filter(|_| position > 0);
            self.has_other_waiters = list.has_several();
            self.keep_list(&list, item.cas, now);
            return Ok(position == 0 || self.may_pass(&list, lock == Response::Missing, now, deadline));
        }
        Err(Response::NotStored.into_failure())
    }

    /// A rewrite that meets a change is dropped, and is made at a later look.
    fn keep_list(&mut self, list: &List, cas: u64, now: Instant) {
        if self.rewrite_at <= now || (list.is_bloated() && self.is_first()) {
            let (name, log) = (&self.list_name, list.compacted());
            self.connection.send(|_, out| wire::store(name, &log, LIST_SECONDS, Some(cas), out));
            self.rewrite_at = Instant::NEVER;
        }
        self.rewrite_at = self.rewrite_at.min(now + REWRITE);
    }

    fn may_pass(&mut self, list: &List, is_free: bool, now: Instant, deadline: Deadline) -> bool {
        let first = list.first().filter(|_| is_free);
        let is_ending = deadline.time() <= now + LAST_MOMENT;
        let known = self.idle_first.filter(|(ticket, _)| Some(*ticket) == first);
        self.idle_first = known.or(first.map(|ticket| (ticket, now))).filter(|_| !is_ending);
        let is_overdue =
            known.zip(self.pace.as_ref()).is_some_and(|((_, since), pace)| since + pace.grace(since) <= now);
        is_overdue || (is_free && is_ending)
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        // The next waiter needs the socket's name.
        self.socket = None;
        // If this is lost, the others pass over the ticket as over a dead waiter's.
        self.connection.post(|_, out| {
            wire::store_as(
                "append",
                &self.list_name,
                &list::record(self.change_on_drop, self.ticket),
                0,
                out,
            );
            Ok(())
        });
    }
}
