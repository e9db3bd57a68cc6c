//! The statements of one PostgreSQL session.

use std::sync::Arc;
use std::time::Duration;

use uuid::Uuid;

use super::errors::DEADLOCK;
use super::login::{self, CancelKey};
use crate::backend::Mode;
use crate::backend::sql::advisory::{Cancel, Dialect, Modes, Pinning};
use crate::backend::sql::{SILENCE, Settings, Statement};
use crate::failure::Failure;

/// The first version that can end a silent session.
pub const OLDEST_VERSION: u32 = 90_600;
/// The first version with `idle_session_timeout`. Older ones can only time a transaction out.
const VERSION_14: u32 = 140_000;
const VERSION_17: u32 = 170_000;

/// A user whose sessions start in another role could neither see nor end them.
pub const AS_LOGIN: &str = "SET LOCAL ROLE NONE";

/// Tells a session from one with the same process id, after a restart or on another server.
pub const STARTED: &str = "(extract(epoch FROM backend_start) * 1000000)::int8";

/// What a new connection turns out to lead to.
pub struct Facts {
    pub version: u32,
    pub is_pooled: bool,
    pub is_windows: bool,
    /// The session's [`STARTED`].
    pub started: u64,
}

pub struct Statements {
    settings: Arc<Settings>,
    key: CancelKey,
    /// An expression for this session's process id; NULL once it has ended.
    process: String,
    pinning: Option<Pinning>,
}

impl Statements {
    /// Also returns the statement that sets the session up, if it is ours to set up.
    pub fn new(settings: Arc<Settings>, key: CancelKey, facts: Facts) -> (Self, Option<String>) {
        let Facts { version, is_pooled, is_windows, started } = facts;
        let pins = is_pooled || version < VERSION_14;
        let set = if pins { "SET LOCAL" } else { "SET" };
        let mut setup = format!("{}; {set} statement_timeout = 0", set_idle_limit(pins, SILENCE));
        if version >= VERSION_14 && !is_windows {
            // Takes a killed waiter out of the queue. Windows refuses the setting.
            setup += &format!("; {set} client_connection_check_interval = 250");
        }
        if version >= VERSION_17 {
            setup += &format!("; {set} transaction_timeout = 0");
        }
        if !pins {
            let process = format!(
                "(SELECT pid FROM pg_stat_get_activity({}) WHERE {STARTED} = {started})",
                key.process
            );
            return (Self { settings, key, process, pinning: None }, Some(setup));
        }
        // Each transaction may get another process, so a random lock marks the one that is ours.
        let random = Uuid::new_v4().as_u128();
        let (high, low) = ((random >> 96) as u32 >> 1, random as u32 >> 1);
        let process =
            format!("(SELECT pid FROM pg_locks WHERE (classid, objid, objsubid) = ({high}, {low}, 2))");
        // Session locks survive the rollback to the savepoint, which clears a failed wait and keeps the setup.
        let begin = format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED; {setup}; \
             SELECT pg_advisory_xact_lock_shared({high}, {low}); SAVEPOINT distlock"
        );
        let pinning = Pinning { begin, resume: "ROLLBACK TO distlock", end: "ROLLBACK" };
        (Self { settings, key, process, pinning: Some(pinning) }, None)
    }
}

fn set_idle_limit(is_pinned: bool, limit: Duration) -> String {
    let setting = if is_pinned { "LOCAL idle_in_transaction" } else { "idle" };
    format!("SET {setting}_session_timeout = {}", limit.as_millis())
}

fn suffix(mode: Mode) -> &'static str {
    if mode == Mode::Shared { "_shared" } else { "" }
}

impl Dialect for Statements {
    fn try_lock<'a>(&self, name: &'a str, mode: Mode) -> Statement<'a> {
        format!("SELECT pg_try_advisory_lock{}({name})", suffix(mode)).into()
    }

    fn wait_for_lock(&self, name: &str, mode: Mode, longest: Duration) -> String {
        // Zero would mean no limit.
        let millis = longest.as_millis() + 1;
        format!(
            "SET LOCAL lock_timeout = {millis}; SELECT true FROM pg_advisory_lock{}({name})",
            suffix(mode)
        )
    }

    fn set_idle_limit(&self, limit: Duration) -> String {
        set_idle_limit(self.pinning.is_some(), limit)
    }

    fn unlock<'a>(&self, name: &'a str, modes: Modes) -> Statement<'a> {
        match (modes.shared, modes.exclusive) {
            // `OR` would skip the second call.
            (true, true) => {
                format!("SELECT greatest(pg_advisory_unlock_shared({name}), pg_advisory_unlock({name}))")
            }
            (true, false) => format!("SELECT pg_advisory_unlock_shared({name})"),
            (false, _) => format!("SELECT pg_advisory_unlock({name})"),
        }
        .into()
    }

    /// A try would fail behind queued writers; a wait by the holder passes them at once.
    fn demote(&self, name: &str, held: Modes) -> Option<String> {
        let share =
            if held.shared { String::new() } else { format!("SELECT pg_advisory_lock_shared({name}); ") };
        Some(format!("{share}SELECT pg_advisory_unlock({name})"))
    }

    fn keep_alive(&self) -> String {
        match self.pinning {
            // On any other session, the savepoint that comes first would be missing.
            Some(_) => "SELECT true".into(),
            None => format!("SELECT pg_backend_pid() = {}", self.key.process),
        }
    }

    fn is_waiting(&self) -> String {
        format!(
            "{AS_LOGIN}; SELECT true FROM pg_locks WHERE locktype = 'advisory' AND NOT granted AND pid = {}",
            self.process
        )
    }

    fn cancel(&self) -> Cancel<'_> {
        Cancel::Request(Box::pin(login::cancel(&self.settings, self.key)))
    }

    fn terminate(&self) -> String {
        format!("{AS_LOGIN}; SELECT pg_terminate_backend({})", self.process)
    }

    fn is_deadlock(&self, failure: &Failure) -> bool {
        failure.has_code(DEADLOCK)
    }

    /// A transaction id rises for good only once it is on disk, and a commit waits for the disk only if
    /// the transaction wrote something. A large object is what every role may write.
    fn next_fence(&self) -> Option<String> {
        Some(format!(
            "SET TRANSACTION READ WRITE; SET LOCAL synchronous_commit = on; {AS_LOGIN}; \
             SELECT txid_current(), lo_unlink(lo_create(0)) WHERE {} IS NOT NULL",
            self.process
        ))
    }

    fn pinning(&self) -> Option<&Pinning> {
        self.pinning.as_ref()
    }
}
