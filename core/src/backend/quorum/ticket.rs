//! One waiter's entries in the nodes' queues, and its wake-ups.
//!
//! The queues give order and liveness only. Safety rests on the majority of each attempt, so a
//! lost, late or false wake-up costs time and nothing else.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use super::nodes::Quorum;
use super::votes::{Votes, majority};
use super::{Node, Op, QueueEntry, Reply, Verb};
use crate::backend::{Busy, Claim};
use crate::clock::{Instant, unix_time};
use crate::net::Listener;
use crate::runtime::{sleep_until, timeout};
use crate::token::Token;

/// A waiter looks at least this often, so that one that polls finds its grant within the second
/// that it lasts, and one behind a frozen waiter notices when that grant runs out.
const LONGEST_PAUSE: Duration = Duration::from_millis(500);
/// Nodes skip a waiter that has not looked for this long.
const ENTRY_LIFE: Duration = Duration::from_millis(1500);
/// After the first node's wake-up, the time that a majority gets to follow.
const MAJORITY_GRACE: Duration = Duration::from_millis(10);

pub(super) struct Ticket<N: Node> {
    quorum: Arc<Quorum<N>>,
    /// With an empty token: leaving concerns only the ticket.
    claim: Claim,
    id: Token,
    rank: u64,
    listeners: Vec<Arc<Listener>>,
    /// Some node may have the ticket.
    is_queued: bool,
}

impl<N: Node> Ticket<N> {
    pub fn new(quorum: Arc<Quorum<N>>, claim: &Claim) -> Self {
        Self {
            listeners: quorum.nodes.iter().map(|_| Arc::default()).collect(),
            quorum,
            claim: Claim { token: Token::default(), ..claim.clone() },
            id: Token::generate(),
            rank: unix_time().as_micros() as u64,
            is_queued: false,
        }
    }

    /// Comes before each attempt that stays in the queue.
    pub fn prepare(&mut self) {
        self.listeners.iter().for_each(|listener| listener.reset());
        self.is_queued = true;
    }

    /// The wait has succeeded. Returns the ticket, which nodes outside the majority may still have.
    pub fn into_id(mut self) -> Token {
        self.is_queued = false;
        self.id.clone()
    }

    pub fn entry(&self, node: usize, stays: bool) -> QueueEntry {
        // The nodes of a quorum see waiters arrive in different orders, and must still pick the same one.
        let rank = (self.listeners.len() > 1).then_some(self.rank);
        let listener = self.listeners[node].clone();
        QueueEntry { ticket: self.id.clone(), rank, life: stays.then_some(ENTRY_LIFE), listener }
    }

    /// Promoters settle who began first by rank, even on one node.
    pub fn ranked_entry(&self, node: usize, stays: bool) -> QueueEntry {
        QueueEntry { rank: Some(self.rank), ..self.entry(node, stays) }
    }

    pub fn busy(&self, votes: Votes) -> Busy {
        let retry_within = Some(votes.lease_ends_in().map_or(LONGEST_PAUSE, |left| left.min(LONGEST_PAUSE)));
        let wakes =
            self.listeners.iter().filter(|listener| listener.is_attached()).count() >= votes.majority();
        let is_far_back = votes.is_blocked_by(|reply| matches!(reply, Reply::Busy { is_far_back: true, .. }));
        Busy { wakes, retry_within, others_watch: wakes && is_far_back }
    }

    async fn woken_by(&self, nodes: usize) {
        poll_fn(|context| {
            let wakers = self.listeners.iter().filter(|listener| listener.poll_heard(context).is_ready());
            if wakers.count() >= nodes { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
    }
}

/// True if a node woke the waiter before `until`.
pub(super) async fn await_wake_up<N: Node>(ticket: Option<&Ticket<N>>, until: Instant) -> bool {
    let Some(ticket) = ticket else {
        sleep_until(until).await;
        return false;
    };
    let is_woken = timeout(until, ticket.woken_by(1)).await.is_some();
    if is_woken {
        timeout(until.min(Instant::after(MAJORITY_GRACE)), ticket.woken_by(majority(ticket.listeners.len())))
            .await;
    }
    is_woken
}

impl<N: Node> Drop for Ticket<N> {
    fn drop(&mut self) {
        // This also passes on a grant that raced with the timeout.
        let leave = Op::on(&self.claim, Verb::Release(Some(self.id.clone())));
        for node in (0..self.listeners.len()).filter(|_| self.is_queued) {
            self.quorum.clean_up(node, leave.clone(), None);
        }
    }
}
