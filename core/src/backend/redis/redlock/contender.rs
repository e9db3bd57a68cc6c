//! Attempts to win a majority, in the order of the nodes' queues.

use std::sync::Arc;

use super::grant::RedLockGrant;
use crate::backend::quorum::{NodeSet, Quorum, Round, Rounds};
use crate::backend::redis::node::RedisNode;
use crate::backend::redis::queue::Waiter;
use crate::backend::{Answer, Attempt, Contender, Grant, Request};
use crate::clock::Instant;
use crate::runtime::{Eventual, Task};

pub(super) struct RedLockContender {
    quorum: Arc<Quorum<RedisNode>>,
    rounds: Rounds<RedisNode>,
    waiter: Waiter,
}

impl RedLockContender {
    pub fn new(quorum: Arc<Quorum<RedisNode>>) -> Self {
        Self { rounds: Rounds::new(quorum.clone()), quorum, waiter: Waiter::default() }
    }
}

impl Contender<Box<dyn Grant>> for RedLockContender {
    fn attempt<'a>(&'a mut self, request: &'a Request) -> Answer<'a, Attempt<Box<dyn Grant>>> {
        let (Self { quorum, rounds, waiter }, claim) = (self, request.claim);
        Eventual::later(async move {
            waiter.prepare(&quorum.nodes, request);
            let attempt = quorum.ask(NodeSet::MAX, request.deadline, |index, node, call| {
                node.attempt(claim, waiter.verb(index, request), call)
            });
            let step_back = |index: usize, call| -> Option<Task<'static, _>> {
                let (node, claim, place) = (quorum.nodes[index].clone(), claim.clone(), waiter.place(index)?);
                Some(Box::pin(async move { node.step_back(&claim, place, call).await }))
            };
            Ok(match rounds.run(request, attempt, &step_back).await? {
                Round::Won(plain) => {
                    let ticket = waiter.note_grant(&quorum.nodes, claim);
                    Attempt::Granted(Box::new(RedLockGrant { plain, ticket }) as _)
                }
                Round::Lost(votes) if votes.awaits_grace() => Attempt::InGrace,
                Round::Lost(votes) => {
                    let replies: Vec<_> = votes.replies().copied().collect();
                    Attempt::Busy(waiter.note_refusal(&quorum.nodes, claim, &replies)?)
                }
            })
        })
    }

    fn wait(&mut self, until: Instant) -> Answer<'_, bool> {
        self.waiter.wait(until)
    }
}
