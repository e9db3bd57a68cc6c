//! A lock that its session has, and a reader's promotion.

use super::lock::SessionLock;
use super::queue::{PendingAcquire, Progress};
use crate::backend::sql::codec::Rows;
use crate::backend::sql::records;
use crate::backend::{
    Answer, Attempt, Busy, Claim, Contender, Feature, Grant, Mode, NewRecord, Owner, Renewal, Request,
};
use crate::clock::{Deadline, Instant};
use crate::error::{Error, Result};
use crate::failure::{Cause, Failure, Outcome};
use crate::runtime::{Eventual, sleep_until};

impl SessionLock {
    fn answer<'a, T: Default>(
        &'a self,
        outcome: impl Future<Output = Outcome<T>> + Send + 'a,
    ) -> Answer<'a, T> {
        Eventual::later(async {
            let outcome = outcome.await.or_else(|failure| self.session.unless_ended(failure));
            outcome.map_err(|failure| self.client.error(failure))
        })
    }

    fn refusal<T>(&self, feature: Feature, what: &str) -> Answer<'_, T> {
        Eventual::now(Err(self.client.kind.refusal(feature, what)))
    }

    async fn is_alive(&self) -> Outcome<bool> {
        self.client.unblock(&self.session, Deadline::NONE).await?;
        self.session.keep_alive(Deadline::NONE).await
    }

    /// Drawing a fence commits, which would unpin the session, and could stall its other holds while a standby is
    /// away. In those cases another session draws it.
    async fn draw_fence(&self, sql: String) -> Outcome<Option<u64>> {
        let number = |found: Rows| found.rows.last().and_then(|row| row.number(0));
        let is_pinned = self.session.dialect.pinning().is_some();
        if is_pinned || self.session.lock_count() > 1 {
            match self.client.ask_aside(&sql, Deadline::NONE).await {
                // The server may have no connection to spare.
                Err(failure) if !is_pinned && !failure.is_of_connection() => (),
                // A hold that is alive after the number was drawn was alive while it was drawn.
                found => return if self.is_alive().await? { found.map(number) } else { Ok(None) },
            }
        }
        self.ask(&sql).await.map(number)
    }
}

impl Grant for SessionLock {
    fn verify<'a>(&'a self, _: &'a Claim) -> Answer<'a, bool> {
        let lock = self.latest();
        lock.answer(lock.is_alive())
    }

    fn reclaim<'a>(&'a self, request: &'a Renewal, deadline: Deadline) -> Answer<'a, bool> {
        Eventual::later(async move {
            self.take_again(request, deadline).await.map_err(|failure| self.client.error(failure))
        })
    }

    fn release<'a>(&'a self, _: &'a Claim, deadline: Deadline) -> Answer<'a, bool> {
        // The lock has left its session, so no second try could tell more.
        let as_final = |failure: Failure| failure.with_cause(Cause::Other).with_unknown_outcome(false);
        Eventual::later(async move {
            self.latest().leave(deadline).await.map_err(|failure| self.client.error(as_final(failure)))
        })
    }

    fn fence<'a>(&'a self, _: &'a Claim) -> Answer<'a, Option<u64>> {
        let lock = self.latest();
        match lock.session.dialect.next_fence() {
            Some(sql) => lock.answer(lock.draw_fence(sql)),
            None => self.refusal(Feature::Fence, "fence()"),
        }
    }

    fn promoter(&self) -> Result<Box<dyn Contender<()> + '_>> {
        Ok(Box::new(Promoter { lock: self.latest(), pending: None, has_waited: false }))
    }

    fn demote<'a>(&'a self, _: &'a Claim) -> Answer<'a, bool> {
        let lock = self.latest();
        let Some(sql) = lock.session.dialect.demote(&lock.name, lock.modes().unwrap_or_default()) else {
            return self.refusal(Feature::Readers, "demote()");
        };
        lock.answer(async move {
            lock.set_may_hold(Mode::Shared, true);
            let demoted = lock.ask(&sql).await?;
            lock.set_may_hold(Mode::Exclusive, false);
            Ok(demoted.flag() == Some(true))
        })
    }

    fn write_record<'a>(&'a self, claim: &'a Claim, record: NewRecord<'a>) -> Answer<'a, bool> {
        let lock = self.latest();
        // A pinned session is in a transaction that never commits.
        let ask = move |sql: String, deadline| async move {
            match lock.session.dialect.pinning() {
                Some(_) => lock.client.ask_aside(&sql, deadline).await,
                None => lock.ask(&sql).await,
            }
        };
        lock.answer(async move {
            let (sql, is_held) = (lock.client.database.records()?, lock.session.dialect.is_alive());
            records::write(&*sql, &claim.key, record, &is_held, ask).await
        })
    }
}

