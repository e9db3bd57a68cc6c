//! The nodes of a quorum, and asking them all at once.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use super::votes::{NodeSet, Vote, Votes};
use crate::backend::Claim;
use crate::backend::node::{Call, CleanUps, Node, Pending, Reply, UNANSWERED_CHANGE};
use crate::clock::{Deadline, Instant};
use crate::error::{Error, Result};
use crate::failure::{Cause, Failure, Outcome};
use crate::net::InUse;
use crate::runtime::{Task, wake_at};

/// How long a node may stay silent before the others go on without it.
pub const SHORT_PATIENCE: Patience = Patience::For(SHORT_SILENCE);
/// The same, where going on without it could give a worse answer.
pub const LONG_PATIENCE: Patience = Patience::For(Duration::from_millis(250));
pub const SHORT_SILENCE: Duration = Duration::from_millis(25);

/// How much longer to wait for the nodes that have not replied.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Patience {
    None,
    For(Duration),
    UntilTimeout,
}

impl Patience {
    /// Waits until a majority has replied, and then with this patience.
    pub fn once_heard<T: Reply>(self, votes: &Votes<T>) -> Self {
        match (votes.is_heard(), votes.can_be_heard()) {
            (true, _) => self,
            (false, true) => Self::UntilTimeout,
            (false, false) => SHORT_PATIENCE,
        }
    }

    /// The same, but stops as soon as it is known whether a majority has the hold.
    pub fn while_undecided<T: Reply>(self, votes: &Votes<T>) -> Self {
        if votes.is_won() || votes.is_denied() { Self::None } else { self.once_heard(votes) }
    }

    /// For a question to every node that is up.
    pub fn for_survey<T: Reply>(votes: &Votes<T>) -> Self {
        LONG_PATIENCE.once_heard(votes).max(LONG_PATIENCE)
    }
}

pub struct Quorum<N> {
    pub nodes: Vec<Arc<N>>,
    /// For each node, the releases that were left to finish in the background.
    stragglers: Vec<CleanUps>,
}

impl<N: Node> Quorum<N> {
    pub fn new(nodes: Vec<N>) -> Self {
        let stragglers = nodes.iter().map(|_| CleanUps::new()).collect();
        Self { nodes: nodes.into_iter().map(Arc::new).collect(), stragglers }
    }

    pub fn keep_open(&self) -> Box<[InUse]> {
        self.nodes.iter().map(|node| node.keep_open()).collect()
    }

    /// Puts a question to the nodes in `asked`. `operation` gets each one's position, the node and a call.
    pub fn ask<'a, 'task, T, F: Pending<T> + 'task>(
        &'a self,
        asked: NodeSet,
        deadline: Deadline,
        operation: impl Fn(usize, &'a Arc<N>, Call<N::Link>) -> F,
    ) -> FanOut<'a, 'task, N, T> {
        let calls: Vec<_> = self.nodes.iter().map(|_| Call::traced(deadline)).collect();
        let start = |(index, node): (usize, _)| match asked & (1 << index) {
            0 => (None, Vote::NotAsked),
            _ => (Some(Box::pin(operation(index, node, calls[index].clone())) as Task<_>), Vote::Pending),
        };
        let (tasks, votes) = self.nodes.iter().enumerate().map(start).unzip();
        FanOut { quorum: self, calls, tasks, votes: Votes(votes) }
    }

    /// Asks every node that is up, and fails unless a majority is.
    pub fn survey<'a, T: Reply + 'a, F: Pending<T> + 'a>(
        &'a self,
        operation: impl Fn(&'a Arc<N>, Call<N::Link>) -> F,
    ) -> Task<'a, Result<Votes<T>>> {
        let fan_out = self.ask(NodeSet::MAX, Deadline::NONE, |_, node, call| operation(node, call));
        Box::pin(async move {
            let votes = fan_out.into_votes(Patience::for_survey).await;
            self.require_majority(&votes).map(|()| votes)
        })
    }

    /// Fails unless a majority has replied.
    pub fn require_majority<T: Reply>(&self, votes: &Votes<T>) -> Result<()> {
        if votes.is_heard() { Ok(()) } else { Err(self.outage(votes)) }
    }

    /// Whether a majority has the hold.
    pub fn verdict<T: Reply>(&self, votes: &Votes<T>) -> Result<bool> {
        if votes.is_won() || votes.is_denied() { Ok(votes.is_won()) } else { Err(self.outage(votes)) }
    }

    /// Names each node that failed, and why.
    pub fn outage<T: Reply>(&self, votes: &Votes<T>) -> Error {
        let named = self.nodes.iter().zip(&votes.0).filter_map(|(node, vote)| match vote {
            Vote::Cast(Err(failure)) => Some(format!("{}: {failure}", node.name())),
            Vote::NotAsked => Some(format!("{}: {UNANSWERED_CHANGE}", node.name())),
            _ => None,
        });
        let failure = Failure::new(votes.common_cause(), named.collect::<Vec<_>>().join("; "))
            .with_unknown_outcome(votes.count(Vote::is_unknown) > 0);
        Error::Backend(failure.within(format_args!("no majority of the {} servers", self.nodes.len())))
    }
}

