//! Turning a reader into the writer. Its entry keeps its place, and is marked to keep later readers out.

use std::sync::Arc;

use super::entry::{Entry, State};
use super::grant::{HeldEntry, Swap};
use super::http::Gateway;
use super::queue::Queue;
use super::watch::Watch;
use crate::backend::{Answer, Attempt, Contender, Mode, Request};
use crate::clock::{Deadline, Instant};
use crate::error::Error;
use crate::failure::Outcome;
use crate::net::release_in_doubt;
use crate::runtime::{Eventual, spawn_clean_up};

pub(super) struct Promoter {
    held: Arc<HeldEntry>,
    watch: Watch,
    may_be_marked: bool,
}

impl Promoter {
    pub fn new(held: Arc<HeldEntry>) -> Self {
        Self { held, watch: Watch::default(), may_be_marked: false }
    }

    /// `None` if the shared hold is gone.
    async fn try_to_promote(&mut self, request: &Request<'_>) -> Outcome<Option<Attempt<()>>> {
        let (held, deadline) = (&*self.held, request.deadline);
        loop {
            self.may_be_marked = true;
            let mark = |entry| Some(Entry { state: State::Promoting, mode: Mode::Shared, ..entry });
            if held.entry().state != State::Promoting && !held.update(mark, None, deadline).await? {
                return Ok(None);
            }
            let known = held.entry();
            let queue = Queue::read(&held.client, known.prefix(), deadline).await?;
            let (own, others): (Vec<_>, Vec<_>) =
                queue.entries.iter().partition(|one| one.name == known.name);
            let Some(own) = held.note(own.first().copied().cloned()) else { return Ok(None) };
            if own.state != State::Promoting {
                continue;
            }
            if others.iter().any(|other| other.state == State::Promoting && other.modified < own.modified) {
                return Ok(Some(Attempt::Deadlock));
            }
            // An earlier reader that is about to hold does not look behind itself.
            if let Some(blocker) = others.iter().find(|other| other.is_held() || other.created < own.created)
            {
                if !request.will_wait {
                    return Ok(Some(Attempt::Busy(Default::default())));
                }
                match self.watch.follow(&held.client, blocker.key(), &queue, deadline).await {
                    Some(busy) => return Ok(Some(Attempt::Busy(busy))),
                    None => continue,
                }
            }
            let writer = Entry { state: State::Held, mode: Mode::Exclusive, ..own.clone() };
            if held.replace(&own, writer, None, deadline).await? == Swap::Done {
                self.may_be_marked = false;
                return Ok(Some(Attempt::Granted(())));
            }
        }
    }
}

/// It writes even if it sees no mark, so that one still on its way fails. It never touches a writer.
async fn unmark(held: &HeldEntry, deadline: Deadline) -> Outcome<()> {
    let unmarked =
        |entry: Entry| (entry.mode == Mode::Shared).then_some(Entry { state: State::Held, ..entry });
    held.update(unmarked, None, deadline).await.map(drop)
}

impl Contender<()> for Promoter {
    fn attempt<'a>(&'a mut self, request: &'a Request) -> Answer<'a, Attempt<()>> {
        Eventual::later(async {
            let attempt = self.try_to_promote(request).await.map_err(|failure| {
                self.watch.close();
                self.held.client.error(failure)
            })?;
            attempt.ok_or_else(|| Error::Lost(format!("lock {} was lost", request.claim.key)))
        })
    }

    fn wait(&mut self, until: Instant) -> Answer<'_, bool> {
        self.watch.wait(until)
    }

    fn leave(&mut self) -> Eventual<'_, ()> {
        Eventual::later(async {
            self.may_be_marked =
                self.may_be_marked && unmark(&self.held, Deadline::with_grace(Instant::now())).await.is_err();
        })
    }
}

impl Drop for Promoter {
    fn drop(&mut self) {
        if self.may_be_marked {
            let held = self.held.clone();
            spawn_clean_up(async move {
                release_in_doubt(None::<Gateway>, |_, deadline| unmark(&held, deadline)).await;
            });
        }
    }
}