/// Waits on the reader's own session, which the server puts ahead of every queued writer.
struct Promoter<'a> {
    lock: &'a SessionLock,
    /// `None` before the first attempt, and once the promotion is the engine's.
    pending: Option<(PendingAcquire, Owner)>,
    has_waited: bool,
}

impl Promoter<'_> {
    async fn advance(&mut self, request: &Request<'_>) -> Outcome<Attempt<()>> {
        if self.lock.successor.get().is_some() {
            (self.lock, self.pending) = (self.lock.latest(), None);
        }
        let lock = self.lock;
        if self.pending.is_none() {
            lock.client.unblock(&lock.session, request.deadline).await?;
            // Other readers may not have reclaimed yet.
            if lock.session.is_in_grace(request.deadline).await? {
                lock.client.end_grace_if_due(&lock.session, request.deadline).await?;
                return Ok(Attempt::InGrace);
            }
        }
        let (pending, _) = self.pending.get_or_insert((PendingAcquire::new(Mode::Exclusive), request.owner));
        let mut progress = pending.attempt(lock, request).await?;
        let may_block = request.will_wait && lock.session.belongs_to(request.owner);
        // A try fails behind queued writers, who in fact wait for this reader.
        if progress == Progress::Busy && !may_block && lock.modes().is_some() {
            progress = pending.queue_briefly(lock, request.deadline).await?;
        }
        Ok(match progress {
            Progress::Won => {
                self.pending = None;
                Attempt::Granted(())
            }
            Progress::Deadlock => Attempt::Deadlock,
            progress => pending.busy(progress, request, may_block),
        })
    }

    fn give_up(&mut self) {
        if self.pending.take().is_some() {
            self.lock.post_undo(Mode::Exclusive);
        }
    }
}

impl Contender<()> for Promoter<'_> {
    fn attempt<'a>(&'a mut self, request: &'a Request) -> Answer<'a, Attempt<()>> {
        Eventual::later(async {
            let outcome = self.advance(request).await.inspect_err(|_| self.give_up());
            // A signal handler or another Fiber may have unlocked it.
            let is_unlocked = self.lock.modes().is_none();
            let has_ended = self.lock.session.connection.failure().is_some();
            if has_ended && !is_unlocked && self.has_waited {
                // The background thread reclaims the hold, or ends this wait by finding it lost.
                self.pending = None;
                return Ok(Attempt::Busy(Busy::default()));
            }
            if has_ended || is_unlocked {
                return Err(Error::Lost(format!("lock {} was lost with its session", request.claim.key)));
            }
            outcome.map_err(|failure| self.lock.client.error(failure))
        })
    }

    fn wait(&mut self, until: Instant) -> Answer<'_, bool> {
        self.has_waited = true;
        Eventual::later(async move {
            match &mut self.pending {
                Some((pending, owner)) if self.lock.modes().is_some() => {
                    Ok(pending.wait(self.lock, *owner, until).await)
                }
                Some(_) => Ok(true),
                None => {
                    sleep_until(until).await;
                    Ok(false)
                }
            }
        })
    }

    fn leave(&mut self) -> Eventual<'_, ()> {
        Eventual::later(async {
            if let Some((pending, _)) = self.pending.as_mut().filter(|_| self.lock.modes().is_some()) {
                let _ = pending.abandon(self.lock).await;
            }
        })
    }
}

impl Drop for Promoter<'_> {
    fn drop(&mut self) {
        self.give_up();
    }
}
