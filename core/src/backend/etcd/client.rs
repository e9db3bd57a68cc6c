//! Requests to whichever member works.

use std::sync::Arc;

use serde_json::Value;

use super::http::{Gateway, send};
use super::leases::Spares;
use super::login::Login;
use super::messages::{Call, HAS_LEASE, NO_LEASE, decode};
use crate::clock::Deadline;
use crate::error::Error;
use crate::failure::{Cause, Failure, Outcome};
use crate::key::Key;
use crate::net::{Address, Pool};
use crate::runtime::Eventual;

pub(super) struct Client {
    pub login: Arc<Login>,
    pub label: String,
    /// What the URL's path puts before every name.
    pub namespace: String,
    pub pool: Pool<Gateway>,
    pub spares: Spares,
}

impl Client {
    pub fn new(login: Login, namespace: String) -> Self {
        let mut members: Vec<_> = login.members.iter().map(Address::canonical).collect();
        members.sort();
        members.dedup();
        let label = format!("etcd://{}{}", members.join(","), namespace.escape_debug());
        Self { login: Arc::new(login), label, namespace, pool: Pool::default(), spares: Spares::default() }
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

    pub async fn ask(&self, call: Call, deadline: Deadline) -> Outcome<Value> {
        self.ask_on(&self.gateway(deadline).await?, vec![call], deadline).await
    }

    /// Sends the calls together, and the member runs them in order. Returns the reply to the last,
    /// or the first failure. A call must be one that can change nothing if an earlier one was refused.
    pub async fn ask_on(&self, gateway: &Gateway, calls: Vec<Call>, deadline: Deadline) -> Outcome<Value> {
        let pending: Vec<_> = calls.iter().map(|call| send(gateway, call)).collect();
        let mut last = Value::Null;
        for reply in pending {
            let reply = reply.get(deadline).await.and_then(decode);
            // A lease's ID is random, so a proxy has sent this grant twice.
            if reply.as_ref().is_err_and(|failure| failure.has_code(HAS_LEASE)) {
                continue;
            }
            last = reply.inspect_err(|failure| {
                let is_passing = matches!(failure.cause, Cause::RefusedForNow | Cause::Demoted);
                if is_passing && !failure.has_code(NO_LEASE) {
                    // A new connection finds a better member, and gets a new token.
                    gateway.retire();
                }
            })?;
        }
        Ok(last)
    }
}
