//! What one try at a key comes to, on either backend.

use std::time::Duration;

use crate::backend::{Attempt, Busy};
use crate::error::{Error, Result};
use crate::key::Key;

pub type Verdict<T> = std::result::Result<T, Refusal>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    /// A release, or the end of a wait or of a process, will wake the waiter.
    Taken,
    /// Nothing will wake the waiter: try again within this time.
    Later(Duration),
    /// The key is in use with this other number of permits.
    PermitsDiffer(u32),
}

impl Refusal {
    /// Another process was in the middle of a step.
    pub const CROWDED: Self = Self::Later(Duration::from_millis(10));

    /// The holder's file was deleted, so its release wakes nobody.
    pub const HELD_IN_DELETED_FILE: Self = Self::Later(Duration::from_millis(25));

    pub fn retry_within(self) -> Option<Duration> {
        if let Self::Later(within) = self { Some(within) } else { None }
    }
}

/// What one try at turning a reader into the writer comes to.
#[derive(Debug, PartialEq, Eq)]
pub enum Promotion {
    Done,
    OtherReaders,
    OtherPromoter,
    Lost,
}

impl Promotion {
    pub fn into_attempt(self, key: &Key, busy: Busy) -> Result<Attempt<()>> {
        match self {
            Self::Done => Ok(Attempt::Granted(())),
            Self::OtherReaders => Ok(Attempt::Busy(busy)),
            Self::OtherPromoter => Ok(Attempt::Deadlock),
            Self::Lost => Err(Error::Lost(format!("lock {key} was lost before it could be promoted"))),
        }
    }
}
