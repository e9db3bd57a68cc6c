//! What the engine asks of a backend.
//!
//! A backend only tries, waits for a wake-up, extends, releases and inspects. Deadlines, retries,
//! counting, renewal and loss are the engine's. In a forked child the engine calls nothing on a
//! [`Contender`] or [`Grant`] of the parent's, not even `drop`.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use super::{Feature, Kind};
use crate::clock::{Instant, Lease};
use crate::error::{Error, Result};
use crate::key::Key;
use crate::token::{self, Token};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Exclusive,
    Shared,
    /// One of this many permits; always above one.
    Permit(u32),
}

/// What one owner holds, or asks for.
#[derive(Debug, Clone)]
pub struct Claim {
    pub key: Key,
    pub token: Token,
    pub mode: Mode,
}

/// What frees a lock whose holder is gone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lifetime {
    /// The lease runs out. The server can store none longer than `longest`.
    Lease { longest: Duration },
    /// The connection ends, at the latest after `silence`; the engine renews to keep it talking.
    Session { silence: Duration },
    /// The kernel frees it.
    Process,
}

/// Runs the program's pending signal handlers. They may use other locks, so hold no mutex across
/// the call. On an error, which also follows a fork, give up and pass it on.
pub type Interrupt<'a> = &'a dyn Fn() -> Result<()>;

/// The least time that a server gets to answer, however near the deadline is.
pub const ANSWER_GRACE: Duration = Duration::from_millis(250);

pub struct Request<'a> {
    /// A generated token is new for each attempt.
    pub claim: &'a Claim,
    pub lease: Lease,
    /// When to stop waiting for the server's answer, if its own timeout has not come first.
    pub cutoff: Instant,
    /// The longest time until the next attempt. With `None` there is none: keep no place in a queue.
    pub pause: Option<Duration>,
    pub interrupt: Interrupt<'a>,
}

pub enum Attempt<T> {
    /// The lease, or the session's silence, began no earlier than this attempt.
    Granted(T),
    Busy(Busy),
    /// The request may still run. The backend has sent its release behind it, unless the token is chosen.
    Unknown(Error),
    /// Waiting cannot help: another reader of this key is promoting too.
    Deadlock,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Busy {
    /// Whether a release will end [`Contender::wait`]. If not, the engine backs off with jitter.
    pub wakes: bool,
    /// Try again no later than this, as when the holder's lease ends.
    pub retry_within: Option<Duration>,
    /// Waiters ahead of this one do the polling, so `retry_within` replaces `retryInterval`.
    pub others_watch: bool,
}

/// One caller's run of attempts. Dropping it leaves every queue and gives up any unclaimed grant.
pub trait Contender<T> {
    fn attempt(&mut self, request: &Request) -> Result<Attempt<T>>;

    /// Sleeps until `until`, a signal or a wake-up; true for a wake-up. The engine calls this in
    /// short slices, so a place in a queue must outlast the call.
    fn wait(&mut self, until: Instant) -> Result<bool> {
        crate::net::poll(&[], until);
        Ok(false)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Expiry {
    /// Never shortens, and so is harmless however late it arrives.
    AtLeast(Lease),
    Exactly(Lease),
}

/// A granted lock. In each answer, false or `None` means that it is no longer held.
///
/// The renewal thread may be inside [`Grant::extend`] during any other call, even `release`.
pub trait Grant: Any + Send + Sync {
    fn verify(&self, claim: &Claim) -> Result<bool>;

    /// Called once. `cutoff` limits the wait for an answer, as in [`Request`].
    fn release(&self, claim: &Claim, cutoff: Instant) -> Result<bool>;

    /// Without a lease there is nothing to do but to ask.
    fn extend(&self, claim: &Claim, _expiry: Expiry, _cutoff: Instant) -> Result<bool> {
        self.verify(claim)
    }

    /// A number above every one issued for the key, and within `i64`.
    fn fence(&self, _claim: &Claim) -> Result<Option<u64>> {
        Err(Error::Unsupported("this backend has no fencing tokens".into()))
    }

    /// Attempts to turn this reader into the writer. They fail with [`Error::Lost`] if it is gone.
    fn promoter(&self) -> Result<Box<dyn Contender<()> + '_>> {
        Err(Error::Unsupported("this backend has no readers".into()))
    }

    fn demote(&self, _claim: &Claim) -> Result<bool> {
        Err(Error::Unsupported("this backend has no readers".into()))
    }
}

pub struct Renewal<'a> {
    pub grant: &'a dyn Grant,
    pub claim: Claim,
    pub lease: Lease,
    /// False once the owner has begun to release.
    pub is_wanted: &'a dyn Fn() -> bool,
}

/// A hold taken over by its token.
pub struct Resumed {
    pub grant: Box<dyn Grant>,
    pub mode: Mode,
    /// Certain from the start of the call.
    pub lease: Lease,
}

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

/// One server, quorum or directory. Making one does no I/O. It outlives requests and forks.
pub trait Backend: Send + Sync {
    fn kind(&self) -> Kind;

    fn lifetime(&self) -> Lifetime;

    /// Names the space of keys, in one spelling and without secrets.
    fn address(&self) -> &str;

    fn contend(self: Arc<Self>) -> Box<dyn Contender<Box<dyn Grant>>>;

    /// Never disturbs an attempt.
    fn holder(&self, key: &Key) -> Result<Option<Holder>>;

    /// Runs on the renewal thread; one answer for each renewal, in order.
    fn renew(&self, batch: &[Renewal], cutoff: Instant) -> Vec<Result<bool>> {
        let renew = |one: &Renewal| one.grant.extend(&one.claim, Expiry::AtLeast(one.lease), cutoff);
        batch.iter().map(renew).collect()
    }

    /// True if there was a hold to break.
    fn force_unlock(&self, _key: &Key) -> Result<bool> {
        Err(self.kind().refusal(Feature::Leases, "forceUnlock()"))
    }

    /// Finds the hold of `token`. Given a successor, swaps its token and lease in, atomically.
    fn resume(
        self: Arc<Self>,
        _key: &Key,
        _token: &Token,
        _successor: Option<(&Token, Lease)>,
    ) -> Result<Option<Resumed>> {
        Err(self.kind().refusal(Feature::Leases, "resume()"))
    }
}

/// The error for callers that disagree on `permits`; a plain lock or a reader counts as one.
pub fn permits_differ(key: &Key, wanted: Mode, in_use: u32) -> Error {
    let wanted = if let Mode::Permit(count) = wanted { count } else { 1 };
    Error::Misuse(format!(
        "lock {key} is in use with permits: {in_use}, but this caller has permits: {wanted}"
    ))
}
