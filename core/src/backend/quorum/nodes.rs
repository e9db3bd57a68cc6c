//! The nodes of one quorum, and what their votes add up to.

use std::sync::Arc;

use super::node::RELEASE_BACKLOG;
use super::votes::{Vote, Votes};
use super::{Call, Node, Op, Verb};
use crate::backend::Contention;
use crate::error::{Error, Result};
use crate::failure::{Cause, Failure};
use crate::net::{Connection, InUse, release_in_doubt};
use crate::runtime::spawn_clean_up;
use crate::sys::PerProcess;

/// Clean-ups that may wait for one node to connect. Beyond that, leases run out instead.
const MAX_UNSENT_CLEAN_UPS: usize = 256;

pub(super) struct Quorum<N: Node> {
    pub nodes: Vec<Arc<N>>,
    /// For each node, one reference for each clean-up under way.
    clean_ups: Vec<PerProcess<Arc<()>>>,
    pub contention: Contention,
}

impl<N: Node> Quorum<N> {
    pub fn new(nodes: Vec<N>) -> Self {
        let clean_ups = nodes.iter().map(|_| PerProcess::new()).collect();
        Self {
            nodes: nodes.into_iter().map(Arc::new).collect(),
            clean_ups,
            contention: Contention::default(),
        }
    }

    pub fn keep_open(&self) -> Box<[InUse]> {
        self.nodes.iter().map(|node| node.pool().keep_open()).collect()
    }

    /// Names each node that failed, and why.
    pub fn outage(&self, votes: Votes) -> Error {
        let named = self.nodes.iter().zip(votes.0).filter_map(|(node, vote)| match vote {
            Vote::Cast(Err(failure)) => Some(format!("{}: {failure}", node.name())),
            Vote::NotAsked => {
                Some(format!("{}: an earlier change to this lock went unanswered", node.name()))
            }
            _ => None,
        });
        let text = named.collect::<Vec<_>>().join("; ");
        let failure =
            Failure::new(common_cause(votes), text).with_unknown_outcome(votes.count(Vote::is_unknown) > 0);
        Error::Backend(match self.nodes.len() {
            1 => failure,
            all => failure.within(format_args!("no majority of the {all} servers")),
        })
    }

    /// Fails unless a majority has replied.
    pub fn require_majority(&self, votes: Votes) -> Result<()> {
        if votes.is_heard() { Ok(()) } else { Err(self.outage(votes)) }
    }

    /// Whether a majority has the hold.
    pub fn verdict(&self, votes: Votes) -> Result<bool> {
        if votes.is_won() || votes.is_denied() { Ok(votes.is_won()) } else { Err(self.outage(votes)) }
    }

    /// Sends a release by a generated token, and does not wait for it.
    pub fn clean_up(&self, node: usize, op: Op, behind: Option<Connection<N::Codec>>) {
        self.in_background(node, behind.is_some(), release(self.nodes[node].clone(), op, behind));
    }

    pub fn in_background(&self, node: usize, is_sent: bool, work: impl Future<Output = ()> + Send + 'static) {
        let counted = self.clean_ups[node].get().clone();
        if Arc::strong_count(&counted) <= if is_sent { RELEASE_BACKLOG } else { MAX_UNSENT_CLEAN_UPS } {
            spawn_clean_up(async move {
                work.await;
                drop(counted);
            });
        }
    }
}

pub(super) async fn release<N: Node>(node: Arc<N>, op: Op, behind: Option<Connection<N::Codec>>) {
    let (node, op) = (&node, &op);
    release_in_doubt(behind, |on, deadline| async move {
        let verb = match &op.verb {
            // By the time of a second try, the waiter may have left the queue.
            Verb::Yield(_) if on.is_none() => Verb::Release(None),
            verb => verb.clone(),
        };
        Call::new(Op { verb, ..op.clone() }, deadline).run(node, on).await.map(drop)
    })
    .await;
}

/// A cause that another try may overcome counts only if a majority would then be heard.
fn common_cause(votes: Votes) -> Cause {
    let mut hopeful = votes.replies().count();
    let count = |cause| votes.count(|vote| vote.failure().is_some_and(|failure| failure.cause == cause));
    let passing = [Cause::RefusedForNow, Cause::Demoted, Cause::Disconnected];
    let enough = passing.into_iter().find(|cause| {
        hopeful += count(*cause);
        count(*cause) > 0 && hopeful >= votes.majority()
    });
    let mut causes = votes.0.iter().filter_map(Vote::failure).map(|failure| failure.cause);
    enough.or_else(|| causes.find(|cause| !passing.contains(cause))).unwrap_or(Cause::Other)
}
