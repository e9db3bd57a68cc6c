//! One name's place on a session, from the first attempt to the release.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::session::Session;
use super::waiter::Promoter;
use super::{Modes, Server};
use crate::backend::sql::{Failure, Limit, Outcome, Rows, Statement};
use crate::backend::{Claim, Contender, Expiry, Feature, Grant, Mode};
use crate::clock::Instant;
use crate::error::Result;

/// For tidying up after a caller that has stopped waiting.
const PARTING: Duration = Duration::from_millis(250);

pub struct Seat {
    pub server: Arc<Server>,
    pub session: Arc<Session>,
    pub name: Arc<str>,
    /// What the session may have: set before it is asked for. `None` once the seat is vacated.
    modes: Mutex<Option<Modes>>,
}

pub fn parting<'a>() -> Limit<'a> {
    Limit::none().within(PARTING)
}

impl Seat {
    pub fn new(server: Arc<Server>, session: Arc<Session>, name: Arc<str>) -> Self {
        Self { server, session, name, modes: Mutex::new(Some(Modes::default())) }
    }

    pub fn note(&self, mode: Mode, may_be_held: bool) {
        if let Some(modes) = &mut *self.modes.lock() {
            modes.set(mode, may_be_held);
        }
    }

    pub fn is_vacated(&self) -> bool {
        self.modes.lock().is_none()
    }

    /// Gives up `mode`, if the session may have it. After a failure, the server still will.
    pub fn undo(&self, mode: Mode, limit: Limit) -> Outcome<()> {
        if !self.may_have(mode) {
            return Ok(());
        }
        self.note(mode, false);
        let sql = self.session.dialect.unlock(&self.name, Modes::only(mode));
        if self.session.is_responsive() {
            return self.unlock(sql, limit).map(drop);
        }
        if self.session.seats() == 1 && *self.modes.lock() == Some(Modes::default()) {
            self.session.close();
        } else {
            self.session.post(sql);
        }
        Ok(())
    }

    fn may_have(&self, mode: Mode) -> bool {
        self.modes
            .lock()
            .is_some_and(|modes| if mode == Mode::Shared { modes.shared } else { modes.exclusive })
    }

    /// A refusal, as from a stray cancel, would leave the lock taken: ask again, and trust the session no more.
    fn unlock(&self, sql: Statement, limit: Limit) -> Outcome<Rows> {
        match self.session.ask(sql.clone(), limit) {
            Err(Failure::Refused { .. }) => {
                self.session.retire();
                self.session.ask(sql, limit)
            }
            answer => answer,
        }
    }

    /// Only a signal handler can find the session blocked. The waiter that it interrupts queues again.
    fn ask(&self, sql: &str) -> Outcome<Rows> {
        self.server.unblock(&self.session, Limit::none())?;
        self.session.ask(sql, Limit::none())
    }

    /// A session that has ended is a lost lock, not an outage.
    fn unless_ended<T: Default>(&self, outcome: Outcome<T>) -> Result<T> {
        match outcome {
            Err(Failure::Broken(_)) => Ok(T::default()),
            other => other.map_err(|failure| self.server.error(failure)),
        }
    }

    fn vacate(&self, limit: Limit) -> Outcome<bool> {
        let Some(modes) = self.modes.lock().take() else { return Ok(false) };
        let mut released = Ok(false);
        if modes != Modes::default() {
            // Even if the session stays blocked, the release must queue behind the wait.
            let _ = self.server.unblock(&self.session, limit);
            let sql = self.session.dialect.unlock(&self.name, modes);
            released = self.unlock(sql, limit).map(|rows| rows.flag() == Some(true));
        }
        // A session that is still there has kept the lock until now, or until it read the release.
        if matches!(released, Err(Failure::Silent)) && self.server.terminate_if_last(&self.session, limit) {
            released = Ok(true);
        }
        self.server.vacate(&self.session, &self.name, limit);
        released
    }
}

impl Grant for Seat {
    fn verify(&self, claim: &Claim) -> Result<bool> {
        self.extend(claim, Expiry::AtLeast(crate::clock::Lease::Endless), Instant::NEVER)
    }

    fn extend(&self, _: &Claim, _: Expiry, cutoff: Instant) -> Result<bool> {
        let alive = self.server.keep_alive(&self.session, Limit::until(cutoff));
        alive.map_err(|failure| self.server.error(failure))
    }

    fn release(&self, _: &Claim, cutoff: Instant) -> Result<bool> {
        self.unless_ended(self.vacate(Limit::until(cutoff)))
    }

    fn fence(&self, claim: &Claim) -> Result<Option<u64>> {
        let dialect = &self.session.dialect;
        let refusal = || self.server.database.kind().refusal(Feature::Fence, "fence()");
        let sql = dialect.next_fence().ok_or_else(refusal)?;
        let number = |found: Rows| found.rows.last().and_then(|row| row.number(0));
        // It commits. That would unpin the session, and may stall its other holds for as long as a standby is away.
        let is_pinned = dialect.pinning().is_some();
        let aside =
            (is_pinned || self.session.seats() > 1).then(|| self.server.ask_aside(&sql, Limit::none()));
        // The server may have no connection to spare.
        let Some(found) = aside.filter(|found| is_pinned || !matches!(found, Err(Failure::Refused { .. })))
        else {
            return self.unless_ended(self.ask(&sql).map(number));
        };
        // A hold that outlasts the count was there throughout.
        if !self.verify(claim)? {
            return Ok(None);
        }
        found.map(number).map_err(|failure| self.server.error(failure))
    }

    fn promoter(&self) -> Result<Box<dyn Contender<()> + '_>> {
        Ok(Box::new(Promoter::new(self)))
    }

    fn demote(&self, _: &Claim) -> Result<bool> {
        let held = self.modes.lock().unwrap_or_default();
        let refusal = || self.server.database.kind().refusal(Feature::Readers, "demote()");
        let sql = self.session.dialect.demote(&self.name, held).ok_or_else(refusal)?;
        self.note(Mode::Shared, true);
        let demoted = self.ask(&sql).inspect(|_| self.note(Mode::Exclusive, false));
        self.unless_ended(demoted.map(|rows| rows.flag() == Some(true)))
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        if !self.is_vacated() {
            let _ = self.vacate(parting());
        }
    }
}
