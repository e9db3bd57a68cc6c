//! What a quorum asks of one server.

use std::sync::Arc;
use std::time::Duration;

use super::{Op, Reply, Verb};
use crate::backend::{Contender, Grant, Pattern};
use crate::clock::Deadline;
use crate::failure::{Cause, Failure, Outcome};
use crate::key::Key;
use crate::net::{Address, Codec, Connection, Pool};
use crate::runtime::Slot;

/// Abandoned requests beyond which a server gets only releases, and then nothing.
const BACKLOG: usize = 256;
pub(super) const RELEASE_BACKLOG: usize = 2048;

pub trait Node: Send + Sync + Sized + 'static {
    type Codec: Codec;

    const LONGEST_LEASE: Duration = Duration::MAX;
    const HAS_QUEUES: bool = false;
    /// Whether it has notes, and `scan`.
    const KEEPS_NOTES: bool = false;

    /// For messages; it has no secret.
    fn name(&self) -> &str;

    /// Equal for two spellings of one server.
    fn identity(&self) -> String;

    fn timeout(&self) -> Duration;

    fn pool(&self) -> &Pool<Connection<Self::Codec>, Address>;

    /// A working connection to the server that has `key`.
    fn connection(
        self: &Arc<Self>,
        key: &Key,
        deadline: Deadline,
    ) -> impl Future<Output = Outcome<Connection<Self::Codec>>> + Send;

    /// A lone node that has no queues may order the attempts in a way of its own.
    fn in_order(
        self: &Arc<Self>,
        unordered: Box<dyn Contender<Box<dyn Grant>>>,
    ) -> Box<dyn Contender<Box<dyn Grant>>> {
        unordered
    }

    /// True if `connection` may now lead to another server.
    fn forget_route(&self) -> bool {
        false
    }

    /// The page of names at `cursor`, which is empty for the first.
    fn scan(&self, _pattern: &Pattern, _cursor: &[u8]) -> impl Future<Output = Outcome<Candidates>> + Send {
        async { Err(Failure::new(Cause::Unsupported, "it cannot list its keys")) }
    }

    fn warnings(&self, is_in_quorum: bool) -> impl Future<Output = Vec<String>> + Send;

    fn run(
        self: &Arc<Self>,
        call: &Call<Self::Codec>,
        connection: Connection<Self::Codec>,
    ) -> impl Future<Output = Outcome<Reply>> + Send;
}

/// A key that looks like a lock on one node.
pub struct Candidate {
    pub key: Key,
    pub is_group: bool,
}

#[derive(Default)]
pub struct Candidates {
    pub candidates: Vec<Candidate>,
    pub scanned: u64,
    pub next: Option<Vec<u8>>,
}

/// One operation on its way to one node.
pub struct Call<C: Codec> {
    pub op: Op,
    pub deadline: Deadline,
    /// Empty until a request has gone out. A node that follows a redirect fills it anew.
    pub sent_on: Slot<Connection<C>>,
}

impl<C: Codec> Call<C> {
    pub(super) fn new(op: Op, deadline: Deadline) -> Self {
        Self { op, deadline, sent_on: Slot::default() }
    }

    /// Runs on the connection that is given, or else on a working one.
    pub(super) async fn run<N: Node<Codec = C>>(
        &self,
        node: &Arc<N>,
        on: Option<Connection<C>>,
    ) -> Outcome<Reply> {
        let failure = match self.send(node, on).await {
            Err(failure) if failure.is_of_connection() || failure.cause == Cause::Demoted => failure,
            other => return other,
        };
        if let Some(connection) = self.sent_on.get().filter(|_| failure.cause == Cause::Demoted) {
            connection.retire();
        }
        let may_have_moved = node.forget_route() && !failure.may_have_run && failure.cause != Cause::Silent;
        Err(if may_have_moved { failure.with_cause(Cause::Demoted) } else { failure })
    }

    async fn send<N: Node<Codec = C>>(&self, node: &Arc<N>, on: Option<Connection<C>>) -> Outcome<Reply> {
        let connection = match on {
            Some(connection) => connection,
            None => node.connection(&self.op.key, self.deadline).await?,
        };
        let is_release = matches!(self.op.verb, Verb::Release(_) | Verb::Yield(_));
        if connection.is_behind()
            && connection.unanswered() > if is_release { RELEASE_BACKLOG } else { BACKLOG }
        {
            return Err(Failure::new(Cause::Silent, "it has stopped answering"));
        }
        self.sent_on.fill(connection.clone());
        node.run(self, connection).await
    }
}
