//! Attempts to take a row.

use std::sync::Arc;
use std::time::Duration;

use super::client::{Client, Session};
use super::dialect::{RowId, lease_left};
use super::grant::HeldRow;
use super::queue::{Position, QueueEntry};
use crate::backend::{Answer, Attempt, Busy, Claim, Contender, Grant, Request};
use crate::clock::{ANSWER_GRACE, Deadline, Instant};
use crate::failure::Outcome;
use crate::net::{InUse, release_in_doubt};
use crate::runtime::{Eventual, sleep_until, spawn_clean_up};

/// One grant in this many prunes, and looks at several times as many rows as those can leave behind.
const PRUNE_ONE_IN: u8 = 64;
const PRUNE_TIME: Duration = Duration::from_millis(100);
/// How long a waiter polls after the queue has failed it, before it tries to join again.
const POLLING_TIME: Duration = Duration::from_secs(1);
/// The longest that a waiter leaves the row unwatched while it connects for the queue.
const JOIN_TIME: Duration = Duration::from_millis(250);

pub(super) struct RowContender {
    client: Arc<Client>,
    /// The row that an attempt with a generated token may have taken, and where that was sent.
    in_doubt: Option<(RowId, Arc<Session>)>,
    entry: Option<QueueEntry>,
    polls_until: Option<Instant>,
    _in_use: InUse,
}

impl RowContender {
    pub fn new(client: Arc<Client>) -> Self {
        Self { _in_use: client.pool.keep_open(), client, in_doubt: None, entry: None, polls_until: None }
    }

    async fn advance(&mut self, request: &Request<'_>) -> Outcome<Attempt<Box<dyn Grant>>> {
        let position = match &mut self.entry {
            // When the wait is over, so is the blocking statement, and its answer is worth a moment.
            Some(entry) => match entry.position(ANSWER_GRACE / 2 * u32::from(!request.will_wait)).await {
                Position::Behind => return Ok(Attempt::Busy(entry.busy(None))),
                position => Some(position),
            },
            None => None,
        };
        self.entry.take_if(|_| position != Some(Position::First));
        if position == Some(Position::Failed) {
            self.polls_until = Some(Instant::after(POLLING_TIME));
        }
        // Otherwise the earlier attempt's row could look like another holder's.
        if let Some(row) = self.clean_up() {
            self.client.ask_on(None, self.client.sql.release(&row), request.deadline).await?;
        }
        let session = match &self.entry {
            Some(entry) => entry.session(),
            None => self.client.session(request.deadline).await?,
        };
        let row = RowId::new(&request.claim.key);
        let may_queue = request.will_wait && self.polls_until.is_none_or(Instant::has_passed);
        let queue = session.queue.as_ref().filter(|_| may_queue && self.entry.is_none());
        // A new waiter does not pass those who came before it.
        let only_if = queue.filter(|_| position.is_none()).map(|queue| queue.is_empty(&row));
        let joins = queue.is_some();
        let busy = match self.try_to_take(session, row, request, only_if.as_deref()).await? {
            Attempt::Busy(busy) => busy,
            granted => return Ok(granted),
        };
        if joins {
            let reserved =
                self.client.reserve(Deadline::after(JOIN_TIME.min(request.deadline.time().left()))).await;
            self.entry =
                reserved.and_then(|session| QueueEntry::join(session, &row, request.deadline.time()));
            self.polls_until = self.entry.is_none().then(|| Instant::after(POLLING_TIME));
        }
        Ok(Attempt::Busy(self.entry.as_ref().map_or(busy, |entry| entry.busy(busy.retry_within))))
    }

    async fn try_to_take(
        &mut self,
        session: Arc<Session>,
        row: RowId,
        request: &Request<'_>,
        only_if: Option<&str>,
    ) -> Outcome<Attempt<Box<dyn Grant>>> {
        let (client, Claim { key, token, .. }) = (self.client.clone(), request.claim);
        self.in_doubt = (!token.is_chosen()).then(|| (row, session.clone()));
        let sql = client.sql.acquire(&row, key, token, request.lease, only_if);
        let answer = client.write_on(&session, sql, request.deadline).await;
        let answer = answer.inspect_err(|failure| drop(self.in_doubt.take_if(|_| !failure.may_have_run)))?;
        self.entry.take_if(|_| answer.changed > 0);
        // `hold` is random, and so picks the grants that prune. A pruning that fails is made up for by the next.
        if answer.changed > 0 && row.hold[15].is_multiple_of(PRUNE_ONE_IN) {
            let spare = request.lease.certain_until(Instant::now()).left() / 4;
            let _ = self.prune(&session, &row.hold, Instant::after(PRUNE_TIME.min(spare))).await;
        }
        self.in_doubt = None;
        Ok(if answer.changed > 0 {
            Attempt::Granted(Box::new(HeldRow::new(&client, row)))
        } else {
            let retry_within = lease_left(client.sql.noted(&answer)).filter(|left| !left.is_zero());
            Attempt::Busy(Busy { retry_within, ..Busy::default() })
        })
    }

    async fn prune(&self, session: &Session, start: &[u8], end: Instant) -> Outcome<()> {
        let ask = |sql| self.client.ask_on(Some(session.connection.clone()), sql, Deadline::at(end));
        let expired = ask(self.client.sql.find_expired(start)).await?.rows;
        let ids: Vec<_> = expired.iter().filter_map(|row| row.bytes(0)).collect();
        if !ids.is_empty() {
            ask(self.client.sql.prune(&ids)).await?;
        }
        Ok(())
    }

    fn clean_up(&mut self) -> Option<RowId> {
        let ((row, session), client) = (self.in_doubt.take()?, self.client.clone());
        spawn_clean_up(async move {
            let client = &client;
            let release = |on, deadline| async move {
                client.ask_on(on, client.sql.release(&row), deadline).await.map(drop)
            };
            release_in_doubt(Some(session.connection.clone()), release).await;
        });
        Some(row)
    }
}

impl Contender<Box<dyn Grant>> for RowContender {
    fn attempt<'a>(&'a mut self, request: &'a Request) -> Answer<'a, Attempt<Box<dyn Grant>>> {
        Eventual::later(async {
            self.advance(request).await.map_err(|failure| {
                self.entry = None;
                self.client.error(failure)
            })
        })
    }

    fn wait(&mut self, until: Instant) -> Answer<'_, bool> {
        Eventual::later(async move {
            let Some(entry) = &self.entry else {
                sleep_until(until).await;
                return Ok(false);
            };
            Ok(entry.wait(until).await)
        })
    }
}

impl Drop for RowContender {
    fn drop(&mut self) {
        self.clean_up();
    }
}
