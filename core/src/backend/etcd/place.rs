//! A waiter's place in the queue, and the short lease under it.
//!
//! That lease rests on keep-alives, which cost etcd no write. It is therefore never used for a hold.

use std::time::Duration;

use super::client::Client;
use super::entry::Entry;
use super::leases::OwnLease;
use super::messages::Call;
use crate::clock::{Deadline, Instant, Lease};
use crate::failure::Outcome;

const LENGTH: Duration = Duration::from_secs(3);
/// A process uses the lease for its next wait if that begins this soon after a keep-alive.
const LONGEST_IDLE: Duration = Duration::from_secs(2);
/// Bounds the life of an entry that a stray copy of a request has put on it.
const LONGEST_REUSE: Duration = Duration::from_secs(10);

pub(super) struct Place {
    pub entry: Entry,
    pub lease: WaitingLease,
}

#[derive(Clone, Copy)]
pub(super) struct WaitingLease {
    pub own: OwnLease,
    began: Instant,
    kept_alive: Instant,
}

impl WaitingLease {
    pub fn new() -> Self {
        let now = Instant::now();
        Self { own: OwnLease::new(Lease::Finite(LENGTH)), began: now, kept_alive: now }
    }

    pub fn granted(self) -> Self {
        Self { own: self.own.granted(), ..self }
    }

    pub fn is_reusable(&self) -> bool {
        !(self.kept_alive + LONGEST_IDLE).min(self.began + LONGEST_REUSE).has_passed()
    }

    /// Does nothing within `interval` of the last time.
    pub async fn keep_alive(
        &mut self,
        client: &Client,
        interval: Duration,
        deadline: Deadline,
    ) -> Outcome<()> {
        if (self.kept_alive + interval).has_passed() {
            let sent = Instant::now();
            client.ask(Call::of_lease("lease/keepalive", self.own.id), deadline).await?;
            self.kept_alive = sent;
        }
        Ok(())
    }
}
