//! A lock held on a majority.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use super::fan_out::{FanOut, LONG_PATIENCE, Patience, Quorum, SHORT_PATIENCE};
use super::records;
use super::votes::{NodeSet, Vote, Votes};
use crate::backend::node::{Call, HeldIn, Node, Pending, Reply};
use crate::backend::{Answer, Claim, Expiry, Grant, Mode, NewRecord, Renewal};
use crate::clock::Deadline;
use crate::error::Result;
use crate::net::InUse;
use crate::runtime::{Eventual, Task};
use crate::token::Token;

/// A request that leaves less of a hold. Where it goes unanswered, it may still run at any time.
#[derive(Clone, Copy)]
pub enum Weakening {
    /// Such a node never counts for the hold again.
    Lease,
    /// Such a node counts only for reading.
    Demotion,
}

/// Another caller may have the same chosen token, so each node's answer matters, and not only the majority's.
pub(super) fn patience_past_majority(token: &Token) -> Patience {
    if token.is_chosen() { SHORT_PATIENCE } else { Patience::None }
}

pub struct QuorumGrant<N: Node> {
    pub quorum: Arc<Quorum<N>>,
    /// The links on which the attempt had no reply. The release follows it there, or it could outlive the hold.
    unanswered: Vec<Option<N::Link>>,
    /// The nodes that did not store a chosen token for this hold. If one has it later, that is another caller's.
    foreign: NodeSet,
    /// For each node.
    held_in: Box<[HeldIn]>,
    /// The [`NodeSet`] that has left each kind of [`Weakening`] unanswered.
    doubted: [AtomicU32; 2],
    /// The [`NodeSet`] that has released the hold.
    released: AtomicU32,
    _in_use: Box<[InUse]>,
}

impl<N: Node> QuorumGrant<N> {
    /// `votes` are those that gave the hold to `token`, collected with [`patience_past_majority`].
    pub(super) fn new<T: Reply>(
        quorum: Arc<Quorum<N>>,
        token: &Token,
        votes: &Votes<T>,
        unanswered: Vec<Option<N::Link>>,
    ) -> Self {
        let epoch = |vote: &Vote<T>| vote.reply().map(T::epoch).unwrap_or_default();
        Self {
            foreign: votes.nodes(|vote| token.is_chosen() && !vote.may_be_yes()),
            held_in: votes.0.iter().map(|vote| HeldIn::new(epoch(vote))).collect(),
            _in_use: quorum.keep_open(),
            quorum,
            unanswered,
            doubted: Default::default(),
            released: 0.into(),
        }
    }

    /// The nodes that can vouch for a hold in this mode.
    pub fn trusted(&self, mode: Mode) -> NodeSet {
        let doubted = |weakening| self.doubted[weakening as usize].load(SeqCst);
        !(doubted(Weakening::Lease) | if mode == Mode::Exclusive { doubted(Weakening::Demotion) } else { 0 })
    }

    /// [`Quorum::ask`], for a question about this hold.
    pub fn ask<'a, 'task, T, F: Pending<T> + 'task>(
        &'a self,
        asked: NodeSet,
        deadline: Deadline,
        operation: impl Fn(usize, &'a Arc<N>, Call<N::Link>) -> F,
    ) -> FanOut<'a, 'task, N, T> {
        let mut fan_out = self.quorum.ask(asked & !self.foreign, deadline, operation);
        fan_out.votes.replace(self.foreign, || Vote::Lacking);
        fan_out
    }

    /// Asks the trusted nodes until it is known whether a majority has the hold. `None` if it has not.
    pub fn ask_majority<'a, T: Reply + 'a, F: Pending<T> + 'a>(
        &'a self,
        claim: &Claim,
        deadline: Deadline,
        operation: impl Fn(&'a Arc<N>, Call<N::Link>) -> F,
    ) -> Task<'a, Result<Option<Votes<T>>>> {
        let fan_out = self.ask(self.trusted(claim.mode), deadline, |_, node, call| operation(node, call));
        Box::pin(async move {
            let votes = fan_out.into_votes(|votes| Patience::UntilTimeout.while_undecided(votes)).await;
            Ok(self.quorum.verdict(&votes)?.then_some(votes))
        })
    }

    /// Waits for every node that is up, and doubts the others from then on.
    pub async fn weaken(&self, weakening: Weakening, request: FanOut<'_, '_, N, bool>) -> Result<bool> {
        let patience = |votes: &_| Patience::UntilTimeout.while_undecided(votes).max(LONG_PATIENCE);
        let votes = request.into_votes(patience).await;
        self.doubted[weakening as usize].fetch_or(votes.nodes(Vote::is_unknown), SeqCst);
        self.quorum.verdict(&votes)
    }

    /// A node that has released the hold had it until the work was over, and is not asked again.
    fn count_released(&self, votes: &mut Votes<bool>) {
        votes.replace(self.released.load(SeqCst), || Vote::Cast(Ok(true)));
    }

    /// [`Grant::release`], with `release` as the operation on each node.
    pub fn release_with<'a, F: Pending<bool> + 'static>(
        &'a self,
        claim: &'a Claim,
        deadline: Deadline,
        release: impl Fn(Arc<N>, Claim, Call<N::Link>) -> F,
    ) -> Answer<'a, bool> {
        let mut fan_out = self.quorum.ask(!self.released.load(SeqCst), deadline, |index, node, call| {
            // A foreign node gets a token that holds nothing, since the caller may still have to leave its queue.
            let token = if self.foreign >> index & 1 == 1 { Token::generate() } else { claim.token.clone() };
            release(
                node.clone(),
                Claim { token, ..claim.clone() },
                call.behind(self.unanswered.get(index).cloned().flatten()),
            )
        });
        self.count_released(&mut fan_out.votes);
        Eventual::later(async move {
            // A chosen token may soon be another hold's, so nothing is left to the background.
            let least = patience_past_majority(&claim.token);
            // After a denial, each node that did have the hold counts towards a reclaim.
            let patience = |votes: &Votes<bool>| match votes.is_denied() {
                true => LONG_PATIENCE,
                false => LONG_PATIENCE.while_undecided(votes).max(least),
            };
            fan_out.collect(patience).await;
            self.released.store(fan_out.votes.nodes(Vote::is_yes), SeqCst);
            let was_held = !fan_out.votes.is_denied();
            if was_held && !fan_out.votes.is_heard() {
                return Err(self.quorum.outage(&fan_out.votes));
            }
            if !claim.token.is_chosen() {
                fan_out.finish_in_background(claim);
            }
            Ok(was_held)
        })
    }
}

