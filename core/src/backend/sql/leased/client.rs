//! Running statements on the lock table.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use super::dialect::{QueueDialect, TableDialect};
use crate::backend::sql::codec::{Rows, SqlCodec, SqlConnection, into_error};
use crate::clock::Deadline;
use crate::error::{Error, Result};
use crate::failure::{Cause, Failure, Outcome};
use crate::net::{Pool, Pooled};

/// A connection commits one statement at a time. Beyond this many, callers queue on the least busy.
const MAX_CONNECTIONS: usize = 4;
/// Each takes a connection. Further waiters of the process poll.
const MAX_QUEUED: usize = 4;

/// Whoever has a statement under way on it keeps a reference.
pub(super) struct Session {
    pub connection: SqlConnection,
    pub queue: Option<Box<dyn QueueDialect>>,
    is_reserved: AtomicBool,
}

impl Pooled for Arc<Session> {
    type Codec = SqlCodec;

    fn connection(&self) -> &SqlConnection {
        &self.connection
    }

    fn is_in_use(&self) -> bool {
        self.is_reserved.load(SeqCst)
    }
}

/// A session that gets nobody else's statements, and so may block.
pub(super) struct Reserved(pub Arc<Session>);

impl Drop for Reserved {
    fn drop(&mut self) {
        self.0.is_reserved.store(false, SeqCst);
    }
}

pub(super) struct Client {
    pub sql: Arc<dyn TableDialect>,
    pub label: String,
    pub pool: Pool<Arc<Session>>,
    /// Each hold keeps a reference, so that their number is known.
    pub holds: Arc<()>,
}

impl Client {
    pub fn error(&self, failure: Failure) -> Error {
        into_error(failure, &self.label)
    }

    pub async fn ask(&self, sql: String, deadline: Deadline) -> Result<Rows> {
        self.ask_on(None, sql, deadline).await.map_err(|failure| self.error(failure))
    }

    /// For a change that a hold or a fence will rest on.
    pub async fn write(&self, sql: String, deadline: Deadline) -> Result<Rows> {
        let written = async { self.write_on(&*self.session(deadline).await?, sql, deadline).await };
        written.await.map_err(|failure| self.error(failure))
    }

    pub async fn write_on(&self, session: &Session, sql: String, deadline: Deadline) -> Outcome<Rows> {
        let ask = |sql| self.ask_on(Some(session.connection.clone()), sql, deadline);
        let written = ask(sql).await?;
        if let Some((question, judge)) = self.sql.confirmation().filter(|_| written.changed > 0) {
            ask(question.into()).await.and_then(judge).map_err(|failure| {
                // The next login learns whether the server still wants its replicas to confirm.
                self.pool.drop_unused();
                failure.with_unknown_outcome(true)
            })?;
        }
        Ok(written)
    }

    /// Runs it on `connection`, or else on any that works.
    pub async fn ask_on(
        &self,
        connection: Option<SqlConnection>,
        sql: String,
        deadline: Deadline,
    ) -> Outcome<Rows> {
        let session;
        let connection = match &connection {
            Some(connection) => connection,
            None => {
                session = self.session(deadline).await?;
                &session.connection
            }
        };
        connection.ask(sql, deadline).await.map_err(|failure| {
            // A new connection finds the new primary, and makes the table.
            let must_reconnect = failure.cause == Cause::Demoted || self.sql.is_missing_table(&failure);
            if must_reconnect || failure.is_of_connection() {
                self.pool.drop_unused();
            }
            if must_reconnect { failure.with_cause(Cause::Demoted) } else { failure }
        })
    }

    /// A server that takes no further client still serves the connections that it has.
    pub async fn session(&self, deadline: Deadline) -> Outcome<Arc<Session>> {
        let least_busy =
            |all: &[&Arc<Session>]| shared(all).min_by_key(|index| Arc::strong_count(all[*index]));
        let unless_all_busy = |all: &[&Arc<Session>]| {
            least_busy(all).filter(|index| is_idle(all[*index]) || shared(all).count() >= MAX_CONNECTIONS)
        };
        let chosen = self.pool.choose_or_connect(&(), deadline, unless_all_busy, || self.connect()).await;
        chosen.or_else(|failure| self.pool.choose(&(), least_busy).ok_or(failure))
    }

    /// `None` if there is no session to spare. Holds keep one, as a full server would give their renewal no other.
    pub async fn reserve(&self, deadline: Deadline) -> Option<Reserved> {
        let is_at_limit = |all: &[&Arc<Session>]| all.len() - shared(all).count() >= MAX_QUEUED;
        let mut is_reserved = false;
        let reserve = |all: &[&Arc<Session>]| {
            let must_stay = usize::from(Arc::strong_count(&self.holds) > 1);
            match shared(all).find(|index| is_idle(all[*index])) {
                _ if is_at_limit(all) => Some(0),
                Some(index) if shared(all).count() > must_stay => {
                    all[index].is_reserved.store(true, SeqCst);
                    is_reserved = true;
                    Some(index)
                }
                _ => (shared(all).count() > MAX_CONNECTIONS).then_some(0),
            }
        };
        let chosen = self.pool.choose_or_connect(&(), deadline, reserve, || self.connect()).await;
        chosen.ok().filter(|_| is_reserved).map(Reserved)
    }

    fn connect(&self) -> impl Future<Output = Outcome<Arc<Session>>> + Send + use<> {
        let sql = self.sql.clone();
        async move {
            let (connection, queue) = sql.connect().await?;
            Ok(Arc::new(Session { connection, queue, is_reserved: false.into() }))
        }
    }
}

/// The indexes of those that are not reserved.
fn shared(all: &[&Arc<Session>]) -> impl Iterator<Item = usize> {
    (0..all.len()).filter(|index| !all[*index].is_in_use())
}

/// Only the pool has it.
fn is_idle(session: &Arc<Session>) -> bool {
    Arc::strong_count(session) == 1
}
