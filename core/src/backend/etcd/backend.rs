//! etcd as a backend: breaking and resuming holds.

use std::sync::Arc;
use std::time::Duration;

use super::client::Client;
use super::contender::Waiter;
use super::entry::{Entry, State};
use super::grant::{HeldEntry, MAX_SWAPS, keeps_changing};
use super::inspection::{holder, list_page, warnings};
use super::queue::Queue;
use super::removal::Removal;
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
            was_held |= self.break_hold(holder.clone()).await?;
        }
        Ok(was_held)
    }

    async fn break_hold(&self, mut entry: Entry) -> Outcome<bool> {
        for _ in 0..MAX_SWAPS {
            match self.0.remove(&entry, false, Deadline::NONE).await? {
                Removal::Found(Some(changed)) if changed.created == entry.created => entry = changed,
                Removal::Found(_) => return Ok(false),
                // Another client's lease may carry other keys.
                Removal::Deleted if entry.is_held() => {
                    self.0.revoke_in_background(entry.lease, None);
                    return Ok(true);
                }
                Removal::Deleted | Removal::Revoked => return Ok(true),
            }
        }
        Err(keeps_changing())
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
