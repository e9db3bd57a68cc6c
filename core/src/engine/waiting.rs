//! The loop of attempts and pauses behind every wait.

use std::time::Duration;

use super::Host;
use super::fiber_queue::Turn;
use super::grace::Grace;
use super::options::Policy;
use super::sleep::{LONGEST_SUSPENSION, run_signal_handlers, sleep_through};
use super::wait_limit::{Wait, WaitLimit};
use crate::activity;
use crate::backend::{Answer, Attempt, Backend, Busy, Claim, Contender, Owner, Request};
use crate::clock::{ANSWER_GRACE, Instant, Lease, jitter};
use crate::error::{Error, Result};
use crate::failure::{Cause, Failure};
use crate::net::{Backoff, Repeat, Retry};
use crate::runtime::{Eventual, sleep_until, timeout};
use crate::sys::{Kept, Process};

const FIRST_BACKOFF: Duration = Duration::from_millis(1);
/// How long a wait with no earlier end rides out a server's refusals, before it calls them an outage.
const LONGEST_REFUSAL: Duration = Duration::from_secs(10);

/// How long a wait with no end rides out an outage.
const LONGEST_OUTAGE: Duration = Duration::from_secs(30);

/// The failures in a row of a server that has answered this wait before, and so may only be restarting.
#[derive(Default)]
struct Outage(Option<(Instant, Backoff)>);

impl Outage {
    /// `None` if the failure ends the wait.
    fn pause_after(&mut self, failure: &Failure, claim: &Claim, deadline: Instant) -> Option<Duration> {
        use Cause::*;
        let end = if deadline == Instant::NEVER { Instant::after(LONGEST_OUTAGE) } else { deadline };
        let (end, backoff) = self.0.get_or_insert((end, Backoff::up_to(Duration::from_millis(100))));
        let may_pass = matches!(failure.cause, Unreachable | Disconnected | Silent | RefusedForNow | Demoted);
        let may_pass = may_pass && !flaw!("impatient-waiter");
        let may_repeat = !(failure.may_have_run && claim.token.is_chosen());
        (may_pass && may_repeat && !end.has_passed()).then(|| backoff.next_pause().min(end.left()))
    }
}

/// What one kind of wait adds to the loop.
pub(super) trait Goal<T> {
    /// What to ask for in an attempt that starts now.
    fn ask(&self, now: Instant) -> Result<(Claim, Lease)>;

    /// The caller itself is in the way, as an error.
    fn check_not_self_blocked(&self, host: &dyn Host) -> Result<()>;

    /// For a grant that came after the wait was interrupted.
    fn give_back(&self, prize: T, claim: &Claim) {
        Self::discard(prize, claim);
    }

    /// The same when the request has ended, and with it every hold that there was before the wait.
    fn discard(_prize: T, _claim: &Claim) {}
}

/// An unknown outcome cannot be undone under a chosen token, so such an attempt always runs to its end.
struct UnderWay<'a, T> {
    answer: Answer<'a, Attempt<T>>,
    claim: &'a Claim,
    discard: fn(T, &Claim),
}

impl<T> UnderWay<'_, T> {
    /// Gives what an unanswered attempt has won, if dropping it would not give that back.
    fn abandon(&mut self) -> Option<T> {
        let answer = std::mem::replace(&mut self.answer, Eventual::Now(None));
        let must_finish = self.claim.token.is_chosen() && matches!(answer, Eventual::Later(_));
        match must_finish.then(|| answer.wait()) {
            Some(Ok(Attempt::Granted(prize))) => Some(prize),
            _ => None,
        }
    }
}

/// It is still unanswered only if its fiber's stack was thrown away.
impl<T> Drop for UnderWay<'_, T> {
    fn drop(&mut self) {
        if let Some(prize) = self.abandon() {
            (self.discard)(prize, self.claim);
        }
    }
}

pub(super) struct Won<T> {
    pub prize: T,
    pub claim: Claim,
    pub lease: Lease,
    pub sent: Instant,
}

