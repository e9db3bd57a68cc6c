//! Why a server or the file system failed. The cause decides what happens next; the text only explains.

use std::{fmt, io};

pub type Outcome<T> = Result<T, Failure>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// No connection could be made.
    Unreachable,
    /// TLS failed, as it does over a certificate.
    Tls,
    /// The two sides share no TLS version or cipher. No certificate is to blame.
    TlsMismatch,
    /// The connection ended, or fell out of step.
    Disconnected,
    /// No answer came in time.
    Silent,
    /// The server refused, for a reason that passes.
    RefusedForNow,
    /// This is no longer the server to ask, and a new connection may find the one that is.
    Demoted,
    /// The server did it, but too few replicas confirmed that, so it does not count.
    Unconfirmed,
    /// The user lacks a right, or the password is wrong.
    Denied,
    /// The server lacks something that a lock needs.
    Unsupported,
    Other,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Failure {
    pub cause: Cause,
    /// It holds no password, and no raw bytes from outside.
    pub text: String,
    /// The request went out, and nobody knows what became of it. It may even run later.
    pub may_have_run: bool,
    /// The server's own name or number for the error, if the server sent one.
    pub code: Option<Box<str>>,
}

impl Failure {
    /// For a request that changed nothing.
    pub fn new(cause: Cause, text: impl ToString) -> Self {
        Self { cause, text: text.to_string(), may_have_run: false, code: None }
    }

    /// For a server's error. A proxy that reports a lost connection may have passed the request on.
    pub fn from_server(cause: Cause, code: &str, text: impl ToString) -> Self {
        Self { may_have_run: cause == Cause::Disconnected, code: Some(code.into()), ..Self::new(cause, text) }
    }

    pub fn disconnected(text: impl ToString) -> Self {
        Self::new(Cause::Disconnected, text)
    }

    pub fn with_cause(self, cause: Cause) -> Self {
        Self { cause, ..self }
    }

    pub fn with_unknown_outcome(self, may_have_run: bool) -> Self {
        Self { may_have_run, ..self }
    }

    /// Puts the server's name, or other context, before the text.
    pub fn within(self, context: impl fmt::Display) -> Self {
        Self { text: format!("{context}: {}", self.text), ..self }
    }

    pub fn has_code(&self, code: &str) -> bool {
        self.code.as_deref() == Some(code)
    }

    /// The connection failed, and not just one request on it.
    pub fn is_of_connection(&self) -> bool {
        use Cause::*;
        matches!(self.cause, Unreachable | Tls | TlsMismatch | Disconnected | Silent)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}

impl From<io::Error> for Failure {
    fn from(cause: io::Error) -> Self {
        Self::disconnected(cause)
    }
}
