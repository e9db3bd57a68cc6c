//! Every way an operation fails. Messages hold no password and no raw bytes from outside.

use std::fmt;

use crate::failure::{Cause, Failure};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Error {
    /// A bad argument. `reason` continues a sentence that starts with the parameter's name.
    Invalid { parameter: &'static str, reason: String },
    /// The server or the file system failed.
    Backend(Failure),
    /// A wait that cannot answer "busy" ran out.
    Timeout(String),
    /// Such a wait was not begun, as too many callers wait already.
    Overloaded(String),
    /// The hold ended before the work did.
    Lost(String),
    /// A wait without a limit can never succeed.
    Deadlock(String),
    /// `once()` has met a result or a run with another fingerprint.
    Conflict(String),
    /// The backend cannot keep that promise.
    Unsupported(String),
    /// The call does not fit the state of the lock.
    Misuse(String),
    /// The program's own code threw or exited; the host has the details.
    Interrupted,
}

impl Error {
    pub fn invalid(parameter: &'static str, reason: impl Into<String>) -> Self {
        Self::Invalid { parameter, reason: reason.into() }
    }

    pub fn backend(server: impl fmt::Display, cause: impl fmt::Display) -> Self {
        Self::Backend(Failure::new(Cause::Other, cause).within(server))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid { parameter, reason } => write!(out, "${parameter} {reason}"),
            Self::Backend(failure) => failure.fmt(out),
            Self::Timeout(text)
            | Self::Overloaded(text)
            | Self::Lost(text)
            | Self::Deadlock(text)
            | Self::Conflict(text)
            | Self::Unsupported(text)
            | Self::Misuse(text) => out.write_str(text),
            Self::Interrupted => out.write_str("interrupted"),
        }
    }
}

impl std::error::Error for Error {}

/// Bytes from outside as one short quoted line, safe in a message or a log.
pub fn quoted(bytes: &[u8]) -> String {
    const SHOWN: usize = 200;
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(SHOWN)]);
    format!("{text:?}{}", if bytes.len() > SHOWN { "..." } else { "" })
}
