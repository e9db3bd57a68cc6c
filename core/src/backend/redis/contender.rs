//! Attempts to take a lock on one Redis.

use std::slice;
use std::sync::Arc;

use super::commands::Verb;
use super::direct::Heir;
use super::grant::RedisGrant;
use super::node::RedisNode;
use super::queue::Waiter;
use super::replies::Verdict;
use crate::backend::node::single::Undo;
use crate::backend::node::{Call, Epoch, Node};
use crate::backend::{Answer, Attempt, Claim, Contender, Grant, Request};
use crate::clock::{Instant, Lease};
use crate::error::Result;
use crate::net::InUse;
use crate::runtime::Eventual;
use crate::token::Token;

pub(super) struct RedisContender {
    node: Arc<RedisNode>,
    undo: Undo<RedisNode>,
    waiter: Waiter,
    may_be_handed: bool,
    heir: Option<Box<Heir>>,
    /// What was left of the lease of a hold that was entered on a message.
    handed_lease: Option<Lease>,
    _in_use: InUse,
}

impl RedisContender {
    pub fn new(node: Arc<RedisNode>) -> Self {
        Self {
            undo: Undo::new(node.clone()),
            waiter: Waiter::default(),
            may_be_handed: false,
            heir: None,
            handed_lease: None,
            _in_use: node.keep_open(),
            node,
        }
    }

    async fn try_to_become_heir(&mut self, request: &Request<'_>) -> Result<()> {
        let connection = self.node.link(&request.claim.key, &Call::new(request.deadline), false).await;
        let connection = connection.map_err(|failure| self.node.error(failure))?;
        if let Some((heir, ticket)) = Heir::new(&self.node, &connection, request) {
            self.waiter.join_with(&self.node, &heir.claim, ticket);
            self.heir = Some(Box::new(heir));
        }
        Ok(())
    }

    async fn ask(&mut self, request: &Request<'_>, verb: Verb<'_>) -> Result<Verdict> {
        let call = self.undo.begin(request).await?;
        if let Some(heir) = &mut self.heir {
            heir.begin_look(&call);
        }
        let outcome = self.node.attempt(request.claim, verb, call).await;
        if let Some(heir) = &mut self.heir {
            heir.end_look(outcome.as_ref().ok().copied());
            let is_spent = match &outcome {
                Ok(verdict) => *verdict == Verdict::InGrace,
                Err(failure) => failure.may_have_run && !flaw!("heir-keeps-token"),
            };
            if is_spent {
                self.give_up_heir();
            }
        }
        self.undo.end(outcome)
    }

    fn give_up_heir(&mut self) {
        if let Some(heir) = self.heir.take() {
            self.waiter.leave(heir.connection());
        }
    }

    fn grant(&mut self, claim: &Claim, epoch: Epoch) -> Attempt<Box<dyn Grant>> {
        self.waiter.note_grant(slice::from_ref(&self.node), claim);
        Attempt::Granted(Box::new(RedisGrant::new(self.node.clone(), epoch)))
    }
}

impl Contender<Box<dyn Grant>> for RedisContender {
    fn allow_direct_hand_over(&mut self) {
        self.may_be_handed = true;
    }

    fn attempt<'a>(&'a mut self, request: &'a Request) -> Answer<'a, Attempt<Box<dyn Grant>>> {
        let handed = self.heir.as_ref().filter(|_| self.waiter.has_heard_token());
        if let Some((epoch, lease)) = handed.and_then(|heir| heir.enter(&self.node)) {
            self.handed_lease = Some(lease);
            return Eventual::now(Ok(self.grant(request.claim, epoch)));
        }
        Eventual::later(async move {
            if self.may_be_handed && self.waiter.is_about_to_join(&self.node, request) {
                Box::pin(self.try_to_become_heir(request)).await?;
            }
            let of_heir = self.heir.as_ref().map(|heir| heir.claim.clone());
            let request = &Request { claim: of_heir.as_ref().unwrap_or(request.claim), ..*request };
            self.waiter.prepare(slice::from_ref(&self.node), request);
            let mut verb = self.waiter.verb(0, request);
            loop {
                let is_plain = matches!(verb, Verb::Set(_));
                match self.ask(request, verb).await? {
                    Verdict::InGrace => return Ok(Attempt::InGrace),
                    Verdict::Granted(epoch) => return Ok(self.grant(request.claim, epoch)),
                    // `SET` cannot tell a semaphore from a holder, and no further attempt will.
                    _ if is_plain && !request.will_wait => verb = Verb::Acquire(request.lease, None),
                    refusal => {
                        let nodes = slice::from_ref(&self.node);
                        return self.waiter.note_refusal(nodes, request.claim, &[refusal]).map(Attempt::Busy);
                    }
                }
            }
        })
    }

    fn granted_as(&self, lease: Lease) -> Option<(Token, Lease)> {
        Some((self.heir.as_ref()?.claim.token.clone(), self.handed_lease.unwrap_or(lease)))
    }

    fn wait(&mut self, until: Instant) -> Answer<'_, bool> {
        self.waiter.wait(until)
    }
}

impl Drop for RedisContender {
    fn drop(&mut self) {
        self.give_up_heir();
    }
}
