//! The queue of a row in the lock table: an advisory lock, and a channel for its first waiter.

use std::time::Duration;

use crate::backend::sql::leased::{QUEUED_SILENCE, QueueDialect, RowId};

pub struct AdvisoryQueue {
    /// The table's object id, as an `int4`.
    pub table: i32,
    pub allow_blocking: String,
}

impl AdvisoryQueue {
    fn name(&self, row: &RowId) -> String {
        format!("{}, {}", self.table, number(&row.id))
    }
}

/// An expression on a changed row. Notifying commits take turns in the whole server, so it notifies only
/// if somebody waits. Otherwise its shared lock keeps a new waiter from looking before the commit.
pub fn wake_first(id: &[u8; 32]) -> String {
    format!(
        "CASE WHEN NOT pg_try_advisory_xact_lock_shared(tableoid::int4, {}) THEN pg_notify('{}', '') END",
        number(id),
        channel(id)
    )
}

fn number(id: &[u8; 32]) -> u32 {
    u32::from_be_bytes([id[0], id[1], id[2], id[3]]) >> 1
}

fn channel(id: &[u8; 32]) -> String {
    format!("distlock_{}", hex::encode(&id[..16]))
}

impl QueueDialect for AdvisoryQueue {
    fn is_empty(&self, row: &RowId) -> String {
        format!("pg_try_advisory_xact_lock_shared({})", self.name(row))
    }

    /// The block keeps a timeout out of the server's log. `LISTEN` takes effect at the commit, so the server
    /// signals none of those who are still blocked.
    fn join(&self, row: &RowId, longest: Duration) -> String {
        // Zero would mean no limit.
        let (name, millis) = (self.name(row), longest.as_millis() + 1);
        format!(
            "{}; SET idle_session_timeout = {}; LISTEN {}; SET LOCAL lock_timeout = {millis}; \
             DO 'BEGIN PERFORM pg_advisory_lock({name}); EXCEPTION WHEN lock_not_available THEN NULL; END'; \
             SELECT pg_try_advisory_lock({name})",
            self.allow_blocking,
            QUEUED_SILENCE.as_millis(),
            channel(&row.id)
        )
    }

    fn leave(&self, _: &RowId) -> String {
        "SELECT pg_advisory_unlock_all(); UNLISTEN *; RESET idle_session_timeout".into()
    }

    fn channel(&self, row: &RowId) -> Option<String> {
        Some(channel(&row.id))
    }
}
