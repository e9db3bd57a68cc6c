//! A lock held on a majority.

use std::sync::Arc;

use parking_lot::Mutex;

use super::doubts::Doubts;
use super::fan_out::{FanOut, LONG_GRACE, SHORT_GRACE, Stragglers, Unanswered};
use super::nodes::Quorum;
use super::promoter::Promoter;
use super::votes::{Vote, Votes};
use super::{Node, Op, Reply, Verb};
use crate::backend::{Answer, Claim, Contender, Expiry, Grant, Mode, Note, Renewal};
use crate::clock::Deadline;
use crate::error::Result;
use crate::net::InUse;
use crate::runtime::Eventual;
use crate::token::Token;

pub(super) struct QuorumGrant<N: Node> {
    quorum: Arc<Quorum<N>>,
    ticket: Option<Token>,
    doubts: Doubts,
    release: Mutex<Release<N>>,
    _in_use: Box<[InUse]>,
}

struct Release<N: Node> {
    /// A release must follow the acquire on these connections, or a late acquire would outlive it.
    behind: Unanswered<N>,
    /// Nodes, as bits, on which an earlier try has released the hold.
    done: u32,
}

impl<N: Node> QuorumGrant<N> {
    pub fn new(
        quorum: Arc<Quorum<N>>,
        in_use: Box<[InUse]>,
        ticket: Option<Token>,
        behind: Unanswered<N>,
    ) -> Self {
        let release = Mutex::new(Release { behind, done: 0 });
        Self { quorum, ticket, doubts: Doubts::default(), release, _in_use: in_use }
    }

    /// With a bare majority, one node that loses the key would admit a second holder. So a valid hold also
    /// takes the key on the nodes that lack it.
    pub async fn renew(&self, renewal: &Renewal<'_>, deadline: Deadline) -> Result<bool> {
        let Renewal { claim, lease, is_wanted, .. } = renewal;
        let extend = |node| self.doubts.op(node, claim, Verb::Extend(Expiry::AtLeast(*lease)));
        // Waits a little past the majority, to learn which nodes lack the hold.
        let stragglers = |votes: Votes| {
            Stragglers::for_majority(votes, Stragglers::Await).max(Stragglers::Grace(SHORT_GRACE))
        };
        let cast = self.quorum.ask(deadline, extend, stragglers).await;
        let lacks = |node: usize| cast[node].reply() == Some(&Reply::No);
        if Votes(&cast).is_won() && (0..cast.len()).any(lacks) && !claim.token.is_chosen() && is_wanted() {
            let verb =
                if claim.mode == Mode::Exclusive { Verb::Add(*lease) } else { Verb::Acquire(*lease, None) };
            let take = |node| lacks(node).then(|| Op::on(claim, verb.clone()));
            let mut spread = FanOut::new(&self.quorum, deadline, take, Vec::new());
            spread.collect(|_| Stragglers::Grace(SHORT_GRACE)).await;
            // The owner's release may have passed the claim on its way.
            spread.undo_on_drop((!is_wanted()).then(|| Op::on(claim, Verb::Release(None))));
        }
        self.quorum.verdict(Votes(&cast))
    }

    async fn ask_majority(&self, claim: &Claim, verb: Verb, deadline: Deadline) -> Vec<Vote> {
        let stragglers = |votes: Votes| Stragglers::for_majority(votes, Stragglers::Await);
        self.quorum.ask(deadline, |node| self.doubts.op(node, claim, verb.clone()), stragglers).await
    }

    async fn ask_whether(&self, claim: &Claim, verb: Verb, deadline: Deadline) -> Result<bool> {
        self.quorum.verdict(Votes(&self.ask_majority(claim, verb, deadline).await))
    }

    async fn weaken(&self, claim: &Claim, verb: Verb) -> Result<bool> {
        self.quorum.verdict(Votes(&self.doubts.weaken(&self.quorum, claim, verb, u32::MAX).await))
    }

