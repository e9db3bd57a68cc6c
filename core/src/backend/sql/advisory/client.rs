//! The sessions that this process has with one database.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use super::dialect::{Cancel, Database};
use super::reclaim::is_restarting;
use super::session::{Session, Sharing};
use crate::backend::sql::codec::{Row, Rows, into_error};
use crate::backend::{Kind, Mode, Owner};
use crate::clock::{Deadline, Instant};
use crate::error::Error;
use crate::failure::{Cause, Failure, Outcome};
use crate::net::Pool;
use crate::runtime::timeout;

/// With this many sessions in use by a thread, a wait opens no further one. With as many blocked, it polls.
const SESSIONS_PER_THREAD: usize = 8;
/// A wait that the server is about to end needs no cancel.
const NEARLY_OVER: Duration = Duration::from_millis(10);
/// A cancel is lost if it overtakes its statement.
const CANCEL_AGAIN: Duration = Duration::from_millis(25);
const SHORT_WAIT: Duration = Duration::from_millis(100);
const BETWEEN_CHECKS: Duration = Duration::from_secs(5);

pub struct Client {
    pub kind: Kind,
    pub database: Arc<dyn Database>,
    pub label: String,
    pub pool: Pool<Arc<Session>>,
    /// Until this instant, in nanoseconds, a grant after a short wait needs no `check_not_stopping`.
    pub checked_until: AtomicU64,
}

impl Client {
    pub fn error(&self, failure: Failure) -> Error {
        into_error(failure, &self.label)
    }

    /// A session on which `name` now has its place, beside other locks where that is possible.
    pub async fn join(
        &self,
        name: &Arc<str>,
        owner: Owner,
        mode: Mode,
        is_eligible: impl Fn(&Session) -> bool,
        deadline: Deadline,
    ) -> Outcome<Arc<Session>> {
        let choose = |all: &[&Arc<Session>]| {
            let last_resort =
                if all.len() >= SESSIONS_PER_THREAD { Sharing::SameThread } else { Sharing::Writers };
            let admit = |sharing| {
                all.iter().position(|one| is_eligible(one) && one.admit(name, owner, mode, sharing))
            };
            [Sharing::SameOwner, Sharing::Empty, last_resort].into_iter().find_map(admit)
        };
        self.choose_or_connect(deadline, choose).await
    }

    /// An empty session to wait on. `None` if the thread has enough sessions already.
    pub async fn join_alone(
        &self,
        name: &Arc<str>,
        owner: Owner,
        mode: Mode,
        deadline: Deadline,
    ) -> Outcome<Option<Arc<Session>>> {
        let mut is_at_limit = false;
        // Other Fibers may take the sessions that are opened meanwhile.
        let choose = |all: &[&Arc<Session>]| {
            is_at_limit =
                all.iter().filter(|session| session.is_used_by(owner.thread)).count() >= SESSIONS_PER_THREAD;
            all.iter().position(|session| is_at_limit || session.admit(name, owner, mode, Sharing::Empty))
        };
        let chosen = self.choose_or_connect(deadline, choose).await?;
        Ok(Some(chosen).filter(|_| !is_at_limit))
    }

    pub fn has_room_to_block(&self, owner: Owner) -> bool {
        self.pool.count(|session| session.is_used_by(owner.thread) && session.blocked().is_some())
            < SESSIONS_PER_THREAD
    }

    /// Runs a statement on a session without locks.
    pub async fn ask_aside(&self, sql: &str, deadline: Deadline) -> Outcome<Rows> {
        struct Reserved(Arc<Session>);
        impl Drop for Reserved {
            fn drop(&mut self) {
                self.0.end_reservation();
            }
        }
        let reserve = |all: &[&Arc<Session>]| all.iter().position(|session| session.reserve());
        let session = Reserved(self.choose_or_connect(deadline, reserve).await?);
        session.0.ask(sql, deadline).await.inspect_err(|failure| self.distrust_after(failure))
    }

