//! A quorum as a backend, with exclusive locks and no queue.

use std::sync::Arc;
use std::time::Duration;

use super::contender::Rounds;
use super::fan_out::{Patience, Quorum};
use super::records;
use super::resume::resume;
use super::votes::NodeSet;
use crate::backend::node::{Node, Sighting};
use crate::backend::{
    Answer, Backend, Contender, FoundRecord, Grant, Holder, Kind, Lifetime, RecordQuery, Renewal, Resumed,
};
use crate::clock::{Deadline, Lease};
use crate::error::Result;
use crate::key::Key;
use crate::runtime::{Eventual, join_all};
use crate::token::Token;

/// It has no `grant_for_release`: a release cannot tell a hold from what is left of one on a minority.
pub struct QuorumBackend<N> {
    pub quorum: Arc<Quorum<N>>,
    kind: Kind,
    address: String,
}

impl<N: Node> QuorumBackend<N> {
    /// The error is the reason why the list of servers is invalid.
    pub fn new(kind: Kind, nodes: Vec<N>) -> Result<Self, String> {
        let mut identities: Vec<_> = nodes.iter().map(N::identity).collect();
        identities.sort();
        if let Some(pair) = identities.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(format!("must not name the server {} twice", pair[0]));
        }
        let mut names: Vec<_> = nodes.iter().map(N::name).collect();
        names.sort_unstable();
        Ok(Self { address: names.join(","), quorum: Arc::new(Quorum::new(nodes)), kind })
    }
}

impl<N: Node> Backend for QuorumBackend<N> {
    fn kind(&self) -> Kind {
        self.kind
    }

    fn lifetime(&self) -> Lifetime {
        Lifetime::Lease { longest: N::LONGEST_LEASE }
    }

    fn address(&self) -> &str {
        &self.address
    }

    fn timeout(&self) -> Duration {
        self.quorum.nodes.iter().map(|node| node.timeout()).max().unwrap_or_default()
    }

    fn contend(self: Arc<Self>) -> Box<dyn Contender<Box<dyn Grant>>> {
        Box::new(Rounds::new(self.quorum.clone()))
    }

    /// False also if a single node is in a new epoch, or a series of restarts would wear the majority down.
    fn look<'a>(&'a self, batch: &'a [Renewal], deadline: Deadline) -> Eventual<'a, Vec<Result<bool>>> {
        let look = self.quorum.ask(NodeSet::MAX, deadline, |_, node, call| node.look(batch, call));
        Eventual::later(async move {
            let votes = look.into_votes(Patience::for_survey).await;
            let is_intact = |(hold, one): (usize, &Renewal)| {
                let mut lacking = 0;
                for (node, vote) in votes.0.iter().enumerate() {
                    let seen = vote.reply().and_then(|sightings| sightings.get(hold)?.as_ref().ok());
                    match (one.grant.epoch(node), seen) {
                        (Some(epoch), Some(seen)) if seen.epoch.0 != epoch => return Ok(false),
                        (None, _) | (_, Some(Sighting { is_held: false, .. })) => lacking += 1,
                        _ => {}
                    }
                }
                if votes.0.len() - lacking < votes.majority() {
                    return Ok(false);
                }
                self.quorum.require_majority(&votes).map(|()| true)
            };
            batch.iter().enumerate().map(is_intact).collect()
        })
    }

    /// The owner that has a majority, or may have one with the nodes that did not reply.
    fn holder<'a>(&'a self, key: &'a Key) -> Answer<'a, Option<Holder>> {
        let survey = self.quorum.survey(|node, call| node.holder(key, call));
        Eventual::later(async {
            let votes = survey.await?;
            let holders = || votes.replies().flatten();
            let like = |one: &Holder| holders().filter(|other| other.token == one.token).collect::<Vec<_>>();
            let silent = votes.count(|vote| vote.reply().is_none());
            let leader = holders()
                .max_by_key(|holder| (like(holder).len(), holder.held.is_some(), holder.waiters))
                .filter(|holder| like(holder).len() + silent >= votes.majority());
            Ok(leader.map(|leader| {
                let remaining = votes.agreed(like(leader).iter().map(|holder| holder.remaining)).flatten();
                Holder { remaining, ..leader.clone() }
            }))
        })
    }

    fn warnings(&self) -> Eventual<'_, Vec<String>> {
        let count = self.quorum.nodes.len();
        let of_size = count
            .is_multiple_of(2)
            .then(|| format!("a quorum of {count} survives no more failures than one of {}", count - 1));
        let of_nodes = join_all(self.quorum.nodes.iter().map(|node| node.warnings(true)).collect::<Vec<_>>());
        Eventual::later(async { of_size.into_iter().chain(of_nodes.await.concat()).collect() })
    }

    /// One node is enough, since it may be part of a bare majority.
    fn is_in_grace<'a>(&'a self, key: &'a Key) -> Answer<'a, bool> {
        let survey = self.quorum.survey(|node, call| node.is_in_grace(key, call));
        Eventual::later(async { Ok(survey.await?.replies().any(|is_in_grace| *is_in_grace)) })
    }

    fn force_unlock<'a>(&'a self, key: &'a Key) -> Answer<'a, bool> {
        let survey = self.quorum.survey(|node, call| node.force_unlock(key, call));
        Eventual::later(async {
            let mut was_held = false;
            for (vote, node) in survey.await?.0.iter().zip(&self.quorum.nodes) {
                if let Some(forced) = vote.reply() {
                    was_held |= forced.clone().into_result(key, node.name())?;
                }
            }
            Ok(was_held)
        })
    }

    fn resume<'a>(
        self: Arc<Self>,
        key: &'a Key,
        token: &'a Token,
        successor: Option<(&'a Token, Lease)>,
    ) -> Answer<'a, Option<Resumed>> {
        Eventual::later(resume(self.quorum.clone(), |grant| Box::new(grant), key, token, successor))
    }

    fn read_record<'a>(&'a self, query: RecordQuery<'a>) -> Answer<'a, Option<FoundRecord>> {
        Eventual::later(records::read(&self.quorum, query))
    }
}