/// One question to the nodes. Nothing is sent until it is awaited, and dropping it abandons what has not ended.
pub struct FanOut<'a, 'task, N: Node, T> {
    quorum: &'a Quorum<N>,
    pub calls: Vec<Call<N::Link>>,
    tasks: Vec<Option<Task<'task, Outcome<T>>>>,
    pub votes: Votes<T>,
}

impl<N: Node, T: Reply> FanOut<'_, '_, N, T> {
    pub async fn into_votes(mut self, patience: impl Fn(&Votes<T>) -> Patience + Send) -> Votes<T> {
        self.collect(patience).await;
        self.votes
    }

    /// Afterwards no vote is pending: a node that was not awaited counts as silent.
    pub async fn collect(&mut self, patience: impl Fn(&Votes<T>) -> Patience + Send) {
        let started = Instant::now();
        // How long the replies took that made it possible to go on. Distant nodes get that much more time.
        let mut pace = None;
        let this = &mut *self;
        poll_fn(move |context| {
            for (task, vote) in this.tasks.iter_mut().zip(&mut this.votes.0) {
                if let Some(Poll::Ready(outcome)) = task.as_mut().map(|task| task.as_mut().poll(context)) {
                    (*vote, *task) = (Vote::Cast(outcome), None);
                }
            }
            let patience = patience(&this.votes);
            let mut pace = || *pace.get_or_insert_with(|| Instant::now().since(started));
            let pending = (0..this.calls.len()).filter(|node| this.votes.0[*node].is_pending());
            let until =
                pending.filter_map(|node| this.worth_waiting_until(node, patience, started, &mut pace));
            match until.max().filter(|until| !until.has_passed()) {
                Some(until) => wake_at(until),
                None => return Poll::Ready(()),
            }
            Poll::Pending
        })
        .await;
        for (vote, call) in self.votes.0.iter_mut().zip(&self.calls).filter(|(vote, _)| vote.is_pending()) {
            let (is_sent, waited) = (call.sent_on().is_some(), Instant::now().since(started).as_secs_f64());
            let stage = if is_sent { "waiting for an answer" } else { "connecting" };
            let failure = Failure::new(Cause::Silent, format_args!("timed out after {waited:.3} s {stage}"));
            *vote = Vote::Cast(Err(failure.with_unknown_outcome(is_sent)));
        }
    }

    /// A node that was silent before the question gets that much less time.
    fn worth_waiting_until(
        &self,
        node: usize,
        patience: Patience,
        started: Instant,
        pace: &mut impl FnMut() -> Duration,
    ) -> Option<Instant> {
        let silence = match patience {
            Patience::UntilTimeout => return Some(Instant::NEVER),
            Patience::For(silence) => silence + pace() * 2,
            // One that is still connecting would miss the request altogether.
            Patience::None if self.calls[node].sent_on().is_none() => SHORT_SILENCE + pace(),
            Patience::None => return None,
        };
        Some(self.quorum.nodes[node].silent_since().map_or(started, |since| since.min(started)) + silence)
    }

    /// The link of each node whose vote is of this kind.
    pub fn links(&self, include: impl Fn(&Vote<T>) -> bool) -> Vec<Option<N::Link>> {
        let link = |(vote, call): (_, &Call<_>)| include(vote).then(|| call.sent_on())?;
        self.votes.0.iter().zip(&self.calls).map(link).collect()
    }

    /// Releases the claim's generated token on each node that has granted it, or may have.
    pub fn take_back(&self, claim: &Claim) {
        let links = self.links(Vote::may_be_yes);
        for (node, link) in self.quorum.nodes.iter().zip(links).filter(|(_, link)| link.is_some()) {
            node.take_back(claim, link);
        }
    }
}

impl<N: Node> FanOut<'_, 'static, N, bool> {
    /// For a question that releases the claim's generated token: the nodes that have not replied get it all the same.
    pub fn finish_in_background(self, claim: &Claim) {
        for (index, ((task, vote), call)) in
            self.tasks.into_iter().zip(self.votes.0).zip(self.calls).enumerate()
        {
            if task.is_none() && vote.failure().is_none() {
                continue;
            }
            let (node, claim) = (self.quorum.nodes[index].clone(), claim.clone());
            self.quorum.stragglers[index].spawn(call.sent_on().is_some(), async move {
                let failure = match task {
                    Some(task) => task.await.err(),
                    None => vote.failure().cloned(),
                };
                if failure
                    .is_some_and(|failure| failure.may_have_run || failure.cause == Cause::RefusedForNow)
                {
                    node.take_back(&claim, call.sent_on());
                }
            });
        }
    }
}
