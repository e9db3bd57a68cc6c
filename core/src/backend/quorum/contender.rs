//! Attempts to win a majority.

use std::sync::Arc;
use std::time::Duration;

use super::fan_out::{FanOut, LONG_GRACE, SHORT_GRACE, Stragglers, Unanswered};
use super::grant::QuorumGrant;
use super::nodes::Quorum;
use super::ticket::{Ticket, await_wake_up};
use super::votes::{Vote, Votes};
use super::{Node, Op, Reply, Verb};
use crate::backend::{Answer, Attempt, Busy, Claim, Contender, Grant, Mode, Request, permits_differ};
use crate::clock::{Deadline, Instant};
use crate::error::{Error, Result};
use crate::net::InUse;
use crate::runtime::Eventual;

pub(super) struct Acquirer<N: Node> {
    quorum: Arc<Quorum<N>>,
    ticket: Option<Ticket<N>>,
    was_busy: bool,
    /// The release for an attempt with an unknown outcome, whose grant could look like another holder.
    in_doubt: Option<Op>,
    in_use: Box<[InUse]>,
}

impl<N: Node> Acquirer<N> {
    pub fn new(quorum: Arc<Quorum<N>>) -> Self {
        Self { in_use: quorum.keep_open(), quorum, ticket: None, was_busy: false, in_doubt: None }
    }

    async fn clean_up_and_try(&mut self, request: &Request<'_>) -> Result<Attempt<Box<dyn Grant>>> {
        if let Some(release) = self.in_doubt.take() {
            let stragglers = |votes: Votes| Stragglers::for_majority(votes, Stragglers::Skip);
            let cast = self.quorum.ask(request.deadline, |_| Some(release.clone()), stragglers).await;
            self.quorum.require_majority(Votes(&cast))?;
        }
        let outcome = self.try_to_win(request).await;
        if matches!(&outcome, Err(Error::Backend(failure)) if failure.may_have_run) {
            let release = Op::on(request.claim, Verb::Release(None));
            self.in_doubt = Some(release).filter(|release| !release.token.is_chosen());
        }
        outcome
    }

    async fn try_to_win(&mut self, request: &Request<'_>) -> Result<Attempt<Box<dyn Grant>>> {
        let Request { claim, lease, will_wait, .. } = *request;
        let in_turn = N::HAS_QUEUES && (self.was_busy || self.quorum.contention.was_busy(&claim.key));
        if in_turn && will_wait {
            self.ticket.get_or_insert_with(|| Ticket::new(self.quorum.clone(), claim)).prepare();
        }
        let acquire =
            |node| Verb::Acquire(lease, self.ticket.as_ref().map(|ticket| ticket.entry(node, will_wait)));
        let is_plain = !in_turn && claim.mode == Mode::Exclusive;
        let mut outcome =
            self.round(request, |node| if is_plain { Verb::Add(lease) } else { acquire(node) }).await?;
        // `Add` cannot tell a semaphore from a holder, and no further attempt will.
        if is_plain && !will_wait && N::HAS_QUEUES && self.quorum.nodes.len() == 1 && outcome.is_err() {
            outcome = self.round(request, acquire).await?;
        }
        Ok(match outcome {
            Ok(unanswered) => {
                self.quorum.contention.remember(&claim.key, self.was_busy);
                Attempt::Granted(Box::new(self.grant(unanswered)))
            }
            Err(busy) => {
                self.was_busy = true;
                self.quorum.contention.remember(&claim.key, true);
                let joins_queue_next = N::HAS_QUEUES && self.ticket.is_none();
                let at_once = Busy { wakes: true, retry_within: Some(Duration::ZERO), ..busy };
                Attempt::Busy(if joins_queue_next { at_once } else { busy })
            }
        })
    }

    /// One question to all nodes. Unless it wins, nothing stays held under its token.
    async fn round(
        &self,
        request: &Request<'_>,
        verb: impl Fn(usize) -> Verb,
    ) -> Result<Result<Unanswered<N>, Busy>> {
        let Request { claim, deadline, will_wait, .. } = *request;
        let is_chosen = claim.token.is_chosen();
        let mut fan_out =
            FanOut::new(&self.quorum, deadline, |node| Some(Op::on(claim, verb(node))), Vec::new());
        fan_out.undo_on_drop((!is_chosen).then(|| Op::on(claim, Verb::Release(None))));
        let stragglers = |votes: Votes| {
            // A late grant to a chosen token could not be given back.
            let matters = is_chosen || (votes.can_be_won() && !will_wait);
            Stragglers::for_majority(votes, Stragglers::Grace(if matters { LONG_GRACE } else { SHORT_GRACE }))
        };
        fan_out.collect(stragglers).await;
        if fan_out.votes().is_won() {
            fan_out.undo_on_drop(None);
            return Ok(Ok(fan_out.connections(Vote::is_unknown)));
        }
        let keeps_place = will_wait && fan_out.votes().is_heard();
        self.give_back(&mut fan_out, claim, self.ticket.as_ref().filter(|_| keeps_place)).await?;
        let votes = fan_out.votes();
        if let Some(Reply::Permits(in_use)) = votes.replies().find(|reply| matches!(reply, Reply::Permits(_)))
        {
            return Err(permits_differ(&claim.key, claim.mode, *in_use));
        }
        self.quorum.require_majority(votes)?;
        let unqueued = Busy { retry_within: votes.lease_ends_in(), ..Busy::default() };
        Ok(Err(self.ticket.as_ref().map_or(unqueued, |ticket| ticket.busy(votes))))
    }

    /// Given a ticket, the waiter stays in the queue of each node that it gives back.
    async fn give_back(
        &self,
        lost: &mut FanOut<'_, N>,
        claim: &Claim,
        ticket: Option<&Ticket<N>>,
    ) -> Result<()> {
        let undo = |node| {
            Op::on(claim, ticket.map_or(Verb::Release(None), |ticket| Verb::Yield(ticket.entry(node, true))))
        };
        if !claim.token.is_chosen() {
            lost.take_back(undo);
            return Ok(());
        }
        // The next attempt has the same token, so this release must not be able to overtake it.
        let undo_grant = |node: usize| lost.cast[node].is_yes().then(|| undo(node));
        let mut undone =
            FanOut::new(&self.quorum, Deadline::NONE, undo_grant, lost.connections(Vote::is_yes));
        undone.collect(|_| Stragglers::Await).await;
        if undone.votes().count(Vote::is_unknown) > 0 {
            Err(self.quorum.outage(undone.votes()))
        } else {
            Ok(())
        }
    }

    fn grant(&mut self, unanswered: Unanswered<N>) -> QuorumGrant<N> {
        // A node that was not needed for the majority may still grant to the ticket; the release sees to it.
        let ticket = self.ticket.take().map(Ticket::into_id).filter(|_| self.quorum.nodes.len() > 1);
        QuorumGrant::new(self.quorum.clone(), std::mem::take(&mut self.in_use), ticket, unanswered)
    }
}

impl<N: Node> Contender<Box<dyn Grant>> for Acquirer<N> {
    fn attempt<'a>(&'a mut self, request: &'a Request) -> Answer<'a, Attempt<Box<dyn Grant>>> {
        Eventual::later(self.clean_up_and_try(request))
    }

    fn wait(&mut self, until: Instant) -> Answer<'_, bool> {
        Eventual::later(async move { Ok(await_wake_up(self.ticket.as_ref(), until).await) })
    }
}
