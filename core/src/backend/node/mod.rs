//! One server whose keys expire, as Redis and Memcached are.
//!
//! A backend on one server calls its [`Node`] directly, with the helpers in `single`. A
//! [quorum](super::quorum) calls several, and counts their replies.

mod call;
mod epoch;
mod reclaim;
pub mod single;

use std::sync::Arc;
use std::time::Duration;

use futures_util::TryFutureExt;

pub use call::{Call, CleanUps};
pub use epoch::{Epoch, Marker, MarkerView, Phase, Sighting, Taken};
pub use reclaim::HeldIn;

use crate::backend::{Answer, Claim, Expiry, Holder, Mode, NewRecord, Renewal};
use crate::clock::{Instant, Lease};
use crate::error::{Error, Result};
use crate::failure::{Failure, Outcome};
use crate::key::Key;
use crate::net::InUse;
use crate::runtime::Eventual;
use crate::token::Token;

/// Each operation is atomic on the server. Those on a hold check its token, and give false or `None` if that
/// holds nothing.
pub trait Node: Send + Sync + Sized + 'static {
    /// The way that a request took. Only the node looks inside.
    type Link: Clone + Send + Sync + 'static;

    const LONGEST_LEASE: Duration = Duration::MAX;

    /// For messages; it has no secret.
    fn name(&self) -> &str;

    /// Equal for two spellings of one server.
    fn identity(&self) -> String;

    fn timeout(&self) -> Duration;

    fn keep_open(&self) -> InUse;

    /// Since when the server has owed this process a reply and sent none.
    fn silent_since(&self) -> Option<Instant>;

    /// Takes the key if it has room for the claim, and joins no queue.
    fn take(&self, claim: &Claim, lease: Lease, call: Call<Self::Link>) -> impl Pending<Taken>;

    /// The marker of the server that has `key`, for a holder. The one last seen will do if `may_be_old`.
    fn marker(&self, key: &Key, may_be_old: bool, call: Call<Self::Link>) -> impl Pending<Marker>;

    /// When this process first saw the marker that it saw last.
    fn marker_known_since(&self, key: &Key, call: Call<Self::Link>) -> impl Pending<Instant>;

    /// [`Backend::is_in_grace`](crate::backend::Backend::is_in_grace).
    fn is_in_grace(&self, key: &Key, call: Call<Self::Link>) -> impl Pending<bool> {
        async move { Ok(!self.marker(key, false, call).await?.is_settled()) }
    }

    /// Writes a forgotten hold again. False if there is no room, or the young `marker` is no longer the server's.
    fn restore(
        &self,
        claim: &Claim,
        lease: Lease,
        marker: Marker,
        call: Call<Self::Link>,
    ) -> impl Pending<bool>;

    /// One outcome for each hold, in order.
    fn look(&self, batch: &[Renewal], call: Call<Self::Link>) -> impl Pending<Vec<Outcome<Sighting>>>;

    fn verify(&self, claim: &Claim, call: Call<Self::Link>) -> impl Pending<bool>;

    fn extend(&self, claim: &Claim, expiry: Expiry, call: Call<Self::Link>) -> impl Pending<bool>;

    fn release(&self, claim: &Claim, call: Call<Self::Link>) -> impl Pending<bool>;

    /// Releases a generated token in the background, behind the request that may have stored it.
    fn take_back(self: &Arc<Self>, claim: &Claim, behind: Option<Self::Link>);

    /// The mode and the rest of the lease of `token`'s hold. A successor takes the token's place, and keeps both.
    fn find(
        &self,
        key: &Key,
        token: &Token,
        successor: Option<&Token>,
        call: Call<Self::Link>,
    ) -> impl Pending<Option<(Mode, Lease)>>;

    fn holder(&self, key: &Key, call: Call<Self::Link>) -> impl Pending<Option<Holder>>;

    fn force_unlock(&self, key: &Key, call: Call<Self::Link>) -> impl Pending<Forced>;

    fn read_record(&self, key: &Key, call: Call<Self::Link>) -> impl Pending<Option<Vec<u8>>>;

    /// False unless the record [may replace](NewRecord::may_replace) what is there. An empty token needs no hold.
    fn write_record(
        &self,
        claim: &Claim,
        record: NewRecord<'_>,
        call: Call<Self::Link>,
    ) -> impl Pending<bool>;

    fn warnings(&self, is_in_quorum: bool) -> impl Future<Output = Vec<String>> + Send;

    fn error(&self, failure: Failure) -> Error {
        Error::Backend(failure.within(self.name()))
    }

    /// An operation's outcome, as the contract wants it.
    fn answer<'a, T>(&'a self, outcome: impl Pending<T> + 'a) -> Answer<'a, T> {
        Eventual::later(outcome.map_err(|failure| self.error(failure)))
    }
}

/// An operation that is under way.
pub trait Pending<T>: Future<Output = Outcome<T>> + Send {}

impl<T, F: Future<Output = Outcome<T>> + Send> Pending<T> for F {}

/// What a node's reply says of the caller's hold.
pub trait Reply: Send {
    /// The node has the hold.
    fn is_yes(&self) -> bool;

    /// The node has not got the hold. A reply such as "busy" may be neither yes nor no.
    fn is_no(&self) -> bool {
        !self.is_yes()
    }

    /// That in which the node has granted the hold, if the reply tells.
    fn epoch(&self) -> Epoch {
        Epoch::default()
    }

    fn is_in_grace(&self) -> bool {
        false
    }
}

impl Reply for Vec<Outcome<Sighting>> {
    fn is_yes(&self) -> bool {
        true
    }
}

impl Reply for Taken {
    fn is_yes(&self) -> bool {
        matches!(self, Self::Yes(_))
    }

    fn epoch(&self) -> Epoch {
        if let Self::Yes(epoch) = self { *epoch } else { Epoch::default() }
    }

    fn is_in_grace(&self) -> bool {
        *self == Self::InGrace
    }
}

impl Reply for bool {
    fn is_yes(&self) -> bool {
        *self
    }
}

impl<T: Send> Reply for Option<T> {
    fn is_yes(&self) -> bool {
        self.is_some()
    }
}

/// What `force_unlock` found.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Forced {
    Free,
    Broken,
    /// The key has this in place of a lock, and was left alone.
    Data(String),
}

impl Reply for Forced {
    fn is_yes(&self) -> bool {
        *self == Self::Broken
    }
}

impl Forced {
    /// True if there was a hold to break.
    pub fn into_result(self, key: &Key, server: &str) -> Result<bool> {
        match self {
            Self::Data(data) => {
                Err(Error::Misuse(format!("{key} on {server} is not a lock but {data}, and was left alone")))
            }
            other => Ok(other.is_yes()),
        }
    }
}

/// Why a node is not asked about a hold: a request that weakens the hold may still run there.
pub const UNANSWERED_CHANGE: &str = "an earlier change to this lock went unanswered";
