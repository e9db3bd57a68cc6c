//! What the engine asks of a backend.
//!
//! A backend only tries, waits for a wake-up, extends, releases and inspects. Deadlines, retries,
//! counting, renewal and loss are the engine's. A backend never sleeps: it returns a future, which the
//! engine may run on any thread and may drop at any point. In a forked child the engine calls nothing
//! on a future, [`Contender`] or [`Grant`] of the parent's, not even `drop`.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use super::{Feature, FoundRecord, Holder, Kind, NewRecord, Note, Page, Pattern, RecordQuery};
use crate::clock::{Deadline, Instant, Lease};
use crate::error::{Error, Result};
use crate::key::Key;
use crate::runtime::{Eventual, join_all, sleep_until};
use crate::token::Token;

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

/// A failure's [`Cause`](crate::failure::Cause) tells the engine whether to try again.
pub type Answer<'a, T> = Eventual<'a, Result<T>>;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// A generated token is new for each attempt.
    pub claim: &'a Claim,
    pub lease: Lease,
    pub deadline: Deadline,
    /// Another attempt follows if this one finds the key busy. Otherwise keep no place in a queue.
    pub will_wait: bool,
    /// The thread, Fiber or coroutine that asks.
    pub owner: Owner,
    /// The same in all processes that share `distlock.path`, and so count as one machine.
    pub machine: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Owner {
    pub thread: usize,
    pub fiber: u64,
}

pub enum Attempt<T> {
    /// The lease, or the session's silence, began no earlier than this attempt.
    Granted(T),
    Busy(Busy),
    /// The server has forgotten its locks, and their holders may still reclaim them. Nothing is held or queued.
    InGrace,
    /// Waiting cannot help: another reader of this key is promoting too.
    Deadlock,
    /// The caller has what it wanted the lock for. No backend answers this.
    Needless,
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

/// One caller's run of attempts. Dropping it must not block, and gives up whatever `leave` has not.
pub trait Contender<T>: Send {
    /// If it fails or is dropped, nothing stays held under a generated token. With a chosen token the
    /// engine runs it to its end, and a request with an unknown outcome is not taken back.
    fn attempt<'a>(&'a mut self, request: &'a Request) -> Answer<'a, Attempt<T>>;

    /// Called before the first attempt, if at all. A release may then write this caller's whole hold, under the
    /// token of an earlier attempt, and the lease may have begun a little before the attempt that is granted.
    fn allow_direct_hand_over(&mut self) {}

    /// The token and the lease of such a grant, to an attempt that asked for `lease`.
    fn granted_as(&self, _lease: Lease) -> Option<(Token, Lease)> {
        None
    }

    /// Ends at `until` or at a wake-up; true for a wake-up.
    fn wait(&mut self, until: Instant) -> Answer<'_, bool> {
        Eventual::later(async move {
            sleep_until(until).await;
            Ok(false)
        })
    }

    /// After a wait that did not succeed: leaves every queue, and gives up a lock that was reserved for it.
    fn leave(&mut self) -> Eventual<'_, ()> {
        Eventual::now(())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Expiry {
    /// Never shortens, and so is harmless however late it arrives.
    AtLeast(Lease),
    Exactly(Lease),
}

/// What a backend gives for a successful attempt. In each answer, false or `None` means that it is no longer held.
///
/// The background thread may be inside [`Grant::renew`] during any other call, even `release`.
pub trait Grant: Any + Send + Sync {
    fn verify<'a>(&'a self, claim: &'a Claim) -> Answer<'a, bool>;

    /// On a backend with leases, it is called again after a failure.
    fn release<'a>(&'a self, claim: &'a Claim, deadline: Deadline) -> Answer<'a, bool>;

    /// Called when the hold seems gone, or [`Backend::look`] has answered false. True if it is held afterwards.
    ///
    /// | the server is in | it |
    /// |---|---|
    /// | the epoch of the grant | only asks, so a broken lock stays broken |
    /// | a new epoch, within its grace | writes the hold again for at least `lease`, and moves the grant to that epoch |
    /// | a new epoch, past its grace | keeps only what is still there |
    fn reclaim<'a>(&'a self, _request: &'a Renewal, _deadline: Deadline) -> Answer<'a, bool> {
        Eventual::now(Ok(false))
    }

    /// Stands for the epoch in which the server at this position last had the hold.
    /// `None` if that server has no part in the hold, whatever it stores.
    fn epoch(&self, _server: usize) -> Option<u64> {
        Some(0)
    }

    /// Whether a release that runs late would end a later hold with the same token.
    fn is_known_by_token(&self) -> bool {
        true
    }

    /// Without a lease there is nothing to do but to ask.
    fn extend<'a>(&'a self, claim: &'a Claim, _expiry: Expiry, _deadline: Deadline) -> Answer<'a, bool> {
        self.verify(claim)
    }

    /// The background thread's extension. A backend may also repair the hold here.
    fn renew<'a>(&'a self, renewal: &'a Renewal, deadline: Deadline) -> Answer<'a, bool> {
        self.extend(&renewal.claim, Expiry::AtLeast(renewal.lease), deadline)
    }

    /// A number above every one issued for the key, and within `i64`.
    fn fence<'a>(&'a self, _claim: &'a Claim) -> Answer<'a, Option<u64>> {
        Eventual::now(Err(Error::Unsupported("this backend has no fencing tokens".into())))
    }

