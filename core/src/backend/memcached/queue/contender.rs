//! Holds back the attempts of a waiter until it is first, or until those ahead leave the lock free.

use std::sync::Arc;
use std::time::Duration;

use super::shared::Queues;
use super::waiter::Waiter;
use crate::backend::memcached::codec::Text;
use crate::backend::quorum::Node;
use crate::backend::{Answer, Attempt, Busy, Contender, Grant, Request};
use crate::clock::Instant;
use crate::error::{Error, Result};
use crate::failure::{Cause, Outcome};
use crate::runtime::{Descriptor, Eventual, ready, sleep_until, timeout};
use crate::sys::local_socket;

type Prize = Box<dyn Grant>;

pub struct QueuedContender<N> {
    node: Arc<N>,
    queues: Arc<Queues>,
    unordered: Box<dyn Contender<Prize>>,
    waiter: Option<Box<Waiter>>,
    was_busy: bool,
    /// The server would not store the list.
    polls: bool,
}

impl<N: Node<Codec = Text>> QueuedContender<N> {
    pub fn new(node: Arc<N>, queues: Arc<Queues>, unordered: Box<dyn Contender<Prize>>) -> Self {
        Self { node, queues, unordered, waiter: None, was_busy: false, polls: false }
    }

    async fn attempt_in_turn(&mut self, request: &Request<'_>) -> Result<Attempt<Prize>> {
        let key = &request.claim.key;
        match self.is_due(request).await {
            Ok(true) => (),
            Ok(false) => return Ok(Attempt::Busy(self.busy())),
            // An attempt would only take as long again to fail.
            Err(failure) if failure.is_of_connection() && failure.cause != Cause::Disconnected => {
                return Err(Error::Backend(failure.with_unknown_outcome(false).within(self.node.name())));
            }
            Err(_) => (self.waiter, self.polls) = (None, true),
        }
        let attempt = self.unordered.attempt(request).await?;
        if let Attempt::Granted(_) = attempt {
            let waiter = self.waiter.take();
            self.queues
                .contention
                .remember(key, self.was_busy || waiter.as_ref().is_some_and(|own| own.has_other_waiters));
            if let Some(waiter) = waiter {
                waiter.leave_with_lock();
            }
        } else if let Some(waiter) = &mut self.waiter {
            waiter.note_refusal();
            return Ok(Attempt::Busy(self.busy()));
        }
        Ok(attempt)
    }

    /// For the first attempt at a key that was free last time, which costs no more than without a queue.
    async fn attempt_at_once(&mut self, request: &Request<'_>) -> Result<Attempt<Prize>> {
        Ok(match self.unordered.attempt(request).await? {
            Attempt::Busy(busy) => {
                self.was_busy = true;
                Attempt::Busy(Busy { retry_within: Some(Duration::ZERO), ..busy })
            }
            other => other,
        })
    }

    async fn is_due(&mut self, request: &Request<'_>) -> Outcome<bool> {
        let key = &request.claim.key;
        let mut is_due = true;
        if self.waiter.as_deref().is_none_or(Waiter::must_look) {
            let connection = self.node.connection(key, request.deadline).await?;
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

    fn busy(&mut self) -> Busy {
        self.was_busy = true;
        // With `wakes`, the engine adds no back-off of its own.
        Busy {
            wakes: true,
            retry_within: self.waiter.as_ref().and_then(|own| own.pause()),
            others_watch: false,
        }
    }
}

impl<N: Node<Codec = Text>> Contender<Prize> for QueuedContender<N> {
    fn attempt<'a>(&'a mut self, request: &'a Request) -> Answer<'a, Attempt<Prize>> {
        self.queues.set_machine(request.machine);
        if !request.will_wait || self.polls {
            self.unordered.attempt(request)
        } else if self.was_busy || self.queues.contention.was_busy(&request.claim.key) {
            Eventual::later(self.attempt_in_turn(request))
        } else {
            Eventual::later(self.attempt_at_once(request))
        }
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
