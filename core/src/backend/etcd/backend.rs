//! etcd as a backend: breaking and resuming holds.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use super::client::Client;
use super::contender::Waiter;
use super::entry::{Entry, State};
use super::grant::HeldEntry;
use super::inspection::{holder, list_page, warnings};
use super::messages::{Call, merged};
use super::queue::Queue;
use crate::backend::{Answer, Backend, Contender, Grant, Holder, Kind, Lifetime, Page, Pattern, Resumed};
use crate::clock::{Deadline, Lease};
use crate::failure::Outcome;
use crate::key::Key;
use crate::runtime::Eventual;
use crate::token::Token;

pub(super) struct Etcd(pub Arc<Client>);

impl Etcd {
    async fn queue(&self, key: &Key) -> Outcome<Queue> {
        Queue::read(&self.0, &self.0.prefix(key), Deadline::NONE).await
    }

    async fn break_holds(&self, key: &Key) -> Outcome<bool> {
        let mut was_held = false;
        for holder in self.queue(key).await?.holders() {
            let call = Call::new("kv/deleterange", merged(holder.key(), json!({"prev_kv": true})));
            let removed = Entry::parse(&self.0.ask(call, Deadline::NONE).await?["prev_kvs"][0]);
            was_held |= removed.is_some();
            // Another client's lease may carry other keys.
            if let Some(entry) = removed.filter(Entry::is_held) {
                self.0.revoke_in_background(entry.lease, None);
            }
        }
        Ok(was_held)
    }

    async fn take_over(
        &self,
        key: &Key,
        token: &Token,
        successor: Option<(&Token, Lease)>,
    ) -> Outcome<Option<Resumed>> {
        let is_meant = |entry: &Entry| entry.is_held() && entry.token == token.as_bytes();
        let Some(entry) = self.queue(key).await?.entries.into_iter().find(is_meant) else { return Ok(None) };
        let held = HeldEntry::new(&self.0, entry, None);
        let lease = match successor {
            Some((token, lease)) => {
                let token = token.as_bytes();
                let swap = |old| Some(Entry { state: State::Held, token: token.to_vec(), note: None, ..old });
                held.update(swap, Some(lease), Deadline::NONE).await?.then_some(lease)
            }
            None => held.lease_left().await?,
        };
        Ok(lease.map(|lease| Resumed { mode: held.entry().mode, grant: Box::new(held), lease }))
    }
}

impl Backend for Etcd {
    fn kind(&self) -> Kind {
        &super::ETCD
    }

    fn lifetime(&self) -> Lifetime {
        Lifetime::Lease { longest: Duration::MAX }
    }

    fn address(&self) -> &str {
        &self.0.label
    }

    fn timeout(&self) -> Duration {
        self.0.login.transport.timeout
    }

    fn contend(self: Arc<Self>) -> Box<dyn Contender<Box<dyn Grant>>> {
        Box::new(Waiter::new(self.0.clone()))
    }

    fn holder<'a>(&'a self, key: &'a Key) -> Answer<'a, Option<Holder>> {
        self.0.answer(async { holder(&self.0, &self.queue(key).await?).await })
    }

    fn keeps_notes(&self) -> bool {
        true
    }

    fn list<'a>(&'a self, pattern: &'a Pattern, cursor: &'a [u8]) -> Answer<'a, Page> {
        self.0.answer(list_page(&self.0, pattern, cursor))
    }

    fn warnings(&self) -> Eventual<'_, Vec<String>> {
        Eventual::later(warnings(&self.0))
    }

    fn force_unlock<'a>(&'a self, key: &'a Key) -> Answer<'a, bool> {
        self.0.answer(self.break_holds(key))
    }

    fn resume<'a>(
        self: Arc<Self>,
        key: &'a Key,
        token: &'a Token,
        successor: Option<(&'a Token, Lease)>,
    ) -> Answer<'a, Option<Resumed>> {
        Eventual::later(async move { self.0.answer(self.take_over(key, token, successor)).await })
    }
}
