//! What a server knows of whoever has a key.

use std::time::Duration;

use crate::token;

/// Whoever has a key; each field is `None` where unknown.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Holder {
    pub token: Option<Vec<u8>>,
    pub host: Option<String>,
    pub pid: Option<u32>,
    pub remaining: Option<Duration>,
    /// What the key has instead of a lock, such as "a hash". It keeps callers out, and is never deleted.
    pub data: Option<String>,
    /// With its prefix.
    pub key: Option<Vec<u8>>,
    pub held: Option<Duration>,
    pub waiters: Option<u32>,
    /// Where the program took the lock.
    pub file: Option<Vec<u8>>,
    pub line: Option<u32>,
    pub request: Option<Vec<u8>>,
}

impl Holder {
    pub fn with_token(token: Option<Vec<u8>>, remaining: Option<Duration>) -> Self {
        let origin = token.as_deref().and_then(token::origin);
        let (host, pid) = origin.map(|(host, pid)| (host.to_owned(), pid)).unzip();
        Self { token, host, pid, remaining, ..Self::default() }
    }

    pub fn not_a_lock(data: String, remaining: Option<Duration>) -> Self {
        Self { data: Some(data), remaining, ..Self::default() }
    }
}
