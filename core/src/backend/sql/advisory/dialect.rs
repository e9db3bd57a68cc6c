//! What differs between the databases.

use std::time::Duration;

use super::epoch::Epoch;
use crate::backend::sql::codec::{Row, SqlConnection, Statement};
use crate::backend::sql::records::RecordsDialect;
use crate::backend::sql::url::Settings;
use crate::backend::{Holder, Mode};
use crate::failure::{Failure, Outcome};
use crate::key::Key;
use crate::runtime::Task;

pub trait Database: Send + Sync + 'static {
    fn settings(&self) -> &Settings;

    /// A session that ends after [`SILENCE`](crate::backend::sql::SILENCE), on a server that is fit for locks.
    fn connect(&self) -> Task<'_, Outcome<(SqlConnection, Box<dyn Dialect>)>>;

    /// The server's name for the key, in a form that needs no escaping.
    fn name(&self, key: &Key) -> String;

    /// Selects a row for the holder, if there is one.
    fn find_holder(&self, name: &str) -> String;

    fn holder(&self, row: &Row) -> Holder;

    fn records(&self) -> Outcome<Box<dyn RecordsDialect>>;
}

/// The statements for one session. Each selects yes or no, unless it says otherwise.
pub trait Dialect: Send + Sync {
    /// `None` if it is hidden, or the URL wants no grace.
    fn epoch(&self) -> Option<&Epoch>;

    /// NULL if the server is no longer fit for locks, or a pooler has led the session into another epoch.
    fn try_lock<'a>(&self, name: &'a str, mode: Mode) -> Statement<'a>;

    /// After anything but yes, the session may have the lock all the same.
    fn wait_for_lock(&self, name: &str, mode: Mode, longest: Duration) -> String;

    /// Has the server end the session after this much silence. It selects nothing. In a pinned session,
    /// it goes in one request with the statement after which it applies, and lasts until the next.
    fn set_idle_limit(&self, limit: Duration) -> String;

    /// Yes if any of `modes` was held.
    fn unlock<'a>(&self, name: &'a str, modes: Modes) -> Statement<'a>;

    /// Yes if this is still the session that took the locks, and they still count.
    fn keep_alive(&self) -> String;

    /// For another session: yes if this one is blocked in a wait, and so is not idle. A second column
    /// may say that the wait holds up other work on the server.
    fn is_waiting(&self) -> String;

    /// Interrupts the running statement, if there is one.
    fn cancel(&self) -> Cancel<'_>;

    /// For another session: ends this one. If it was still there, it selects yes or no row at all.
    fn terminate(&self) -> String;

    /// Whether a login was refused because the server is starting or stopping.
    fn is_starting(&self, _failure: &Failure) -> bool {
        false
    }

    fn is_deadlock(&self, _failure: &Failure) -> bool {
        false
    }

    /// Gives up the exclusive mode, after taking the shared one if it is not among `held`.
    fn demote(&self, _name: &str, _held: Modes) -> Option<String> {
        None
    }

    /// For any session: selects a number above all before it, or no row if this session is not on that
    /// server. After a failover, the new primary must give no number to a holder on the old one.
    fn next_fence(&self) -> Option<String> {
        None
    }

    fn pinning(&self) -> Option<&Pinning> {
        None
    }

    /// `keep_alive` as a condition. It is for another session if this one is pinned.
    fn is_alive(&self) -> String {
        format!("({})", self.keep_alive())
    }
}

pub enum Cancel<'a> {
    /// For another session.
    Statement(String),
    Request(Task<'a, Outcome<()>>),
}

/// An open transaction, which keeps a pooler from handing the session to another client.
pub struct Pinning {
    /// Goes before the first statement.
    pub begin: String,
    /// Goes before each later one.
    pub resume: &'static str,
    pub end: &'static str,
    /// Yes unless [`Dialect::try_lock`] would answer NULL.
    pub is_fit: String,
}

/// The modes in which a session may have a lock. A promoted reader has both.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Modes {
    pub shared: bool,
    pub exclusive: bool,
}

impl Modes {
    pub fn only(mode: Mode) -> Self {
        Self { shared: mode == Mode::Shared, exclusive: mode != Mode::Shared }
    }

    pub fn has(self, mode: Mode) -> bool {
        if mode == Mode::Shared { self.shared } else { self.exclusive }
    }

    pub fn set(&mut self, mode: Mode, is_held: bool) {
        *(if mode == Mode::Shared { &mut self.shared } else { &mut self.exclusive }) = is_held;
    }
}
