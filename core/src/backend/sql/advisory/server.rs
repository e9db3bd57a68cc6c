//! The sessions that this process has with one database.

use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::Database;
use super::seat::Seat;
use super::session::Session;
use super::waiter::Waiter;
use crate::backend::sql::{Failure, Limit, Outcome, Rows, SILENCE};
use crate::backend::{Backend, Contender, Grant, Holder, Kind, Lifetime, Renewal};
use crate::clock::Instant;
use crate::error::{Error, Result};
use crate::key::Key;
use crate::net::Pool;
use crate::sys::PerProcess;

/// With this many sessions in use, a wait blocks one that has holds and opens no further one.
const CROWD: usize = 8;
/// A wait that the server is about to end needs no cancel.
const NEARLY_OVER: Duration = Duration::from_millis(10);
/// A cancel is lost if it overtakes its statement.
const CANCEL_AGAIN: Duration = Duration::from_millis(25);

pub struct Server {
    pub(super) database: Box<dyn Database>,
    label: String,
    idle: Pool<Arc<Session>>,
    /// Those with a seat.
    in_use: PerProcess<Mutex<Vec<Arc<Session>>>>,
}

impl Server {
    pub fn open(database: impl Database + 'static, label: String) -> Arc<dyn Backend> {
        let database = Box::new(database);
        Arc::new(Self { database, label, idle: Pool::default(), in_use: PerProcess::new() })
    }

    /// A seat beside other holds, if a session has room for the name.
    pub(super) fn seat(self: &Arc<Self>, name: Arc<str>, limit: Limit) -> Outcome<Seat> {
        let shared = self.in_use.get().lock().iter().find(|session| session.admit(&name)).cloned();
        match shared {
            Some(session) => Ok(Seat::new(self.clone(), session, name)),
            None => self.seat_alone(name, limit),
        }
    }

    pub(super) fn seat_alone(self: &Arc<Self>, name: Arc<str>, limit: Limit) -> Outcome<Seat> {
        let session = self.empty_session(limit)?;
        if !session.admit(&name) {
            return Err(Failure::broken("the server closed the connection"));
        }
        self.in_use.get().lock().push(session.clone());
        Ok(Seat::new(self.clone(), session, name))
    }

    pub(super) fn is_crowded(&self) -> bool {
        self.in_use.get().lock().len() >= CROWD
    }

    pub(super) fn vacate(&self, session: &Arc<Session>, name: &str, limit: Limit) {
        let mut in_use = self.in_use.get().lock();
        if session.dismiss(name) {
            in_use.retain(|other| !Arc::ptr_eq(other, session));
            drop(in_use);
            self.put_back(session, limit);
        }
    }

    /// What ended one session has probably ended the others too.
    pub(super) fn distrust_sessions(&self) {
        while self.idle.take().is_some() {}
        self.in_use.get().lock().iter().for_each(|session| session.catch_up());
    }

    /// Runs a statement that is safe to repeat, on a session without locks.
    pub(super) fn ask_aside(&self, sql: &str, limit: Limit) -> Outcome<Rows> {
        let ask = || -> Outcome<Outcome<Rows>> {
            let session = self.empty_session(limit)?;
            Ok(session.ask(sql, limit).inspect(|_| self.put_back(&session, limit)))
        };
        match ask()? {
            Err(Failure::Broken(_)) => {
                self.distrust_sessions();
                ask()?
            }
            answer => answer,
        }
    }

    /// Uses a connection of its own and closes it, so that a long wait does not occupy two.
    pub(super) fn is_waiting(&self, session: &Session, limit: Limit) -> Outcome<bool> {
        let (mut connection, _) = self.database.connect(limit)?;
        Ok(connection.ask(session.dialect.is_waiting(), limit)?.flag() == Some(true))
    }

    /// Restarts the session's silence. False if it has ended, and its locks with it.
    pub(super) fn keep_alive(&self, session: &Session, limit: Limit) -> Outcome<bool> {
        let answer = match session.keep_alive(limit) {
            Some(answer) => answer,
            None if matches!(self.is_waiting(session, limit), Ok(true)) => return Ok(true),
            // The holds matter more than the waiter's place in the queue.
            None => {
                self.unblock(session, limit)?;
                session.keep_alive(limit).unwrap_or(Err(Failure::Silent))
            }
        };
        match answer {
            Ok(rows) if rows.flag() == Some(true) => Ok(true),
            Ok(_) => {
                session.close();
                Ok(false)
            }
            Err(Failure::Broken(_)) => Ok(false),
            Err(failure) => Err(failure),
        }
    }

