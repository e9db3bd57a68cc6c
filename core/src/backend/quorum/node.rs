//! What a quorum asks of one server.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use bytes::BytesMut;

use crate::backend::{Expiry, Holder, Mode};
use crate::clock::{Instant, Lease};
use crate::key::Key;
use crate::net::{Address, Interest, Ready, Transport};
use crate::token::Token;

#[derive(Debug, Clone)]
pub struct Op {
    pub key: Key,
    /// Empty where the verb concerns no hold of ours.
    pub token: Token,
    pub mode: Mode,
    pub verb: Verb,
}

/// Each is atomic on its node, and all but `Add`, `Inspect` and `Break` check the owner.
#[derive(Debug, Clone)]
pub enum Verb {
    /// Takes a free key exclusively, whoever waits: `Yes` or `Busy`.
    Add(Lease),
    /// Takes the key in turn, or claims a grant made to the place's ticket: `Yes`, `Busy` or `Permits`.
    Acquire(Lease, Option<Place>),
    /// Gives a partial win back to the waiters ahead of this place, and waits there again.
    Yield(Place),
    /// Reader to writer, with at least this lease: `Yes`, `No`, `Busy` or `Rival`.
    Promote(Lease, Option<Place>),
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
}

/// A waiter's place in a node's queue. Only nodes with [`Node::listener`] see one.
#[derive(Debug, Clone)]
pub struct Place {
    /// Stands for the waiter. It is never a hold's token, so a grant to it is only an offer.
    pub ticket: Token,
    /// Lower goes first. Without one, the node goes by arrival.
    pub rank: Option<u64>,
    /// How long the place lasts unrefreshed. `None` leaves the queue.
    pub life: Option<Duration>,
    /// Where to announce a grant; empty for a waiter that polls.
    pub channel: Vec<u8>,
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

/// What follows from one frame.
pub enum Step {
    Done(Reply),
    /// The server refused, and changed nothing.
    Refused(String),
    /// More frames answer the same request.
    More,
    /// Send the next request on this connection.
    Continue,
    /// Send it to this other server.
    Redirect(Address),
    /// Refused for now: route it anew after a short pause.
    Later(String),
    /// This is no longer the server to ask. Drop the connection and route anew.
    Demoted(String),
    /// The request ran, but does not count, and the server is suspect.
    Unconfirmed(String),
}

pub trait Node: Send + Sync + Sized + 'static {
    /// How far one operation has come.
    type Progress: Default + Send;
    /// What holds for one connection.
    type Memory: Default + Send;
    type Frame;

    /// Whether a release, once written, runs with no further help.
    const RELEASES_IN_ONE_REQUEST: bool;
    const LONGEST_LEASE: Duration;

    /// For messages; it has no secret.
    fn name(&self) -> &str;

    /// Equal for two spellings of one server.
    fn identity(&self) -> String;

    fn transport(&self) -> &Transport;

    /// May ask other servers, until `cutoff`. A node that does cannot share a quorum.
    fn route(&self, key: &Key, cutoff: Instant) -> Result<Address, String>;

    /// True if `route` may now give another answer.
    fn forget_route(&self) -> bool {
        false
    }

    /// Writes what a new connection must say first, and returns the number of replies to it.
    /// It may block to read a password file.
    fn greet(&self, out: &mut Vec<u8>) -> io::Result<usize>;

    fn check_greeting(&self, frame: Self::Frame) -> io::Result<()>;

    /// Like `greet`, but asks what the server can do. It follows the greeting on a connection for operations.
    fn probe(&self, out: &mut Vec<u8>) -> usize;

    fn check_probe(&self, memory: &mut Self::Memory, frame: Self::Frame) -> io::Result<()>;

    /// Whether to connect again without the probe if the other end closes on it, as twemproxy does.
    fn may_skip_probe(&self) -> bool {
        false
    }

    /// Removes the first frame from `inbox`, if it is whole.
    fn parse(memory: &mut Self::Memory, inbox: &mut BytesMut) -> io::Result<Option<Self::Frame>>;

    fn send(
        &self,
        op: &Op,
        progress: &mut Self::Progress,
        memory: &mut Self::Memory,
        out: &mut Vec<u8>,
    ) -> io::Result<()>;

    /// An error means that the connection is out of step.
    fn receive(
        &self,
        op: &Op,
        progress: &mut Self::Progress,
        memory: &mut Self::Memory,
        frame: Self::Frame,
    ) -> io::Result<Step>;

    /// A node that has one also has queues, readers and fences.
    fn listener(self: &Arc<Self>) -> Option<Box<dyn Listener>> {
        None
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hearing {
    Subscribing,
    Listening,
    /// The waiter must poll this node.
    Deaf,
}

/// Hears of one node's grants for one key at a time.
pub trait Listener: Send {
    /// Begins to subscribe, unless it already listens for `key`.
    fn listen(&mut self, key: &Key, cutoff: Instant);

    fn hearing(&self) -> Hearing;

    /// For [`Place::channel`].
    fn channel(&self) -> Vec<u8>;

    fn interest(&self) -> Option<Interest<'_>>;

    /// True if it is time for an attempt: `ticket` was called, or the subscription broke.
    fn advance(&mut self, ready: &Ready, ticket: &Token) -> bool;
}

/// Any bytes give the same frames, and no panic, wherever the network cuts them.
#[cfg(test)]
pub fn assert_parses_in_any_pieces<N: Node<Frame: PartialEq + std::fmt::Debug>>(
    bytes: &[u8],
    piece: usize,
) -> Vec<N::Frame> {
    let parse = |piece| {
        let (mut memory, mut inbox, mut frames) = (N::Memory::default(), BytesMut::new(), Vec::new());
        for chunk in bytes.chunks(piece) {
            inbox.extend_from_slice(chunk);
            loop {
                match N::parse(&mut memory, &mut inbox) {
                    Ok(Some(frame)) => frames.push(frame),
                    Ok(None) => break,
                    Err(_) => return frames,
                }
            }
        }
        frames
    };
    let whole = parse(bytes.len().max(1));
    assert_eq!(parse(piece), whole);
    whole
}
