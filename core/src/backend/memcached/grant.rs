//! A lock held on one Memcached server.

use std::sync::Arc;

use super::node::MemcachedNode;
use super::queue::Queues;
use crate::backend::node::{Call, Epoch, HeldIn, Node};
use crate::backend::{Answer, Claim, Expiry, Grant, NewRecord, Renewal};
use crate::clock::Deadline;
use crate::net::InUse;

pub(super) struct MemcachedGrant {
    node: Arc<MemcachedNode>,
    queues: Arc<Queues>,
    held_in: HeldIn,
    _in_use: InUse,
}

impl MemcachedGrant {
    pub fn boxed(node: &Arc<MemcachedNode>, queues: &Arc<Queues>, epoch: Epoch) -> Box<dyn Grant> {
        Box::new(Self {
            node: node.clone(),
            queues: queues.clone(),
            held_in: HeldIn::new(epoch),
            _in_use: node.keep_open(),
        })
    }
}

impl Grant for MemcachedGrant {
    fn verify<'a>(&'a self, claim: &'a Claim) -> Answer<'a, bool> {
        self.node.answer(self.node.verify(claim, Call::default()))
    }

    fn release<'a>(&'a self, claim: &'a Claim, deadline: Deadline) -> Answer<'a, bool> {
        self.node.answer(async move {
            let was_held = self.node.release(claim, Call::new(deadline)).await?;
            if was_held {
                self.queues.wake_first(&claim.key);
            }
            Ok(was_held)
        })
    }

    fn reclaim<'a>(&'a self, request: &'a Renewal, deadline: Deadline) -> Answer<'a, bool> {
        self.node.answer(self.held_in.reclaim(&*self.node, request, Call::new(deadline)))
    }

    fn epoch(&self, _server: usize) -> Option<u64> {
        Some(self.held_in.get().0)
    }

    fn extend<'a>(&'a self, claim: &'a Claim, expiry: Expiry, deadline: Deadline) -> Answer<'a, bool> {
        self.node.answer(self.node.extend(claim, expiry, Call::new(deadline)))
    }

    fn write_record<'a>(&'a self, claim: &'a Claim, record: NewRecord<'a>) -> Answer<'a, bool> {
        self.node.answer(self.node.write_record(claim, record, Call::default()))
    }
}
