//! How long a caller waits.

use std::time::Duration;

use super::Host;
use crate::clock::{Deadline, Instant};
use crate::error::{Error, Result};

/// How long the caller asked to wait.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    /// One attempt, which is no wait and so cannot time out.
    Try,
    For(Duration),
    /// No `wait` given: the call succeeds or fails, and never answers "busy".
    Unstated,
}

impl Wait {
    pub fn from_seconds(seconds: Option<f64>) -> Result<Self> {
        match seconds {
            None => Ok(Self::Unstated),
            Some(seconds) if seconds >= 0.0 => {
                Ok(Self::For(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)))
            }
            Some(_) => Err(Error::invalid("wait", "must be 0 or more seconds")),
        }
    }
}

/// A wait, fixed in time.
#[derive(Debug, Clone, Copy)]
pub(super) struct WaitLimit {
    pub wait: Wait,
    pub started: Instant,
    pub deadline: Instant,
    /// The caller set no limit, so a wait that cannot succeed is a bug to report.
    pub open_ended: bool,
}

impl WaitLimit {
    pub fn new(wait: Wait, retry_limit: Option<Duration>, host: &dyn Host) -> Self {
        let started = Instant::now();
        let own_limit = match wait {
            Wait::Try => Duration::ZERO,
            Wait::For(limit) => limit,
            Wait::Unstated => retry_limit.unwrap_or(Duration::MAX),
        };
        let global_limit = match (wait, retry_limit) {
            (Wait::Unstated, None) => host.max_wait().or_else(|| host.time_limit()),
            (Wait::Unstated, Some(_)) => host.max_wait(),
            _ => None,
        };
        let deadline = started + own_limit.min(global_limit.unwrap_or(Duration::MAX));
        Self { wait, started, deadline, open_ended: started + own_limit == Instant::NEVER }
    }

    /// A single attempt gets the server's whole timeout.
    pub fn for_requests(&self) -> Deadline {
        if self.is_one_attempt() { Deadline::NONE } else { Deadline::with_grace(self.deadline) }
    }

    pub fn is_one_attempt(&self) -> bool {
        self.deadline == self.started
    }
}
