//! The nodes that can no longer vouch for one hold.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use super::fan_out::{LONG_GRACE, Stragglers};
use super::nodes::Quorum;
use super::votes::{Vote, Votes};
use super::{Node, Op, Verb};
use crate::backend::{Claim, Mode};
use crate::clock::Deadline;

/// Nodes, as bits, that did not answer a request to weaken the hold. It may still run there.
#[derive(Default)]
pub(super) struct Doubts {
    /// Asked to shorten the lease: they never count for this hold again.
    lease: AtomicU32,
    /// Asked to demote: they count only for reading.
    writing: AtomicU32,
}

const _: () = assert!(crate::net::url::MAX_SERVERS <= u32::BITS as usize);

impl Doubts {
    /// The operation for one node, unless it is doubted.
    pub fn op(&self, node: usize, claim: &Claim, verb: Verb) -> Option<Op> {
        let mut doubted = self.lease.load(SeqCst);
        if claim.mode == Mode::Exclusive || matches!(verb, Verb::Promote(..)) {
            doubted |= self.writing.load(SeqCst);
        }
        (doubted & (1 << node) == 0).then(|| Op::on(claim, verb))
    }

    /// Asks the nodes that `include` has as bits, and waits for all that are up.
    pub async fn weaken<N: Node>(
        &self,
        quorum: &Quorum<N>,
        claim: &Claim,
        verb: Verb,
        include: u32,
    ) -> Vec<Vote> {
        let stragglers = |votes: Votes| {
            Stragglers::for_majority(votes, Stragglers::Await).max(Stragglers::Grace(LONG_GRACE))
        };
        let op = |node| self.op(node, claim, verb.clone()).filter(|_| include & (1 << node) != 0);
        let cast = quorum.ask(Deadline::NONE, op, stragglers).await;
        let doubted = if matches!(verb, Verb::Demote) { &self.writing } else { &self.lease };
        doubted.fetch_or(Votes(&cast).bits(Vote::is_unknown), SeqCst);
        cast
    }
}
