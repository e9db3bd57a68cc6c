//! Attempts to take a lock on one Redis.

use std::slice;
use std::sync::Arc;

use super::commands::Verb;
use super::grant::RedisGrant;
use super::node::RedisNode;
use super::queue::Waiter;
use super::replies::Verdict;
use crate::backend::node::Node;
use crate::backend::node::single::Undo;
use crate::backend::{Answer, Attempt, Contender, Grant, Request};
use crate::clock::Instant;
use crate::net::InUse;
use crate::runtime::Eventual;

pub(super) struct RedisContender {
    node: Arc<RedisNode>,
    undo: Undo<RedisNode>,
    waiter: Waiter,
    _in_use: InUse,
}

impl RedisContender {
    pub fn new(node: Arc<RedisNode>) -> Self {
        Self { undo: Undo::new(node.clone()), waiter: Waiter::default(), _in_use: node.keep_open(), node }
    }
}

impl Contender<Box<dyn Grant>> for RedisContender {
    fn attempt<'a>(&'a mut self, request: &'a Request) -> Answer<'a, Attempt<Box<dyn Grant>>> {
        Eventual::later(async move {
            let (claim, nodes) = (request.claim, slice::from_ref(&self.node));
            self.waiter.prepare(nodes, request);
            let mut verb = self.waiter.verb(0, request);
            loop {
                let (call, is_plain) = (self.undo.begin(request).await?, matches!(verb, Verb::Set(_)));
                match self.undo.end(self.node.attempt(claim, verb, call).await)? {
                    Verdict::InGrace => return Ok(Attempt::InGrace),
                    Verdict::Granted(epoch) => {
                        self.waiter.note_grant(nodes, claim);
                        return Ok(
                            Attempt::Granted(Box::new(RedisGrant::new(self.node.clone(), epoch)) as _),
                        );
                    }
                    // `SET` cannot tell a semaphore from a holder, and no further attempt will.
                    _ if is_plain && !request.will_wait => verb = Verb::Acquire(request.lease, None),
                    refusal => return self.waiter.note_refusal(nodes, claim, &[refusal]).map(Attempt::Busy),
                }
            }
        })
    }

    fn wait(&mut self, until: Instant) -> Answer<'_, bool> {
        self.waiter.wait(until)
    }
}
