//! One connection, shared by its locks and by the background thread.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::dialect::Dialect;
use super::epoch::Grace;
use super::reclaim::Absence;
use crate::backend::sql::codec::{Rows, SqlCodec, SqlConnection, SqlReply, Statement};
use crate::backend::sql::login::SILENCE;
use crate::backend::{Mode, Owner};
use crate::clock::{Deadline, Instant};
use crate::failure::{Cause, Failure, Outcome};
use crate::net::Pooled;

/// A waiting statement holds back PostgreSQL's vacuum, so none lasts longer. Its waiter then queues again.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// On a session with holds, whose keep-alive queues behind the wait.
const LONGEST_WAIT_BESIDE_HOLDS: Duration = Duration::from_secs(5);
/// How long a waiter that is stopped keeps a lock that the server has granted it meanwhile.
const WAITER_SILENCE: Duration = Duration::from_secs(3);

pub struct Session {
    pub dialect: Box<dyn Dialect>,
    pub connection: SqlConnection,
    pub grace: Grace,
    pub absence: Mutex<Option<Absence>>,
    usage: Mutex<Usage>,
}

#[derive(Default)]
struct Usage {
    locks: HashMap<Arc<str>, (Owner, Mode)>,
    /// The latest blocking statement, and when the server will end it unasked.
    wait: Option<(SqlReply, Instant)>,
    /// Its idle limit is [`WAITER_SILENCE`], or it runs a statement for no lock.
    is_reserved: bool,
    is_pinned: bool,
}

/// Which sessions a lock may join.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    SameOwner,
    Empty,
    /// Those of other Fibers too, unless a reader is involved: its promotion would have to poll.
    Writers,
    SameThread,
}

impl Pooled for Arc<Session> {
    type Codec = SqlCodec;

    fn connection(&self) -> &SqlConnection {
        &self.connection
    }

    fn is_in_use(&self) -> bool {
        let usage = self.usage.lock();
        usage.is_reserved || !usage.locks.is_empty()
    }
}

impl Session {
    pub fn new(connection: SqlConnection, dialect: Box<dyn Dialect>, grace: Duration) -> Self {
        let grace = Grace::new(grace, dialect.epoch());
        Self { dialect, connection, grace, absence: Mutex::default(), usage: Mutex::default() }
    }

    /// False if the name is here already, or the session cannot serve a new lock promptly.
    pub fn admit(&self, name: &Arc<str>, owner: Owner, mode: Mode, sharing: Sharing) -> bool {
        let mut usage = self.usage.lock();
        let fits = |(other, other_mode): &(Owner, Mode)| match sharing {
            Sharing::SameOwner => *other == owner,
            Sharing::Empty => false,
            Sharing::Writers => other.thread == owner.thread && ![mode, *other_mode].contains(&Mode::Shared),
            Sharing::SameThread => other.thread == owner.thread,
        };
        let is_wanted =
            usage.locks.is_empty() == (sharing == Sharing::Empty) && usage.locks.values().all(fits);
        let is_admitted = is_wanted && self.is_responsive(&usage) && !usage.locks.contains_key(name);
        if is_admitted {
            usage.locks.insert(name.clone(), (owner, mode));
        }
        is_admitted
    }

    /// Takes an empty session for a statement that concerns no lock of its own.
    pub fn reserve(&self) -> bool {
        let mut usage = self.usage.lock();
        let is_free = usage.locks.is_empty() && self.is_responsive(&usage);
        usage.is_reserved |= is_free;
        is_free
    }

    pub fn end_reservation(&self) {
        self.usage.lock().is_reserved = false;
    }

    /// After the last lock, returns the statement that unpins the session, if that was needed.
    pub fn dismiss(&self, name: &str, send: impl FnOnce(Statement) -> Option<SqlReply>) -> Option<SqlReply> {
        let mut usage = self.usage.lock();
        usage.locks.remove(name);
        if !usage.locks.is_empty() {
            return None;
        }
        // It may have a lock that nobody knows of.
        if !self.connection.is_reusable() || !self.is_responsive(&usage) {
            self.close();
            return None;
        }
        usage.locks.shrink_to(16);
        send(self.dialect.pinning().filter(|_| std::mem::take(&mut usage.is_pinned))?.end.into())
    }

    pub fn lock_count(&self) -> usize {
        self.usage.lock().locks.len()
    }

    pub fn is_used_by(&self, thread: usize) -> bool {
        self.usage.lock().locks.values().next().is_some_and(|(owner, _)| owner.thread == thread)
    }

    pub fn belongs_to(&self, owner: Owner) -> bool {
        self.usage.lock().locks.values().all(|(other, _)| *other == owner)
    }

    /// Frees every lock of the session.
    pub fn close(&self) {
        self.connection.close("the session has ended");
    }

