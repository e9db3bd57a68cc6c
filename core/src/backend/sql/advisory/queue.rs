//! Getting one mode of a lock: first a try, and then a place in the server's own queue. That place is one
//! blocking statement, which stays under way across the engine's attempts.

use std::time::Duration;

use futures_lite::future::zip;

use super::dialect::Modes;
use super::lock::SessionLock;
use crate::backend::sql::codec::SqlReply;
use crate::backend::{Attempt, Busy, Mode, Owner, Request};
use crate::clock::{ANSWER_GRACE, Deadline, Instant};
use crate::failure::{Cause, Failure, Outcome};
use crate::runtime::{sleep_until, timeout};

/// A blocked session is as silent as a dead server, so a second connection checks on it this often.
const CHECK_EVERY: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    Won,
    /// A try has failed.
    Busy,
    Queued,
    /// Not in the queue. The server may end the next wait at once too, so pause before it.
    Ejected,
    Deadlock,
    /// Queued, but the wait holds up other work on the server. Leave the session, and begin anew.
    InTheWay,
}

pub struct PendingAcquire {
    mode: Mode,
    /// If set, the next `wait` joins the server's queue until then.
    queue_until: Option<Instant>,
    queued: Option<SqlReply>,
    /// The wait has the session to itself, with a short idle limit.
    is_alone: bool,
    check_at: Instant,
    queued_at: Instant,
}

impl PendingAcquire {
    pub fn new(mode: Mode) -> Self {
        Self {
            mode,
            queue_until: None,
            queued: None,
            is_alone: false,
            check_at: Instant::NEVER,
            queued_at: Instant::NEVER,
        }
    }

    pub async fn attempt(&mut self, lock: &SessionLock, request: &Request<'_>) -> Outcome<Progress> {
        let deadline = request.deadline;
        self.queue_until = None;
        let Some(reply) = self.queued.clone() else {
            return self.try_lock(lock, deadline, Progress::Busy).await;
        };
        lock.session.connection.catch_up();
        if !request.will_wait {
            lock.client.unblock(&lock.session, deadline).await?;
        } else if !reply.has_arrived()
            && let Some(progress) = self.check_on_wait(lock, deadline).await?
        {
            return Ok(progress);
        }
        match self.conclude(lock, reply, deadline).await? {
            Progress::Ejected => self.try_lock(lock, deadline, Progress::Ejected).await,
            progress => Ok(progress),
        }
    }

    /// The answer for the engine to an attempt that has not won. With `may_block`, the wait that
    /// follows is the server's.
    pub fn busy<T>(&mut self, progress: Progress, request: &Request, may_block: bool) -> Attempt<T> {
        let will_queue = may_block && progress == Progress::Busy;
        self.queue_until = will_queue.then_some(request.deadline.time());
        let wakes = progress == Progress::Queued || will_queue;
        Attempt::Busy(Busy { wakes, ..Busy::default() })
    }

    pub async fn wait(&mut self, lock: &SessionLock, owner: Owner, until: Instant) -> bool {
        if let Some(ends) = self.queue_until.take().filter(|_| lock.session.belongs_to(owner)) {
            self.queue(lock, ends);
        }
        match &self.queued {
            Some(reply) => timeout(until, reply.arrival()).await.is_some(),
            None => {
                sleep_until(until).await;
                false
            }
        }
    }

    /// Joins the queue only to see whether the server lets this session pass.
    pub async fn queue_briefly(&mut self, lock: &SessionLock, deadline: Deadline) -> Outcome<Progress> {
        let reply = self.queue(lock, Instant::now());
        self.conclude(lock, reply, deadline).await
    }

    /// Leaves the queue, and gives up whatever was granted meanwhile.
    pub async fn abandon(&mut self, lock: &SessionLock) -> Outcome<()> {
        let deadline = Deadline::after(ANSWER_GRACE);
        if self.queued.take().is_some() {
            lock.client.unblock(&lock.session, deadline).await?;
            self.end_wait(lock, deadline).await?;
        }
        if lock.session.connection.is_behind() {
            return Err(Failure::new(Cause::Silent, "an earlier statement has no answer yet"));
        }
        lock.undo(self.mode, Deadline::after(ANSWER_GRACE)).await
    }

    async fn try_lock(
        &self,
        lock: &SessionLock,
        deadline: Deadline,
        otherwise: Progress,
    ) -> Outcome<Progress> {
        if lock.modes().is_none() {
            return Err(Failure::disconnected("the lock has been released meanwhile"));
        }
        lock.set_may_hold(self.mode, true);
        match lock.session.ask(lock.session.dialect.try_lock(&lock.name, self.mode), deadline).await?.flag() {
            Some(true) => Ok(Progress::Won),
            Some(false) => {
                lock.set_may_hold(self.mode, false);
                Ok(otherwise)
            }
            None => {
                lock.session.connection.retire();
                Err(Failure::new(Cause::Demoted, "the server answered a request for a lock with NULL"))
            }
        }
    }

    fn queue(&mut self, lock: &SessionLock, ends: Instant) -> SqlReply {
        self.is_alone = lock.session.lock_count() == 1 && lock.modes() == Some(Modes::default());
        lock.set_may_hold(self.mode, true);
        self.check_at = Instant::after(CHECK_EVERY);
        self.queued_at = Instant::now();
        self.queued.insert(lock.session.block(&lock.name, self.mode, ends, self.is_alone)).clone()
    }

    async fn end_wait(&self, lock: &SessionLock, deadline: Deadline) -> Outcome<()> {
        if self.is_alone { lock.session.restore_idle_limit(deadline).await } else { Ok(()) }
    }

    /// `None` if the server is not running the wait, so that its answer is due.
    async fn check_on_wait(&mut self, lock: &SessionLock, deadline: Deadline) -> Outcome<Option<Progress>> {
        if !self.check_at.has_passed() {
            return Ok(Some(Progress::Queued));
        }
        self.check_at = Instant::after(CHECK_EVERY);
        match lock.client.inspect_wait(&lock.session, deadline).await {
            Ok(Some(row)) if self.is_alone && row.flag(1) == Some(true) => Ok(Some(Progress::InTheWay)),
            Ok(row) => Ok(row.map(|_| Progress::Queued)),
            // A server that refuses a connection is alive.
            Err(failure) if failure.code.is_some() || failure.cause == Cause::RefusedForNow => {
                Ok(Some(Progress::Queued))
            }
            Err(failure) => Err(failure.with_unknown_outcome(true)),
        }
    }

    async fn conclude(
        &mut self,
        lock: &SessionLock,
        reply: SqlReply,
        deadline: Deadline,
    ) -> Outcome<Progress> {
        let session = &lock.session;
        let answer = reply.get_copy(deadline).await?;
        let progress = match answer {
            // The answer may be old: the session could have ended while this process was paused.
            Ok(rows) if rows.flag() == Some(true) => {
                let (restored, is_alive) =
                    zip(self.end_wait(lock, deadline), session.keep_alive(deadline)).await;
                self.queued = None;
                return match restored.and(is_alive)? {
                    true => {
                        let checked = lock.client.check_not_stopping(session, self.queued_at, deadline);
                        checked.await.map(|()| Progress::Won)
                    }
                    false => Err(Failure::disconnected("the session ended during the wait")),
                };
            }
            Err(failure) if session.dialect.is_deadlock(&failure) => Progress::Deadlock,
            _ => Progress::Ejected,
        };
        self.end_wait(lock, deadline).await?;
        self.queued = None;
        // PostgreSQL can grant the lock and report a timeout all the same.
        lock.undo(self.mode, deadline).await.map(|()| progress)
    }
}
