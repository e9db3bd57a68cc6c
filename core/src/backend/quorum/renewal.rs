//! Renewing many holds in one round trip.

use std::any::Any;
use std::sync::Arc;

use super::grant::QuorumGrant;
use super::panel::{BRIEFLY, Hurry, Panel};
use super::votes::{Vote, Votes};
use super::{Node, Op, Quorum, Reply, Verb};
use crate::backend::{Expiry, Mode, Renewal};
use crate::clock::Instant;
use crate::error::Result;

pub(super) fn renew<N: Node>(
    quorum: &Arc<Quorum<N>>,
    batch: &[Renewal],
    cutoff: Instant,
) -> Vec<Result<bool>> {
    let mut panel = Panel::new(quorum, &quorum.background, cutoff);
    let extend = |slot: usize, node| {
        let Renewal { grant, claim, lease, .. } = &batch[slot];
        let grant = (*grant as &dyn Any).downcast_ref::<QuorumGrant<N>>()?;
        grant.op(node, claim, Verb::Extend(Expiry::AtLeast(*lease)))
    };
    // Waits a little past the majority, to learn which nodes lack the hold.
    let hurry = |votes: Votes| Hurry::for_majority(votes, Hurry::UntilTimeout).max(Hurry::Within(BRIEFLY));
    match panel.ask_many(batch.len(), extend, hurry) {
        Ok(cast) => {
            let votes: Vec<_> = cast.chunks(quorum.nodes.len()).map(Votes).collect();
            claim_free_nodes(&mut panel, batch, &votes);
            votes.into_iter().map(|votes| quorum.verdict(votes)).collect()
        }
        Err(error) => vec![Err(error); batch.len()],
    }
}

/// A hold on a bare majority is one forgetful node from a second holder, so it spreads while it is valid.
fn claim_free_nodes<N: Node>(panel: &mut Panel<N>, batch: &[Renewal], votes: &[Votes]) {
    let lacks = |slot: usize, node: usize| {
        votes[slot].0[node] == Vote::Cast(Ok(Reply::No))
            && votes[slot].is_won()
            && !batch[slot].claim.token.is_chosen()
    };
    let claim = |slot: usize, node| {
        let Renewal { claim, lease, is_wanted, .. } = &batch[slot];
        let verb =
            if claim.mode == Mode::Exclusive { Verb::Add(*lease) } else { Verb::Acquire(*lease, None) };
        (lacks(slot, node) && is_wanted()).then(|| Op::on(claim, verb))
    };
    // The owner's release may have passed the claim on its way.
    let undo = |slot: usize, node| {
        (lacks(slot, node) && !(batch[slot].is_wanted)())
            .then(|| Op::on(&batch[slot].claim, Verb::Release(None)))
    };
    let _ = panel.ask_many(batch.len(), claim, |_| Hurry::Within(BRIEFLY));
    let _ = panel.ask_many(batch.len(), undo, |_| Hurry::Stop);
}
