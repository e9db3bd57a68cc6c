//! Locks on one Memcached server.

use std::sync::Arc;
use std::time::Duration;

use super::contender::MemcachedContender;
use super::grant::MemcachedGrant;
use super::node::MemcachedNode;
use super::queue::Queues;
use crate::backend::node::{Call, Epoch, Node, single};
use crate::backend::{
    Answer, Backend, Contender, FoundRecord, Grant, Holder, Kind, Lifetime, RecordQuery, Renewal, Resumed,
};
use crate::clock::{Deadline, Lease};
use crate::error::Result;
use crate::key::Key;
use crate::runtime::Eventual;
use crate::token::Token;

pub(super) struct MemcachedBackend {
    kind: Kind,
    node: Arc<MemcachedNode>,
    queues: Arc<Queues>,
}

impl MemcachedBackend {
    pub fn new(kind: Kind, node: MemcachedNode) -> Self {
        Self { kind, queues: Arc::new(Queues::new(node.name())), node: Arc::new(node) }
    }
}

impl Backend for MemcachedBackend {
    fn kind(&self) -> Kind {
        self.kind
    }

    fn lifetime(&self) -> Lifetime {
        Lifetime::Lease { longest: MemcachedNode::LONGEST_LEASE }
    }

    fn address(&self) -> &str {
        self.node.name()
    }

    fn timeout(&self) -> Duration {
        self.node.timeout()
    }

    fn contend(self: Arc<Self>) -> Box<dyn Contender<Box<dyn Grant>>> {
        Box::new(MemcachedContender::new(self.node.clone(), self.queues.clone()))
    }

    fn look<'a>(&'a self, batch: &'a [Renewal], deadline: Deadline) -> Eventual<'a, Vec<Result<bool>>> {
        Eventual::later(single::look(&*self.node, batch, deadline))
    }

    fn holder<'a>(&'a self, key: &'a Key) -> Answer<'a, Option<Holder>> {
        self.node.answer(self.node.holder(key, Call::default()))
    }

    fn warnings(&self) -> Eventual<'_, Vec<String>> {
        Eventual::later(self.node.warnings(false))
    }

    fn is_in_grace<'a>(&'a self, key: &'a Key) -> Answer<'a, bool> {
        self.node.answer(self.node.is_in_grace(key, Call::default()))
    }

    fn force_unlock<'a>(&'a self, key: &'a Key) -> Answer<'a, bool> {
        let forced = self.node.answer(self.node.force_unlock(key, Call::default()));
        Eventual::later(async {
            let was_held = forced.await?.into_result(key, self.address())?;
            if was_held {
                self.queues.wake_first(key);
            }
            Ok(was_held)
        })
    }

    fn grant_for_release(&self) -> Option<Box<dyn Grant>> {
        Some(MemcachedGrant::boxed(&self.node, &self.queues, Epoch::default()))
    }

    fn resume<'a>(
        self: Arc<Self>,
        key: &'a Key,
        token: &'a Token,
        successor: Option<(&'a Token, Lease)>,
    ) -> Answer<'a, Option<Resumed>> {
        let grant = MemcachedGrant::boxed(&self.node, &self.queues, Epoch::default());
        Eventual::later(async move { single::resume(&*self.node, grant, key, token, successor).await })
    }

    fn read_record<'a>(&'a self, query: RecordQuery<'a>) -> Answer<'a, Option<FoundRecord>> {
        self.node.answer(async move {
            Ok(self.node.read_record(query.key, Call::new(query.deadline)).await?.map(FoundRecord::settled))
        })
    }
}