    /// Ends the session's wait, if it is in one. The answer stays for the waiter.
    pub(super) fn unblock(&self, session: &Session, limit: Limit) -> Outcome<()> {
        let Some((ticket, ends)) = session.blocked() else { return Ok(()) };
        let limit = limit.within(self.database.settings().transport.timeout);
        let mut cancel_at = if ends.left() < NEARLY_OVER { ends + NEARLY_OVER } else { Instant::now() };
        limit.repeat(|until| {
            if session.await_end(ticket, until.min(cancel_at)) {
                return Some(Ok(()));
            }
            if cancel_at.has_passed() && !limit.cutoff.has_passed() {
                // If this fails, the server's own limit may still end the wait in time.
                let quietly = Limit::until(limit.cutoff);
                let _ = session.dialect.cancel(&|sql| self.ask_aside(sql, quietly), quietly);
                cancel_at = Instant::after(CANCEL_AGAIN);
            }
            None
        })
    }

    /// Ends a silent session over a new connection, unless other holds need it. True if it did.
    pub(super) fn terminate_if_last(&self, session: &Session, limit: Limit) -> bool {
        self.distrust_sessions();
        if session.seats() > 1 || limit.cutoff.has_passed() {
            return false;
        }
        session.retire();
        session.dialect.terminate(&|sql| self.ask_aside(sql, limit))
    }

    pub(super) fn error(&self, failure: Failure) -> Error {
        failure.into_error(&self.label)
    }

    /// The server may have closed a pooled one; every caller then starts again.
    fn empty_session(&self, limit: Limit) -> Outcome<Arc<Session>> {
        if let Some(session) = self.idle.take() {
            return Ok(session);
        }
        let (connection, dialect) = self.database.connect(limit)?;
        Ok(Arc::new(Session::new(connection, dialect, self.database.settings().transport.timeout)))
    }

    fn put_back(&self, session: &Arc<Session>, limit: Limit) {
        if session.rest(limit) { self.idle.put(session.clone()) } else { session.close() }
    }
}

impl Backend for Server {
    fn kind(&self) -> Kind {
        self.database.kind()
    }

    fn lifetime(&self) -> Lifetime {
        Lifetime::Session { silence: SILENCE }
    }

    fn address(&self) -> &str {
        &self.label
    }

    fn contend(self: Arc<Self>) -> Box<dyn Contender<Box<dyn Grant>>> {
        Box::new(Waiter::new(self))
    }

    fn holder(&self, key: &Key) -> Result<Option<Holder>> {
        let sql = self.database.find_holder(&self.database.name(key));
        let found = self.ask_aside(&sql, Limit::none()).map_err(|failure| self.error(failure))?;
        Ok(found.rows.first().map(|row| self.database.holder(row)))
    }

    /// One keep-alive serves all the holds of a session. A silent one may use up the round, so it goes last.
    fn renew(&self, batch: &[Renewal], cutoff: Instant) -> Vec<Result<bool>> {
        let session_of =
            |one: &Renewal| (one.grant as &dyn Any).downcast_ref::<Seat>().map(|seat| seat.session.clone());
        let mut sessions: Vec<_> = batch.iter().filter_map(session_of).collect();
        sessions.sort_by_key(Arc::as_ptr);
        sessions.dedup_by_key(|session| Arc::as_ptr(session));
        sessions.sort_by_cached_key(|session| session.slowness());
        let ask =
            |session| self.keep_alive(session, Limit::until(cutoff)).map_err(|failure| self.error(failure));
        let answers: HashMap<_, _> =
            sessions.iter().map(|session| (Arc::as_ptr(session), ask(session))).collect();
        let answer = |one| session_of(one).and_then(|session| answers.get(&Arc::as_ptr(&session)).cloned());
        batch.iter().map(|one| answer(one).unwrap_or(Ok(false))).collect()
    }
}