pub(super) struct Waiting<'a> {
    pub host: &'a dyn Host,
    pub limit: WaitLimit,
    /// Asked of the host once, since that takes several look-ups.
    pub fiber: u64,
    pub attempts: u32,
    pub activity: activity::AcquireEntry,
    policy: &'a Policy,
    backend: &'a dyn Backend,
    turn: Option<Turn>,
    process: Process,
    /// Whether its stack may be thrown away, so that what it has asked of the backend must be [`Kept`].
    may_suspend: bool,
}

impl<'a> Waiting<'a> {
    pub fn new(
        host: &'a dyn Host,
        policy: &'a Policy,
        backend: &'a dyn Backend,
        limit: WaitLimit,
        fiber: u64,
        activity: activity::AcquireEntry,
    ) -> Self {
        Self {
            host,
            policy,
            backend,
            limit,
            fiber,
            attempts: 0,
            activity,
            turn: None,
            process: Process::current(),
            may_suspend: false,
        }
    }

    /// False if `until` comes first. The turn lasts for the rest of the wait.
    pub fn await_turn(&mut self, turn: Turn, until: Instant) -> Result<bool> {
        while !turn.has_come() {
            if until.has_passed() {
                return Ok(false);
            }
            // Spread out, so that many fibers do not all run in one tick of the event loop.
            let next_look = until.min(Instant::after(LONGEST_SUSPENSION.mul_f64(1.0 - jitter() / 2.0)));
            self.sleep(Eventual::later(timeout(next_look, turn.signal().filled())))?;
            turn.skip_stale();
        }
        self.turn = Some(turn);
        Ok(true)
    }

