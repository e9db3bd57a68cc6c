//! A lock held on one Redis, and its promotion from reader to writer.

use std::slice;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use super::commands::Verb;
use super::node::RedisNode;
use super::queue::Waiter;
use super::replies::Verdict;
use crate::backend::node::{Call, Epoch, HeldIn, Node, UNANSWERED_CHANGE};
use crate::backend::{Answer, Attempt, Claim, Contender, Expiry, Grant, NewRecord, Note, Renewal, Request};
use crate::clock::{Deadline, Instant};
use crate::error::{Error, Result};
use crate::failure::{Cause, Failure};
use crate::net::InUse;
use crate::runtime::Eventual;

pub(super) struct RedisGrant {
    node: Arc<RedisNode>,
    held_in: HeldIn,
    /// The demotion that undid a promotion went unanswered. It may still run, and would undo a later one too.
    may_be_demoted: AtomicBool,
    _in_use: InUse,
}

impl RedisGrant {
    pub fn new(node: Arc<RedisNode>, epoch: Epoch) -> Self {
        Self { held_in: HeldIn::new(epoch), _in_use: node.keep_open(), node, may_be_demoted: false.into() }
    }
}

impl Grant for RedisGrant {
    fn verify<'a>(&'a self, claim: &'a Claim) -> Answer<'a, bool> {
        self.node.answer(self.node.verify(claim, Call::default()))
    }

    fn release<'a>(&'a self, claim: &'a Claim, deadline: Deadline) -> Answer<'a, bool> {
        self.node.answer(self.node.release(claim, Call::new(deadline)))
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

    fn fence<'a>(&'a self, claim: &'a Claim) -> Answer<'a, Option<u64>> {
        self.node.answer(self.node.fence(claim, None, Call::default()))
    }

    fn write_note<'a>(&'a self, claim: &'a Claim, note: Note<'a>) -> Answer<'a, ()> {
        self.node.answer(async move { self.node.write_note(claim, &note, Call::default()).await.map(drop) })
    }

    fn remove_note<'a>(&'a self, claim: &'a Claim) -> Eventual<'a, ()> {
        Eventual::later(async { drop(self.node.remove_note(claim, Call::default()).await) })
    }

    fn promoter(&self) -> Result<Box<dyn Contender<()> + '_>> {
        if self.may_be_demoted.load(SeqCst) {
            return Err(self.node.error(Failure::new(Cause::Other, UNANSWERED_CHANGE)));
        }
        Ok(Box::new(Promoter { grant: self, waiter: Waiter::default(), in_doubt: None }))
    }

    fn demote<'a>(&'a self, claim: &'a Claim) -> Answer<'a, bool> {
        self.node.answer(self.node.demote(claim, Call::default()))
    }

    fn write_record<'a>(&'a self, claim: &'a Claim, record: NewRecord<'a>) -> Answer<'a, bool> {
        self.node.answer(self.node.write_record(claim, record, Call::default()))
    }
}

struct Promoter<'a> {
    grant: &'a RedisGrant,
    waiter: Waiter,
    /// The claim of an attempt that had no reply, and may have promoted it.
    in_doubt: Option<Claim>,
}

impl Contender<()> for Promoter<'_> {
    fn attempt<'a>(&'a mut self, request: &'a Request) -> Answer<'a, Attempt<()>> {
        Eventual::later(async move {
            let (node, claim) = (&self.grant.node, request.claim);
            self.waiter.prepare_promotion(slice::from_ref(node), request);
            let earlier = self.in_doubt.replace(claim.clone());
            let verb = Verb::Promote(request.lease, self.waiter.place(0));
            let outcome = node.attempt(claim, verb, Call::new(request.deadline)).await;
            if !outcome.as_ref().is_err_and(|failure| failure.may_have_run) {
                self.in_doubt = earlier.filter(|_| !matches!(outcome, Ok(Verdict::Granted(_))));
            }
            match outcome.map_err(|failure| node.error(failure))? {
                Verdict::Granted(_) => Ok(Attempt::Granted(())),
                Verdict::InGrace => Ok(Attempt::InGrace),
                Verdict::Lost => Err(Error::Lost(format!("lock {} was lost", claim.key))),
                Verdict::Rival => Ok(Attempt::Deadlock),
                busy => Ok(Attempt::Busy(self.waiter.busy(&[busy]))),
            }
        })
    }

    fn wait(&mut self, until: Instant) -> Answer<'_, bool> {
        self.waiter.wait(until)
    }

    /// If the demotion fails, the server only keeps other readers out until the hold ends.
    fn leave(&mut self) -> Eventual<'_, ()> {
        Eventual::later(async {
            let Some(claim) = self.in_doubt.take() else { return };
            let doubted_before = self.grant.may_be_demoted.swap(true, SeqCst);
            let demoted = self.grant.node.demote(&claim, Call::default()).await;
            let is_unanswered = demoted.is_err_and(|failure| failure.may_have_run);
            self.grant.may_be_demoted.store(doubted_before || is_unanswered, SeqCst);
        })
    }
}
