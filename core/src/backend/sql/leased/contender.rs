//! Attempts to take a row.

use std::sync::Arc;
use std::time::Duration;

use super::RowId;
use super::client::Client;
use super::dialect::lease_left;
use super::row::HeldRow;
use crate::backend::sql::SqlConnection;
use crate::backend::{Answer, Attempt, Busy, Claim, Contender, Grant, Request};
use crate::clock::{Deadline, Instant};
use crate::error::Result;
use crate::failure::Outcome;
use crate::net::{InUse, release_in_doubt};
use crate::runtime::{Eventual, spawn_clean_up};

/// One grant in this many prunes, and looks at several times as many rows as those can leave behind.
const PRUNE_ONE_IN: u8 = 64;
const PRUNE_TIME: Duration = Duration::from_millis(100);

pub(super) struct RowContender {
    client: Arc<Client>,
    /// The row that an attempt with a generated token may have taken, and where that was sent.
    in_doubt: Option<(RowId, SqlConnection)>,
    _in_use: InUse,
}

impl RowContender {
    pub fn new(client: Arc<Client>) -> Self {
        Self { _in_use: client.pool.keep_open(), client, in_doubt: None }
    }

    async fn try_to_take(&mut self, request: &Request<'_>) -> Outcome<Attempt<Box<dyn Grant>>> {
        let (client, Claim { key, token, .. }) = (self.client.clone(), request.claim);
        // Otherwise the earlier attempt's row could look like another holder's.
        if let Some(row) = self.clean_up() {
            client.ask_on(None, client.sql.release(&row), request.deadline).await?;
        }
        let (row, connection) = (RowId::new(key), client.connection(request.deadline).await?);
        self.in_doubt = (!token.is_chosen()).then(|| (row, connection.clone()));
        let sql = client.sql.acquire(&row, key, token, request.lease);
        let answer = client.ask_on(Some(connection), sql, request.deadline).await;
        let answer = answer.inspect_err(|failure| drop(self.in_doubt.take_if(|_| !failure.may_have_run)))?;
        // `hold` is random. A pruning that fails is made up for by the next.
        if answer.changed > 0 && row.hold[15].is_multiple_of(PRUNE_ONE_IN) {
            let spare = request.lease.certain_until(Instant::now()).left() / 4;
            let _ = self.prune(&row.hold, Instant::after(PRUNE_TIME.min(spare))).await;
        }
        self.in_doubt = None;
        Ok(if answer.changed > 0 {
            Attempt::Granted(Box::new(HeldRow::new(&client, row)))
        } else {
            let retry_within = lease_left(client.sql.noted(&answer)).filter(|left| !left.is_zero());
            Attempt::Busy(Busy { retry_within, ..Busy::default() })
        })
    }

    async fn prune(&self, start: &[u8], end: Instant) -> Result<()> {
        let expired = self.client.ask(self.client.sql.find_expired(start), Deadline::at(end)).await?.rows;
        let ids: Vec<_> = expired.iter().filter_map(|row| row.bytes(0)).collect();
        if !ids.is_empty() {
            self.client.ask(self.client.sql.prune(&ids), Deadline::at(end)).await?;
        }
        Ok(())
    }

    fn clean_up(&mut self) -> Option<RowId> {
        let ((row, connection), client) = (self.in_doubt.take()?, self.client.clone());
        spawn_clean_up(async move {
            let client = &client;
            let release = |on, deadline| async move {
                client.ask_on(on, client.sql.release(&row), deadline).await.map(drop)
            };
            release_in_doubt(Some(connection), release).await;
        });
        Some(row)
    }
}

impl Contender<Box<dyn Grant>> for RowContender {
    fn attempt<'a>(&'a mut self, request: &'a Request) -> Answer<'a, Attempt<Box<dyn Grant>>> {
        Eventual::later(async {
            self.try_to_take(request).await.map_err(|failure| self.client.error(failure))
        })
    }
}

impl Drop for RowContender {
    fn drop(&mut self) {
        self.clean_up();
    }
}
