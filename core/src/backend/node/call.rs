//! The way of one operation to its node, and the work that goes on after its caller has left.

use std::sync::Arc;

use crate::clock::Deadline;
use crate::failure::{Cause, Failure, Outcome};
use crate::net::{Codec, Connection, release_in_doubt};
use crate::runtime::{Slot, spawn_clean_up};
use crate::sys::PerProcess;

/// With this many abandoned requests, a server gets only releases.
const BACKLOG: usize = 256;
/// With this many it gets nothing, and leases run out instead.
const RELEASE_BACKLOG: usize = 2048;

/// A request that nobody waits for any more may still run. So a call can record the link that it was sent on,
/// and the release that undoes it can follow on that link, where it cannot overtake.
#[derive(Clone)]
pub struct Call<Link> {
    pub deadline: Deadline,
    behind: Option<Link>,
    /// Shared by the clones of a traced call.
    sent_on: Option<Arc<Slot<Link>>>,
}

impl<Link> Default for Call<Link> {
    fn default() -> Self {
        Self::new(Deadline::NONE)
    }
}

impl<Link> Call<Link> {
    pub fn new(deadline: Deadline) -> Self {
        Self { deadline, behind: None, sent_on: None }
    }

    /// A call whose clones know its link.
    pub fn traced(deadline: Deadline) -> Self {
        Self { sent_on: Some(Arc::default()), ..Self::new(deadline) }
    }

    pub fn behind(self, link: Option<Link>) -> Self {
        Self { behind: link, ..self }
    }
}

impl<Link: Clone> Call<Link> {
    /// `None` until the request of a traced call has gone out.
    pub fn sent_on(&self) -> Option<Link> {
        self.sent_on.as_ref()?.get()
    }

    /// A node that follows a redirect calls it again.
    pub fn note_sent(&self, link: &Link) {
        self.sent_on.as_ref().inspect(|slot| slot.fill(link.clone()));
    }
}

impl<C: Codec> Call<Connection<C>> {
    /// The usual case of `connection`, which needs no future: there is nothing to follow, and no backlog.
    pub fn plain_connection(&self, working: impl FnOnce() -> Option<Connection<C>>) -> Option<Connection<C>> {
        let connection = self.behind.is_none().then(working)??;
        (connection.unanswered() <= BACKLOG).then_some(connection).inspect(|plain| self.note_sent(plain))
    }

    /// The connection to follow, while any request on it may still run. Otherwise the one that `working` gives.
    pub async fn connection<F: Future<Output = Outcome<Connection<C>>>>(
        &self,
        is_release: bool,
        working: impl FnOnce() -> F,
    ) -> Outcome<Connection<C>> {
        let connection = match self.behind.as_ref().inspect(|earlier| earlier.catch_up()) {
            Some(earlier) if earlier.unanswered() > 0 => earlier.clone(),
            _ => working().await?,
        };
        let backlog = if is_release { RELEASE_BACKLOG } else { BACKLOG };
        if connection.is_behind() && connection.unanswered() > backlog {
            return Err(Failure::new(Cause::Silent, "it has stopped answering"));
        }
        self.note_sent(&connection);
        Ok(connection)
    }
}

/// The background work for one node. It is bounded, since a node that is down would pile it up.
pub struct CleanUps(PerProcess<Arc<()>>);

impl CleanUps {
    pub fn new() -> Self {
        Self(PerProcess::new())
    }

    /// Work that must first wait for a connection is the first to be left out.
    pub fn spawn(&self, has_link: bool, work: impl Future<Output = ()> + Send + 'static) {
        let counted = self.0.get().clone();
        if Arc::strong_count(&counted) <= if has_link { RELEASE_BACKLOG } else { BACKLOG } {
            spawn_clean_up(async move {
                work.await;
                drop(counted);
            });
        }
    }

    /// Sends `release` until it is answered. It may run late and twice, so it must not fit a later hold.
    pub fn release<C: Codec, F: Future<Output = Outcome<()>> + Send + 'static>(
        &self,
        behind: Option<Connection<C>>,
        release: impl Fn(Call<Connection<C>>) -> F + Send + Sync + 'static,
    ) {
        let send = move |link, deadline| release(Call::new(deadline).behind(link));
        self.spawn(behind.is_some(), release_in_doubt(behind, send));
    }
}
