//! Running statements on the lock table.

use std::sync::Arc;

use super::TableDialect;
use crate::backend::sql::{Rows, SqlConnection, into_error};
use crate::clock::Deadline;
use crate::error::{Error, Result};
use crate::failure::{Cause, Failure, Outcome};
use crate::net::Pool;

/// A connection commits one statement at a time. Beyond this many, callers queue on the least busy.
const MAX_CONNECTIONS: usize = 4;

pub(super) struct Client {
    pub sql: Arc<dyn TableDialect>,
    pub label: String,
    pub pool: Pool<SqlConnection>,
}

impl Client {
    pub fn error(&self, failure: Failure) -> Error {
        into_error(failure, &self.label)
    }

    pub async fn ask(&self, sql: String, deadline: Deadline) -> Result<Rows> {
        self.ask_on(None, sql, deadline).await.map_err(|failure| self.error(failure))
    }

    /// With no connection given, on a working one.
    pub async fn ask_on(
        &self,
        connection: Option<SqlConnection>,
        sql: String,
        deadline: Deadline,
    ) -> Outcome<Rows> {
        let connection = match connection {
            Some(connection) => connection,
            None => self.connection(deadline).await?,
        };
        connection.ask(sql, deadline).await.map_err(|failure| {
            // A new connection finds the new primary, and makes the table.
            let must_reconnect = failure.cause == Cause::Demoted || self.sql.is_missing_table(&failure);
            if must_reconnect || failure.is_of_connection() {
                self.pool.drop_unused();
            }
            if must_reconnect { failure.with_cause(Cause::Demoted) } else { failure }
        })
    }

    /// A server that takes no further client still serves the connections that it has.
    pub async fn connection(&self, deadline: Deadline) -> Outcome<SqlConnection> {
        let least_busy = |all: &[&SqlConnection]| (0..all.len()).min_by_key(|index| all[*index].unanswered());
        let unless_all_busy = |all: &[&SqlConnection]| {
            least_busy(all).filter(|index| all[*index].unanswered() == 0 || all.len() >= MAX_CONNECTIONS)
        };
        let connect = || {
            let sql = self.sql.clone();
            async move { sql.connect().await }
        };
        let chosen = self.pool.choose_or_connect(&(), deadline, unless_all_busy, connect).await;
        chosen.or_else(|failure| self.pool.choose(&(), least_busy).ok_or(failure))
    }
}
