//! What can be done on one Redis node: the operations of every [`Node`], and Redis's own.

use std::sync::Arc;
use std::time::Duration;

use super::codec::RedisConnection;
use super::commands::{Place, Verb};
use super::node::{RedisCall, RedisNode};
use super::records;
use super::replies::{self, Verdict, yes_or_no};
use super::topology::Topology;
use super::{look, warnings};
use crate::backend::node::{Forced, Marker, Node, Pending, Sighting, Taken};
use crate::backend::{Claim, Expiry, Holder, Mode, NewRecord, Note, Renewal};
use crate::clock::{Instant, Lease};
use crate::failure::Outcome;
use crate::key::Key;
use crate::net::InUse;
use crate::token::Token;

impl Node for RedisNode {
    type Link = RedisConnection;

    fn name(&self) -> &str {
        &self.name
    }

    /// Two databases of one server fail together, so they are the same node.
    fn identity(&self) -> String {
        match &self.topology {
            Topology::Single(address) => address.canonical(),
            _ => self.name.clone(),
        }
    }

    fn timeout(&self) -> Duration {
        self.connections.login.transport.timeout
    }

    fn keep_open(&self) -> InUse {
        self.connections.pool.keep_open()
    }

    fn silent_since(&self) -> Option<Instant> {
        self.connections.pool.silent_since()
    }

    async fn take(&self, claim: &Claim, lease: Lease, call: RedisCall) -> Outcome<Taken> {
        let verb = if claim.mode == Mode::Exclusive { Verb::Set(lease) } else { Verb::Acquire(lease, None) };
        Ok(match self.attempt(claim, verb, call).await? {
            Verdict::Granted(epoch) => Taken::Yes(epoch),
            Verdict::InGrace => Taken::InGrace,
            _ => Taken::Busy,
        })
    }

    async fn marker(&self, key: &Key, may_be_old: bool, call: RedisCall) -> Outcome<Marker> {
        let connection = self.link(key, &call, false).await?;
        if let Some(known) = connection.with_codec(|codec| codec.marker_view.marker()).filter(|_| may_be_old)
        {
            return Ok(known);
        }
        self.refresh_marker(&connection, false, call.deadline)
            .await
            .map_err(|failure| self.leave(&connection, failure))
    }

    async fn marker_known_since(&self, key: &Key, call: RedisCall) -> Outcome<Instant> {
        Ok(self.link(key, &call, false).await?.with_codec(|codec| codec.marker_view.since()))
    }

    /// Unlike a holder, a process that has nothing here may find a grace needless.
    async fn is_in_grace(&self, key: &Key, call: RedisCall) -> Outcome<bool> {
        let connection = self.link(key, &call, false).await?;
        let marker =
            self.refresh_marker(&connection, self.connections.pool.users() == 0, call.deadline).await;
        Ok(!marker.map_err(|failure| self.leave(&connection, failure))?.is_settled())
    }

    fn restore(&self, claim: &Claim, lease: Lease, marker: Marker, call: RedisCall) -> impl Pending<bool> {
        self.run(claim, Verb::Reclaim(lease, marker), call, yes_or_no)
    }

    async fn look(&self, batch: &[Renewal<'_>], call: RedisCall) -> Outcome<Vec<Outcome<Sighting>>> {
        look::at_holds(self, batch, call).await
    }

    fn verify(&self, claim: &Claim, call: RedisCall) -> impl Pending<bool> {
        self.run(claim, Verb::Verify, call, yes_or_no)
    }

    fn extend(&self, claim: &Claim, expiry: Expiry, call: RedisCall) -> impl Pending<bool> {
        self.run(claim, Verb::Extend(expiry), call, yes_or_no)
    }

    fn release(&self, claim: &Claim, call: RedisCall) -> impl Pending<bool> {
        self.release_and_leave(claim, None, call)
    }

    fn take_back(self: &Arc<Self>, claim: &Claim, behind: Option<RedisConnection>) {
        self.clean_up(claim.clone(), None, behind);
    }

    async fn find(
        &self,
        key: &Key,
        token: &Token,
        successor: Option<&Token>,
        call: RedisCall,
    ) -> Outcome<Option<(Mode, Lease)>> {
        let claim = Claim { token: token.clone(), ..nobody(key) };
        self.run(&claim, Verb::Find(successor), call, replies::find).await
    }

    async fn holder(&self, key: &Key, call: RedisCall) -> Outcome<Option<Holder>> {
        self.run(&nobody(key), Verb::Inspect, call, replies::holder).await
    }

    async fn force_unlock(&self, key: &Key, call: RedisCall) -> Outcome<Forced> {
        self.run(&nobody(key), Verb::Break, call, replies::forced).await
    }

    async fn warnings(&self, is_in_quorum: bool) -> Vec<String> {
        warnings::unsafe_settings(self, is_in_quorum).await
    }

    async fn read_record(&self, key: &Key, call: RedisCall) -> Outcome<Option<Vec<u8>>> {
        records::read(self, key, call).await
    }

    async fn write_record(&self, claim: &Claim, record: NewRecord<'_>, call: RedisCall) -> Outcome<bool> {
        records::write(self, claim, record, call).await
    }
}

impl RedisNode {
    pub fn step_back(&self, claim: &Claim, place: Place, call: RedisCall) -> impl Pending<bool> {
        self.run(claim, Verb::StepBack(place), call, yes_or_no)
    }

    /// Also takes the ticket out of the queue, and passes on a lock that is reserved for it.
    pub fn release_and_leave(
        &self,
        claim: &Claim,
        ticket: Option<&Token>,
        call: RedisCall,
    ) -> impl Pending<bool> {
        self.run(claim, Verb::Release(ticket), call, yes_or_no)
    }

    /// The same, in the background.
    pub fn clean_up(self: &Arc<Self>, claim: Claim, ticket: Option<Token>, behind: Option<RedisConnection>) {
        let node = self.clone();
        self.clean_ups.release(behind, move |call| {
            let (node, claim, ticket) = (node.clone(), claim.clone(), ticket.clone());
            async move { node.release_and_leave(&claim, ticket.as_ref(), call).await.map(drop) }
        });
    }

    pub fn demote(&self, claim: &Claim, call: RedisCall) -> impl Pending<bool> {
        self.run(claim, Verb::Demote, call, yes_or_no)
    }

    /// Issues the next fencing token, or raises the counter to `chosen`.
    pub fn fence(&self, claim: &Claim, chosen: Option<u64>, call: RedisCall) -> impl Pending<Option<u64>> {
        self.run(claim, Verb::Fence(chosen), call, replies::fence)
    }

    pub async fn write_note(&self, claim: &Claim, note: &Note<'_>, call: RedisCall) -> Outcome<bool> {
        Ok((note.is_wanted)()
            && self.run(claim, Verb::WriteNote(note.held, note.text), call, yes_or_no).await?)
    }

    /// If it fails, the note is never shown, and expires.
    pub fn remove_note(&self, claim: &Claim, call: RedisCall) -> impl Pending<bool> {
        self.run(claim, Verb::RemoveNote, call, yes_or_no)
    }
}

/// The claim for an operation that concerns no hold of ours.
pub(super) fn nobody(key: &Key) -> Claim {
    Claim { key: key.clone(), token: Token::default(), mode: Mode::Exclusive }
}
