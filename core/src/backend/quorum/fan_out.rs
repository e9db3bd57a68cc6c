//! Asking all nodes at once.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use super::nodes::{Quorum, release};
use super::votes::{Vote, Votes};
use super::{Call, Node, Op, Reply};
use crate::clock::{Deadline, Instant};
use crate::failure::{Cause, Failure, Outcome};
use crate::net::Connection;
use crate::runtime::{Task, wake_at};

/// How long a node may stay silent before the others go on without it.
pub(super) const SHORT_GRACE: Duration = Duration::from_millis(25);
/// The same, where going on without it could give a worse answer.
pub(super) const LONG_GRACE: Duration = Duration::from_millis(250);

/// How much longer to wait for the nodes that have not answered.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stragglers {
    Skip,
    Grace(Duration),
    Await,
}

impl Stragglers {
    /// For a question that needs a majority of yes, where `undecided` applies once a majority has replied.
    pub fn for_majority(votes: Votes, undecided: Self) -> Self {
        match () {
            () if votes.is_won() || votes.is_denied() => Self::Skip,
            () if !votes.can_be_heard() => Self::Grace(SHORT_GRACE),
            () if votes.is_heard() => undecided,
            () => Self::Await,
        }
    }

    /// For a question to every node that is up.
    pub fn for_survey(votes: Votes) -> Self {
        if votes.is_heard() || !votes.can_be_heard() { Self::Grace(LONG_GRACE) } else { Self::Await }
    }
}

/// Connections, each with its node, on which a request that may grant the lock has no answer yet.
pub(super) type Unanswered<N> = Vec<(usize, Connection<<N as Node>::Codec>)>;

/// One question to the nodes. Dropping it abandons the calls that have not ended.
pub(super) struct FanOut<'a, N: Node> {
    quorum: &'a Quorum<N>,
    calls: Vec<Option<Running<N>>>,
    pub cast: Vec<Vote>,
    /// The release that a drop sends to each node that granted, or may have.
    undo: Option<Op>,
}

struct Running<N: Node> {
    call: Arc<Call<N::Codec>>,
    task: Option<Task<'static, Outcome<Reply>>>,
}

impl<N: Node> Quorum<N> {
    /// Asks each node for which `op` has an operation.
    pub async fn ask(
        &self,
        deadline: Deadline,
        op: impl Fn(usize) -> Option<Op>,
        stragglers: impl Fn(Votes) -> Stragglers,
    ) -> Vec<Vote> {
        let mut fan_out = FanOut::new(self, deadline, op, Vec::new());
        fan_out.collect(stragglers).await;
        std::mem::take(&mut fan_out.cast)
    }
}

impl<'a, N: Node> FanOut<'a, N> {
    /// A node that is in `behind` gets its operation on that connection.
    pub fn new(
        quorum: &'a Quorum<N>,
        deadline: Deadline,
        op: impl Fn(usize) -> Option<Op>,
        behind: Unanswered<N>,
    ) -> Self {
        let start = |(index, node): (usize, &Arc<N>)| {
            let (call, node) = (Arc::new(Call::new(op(index)?, deadline)), node.clone());
            let on =
                behind.iter().find(|(other, _)| *other == index).map(|(_, connection)| connection.clone());
            let own = call.clone();
            Some(Running { call, task: Some(Box::pin(async move { own.run(&node, on).await })) })
        };
        let calls: Vec<_> = quorum.nodes.iter().enumerate().map(start).collect();
        let cast =
            calls.iter().map(|call| if call.is_some() { Vote::Pending } else { Vote::NotAsked }).collect();
        Self { quorum, calls, cast, undo: None }
    }

