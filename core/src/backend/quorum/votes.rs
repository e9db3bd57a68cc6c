//! Counting the nodes' replies to one question.

use crate::backend::node::Reply;
use crate::failure::{Cause, Failure, Outcome};

/// Some of a quorum's nodes, with a bit for each position.
pub type NodeSet = u32;

const _: () = assert!(crate::net::url::MAX_SERVERS <= NodeSet::BITS as usize);

pub fn majority(nodes: usize) -> usize {
    if flaw!("minority") { (nodes / 2).max(1) } else { nodes / 2 + 1 }
}

pub enum Vote<T> {
    NotAsked,
    /// Not asked, since the node is known to lack the hold. It counts as a no.
    Lacking,
    Pending,
    Cast(Outcome<T>),
}

impl<T: Reply> Vote<T> {
    pub fn reply(&self) -> Option<&T> {
        if let Self::Cast(Ok(reply)) = self { Some(reply) } else { None }
    }

    pub fn failure(&self) -> Option<&Failure> {
        if let Self::Cast(Err(failure)) = self { Some(failure) } else { None }
    }

    pub fn is_pending(&self) -> bool {
        matches!(self, Self::Pending)
    }

    pub fn is_yes(&self) -> bool {
        self.reply().is_some_and(T::is_yes)
    }

    pub fn is_no(&self) -> bool {
        matches!(self, Self::Lacking) || self.reply().is_some_and(T::is_no)
    }

    fn is_heard(&self) -> bool {
        matches!(self, Self::Lacking | Self::Cast(Ok(_)))
    }

    pub fn may_be_yes(&self) -> bool {
        self.is_yes() || self.is_unknown()
    }

    /// The request went out, and nobody knows what became of it.
    pub fn is_unknown(&self) -> bool {
        self.is_pending() || self.failure().is_some_and(|failure| failure.may_have_run)
    }
}

/// One vote for each node.
pub struct Votes<T>(pub Vec<Vote<T>>);

impl<T> Votes<T> {
    pub fn replace(&mut self, nodes: NodeSet, by: impl Fn() -> Vote<T>) {
        for (_, vote) in self.0.iter_mut().enumerate().filter(|(node, _)| nodes >> node & 1 == 1) {
            *vote = by();
        }
    }
}

impl<T: Reply> Votes<T> {
    pub fn majority(&self) -> usize {
        majority(self.0.len())
    }

    pub fn count(&self, counts: impl Fn(&Vote<T>) -> bool) -> usize {
        self.0.iter().filter(|vote| counts(vote)).count()
    }

    pub fn nodes(&self, counts: impl Fn(&Vote<T>) -> bool) -> NodeSet {
        self.0.iter().enumerate().filter(|(_, vote)| counts(vote)).map(|(node, _)| 1 << node).sum()
    }

    pub fn replies(&self) -> impl Iterator<Item = &T> + Clone {
        self.0.iter().filter_map(Vote::reply)
    }

    pub fn is_won(&self) -> bool {
        self.count(Vote::is_yes) >= self.majority()
    }

    /// Nodes in their grace could make the majority once that is over.
    pub fn awaits_grace(&self) -> bool {
        !self.is_won()
            && self.replies().filter(|one| one.is_yes() || one.is_in_grace()).count() >= self.majority()
    }

    pub fn can_be_won(&self) -> bool {
        self.count(|vote| vote.is_yes() || vote.is_pending()) >= self.majority()
    }

    /// So many nodes gave such a vote that the others are no majority.
    pub fn is_blocked_by(&self, blocks: impl Fn(&Vote<T>) -> bool) -> bool {
        self.0.len() - self.count(blocks) < self.majority()
    }

    /// No majority can still have the hold.
    pub fn is_denied(&self) -> bool {
        self.is_blocked_by(Vote::is_no)
    }

    /// A majority replied, so this is no outage.
    pub fn is_heard(&self) -> bool {
        self.count(Vote::is_heard) >= self.majority()
    }

    pub fn can_be_heard(&self) -> bool {
        self.count(|vote| vote.is_heard() || vote.is_pending()) >= self.majority()
    }

    /// The largest value that a majority reaches, given one from each node that has one.
    pub fn agreed<V: Ord>(&self, values: impl Iterator<Item = V>) -> Option<V> {
        let mut values: Vec<_> = values.collect();
        values.sort();
        values.into_iter().rev().take(self.majority()).next_back()
    }

    /// A cause that another try may overcome counts only if a majority would then be heard.
    pub fn common_cause(&self) -> Cause {
        let mut hopeful = self.replies().count();
        let mut causes = self.0.iter().filter_map(Vote::failure).map(|failure| failure.cause);
        let passing = [Cause::RefusedForNow, Cause::Demoted, Cause::Disconnected];
        // Servers that are down explain an outage better than one that was not waited for.
        let enough = passing.into_iter().chain([Cause::Unreachable]).find(|cause| {
            let count = causes.clone().filter(|other| other == cause).count();
            hopeful += count;
            count > 0 && hopeful >= self.majority()
        });
        enough.or_else(|| causes.find(|cause| !passing.contains(cause))).unwrap_or(Cause::Other)
    }
}
