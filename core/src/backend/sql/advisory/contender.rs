//! The contender for a new hold.

use std::sync::Arc;

use super::client::Client;
use super::lock::SessionLock;
use super::queue::{PendingAcquire, Progress};
use crate::backend::{Answer, Attempt, Busy, Contender, Grant, Request};
use crate::clock::{ANSWER_GRACE, Deadline, Instant};
use crate::failure::{Cause, Outcome};
use crate::runtime::Eventual;

pub struct Waiter {
    client: Arc<Client>,
    /// Dropping the lock gives up whatever its session may have got.
    joined: Option<(SessionLock, PendingAcquire)>,
}

impl Waiter {
    pub fn new(client: Arc<Client>) -> Self {
        Self { client, joined: None }
    }

    async fn advance(&mut self, request: &Request<'_>) -> Outcome<Attempt<Box<dyn Grant>>> {
        let Request { claim, owner, deadline, will_wait, .. } = *request;
        let client = &self.client;
        let (lock, pending) = match &mut self.joined {
            Some(joined) => joined,
            empty => {
                let name = client.database.name(&claim.key).into();
                let session = client.join(&name, owner, claim.mode, |_| true, deadline).await?;
                let lock = SessionLock::new(client.clone(), session, name, owner);
                empty.insert((lock, PendingAcquire::new(claim.mode)))
            }
        };
        if lock.session.is_in_grace(deadline).await? {
            return Box::pin(self.stay_out(deadline)).await;
        }
        let progress = pending.attempt(lock, request).await?;
        if progress == Progress::Won {
            let won = self.joined.take();
            return Ok(
                won.map_or(Attempt::Busy(Busy::default()), |(lock, _)| Attempt::Granted(Box::new(lock)))
            );
        }
        if progress == Progress::InTheWay {
            self.leave().await;
            return Ok(Attempt::Busy(Busy::default()));
        }
        let mut may_block = will_wait && progress == Progress::Busy && client.has_room_to_block(owner);
        if may_block && lock.session.lock_count() > 1 {
            match client.join_alone(&lock.name, owner, claim.mode, deadline).await {
                Ok(Some(session)) => {
                    *lock = lock.on(session);
                    lock.session.pin(deadline).await?;
                    if lock.session.is_in_grace(deadline).await? {
                        return Box::pin(self.stay_out(deadline)).await;
                    }
                }
                Ok(None) => may_block = lock.session.belongs_to(owner),
                // The server has no connection to spare, not even for ending a wait: poll.
                Err(failure) if !failure.is_of_connection() => may_block = false,
                Err(failure) => return Err(failure),
            }
        }
        Ok(pending.busy(progress, request, may_block))
    }

    /// It leaves first, since a holder in this process may need the name on that session.
    async fn stay_out<T>(&mut self, deadline: Deadline) -> Outcome<Attempt<T>> {
        if let Some(session) = self.joined.as_ref().map(|(lock, _)| lock.session.clone()) {
            self.leave().await;
            self.client.end_grace_if_due(&session, deadline).await?;
        }
        Ok(Attempt::InGrace)
    }
}

impl Contender<Box<dyn Grant>> for Waiter {
    fn attempt<'a>(&'a mut self, request: &'a Request) -> Answer<'a, Attempt<Box<dyn Grant>>> {
        Eventual::later(async {
            let failure = match self.advance(request).await {
                Ok(attempt) => return Ok(attempt),
                Err(failure) => failure,
            };
            // Leaving in order keeps the session for the next try, which a full server could not replace.
            if failure.cause == Cause::RefusedForNow {
                self.leave().await;
            }
            self.joined = None;
            self.client.distrust_after(&failure);
            // Whatever a closed session got has ended with it.
            let may_have_run = failure.may_have_run && failure.cause != Cause::Disconnected;
            Err(self.client.error(failure.with_unknown_outcome(may_have_run)))
        })
    }

    fn wait(&mut self, until: Instant) -> Answer<'_, bool> {
        Eventual::later(async move {
            let Some((lock, pending)) = &mut self.joined else { return Ok(true) };
            Ok(pending.wait(lock, lock.owner, until).await)
        })
    }

    fn leave(&mut self) -> Eventual<'_, ()> {
        Eventual::later(async {
            if let Some((lock, pending)) = &mut self.joined
                && pending.abandon(lock).await.is_ok()
            {
                let _ = lock.leave(Deadline::after(ANSWER_GRACE)).await;
            }
            self.joined = None;
        })
    }
}
