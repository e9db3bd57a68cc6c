//! What a statement ends in.

use std::io;
use std::str::FromStr;

use crate::backend::Refusal;
use crate::error::{Error, quoted};
use crate::net::TlsError;

pub type Outcome<T> = Result<T, Failure>;

#[derive(Debug, Clone)]
pub enum Failure {
    /// The server answered with an error. `code` is MySQL's number or PostgreSQL's SQLSTATE.
    Refused { code: String, message: String },
    /// No answer yet: the statement may still run.
    Silent,
    /// The connection is gone, and the statement may have run.
    Broken(String),
    /// The TLS handshake failed, so nothing was sent.
    Tls(TlsError),
    /// For the caller as it is.
    Final(Error),
}

impl Failure {
    pub fn refused(code: impl ToString, message: &[u8]) -> Self {
        Self::Refused { code: code.to_string().escape_debug().to_string(), message: quoted(message) }
    }

    pub fn broken(cause: impl ToString) -> Self {
        Self::Broken(cause.to_string())
    }

    pub fn has_code(&self, codes: &[&str]) -> bool {
        matches!(self, Self::Refused { code, .. } if codes.contains(&&**code))
    }

    /// What the server meant, by its backend's table.
    pub fn refusal(&self, classify: fn(&str) -> Refusal) -> Option<Refusal> {
        if let Self::Refused { code, .. } = self { Some(classify(code)) } else { None }
    }

    pub fn is_unanswered(&self) -> bool {
        matches!(self, Self::Silent | Self::Broken(_) | Self::Tls(_))
    }

    /// The same error, as the last words of a connection.
    pub fn into_fatal(self) -> Self {
        Self::Broken(self.cause())
    }

    pub fn into_error(self, server: &str) -> Error {
        match self {
            Self::Final(error) => error,
            other => Error::backend(server, other.cause()),
        }
    }

    pub fn cause(&self) -> String {
        match self {
            Self::Refused { code, message } => format!("error {code}: {message}"),
            Self::Silent => "timed out waiting for an answer".into(),
            Self::Broken(cause) => cause.clone(),
            Self::Tls(error) => error.to_string(),
            Self::Final(error) => error.to_string(),
        }
    }
}

impl From<io::Error> for Failure {
    fn from(cause: io::Error) -> Self {
        TlsError::inside(&cause).cloned().map_or_else(|| Self::broken(&cause), Self::Tls)
    }
}

/// Values as text; `None` is NULL.
#[derive(Debug, Default)]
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

#[derive(Debug, Default)]
pub struct Rows {
    pub rows: Vec<Row>,
    /// MySQL only: the rows that the statement changed.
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