    pub fn votes(&self) -> Votes<'_> {
        Votes(&self.cast)
    }

    /// Afterwards no vote is pending: a node that was not awaited counts as silent.
    pub async fn collect(&mut self, stragglers: impl Fn(Votes) -> Stragglers) {
        let started = Instant::now();
        // What the first majority took: distant nodes get more time.
        let mut pace = None;
        let this = &mut *self;
        poll_fn(move |context| {
            for (running, vote) in this.calls.iter_mut().zip(&mut this.cast) {
                let Some(Running { task: slot @ Some(_), .. }) = running else { continue };
                if let Some(Poll::Ready(outcome)) = slot.as_mut().map(|task| task.as_mut().poll(context)) {
                    (*vote, *slot) = (Vote::Cast(outcome), None);
                }
            }
            let stragglers = stragglers(this.votes());
            let mut pace = || *pace.get_or_insert_with(|| Instant::now().since(started));
            let pending = (0..this.cast.len()).filter(|node| this.cast[*node] == Vote::Pending);
            let until =
                pending.filter_map(|node| this.worth_waiting_until(node, stragglers, started, &mut pace));
            match until.max().filter(|until| !until.has_passed()) {
                Some(until) => wake_at(until),
                None => return Poll::Ready(()),
            }
            Poll::Pending
        })
        .await;
        for node in 0..self.cast.len() {
            if self.cast[node] == Vote::Pending {
                let (is_sent, waited) =
                    (self.sent_on(node).is_some(), Instant::now().since(started).as_secs_f64());
                let stage = if is_sent { "waiting for an answer" } else { "connecting" };
                let failure =
                    Failure::new(Cause::Silent, format_args!("timed out after {waited:.3} s {stage}"));
                self.cast[node] = Vote::Cast(Err(failure.with_unknown_outcome(is_sent)));
            }
        }
    }

    /// A node that was silent before the question gets that much less time.
    fn worth_waiting_until(
        &self,
        node: usize,
        stragglers: Stragglers,
        started: Instant,
        pace: &mut impl FnMut() -> Duration,
    ) -> Option<Instant> {
        let grace = match stragglers {
            Stragglers::Await => return Some(Instant::NEVER),
            Stragglers::Grace(grace) => grace + pace() * 2,
            // One that is still connecting would miss the request altogether.
            Stragglers::Skip if self.sent_on(node).is_none() => SHORT_GRACE + pace(),
            Stragglers::Skip => return None,
        };
        Some(
            self.quorum.nodes[node].pool().silent_since().map_or(started, |since| since.min(started)) + grace,
        )
    }

    fn sent_on(&self, node: usize) -> Option<Connection<N::Codec>> {
        self.calls[node].as_ref()?.call.sent_on.get()
    }

    /// The connections of the nodes whose vote is of this kind.
    pub fn connections(&self, include: impl Fn(&Vote) -> bool) -> Unanswered<N> {
        let included = (0..self.cast.len()).filter(|node| include(&self.cast[*node]));
        included.filter_map(|node| Some((node, self.sent_on(node)?))).collect()
    }

    /// Sets, or with `None` clears, the release that follows if this is dropped.
    pub fn undo_on_drop(&mut self, release: Option<Op>) {
        self.undo = release;
    }

    /// Sends a release by a generated token to each node that granted, or may have.
    pub fn take_back(&mut self, release: impl Fn(usize) -> Op) {
        self.undo = None;
        for (node, connection) in self.connections(|vote| vote.is_yes() || vote.is_unknown()) {
            self.calls[node] = None;
            self.quorum.clean_up(node, release(node), Some(connection));
        }
    }

    /// For a release by a generated token: the nodes that have not answered get it all the same.
    pub fn finish_in_background(mut self) {
        for (index, running) in std::mem::take(&mut self.calls).into_iter().enumerate() {
            let Some(Running { call, task }) = running.filter(|_| self.cast[index].reply().is_none()) else {
                continue;
            };
            let (node, first_try) = (self.quorum.nodes[index].clone(), self.cast[index].failure().cloned());
            self.quorum.in_background(index, call.sent_on.is_filled(), async move {
                let failure = match task {
                    Some(task) => task.await.err(),
                    None => first_try,
                };
                if failure
                    .is_some_and(|failure| failure.may_have_run || failure.cause == Cause::RefusedForNow)
                {
                    release(node, call.op.clone(), call.sent_on.get()).await;
                }
            });
        }
    }
}

impl<N: Node> Drop for FanOut<'_, N> {
    fn drop(&mut self) {
        if let Some(release) = self.undo.take() {
            self.take_back(|_| release.clone());
        }
    }
}
