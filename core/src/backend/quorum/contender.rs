//! Attempts to win a majority.

use std::sync::Arc;

use super::fan_out::{FanOut, LONG_PATIENCE, Patience, Quorum, SHORT_PATIENCE};
use super::grant::{QuorumGrant, patience_past_majority};
use super::votes::{NodeSet, Vote, Votes};
use crate::backend::node::{Call, Node, Reply};
use crate::backend::{Answer, Attempt, Busy, Claim, Contender, Grant, Request};
use crate::clock::Deadline;
use crate::error::{Error, Result};
use crate::failure::Outcome;
use crate::net::InUse;
use crate::runtime::{Eventual, Task};

pub enum Round<N: Node, T> {
    Won(QuorumGrant<N>),
    /// A majority has replied, and what the caller won on fewer nodes has been given back.
    Lost(Votes<T>),
}

/// Releases a lost round's claim on the node at this position, and keeps the caller's place in its queue.
/// `None` for a caller that has no place.
type StepBack<'a, Link> = &'a (dyn Fn(usize, Call<Link>) -> Option<Task<'static, Outcome<bool>>> + Sync);

/// One caller's attempts, each of which is a round of votes. As a [`Contender`], it polls and joins no queue.
pub struct Rounds<N: Node> {
    quorum: Arc<Quorum<N>>,
    /// The round that is being awaited, if its token is generated. Dropping this value takes it back.
    under_way: Option<(Claim, Vec<Call<N::Link>>)>,
    /// The claim of a round with an unknown outcome, which could look like another holder to the next.
    in_doubt: Option<Claim>,
    _in_use: Box<[InUse]>,
}

impl<N: Node> Rounds<N> {
    pub fn new(quorum: Arc<Quorum<N>>) -> Self {
        Self { _in_use: quorum.keep_open(), quorum, under_way: None, in_doubt: None }
    }

    /// `attempt` asks every node for the lock.
    pub async fn run<T: Reply + Sync>(
        &mut self,
        request: &Request<'_>,
        mut attempt: FanOut<'_, '_, N, T>,
        step_back: StepBack<'_, N::Link>,
    ) -> Result<Round<N, T>> {
        let Request { claim, deadline, will_wait, .. } = *request;
        if let Some(earlier) = self.in_doubt.take() {
            let release =
                self.quorum.ask(NodeSet::MAX, deadline, |_, node, call| node.release(&earlier, call));
            self.quorum
                .require_majority(&release.into_votes(|votes| Patience::None.once_heard(votes)).await)?;
        }
        let is_chosen = claim.token.is_chosen();
        self.under_way = (!is_chosen).then(|| (claim.clone(), attempt.calls.clone()));
        let patience = |votes: &Votes<T>| match votes.is_won() {
            true => patience_past_majority(&claim.token),
            // A late grant to a chosen token could not be given back, and a last attempt must not miss a win.
            false if is_chosen || (votes.can_be_won() && !will_wait) => LONG_PATIENCE.once_heard(votes),
            false => SHORT_PATIENCE.once_heard(votes),
        };
        attempt.collect(patience).await;
        let generated = self.under_way.take().map(|(claim, _)| claim);
        if attempt.votes.is_won() {
            let unanswered = attempt.links(Vote::is_unknown);
            return Ok(Round::Won(QuorumGrant::new(
                self.quorum.clone(),
                &claim.token,
                &attempt.votes,
                unanswered,
            )));
        }
        if will_wait && attempt.votes.is_heard() {
            self.give_back(&mut attempt, claim, step_back).await?;
        } else if is_chosen {
            self.give_back(&mut attempt, claim, &|_, _| None).await?;
        } else {
            attempt.take_back(claim);
        }
        let heard = self.quorum.require_majority(&attempt.votes);
        self.in_doubt = generated.filter(|_| matches!(&heard, Err(Error::Backend(why)) if why.may_have_run));
        heard.map(|()| Round::Lost(attempt.votes))
    }

    async fn give_back<T: Reply>(
        &self,
        lost: &mut FanOut<'_, '_, N, T>,
        claim: &Claim,
        step_back: StepBack<'_, N::Link>,
    ) -> Result<()> {
        let is_chosen = claim.token.is_chosen();
        let touched = lost.votes.nodes(|vote| vote.is_yes() || (vote.is_unknown() && !is_chosen));
        let undo = self.quorum.ask(touched, Deadline::NONE, |index, node, call| {
            let call = call.behind(lost.calls[index].sent_on());
            step_back(index, call.clone()).unwrap_or_else(|| {
                let (node, claim) = (node.clone(), claim.clone());
                Box::pin(async move { node.release(&claim, call).await })
            })
        });
        if !is_chosen {
            undo.finish_in_background(claim);
            return Ok(());
        }
        // The next attempt has the same token, so this release must be over before it starts.
        let votes = undo.into_votes(|_| Patience::UntilTimeout).await;
        if votes.count(Vote::is_unknown) > 0 { Err(self.quorum.outage(&votes)) } else { Ok(()) }
    }
}

impl<N: Node> Contender<Box<dyn Grant>> for Rounds<N> {
    fn attempt<'a>(&'a mut self, request: &'a Request) -> Answer<'a, Attempt<Box<dyn Grant>>> {
        Eventual::later(async move {
            let (quorum, Request { claim, lease, deadline, .. }) = (self.quorum.clone(), *request);
            let take = quorum.ask(NodeSet::MAX, deadline, |_, node, call| node.take(claim, lease, call));
            Ok(match self.run(request, take, &|_, _| None).await? {
                Round::Won(grant) => Attempt::Granted(Box::new(grant) as _),
                Round::Lost(votes) if votes.awaits_grace() => Attempt::InGrace,
                Round::Lost(_) => Attempt::Busy(Busy::default()),
            })
        })
    }
}

impl<N: Node> Drop for Rounds<N> {
    fn drop(&mut self) {
        let Some((claim, calls)) = self.under_way.take() else { return };
        for (node, call) in self.quorum.nodes.iter().zip(calls) {
            call.sent_on().into_iter().for_each(|link| node.take_back(&claim, Some(link)));
        }
    }
}