impl<N: Node> Grant for QuorumGrant<N> {
    fn verify<'a>(&'a self, claim: &'a Claim) -> Answer<'a, bool> {
        let votes = self.ask_majority(claim, Deadline::NONE, |node, call| node.verify(claim, call));
        Eventual::later(async { Ok(votes.await?.is_some()) })
    }

    fn release<'a>(&'a self, claim: &'a Claim, deadline: Deadline) -> Answer<'a, bool> {
        self.release_with(
            claim,
            deadline,
            |node, claim, call| async move { node.release(&claim, call).await },
        )
    }

    fn extend<'a>(&'a self, claim: &'a Claim, expiry: Expiry, deadline: Deadline) -> Answer<'a, bool> {
        let extend = |node: &'a Arc<N>, call| node.extend(claim, expiry, call);
        if let Expiry::Exactly(_) = expiry {
            let trusted = self.trusted(claim.mode);
            let request = self.ask(trusted, Deadline::NONE, |_, node, call| extend(node, call));
            return Eventual::later(self.weaken(Weakening::Lease, request));
        }
        let votes = self.ask_majority(claim, deadline, extend);
        Eventual::later(async { Ok(votes.await?.is_some()) })
    }

    /// Waits for every node that is up, since one that has forgotten matters even beside a majority.
    fn reclaim<'a>(&'a self, request: &'a Renewal, deadline: Deadline) -> Answer<'a, bool> {
        let nodes = self.trusted(request.claim.mode) & !self.released.load(SeqCst);
        let mut reclaim = self
            .ask(nodes, deadline, |index, node, call| self.held_in[index].reclaim(&**node, request, call));
        self.count_released(&mut reclaim.votes);
        let patience = |votes: &_| Patience::UntilTimeout.while_undecided(votes).max(LONG_PATIENCE);
        Eventual::later(async move { self.quorum.verdict(&reclaim.into_votes(patience).await) })
    }

    fn epoch(&self, node: usize) -> Option<u64> {
        (self.foreign >> node & 1 == 0).then(|| self.held_in[node].get().0)
    }

    /// With a bare majority, one node that loses the key would admit a second holder. So a renewal also takes
    /// the key on the nodes that lack it.
    fn renew<'a>(&'a self, renewal: &'a Renewal, deadline: Deadline) -> Answer<'a, bool> {
        let (Renewal { claim, lease, is_wanted, .. }, quorum) = (renewal, &self.quorum);
        let extend = self.ask(self.trusted(claim.mode), deadline, |_, node, call| {
            node.extend(claim, Expiry::AtLeast(*lease), call)
        });
        Eventual::later(async move {
            // Waits a little past the majority, to learn which nodes lack the hold.
            let patience = |votes: &_| Patience::UntilTimeout.while_undecided(votes).max(SHORT_PATIENCE);
            let votes = extend.into_votes(patience).await;
            let lacking = votes.nodes(Vote::is_no);
            if votes.is_won() && lacking != 0 && !claim.token.is_chosen() && is_wanted() {
                let mut spread =
                    quorum.ask(lacking, deadline, |_, node, call| node.take(claim, *lease, call));
                spread.collect(|_| SHORT_PATIENCE).await;
                // The owner's release may have overtaken it.
                if !is_wanted() {
                    spread.take_back(claim);
                }
            }
            quorum.verdict(&votes)
        })
    }

    fn write_record<'a>(&'a self, claim: &'a Claim, record: NewRecord<'a>) -> Answer<'a, bool> {
        Eventual::later(records::write(self, claim, record))
    }
}
