//! Getting one mode for a seat: a try, then one statement that blocks across the engine's attempts.

use std::time::Duration;

use super::seat::{Seat, parting};
use crate::backend::sql::{Failure, Limit, Outcome, Ticket};
use crate::backend::{Mode, Request};
use crate::clock::Instant;

/// A waiting statement holds back PostgreSQL's vacuum, so none lasts longer.
const LONGEST_WAIT: Duration = Duration::from_secs(3600);
/// A blocked session says nothing, and neither does a server that is gone: ask this often which it is.
const CHECK_EVERY: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    Won,
    /// The next `wait` joins the server's queue.
    Busy,
    Queued,
    /// Not in the queue. The server may end the next wait at once too, so pause before it.
    Ejected,
    Deadlock,
}

pub struct Pursuit {
    mode: Mode,
    /// Until when the next `wait` may queue; never before the caller's deadline.
    queue_until: Option<Instant>,
    queued: Option<Ticket>,
    check_at: Instant,
}

impl Pursuit {
    pub fn new(mode: Mode) -> Self {
        Self { mode, queue_until: None, queued: None, check_at: Instant::NEVER }
    }

    pub fn attempt(&mut self, seat: &Seat, request: &Request) -> Outcome<Progress> {
        let limit = Limit::of(request);
        self.queue_until = None;
        let Some(ticket) = self.queued else {
            self.queue_until = request.pause.map(|_| request.cutoff);
            return self.try_lock(seat, limit, Progress::Busy);
        };
        if request.pause.is_none() {
            seat.server.unblock(&seat.session, limit)?;
        } else if !seat.session.await_end(ticket, Instant::now()) && self.is_still_queued(seat, limit)? {
            return Ok(Progress::Queued);
        }
        match self.conclude(seat, ticket, limit)? {
            Progress::Ejected => self.try_lock(seat, limit, Progress::Ejected),
            progress => Ok(progress),
        }
    }

    pub fn wait(&mut self, seat: &Seat, until: Instant) -> bool {
        if let Some(ends) = self.queue_until.take() {
            self.queue(seat, ends);
        }
        match self.queued {
            Some(ticket) => seat.session.await_end(ticket, until),
            None => !crate::net::poll(&[], until).is_empty(),
        }
    }

    /// Keeps the next `wait` from blocking the session.
    pub fn stay_out(&mut self) -> Progress {
        self.queue_until = None;
        Progress::Ejected
    }

    /// Joins the queue only to see whether the server lets this session pass.
    pub fn queue_briefly(&mut self, seat: &Seat, limit: Limit) -> Outcome<Progress> {
        let ticket = self.queue(seat, Instant::now());
        self.conclude(seat, ticket, limit)
    }

    /// Leaves the queue, and gives up whatever was granted meanwhile.
    pub fn abandon(&mut self, seat: &Seat, limit: Limit) {
        self.queue_until = None;
        if let Some(ticket) = self.queued.take() {
            match seat.server.unblock(&seat.session, limit) {
                Ok(()) => drop(seat.session.answer(ticket, limit)),
                Err(_) => seat.session.give_up_on(ticket),
            }
        }
        let _ = seat.undo(self.mode, parting());
    }

    fn try_lock(&self, seat: &Seat, limit: Limit, otherwise: Progress) -> Outcome<Progress> {
        if seat.is_vacated() {
            return Err(Failure::broken("a signal handler has released the lock"));
        }
        seat.note(self.mode, true);
        match seat.session.ask(seat.session.dialect.try_lock(&seat.name, self.mode), limit)?.flag() {
            Some(true) => Ok(Progress::Won),
            Some(false) => {
                seat.note(self.mode, false);
                Ok(otherwise)
            }
            None => {
                seat.session.retire();
                Err(Failure::broken("the server answered a request for a lock with NULL"))
            }
        }
    }

    fn queue(&mut self, seat: &Seat, ends: Instant) -> Ticket {
        let longest = ends.left().clamp(Duration::from_millis(1), LONGEST_WAIT);
        let sql = seat.session.dialect.wait_for_lock(&seat.name, self.mode, longest);
        seat.note(self.mode, true);
        self.check_at = Instant::after(CHECK_EVERY);
        *self.queued.insert(seat.session.block(&sql, Instant::after(longest)))
    }

    fn is_still_queued(&mut self, seat: &Seat, limit: Limit) -> Outcome<bool> {
        if !self.check_at.has_passed() {
            return Ok(true);
        }
        self.check_at = Instant::after(CHECK_EVERY);
        match seat.server.is_waiting(&seat.session, limit) {
            // A server that turns a connection away is there.
            Err(Failure::Refused { .. }) => Ok(true),
            Err(Failure::Broken(_)) => Err(Failure::Silent),
            answer => answer,
        }
    }

    fn conclude(&mut self, seat: &Seat, ticket: Ticket, limit: Limit) -> Outcome<Progress> {
        self.queued = None;
        let progress = match seat.session.answer(ticket, limit) {
            // The answer may be old: the session could have ended while this process was paused.
            Ok(rows) if rows.flag() == Some(true) => {
                return match seat.server.keep_alive(&seat.session, limit)? {
                    true => Ok(Progress::Won),
                    false => Err(Failure::broken("the session ended during the wait")),
                };
            }
            Err(failure) if seat.session.dialect.is_deadlock(&failure) => Progress::Deadlock,
            Ok(_) | Err(Failure::Refused { .. }) => Progress::Ejected,
            Err(failure) => return Err(failure),
        };
        // PostgreSQL can grant the lock and report a timeout all the same.
        seat.undo(self.mode, limit).map(|()| progress)
    }
}
