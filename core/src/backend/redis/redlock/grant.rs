//! What a lock held on a majority of Redis servers adds to that of any quorum: fences, notes and promotion.

use crate::backend::quorum::{LONG_PATIENCE, NodeSet, Patience, QuorumGrant, Vote, Weakening};
use crate::backend::redis::commands::Verb;
use crate::backend::redis::node::RedisNode;
use crate::backend::redis::queue::Waiter;
use crate::backend::redis::replies::Verdict;
use crate::backend::{
    Answer, Attempt, Claim, Contender, Expiry, Grant, Mode, NewRecord, Note, Renewal, Request,
};
use crate::clock::{Deadline, Instant};
use crate::error::{Error, Result};
use crate::runtime::Eventual;
use crate::token::Token;

pub(super) struct RedLockGrant {
    pub plain: QuorumGrant<RedisNode>,
    /// A node that was not needed for the majority may still have it in its queue, until the release.
    pub ticket: Option<Token>,
}

impl RedLockGrant {
    fn demote_on<'a>(&'a self, nodes: NodeSet, claim: &'a Claim) -> Answer<'a, bool> {
        let asked = nodes & self.plain.trusted(claim.mode);
        let demote = self.plain.ask(asked, Deadline::NONE, |_, node, call| node.demote(claim, call));
        Eventual::later(self.plain.weaken(Weakening::Demotion, demote))
    }
}

impl Grant for RedLockGrant {
    fn verify<'a>(&'a self, claim: &'a Claim) -> Answer<'a, bool> {
        self.plain.verify(claim)
    }

    fn release<'a>(&'a self, claim: &'a Claim, deadline: Deadline) -> Answer<'a, bool> {
        self.plain.release_with(claim, deadline, |node, claim, call| {
            let ticket = self.ticket.clone();
            async move { node.release_and_leave(&claim, ticket.as_ref(), call).await }
        })
    }

    fn extend<'a>(&'a self, claim: &'a Claim, expiry: Expiry, deadline: Deadline) -> Answer<'a, bool> {
        self.plain.extend(claim, expiry, deadline)
    }

    fn renew<'a>(&'a self, renewal: &'a Renewal, deadline: Deadline) -> Answer<'a, bool> {
        self.plain.renew(renewal, deadline)
    }

    fn reclaim<'a>(&'a self, request: &'a Renewal, deadline: Deadline) -> Answer<'a, bool> {
        self.plain.reclaim(request, deadline)
    }

    fn epoch(&self, node: usize) -> Option<u64> {
        self.plain.epoch(node)
    }

    /// Takes the highest of a majority's counters and writes it back to a majority that still has the hold.
    /// A later holder's majority shares a node with that one, and so draws a higher number.
    fn fence<'a>(&'a self, claim: &'a Claim) -> Answer<'a, Option<u64>> {
        let ask = move |chosen| {
            self.plain.ask_majority(claim, Deadline::NONE, move |node, call| node.fence(claim, chosen, call))
        };
        Eventual::later(async move {
            let Some(votes) = ask(None).await? else { return Ok(None) };
            let drawn: Vec<_> = votes.replies().flatten().copied().collect();
            let highest = drawn.iter().copied().max();
            let is_stored = votes.agreed(drawn.into_iter()) == highest || ask(highest).await?.is_some();
            Ok(highest.filter(|_| is_stored))
        })
    }

    fn write_note<'a>(&'a self, claim: &'a Claim, note: Note<'a>) -> Answer<'a, ()> {
        Eventual::later(async move {
            let request = self
                .plain
                .ask(NodeSet::MAX, Deadline::NONE, |_, node, call| node.write_note(claim, &note, call));
            self.plain.quorum.require_majority(&request.into_votes(Patience::for_survey).await)
        })
    }

    fn remove_note<'a>(&'a self, claim: &'a Claim) -> Eventual<'a, ()> {
        let request =
            self.plain.ask(NodeSet::MAX, Deadline::NONE, |_, node, call| node.remove_note(claim, call));
        Eventual::later(async { drop(request.into_votes(Patience::for_survey).await) })
    }

    fn promoter(&self) -> Result<Box<dyn Contender<()> + '_>> {
        Ok(Box::new(Promoter { grant: self, waiter: Waiter::default(), partial: None }))
    }

    fn demote<'a>(&'a self, claim: &'a Claim) -> Answer<'a, bool> {
        self.demote_on(NodeSet::MAX, claim)
    }

    fn write_record<'a>(&'a self, claim: &'a Claim, record: NewRecord<'a>) -> Answer<'a, bool> {
        self.plain.write_record(claim, record)
    }
}

struct Promoter<'a> {
    grant: &'a RedLockGrant,
    waiter: Waiter,
    /// The nodes that may have promoted this claim without a majority doing so.
    partial: Option<(Claim, NodeSet)>,
}

impl Contender<()> for Promoter<'_> {
    fn attempt<'a>(&'a mut self, request: &'a Request) -> Answer<'a, Attempt<()>> {
        let (plain, Request { claim, lease, deadline, .. }) = (&self.grant.plain, *request);
        self.waiter.prepare_promotion(&plain.quorum.nodes, request);
        // An attempt that is dropped may have promoted any node.
        let earlier = self.partial.replace((claim.clone(), NodeSet::MAX)).map_or(0, |(_, nodes)| nodes);
        let promote = plain.ask(plain.trusted(Mode::Exclusive), deadline, |index, node, call| {
            node.attempt(claim, Verb::Promote(lease, self.waiter.place(index)), call)
        });
        Eventual::later(async move {
            let votes = promote.into_votes(|votes| LONG_PATIENCE.while_undecided(votes)).await;
            let touched = earlier | votes.nodes(Vote::may_be_yes);
            self.partial = (touched != 0 && !votes.is_won()).then(|| (claim.clone(), touched));
            if votes.is_won() {
                Ok(Attempt::Granted(()))
            } else if votes.is_denied() {
                Err(Error::Lost(format!("lock {} was lost", claim.key)))
            } else if votes.awaits_grace() {
                Ok(Attempt::InGrace)
            } else if votes.is_blocked_by(|vote| vote.reply() == Some(&Verdict::Rival)) {
                Ok(Attempt::Deadlock)
            } else {
                plain.quorum.require_majority(&votes)?;
                Ok(Attempt::Busy(self.waiter.busy(&votes.replies().copied().collect::<Vec<_>>())))
            }
        })
    }

    fn wait(&mut self, until: Instant) -> Answer<'_, bool> {
        self.waiter.wait(until)
    }

    /// Where the demotion fails, the node only keeps other readers out until the hold ends.
    fn leave(&mut self) -> Eventual<'_, ()> {
        Eventual::later(async {
            if let Some((claim, touched)) = self.partial.take() {
                let _ = self.grant.demote_on(touched, &claim).await;
            }
        })
    }
}
