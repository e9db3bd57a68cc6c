//! The direct hand-over on one server: a release writes the next waiter's whole hold, and tells it so.
//!
//! The waiter's ticket names its token, its lease, and the settled marker that it knows. The script hands over only
//! while that is still the server's marker, and the waiter listens on that very server. Otherwise it makes a
//! reservation. A *look* is an attempt of a waiter that is in the queue, or joins it.
//!
//! | the waiter | because |
//! |---|---|
//! | counts the lease from the sending of its latest look | that look still found it queued, so the hold began later |
//! | believes no message once a look has had to queue it again | the message may be of a hold that has ended |
//! | takes a new token after a look that went unanswered | that look may yet run, and would change the hold |
//! | releases its token when it leaves | the hold may be on its way |
//!
//! A waiter that does not enter on the message looks once more, which finds the hold and starts its lease anew.

use std::time::Duration;

use super::codec::RedisConnection;
use super::node::{RedisCall, RedisNode};
use super::replies::Verdict;
use crate::backend::node::{Epoch, Marker};
use crate::backend::{Claim, Request};
use crate::clock::{Instant, Lease};
use crate::token::Token;

/// A waiter whose latest look is older has been held up, and the server may have forgotten since.
const OLDEST_LOOK: Duration = Duration::from_secs(1);
/// The most of its lease that a hold may lack when it is entered is one part in this many.
const LEASE_PARTS: u32 = 10;

/// A waiter that may be handed the lock.
pub(super) struct Heir {
    /// The same for all its looks.
    pub claim: Claim,
    lease: Duration,
    marker: Marker,
    /// When the latest look began, and its way to the server.
    latest_look: Option<(Instant, RedisCall)>,
    is_first_look: bool,
    believes_message: bool,
}

impl Heir {
    /// Also returns its ticket. `None` where the waiter must make a request before it enters in any case.
    pub fn new(node: &RedisNode, connection: &RedisConnection, request: &Request) -> Option<(Self, Token)> {
        let marker = usable_marker(node, connection)?;
        let (claim, lease) = (request.claim.clone(), request.lease.length()?);
        let mut terms = format!(" {}", request.lease.millis()?);
        if marker != Marker::HIDDEN {
            let name = connection.with_codec(|codec| codec.marker_name.clone());
            terms = format!("{terms} {} {}", str::from_utf8(&name).ok()?, marker.text());
        }
        let ticket = claim.token.followed_by(terms.as_bytes());
        let heir =
            Self { claim, lease, marker, latest_look: None, is_first_look: true, believes_message: true };
        Some((heir, ticket))
    }

    pub fn begin_look(&mut self, call: &RedisCall) {
        self.latest_look = Some((Instant::now(), call.clone()));
    }

    /// `verdict` is `None` after a failure.
    pub fn end_look(&mut self, verdict: Option<Verdict>) {
        let is_first = std::mem::take(&mut self.is_first_look);
        self.believes_message &= matches!(
            verdict,
            Some(Verdict::Busy { has_kept_place, .. }) if has_kept_place || is_first || flaw!("stale-hand-over")
        );
    }

    /// That of the latest look.
    pub fn connection(&self) -> Option<RedisConnection> {
        self.latest_look.as_ref()?.1.sent_on()
    }

    /// For a waiter that has heard its token: the hold's epoch and what is left of its lease, if it may enter.
    pub fn enter(&self, node: &RedisNode) -> Option<(Epoch, Lease)> {
        let age = Instant::now().since(self.latest_look.as_ref()?.0);
        let is_recent = age <= OLDEST_LOOK.min(self.lease / LEASE_PARTS);
        let is_same_epoch = usable_marker(node, &self.connection()?) == Some(self.marker);
        // The allowance for drift is due on the whole lease.
        let spent = if flaw!("lease-from-message") { Duration::ZERO } else { age + age / 98 };
        (self.believes_message && is_recent && is_same_epoch)
            .then(|| (self.marker.epoch, Lease::Finite(self.lease - spent)))
    }
}

/// `WAIT` covers only a connection's own writes, so a hold that replicas must confirm cannot be another's work.
fn usable_marker(node: &RedisNode, connection: &RedisConnection) -> Option<Marker> {
    let marker = connection.with_codec(|codec| codec.marker_view.marker())?;
    (marker.is_settled() && node.replicas.need_not_confirm(&node.topology, connection)).then_some(marker)
}