    async fn release_everywhere(&self, claim: &Claim, deadline: Deadline) -> Result<bool> {
        let (mut behind, done) = {
            let mut release = self.release.lock();
            (std::mem::take(&mut release.behind), release.done)
        };
        behind.retain(|(_, connection)| {
            connection.catch_up();
            connection.is_behind()
        });
        let is_chosen = claim.token.is_chosen();
        let verb = || Verb::Release(self.ticket.clone());
        let release = |node: usize| (done & (1 << node) == 0).then(|| Op::on(claim, verb()));
        let mut fan_out = FanOut::new(&self.quorum, deadline, release, behind);
        for vote in fan_out.cast.iter_mut().filter(|vote| **vote == Vote::NotAsked) {
            *vote = Vote::Cast(Ok(Reply::Yes));
        }
        // A chosen token may soon be another hold's, so nothing is left to the background.
        let least = if is_chosen { Stragglers::Grace(SHORT_GRACE) } else { Stragglers::Skip };
        fan_out
            .collect(|votes| Stragglers::for_majority(votes, Stragglers::Grace(LONG_GRACE)).max(least))
            .await;
        let votes = fan_out.votes();
        if !votes.is_heard() && !votes.is_denied() {
            self.release.lock().done = votes.bits(Vote::is_yes);
            return Err(self.quorum.outage(votes));
        }
        let was_held = !votes.is_denied();
        if !is_chosen {
            fan_out.finish_in_background();
        }
        Ok(was_held)
    }

    /// Takes the highest of a majority's counters and writes it back to a majority that still has
    /// the hold. A later holder's majority shares a node with that one, and so draws a higher number.
    async fn draw_fence(&self, claim: &Claim) -> Result<Option<u64>> {
        let cast = self.ask_majority(claim, Verb::Fence(None), Deadline::NONE).await;
        let votes = Votes(&cast);
        let drawn = || {
            votes
                .replies()
                .filter_map(|reply| if let Reply::Fence(number) = reply { Some(*number) } else { None })
        };
        if !self.quorum.verdict(votes)? {
            return Ok(None);
        }
        let highest = drawn().max();
        let is_stored = votes.agreed(drawn()) == highest
            || self.ask_whether(claim, Verb::Fence(highest), Deadline::NONE).await?;
        Ok(highest.filter(|_| is_stored))
    }
}

impl<N: Node> Grant for QuorumGrant<N> {
    fn verify<'a>(&'a self, claim: &'a Claim) -> Answer<'a, bool> {
        Eventual::later(self.ask_whether(claim, Verb::Verify, Deadline::NONE))
    }

    fn release<'a>(&'a self, claim: &'a Claim, deadline: Deadline) -> Answer<'a, bool> {
        Eventual::later(self.release_everywhere(claim, deadline))
    }

    fn extend<'a>(&'a self, claim: &'a Claim, expiry: Expiry, deadline: Deadline) -> Answer<'a, bool> {
        match expiry {
            Expiry::AtLeast(_) => Eventual::later(self.ask_whether(claim, Verb::Extend(expiry), deadline)),
            Expiry::Exactly(_) => Eventual::later(self.weaken(claim, Verb::Extend(expiry))),
        }
    }

    fn fence<'a>(&'a self, claim: &'a Claim) -> Answer<'a, Option<u64>> {
        Eventual::later(self.draw_fence(claim))
    }

    fn write_note<'a>(&'a self, claim: &'a Claim, note: Note<'a>) -> Answer<'a, ()> {
        Eventual::later(self.quorum.write_note(claim, note))
    }

    fn remove_note<'a>(&'a self, claim: &'a Claim) -> Eventual<'a, ()> {
        Eventual::later(self.quorum.remove_note(Op::on(claim, Verb::RemoveNote)))
    }

    fn promoter(&self) -> Result<Box<dyn Contender<()> + '_>> {
        Ok(Box::new(Promoter::new(&self.quorum, &self.doubts)))
    }

    fn demote<'a>(&'a self, claim: &'a Claim) -> Answer<'a, bool> {
        Eventual::later(self.weaken(claim, Verb::Demote))
    }
}
