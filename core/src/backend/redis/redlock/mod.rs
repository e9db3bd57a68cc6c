//! RedLock: a [quorum](crate::backend::quorum) of Redis servers, with their queues, readers, fences and notes.

mod contender;
mod grant;

use std::sync::Arc;
use std::time::Duration;

use self::contender::RedLockContender;
use self::grant::RedLockGrant;
use super::inspection;
use super::node::RedisNode;
use crate::backend::node::Node;
use crate::backend::quorum::{QuorumBackend, majority, resume};
use crate::backend::{
    Answer, Backend, Contender, FoundRecord, Grant, Holder, Kind, Lifetime, Page, Pattern, RecordQuery,
    Renewal, Resumed,
};
use crate::clock::{Deadline, Lease};
use crate::error::Result;
use crate::key::Key;
use crate::runtime::Eventual;
use crate::token::Token;

pub(super) struct RedLock(pub QuorumBackend<RedisNode>);

impl RedLock {
    /// Every lock is on one node of any majority, so the names of a majority are enough.
    ///
    /// The cursor is the position of the node to scan, how many have been scanned whole, and that node's cursor.
    async fn page(&self, pattern: &Pattern, cursor: &[u8]) -> Result<Page> {
        let (position, scanned, on_node) = match cursor {
            [position, scanned, on_node @ ..] => (*position, *scanned, on_node),
            _ => (0, 0, cursor),
        };
        let nodes = &self.0.quorum.nodes[position.into()..];
        let missing = majority(self.0.quorum.nodes.len()) - usize::from(scanned);
        let mut page = match inspection::scan(&nodes[0], pattern, on_node).await {
            Ok(candidates) => candidates.look_up(self).await?,
            Err(_) if nodes.len() > missing => {
                return Ok(Page { next: Some(vec![position + 1, scanned]), ..Page::default() });
            }
            Err(failure) => return Err(nodes[0].error(failure)),
        };
        page.next = match page.next {
            Some(on_node) => Some([&[position, scanned], &on_node[..]].concat()),
            None => (missing > 1).then(|| vec![position + 1, scanned + 1]),
        };
        Ok(page)
    }
}

impl Backend for RedLock {
    fn kind(&self) -> Kind {
        self.0.kind()
    }

    fn lifetime(&self) -> Lifetime {
        self.0.lifetime()
    }

    fn address(&self) -> &str {
        self.0.address()
    }

    fn timeout(&self) -> Duration {
        self.0.timeout()
    }

    fn contend(self: Arc<Self>) -> Box<dyn Contender<Box<dyn Grant>>> {
        Box::new(RedLockContender::new(self.0.quorum.clone()))
    }

    fn look<'a>(&'a self, batch: &'a [Renewal], deadline: Deadline) -> Eventual<'a, Vec<Result<bool>>> {
        self.0.look(batch, deadline)
    }

    fn holder<'a>(&'a self, key: &'a Key) -> Answer<'a, Option<Holder>> {
        self.0.holder(key)
    }

    fn keeps_notes(&self) -> bool {
        true
    }

    fn list<'a>(&'a self, pattern: &'a Pattern, cursor: &'a [u8]) -> Answer<'a, Page> {
        Eventual::later(self.page(pattern, cursor))
    }

    fn warnings(&self) -> Eventual<'_, Vec<String>> {
        self.0.warnings()
    }

    fn is_in_grace<'a>(&'a self, key: &'a Key) -> Answer<'a, bool> {
        self.0.is_in_grace(key)
    }

    fn force_unlock<'a>(&'a self, key: &'a Key) -> Answer<'a, bool> {
        self.0.force_unlock(key)
    }

    fn resume<'a>(
        self: Arc<Self>,
        key: &'a Key,
        token: &'a Token,
        successor: Option<(&'a Token, Lease)>,
    ) -> Answer<'a, Option<Resumed>> {
        let into_grant = |plain| Box::new(RedLockGrant { plain, ticket: None }) as _;
        Eventual::later(resume(self.0.quorum.clone(), into_grant, key, token, successor))
    }

    fn read_record<'a>(&'a self, query: RecordQuery<'a>) -> Answer<'a, Option<FoundRecord>> {
        self.0.read_record(query)
    }

    fn ends_records_on_time(&self) -> bool {
        true
    }
}
