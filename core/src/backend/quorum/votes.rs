//! Counting the nodes' answers to one question.

use std::time::Duration;

use super::Reply;
use crate::failure::{Failure, Outcome};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Vote {
    NotAsked,
    Pending,
    Cast(Outcome<Reply>),
}

impl Vote {
    pub fn reply(&self) -> Option<&Reply> {
        match self {
            Self::Cast(Ok(reply)) => Some(reply),
            _ => None,
        }
    }

    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Self::Cast(Err(failure)) => Some(failure),
            _ => None,
        }
    }

    pub fn is_yes(&self) -> bool {
        matches!(self.reply(), Some(Reply::Yes | Reply::Found(..) | Reply::Fence(_)))
    }

    /// The request went out, and nobody knows what became of it.
    pub fn is_unknown(&self) -> bool {
        *self == Self::Pending || self.failure().is_some_and(|failure| failure.may_have_run)
    }
}

pub(super) fn majority(nodes: usize) -> usize {
    nodes / 2 + 1
}

/// One vote for each node.
#[derive(Clone, Copy)]
pub(super) struct Votes<'a>(pub &'a [Vote]);

impl<'a> Votes<'a> {
    pub fn majority(self) -> usize {
        majority(self.0.len())
    }

    pub fn count(self, counts: impl Fn(&Vote) -> bool) -> usize {
        self.0.iter().filter(|vote| counts(vote)).count()
    }

    /// The nodes with such a vote, as bits.
    pub fn bits(self, counts: impl Fn(&Vote) -> bool) -> u32 {
        self.0.iter().enumerate().filter(|(_, vote)| counts(vote)).map(|(node, _)| 1 << node).sum()
    }

    pub fn replies(self) -> impl Iterator<Item = &'a Reply> {
        self.0.iter().filter_map(Vote::reply)
    }

    pub fn is_won(self) -> bool {
        self.count(Vote::is_yes) >= self.majority()
    }

    pub fn can_be_won(self) -> bool {
        self.count(|vote| vote.is_yes() || *vote == Vote::Pending) >= self.majority()
    }

    /// So many nodes gave such a reply that the others are no majority.
    pub fn is_blocked_by(self, blocks: impl Fn(&Reply) -> bool) -> bool {
        self.0.len() - self.replies().filter(|reply| blocks(reply)).count() < self.majority()
    }

    /// No majority can still have the hold.
    pub fn is_denied(self) -> bool {
        self.is_blocked_by(|reply| *reply == Reply::No)
    }

    /// A majority replied, so this is no outage.
    pub fn is_heard(self) -> bool {
        self.replies().count() >= self.majority()
    }

    pub fn can_be_heard(self) -> bool {
        self.count(|vote| vote.reply().is_some() || *vote == Vote::Pending) >= self.majority()
    }

    /// When the first busy node becomes free by itself.
    pub fn lease_ends_in(self) -> Option<Duration> {
        self.replies()
            .filter_map(
                |reply| if let Reply::Busy { lease_ends_in: left, .. } = reply { *left } else { None },
            )
            .min()
    }

    /// The largest value that a majority reaches, given one from each node that has one.
    pub fn agreed<T: Ord>(self, values: impl Iterator<Item = T>) -> Option<T> {
        let mut values: Vec<_> = values.collect();
        values.sort();
        values.into_iter().rev().take(self.majority()).next_back()
    }
}
