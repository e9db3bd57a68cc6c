//! One waiter's place in the nodes' queues, and its wake-ups.
//!
//! The queues give order and liveness only. Safety rests on the majority of each attempt, so a
//! lost, late or false wake-up costs time and nothing else.

use std::sync::Arc;
use std::time::Duration;

use super::panel::{AWHILE, BRIEFLY};
use super::votes::Votes;
use super::{Hearing, Listener, Node, Op, Place, Quorum, Reply, Verb};
use crate::backend::{Busy, Claim};
use crate::clock::{Instant, unix_time};
use crate::net::poll;
use crate::token::Token;

/// A waiter looks at least this often, so that one that polls finds its grant within the second
/// that it lasts, and one behind a frozen waiter notices when that grant runs out.
const LONGEST_PAUSE: Duration = Duration::from_millis(500);
/// Nodes skip a waiter that has not looked for this long.
const PLACE_LIFE: Duration = Duration::from_millis(1500);
/// After the first node calls, the time that a majority gets to follow.
const GATHERING: Duration = Duration::from_millis(10);

pub(super) struct Line<N: Node> {
    quorum: Arc<Quorum<N>>,
    /// With an empty token: leaving concerns only the ticket.
    claim: Claim,
    pub ticket: Token,
    rank: u64,
    listeners: Vec<Box<dyn Listener>>,
    /// The nodes that have called since the last attempt, as bits, and when the first did.
    callers: u64,
    first_call: Instant,
    /// Some node may have the ticket.
    pub is_queued: bool,
}

impl<N: Node> Line<N> {
    pub fn new(quorum: Arc<Quorum<N>>, claim: &Claim) -> Self {
        let listeners =
            quorum.listeners.take().unwrap_or_else(|| quorum.nodes.iter().filter_map(N::listener).collect());
        Self {
            quorum,
            claim: Claim { token: Token::default(), ..claim.clone() },
            ticket: Token::generate(),
            rank: unix_time().as_micros() as u64,
            listeners,
            callers: 0,
            first_call: Instant::NEVER,
            is_queued: false,
        }
    }

    /// Comes before each attempt that stays in the queue: a node skips a waiter that it cannot reach.
    pub fn subscribe(&mut self, cutoff: Instant) {
        for listener in &mut self.listeners {
            listener.listen(&self.claim.key, cutoff);
        }
        // A slow subscription only makes the waiter poll for now.
        let until = cutoff.min(Instant::after(AWHILE));
        while self.listeners.len() - self.count(Hearing::Subscribing) < self.majority() && !until.has_passed()
        {
            self.hear(until);
        }
        (self.callers, self.first_call) = (0, Instant::NEVER);
        self.is_queued = true;
    }

    pub fn place(&self, node: usize, stays: bool) -> Place {
        // The nodes of a quorum see waiters arrive in different orders, and must still pick the same one.
        let rank = (self.listeners.len() > 1).then_some(self.rank);
        Place {
            ticket: self.ticket.clone(),
            rank,
            life: stays.then_some(PLACE_LIFE),
            channel: self.listeners[node].channel(),
        }
    }

    /// Promoters settle who began first by rank, even on one node.
    pub fn ranked_place(&self, node: usize, stays: bool) -> Place {
        Place { rank: Some(self.rank), ..self.place(node, stays) }
    }

    pub fn busy(&self, votes: Votes) -> Busy {
        let longest =
            if self.count(Hearing::Subscribing) >= self.majority() { BRIEFLY } else { LONGEST_PAUSE };
        let retry_within = Some(votes.lease_ends_in().map_or(longest, |left| left.min(longest)));
        let wakes = self.count(Hearing::Listening) >= self.majority();
        let is_far_back = votes.is_blocked_by(|reply| matches!(reply, Reply::Busy { is_far_back: true, .. }));
        Busy { wakes, retry_within, others_watch: wakes && is_far_back }
    }

    pub fn wait(&mut self, until: Instant) -> bool {
        loop {
            let gathered = self.first_call + GATHERING;
            if self.callers.count_ones() as usize >= self.majority() || gathered.has_passed() {
                return true;
            }
            // Nothing to hear means the time or a signal; the engine looks at both.
            if until.has_passed() || !self.hear(until.min(gathered)) {
                return gathered.has_passed();
            }
        }
    }

    fn hear(&mut self, until: Instant) -> bool {
        let interests: Vec<_> = self.listeners.iter().filter_map(|listener| listener.interest()).collect();
        let ready = poll(&interests, until);
        for (node, listener) in self.listeners.iter_mut().enumerate() {
            if listener.advance(&ready, &self.ticket) {
                self.callers |= 1 << node;
                self.first_call = self.first_call.min(Instant::now());
            }
        }
        !ready.is_empty()
    }

    fn count(&self, hearing: Hearing) -> usize {
        self.listeners.iter().filter(|listener| listener.hearing() == hearing).count()
    }

    fn majority(&self) -> usize {
        super::votes::majority(self.listeners.len())
    }
}

impl<N: Node> Drop for Line<N> {
    fn drop(&mut self) {
        if self.is_queued {
            // This also passes on a grant that raced with the timeout.
            let leave = Op::on(&self.claim, Verb::Release(Some(self.ticket.clone())));
            self.quorum.panel(Instant::NEVER).tell(|_| Some(leave.clone()));
        }
        self.quorum.listeners.put(std::mem::take(&mut self.listeners));
    }
}