    /// `None` if the time ran out. By then the contender has left every queue.
    pub fn run<'b, T>(
        &mut self,
        goal: &impl Goal<T>,
        contender: Box<dyn Contender<T> + 'b>,
        may_suspend: bool,
    ) -> Result<Option<Won<T>>> {
        self.may_suspend = may_suspend;
        let mut contender = self.keep(contender);
        let mut outcome = self.contend(goal, &mut **contender);
        if self.process.is_current() {
            match outcome {
                Ok(Some(_)) => (),
                // The program's code must not run while its exception is under way.
                Err(_) => contender.leave().wait(),
                Ok(None) => outcome = self.sleep_on_backend(contender.leave()).map(|()| None),
            }
        }
        if !self.process.is_current() {
            // The place in the queue is the parent's.
            std::mem::forget(contender);
        }
        outcome
    }

    pub fn sleep<T>(&self, mut work: Eventual<T>) -> Result<T> {
        sleep_through(self.host, &mut work, || self.note_running())
    }

    fn sleep_on_backend<T>(&self, work: Eventual<T>) -> Result<T> {
        sleep_through(self.host, &mut self.keep(work), || self.note_running())
    }

    fn keep<T>(&self, value: T) -> Kept<T> {
        Kept::new(value, self.may_suspend)
    }

    pub fn step_aside(&self) {
        self.turn.as_ref().inspect(|turn| turn.step_aside());
    }

    fn note_running(&self) {
        self.turn.as_ref().inspect(|turn| turn.note_running());
    }

    fn contend<T>(
        &mut self,
        goal: &impl Goal<T>,
        contender: &mut dyn Contender<T>,
    ) -> Result<Option<Won<T>>> {
        let deadline = self.limit.deadline;
        let owner = Owner { thread: thread_id(), fiber: self.fiber };
        let machine = self.policy.publisher.as_ref().map_or(0, |publisher| publisher.machine);
        let (mut backoff, mut retry) = (FIRST_BACKOFF, None);
        let (mut outage, mut grace) = (None::<Outage>, Grace::default());
        let mut checked_self = !self.limit.open_ended;
        loop {
            let sent = Instant::now();
            let (claim, lease) = goal.ask(sent)?;
            let claim = self.keep(claim);
            let will_wait = sent < deadline && self.activity.may_wait();
            self.attempts = self.attempts.saturating_add(1);
            let request = Request {
                claim: &claim,
                lease,
                deadline: self.limit.for_requests(),
                will_wait,
                owner,
                machine,
            };
            let outcome = self.attempt(goal, contender, &self.keep(request))?;
            match outcome {
                Ok(Attempt::Granted(prize)) => {
                    let mut won = Won { prize, claim: claim.into_inner(), lease, sent };
                    if let Some(granted) = contender.granted_as(lease) {
                        (won.claim.token, won.lease) = granted;
                    }
                    return Ok(Some(won));
                }
                Ok(Attempt::InGrace) => {
                    self.attempts -= 1;
                    outage = Some(Outage::default());
                    self.sleep(Eventual::later(sleep_until(grace.next_look(self.backend)?)))?;
                }
                Ok(Attempt::Deadlock) if self.limit.wait == Wait::Unstated => {
                    let key = &claim.key;
                    return Err(Error::Deadlock(format!(
                        "another reader of lock {key} is promoting too, and each would wait for the other"
                    )));
                }
                Ok(Attempt::Deadlock | Attempt::Needless) => return Ok(None),
                Ok(Attempt::Busy(_)) if deadline.has_passed() || !self.activity.wait() => return Ok(None),
                Ok(Attempt::Busy(busy)) => {
                    retry.as_mut().map(Retry::note_answer);
                    (outage, grace) = (Some(Outage::default()), Grace::default());
                    if !std::mem::replace(&mut checked_self, true) {
                        goal.check_not_self_blocked(self.host)?;
                    }
                    let until = deadline.min(Instant::after(self.pause(busy, &mut backoff)));
                    self.sleep_on_backend(contender.wait(until))??;
                    // A signal that came with the wake-up goes before the next attempt.
                    run_signal_handlers(self.host, self.process)?;
                }
                Err(Error::Backend(failure)) => {
                    let is_in_time = !deadline.max(sent + ANSWER_GRACE).has_passed();
                    let repeat = if is_in_time && !claim.token.is_chosen() {
                        Repeat::Allowed
                    } else {
                        Repeat::Forbidden
                    };
                    let pause = retry
                        .get_or_insert_with(|| Retry::new(self.ride_out()))
                        .pause_after(&failure, repeat)
                        .or_else(|| outage.as_mut()?.pause_after(&failure, &claim, deadline));
                    let Some(pause) = pause.filter(|_| self.may_go_on()) else {
                        return Err(Error::Backend(failure));
                    };
                    // A request that changed nothing was no attempt.
                    self.attempts -= u32::from(!failure.may_have_run);
                    self.sleep(Eventual::later(sleep_until(Instant::after(pause))))?;
                }
                Err(other) => return Err(other),
            }
        }
    }

    /// The outer error is the host's.
    fn attempt<T, G: Goal<T>>(
        &self,
        goal: &G,
        contender: &mut dyn Contender<T>,
        request: &Request,
    ) -> Result<Result<Attempt<T>>> {
        let (answer, claim) = (contender.attempt(request), request.claim);
        let mut attempt = self.keep(UnderWay { answer, claim, discard: G::discard });
        let outcome = sleep_through(self.host, &mut attempt.answer, || self.note_running());
        if outcome.is_ok() {
            attempt.answer = Eventual::Now(None);
        } else if let Some(prize) = attempt.abandon() {
            goal.give_back(prize, claim);
        }
        outcome
    }

    fn ride_out(&self) -> Duration {
        let timeout = self.backend.timeout();
        if self.limit.is_one_attempt() { timeout } else { timeout.max(LONGEST_REFUSAL) }
    }

    fn may_go_on(&self) -> bool {
        self.limit.is_one_attempt() || !(self.limit.deadline + ANSWER_GRACE).has_passed()
    }

    fn pause(&self, busy: Busy, backoff: &mut Duration) -> Duration {
        let longest = busy.retry_within.filter(|_| busy.others_watch).unwrap_or(self.policy.retry_interval);
        let base = if busy.wakes { longest } else { longest.min(*backoff) };
        *backoff = longest.min(*backoff * 3 / 2);
        let jittered = base.mul_f64(1.0 - jitter() * if busy.wakes { 0.1 } else { 0.5 });
        jittered.min(busy.retry_within.unwrap_or(Duration::MAX))
    }
}

/// Unique among the threads that are running.
fn thread_id() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| std::ptr::from_ref(mark).addr())
}
