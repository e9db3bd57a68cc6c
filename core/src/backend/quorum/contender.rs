//! Attempts to win a majority.

use std::cell::Cell;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::grant::QuorumGrant;
use super::line::Line;
use super::panel::{AWHILE, BRIEFLY, Hurry, Panel};
use super::votes::{Vote, Votes};
use super::{Node, Op, Quorum, Reply, Verb};
use crate::backend::{Attempt, Busy, Claim, Contender, Grant, Mode, Request, permits_differ};
use crate::clock::Instant;
use crate::error::Result;
use crate::key::Key;
use crate::net::poll;

pub(super) struct Acquirer<N: Node> {
    quorum: Arc<Quorum<N>>,
    line: Option<Line<N>>,
    was_busy: bool,
    was_unconfirmed: Cell<bool>,
}

impl<N: Node> Acquirer<N> {
    pub fn new(quorum: Arc<Quorum<N>>) -> Self {
        Self { quorum, line: None, was_busy: false, was_unconfirmed: Cell::new(false) }
    }

    /// The key was busy last time too, so the cheap first try would be wasted.
    fn expects_contention(&self, key: &Key) -> bool {
        let last = self.quorum.contended.load(Relaxed);
        self.was_busy || (last != 0 && last == fingerprint(key))
    }

    /// One question to all nodes. Unless it wins, nothing stays held under its token.
    fn round(&self, request: &Request, verb: impl Fn(usize) -> Verb) -> Result<Attempt<()>> {
        let claim = request.claim;
        let stays = request.pause.is_some();
        let mut panel = Panel::for_attempt(&self.quorum, request);
        let hurry = |votes: Votes| {
            // A late grant to a chosen token could not be given back.
            let matters = claim.token.is_chosen() || (votes.can_be_won() && !stays);
            Hurry::for_majority(votes, Hurry::Within(if matters { AWHILE } else { BRIEFLY }))
        };
        let cast = match panel.ask(|node| Some(Op::on(claim, verb(node))), hurry) {
            Ok(cast) => cast,
            Err(interrupted) => {
                let unknown = vec![Vote::Pending; self.quorum.nodes.len()];
                self.give_back(&mut panel, claim, &unknown, false)?;
                return Err(interrupted);
            }
        };
        let votes = Votes(&cast);
        if votes.is_won() {
            return Ok(Attempt::Granted(()));
        }
        self.give_back(&mut panel, claim, &cast, stays && votes.is_heard())?;
        if let Some(Reply::Permits(in_use)) = votes.replies().find(|reply| matches!(reply, Reply::Permits(_)))
        {
            return Err(permits_differ(&claim.key, claim.mode, *in_use));
        }
        if votes.is_heard() {
            let unheard = Busy { retry_within: votes.lease_ends_in(), ..Busy::default() };
            return Ok(Attempt::Busy(self.line.as_ref().map_or(unheard, |line| line.busy(votes))));
        }
        let outage = self.quorum.outage(votes);
        // One more try may find the new master. After that, waiters would only pass the key around.
        let is_unconfirmed = cast.iter().filter_map(Vote::failure).any(|failure| failure.is_unconfirmed);
        if is_unconfirmed && self.was_unconfirmed.replace(true) {
            return Err(outage);
        }
        if cast.iter().any(Vote::is_unknown) { Ok(Attempt::Unknown(outage)) } else { Err(outage) }
    }

    fn give_back(&self, panel: &mut Panel<N>, claim: &Claim, cast: &[Vote], stays: bool) -> Result<()> {
        let is_chosen = claim.token.is_chosen();
        let undo = |node: usize| {
            let verb = match &self.line {
                Some(line) if stays => Verb::Yield(line.place(node, true)),
                _ => Verb::Release(None),
            };
            (cast[node].is_yes() || (cast[node].is_unknown() && !is_chosen)).then(|| Op::on(claim, verb))
        };
        if !is_chosen {
            panel.tell(undo);
            return Ok(());
        }
        // The next attempt has the same token, so this release must not be able to overtake it.
        let undone = panel.ask(undo, |_| Hurry::UntilTimeout)?;
        if undone.iter().any(Vote::is_unknown) { Err(self.quorum.outage(Votes(&undone))) } else { Ok(()) }
    }

    fn grant(&mut self) -> Box<dyn Grant> {
        // A node that was not needed for the majority may still grant to the ticket; the release sees to it.
        let ticket = self.line.as_mut().and_then(|line| {
            line.is_queued = false;
            (self.quorum.nodes.len() > 1).then(|| line.ticket.clone())
        });
        if !self.was_busy {
            self.quorum.contended.store(0, Relaxed);
        }
        Box::new(QuorumGrant::new(self.quorum.clone(), ticket))
    }
}

impl<N: Node> Contender<Box<dyn Grant>> for Acquirer<N> {
    fn attempt(&mut self, request: &Request) -> Result<Attempt<Box<dyn Grant>>> {
        let Request { claim, lease, .. } = *request;
        let stays = request.pause.is_some();
        let has_queues = self.quorum.has_queues;
        let in_turn = has_queues && self.expects_contention(&claim.key);
        if in_turn && stays {
            self.line.get_or_insert_with(|| Line::new(self.quorum.clone(), claim)).subscribe(request.cutoff);
        }
        let acquire = |node| Verb::Acquire(lease, self.line.as_ref().map(|line| line.place(node, stays)));
        let is_plain = !in_turn && claim.mode == Mode::Exclusive;
        let mut outcome =
            if is_plain { self.round(request, |_| Verb::Add(lease)) } else { self.round(request, acquire) }?;
        // `Add` cannot tell a semaphore from a holder, and no further attempt will.
        if is_plain
            && !stays
            && has_queues
            && self.quorum.nodes.len() == 1
            && matches!(outcome, Attempt::Busy(_))
        {
            outcome = self.round(request, acquire)?;
        }
        Ok(match outcome {
            Attempt::Granted(()) => Attempt::Granted(self.grant()),
            Attempt::Busy(busy) => {
                self.was_busy = true;
                self.quorum.contended.store(fingerprint(&claim.key), Relaxed);
                let joins_queue_next = has_queues && self.line.is_none();
                Attempt::Busy(if joins_queue_next {
                    Busy { wakes: true, retry_within: Some(Duration::ZERO), ..busy }
                } else {
                    busy
                })
            }
            Attempt::Unknown(error) => Attempt::Unknown(error),
            Attempt::Deadlock => Attempt::Deadlock,
        })
    }

    fn wait(&mut self, until: Instant) -> Result<bool> {
        Ok(wait_in(self.line.as_mut(), until))
    }
}

pub(super) fn wait_in<N: Node>(line: Option<&mut Line<N>>, until: Instant) -> bool {
    match line {
        Some(line) => line.wait(until),
        None => !poll(&[], until).is_empty(),
    }
}

fn fingerprint(key: &Key) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(key.name())
}
