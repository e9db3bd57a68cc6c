//! The operations of a quorum, and their replies.

use std::sync::Arc;
use std::time::Duration;

use crate::backend::{Claim, Expiry, Holder, Mode};
use crate::clock::Lease;
use crate::key::Key;
use crate::net::Listener;
use crate::token::Token;

#[derive(Clone)]
pub struct Op {
    pub key: Key,
    /// Empty where the verb concerns no hold of ours.
    pub token: Token,
    pub mode: Mode,
    pub verb: Verb,
}

/// Each is atomic on its node, and all but `Add`, `Inspect` and `Break` check the owner. Only a node
/// that has queues sees `Acquire`, `Yield`, `Promote`, `Demote` and `Fence`.
#[derive(Clone)]
pub enum Verb {
    /// Takes a free key exclusively, whoever waits: `Yes` or `Busy`.
    Add(Lease),
    /// Takes the key in turn, or claims a grant made to the entry's ticket: `Yes`, `Busy` or `Permits`.
    Acquire(Lease, Option<QueueEntry>),
    /// Gives a partial win back to the waiters ahead of this entry, and waits there again.
    Yield(QueueEntry),
    /// Reader to writer, with at least this lease: `Yes`, `No`, `Busy` or `Rival`.
    Promote(Lease, Option<QueueEntry>),
    Demote,
    /// Frees the token's hold, and whatever this ticket has or waits for: `Yes` if the token held.
    Release(Option<Token>),
    /// `Yes` if the token holds the key in at least this mode. `Extend` checks the same first.
    Verify,
    Extend(Expiry),
    /// Looks for the token's hold, and may give it, with its expiry, to a successor: `Found` or `No`.
    Find(Option<Token>),
    /// Issues the next fencing token, or raises the counter to the one given: `Fence` or `No`.
    Fence(Option<u64>),
    /// `Holder`, or `No` if the key is free.
    Inspect,
    /// `Yes`, `No` if the key is free, or `Holder` if it has something that is no lock.
    Break,
    /// The hold's age and its note's text: `Yes` or `No`. Only for a node that keeps notes, as is the next.
    WriteNote(Duration, Arc<[u8]>),
    /// Removes the token's note, or one that describes no hold: `Yes`.
    RemoveNote,
}

/// A waiter in a node's queue.
#[derive(Clone)]
pub struct QueueEntry {
    /// Stands for the waiter. It is never a hold's token, so a grant to it is only an offer.
    pub ticket: Token,
    /// Lower goes first. Without one, the node goes by arrival.
    pub rank: Option<u64>,
    /// How long the entry lasts unrefreshed. `None` leaves the queue.
    pub life: Option<Duration>,
    /// The node attaches it to a connection if it can announce the grant. Otherwise the waiter polls.
    pub listener: Arc<Listener>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reply {
    Yes,
    No,
    Busy {
        lease_ends_in: Option<Duration>,
        /// Others are ahead in the queue, and look often enough for all.
        is_far_back: bool,
    },
    /// The key is in use with this other number of permits.
    Permits(u32),
    /// Another reader is promoting, and began first.
    Rival,
    Found(Mode, Lease),
    Fence(u64),
    Holder(Holder),
}

impl Reply {
    /// Busy, and nothing more is known.
    pub const TAKEN: Self = Self::Busy { lease_ends_in: None, is_far_back: false };
}

impl Op {
    pub(super) fn on(claim: &Claim, verb: Verb) -> Self {
        Self { key: claim.key.clone(), token: claim.token.clone(), mode: claim.mode, verb }
    }

    pub(super) fn on_key(key: &Key, verb: Verb) -> Self {
        Self { key: key.clone(), token: Token::default(), mode: Mode::Exclusive, verb }
    }

    pub fn queue_entry(&self) -> Option<&QueueEntry> {
        match &self.verb {
            Verb::Acquire(_, entry) | Verb::Promote(_, entry) => entry.as_ref(),
            Verb::Yield(entry) => Some(entry),
            _ => None,
        }
    }
}
