//! The order of waiters. They block on one of the server's session locks, and only the one that has it
//! looks at the row. Exclusion never depends on this: a caller that cannot queue polls.

use std::sync::Arc;
use std::time::Duration;

use super::client::{Reserved, Session};
use super::dialect::RowId;
use crate::backend::Busy;
use crate::backend::sql::codec::SqlReply;
use crate::clock::{Deadline, Instant};
use crate::net::Listener;
use crate::runtime::timeout;

/// After this, a waiter tries the row out of turn and queues anew. That bounds the harm of a queue that is
/// stuck, and of the snapshot that a blocked statement keeps in PostgreSQL.
const LONGEST_BLOCK: Duration = Duration::from_secs(10);
const LOOK_INTERVAL: Duration = Duration::from_millis(500);
/// With no notifications, the first waiter looks often at first: a queue's holds are mostly short.
const EAGER_TIME: Duration = Duration::from_millis(10);
const SHORTEST_PAUSE: Duration = Duration::from_micros(250);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Position {
    Behind,
    First,
    /// The time for blocking is over.
    TimedOut,
    Failed,
}

/// A waiter in the queue. Dropping it leaves the queue.
pub(super) struct QueueEntry {
    session: Reserved,
    leave: String,
    channel: Option<String>,
    listener: Arc<Listener>,
    joined: SqlReply,
    overdue: Instant,
    first_since: Option<Instant>,
}

impl QueueEntry {
    pub fn join(session: Reserved, row: &RowId, until: Instant) -> Option<Self> {
        let (connection, queue) = (&session.0.connection, session.0.queue.as_ref()?);
        let longest = until.left().min(LONGEST_BLOCK);
        queue.prepare().into_iter().for_each(|sql| drop(connection.submit(sql.into())));
        Some(Self {
            leave: queue.leave(row),
            channel: queue.channel(row),
            listener: Arc::default(),
            joined: connection.submit(queue.join(row, longest).into()),
            overdue: Instant::after(longest) + connection.timeout(),
            first_since: None,
            session,
        })
    }

    pub fn session(&self) -> Arc<Session> {
        self.session.0.clone()
    }

    /// Comes before each look at the row, so that no later release goes unheard.
    pub async fn position(&mut self, longest: Duration) -> Position {
        let connection = &self.session.0.connection;
        connection.catch_up();
        if timeout(Instant::after(longest), self.joined.arrival()).await.is_none() {
            return if self.overdue.has_passed() { Position::Failed } else { Position::Behind };
        }
        match self.joined.get_copy(Deadline::NONE).await {
            Ok(Ok(rows)) if connection.is_reusable() && rows.flag() == Some(true) => (),
            Ok(Ok(_)) if connection.is_reusable() => return Position::TimedOut,
            _ => return Position::Failed,
        }
        self.first_since.get_or_insert_with(Instant::now);
        if let Some(channel) = &self.channel {
            self.listener.reset();
            connection.add_listener(channel.as_bytes(), &self.listener);
        }
        Position::First
    }

    pub fn busy(&self, lease_left: Option<Duration>) -> Busy {
        let Some(since) = self.first_since else {
            return Busy { wakes: true, others_watch: true, retry_within: Some(self.overdue.left()) };
        };
        let (wakes, waited) = (self.channel.is_some(), Instant::now().since(since));
        let pause = if wakes || waited > EAGER_TIME { LOOK_INTERVAL } else { SHORTEST_PAUSE.max(waited / 4) };
        Busy { wakes, others_watch: wakes, retry_within: Some(pause.min(lease_left.unwrap_or(pause))) }
    }

    /// True for a wake-up.
    pub async fn wait(&self, until: Instant) -> bool {
        match self.first_since {
            Some(_) => timeout(until, self.listener.heard()).await.is_some(),
            None => timeout(until, self.joined.arrival()).await.is_some(),
        }
    }
}

impl Drop for QueueEntry {
    fn drop(&mut self) {
        let connection = &self.session.0.connection;
        if self.joined.has_arrived() {
            connection.post_statement((&self.leave).into());
        } else {
            connection.close("its wait was given up");
        }
    }
}
