//! Advisory locks: their names, their holders, and the statements of one session.

use std::sync::Arc;
use std::time::Duration;

use uuid::Uuid;

use super::epoch;
use super::errors::{DEADLOCK, STARTING_OR_STOPPING};
use super::login::{self, CancelKey};
use super::records::PostgresRecords;
use super::server::{APPLICATION, AS_LOGIN, CONFIRMED, Facts, IS_PRIMARY, Postgres, STARTED};
use crate::backend::sql::advisory::{Cancel, Database, Dialect, Epoch, Modes, Pinning};
use crate::backend::sql::records::RecordsDialect;
use crate::backend::sql::{Row, SILENCE, Settings, SqlConnection, Statement};
use crate::backend::{Holder, Mode};
use crate::clock::Deadline;
use crate::failure::{Failure, Outcome};
use crate::key::Key;
use crate::runtime::Task;

/// The server cuts a longer `application_name`.
const NAME_BYTES: usize = 63;

impl Database for Postgres {
    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn connect(&self) -> Task<'_, Outcome<(SqlConnection, Box<dyn Dialect>)>> {
        Box::pin(async {
            let (connection, facts) = self.connect_to_primary().await?;
            let epoch =
                if self.settings.grace.is_zero() { None } else { epoch::read(&connection, &facts).await? };
            let (dialect, setup) = Statements::new(self.settings.clone(), &facts, epoch);
            if let Some(setup) = setup {
                connection.ask(&setup, Deadline::NONE).await?;
            }
            Ok((connection, Box::new(dialect) as _))
        })
    }

    fn name(&self, key: &Key) -> String {
        let number = key.digest().first_chunk().copied().map_or(0, i64::from_be_bytes);
        format!("'{number}'::int8")
    }

    fn find_holder(&self, name: &str) -> String {
        format!(
            "SELECT application_name, host(client_addr) FROM pg_locks LEFT JOIN pg_stat_activity USING (pid) \
             WHERE locktype = 'advisory' AND granted AND objsubid = 1 \
             AND (classid::int8 << 32 | objid::int8) = {name} \
             AND database = (SELECT oid FROM pg_database WHERE datname = current_database()) LIMIT 1"
        )
    }

    fn holder(&self, row: &Row) -> Holder {
        let application = row.text(0).unwrap_or_default();
        let (pid, host) = application.strip_prefix(APPLICATION).and_then(|rest| rest.split_once(':')).unzip();
        let host = host.filter(|_| application.len() < NAME_BYTES).or(row.text(1));
        Holder { host: host.map(Into::into), pid: pid.and_then(|pid| pid.parse().ok()), ..Holder::default() }
    }

    fn records(&self) -> Outcome<Box<dyn RecordsDialect>> {
        Ok(Box::new(PostgresRecords::of_sessions(self.options.schema.as_deref())))
    }
}

struct Statements {
    settings: Arc<Settings>,
    key: CancelKey,
    /// An expression for this session's process id; NULL once it has ended.
    process: String,
    epoch: Option<Epoch>,
    /// The condition for a new lock.
    is_fit: String,
    pinning: Option<Pinning>,
}

impl Statements {
    /// Also returns the statement that sets the session up, if it is ours to set up.
    fn new(settings: Arc<Settings>, facts: &Facts, epoch: Option<(Epoch, String)>) -> (Self, Option<String>) {
        let (epoch, is_current) = epoch.unzip();
        // Only a connection to a pooler can outlive its server.
        let is_fit = match is_current.filter(|_| facts.is_pooled) {
            Some(is_current) => format!("{IS_PRIMARY} AND {is_current}"),
            None => IS_PRIMARY.into(),
        };
        let (key, started, pins) = (facts.key, facts.started, !facts.has_own_session());
        let blocking = facts.allow_blocking(if pins { "SET LOCAL" } else { "SET" });
        let setup = format!("{}; {blocking}", set_idle_limit(pins, SILENCE));
        if !pins {
            let process = format!(
                "(SELECT pid FROM pg_stat_get_activity({}) WHERE {STARTED} = {started})",
                key.process
            );
            return (Self { settings, key, process, epoch, is_fit, pinning: None }, Some(setup));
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
        let pinning = Pinning {
            begin,
            resume: "ROLLBACK TO distlock",
            end: "ROLLBACK",
            is_fit: format!("SELECT {is_fit}"),
        };
        (Self { settings, key, process, epoch, is_fit, pinning: Some(pinning) }, None)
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
    fn epoch(&self) -> Option<&Epoch> {
        self.epoch.as_ref()
    }

    fn try_lock<'a>(&self, name: &'a str, mode: Mode) -> Statement<'a> {
        format!("SELECT CASE WHEN {} THEN pg_try_advisory_lock{}({name}) END", self.is_fit, suffix(mode))
            .into()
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
            Some(_) => format!("SELECT {IS_PRIMARY}"),
            None => format!("SELECT pg_backend_pid() = {} AND {IS_PRIMARY}", self.key.process),
        }
    }

    /// `CREATE INDEX CONCURRENTLY` waits for each older snapshot in turn, and a blocked statement has one. So all
    /// waiters of the database make way, whichever of them it is waiting for.
    fn is_waiting(&self) -> String {
        format!(
            "{AS_LOGIN}; SELECT true, EXISTS (SELECT FROM pg_locks JOIN pg_stat_activity USING (pid) \
             WHERE locktype = 'virtualxid' AND NOT granted AND datname = current_database()) \
             FROM pg_locks WHERE locktype = 'advisory' AND NOT granted AND pid = {}",
            self.process
        )
    }

    fn cancel(&self) -> Cancel<'_> {
        Cancel::Request(Box::pin(login::cancel(&self.settings, self.key)))
    }

    fn terminate(&self) -> String {
        format!("{AS_LOGIN}; SELECT pg_terminate_backend({})", self.process)
    }

    fn is_starting(&self, failure: &Failure) -> bool {
        failure.has_code(STARTING_OR_STOPPING)
    }

    fn is_deadlock(&self, failure: &Failure) -> bool {
        failure.has_code(DEADLOCK)
    }

    /// A transaction id rises for good only once it is on disk, and a commit waits for the disk only if
    /// the transaction wrote something. A large object is what every role may write.
    fn next_fence(&self) -> Option<String> {
        Some(format!(
            "{CONFIRMED}; {AS_LOGIN}; \
             SELECT txid_current(), lo_unlink(lo_create(0)) WHERE {} IS NOT NULL AND {IS_PRIMARY}",
            self.process
        ))
    }

    fn pinning(&self) -> Option<&Pinning> {
        self.pinning.as_ref()
    }

    fn is_alive(&self) -> String {
        match self.pinning {
            Some(_) => format!("{} IS NOT NULL AND {IS_PRIMARY}", self.process),
            None => format!("({})", self.keep_alive()),
        }
    }
}
