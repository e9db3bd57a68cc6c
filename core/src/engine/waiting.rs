//! The loop of attempts and pauses behind every wait.

use std::time::Duration;

use super::Host;
use super::options::Policy;
use crate::activity;
use crate::backend::{ANSWER_GRACE, Attempt, Busy, Claim, Contender, Request};
use crate::clock::{Instant, Lease, jitter};
use crate::error::{Error, Result};
use crate::sys::Process;

/// Bounds the delay of a signal that arrives just before a sleep begins.
const SLICE: Duration = Duration::from_millis(100);
const FIRST_BACKOFF: Duration = Duration::from_millis(1);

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
pub(super) struct Patience {
    pub wait: Wait,
    pub started: Instant,
    pub deadline: Instant,
    /// The caller set no limit, so a wait that cannot succeed is a bug to report.
    pub open_ended: bool,
}

impl Patience {
    pub fn new(wait: Wait, retry_limit: Option<Duration>, host: &dyn Host) -> Self {
        let started = Instant::now();
        let own_limit = match wait {
            Wait::Try => Duration::ZERO,
            Wait::For(limit) => limit,
            Wait::Unstated => retry_limit.unwrap_or(Duration::MAX),
        };
        let global_limit = if wait == Wait::Unstated { host.max_wait() } else { None };
        let deadline = started + own_limit.min(global_limit.unwrap_or(Duration::MAX));
        Self { wait, started, deadline, open_ended: started + own_limit == Instant::NEVER }
    }

    fn cutoff(&self, now: Instant) -> Instant {
        if self.deadline == self.started { Instant::NEVER } else { self.deadline.max(now + ANSWER_GRACE) }
    }
}

/// What one kind of wait adds to the loop.
pub(super) trait Goal<'a, T> {
    fn contender(&self) -> Result<Box<dyn Contender<T> + 'a>>;

    /// What to ask for in an attempt that starts now.
    fn ask(&self, now: Instant) -> Result<(Claim, Lease)>;

    /// The thread itself is in the way, as an error.
    fn check_not_self_blocked(&self) -> Result<()>;
}

pub(super) struct Won<T> {
    pub prize: T,
    pub claim: Claim,
    pub lease: Lease,
    pub sent: Instant,
}

pub(super) struct Waiting<'a> {
    pub host: &'a dyn Host,
    pub policy: &'a Policy,
    pub patience: Patience,
    pub attempts: u32,
    pub listing: activity::Entry,
    process: Process,
}

impl<'a> Waiting<'a> {
    pub fn new(host: &'a dyn Host, policy: &'a Policy, patience: Patience, listing: activity::Entry) -> Self {
        Self { host, policy, patience, attempts: 0, listing, process: Process::current() }
    }

    /// `None` if the time ran out. By then the contender has left every queue.
    pub fn run<'goal, T>(&mut self, goal: &impl Goal<'goal, T>) -> Result<Option<Won<T>>> {
        let mut contender = goal.contender()?;
        let outcome = self.contend(goal, &mut contender);
        if !self.process.is_current() {
            // A signal handler forked: the place in the queue is the parent's.
            std::mem::forget(contender);
        }
        outcome
    }

    fn contend<'goal, T>(
        &mut self,
        goal: &impl Goal<'goal, T>,
        contender: &mut Box<dyn Contender<T> + 'goal>,
    ) -> Result<Option<Won<T>>> {
        let deadline = self.patience.deadline;
        let mut backoff = FIRST_BACKOFF;
        let mut just_failed = false;
        let mut checked_self = !self.patience.open_ended;
        loop {
            let sent = Instant::now();
            let (claim, lease) = goal.ask(sent)?;
            let pause = (sent < deadline && self.listing.may_wait()).then_some(self.policy.retry_interval);
            self.attempts = self.attempts.saturating_add(1);
            let cutoff = self.patience.cutoff(sent);
            let interrupt = || self.interrupt();
            match contender.attempt(&Request {
                claim: &claim,
                lease,
                cutoff,
                pause,
                interrupt: &interrupt,
            })? {
                Attempt::Granted(prize) => return Ok(Some(Won { prize, claim, lease, sent })),
                Attempt::Unknown(error) => {
                    let too_late = deadline.max(sent + ANSWER_GRACE).has_passed();
                    if just_failed || too_late || claim.token.is_chosen() {
                        return Err(error);
                    }
                    just_failed = true;
                }
                Attempt::Deadlock if self.patience.wait == Wait::Unstated => {
                    let key = &claim.key;
                    return Err(Error::Deadlock(format!(
                        "another reader of lock {key} is promoting too, and each would wait for the other"
                    )));
                }
                Attempt::Deadlock => return Ok(None),
                Attempt::Busy(_) if deadline.has_passed() || !self.listing.wait() => return Ok(None),
                Attempt::Busy(busy) => {
                    just_failed = false;
                    if !std::mem::replace(&mut checked_self, true) {
                        goal.check_not_self_blocked()?;
                    }
                    let until = deadline.min(Instant::after(self.pause(busy, &mut backoff)));
                    self.sleep(until, |slice| contender.wait(slice))?;
                }
            }
        }
    }

    /// Sleeps until `until` or a wake-up, and runs signal handlers meanwhile.
    pub fn sleep(&self, until: Instant, mut wait: impl FnMut(Instant) -> Result<bool>) -> Result<()> {
        loop {
            self.interrupt()?;
            if wait(until.min(Instant::after(SLICE)))? || until.has_passed() {
                return self.interrupt();
            }
        }
    }

    fn interrupt(&self) -> Result<()> {
        self.host.run_signal_handlers()?;
        if self.process.is_current() {
            Ok(())
        } else {
            Err(Error::Misuse(
                "a signal handler forked during this wait, which goes on in the parent only".into(),
            ))
        }
    }

    fn pause(&self, busy: Busy, backoff: &mut Duration) -> Duration {
        let longest = busy.retry_within.filter(|_| busy.others_watch).unwrap_or(self.policy.retry_interval);
        let base = if busy.wakes { longest } else { longest.min(*backoff) };
        *backoff = longest.min(*backoff * 3 / 2);
        let jittered = base.mul_f64(1.0 - jitter() * if busy.wakes { 0.1 } else { 0.5 });
        jittered.min(busy.retry_within.unwrap_or(Duration::MAX))
    }
}
