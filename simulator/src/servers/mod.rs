//! The simulated servers. A [`Service`] knows nothing of the world, so it can be held to a real server.

pub mod comparison;
mod memcached;
mod node;
mod real;
mod redis;

pub use node::Node;

use crate::flaws::Flaw;
use crate::plan::Protocol;
use crate::time::Time;

/// The one key that is meant to stay.
pub const EPOCH_MARKER: &[u8] = b"~distlock~epoch";

pub type ClientId = usize;

/// Bytes for clients, in order. A request can cause a message to another client.
pub type Output = Vec<(ClientId, Vec<u8>)>;

/// A holder of a lock, as one server has stored it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Record {
    pub token: Vec<u8>,
    pub is_exclusive: bool,
    /// On the server's clock. `Time::MAX` for a lease without end.
    pub left: Time,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    OutOfMemory,
    TooManyClients,
    /// These three are Redis's alone.
    Loading,
    Busy,
    NoReplicas,
}

/// What the marker of a server's epoch says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Young,
    Restored,
    Settled,
}

impl Phase {
    fn of(marker: &[u8]) -> Option<Self> {
        match marker.split(|byte| *byte == b' ').nth(1)? {
            b"young" => Some(Self::Young),
            b"restored" => Some(Self::Restored),
            b"settled" => Some(Self::Settled),
            _ => None,
        }
    }
}

pub trait Service {
    /// Sets the server's wall clock, for all that follows.
    fn set_time(&mut self, since_1970: Time);

    /// The last words to a new client that is turned away.
    fn turn_away(&self) -> &'static [u8];

    /// Answers the first request in `input`, if it is whole, and returns its length.
    fn serve(&mut self, client: ClientId, input: &[u8], output: &mut Output) -> Option<usize>;

    fn disconnect(&mut self, _client: ClientId) {}

    fn set_refusal(&mut self, refusal: Option<Refusal>);

    /// Begins a new life. It keeps its keys.
    fn restart(&mut self);

    fn flush(&mut self);

    fn save_snapshot(&mut self) {}

    /// Replaces its keys with those of the last snapshot, if it keeps one, and otherwise with none.
    fn load_snapshot(&mut self);

    /// `None` if its marker is missing, or is known to be from before a restart.
    fn phase(&self) -> Option<Phase>;

    /// Every key that has not expired, and whether it will.
    fn keys(&self) -> Vec<(Vec<u8>, bool)>;

    fn remove(&mut self, name: &[u8]);

    /// Reads the stored format of docs/formats.md.
    fn records(&self, lock: &[u8]) -> Vec<Record>;

    /// A request, for the trace.
    fn describe(&self, request: &[u8]) -> String;
}

fn new_service(protocol: Protocol, is_old: bool, flaw: Option<&'static Flaw>) -> Box<dyn Service> {
    match protocol {
        Protocol::Redis => Box::new(redis::Redis::new(is_old, flaw)),
        Protocol::Memcached => Box::new(memcached::Memcached::new(is_old)),
    }
}

fn parse<T: std::str::FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.parse().ok()
}

/// The first line without its end, and what follows it.
fn split_line(input: &[u8]) -> Option<(&[u8], &[u8])> {
    let end = input.iter().position(|byte| *byte == b'\n')?;
    Some((&input[..end - 1], &input[end + 1..]))
}