    /// What ended one session has probably ended the idle ones too.
    pub fn distrust_after(&self, failure: &Failure) {
        if failure.is_of_connection() || failure.cause == Cause::Demoted {
            self.pool.drop_unused();
        }
    }

    /// The row of [`is_waiting`](super::dialect::Dialect::is_waiting). It uses a connection of its own and closes
    /// it, so that a long wait does not occupy two.
    pub async fn inspect_wait(&self, session: &Session, deadline: Deadline) -> Outcome<Option<Row>> {
        let connected = timeout(deadline.given_progress_at(Instant::now()), self.database.connect()).await;
        let (connection, _) =
            connected.ok_or_else(|| Failure::new(Cause::Silent, "timed out connecting"))??;
        Ok(connection.ask(session.dialect.is_waiting(), deadline).await?.rows.pop())
    }

    /// A server that stops refuses logins first, and then ends its sessions one by one. So it can pass a live
    /// holder's lock to a waiter. A login for each grant would cost a hot key most of its hand-overs, so a short wait
    /// that closely follows a checked one goes without.
    pub async fn check_not_stopping(
        &self,
        session: &Session,
        queued: Instant,
        deadline: Deadline,
    ) -> Outcome<()> {
        let asked = Instant::now();
        if asked < queued + SHORT_WAIT && asked.as_nanos() < self.checked_until.load(Relaxed) {
            return Ok(());
        }
        self.checked_until.store((asked + BETWEEN_CHECKS).as_nanos(), Relaxed);
        match timeout(deadline.given_progress_at(asked), self.database.connect()).await {
            Some(Err(failure)) if is_restarting(session, &failure, asked) => {
                Err(failure.with_cause(Cause::Disconnected).with_unknown_outcome(false))
            }
            _ => Ok(()),
        }
    }

    /// Ends the session's wait, if it is in one. The answer stays for the waiter.
    pub async fn unblock(&self, session: &Session, deadline: Deadline) -> Outcome<()> {
        let Some((reply, ends)) = session.blocked() else { return Ok(()) };
        let end = deadline.for_reply(Instant::now(), session.connection.timeout());
        let mut cancel_at = if ends.left() < NEARLY_OVER { ends + NEARLY_OVER } else { Instant::now() };
        while timeout(cancel_at.min(end), reply.arrival()).await.is_none() {
            if end.has_passed() {
                session.connection.catch_up();
                let silence = Failure::new(Cause::Silent, "timed out waiting for an answer");
                return if reply.has_arrived() { Ok(()) } else { Err(silence.with_unknown_outcome(true)) };
            }
            // If this fails, the server's own limit may still end the wait in time.
            match session.dialect.cancel() {
                Cancel::Statement(sql) => drop(self.ask_aside(&sql, Deadline::at(end)).await),
                Cancel::Request(request) => drop(timeout(end, request).await),
            }
            cancel_at = Instant::after(CANCEL_AGAIN);
        }
        Ok(())
    }

    /// Ends a silent session over a new connection, unless other holds need it. True if it did.
    pub async fn terminate_if_last(&self, session: &Session, deadline: Deadline) -> bool {
        self.pool.drop_unused();
        if session.lock_count() > 1 || deadline.time().has_passed() {
            return false;
        }
        let answer = self.ask_aside(&session.dialect.terminate(), deadline).await;
        answer.is_ok_and(|found| found.rows.is_empty() || found.flag() == Some(true))
    }

    async fn choose_or_connect(
        &self,
        deadline: Deadline,
        choose: impl FnMut(&[&Arc<Session>]) -> Option<usize>,
    ) -> Outcome<Arc<Session>> {
        let connect = || {
            let database = self.database.clone();
            async move {
                let (connection, dialect) = database.connect().await?;
                Ok(Arc::new(Session::new(connection, dialect, database.settings().grace)))
            }
        };
        self.pool.choose_or_connect(&(), deadline, choose, connect).await
    }
}
