//! What the SQLSTATEs of PostgreSQL and its poolers mean.
//!
//! A session lock outlives its statement's failure, so after any refusal the session may have the lock.

use fallible_iterator::FallibleIterator;
use postgres_protocol::message::backend::{ErrorResponseBody, NoticeResponseBody};

use crate::backend::sql::server_error;
use crate::failure::{Cause, Failure, Outcome};

pub(super) const DEADLOCK: &str = "40P01";
pub(super) const STARTING_OR_STOPPING: &str = "57P03";
pub(super) const NO_SUCH_TABLE: &str = "42P01";

fn classify(code: &str) -> Cause {
    match (code, code.get(..2).unwrap_or_default()) {
        // Out of disk, memory, room in the lock table, or connections.
        (_, "53") => Cause::RefusedForNow,
        // Starting or stopping, a lock timeout, cancelled, a serialization failure.
        ("57P03" | "55P03" | "57014" | "40001", _) => Cause::RefusedForNow,
        // Read-only. The second is the division by zero with which our own reads fail there.
        ("25006" | "22012", _) => Cause::Demoted,
        ("42501", _) | (_, "28") => Cause::Denied,
        // A feature, syntax, a function or a setting that the server does not know.
        ("0A000" | "42601" | "42883" | "42704", _) => Cause::Unsupported,
        // The session is over, or a pooler lost its server.
        ("57P01" | "57P02" | "57P04" | "57P05" | "25P03" | "25P04", _) | (_, "08") => Cause::Disconnected,
        _ => Cause::Other,
    }
}

/// The error, and whether it ends the session.
pub fn refusal(body: &ErrorResponseBody) -> Outcome<(Failure, bool)> {
    let field = |wanted| {
        let found = body.fields().find(|field| Ok(field.type_() == wanted));
        found.map(|field| field.map(|field| field.value_bytes().to_vec()))
    };
    let code = String::from_utf8_lossy(&field(b'C')?.unwrap_or_default()).into_owned();
    // `V` is never translated, but PgBouncer sends only `S`.
    let severity = field(b'V')?.or(field(b'S')?);
    let failure = server_error(classify(&code), &code, &field(b'M')?.unwrap_or_default());
    Ok((failure, matches!(severity.as_deref(), Some(b"FATAL" | b"PANIC"))))
}

/// A commit whose wait for its synchronous standby is cancelled succeeds with a mere warning. Its text may be
/// translated, so it is known by the function that raises it.
pub fn unconfirmed(notice: &NoticeResponseBody) -> Outcome<Option<Failure>> {
    let is_it = notice
        .fields()
        .any(|field| Ok(field.type_() == b'R' && field.value_bytes() == b"SyncRepWaitForLSN"))?;
    let text = "the wait for a synchronous standby was cancelled, so a failover could undo the change";
    Ok(is_it.then(|| Failure::new(Cause::Unconfirmed, text).with_unknown_outcome(true)))
}
