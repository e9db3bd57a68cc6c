//! The quorum as a backend: opening, inspecting, breaking and resuming.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use super::contender::Acquirer;
use super::fan_out::Stragglers;
use super::grant::QuorumGrant;
use super::nodes::Quorum;
use super::votes::{Vote, Votes};
use super::{Node, Op, Reply, Verb};
use crate::backend::{
    Answer, Backend, Contender, Grant, Holder, Kind, Lifetime, Page, Pattern, Renewal, Resumed,
};
use crate::clock::{Deadline, Lease};
use crate::error::{Error, Result};
use crate::key::Key;
use crate::runtime::{Eventual, join_all};
use crate::token::Token;

pub(super) struct QuorumBackend<N: Node> {
    pub quorum: Arc<Quorum<N>>,
    kind: Kind,
    address: String,
}

/// The error is the reason why the list of servers is invalid.
pub fn open<N: Node>(kind: Kind, nodes: Vec<N>) -> Result<Arc<dyn Backend>, String> {
    let mut identities: Vec<_> = nodes.iter().map(N::identity).collect();
    identities.sort();
    if let Some(pair) = identities.windows(2).find(|pair| pair[0] == pair[1]) {
        return Err(format!("must not name the server {} twice", pair[0]));
    }
    let mut names: Vec<_> = nodes.iter().map(N::name).collect();
    names.sort_unstable();
    let address = names.join(",");
    Ok(Arc::new(QuorumBackend { quorum: Arc::new(Quorum::new(nodes)), kind, address }))
}

impl<N: Node> QuorumBackend<N> {
    /// Asks something of every node that is up; a majority must be.
    async fn survey(&self, key: &Key, verb: Verb) -> Result<Vec<Vote>> {
        let op = |_| Some(Op::on_key(key, verb.clone()));
        let votes = self.quorum.ask(Deadline::NONE, op, Stragglers::for_survey).await;
        self.quorum.require_majority(Votes(&votes)).map(|()| votes)
    }

    /// The owner that has a majority, or may have one with the nodes that did not answer.
    pub async fn find_holder(&self, key: &Key) -> Result<Option<Holder>> {
        let votes = self.survey(key, Verb::Inspect).await?;
        let votes = Votes(&votes);
        let holders = || {
            votes
                .replies()
                .filter_map(|reply| if let Reply::Holder(holder) = reply { Some(holder) } else { None })
        };
        let nodes_of = |holder: &Holder| holders().filter(|other| other.token == holder.token).count();
        let silent = votes.count(|vote| vote.reply().is_none());
        let leader = holders()
            .max_by_key(|holder| (nodes_of(holder), holder.held.is_some(), holder.waiters))
            .filter(|holder| nodes_of(holder) + silent >= votes.majority());
        Ok(leader.map(|leader| {
            let leases =
                holders().filter(|holder| holder.token == leader.token).map(|holder| holder.remaining);
            Holder { remaining: votes.agreed(leases).flatten(), ..leader.clone() }
        }))
    }

    async fn break_hold(&self, key: &Key) -> Result<bool> {
        let votes = self.survey(key, Verb::Break).await?;
        for (node, vote) in self.quorum.nodes.iter().zip(&votes) {
            if let Some(Reply::Holder(Holder { data: Some(data), .. })) = vote.reply() {
                let server = node.name();
                return Err(Error::Misuse(format!(
                    "{key} on {server} is not a lock but {data}, and was left alone"
                )));
            }
        }
        self.quorum.remove_note(Op::on_key(key, Verb::RemoveNote)).await;
        Ok(votes.iter().any(Vote::is_yes))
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
        let acquirer = Box::new(Acquirer::new(self.quorum.clone()));
        if let [node] = &self.quorum.nodes[..] { node.in_order(acquirer) } else { acquirer }
    }

    fn renew<'a>(&'a self, batch: &'a [Renewal], deadline: Deadline) -> Eventual<'a, Vec<Result<bool>>> {
        let renew = |one: &'a Renewal| match (one.grant as &dyn Any).downcast_ref::<QuorumGrant<N>>() {
            Some(grant) => Eventual::later(grant.renew(one, deadline)),
            None => Eventual::now(Ok(false)),
        };
        Eventual::later(join_all(batch.iter().map(renew).collect::<Vec<_>>()))
    }

    fn holder<'a>(&'a self, key: &'a Key) -> Answer<'a, Option<Holder>> {
        Eventual::later(self.find_holder(key))
    }

    fn keeps_notes(&self) -> bool {
        N::KEEPS_NOTES
    }

    fn list<'a>(&'a self, pattern: &'a Pattern, cursor: &'a [u8]) -> Answer<'a, Page> {
        match N::KEEPS_NOTES {
            true => Eventual::later(self.page(pattern, cursor)),
            false => Eventual::now(Err(self.kind.cannot_list())),
        }
    }

    fn warnings(&self) -> Eventual<'_, Vec<String>> {
        let count = self.quorum.nodes.len();
        let of_size = count
            .is_multiple_of(2)
            .then(|| format!("a quorum of {count} survives no more failures than one of {}", count - 1));
        let of_nodes =
            join_all(self.quorum.nodes.iter().map(|node| node.warnings(count > 1)).collect::<Vec<_>>());
        Eventual::later(async { of_size.into_iter().chain(of_nodes.await.concat()).collect() })
    }

    fn force_unlock<'a>(&'a self, key: &'a Key) -> Answer<'a, bool> {
        Eventual::later(self.break_hold(key))
    }

    /// With several nodes, a release cannot tell a hold from what is left of one on a minority.
    fn grant_for_release(&self) -> Option<Box<dyn Grant>> {
        let grant = || QuorumGrant::new(self.quorum.clone(), self.quorum.keep_open(), None, Vec::new());
        (self.quorum.nodes.len() == 1).then(|| Box::new(grant()) as _)
    }

    fn resume<'a>(
        self: Arc<Self>,
        key: &'a Key,
        token: &'a Token,
        successor: Option<(&'a Token, Lease)>,
    ) -> Answer<'a, Option<Resumed>> {
        Eventual::later(async move { super::resume::resume(&self.quorum, key, token, successor).await })
    }
}
