//! Taking a hold over by its token.

use std::sync::Arc;

use super::fan_out::{LONG_GRACE, SHORT_GRACE, Stragglers};
use super::grant::QuorumGrant;
use super::nodes::Quorum;
use super::votes::{Vote, Votes};
use super::{Node, Op, Reply, Verb};
use crate::backend::{Claim, Expiry, Grant, Mode, Resumed};
use crate::clock::{Deadline, Instant, Lease, jitter};
use crate::error::{Error, Result};
use crate::failure::Cause;
use crate::key::Key;
use crate::runtime::sleep_until;
use crate::token::Token;

/// Two takers can split the nodes evenly; each then puts its share back and tries again.
const TRIES: u32 = 4;

/// The swap keeps the expiry, so that a taker that fails leaves the hold as it was detached.
pub(super) async fn resume<N: Node>(
    quorum: &Arc<Quorum<N>>,
    key: &Key,
    token: &Token,
    successor: Option<(&Token, Lease)>,
) -> Result<Option<Resumed>> {
    let ours = successor.map(|(ours, _)| ours);
    let find = |from: &Token, to: Option<&Token>| Op {
        token: from.clone(),
        ..Op::on_key(key, Verb::Find(to.cloned()))
    };
    let tidy_up = |_: Votes| Stragglers::Grace(LONG_GRACE);
    let put_back = |cast: &[Vote]| {
        let touched =
            |vote: &Vote| vote.is_yes() || (vote.is_unknown() && ours.is_some_and(|ours| !ours.is_chosen()));
        let touched = Votes(cast).bits(touched);
        let op = move |node: usize| {
            ours.filter(|_| touched & (1 << node) != 0).map(|ours| find(ours, Some(token)))
        };
        quorum.ask(Deadline::NONE, op, tidy_up)
    };
    let stragglers = |votes: Votes| match Stragglers::for_majority(votes, Stragglers::Await) {
        Stragglers::Skip if !votes.is_won() => Stragglers::Grace(LONG_GRACE),
        other => other,
    };
    for tries_left in (0..TRIES).rev() {
        let cast = quorum.ask(Deadline::NONE, |_| Some(find(token, ours)), stragglers).await;
        let votes = Votes(&cast);
        if let Some((mode, left)) = agreed_hold(votes) {
            let grant = Box::new(QuorumGrant::new(quorum.clone(), quorum.keep_open(), None, Vec::new()));
            let Some((ours, lease)) = successor else {
                return Ok(Some(Resumed { grant, mode, lease: left }));
            };
            let claim = Claim { key: key.clone(), token: ours.clone(), mode };
            return match grant.extend(&claim, Expiry::Exactly(lease), Deadline::NONE).await {
                Err(Error::Backend(failure)) => {
                    put_back(&cast).await;
                    // Another try would not find a hold that could not be put back, and would call it gone.
                    Err(Error::Backend(failure.with_cause(Cause::Other)))
                }
                extended => Ok(extended?.then_some(Resumed { grant, mode, lease })),
            };
        }
        put_back(&cast).await;
        let may_be_split = ours.is_some() && votes.is_heard() && cast.iter().any(Vote::is_yes);
        if !may_be_split || tries_left == 0 {
            quorum.verdict(votes)?;
            // What is left of the old hold is on a minority, where it only gets in the way.
            let release = Op { verb: Verb::Release(None), ..find(token, None) };
            let op = |node: usize| (may_be_split && cast[node].is_yes()).then(|| release.clone());
            quorum.ask(Deadline::NONE, op, tidy_up).await;
            break;
        }
        sleep_until(Instant::after(SHORT_GRACE.mul_f64(jitter()))).await;
    }
    Ok(None)
}

/// The mode and the lease that a majority has. Nodes differ after a promotion that some missed.
fn agreed_hold(votes: Votes) -> Option<(Mode, Lease)> {
    let found = || {
        votes.replies().filter_map(|reply| match reply {
            Reply::Found(mode, lease) => Some((*mode, *lease)),
            _ => None,
        })
    };
    let exclusive = || found().filter(|(mode, _)| *mode == Mode::Exclusive).map(|(_, lease)| lease);
    if exclusive().count() >= votes.majority() {
        return Some((Mode::Exclusive, votes.agreed(exclusive())?));
    }
    let mode =
        found().map(|(mode, _)| mode).find(|mode| *mode != Mode::Exclusive).filter(|_| votes.is_won())?;
    Some((mode, votes.agreed(found().map(|(_, lease)| lease))?))
}
