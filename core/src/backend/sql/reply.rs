//! What a statement ends in.

use std::str::FromStr;

use crate::error::{Error, quoted};
use crate::failure::{Cause, Failure};

/// `code` is MySQL's number or PostgreSQL's SQLSTATE.
pub fn server_error(cause: Cause, code: &str, message: &[u8]) -> Failure {
    // A server or a proxy may quote the statement, whose hex literals hold the token.
    let literal = message.windows(3).position(|text| match text {
        [before, b'x', b'\''] => !before.is_ascii_alphanumeric(),
        [b'\\', b'x', digit] => digit.is_ascii_hexdigit(),
        _ => false,
    });
    let message = &message[..literal.unwrap_or(message.len())];
    Failure::from_server(cause, code, format_args!("error {}: {}", code.escape_debug(), quoted(message)))
}

/// Our own verdict that a server is unfit is no outage, and has an exception of its own.
pub fn into_error(failure: Failure, server: &str) -> Error {
    match failure.within(server) {
        Failure { cause: Cause::Unsupported, code: None, text, .. } => Error::Unsupported(text),
        failure => Error::Backend(failure),
    }
}

/// Values as text; `None` is NULL.
#[derive(Debug, Clone, Default)]
pub struct Row(pub Vec<Option<Vec<u8>>>);

impl Row {
    pub fn bytes(&self, column: usize) -> Option<&[u8]> {
        self.0.get(column)?.as_deref()
    }

    pub fn text(&self, column: usize) -> Option<&str> {
        str::from_utf8(self.bytes(column)?).ok()
    }

    pub fn number<T: FromStr>(&self, column: usize) -> Option<T> {
        self.text(column)?.parse().ok()
    }

    pub fn flag(&self, column: usize) -> Option<bool> {
        match self.bytes(column)? {
            b"1" | b"t" => Some(true),
            b"0" | b"f" => Some(false),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Rows {
    pub rows: Vec<Row>,
    /// The rows that the statement changed.
    pub changed: u64,
    /// MySQL only: what the statement passed to `LAST_INSERT_ID()`, or its id once prepared.
    pub noted: u64,
}

impl Rows {
    /// The first value of the last row. NULL is neither yes nor no.
    pub fn flag(&self) -> Option<bool> {
        self.rows.last()?.flag(0)
    }
}
