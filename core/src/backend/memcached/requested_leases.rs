//! The leases that this process has asked for, on a server that cannot tell what is left of one.
//!
//! A renewal must never shorten a lease, even if it crosses the owner's longer extension. Each
//! write is noted before it is sent, and is conditional on an earlier read. So of two that cross,
//! the one that runs second has seen the other's note.

use std::collections::HashMap;

use parking_lot::Mutex;

use crate::backend::{Claim, Expiry};
use crate::clock::{Instant, Lease};
use crate::sys::PerProcess;

/// A lock's name and a token.
pub(super) type HoldName = (Vec<u8>, Vec<u8>);

pub(super) fn hold_name(claim: &Claim) -> HoldName {
    (claim.key.name().to_vec(), claim.token.as_bytes().to_vec())
}

pub(super) struct RequestedLeases(PerProcess<Mutex<HashMap<HoldName, Instant>>>);

impl RequestedLeases {
    pub fn new() -> Self {
        Self(PerProcess::new())
    }

    /// Returns the lease to write.
    pub fn note(&self, hold: HoldName, expiry: Expiry) -> Lease {
        let now = Instant::now();
        let mut ends = self.0.get().lock();
        let lease = match expiry {
            Expiry::Exactly(lease) => lease,
            Expiry::AtLeast(lease) => {
                ends.get(&hold).map_or(lease, |end| lease.max(Lease::between(now, *end)))
            }
        };
        if ends.len() == ends.capacity() {
            ends.retain(|_, end| *end > now);
        }
        ends.insert(hold, lease.length().map_or(Instant::NEVER, |length| now + length));
        lease
    }

    pub fn forget(&self, hold: &HoldName) {
        self.0.get().lock().remove(hold);
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn only_the_owner_shortens_a_lease() {
        crate::clock::fake::start();
        let seconds = |count| Lease::Finite(Duration::from_secs(count));
        let requested_leases = RequestedLeases::new();
        let note = |token: &str, expiry| requested_leases.note((b"key".into(), token.into()), expiry);

        assert_eq!(note("a", Expiry::AtLeast(seconds(600))), seconds(600));
        assert_eq!(note("a", Expiry::AtLeast(seconds(30))), seconds(600));
        assert_eq!(note("b", Expiry::AtLeast(seconds(30))), seconds(30));
        assert_eq!(note("a", Expiry::Exactly(seconds(5))), seconds(5));
        assert_eq!(note("a", Expiry::AtLeast(seconds(30))), seconds(30));
    }
}
