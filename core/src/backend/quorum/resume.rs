//! Taking a hold over by its token.

use std::sync::Arc;

use super::grant::QuorumGrant;
use super::panel::{AWHILE, BRIEFLY, Hurry};
use super::votes::{Vote, Votes};
use super::{Node, Op, Quorum, Reply, Verb};
use crate::backend::{Claim, Expiry, Grant, Mode, Resumed};
use crate::clock::{Instant, Lease, jitter};
use crate::error::Result;
use crate::key::Key;
use crate::token::Token;

/// Two takers can split the nodes evenly; each then puts its share back and tries again.
const TRIES: u32 = 4;

/// The swap keeps the expiry, so that a taker that fails leaves the hold as it was detached.
pub(super) fn resume<N: Node>(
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
    let put_back = |cast: &[Vote]| {
        let Some(ours) = ours else { return Ok(()) };
        let touched = |node: usize| cast[node].is_yes() || (cast[node].is_unknown() && !ours.is_chosen());
        let op = |node| touched(node).then(|| find(ours, Some(token)));
        quorum.panel(Instant::NEVER).ask(op, |_| Hurry::Within(AWHILE)).map(drop)
    };
    let hurry = |votes: Votes| match Hurry::for_majority(votes, Hurry::UntilTimeout) {
        Hurry::Stop if !votes.is_won() => Hurry::Within(AWHILE),
        other => other,
    };
    for tries_left in (0..TRIES).rev() {
        let cast = quorum.panel(Instant::NEVER).ask(|_| Some(find(token, ours)), hurry)?;
        let votes = Votes(&cast);
        if let Some((mode, left)) = agreed_hold(votes) {
            let grant = Box::new(QuorumGrant::new(quorum.clone(), None));
            let Some((ours, lease)) = successor else {
                return Ok(Some(Resumed { grant, mode, lease: left }));
            };
            let claim = Claim { key: key.clone(), token: ours.clone(), mode };
            let extended = grant.extend(&claim, Expiry::Exactly(lease), Instant::NEVER);
            let extended = extended.or_else(|error| put_back(&cast).and(Err(error)))?;
            return Ok(extended.then_some(Resumed { grant, mode, lease }));
        }
        put_back(&cast)?;
        let may_be_split = ours.is_some() && votes.is_heard() && cast.iter().any(Vote::is_yes);
        if !may_be_split || tries_left == 0 {
            quorum.verdict(votes)?;
            // What is left of the old hold is on a minority, where it only gets in the way.
            let release = Op { verb: Verb::Release(None), ..find(token, None) };
            let op = |node: usize| (may_be_split && cast[node].is_yes()).then(|| release.clone());
            quorum.panel(Instant::NEVER).ask(op, |_| Hurry::Within(AWHILE))?;
            break;
        }
        std::thread::sleep(BRIEFLY.mul_f64(jitter()));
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
