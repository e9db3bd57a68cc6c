//! A lock held on a majority.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::panel::{AWHILE, Hurry};
use super::promoter::Promoter;
use super::votes::{Failure, Vote, Votes};
use super::{Node, Op, Quorum, Reply, Verb};
use crate::backend::{Claim, Contender, Expiry, Grant, Mode};
use crate::clock::Instant;
use crate::error::Result;
use crate::token::Token;

pub(super) struct QuorumGrant<N: Node> {
    pub quorum: Arc<Quorum<N>>,
    ticket: Option<Token>,
    /// Nodes, as bits, that did not answer a request to shorten the lease. It may still run there,
    /// so they never count for this hold again.
    doubted: AtomicU64,
    /// The same for a demotion: they count only for reading.
    doubted_as_writer: AtomicU64,
}

impl<N: Node> QuorumGrant<N> {
    pub fn new(quorum: Arc<Quorum<N>>, ticket: Option<Token>) -> Self {
        Self { quorum, ticket, doubted: AtomicU64::new(0), doubted_as_writer: AtomicU64::new(0) }
    }

    /// The operation for one node, unless it is doubted.
    pub fn op(&self, node: usize, claim: &Claim, verb: Verb) -> Option<Op> {
        let mut doubted = self.doubted.load(Ordering::SeqCst);
        if claim.mode == Mode::Exclusive || matches!(verb, Verb::Promote(..)) {
            doubted |= self.doubted_as_writer.load(Ordering::SeqCst);
        }
        (doubted & (1 << node) == 0).then(|| Op::on(claim, verb))
    }

    /// Asks the nodes that `include` picks, and waits for all that are up.
    pub fn weaken(&self, claim: &Claim, verb: Verb, include: impl Fn(usize) -> bool) -> Result<Vec<Vote>> {
        let hurry = |votes: Votes| Hurry::for_majority(votes, Hurry::UntilTimeout).max(Hurry::Within(AWHILE));
        let op = |node| self.op(node, claim, verb.clone()).filter(|_| include(node));
        let cast = self.quorum.panel(Instant::NEVER).ask(op, hurry)?;
        let doubted = if matches!(verb, Verb::Demote) { &self.doubted_as_writer } else { &self.doubted };
        for (node, _) in cast.iter().enumerate().filter(|(_, vote)| vote.is_unknown()) {
            doubted.fetch_or(1 << node, Ordering::SeqCst);
        }
        Ok(cast)
    }

    fn poll_majority(&self, claim: &Claim, verb: Verb) -> Result<Vec<Vote>> {
        let hurry = |votes: Votes| Hurry::for_majority(votes, Hurry::UntilTimeout);
        self.quorum.ask_twice(|node| self.op(node, claim, verb.clone()), hurry)
    }
}

impl<N: Node> Grant for QuorumGrant<N> {
    fn verify(&self, claim: &Claim) -> Result<bool> {
        self.quorum.verdict(Votes(&self.poll_majority(claim, Verb::Verify)?))
    }

    fn release(&self, claim: &Claim, cutoff: Instant) -> Result<bool> {
        let release = Op::on(claim, Verb::Release(self.ticket.clone()));
        let hurry = |votes: Votes| Hurry::for_majority(votes, Hurry::Within(AWHILE));
        let mut cast = self.quorum.panel(cutoff).ask(|_| Some(release.clone()), hurry)?;
        let is_settled = |cast: &[Vote]| Votes(cast).is_heard() || Votes(cast).is_denied();
        if !is_settled(&cast) && !cutoff.has_passed() && cast.iter().any(Vote::is_unknown) {
            let again = self.quorum.panel(cutoff).ask(|_| Some(release.clone()), hurry)?;
            for (first, second) in cast.iter_mut().zip(again).filter(|(first, _)| first.reply().is_none()) {
                *first = match (first.failure(), second.reply()) {
                    // The first request may yet run, and would end a later hold with this token.
                    (Some(Failure { cause, may_have_run: true, .. }), Some(_)) if claim.token.is_chosen() => {
                        let cause =
                            format!("{cause}; the lock is free, but its token is not safe to use again");
                        Vote::Cast(Err(Failure::new(cause, false)))
                    }
                    // The first request may be what removed it.
                    (Some(Failure { cause, may_have_run: true, .. }), Some(Reply::No)) => {
                        let cause = format!("{cause}; the lock is free, but may have been lost before");
                        Vote::Cast(Err(Failure::new(cause, false)))
                    }
                    _ => second,
                };
            }
        }
        if is_settled(&cast) { Ok(!Votes(&cast).is_denied()) } else { Err(self.quorum.outage(Votes(&cast))) }
    }

    fn extend(&self, claim: &Claim, expiry: Expiry, _cutoff: Instant) -> Result<bool> {
        let cast = match expiry {
            Expiry::AtLeast(_) => self.poll_majority(claim, Verb::Extend(expiry)),
            Expiry::Exactly(_) => self.weaken(claim, Verb::Extend(expiry), |_| true),
        };
        self.quorum.verdict(Votes(&cast?))
    }

    /// Takes the highest of a majority's counters and writes it back to a majority that still has
    /// the hold. A later holder's majority shares a node with that one, and so draws a higher number.
    fn fence(&self, claim: &Claim) -> Result<Option<u64>> {
        let cast = self.poll_majority(claim, Verb::Fence(None))?;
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
            || self.quorum.verdict(Votes(&self.poll_majority(claim, Verb::Fence(highest))?))?;
        Ok(highest.filter(|_| is_stored))
    }

    fn promoter(&self) -> Result<Box<dyn Contender<()> + '_>> {
        Ok(Box::new(Promoter::new(self)))
    }

    fn demote(&self, claim: &Claim) -> Result<bool> {
        self.quorum.verdict(Votes(&self.weaken(claim, Verb::Demote, |_| true)?))
    }
}
