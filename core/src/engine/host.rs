//! What the engine needs from the program that it runs in.

use std::time::Duration;

use super::Lock;
use crate::backend::Kind;
use crate::error::Result;
use crate::key::Key;

/// Called on the lock's own thread, with no borrow or mutex held: the program's code may use any
/// lock. When that code throws or exits, return `Error::Interrupted`.
pub trait Host {
    /// Tells the fibers of this thread apart. A number is never reused.
    fn fiber(&self) -> u64;

    /// The limit on a wait that has no other.
    fn max_wait(&self) -> Option<Duration>;

    fn run_signal_handlers(&self) -> Result<()>;

    fn notify(&self, event: &Event) -> Result<()>;

    /// A wait for `lock` ran out.
    fn timed_out(&self, lock: &Lock) -> Result<()>;

    fn warn(&self, message: &str);
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EventKind {
    Acquired,
    Busy,
    Timeout,
    Released,
    Lost,
    Error,
}

impl EventKind {
    pub const ALL: [Self; 6] =
        [Self::Acquired, Self::Busy, Self::Timeout, Self::Released, Self::Lost, Self::Error];

    pub fn name(self) -> &'static str {
        match self {
            Self::Acquired => "acquired",
            Self::Busy => "busy",
            Self::Timeout => "timeout",
            Self::Released => "released",
            Self::Lost => "lost",
            Self::Error => "error",
        }
    }
}

#[derive(Debug)]
pub struct Event<'a> {
    pub kind: EventKind,
    pub key: &'a Key,
    pub backend: Kind,
    /// `waited` and `attempts` describe the latest acquire.
    pub waited: Duration,
    pub attempts: u32,
    /// How long the hold has lasted; zero without one.
    pub held: Duration,
}
