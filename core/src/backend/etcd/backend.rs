//! etcd as a backend: breaking and resuming holds.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use super::client::Client;
use super::contender::Waiter;
use super::grant::{HeldEntry, MAX_SWAPS, Removal, keeps_changing, remove};
use super::inspection::{holder, list_page};
use super::keep_alive::keep_alive;
use super::look::look;
use super::queue::{Phase, Queue, QueueEntry};
use super::records;
use super::warnings::warnings;
use crate::backend::{
    Answer, Backend, Contender, FoundRecord, Grant, Holder, Kind, Lifetime, Page, Pattern, RecordQuery,
    Renewal, Resumed,
};
use crate::clock::{Deadline, Lease};
use crate::error::Result;
use crate::failure::Outcome;
use crate::key::Key;
use crate::runtime::{Eventual, join_all};
use crate::token::Token;

pub(super) struct Etcd {
    pub kind: Kind,
    pub client: Arc<Client>,
}

impl Etcd {
    async fn queue(&self, key: &Key) -> Outcome<Queue> {
        Queue::read(&self.client, &self.client.prefix(key), Deadline::NONE).await
    }

    async fn break_holds(&self, key: &Key) -> Outcome<bool> {
        let mut was_held = false;
        for holder in self.queue(key).await?.holders() {
            was_held |= self.break_hold(holder.clone()).await?;
        }
        Ok(was_held)
    }

    async fn break_hold(&self, mut entry: QueueEntry) -> Outcome<bool> {
        for _ in 0..MAX_SWAPS {
            match remove(&self.client, &entry, false, Deadline::NONE).await? {
                Removal::Found(Some(changed)) if changed.created == entry.created => entry = changed,
                Removal::Found(_) => return Ok(false),
                // Another client's lease may carry other keys.
                Removal::Deleted if entry.is_held() => {
                    self.client.revoke_in_background(entry.lease, None);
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
        let is_meant = |entry: &QueueEntry| entry.is_held() && entry.token == token.as_bytes();
        let Some(entry) = self.queue(key).await?.entries.into_iter().find(is_meant) else { return Ok(None) };
        let held = HeldEntry::new(&self.client, entry, None);
        let lease = match successor {
            Some((token, lease)) => {
                let token = token.as_bytes();
                let swap =
                    |old| Some(QueueEntry { phase: Phase::Held, token: token.to_vec(), note: None, ..old });
                held.update(swap, Some(lease), Deadline::NONE).await?.then_some(lease)
            }
            None => held.lease_left().await?,
        };
        Ok(lease.map(|lease| Resumed { mode: held.entry().mode, grant: Box::new(held), lease }))
    }
}

impl Backend for Etcd {
    fn kind(&self) -> Kind {
        self.kind
    }

    fn lifetime(&self) -> Lifetime {
        Lifetime::Lease { longest: Duration::MAX }
    }

    fn address(&self) -> &str {
        &self.client.label
    }

    fn timeout(&self) -> Duration {
        self.client.login.transport.timeout
    }

    fn contend(self: Arc<Self>) -> Box<dyn Contender<Box<dyn Grant>>> {
        Box::new(Waiter::new(self.client.clone()))
    }

    fn holder<'a>(&'a self, key: &'a Key) -> Answer<'a, Option<Holder>> {
        self.client.answer(async { holder(&self.client, &self.queue(key).await?).await })
    }

    fn keeps_notes(&self) -> bool {
        true
    }

    fn list<'a>(&'a self, pattern: &'a Pattern, cursor: &'a [u8]) -> Answer<'a, Page> {
        self.client.answer(list_page(&self.client, pattern, cursor))
    }

    fn warnings(&self) -> Eventual<'_, Vec<String>> {
        Eventual::later(warnings(&self.client))
    }

    fn renew<'a>(&'a self, batch: &'a [Renewal], deadline: Deadline) -> Eventual<'a, Vec<Result<bool>>> {
        let holds: Vec<_> = batch.iter().filter_map(|one| Some((entry_of(one)?, one.lease))).collect();
        Eventual::later(async move {
            let are_renewed = match keep_alive(&self.client, &holds, deadline).await {
                Ok(are_renewed) => are_renewed,
                Err(failure) => return vec![Err(self.client.error(failure)); batch.len()],
            };
            let finish = |(one, is_renewed): (&'a Renewal, bool)| match is_renewed {
                true => Eventual::now(Ok(true)),
                false => one.grant.renew(one, deadline),
            };
            join_all(batch.iter().zip(are_renewed).map(finish).collect::<Vec<_>>()).await
        })
    }

    fn look<'a>(&'a self, batch: &'a [Renewal], deadline: Deadline) -> Eventual<'a, Vec<Result<bool>>> {
        let holds: Vec<_> = batch.iter().filter_map(entry_of).collect();
        Eventual::later(async move {
            match look(&self.client, &holds, deadline).await {
                Ok(answers) => answers.into_iter().map(Ok).collect(),
                Err(failure) => vec![Err(self.client.error(failure)); batch.len()],
            }
        })
    }

    fn force_unlock<'a>(&'a self, key: &'a Key) -> Answer<'a, bool> {
        self.client.answer(self.break_holds(key))
    }

    fn resume<'a>(
        self: Arc<Self>,
        key: &'a Key,
        token: &'a Token,
        successor: Option<(&'a Token, Lease)>,
    ) -> Answer<'a, Option<Resumed>> {
        Eventual::later(async move { self.client.answer(self.take_over(key, token, successor)).await })
    }

    fn read_record<'a>(&'a self, query: RecordQuery<'a>) -> Answer<'a, Option<FoundRecord>> {
        self.client.answer(records::read(&self.client, query))
    }
}

fn entry_of<'a>(renewal: &'a Renewal) -> Option<&'a HeldEntry> {
    (renewal.grant as &dyn Any).downcast_ref::<Arc<HeldEntry>>().map(|held| &**held)
}
