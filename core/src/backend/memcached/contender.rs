//! Attempts to take a lock on one Memcached server. A waiter makes them only when it is first in the queue, or
//! when those ahead leave the lock free.

use std::sync::Arc;
use std::time::Duration;

use super::grant::MemcachedGrant;
use super::node::MemcachedNode;
use super::queue::{Queues, Waiter};
use crate::backend::node::single::Undo;
use crate::backend::node::{Node, Taken};
use crate::backend::{Answer, Attempt, Busy, Contender, Grant, Request};
use crate::clock::Instant;
use crate::error::Result;
use crate::failure::{Cause, Outcome};
use crate::net::InUse;
use crate::runtime::{Descriptor, Eventual, ready, sleep_until, timeout};
use crate::sys::local_socket;

pub(super) struct MemcachedContender {
    node: Arc<MemcachedNode>,
    queues: Arc<Queues>,
    undo: Undo<MemcachedNode>,
    waiter: Option<Box<Waiter>>,
    was_busy: bool,
    /// The server would not store the queue.
    polls: bool,
    _in_use: InUse,
}

impl MemcachedContender {
    pub fn new(node: Arc<MemcachedNode>, queues: Arc<Queues>) -> Self {
        let (undo, _in_use) = (Undo::new(node.clone()), node.keep_open());
        Self { node, queues, undo, waiter: None, was_busy: false, polls: false, _in_use }
    }

    async fn try_to_take(&mut self, request: &Request<'_>) -> Result<Attempt<Box<dyn Grant>>> {
        let Request { claim, lease, will_wait, .. } = *request;
        // The first attempt at a key that was free last time costs no more than without a queue.
        let in_turn =
            will_wait && !self.polls && (self.was_busy || self.queues.contention.was_busy(&claim.key));
        match if in_turn { Box::pin(self.is_due(request)).await } else { Ok(true) } {
            Ok(true) => (),
            Ok(false) => return Ok(Attempt::Busy(self.busy())),
            // An attempt would only take as long again to fail.
            Err(failure) if failure.is_of_connection() && failure.cause != Cause::Disconnected => {
                return Err(self.node.error(failure.with_unknown_outcome(false)));
            }
            Err(_) => (self.waiter, self.polls) = (None, true),
        }
        let call = self.undo.begin(request).await?;
        let epoch = match self.undo.end(self.node.take(claim, lease, call).await)? {
            Taken::Yes(epoch) => epoch,
            Taken::InGrace => return Ok(Attempt::InGrace),
            Taken::Busy => {
                self.waiter.as_deref_mut().map(Waiter::note_refusal);
                return Ok(Attempt::Busy(self.busy()));
            }
        };
        if in_turn {
            let others_wait = self.waiter.as_ref().is_some_and(|own| own.has_other_waiters);
            self.queues.contention.remember(&claim.key, self.was_busy || others_wait);
            self.waiter.take().into_iter().for_each(|waiter| waiter.leave_with_lock());
        }
        Ok(Attempt::Granted(MemcachedGrant::boxed(&self.node, &self.queues, epoch)))
    }

    /// Joins the queue unless it is in it. True if it is time to attempt.
    async fn is_due(&mut self, request: &Request<'_>) -> Outcome<bool> {
        let key = &request.claim.key;
        let mut is_due = true;
        if self.waiter.as_deref().is_none_or(Waiter::must_look) {
            let connection = self.node.connection(request.deadline).await?;
            let waiter = self.waiter.get_or_insert_with(|| Waiter::new(key, connection.clone()));
            waiter.connection = connection;
            is_due = waiter.look(key, request.deadline).await?;
        }
        // Before the attempt, so that no release goes unheard.
        if let Some(waiter) = self.waiter.as_mut().filter(|own| own.is_first() && own.socket.is_none()) {
            waiter.socket = local_socket::listen(&self.queues.socket_name(key)).map(Descriptor::new);
        }
        Ok(is_due)
    }

    /// With `wakes`, the engine adds no back-off to the waiter's own pause. One that is not in the queue yet
    /// joins it at once.
    fn busy(&mut self) -> Busy {
        self.was_busy = true;
        let retry_within = self.waiter.as_ref().map_or(Some(Duration::ZERO), |own| own.pause());
        if self.polls { Busy::default() } else { Busy { wakes: true, retry_within, others_watch: false } }
    }
}

impl Contender<Box<dyn Grant>> for MemcachedContender {
    fn attempt<'a>(&'a mut self, request: &'a Request) -> Answer<'a, Attempt<Box<dyn Grant>>> {
        self.queues.set_machine(request.machine);
        Eventual::later(self.try_to_take(request))
    }

    fn wait(&mut self, until: Instant) -> Answer<'_, bool> {
        Eventual::later(async move {
            let Some(socket) = self.waiter.as_ref().and_then(|waiter| waiter.socket.as_ref()) else {
                sleep_until(until).await;
                return Ok(false);
            };
            let is_woken = timeout(until, ready(socket.clone(), false)).await.is_some();
            Ok(is_woken && local_socket::receive(socket))
        })
    }
}