    /// Called in the background once the hold is a second old, and again after each change of its lease.
    /// The note must end with the hold, and must never be shown for a later one, even with the same token.
    /// No failure of it may harm the hold.
    fn write_note<'a>(&'a self, _claim: &'a Claim, _note: Note<'a>) -> Answer<'a, ()> {
        Eventual::now(Ok(()))
    }

    /// Begun just before a release, or at a detach, if a note may have been written. Nobody waits for it.
    fn remove_note<'a>(&'a self, _claim: &'a Claim) -> Eventual<'a, ()> {
        Eventual::now(())
    }

    /// Attempts to turn this reader into the writer. They fail with [`Error::Lost`] if it is gone.
    fn promoter(&self) -> Result<Box<dyn Contender<()> + '_>> {
        Err(Error::Unsupported("this backend has no readers".into()))
    }

    fn demote<'a>(&'a self, _claim: &'a Claim) -> Answer<'a, bool> {
        Eventual::now(Err(Error::Unsupported("this backend has no readers".into())))
    }

    /// Replaces the key's record. A write that runs after the hold has ended must change nothing that a later holder
    /// has written. False may also mean that the record has a version as high as this one.
    fn write_record<'a>(&'a self, _claim: &'a Claim, _record: NewRecord<'a>) -> Answer<'a, bool> {
        Eventual::now(Err(Error::Unsupported("this backend keeps no results".into())))
    }
}

pub struct Renewal<'a> {
    pub grant: &'a dyn Grant,
    pub claim: Claim,
    pub lease: Lease,
    /// False once the owner has begun to release.
    pub is_wanted: &'a (dyn Fn() -> bool + Sync),
    /// Its token has been given out, so the hold may have passed to another just before the server forgot it.
    pub is_attached: bool,
}

/// A hold taken over by its token.
pub struct Resumed {
    pub grant: Box<dyn Grant>,
    pub mode: Mode,
    /// Certain from the start of the call.
    pub lease: Lease,
}

/// One server, quorum or directory. Making one does no I/O. It outlives requests and forks.
pub trait Backend: Send + Sync {
    fn kind(&self) -> Kind;

    fn lifetime(&self) -> Lifetime;

    /// Names the space of keys, in one spelling and without secrets.
    fn address(&self) -> &str;

    /// How long a refusal that passes is ridden out, where the caller has set no time.
    fn timeout(&self) -> Duration {
        Duration::ZERO
    }

    fn contend(self: Arc<Self>) -> Box<dyn Contender<Box<dyn Grant>>>;

    /// Never disturbs an attempt.
    fn holder<'a>(&'a self, key: &'a Key) -> Answer<'a, Option<Holder>>;

    /// Whether its grants implement [`Grant::write_note`].
    fn keeps_notes(&self) -> bool {
        false
    }

    /// The page at `cursor`, which is empty for the first. It has only what is provably a lock.
    fn list<'a>(&'a self, _pattern: &'a Pattern, _cursor: &'a [u8]) -> Answer<'a, Page> {
        Eventual::now(Err(self.kind().cannot_list()))
    }

    /// The settings that make the server unsafe for locks, as [`Warnings`](super::Warnings) words them.
    fn warnings(&self) -> Eventual<'_, Vec<String>> {
        Eventual::now(Vec::new())
    }

    /// One answer for each renewal, in order.
    fn renew<'a>(&'a self, batch: &'a [Renewal], deadline: Deadline) -> Eventual<'a, Vec<Result<bool>>> {
        let renew = move |one: &'a Renewal| one.grant.renew(one, deadline);
        Eventual::later(join_all(batch.iter().map(renew).collect::<Vec<_>>()))
    }

    /// For each hold, in order: whether it is intact, on a server that is still in the epoch of its grant.
    /// It is called a few times a second for all holds, so it must be cheap.
    fn look<'a>(&'a self, batch: &'a [Renewal], _deadline: Deadline) -> Eventual<'a, Vec<Result<bool>>> {
        Eventual::later(join_all(batch.iter().map(|one| one.grant.verify(&one.claim)).collect::<Vec<_>>()))
    }

    /// Whether holders may still reclaim what the server of `key` has forgotten. Until they have, it may lack a hold
    /// that is alive, or show one that has ended.
    fn is_in_grace<'a>(&'a self, _key: &'a Key) -> Answer<'a, bool> {
        Eventual::now(Ok(false))
    }

    /// True if there was a hold to break.
    fn force_unlock<'a>(&'a self, _key: &'a Key) -> Answer<'a, bool> {
        Eventual::now(Err(self.kind().refusal(Feature::Leases, "forceUnlock()")))
    }

    /// A grant whose release ends whatever its claim's token holds, and tells exactly whether that was
    /// anything. It is made with no request.
    fn grant_for_release(&self) -> Option<Box<dyn Grant>> {
        None
    }

    /// Finds the hold of `token`. Given a successor, swaps its token and lease in, atomically.
    fn resume<'a>(
        self: Arc<Self>,
        _key: &'a Key,
        _token: &'a Token,
        _successor: Option<(&'a Token, Lease)>,
    ) -> Answer<'a, Option<Resumed>> {
        Eventual::now(Err(self.kind().refusal(Feature::Leases, "resume()")))
    }

    /// One request, which takes no lock.
    fn read_record<'a>(&'a self, _query: RecordQuery<'a>) -> Answer<'a, Option<FoundRecord>> {
        Eventual::now(Err(self.kind().refusal(Feature::Records, "once()")))
    }

    /// False if a record may be found for some seconds after the end of its life.
    fn ends_records_on_time(&self) -> bool {
        false
    }
}

/// The error for callers that disagree on `permits`; a plain lock or a reader counts as one.
pub fn permits_differ(key: &Key, wanted: Mode, in_use: u32) -> Error {
    let wanted = if let Mode::Permit(count) = wanted { count } else { 1 };
    Error::Misuse(format!(
        "lock {key} is in use with permits: {in_use}, but this caller has permits: {wanted}"
    ))
}
