//! What the engine needs from the program that it runs in.

use std::sync::Arc;
use std::time::Duration;

use crate::activity::Origin;
use crate::backend::Kind;
use crate::error::Result;
use crate::key::Key;
use crate::runtime::Wakeup;

/// Called on the lock's own thread, with no borrow or mutex held: the program's code may use any
/// lock. When that code throws or exits, return `Error::Interrupted`.
pub trait Host {
    /// Tells the fibers of this thread apart. A number is never reused.
    fn fiber(&self) -> u64;

    /// False also if that is not known.
    fn has_ended(&self, _fiber: u64) -> bool {
        false
    }

    /// Whether the program throws the running call's result away, so that false would go unseen.
    fn discards_result(&self) -> bool {
        false
    }

    /// The limit on a call that states no `wait`.
    fn max_wait(&self) -> Option<Duration>;

    /// The limit on a wait that has no other at all.
    fn time_limit(&self) -> Option<Duration> {
        None
    }

    fn run_signal_handlers(&self) -> Result<()>;

    /// Whether a wait may now let other fibers of this thread run.
    fn can_suspend(&self) -> bool {
        false
    }

    /// Returns once the wake-up's descriptor is readable or `longest` has passed. Earlier is harmless.
    fn suspend(&self, _wakeup: &Arc<Wakeup>, _longest: Duration) -> Result<()> {
        Ok(())
    }

    /// For locks that watch their holds. Without one, nothing is watched.
    fn interrupt(&self) -> Option<Arc<dyn Interrupt>> {
        None
    }

    fn notify(&self, event: &Event) -> Result<()>;

    /// A wait for the lock with this [`identity`](super::Lock::identity) ran out.
    fn timed_out(&self, lock: usize) -> Result<()>;

    fn warn(&self, message: &str);

    /// Where the program made the running call. It runs none of the program's code.
    fn origin(&self) -> Option<Origin<'_>> {
        None
    }
}

/// Makes a thread look for lost holds. Any thread may raise it, even after its own thread has ended.
pub trait Interrupt: Send + Sync {
    fn raise(&self);
}

/// In the order of [`crate::activity::EVENTS`], which is stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EventKind {
    Acquired,
    Busy,
    Timeout,
    Released,
    Lost,
    Error,
    Shed,
}

impl EventKind {
    pub const ALL: [Self; 7] =
        [Self::Acquired, Self::Busy, Self::Timeout, Self::Released, Self::Lost, Self::Error, Self::Shed];

    pub fn name(self) -> &'static str {
        crate::activity::EVENTS[self as usize]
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
    /// What failed, for `Error` and `Lost`.
    pub message: Option<&'a str>,
}
