//! What Memcached's errors mean.

use crate::backend::Refusal;

/// `None` for a line that is no error. After a `Denied` or an `Unsupported`, the server may take a
/// request's data for the next command.
pub(super) fn classify(line: &[u8]) -> Option<Refusal> {
    let has = |text: &str| line.windows(text.len()).any(|part| part == text.as_bytes());
    Some(match line.split(|byte| *byte == b' ').next()? {
        // Memory is allocated before the item is looked up, so `add` and `cas` leave it alone.
        b"SERVER_ERROR" if has("out of memory storing object") => Refusal::ForNow,
        b"SERVER_ERROR" => Refusal::Unknown,
        b"ERROR" if has("Too many open connections") => Refusal::ForNow,
        b"ERROR" => Refusal::Unsupported,
        b"CLIENT_ERROR" if has("authenticat") => Refusal::Denied,
        b"CLIENT_ERROR" => Refusal::Other,
        _ => return None,
    })
}
