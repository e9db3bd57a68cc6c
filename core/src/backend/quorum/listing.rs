//! Listing a quorum's locks. Nodes only suggest names; a majority says who holds each.

use super::backend::QuorumBackend;
use super::votes::majority;
use super::{Candidate, Node};
use crate::backend::{Holder, Page, Pattern};
use crate::error::{Error, Result};
use crate::runtime::join_all;
use crate::token;

/// Names looked up together.
const BATCH: usize = 32;

/// Where a listing stands. Every lock is on one node of any majority, so a majority is enough.
struct Position<'a> {
    node: u8,
    nodes_done: u8,
    on_node: &'a [u8],
}

impl<'a> Position<'a> {
    fn read(cursor: &'a [u8]) -> Self {
        match cursor {
            [node, nodes_done, on_node @ ..] => Self { node: *node, nodes_done: *nodes_done, on_node },
            _ => Self { node: 0, nodes_done: 0, on_node: &[] },
        }
    }

    fn cursor(&self) -> Vec<u8> {
        [&[self.node, self.nodes_done], self.on_node].concat()
    }
}

impl<N: Node> QuorumBackend<N> {
    pub(super) async fn page(&self, pattern: &Pattern, cursor: &[u8]) -> Result<Page> {
        let (at, nodes) = (Position::read(cursor), &self.quorum.nodes);
        let (node, missing) =
            (&nodes[usize::from(at.node)], majority(nodes.len()) - usize::from(at.nodes_done));
        let next_node = |nodes_done| Position { node: at.node + 1, nodes_done, on_node: &[] }.cursor();
        let found = match node.scan(pattern, at.on_node).await {
            Ok(found) => found,
            Err(_) if nodes.len() - usize::from(at.node) > missing => {
                return Ok(Page { next: Some(next_node(at.nodes_done)), ..Page::default() });
            }
            Err(failure) => return Err(Error::Backend(failure.within(node.name()))),
        };
        let mut holders = Vec::new();
        for batch in found.candidates.chunks(BATCH) {
            for holder in join_all(batch.iter().map(|one| self.own_holder(one)).collect::<Vec<_>>()).await {
                holders.extend(holder?);
            }
        }
        let next = match &found.next {
            Some(on_node) => Some(Position { on_node, ..at }.cursor()),
            None => (missing > 1).then(|| next_node(at.nodes_done + 1)),
        };
        Ok(Page { holders, scanned: found.scanned, next })
    }

    /// `None` unless the key is provably a lock of ours.
    async fn own_holder(&self, candidate: &Candidate) -> Result<Option<Holder>> {
        let is_ours = |holder: &Holder| {
            let by_value =
                holder.token.as_deref().map_or(candidate.is_group, |token| token::origin(token).is_some());
            holder.data.is_none() && (by_value || holder.held.is_some() || holder.waiters > Some(0))
        };
        let holder = self.find_holder(&candidate.key).await?.filter(is_ours);
        Ok(holder.map(|holder| Holder { key: Some(candidate.key.name().into()), ..holder }))
    }
}
