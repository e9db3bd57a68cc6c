//! One caller in the queue of a server, or in those of all the nodes of a RedLock.
//!
//! A wake-up only makes the waiter ask the server, so a lost, late or false one costs time and nothing else. The
//! one message on which a waiter enters is the subject of `direct`.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use super::codec::RedisConnection;
use super::commands::{Place, Verb};
use super::node::RedisNode;
use super::replies::Verdict;
use crate::backend::quorum::majority;
use crate::backend::{Answer, Busy, Claim, Mode, Request, permits_differ};
use crate::clock::{Instant, unix_time};
use crate::error::Result;
use crate::runtime::{Eventual, timeout};
use crate::token::Token;

/// A waiter looks at least this often. So one that polls finds its reservation within the second that it lasts,
/// and one behind a frozen waiter notices when that one's runs out.
const LONGEST_PAUSE: Duration = Duration::from_millis(500);
/// After the first node's wake-up, the time that a majority gets to follow.
const WAKE_UP_SPREAD: Duration = Duration::from_millis(10);

/// Dropping it leaves the queues, and passes on a lock that it was given just as the wait ended.
#[derive(Default)]
pub(super) struct Waiter {
    /// One for each node, once it has joined.
    places: Vec<(Arc<RedisNode>, Place)>,
    /// Once it has joined: its key and mode, with the token that it may be handed, or an empty one.
    claim: Option<Claim>,
    /// Attempts take their turn. Until then an exclusive one is a plain `SET`, which is all that a free lock needs.
    goes_in_turn: bool,
    was_busy: bool,
}

impl Waiter {
    /// Comes before each attempt to take the lock.
    pub fn prepare(&mut self, nodes: &[Arc<RedisNode>], request: &Request) {
        self.goes_in_turn = self.expects_others(&nodes[0], request);
        // The nodes of a quorum see waiters arrive in different orders, and must still pick the same one.
        self.join(nodes, request, self.goes_in_turn, nodes.len() > 1);
    }

    fn expects_others(&self, node: &RedisNode, request: &Request) -> bool {
        self.was_busy || node.contention.was_busy(&request.claim.key)
    }

    pub fn is_about_to_join(&self, node: &RedisNode, request: &Request) -> bool {
        request.will_wait && self.claim.is_none() && self.expects_others(node, request)
    }

    /// Comes before `prepare`, for a ticket that asks for the whole hold of `claim`.
    pub fn join_with(&mut self, node: &Arc<RedisNode>, claim: &Claim, ticket: Token) {
        let heir = Some(claim.token.clone());
        let place = Place { ticket, heir, rank: None, stays: true, listener: Arc::default() };
        self.places = vec![(node.clone(), place)];
        self.claim = Some(if flaw!("heir-keeps-hold") {
            Claim { token: Token::default(), ..claim.clone() }
        } else {
            claim.clone()
        });
    }

    /// Whether the latest news is that the hold has been handed over.
    pub fn has_heard_token(&self) -> bool {
        let has_heard = |place: &Place| Some(place.listener.has_heard_of(place.heir.as_ref()?.as_bytes()));
        self.places.first().and_then(|(_, place)| has_heard(place)) == Some(true)
    }

    /// Gives up its places, in the background. On `behind`, a request that joins the queue may still run.
    pub fn leave(&mut self, behind: Option<RedisConnection>) {
        let Some(claim) = self.claim.take() else { return };
        for (node, place) in self.places.drain(..) {
            node.clean_up(claim.clone(), Some(place.ticket), behind.clone());
        }
    }

    /// Comes before each attempt to promote. Promoters settle who began first by rank, even on one node.
    pub fn prepare_promotion(&mut self, nodes: &[Arc<RedisNode>], request: &Request) {
        self.join(nodes, request, true, true);
    }

    fn join(&mut self, nodes: &[Arc<RedisNode>], request: &Request, may_join: bool, is_ranked: bool) {
        if may_join && request.will_wait && self.claim.is_none() {
            let (ticket, rank) = (Token::generate(), is_ranked.then(|| unix_time().as_micros() as u64));
            let place =
                || Place { ticket: ticket.clone(), heir: None, rank, stays: true, listener: Arc::default() };
            self.places = nodes.iter().map(|node| (node.clone(), place())).collect();
            self.claim = Some(Claim { token: Token::default(), ..request.claim.clone() });
        }
        for (_, place) in &mut self.places {
            place.stays = request.will_wait;
            place.listener.reset();
        }
    }

    pub fn place(&self, node: usize) -> Option<Place> {
        self.places.get(node).map(|(_, place)| place.clone())
    }

    /// The attempt to make on the node at this position.
    pub fn verb(&self, node: usize, request: &Request) -> Verb<'static> {
        match !self.goes_in_turn && request.claim.mode == Mode::Exclusive {
            true => Verb::Set(request.lease),
            false => Verb::Acquire(request.lease, self.place(node)),
        }
    }

    /// The lock is taken. Returns the ticket, which the nodes that were not needed for a majority may still have.
    pub fn note_grant(&mut self, nodes: &[Arc<RedisNode>], claim: &Claim) -> Option<Token> {
        nodes[0].contention.remember(&claim.key, self.was_busy);
        self.claim = None;
        std::mem::take(&mut self.places).pop().map(|(_, place)| place.ticket)
    }

    /// The lock was not taken, and these are the nodes' replies.
    pub fn note_refusal(
        &mut self,
        nodes: &[Arc<RedisNode>],
        claim: &Claim,
        replies: &[Verdict],
    ) -> Result<Busy> {
        if let Some(Verdict::Permits(in_use)) = replies.iter().find(|one| matches!(one, Verdict::Permits(_)))
        {
            return Err(permits_differ(&claim.key, claim.mode, *in_use));
        }
        self.was_busy = true;
        nodes[0].contention.remember(&claim.key, true);
        // If it is not in the queue yet, the next attempt joins it at once.
        let at_once = Busy { wakes: true, retry_within: Some(Duration::ZERO), others_watch: false };
        Ok(if self.claim.is_some() { self.busy(replies) } else { at_once })
    }

    pub fn busy(&self, replies: &[Verdict]) -> Busy {
        let (mut pause, mut near_front) = (LONGEST_PAUSE, self.places.len());
        for reply in replies {
            if let Verdict::Busy { lease_ends_in, is_far_back, .. } = *reply {
                pause = pause.min(lease_ends_in.unwrap_or(pause));
                near_front = near_front.saturating_sub(is_far_back.into());
            }
        }
        let majority = majority(self.places.len());
        let wakes = self.places.iter().filter(|(_, place)| place.listener.is_attached()).count() >= majority;
        Busy { wakes, retry_within: Some(pause), others_watch: wakes && near_front < majority }
    }

    /// True if a node woke the waiter before `until`.
    pub fn wait(&self, until: Instant) -> Answer<'_, bool> {
        Eventual::later(async move {
            let is_woken = timeout(until, self.woken_by(1)).await.is_some();
            if is_woken && self.places.len() > 1 {
                timeout(
                    until.min(Instant::after(WAKE_UP_SPREAD)),
                    self.woken_by(majority(self.places.len())),
                )
                .await;
            }
            Ok(is_woken)
        })
    }

    async fn woken_by(&self, nodes: usize) {
        poll_fn(|context| {
            let wakers =
                self.places.iter().filter(|(_, place)| place.listener.poll_heard(context).is_ready());
            if wakers.count() >= nodes { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        self.leave(None);
    }
}