    pub async fn ask<'a>(&self, sql: impl Into<Statement<'a>>, deadline: Deadline) -> Outcome<Rows> {
        self.submit(sql).get(deadline).await?
    }

    pub fn submit<'a>(&self, sql: impl Into<Statement<'a>>) -> SqlReply {
        self.connection.submit(self.in_transaction(&mut self.usage.lock(), sql.into()))
    }

    /// Goes before a wait that would be its first statement. A cancel could otherwise end that statement
    /// before it has set the transaction up, and every later one would fail.
    pub async fn pin(&self, deadline: Deadline) -> Outcome<()> {
        if let Some(pinning) = self.dialect.pinning()
            && self.ask(&pinning.is_fit, deadline).await?.flag() != Some(true)
        {
            self.connection.retire();
            return Err(Failure::new(Cause::Demoted, "the pooler leads to another server than at the login"));
        }
        Ok(())
    }

    pub fn post(&self, sql: Statement) {
        self.connection.post_statement(self.in_transaction(&mut self.usage.lock(), sql));
    }

    /// Restarts the session's silence. False if it has ended, and its locks with it.
    pub async fn keep_alive(&self, deadline: Deadline) -> Outcome<bool> {
        let (reply, deadline) = {
            let mut usage = self.usage.lock();
            if usage.locks.is_empty() {
                return Ok(false);
            }
            let after_wait = |(_, ends): (_, Instant)| deadline.time().min(ends + self.connection.timeout());
            let deadline = usage.blocked().map(after_wait).map_or(deadline, Deadline::however_silent);
            (
                self.connection.submit(self.in_transaction(&mut usage, self.dialect.keep_alive().into())),
                deadline,
            )
        };
        match reply.get(deadline).await.flatten() {
            Ok(rows) if rows.flag() == Some(true) => Ok(true),
            Ok(_) => {
                self.close();
                Ok(false)
            }
            Err(failure) => self.unless_ended(failure),
        }
    }

    /// Like `keep_alive`, but it never queues behind another request, which shows the session's end just as well.
    pub async fn look(&self, deadline: Deadline) -> Outcome<bool> {
        self.connection.catch_up();
        if self.connection.unanswered() > 0 { Ok(true) } else { self.keep_alive(deadline).await }
    }

    /// A session that has ended is a lost lock, not an outage.
    pub fn unless_ended<T: Default>(&self, failure: Failure) -> Outcome<T> {
        if self.connection.failure().is_some() { Ok(T::default()) } else { Err(failure) }
    }

    /// Sends a statement that waits in the server for `name`, until `ends` at the latest.
    pub fn block(&self, name: &str, mode: Mode, ends: Instant, is_alone: bool) -> SqlReply {
        let longest = if is_alone { LONGEST_WAIT } else { LONGEST_WAIT_BESIDE_HOLDS };
        let longest = ends.left().clamp(Duration::from_millis(1), longest);
        let mut sql = self.dialect.wait_for_lock(name, mode, longest);
        let mut usage = self.usage.lock();
        if is_alone {
            usage.is_reserved = true;
            match (self.dialect.set_idle_limit(WAITER_SILENCE), self.dialect.pinning()) {
                (limit, Some(_)) => sql = format!("{limit}; {sql}"),
                (limit, None) => drop(self.connection.submit(limit.into())),
            }
        }
        let reply = self.connection.submit(self.in_transaction(&mut usage, sql.into()));
        usage.wait = Some((reply.clone(), Instant::after(longest)));
        reply
    }

    /// Follows each wait that was alone. Until it succeeds, the session serves no other lock.
    pub async fn restore_idle_limit(&self, deadline: Deadline) -> Outcome<()> {
        self.ask(self.dialect.set_idle_limit(SILENCE), deadline).await.map(|_| self.end_reservation())
    }

    /// The wait that is under way, and when the server will end it.
    pub fn blocked(&self) -> Option<(SqlReply, Instant)> {
        self.usage.lock().blocked()
    }

    fn is_responsive(&self, usage: &Usage) -> bool {
        !usage.is_reserved && usage.blocked().is_none() && !self.connection.is_behind()
    }

    fn in_transaction<'a>(&self, usage: &mut Usage, statement: Statement<'a>) -> Statement<'a> {
        match (self.dialect.pinning(), statement) {
            (Some(pinning), Statement::Text(sql)) if !usage.locks.is_empty() => {
                let was_pinned = std::mem::replace(&mut usage.is_pinned, true);
                format!("{}; {sql}", if was_pinned { pinning.resume } else { &pinning.begin }).into()
            }
            (_, statement) => statement,
        }
    }
}

impl Usage {
    fn blocked(&self) -> Option<(SqlReply, Instant)> {
        self.wait.clone().filter(|(reply, _)| !reply.has_arrived())
    }
}
