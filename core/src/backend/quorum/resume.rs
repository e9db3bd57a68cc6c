//! Taking a hold over by its token.

use std::sync::Arc;

use super::fan_out::{LONG_PATIENCE, Patience, Quorum, SHORT_SILENCE};
use super::grant::{QuorumGrant, patience_past_majority};
use super::votes::{NodeSet, Vote, Votes};
use crate::backend::node::Node;
use crate::backend::{Claim, Expiry, Grant, Mode, Resumed};
use crate::clock::{Deadline, Instant, Lease, jitter};
use crate::error::{Error, Result};
use crate::failure::Cause;
use crate::key::Key;
use crate::runtime::sleep_until;
use crate::token::Token;

/// Two callers can split the nodes evenly; each then puts its share back and tries again.
const TRIES: u32 = 4;

type Found = Option<(Mode, Lease)>;

/// Swaps the token first and the lease second, so that a caller that fails leaves the hold as it was detached.
pub async fn resume<N: Node>(
    quorum: Arc<Quorum<N>>,
    into_grant: fn(QuorumGrant<N>) -> Box<dyn Grant>,
    key: &Key,
    token: &Token,
    successor: Option<(&Token, Lease)>,
) -> Result<Option<Resumed>> {
    let ours = successor.map(|(ours, _)| ours);
    let owner = ours.unwrap_or(token);
    let claim = |token: &Token, mode| Claim { key: key.clone(), token: token.clone(), mode };
    for tries_left in (0..TRIES).rev() {
        let find =
            quorum.ask(NodeSet::MAX, Deadline::NONE, |_, node, call| node.find(key, token, ours, call));
        let least = |votes: &Votes<Found>| {
            if votes.is_denied() { LONG_PATIENCE } else { patience_past_majority(owner) }
        };
        let votes =
            find.into_votes(|votes| Patience::UntilTimeout.while_undecided(votes).max(least(votes))).await;
        if let Some((mode, left)) = agreed_hold(&votes) {
            let grant = into_grant(QuorumGrant::new(quorum.clone(), owner, &votes, Vec::new()));
            let Some((ours, lease)) = successor else {
                return Ok(Some(Resumed { grant, mode, lease: left }));
            };
            return match grant.extend(&claim(ours, mode), Expiry::Exactly(lease), Deadline::NONE).await {
                Err(Error::Backend(failure)) => {
                    put_back(&quorum, &votes, key, ours, token).await;
                    // The engine must not try again: it would call a hold that was not put back gone.
                    Err(Error::Backend(failure.with_cause(Cause::Other)))
                }
                extended => Ok(extended?.then_some(Resumed { grant, mode, lease })),
            };
        }
        let Some(ours) = ours else { return quorum.verdict(&votes).map(|_| None) };
        put_back(&quorum, &votes, key, ours, token).await;
        let share = votes.nodes(Vote::is_yes);
        if !votes.is_heard() || share == 0 {
            return quorum.verdict(&votes).map(|_| None);
        }
        if tries_left > 0 {
            sleep_until(Instant::after(SHORT_SILENCE.mul_f64(jitter()))).await;
        } else {
            quorum.verdict(&votes)?;
            // What is left of the old hold is on a minority, where it only gets in the way.
            let old = claim(token, Mode::Exclusive);
            let release = quorum.ask(share, Deadline::NONE, |_, node, call| node.release(&old, call));
            release.into_votes(|_| LONG_PATIENCE).await;
        }
    }
    Ok(None)
}

/// Gives the hold back to `token` on the nodes that gave it to `ours`, or may have.
async fn put_back<N: Node>(
    quorum: &Quorum<N>,
    swapped: &Votes<Found>,
    key: &Key,
    ours: &Token,
    token: &Token,
) {
    let touched = swapped.nodes(|vote| vote.is_yes() || (vote.is_unknown() && !ours.is_chosen()));
    let swap = quorum.ask(touched, Deadline::NONE, |_, node, call| node.find(key, ours, Some(token), call));
    swap.into_votes(|_| LONG_PATIENCE).await;
}

/// The mode and the lease that a majority has. Nodes differ after a promotion that some missed.
fn agreed_hold(votes: &Votes<Found>) -> Found {
    let found = || votes.replies().flatten().copied();
    let exclusive = || found().filter(|(mode, _)| *mode == Mode::Exclusive).map(|(_, lease)| lease);
    if exclusive().count() >= votes.majority() {
        return Some((Mode::Exclusive, votes.agreed(exclusive())?));
    }
    let (mode, _) = found().find(|(mode, _)| *mode != Mode::Exclusive).filter(|_| votes.is_won())?;
    Some((mode, votes.agreed(found().map(|(_, lease)| lease))?))
}
