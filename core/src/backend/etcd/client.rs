//! Requests to whichever member works, and the upkeep of this process's leases.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use parking_lot::{Mutex, MutexGuard};
use serde::de::DeserializeOwned;

use super::codec::{Gateway, Http, send};
use super::errors::{HAS_LEASE, NO_LEASE, decode};
use super::leases::{ENDLESS_SECONDS, OwnLease, Spares, from_seconds};
use super::login::Login;
use super::messages::{self, Call, LeaseTimes, Reply, Transaction, Verdict};
use super::seats::Seats;
use crate::backend::Contention;
use crate::clock::{Deadline, Lease};
use crate::error::Error;
use crate::failure::{Cause, Failure, Outcome};
use crate::key::Key;
use crate::net::{Address, PendingReply, Pool, release_in_doubt};
use crate::runtime::{Eventual, spawn_clean_up};
use crate::sys::PerProcess;

pub(super) struct Client {
    pub login: Arc<Login>,
    pub label: String,
    /// What the URL's path puts before every name.
    pub namespace: String,
    pub pool: Pool<Gateway>,
    pub contention: Contention,
    pub seats: Seats,
    spares: PerProcess<Mutex<Spares>>,
    term: AtomicI64,
}

impl Client {
    pub fn new(login: Login, namespace: String) -> Self {
        let mut members: Vec<_> = login.members.iter().map(Address::canonical).collect();
        members.sort();
        members.dedup();
        let label = format!("etcd://{}{}", members.join(","), namespace.escape_debug());
        Self {
            login: Arc::new(login),
            label,
            namespace,
            pool: Pool::default(),
            contention: Contention::default(),
            seats: Seats::default(),
            spares: PerProcess::new(),
            term: 0.into(),
        }
    }

    /// What the names of a lock's entries start with.
    pub fn prefix(&self, key: &Key) -> Vec<u8> {
        [self.namespace.as_bytes(), key.name(), b"/"].concat()
    }

    pub fn error(&self, failure: Failure) -> Error {
        Error::Backend(failure.within(&self.label))
    }

    pub fn answer<'a, T>(
        &'a self,
        outcome: impl Future<Output = Outcome<T>> + Send + 'a,
    ) -> Eventual<'a, Result<T, Error>> {
        Eventual::later(async { outcome.await.map_err(|failure| self.error(failure)) })
    }

    pub async fn gateway(&self, deadline: Deadline) -> Outcome<Gateway> {
        self.pool.get(&(), deadline, || self.login.clone().connect()).await
    }

    pub async fn ask<R: DeserializeOwned>(&self, call: Call<R>, deadline: Deadline) -> Outcome<R> {
        let gateway = self.gateway(deadline).await?;
        receive(&gateway, send(&gateway, &call), deadline).await
    }

    /// Sends the transaction right behind the requests that create its leases. The member runs them in order,
    /// and a write on a lease that it has refused changes nothing.
    pub async fn write_on(
        &self,
        gateway: &Gateway,
        leases: &[OwnLease],
        transaction: Transaction,
        deadline: Deadline,
    ) -> Outcome<Reply<Verdict>> {
        let creations: Vec<_> =
            leases.iter().filter_map(OwnLease::creation).map(|call| send(gateway, &call)).collect();
        let written = send(gateway, &messages::transaction(transaction));
        for creation in creations {
            match receive::<Reply>(gateway, creation, deadline).await {
                // A lease's ID is random, so only a proxy's copy of this request can have used it.
                Err(failure) if !failure.has_code(HAS_LEASE) => return Err(failure),
                _ => (),
            }
        }
        let reply: Reply<Verdict> = receive(gateway, written, deadline).await?;
        self.term.store(reply.header.raft_term, Relaxed);
        Ok(reply)
    }

    /// The leader's term at the latest write, or 0. Whatever is sent from now on runs in that term or a later one.
    pub fn term(&self) -> i64 {
        self.term.load(Relaxed)
    }

    pub fn spares(&self) -> MutexGuard<'_, Spares> {
        self.spares.get().lock()
    }

    /// The lease for a new hold: a spare one if there is one.
    pub fn first_lease(self: &Arc<Self>, wanted: Lease) -> OwnLease {
        let stale = self.spares().take_stale_leases();
        stale.into_iter().for_each(|lease| self.discard(lease, None));
        self.spares().take_lease(wanted).unwrap_or_else(|| OwnLease::first(wanted))
    }

    /// For a lease that may become one of the [`Spares`].
    pub fn give_back(self: &Arc<Self>, lease: OwnLease) {
        if !self.spares().keep_lease(lease) {
            self.discard(lease, None);
        }
    }

    /// For a lease that carries no entry.
    pub fn discard(self: &Arc<Self>, lease: OwnLease, sent_on: Option<Gateway>) {
        if !lease.is_negligible() {
            self.revoke_in_background(lease.id, sent_on);
        }
    }

    /// `sent_on` is the connection of an unanswered request that may yet grant it.
    pub fn revoke_in_background(self: &Arc<Self>, id: i64, sent_on: Option<Gateway>) {
        let client = self.clone();
        spawn_clean_up(async move {
            release_in_doubt(sent_on, |gateway, deadline| client.revoke(id, gateway, deadline)).await;
        });
    }

    pub async fn revoke(&self, id: i64, gateway: Option<Gateway>, deadline: Deadline) -> Outcome<()> {
        let gateway = match gateway {
            Some(gateway) => gateway,
            None => self.gateway(deadline).await?,
        };
        match receive::<Reply>(&gateway, send(&gateway, &messages::revoke_lease(id)), deadline).await {
            Err(failure) if !failure.has_code(NO_LEASE) => Err(failure),
            _ => Ok(()),
        }
    }

    /// At least this much is left. etcd rounds it down to seconds.
    pub async fn lease_left(&self, id: i64, deadline: Deadline) -> Outcome<Lease> {
        Ok(from_seconds(self.seconds_left_and_granted(id, deadline).await?.0))
    }

    pub async fn seconds_left_and_granted(&self, id: i64, deadline: Deadline) -> Outcome<(u64, u64)> {
        let LeaseTimes { left, granted } = self.ask(messages::lease_times(id), deadline).await?.body;
        // A member that has just won or lost the lead says "for ever".
        if left > granted.saturating_add(ENDLESS_SECONDS as i64) {
            return Err(Failure::new(Cause::RefusedForNow, "the leader has changed"));
        }
        Ok((left.min(granted).max(0) as u64, granted.max(0) as u64))
    }
}

async fn receive<R: DeserializeOwned>(
    gateway: &Gateway,
    reply: PendingReply<Http>,
    deadline: Deadline,
) -> Outcome<R> {
    reply.get(deadline).await.and_then(decode).inspect_err(|failure| {
        if matches!(failure.cause, Cause::RefusedForNow | Cause::Demoted) && !failure.has_code(NO_LEASE) {
            // A new connection finds a better member, and gets a new token.
            gateway.retire();
        }
    })
}
