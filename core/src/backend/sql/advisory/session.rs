//! One connection, shared by its holds and the renewal thread.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};

use super::Dialect;
use crate::backend::sql::{Connection, Failure, Limit, Outcome, Rows, Statement, Ticket};
use crate::clock::Instant;
use crate::sys::Process;

pub struct Session {
    pub dialect: Box<dyn Dialect>,
    timeout: Duration,
    process: Process,
    state: Mutex<State>,
}

struct State {
    connection: Connection,
    /// Those that have a seat here.
    names: HashSet<Arc<str>>,
    /// The latest blocking statement, and when the server will end it unasked.
    wait: Option<(Ticket, Instant)>,
    /// The latest statement that was not answered in time.
    overdue: Option<Ticket>,
    is_pinned: bool,
    /// It may have a lock that no seat knows of: it takes no new seat, and closes after the last.
    is_retired: bool,
}

impl Session {
    pub fn new(connection: Connection, dialect: Box<dyn Dialect>, timeout: Duration) -> Self {
        let names = HashSet::new();
        let state =
            State { connection, names, wait: None, overdue: None, is_pinned: false, is_retired: false };
        Self { dialect, timeout, process: Process::current(), state: Mutex::new(state) }
    }

    /// False if the name has a seat here already, or the session cannot serve a new one promptly.
    pub fn admit(&self, name: &Arc<str>) -> bool {
        let mut state = self.state.lock();
        state.is_sound() && state.is_responsive() && state.names.insert(name.clone())
    }

    /// True if that was the last seat.
    pub fn dismiss(&self, name: &str) -> bool {
        let mut state = self.state.lock();
        state.names.remove(name);
        state.names.is_empty()
    }

    pub fn seats(&self) -> usize {
        self.state.lock().names.len()
    }

    pub fn is_responsive(&self) -> bool {
        self.state.lock().is_responsive()
    }

    /// Orders sessions by how long a keep-alive may take: responsive, then blocked, then overdue.
    pub fn slowness(&self) -> impl Ord + use<> {
        let mut state = self.state.lock();
        state.connection.catch_up();
        (state.is_overdue(), state.blocked().is_some())
    }

    pub fn retire(&self) {
        self.state.lock().is_retired = true;
    }

    /// Frees every lock of the session.
    pub fn close(&self) {
        self.state.lock().connection.close("the session has ended");
    }

    /// Notices, without asking, if the server has closed the connection.
    pub fn catch_up(&self) {
        self.state.lock().connection.catch_up();
    }

    /// Readies a session without seats for the pool. False if it is unfit.
    pub fn rest(&self, limit: Limit) -> bool {
        let mut state = self.state.lock();
        if !state.is_sound() || !state.connection.is_idle() {
            return false;
        }
        state.names.shrink_to(16);
        match self.dialect.pinning().filter(|_| std::mem::take(&mut state.is_pinned)) {
            Some(pinning) => state.connection.ask(pinning.end, limit).is_ok(),
            None => true,
        }
    }

    pub fn ask<'a>(&self, sql: impl Into<Statement<'a>>, limit: Limit) -> Outcome<Rows> {
        let ticket = self.send(&mut self.state.lock(), sql);
        self.answer(ticket, limit)
    }

    pub fn post<'a>(&self, sql: impl Into<Statement<'a>>) {
        let mut state = self.state.lock();
        let ticket = self.send(&mut state, sql);
        state.connection.forget(ticket);
    }

    /// `None` while the session is blocked: nothing may queue where a cancel could hit it.
    pub fn keep_alive(&self, limit: Limit) -> Option<Outcome<Rows>> {
        let mut state = self.state.lock();
        if state.names.is_empty() {
            return Some(Err(Failure::broken("the session holds no lock")));
        }
        state.connection.catch_up();
        if state.blocked().is_some() {
            return None;
        }
        let ticket = self.send(&mut state, self.dialect.keep_alive());
        drop(state);
        Some(self.answer(ticket, limit))
    }

    /// Sends a statement that blocks in the server, until `ends` at the latest.
    pub fn block(&self, sql: &str, ends: Instant) -> Ticket {
        let mut state = self.state.lock();
        let ticket = self.send(&mut state, sql);
        state.wait = Some((ticket, ends));
        ticket
    }

    pub fn blocked(&self) -> Option<(Ticket, Instant)> {
        self.state.lock().blocked()
    }

    /// Sleeps until input, `until` or a signal. True once `answer` would not wait.
    pub fn await_end(&self, ticket: Ticket, until: Instant) -> bool {
        self.in_turn(|connection| connection.await_end(ticket, until))
    }

    /// Signal handlers run between the slices, when the session is free for them to use.
    pub fn answer(&self, ticket: Ticket, limit: Limit) -> Outcome<Rows> {
        let take = |until| self.in_turn(|connection| connection.take(ticket, until));
        let answer = limit.within(self.timeout).repeat(take);
        // If a handler forked, a thread that is gone may have the mutex.
        if matches!(answer, Err(Failure::Silent | Failure::Final(_))) && self.process.is_current() {
            self.give_up_on(ticket);
        }
        answer
    }

    pub fn give_up_on(&self, ticket: Ticket) {
        let mut state = self.state.lock();
        state.connection.forget(ticket);
        state.overdue = Some(ticket);
    }

    fn in_turn<T>(&self, work: impl FnOnce(&mut Connection) -> T) -> T {
        let mut state = self.state.lock();
        let result = work(&mut state.connection);
        MutexGuard::unlock_fair(state);
        result
    }

    fn send<'a>(&self, state: &mut State, sql: impl Into<Statement<'a>>) -> Ticket {
        match (self.dialect.pinning(), sql.into()) {
            (Some(pinning), Statement::Text(sql)) if !state.names.is_empty() => {
                let was_pinned = std::mem::replace(&mut state.is_pinned, true);
                let first = if was_pinned { pinning.resume } else { &pinning.begin };
                state.connection.send(format!("{first}; {sql}"))
            }
            (_, statement) => state.connection.send(statement),
        }
    }
}

impl State {
    fn is_sound(&self) -> bool {
        !self.is_retired && self.connection.is_open() && !self.connection.missed_refusal()
    }

    fn is_responsive(&self) -> bool {
        self.blocked().is_none() && !self.is_overdue()
    }

    fn is_overdue(&self) -> bool {
        self.overdue.is_some_and(|ticket| !self.connection.has_ended(ticket))
    }

    fn blocked(&self) -> Option<(Ticket, Instant)> {
        self.wait.filter(|(ticket, _)| !self.connection.has_ended(*ticket))
    }
}
