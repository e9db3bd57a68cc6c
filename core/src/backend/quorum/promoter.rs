//! Attempts to turn a reader into the writer on a majority.

use std::sync::Arc;

use super::doubts::Doubts;
use super::fan_out::{LONG_GRACE, Stragglers};
use super::nodes::Quorum;
use super::ticket::{Ticket, await_wake_up};
use super::votes::Votes;
use super::{Node, Reply, Verb};
use crate::backend::{Answer, Attempt, Busy, Claim, Contender, Request};
use crate::clock::Instant;
use crate::error::{Error, Result};
use crate::runtime::Eventual;

pub(super) struct Promoter<'a, N: Node> {
    quorum: &'a Arc<Quorum<N>>,
    doubts: &'a Doubts,
    ticket: Option<Ticket<N>>,
    /// Nodes, as bits, that may have promoted this claim without a majority doing so.
    partial: Option<(Claim, u32)>,
}

impl<'a, N: Node> Promoter<'a, N> {
    pub fn new(quorum: &'a Arc<Quorum<N>>, doubts: &'a Doubts) -> Self {
        Self { quorum, doubts, ticket: None, partial: None }
    }

    async fn try_to_promote(&mut self, request: &Request<'_>) -> Result<Attempt<()>> {
        let Request { claim, lease, deadline, will_wait, .. } = *request;
        if will_wait {
            self.ticket.get_or_insert_with(|| Ticket::new(self.quorum.clone(), claim)).prepare();
        }
        // An attempt that is dropped may have promoted any node.
        let earlier = self.partial.replace((claim.clone(), u32::MAX)).map_or(0, |(_, nodes)| nodes);
        let entry = |node| self.ticket.as_ref().map(|ticket| ticket.ranked_entry(node, will_wait));
        let promote = |node| self.doubts.op(node, claim, Verb::Promote(lease, entry(node)));
        let stragglers = |votes: Votes| Stragglers::for_majority(votes, Stragglers::Grace(LONG_GRACE));
        let cast = self.quorum.ask(deadline, promote, stragglers).await;
        let votes = Votes(&cast);
        let touched = earlier | votes.bits(|vote| vote.is_yes() || vote.is_unknown());
        self.partial = (touched != 0 && !votes.is_won()).then(|| (claim.clone(), touched));
        if votes.is_won() {
            Ok(Attempt::Granted(()))
        } else if votes.is_denied() {
            Err(Error::Lost(format!("lock {} was lost", claim.key)))
        } else if votes.is_blocked_by(|reply| *reply == Reply::Rival) {
            Ok(Attempt::Deadlock)
        } else if votes.is_heard() {
            Ok(Attempt::Busy(self.ticket.as_ref().map_or(Busy::default(), |ticket| ticket.busy(votes))))
        } else {
            Err(self.quorum.outage(votes))
        }
    }
}

impl<N: Node> Contender<()> for Promoter<'_, N> {
    fn attempt<'a>(&'a mut self, request: &'a Request) -> Answer<'a, Attempt<()>> {
        Eventual::later(self.try_to_promote(request))
    }

    fn wait(&mut self, until: Instant) -> Answer<'_, bool> {
        Eventual::later(async move { Ok(await_wake_up(self.ticket.as_ref(), until).await) })
    }

    /// Where the demotion fails, the node only keeps other readers out until the hold ends.
    fn leave(&mut self) -> Eventual<'_, ()> {
        Eventual::later(async {
            if let Some((claim, touched)) = self.partial.take() {
                self.doubts.weaken(self.quorum, &claim, Verb::Demote, touched).await;
            }
        })
    }
}
