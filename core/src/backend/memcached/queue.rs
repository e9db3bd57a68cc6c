//! The order of the waiters on a single server.
//!
//! Memcached cannot wake anyone, so waiters enter themselves in an item beside the lock, and only the first
//! attempts. The queue decides only when to attempt, so exclusion never depends on it. Without it, as
//! on a full server, a waiter polls.

mod log;
mod pace;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use self::log::{Log, Record, Ticket};
use self::pace::Pace;
use super::codec::{self, MemcachedConnection, Response};
use crate::backend::Contention;
use crate::clock::{Deadline, Instant};
use crate::failure::Outcome;
use crate::key::Key;
use crate::runtime::Descriptor;
use crate::sys::{local_socket, random_id};

const LOG_SECONDS: u64 = 30;
/// `append` leaves the expiry alone, so the first waiter rewrites the log this often.
const REWRITE: Duration = Duration::from_secs(10);
/// A join takes an `append`, then an `add` if there is no log, then another if it lost that race.
const JOIN_ROUNDS: usize = 3;
/// A wait that is this near its end takes a free lock out of turn.
const LAST_MOMENT: Duration = Duration::from_millis(2);

/// What the waiters and holders of one server share within a process.
pub struct Queues {
    server: u64,
    /// [`Request::machine`](crate::backend::Request). A release has no request, so it uses the latest attempt's.
    machine: AtomicU64,
    pub contention: Contention,
}

impl Queues {
    pub fn new(server: &str) -> Self {
        Self { server: xxh3_64(server.as_bytes()), machine: 0.into(), contention: Contention::default() }
    }

    pub fn set_machine(&self, machine: u64) {
        self.machine.store(machine, Relaxed);
    }

    /// Where the first waiter listens for the releases on its machine.
    pub fn socket_name(&self, key: &Key) -> String {
        format!("distlock-1.{:016x}", xxh3_64_with_seed(key.name(), self.server) ^ self.machine.load(Relaxed))
    }

    pub fn wake_first(&self, key: &Key) {
        if local_socket::notify(&self.socket_name(key)) {
            self.contention.remember(key, true);
        }
    }
}

/// One caller in the queue. Dropping it leaves the queue.
pub struct Waiter {
    ticket: Ticket,
    log_name: Vec<u8>,
    pub connection: MemcachedConnection,
    /// `None` until it has seen itself in the log.
    pace: Option<Pace>,
    rewrite_at: Instant,
    pub has_other_waiters: bool,
    /// Who was first when the lock was found free, and when that was.
    idle_first: Option<(Ticket, Instant)>,
    last_record: Record,
    pub socket: Option<Descriptor>,
}

impl Waiter {
    pub fn new(key: &Key, connection: MemcachedConnection) -> Box<Self> {
        Box::new(Self {
            ticket: random_id().as_fields().0,
            log_name: log::item_name(key),
            connection,
            pace: None,
            rewrite_at: Instant::NEVER,
            has_other_waiters: false,
            idle_first: None,
            last_record: Record::Leave,
            socket: None,
        })
    }

    pub fn is_first(&self) -> bool {
        self.pace.as_ref().is_some_and(|pace| pace.position() == 0)
    }

    /// The first waiter attempts without looking, until the log needs rewriting.
    pub fn must_look(&self) -> bool {
        !self.is_first() || self.rewrite_at.has_passed()
    }

    pub fn note_refusal(&mut self) {
        self.idle_first = None;
    }

    pub fn leave_with_lock(mut self) {
        if self.idle_first.is_some() {
            self.last_record = Record::LeaveWithThoseAhead;
        }
    }

    pub fn pause(&self) -> Option<Duration> {
        let (pace, now) = (self.pace.as_ref()?, Instant::now());
        let patience_left = self.idle_first.map(|(_, since)| (since + pace.patience(since)).since(now));
        Some(pace.pause(now).min(patience_left.unwrap_or(Duration::MAX)))
    }

    /// Joins the queue unless it is in it. True if it is time to attempt.
    pub async fn look(&mut self, key: &Key, deadline: Deadline) -> Outcome<bool> {
        let join = if self.pace.is_some() { Record::JoinAtFront } else { Record::Join };
        let mut command = self.pace.is_none().then_some("append");
        for _ in 0..=JOIN_ROUNDS {
            let (connection, name) = (&self.connection, &self.log_name);
            let store = command.map(|command| {
                let record = log::record(join, self.ticket);
                connection.send(|_, out| codec::store(command, name, &record, LOG_SECONDS, None, out))
            });
            let read_log = connection.send(|_, out| codec::classic("gets", name, out));
            let read_lock = connection.send(|_, out| codec::classic("gets", &codec::item_name(key), out));
            if let Some(store) = store
                && let refusal @ Response::Error(..) = store.get(deadline).await?
            {
                return Err(refusal.into_failure());
            }
            let (item, lock) = (read_log.get(deadline).await?, read_lock.get(deadline).await?);
            let Response::Item(item) = item else {
                command = Some("add");
                continue;
            };
            let log = Log::parse(&item.value);
            let Some(position) = log.position(self.ticket) else {
                command = Some("append");
                continue;
            };
            let now = Instant::now();
            self.pace.get_or_insert_with(|| Pace::new(position, now)).note(position, now);
            self.idle_first = self.idle_first.filter(|_| position > 0);
            self.has_other_waiters = log.has_several();
            self.keep_log(&log, item.cas, now);
            return Ok(position == 0 || self.may_overtake(&log, lock == Response::Missing, now, deadline));
        }
        Err(Response::NotStored.into_failure())
    }

    /// A rewrite that meets a change is dropped, and is made at a later look.
    fn keep_log(&mut self, log: &Log, cas: u64, now: Instant) {
        if self.rewrite_at <= now || (log.is_bloated() && self.is_first()) {
            let (name, compacted) = (&self.log_name, log.compacted());
            self.connection.send(|_, out| codec::store("cas", name, &compacted, LOG_SECONDS, Some(cas), out));
            self.rewrite_at = Instant::NEVER;
        }
        self.rewrite_at = self.rewrite_at.min(now + REWRITE);
    }

    /// Whether to overtake the waiters ahead: the first has left the lock free for too long, or this wait is ending.
    fn may_overtake(&mut self, log: &Log, is_free: bool, now: Instant, deadline: Deadline) -> bool {
        let first = log.first().filter(|_| is_free);
        let is_ending = deadline.time() <= now + LAST_MOMENT;
        let known = self.idle_first.filter(|(ticket, _)| Some(*ticket) == first);
        self.idle_first = known.or(first.map(|ticket| (ticket, now))).filter(|_| !is_ending);
        let is_overdue = known
            .zip(self.pace.as_ref())
            .is_some_and(|((_, since), pace)| since + pace.patience(since) <= now);
        is_overdue || (is_free && is_ending)
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        // The next waiter needs the socket's name.
        self.socket = None;
        // If this is lost, the others overtake the ticket as they do a dead waiter's.
        self.connection.post(|_, out| {
            codec::store("append", &self.log_name, &log::record(self.last_record, self.ticket), 0, None, out);
            Ok(())
        });
    }
}
