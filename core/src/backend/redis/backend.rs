//! Locks on one server, Sentinel group or Cluster.

use std::sync::Arc;
use std::time::Duration;

use super::contender::RedisContender;
use super::grant::RedisGrant;
use super::inspection;
use super::node::RedisNode;
use crate::backend::node::{Call, Epoch, Node, single};
use crate::backend::{
    Answer, Backend, Contender, FoundRecord, Grant, Holder, Kind, Lifetime, Page, Pattern, RecordQuery,
    Renewal, Resumed,
};
use crate::clock::{Deadline, Lease};
use crate::error::Result;
use crate::key::Key;
use crate::runtime::Eventual;
use crate::token::Token;

pub(super) struct RedisBackend {
    pub kind: Kind,
    pub node: Arc<RedisNode>,
}

impl Backend for RedisBackend {
    fn kind(&self) -> Kind {
        self.kind
    }

    fn lifetime(&self) -> Lifetime {
        Lifetime::Lease { longest: RedisNode::LONGEST_LEASE }
    }

    fn address(&self) -> &str {
        self.node.name()
    }

    fn timeout(&self) -> Duration {
        self.node.timeout()
    }

    fn contend(self: Arc<Self>) -> Box<dyn Contender<Box<dyn Grant>>> {
        Box::new(RedisContender::new(self.node.clone()))
    }

    fn look<'a>(&'a self, batch: &'a [Renewal], deadline: Deadline) -> Eventual<'a, Vec<Result<bool>>> {
        Eventual::later(single::look(&*self.node, batch, deadline))
    }

    fn holder<'a>(&'a self, key: &'a Key) -> Answer<'a, Option<Holder>> {
        self.node.answer(self.node.holder(key, Call::default()))
    }

    fn keeps_notes(&self) -> bool {
        true
    }

    fn list<'a>(&'a self, pattern: &'a Pattern, cursor: &'a [u8]) -> Answer<'a, Page> {
        Eventual::later(async {
            self.node.answer(inspection::scan(&self.node, pattern, cursor)).await?.look_up(self).await
        })
    }

    fn warnings(&self) -> Eventual<'_, Vec<String>> {
        Eventual::later(self.node.warnings(false))
    }

    fn is_in_grace<'a>(&'a self, key: &'a Key) -> Answer<'a, bool> {
        self.node.answer(self.node.is_in_grace(key, Call::default()))
    }

    fn force_unlock<'a>(&'a self, key: &'a Key) -> Answer<'a, bool> {
        let forced = self.node.answer(self.node.force_unlock(key, Call::default()));
        Eventual::later(async { forced.await?.into_result(key, self.address()) })
    }

    fn grant_for_release(&self) -> Option<Box<dyn Grant>> {
        Some(Box::new(RedisGrant::new(self.node.clone(), Epoch::default())))
    }

    fn resume<'a>(
        self: Arc<Self>,
        key: &'a Key,
        token: &'a Token,
        successor: Option<(&'a Token, Lease)>,
    ) -> Answer<'a, Option<Resumed>> {
        let grant = Box::new(RedisGrant::new(self.node.clone(), Epoch::default()));
        Eventual::later(async move { single::resume(&*self.node, grant, key, token, successor).await })
    }

    fn read_record<'a>(&'a self, query: RecordQuery<'a>) -> Answer<'a, Option<FoundRecord>> {
        self.node.answer(async move {
            Ok(self.node.read_record(query.key, Call::new(query.deadline)).await?.map(FoundRecord::settled))
        })
    }

    fn ends_records_on_time(&self) -> bool {
        true
    }
}
