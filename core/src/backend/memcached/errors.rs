//! What Memcached's errors mean.

use crate::failure::{Cause, Failure};

/// `None` for a line that is no error. After a `Denied` or an `Unsupported`, the server may take a
/// request's data for the next command.
pub(super) fn classify(line: &[u8]) -> Option<Cause> {
    let has = |text: &str| line.windows(text.len()).any(|part| part == text.as_bytes());
    Some(match line.split(|byte| *byte == b' ').next()? {
        // Memory is allocated before the item is looked up, so `add` and `cas` leave it alone.
        b"SERVER_ERROR" if has("out of memory storing object") => Cause::RefusedForNow,
        b"SERVER_ERROR" => Cause::Disconnected,
        b"ERROR" if has("Too many open connections") => Cause::RefusedForNow,
        b"ERROR" => Cause::Unsupported,
        b"CLIENT_ERROR" if has("authenticat") => Cause::Denied,
        b"CLIENT_ERROR" => Cause::Other,
        _ => return None,
    })
}

pub(super) fn unexpected() -> Failure {
    Failure::disconnected("its reply is not one that Memcached gives").with_unknown_outcome(true)
}
