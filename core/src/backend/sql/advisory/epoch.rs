//! The grace after a server's start, in which holders take their locks again and nobody else enters.
//!
//! Neither database tells a plain user since when it has accepted clients, and recovery can outlast the grace.
//! So a caller waits by its own clock, and then sets a *marker*: one of the server's statistics, which a restart
//! clears. Callers enter only once they have read that the grace is over. A holder that reads the opposite after
//! taking its lock again has therefore had no rival.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;

use super::client::Client;
use super::session::Session;
use crate::backend::sql::codec::{Rows, SqlReply};
use crate::backend::sql::login::SILENCE;
use crate::clock::{Deadline, Instant};
use crate::failure::{Cause, Failure, Outcome};

/// No hold from before the start is certain any more. MySQL counts its age in whole seconds.
const OLD_AGE: Duration = SILENCE.saturating_add(Duration::from_secs(1));
/// A crowd of callers must not keep a starting server from its holders.
const BETWEEN_READINGS: Duration = Duration::from_millis(100);

/// One run of a server, as a login finds it.
pub struct Epoch {
    pub id: u64,
    /// Two starts within a second may have the same id.
    pub has_coarse_id: bool,
    /// Since the server lost its sessions, or less.
    pub age: Duration,
    /// The server knows the connection by our own port, so no proxy is between us.
    pub is_direct: bool,
    pub read_marker: String,
    pub parse_marker: fn(&Rows) -> Option<Marker>,
    /// It may take effect only once its session is outside a transaction.
    pub set_marker: String,
    /// Why a restart can cost a holder its lock all the same.
    pub warning: Option<&'static str>,
}

pub struct Marker {
    /// `None` if the server cannot tell. The grace then counts from its start.
    pub is_set: Option<bool>,
    pub server_age: Duration,
}

/// What one session knows of the grace.
pub struct Grace {
    length: Duration,
    pub logged_in: Instant,
    is_over: AtomicBool,
    /// The latest request for the marker, and a time before it was sent.
    reading: Mutex<Option<(Instant, SqlReply)>>,
}

impl Grace {
    pub fn new(length: Duration, epoch: Option<&Epoch>) -> Self {
        let is_over = epoch.is_none_or(|epoch| epoch.age >= OLD_AGE).into();
        Self { length, logged_in: Instant::now(), is_over, reading: Mutex::default() }
    }

    pub fn is_over(&self) -> bool {
        self.is_over.load(Relaxed)
    }
}

impl Session {
    /// Whether a caller must stay out. Once the answer is no, it costs no request.
    pub async fn is_in_grace(&self, deadline: Deadline) -> Outcome<bool> {
        self.read_grace(|sent| !(sent + BETWEEN_READINGS).has_passed(), deadline).await
    }

    /// Whether the grace has outlasted every statement that this session was given before `time`.
    pub async fn is_in_grace_after(&self, time: Instant) -> Outcome<bool> {
        self.read_grace(|sent| sent > time, Deadline::NONE).await
    }

    async fn read_grace(&self, is_recent: impl Fn(Instant) -> bool, deadline: Deadline) -> Outcome<bool> {
        let grace = &self.grace;
        let Some(epoch) = self.dialect.epoch().filter(|_| !grace.is_over()) else { return Ok(false) };
        let reply = {
            let mut reading = grace.reading.lock();
            reading.take_if(|(sent, _)| !is_recent(*sent));
            reading.get_or_insert_with(|| (Instant::now(), self.submit(&epoch.read_marker))).1.clone()
        };
        let marker = unless_hidden(reply.get_copy(deadline).await.flatten())?;
        let is_running =
            marker.as_ref().and_then(epoch.parse_marker).is_some_and(|marker| match marker.is_set {
                Some(is_set) => !is_set && marker.server_age < OLD_AGE,
                None => marker.server_age < grace.length.min(OLD_AGE),
            });
        grace.is_over.fetch_or(!is_running, Relaxed);
        Ok(is_running)
    }
}

impl Client {
    /// What to do about it, if the grace does not protect this login's locks.
    pub async fn gap_in_grace(&self) -> Outcome<Option<&'static str>> {
        if self.database.settings().grace.is_zero() {
            return Ok(Some("remove grace=0 from the URL"));
        }
        let (connection, dialect) = self.database.connect().await?;
        if let Some(epoch) = dialect.epoch() {
            let marker = unless_hidden(connection.ask(&epoch.read_marker, Deadline::NONE).await)?;
            if marker.as_ref().and_then(epoch.parse_marker).is_some() {
                return Ok(epoch.warning);
            }
        }
        Ok(Some("this login cannot see when the server started, so use a table"))
    }

    /// Sets the marker, if the server has accepted clients for the length of the grace.
    pub async fn end_grace_if_due(&self, session: &Session, deadline: Deadline) -> Outcome<()> {
        let grace = &session.grace;
        let is_due = (grace.logged_in + grace.length).has_passed();
        let Some(epoch) = session.dialect.epoch().filter(|_| is_due) else { return Ok(()) };
        let answer = match session.dialect.pinning() {
            Some(_) => self.ask_aside(&epoch.set_marker, deadline).await,
            None => session.ask(&epoch.set_marker, deadline).await,
        };
        grace.reading.lock().take();
        grace.is_over.fetch_or(unless_hidden(answer)?.is_none(), Relaxed);
        Ok(())
    }
}

/// `None` if the server or the user's rights do not allow the statement. Locks then work with no grace.
pub fn unless_hidden(answer: Outcome<Rows>) -> Outcome<Option<Rows>> {
    match answer {
        Err(Failure { cause: Cause::Denied | Cause::Unsupported | Cause::Other, .. }) => Ok(None),
        answer => answer.map(Some),
    }
}
