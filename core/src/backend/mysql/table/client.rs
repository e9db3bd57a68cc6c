//! Running statements on the lock table: connections, creating the table, and what may be repeated.

use std::time::Duration;

use super::statements::Statements;
use crate::backend::Refusal;
use crate::backend::mysql::errors::{CONFLICT, NO_SUCH_TABLE, classify};
use crate::backend::mysql::server::{Flavor, Mysql};
use crate::backend::sql::{Connection, Failure, Limit, Outcome, Rows};
use crate::clock::Instant;
use crate::error::{Error, Result};
use crate::net::Pool;

const CONFLICT_PAUSE: Duration = Duration::from_millis(1);

pub struct Client {
    server: Mysql,
    pub sql: Statements,
    pub label: String,
    idle: Pool<Connection>,
    /// Never used again, but kept open so that the server still reads the release that each carries.
    abandoned: Pool<Connection>,
}

impl Client {
    pub fn new(server: Mysql, sql: Statements) -> Self {
        let label = format!("{} (table {})", server.label, sql.table);
        Self { server, sql, label, idle: Pool::default(), abandoned: Pool::default() }
    }

    pub fn error(&self, failure: Failure) -> Error {
        failure.into_error(&self.label)
    }

    /// For a statement that must not run twice.
    pub fn once(&self, sql: &str, limit: Limit) -> Result<Rows> {
        self.run(sql, None, limit).flatten().map_err(|failure| self.error(failure))
    }

    /// For one that may: it gets a new connection if the first breaks.
    pub fn repeatable(&self, sql: &str, limit: Limit) -> Result<Rows> {
        match self.run(sql, None, limit) {
            Ok(Err(Failure::Broken(_))) => self.once(sql, limit),
            outcome => outcome.flatten().map_err(|failure| self.error(failure)),
        }
    }

    /// After the outer failure the statement has not run. If it goes unanswered, `undo` follows it.
    pub fn run(&self, sql: &str, undo: Option<&dyn Fn() -> String>, limit: Limit) -> Outcome<Outcome<Rows>> {
        let mut connection = self.connection(limit)?;
        let mut answer = self.outlast_conflicts(&mut connection, sql, limit);
        if answer.as_ref().is_err_and(|failure| {
            failure.refusal(classify) == Some(Refusal::Demoted) || failure.has_code(NO_SUCH_TABLE)
        }) {
            // A new connection finds the new primary, and makes the table.
            self.close_idle();
            connection = self.connect(limit)?;
            answer = self.outlast_conflicts(&mut connection, sql, limit);
        }
        if connection.is_idle() {
            self.idle.put(connection);
            return Ok(answer);
        }
        self.close_idle();
        if let (Some(undo), Err(failure)) = (undo, &answer) {
            if let Failure::Broken(_) = failure {
                let _ = self.run(&undo(), None, limit);
            } else {
                connection.post(undo());
                self.abandoned.put(connection);
            }
        }
        Ok(answer)
    }

    fn outlast_conflicts(&self, connection: &mut Connection, sql: &str, limit: Limit) -> Outcome<Rows> {
        let give_up = limit.within(self.server.settings.transport.timeout).cutoff;
        loop {
            match connection.ask(sql, limit) {
                Err(failure) if failure.has_code(CONFLICT) && give_up.left() > 10 * CONFLICT_PAUSE => {
                    crate::net::poll(&[], Instant::after(CONFLICT_PAUSE));
                }
                answer => return answer,
            }
        }
    }

    fn close_idle(&self) {
        while self.idle.take().is_some() {}
    }

    fn connection(&self, limit: Limit) -> Outcome<Connection> {
        while let Some(mut connection) = self.idle.take() {
            connection.catch_up();
            if connection.is_idle() {
                return Ok(connection);
            }
        }
        self.connect(limit)
    }

    fn connect(&self, limit: Limit) -> Outcome<Connection> {
        // A Galera node must have applied the others' writes before it judges a row.
        let setup = |flavor: &Flavor| if flavor.is_galera { ", wsrep_sync_wait = 7" } else { "" }.into();
        let (mut connection, flavor) = self.server.connect(limit, setup)?;
        if flavor.logs_statements {
            let cause = "a lock table needs binlog_format ROW or MIXED; its statements would stop a replica";
            return Err(Failure::Final(Error::Unsupported(format!("{}: {cause}", self.label))));
        }
        let keys = match connection.ask(self.sql.unique_keys(), limit) {
            Err(failure) if failure.has_code(NO_SUCH_TABLE) => {
                self.create_table(&mut connection, limit)?;
                connection.ask(self.sql.unique_keys(), limit)?
            }
            keys => keys?,
        };
        // Without it every insert would succeed; with a second unique key, the wrong ones would fail.
        if !matches!(&keys.rows[..], [key] if key.text(2) == Some("PRIMARY") && key.text(4) == Some("id")) {
            let cause = "this is not a lock table: its only unique key must be the primary key (id)";
            return Err(Failure::Final(Error::backend(&self.label, cause)));
        }
        Ok(connection)
    }

    fn create_table(&self, connection: &mut Connection, limit: Limit) -> Outcome<Rows> {
        self.outlast_conflicts(connection, &self.sql.create(), limit).map_err(|failure| match failure {
            Failure::Refused { .. } => {
                let cause = format!(
                    "cannot create the table (docs/backends/mysql.md has its DDL): {}",
                    failure.cause()
                );
                Failure::Final(Error::backend(&self.label, cause))
            }
            other => other,
        })
    }
}
