//! The quorum as a backend: opening, inspecting, breaking and resuming.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use parking_lot::Mutex;

use super::contender::Acquirer;
use super::panel::{AWHILE, Hurry, Panel, Sessions};
use super::votes::{Vote, Votes};
use super::{Listener, Node, Op, Reply, Verb};
use crate::backend::{Backend, Claim, Contender, Grant, Holder, Kind, Lifetime, Mode, Renewal, Resumed};
use crate::clock::{Instant, Lease};
use crate::error::{Error, Result};
use crate::key::Key;
use crate::net::Pool;
use crate::sys::PerProcess;
use crate::token::Token;

pub struct Quorum<N: Node> {
    pub(super) nodes: Vec<Arc<N>>,
    /// For one question to all nodes.
    pub(super) timeout: Duration,
    pub(super) connect_timeout: Duration,
    pub(super) foreground: Pool<Sessions<N>>,
    /// For the renewal thread.
    pub(super) background: Pool<Sessions<N>>,
    pub(super) listeners: Pool<Vec<Box<dyn Listener>>>,
    pub(super) has_queues: bool,
    pub(super) is_tended: PerProcess<Mutex<bool>>,
    /// A hash of the key that was last found busy, or zero.
    pub(super) contended: AtomicU64,
}

struct QuorumBackend<N: Node> {
    quorum: Arc<Quorum<N>>,
    kind: Kind,
    address: String,
}

impl<N: Node> Quorum<N> {
    /// The error is the reason why the list of servers is invalid.
    pub fn open(kind: Kind, nodes: Vec<N>) -> Result<Arc<dyn Backend>, String> {
        let nodes: Vec<_> = nodes.into_iter().map(Arc::new).collect();
        let mut identities: Vec<_> = nodes.iter().map(|node| node.identity()).collect();
        identities.sort();
        if let Some(pair) = identities.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(format!("must not name the server {} twice", pair[0]));
        }
        let mut names: Vec<_> = nodes.iter().map(|node| node.name()).collect();
        names.sort_unstable();
        let address = names.join(",");
        let quorum = Arc::new(Self {
            timeout: nodes.iter().map(|node| node.transport().timeout).max().unwrap_or_default(),
            connect_timeout: nodes
                .iter()
                .map(|node| node.transport().connect_timeout)
                .max()
                .unwrap_or_default(),
            has_queues: nodes.iter().any(|node| node.listener().is_some()),
            nodes,
            foreground: Pool::default(),
            background: Pool::default(),
            listeners: Pool::default(),
            is_tended: PerProcess::new(),
            contended: AtomicU64::new(0),
        });
        Ok(Arc::new(QuorumBackend { quorum, kind, address }))
    }

    pub(super) fn panel(self: &Arc<Self>, cutoff: Instant) -> Panel<'_, N> {
        Panel::new(self, &self.foreground, cutoff)
    }

    /// Asks all nodes something that can be repeated. If a connection fails in a way that leaves
    /// the answer open, as one does that a firewall dropped while idle, asks again on a new one.
    pub(super) fn ask_twice(
        self: &Arc<Self>,
        op: impl Fn(usize) -> Option<Op>,
        hurry: impl Fn(Votes) -> Hurry,
    ) -> Result<Vec<Vote>> {
        let first = self.panel(Instant::NEVER).ask(&op, &hurry)?;
        if Votes(&first).is_heard() || !first.iter().any(Vote::is_unknown) {
            return Ok(first);
        }
        self.panel(Instant::NEVER).ask(&op, &hurry)
    }

    /// Names each node that failed, and why.
    pub(super) fn outage(&self, votes: Votes) -> Error {
        let named = self.nodes.iter().zip(votes.0).filter_map(|(node, vote)| match vote {
            Vote::Cast(Err(failure)) => Some(format!("{}: {}", node.name(), failure.cause)),
            Vote::NotAsked => {
                Some(format!("{}: an earlier change to this lock went unanswered", node.name()))
            }
            _ => None,
        });
        let causes = named.collect::<Vec<_>>().join("; ");
        match self.nodes.len() {
            1 => Error::Backend(causes),
            all => Error::Backend(format!("no majority of the {all} servers: {causes}")),
        }
    }

    /// Whether a majority has the hold.
    pub(super) fn verdict(&self, votes: Votes) -> Result<bool> {
        if votes.is_won() || votes.is_denied() { Ok(votes.is_won()) } else { Err(self.outage(votes)) }
    }
}

impl Op {
    pub(super) fn on(claim: &Claim, verb: Verb) -> Self {
        Self { key: claim.key.clone(), token: claim.token.clone(), mode: claim.mode, verb }
    }

    pub(super) fn on_key(key: &Key, verb: Verb) -> Self {
        Self { key: key.clone(), token: Token::default(), mode: Mode::Exclusive, verb }
    }
}

impl<N: Node> QuorumBackend<N> {
    /// Asks something of every node that is up; a majority must be.
    fn survey(&self, key: &Key, verb: Verb) -> Result<Vec<Vote>> {
        let hurry = |votes: Votes| {
            if votes.is_heard() || !votes.can_be_heard() {
                Hurry::Within(AWHILE)
            } else {
                Hurry::UntilTimeout
            }
        };
        let op = |_| Some(Op::on_key(key, verb.clone()));
        let votes = self.quorum.panel(Instant::NEVER).ask(op, hurry)?;
        if Votes(&votes).is_heard() { Ok(votes) } else { Err(self.quorum.outage(Votes(&votes))) }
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

    fn contend(self: Arc<Self>) -> Box<dyn Contender<Box<dyn Grant>>> {
        Box::new(Acquirer::new(self.quorum.clone()))
    }

    fn renew(&self, batch: &[Renewal], cutoff: Instant) -> Vec<Result<bool>> {
        super::renewal::renew(&self.quorum, batch, cutoff)
    }

    /// The owner that has a majority, or may have one with the nodes that did not answer.
    fn holder(&self, key: &Key) -> Result<Option<Holder>> {
        let votes = self.survey(key, Verb::Inspect)?;
        let votes = Votes(&votes);
        let holders = || {
            votes
                .replies()
                .filter_map(|reply| if let Reply::Holder(holder) = reply { Some(holder) } else { None })
        };
        let seats = |holder: &Holder| holders().filter(|other| other.token == holder.token).count();
        let silent = votes.count(|vote| vote.reply().is_none());
        let leader = holders()
            .max_by_key(|holder| seats(holder))
            .filter(|holder| seats(holder) + silent >= votes.majority());
        Ok(leader.map(|leader| {
            let leases =
                holders().filter(|holder| holder.token == leader.token).map(|holder| holder.remaining);
            Holder { remaining: votes.agreed(leases).flatten(), ..leader.clone() }
        }))
    }

    fn force_unlock(&self, key: &Key) -> Result<bool> {
        let votes = self.survey(key, Verb::Break)?;
        for (node, vote) in self.quorum.nodes.iter().zip(&votes) {
            if let Some(Reply::Holder(Holder { data: Some(data), .. })) = vote.reply() {
                let server = node.name();
                return Err(Error::Misuse(format!(
                    "{key} on {server} is not a lock but {data}, and was left alone"
                )));
            }
        }
        Ok(votes.iter().any(Vote::is_yes))
    }

    fn resume(
        self: Arc<Self>,
        key: &Key,
        token: &Token,
        successor: Option<(&Token, Lease)>,
    ) -> Result<Option<Resumed>> {
        super::resume::resume(&self.quorum, key, token, successor)
    }
}
