//! Attempts to turn a reader into the writer on a majority.

use super::contender::wait_in;
use super::grant::QuorumGrant;
use super::line::Line;
use super::panel::{AWHILE, Hurry, Panel};
use super::votes::{Vote, Votes};
use super::{Node, Reply, Verb};
use crate::backend::{Attempt, Busy, Claim, Contender, Request};
use crate::clock::Instant;
use crate::error::{Error, Result};

pub(super) struct Promoter<'a, N: Node> {
    grant: &'a QuorumGrant<N>,
    line: Option<Line<N>>,
    /// Nodes, as bits, that may have promoted this claim without a majority doing so.
    partial: Option<(Claim, u64)>,
}

impl<'a, N: Node> Promoter<'a, N> {
    pub fn new(grant: &'a QuorumGrant<N>) -> Self {
        Self { grant, line: None, partial: None }
    }
}

impl<N: Node> Contender<()> for Promoter<'_, N> {
    fn attempt(&mut self, request: &Request) -> Result<Attempt<()>> {
        let Request { claim, lease, .. } = *request;
        let quorum = &self.grant.quorum;
        let stays = request.pause.is_some();
        if stays {
            self.line.get_or_insert_with(|| Line::new(quorum.clone(), claim)).subscribe(request.cutoff);
        }
        let place = |node| self.line.as_ref().map(|line| line.ranked_place(node, stays));
        let promote = |node| self.grant.op(node, claim, Verb::Promote(lease, place(node)));
        let cast = Panel::for_attempt(quorum, request)
            .ask(promote, |votes| Hurry::for_majority(votes, Hurry::Within(AWHILE)));
        // An interrupted attempt may have promoted any node.
        let cast = cast.inspect_err(|_| self.partial = Some((claim.clone(), u64::MAX)))?;
        let votes = Votes(&cast);
        if votes.is_won() {
            self.partial = None;
            return Ok(Attempt::Granted(()));
        }
        let touched = &mut self.partial.get_or_insert_with(|| (claim.clone(), 0)).1;
        for (node, _) in cast.iter().enumerate().filter(|(_, vote)| vote.is_yes() || vote.is_unknown()) {
            *touched |= 1 << node;
        }
        if votes.is_denied() {
            Err(Error::Lost(format!("lock {} was lost", claim.key)))
        } else if votes.is_blocked_by(|reply| *reply == Reply::Rival) {
            Ok(Attempt::Deadlock)
        } else if votes.is_heard() {
            Ok(Attempt::Busy(self.line.as_ref().map_or(Busy::default(), |line| line.busy(votes))))
        } else if cast.iter().any(Vote::is_unknown) {
            Ok(Attempt::Unknown(quorum.outage(votes)))
        } else {
            Err(quorum.outage(votes))
        }
    }

    fn wait(&mut self, until: Instant) -> Result<bool> {
        Ok(wait_in(self.line.as_mut(), until))
    }
}

impl<N: Node> Drop for Promoter<'_, N> {
    fn drop(&mut self) {
        if let Some((claim, touched)) = self.partial.take().filter(|(_, touched)| *touched != 0) {
            // Where this fails, the node only keeps other readers out until the hold ends.
            let _ = self.grant.weaken(&claim, Verb::Demote, |node| touched & (1 << node) != 0);
        }
    }
}
