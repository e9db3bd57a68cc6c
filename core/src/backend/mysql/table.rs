//! The SQL of the lock table. Every value is a number or a hex literal, so none can become SQL.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use futures_lite::future::zip;

use super::errors::NO_SUCH_TABLE;
use super::queue::NamedQueue;
use super::records::MysqlRecords;
use super::server::{Flavor, IS_WRITABLE, connect};
use crate::backend::Expiry;
use crate::backend::sql::leased::{Confirmation, RowId, TableConnection, TableDialect, fence_id, rows_near};
use crate::backend::sql::records::RecordsDialect;
use crate::backend::sql::{Row, Rows, Settings, SqlConnection};
use crate::clock::{Deadline, Lease};
use crate::failure::{Cause, Failure, Outcome};
use crate::key::{Key, MARKER};
use crate::runtime::Task;
use crate::token::Token;

pub(super) const LIVE: &str = "expires_at > UTC_TIMESTAMP(6)";
const MICROS_LEFT: &str = "TIMESTAMPDIFF(MICROSECOND, UTC_TIMESTAMP(6), expires_at)";
const NEVER: &str = "TIMESTAMP'9999-12-31 00:00:00'";
/// Another type can admit two holders: a `datetime` without a fraction ends a lease up to a second early.
const COLUMNS: [(&str, &str); 6] = [
    ("id", "binary(32)"),
    ("name", "varbinary(2048)"),
    ("token", "varbinary(1024)"),
    ("hold", "binary(16)"),
    ("expires_at", "datetime(6)"),
    ("counter", "bigint"),
];

pub struct MysqlTable {
    pub settings: Settings,
    /// Quoted.
    pub table: String,
    /// As of the latest login.
    pub is_semi_synchronous: AtomicBool,
}

impl MysqlTable {
    async fn connect_and_check(&self) -> Outcome<TableConnection> {
        // A Galera node must have applied the others' writes before it judges a row.
        let setup = |flavor: &Flavor| if flavor.is_galera { ", wsrep_sync_wait = 7" } else { "" };
        let (connection, flavor) = connect(&self.settings, setup).await?;
        if flavor.logs_statements {
            let cause = "a lock table needs binlog_format ROW or MIXED; its statements would stop a replica";
            return Err(Failure::new(Cause::Unsupported, cause));
        }
        self.is_semi_synchronous.store(flavor.is_semi_synchronous, Relaxed);
        match self.check_table(&connection).await {
            Err(failure) if self.is_missing_table(&failure) => {
                self.create_table(&connection).await?;
                self.check_table(&connection).await?;
            }
            checked => checked?,
        }
        let database = self.settings.database.as_deref().unwrap_or_default();
        let queue =
            NamedQueue { scope: format!("{database}\0{}", self.table), is_mariadb: flavor.is_mariadb };
        Ok((connection, (!flavor.is_galera && !flavor.is_vitess).then(|| Box::new(queue) as _)))
    }

    async fn check_table(&self, connection: &SqlConnection) -> Outcome<()> {
        let refuse =
            |fault: &str| Err(Failure::new(Cause::Other, format!("this is not a lock table: {fault}")));
        let keys = format!("SHOW KEYS FROM {} WHERE Non_unique = 0", self.table);
        let columns = format!("SHOW COLUMNS FROM {}", self.table);
        let (keys, columns) =
            zip(connection.ask(keys, Deadline::NONE), connection.ask(columns, Deadline::NONE)).await;
        let (keys, columns) = (keys?.rows, columns?.rows);
        // Without it every insert would succeed; with a second unique key, the wrong ones would fail.
        if !matches!(&keys[..], [key] if key.text(2) == Some("PRIMARY") && key.text(4) == Some("id")) {
            return refuse("its only unique key must be the primary key (id)");
        }
        for (name, kind) in COLUMNS {
            let fits = |column: &Row| {
                column.text(0) == Some(name) && column.text(1).is_some_and(|found| found.contains(kind))
            };
            if !columns.iter().any(fits) {
                return refuse(&format!("it needs the column {name} of type {kind}"));
            }
        }
        Ok(())
    }

    async fn create_table(&self, connection: &SqlConnection) -> Outcome<()> {
        // Whoever writes `database.table` wants to share locks with the users of other databases.
        let created = if self.table.contains('.') {
            Err(Failure::new(Cause::Other, "its name has a dot; name the database in the URL instead"))
        } else {
            let columns = COLUMNS.map(|(name, kind)| format!("{name} {kind} NOT NULL")).join(", ");
            let sql = format!(
                "CREATE TABLE IF NOT EXISTS {} ({columns}, PRIMARY KEY (id)) ENGINE = InnoDB",
                self.table
            );
            connection.ask(sql, Deadline::NONE).await.map(drop)
        };
        created
            .map_err(|failure| failure.within("cannot create the table (docs/backends/mysql.md has its DDL)"))
    }
}

impl TableDialect for MysqlTable {
    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn connect(&self) -> Task<'_, Outcome<TableConnection>> {
        Box::pin(self.connect_and_check())
    }

    fn is_missing_table(&self, failure: &Failure) -> bool {
        failure.has_code(NO_SUCH_TABLE)
    }

    fn confirmation(&self) -> Option<Confirmation> {
        self.is_semi_synchronous
            .load(Relaxed)
            .then_some(("SHOW GLOBAL STATUS LIKE 'Rpl_semi_sync_%'", refuse_fallback))
    }

    fn noted(&self, rows: &Rows) -> u64 {
        rows.noted
    }

    /// `expires_at` is assigned last, since the others depend on it. A demoted server gets a NULL, which it refuses
    /// even to a user who may write there.
    fn acquire(&self, row: &RowId, key: &Key, token: &Token, lease: Lease, only_if: Option<&str>) -> String {
        let (id, hold, token, end) =
            (literal(&row.id), literal(&row.hold), literal(token.as_bytes()), end(lease));
        let values =
            format!("{id}, {}, {token}, {hold}, {end}, IF({IS_WRITABLE}, 0, NULL)", literal(key.name()));
        let source = match only_if {
            Some(condition) => format!("SELECT {values} FROM DUAL WHERE {condition}"),
            None => format!("VALUES ({values})"),
        };
        format!(
            "INSERT INTO {} (id, name, token, hold, expires_at, counter) {source} ON DUPLICATE KEY UPDATE \
             counter = IF({LIVE}, counter + 0 * LAST_INSERT_ID({MICROS_LEFT}), 0), \
             token = IF({LIVE}, token, {token}), hold = IF({LIVE}, hold, {hold}), \
             expires_at = IF({LIVE}, expires_at, {end})",
            self.table,
        )
    }

    fn release(&self, row: &RowId) -> String {
        format!("DELETE FROM {} WHERE {}", self.table, is_live(row))
    }

    /// The counter makes the row change, and so count, even if its expiry stays.
    fn extend(&self, row: &RowId, expiry: Expiry) -> String {
        let end = match expiry {
            Expiry::AtLeast(lease) => format!("GREATEST(expires_at, {})", end(lease)),
            Expiry::Exactly(lease) => end(lease),
        };
        format!("UPDATE {} SET counter = counter + 1, expires_at = {end} WHERE {}", self.table, is_live(row))
    }

    fn renew(&self, batch: &[(RowId, Lease)]) -> String {
        let usual = batch.first().map_or(Lease::Endless, |(_, lease)| *lease);
        let others = batch.iter().filter(|(_, lease)| *lease != usual);
        let cases: String =
            others.map(|(row, lease)| format!("WHEN {} THEN {} ", literal(&row.hold), end(*lease))).collect();
        let end =
            if cases.is_empty() { end(usual) } else { format!("CASE hold {cases}ELSE {} END", end(usual)) };
        format!(
            "UPDATE {} FORCE INDEX (PRIMARY) SET counter = counter + 1, expires_at = GREATEST(expires_at, {end}) \
             WHERE {}",
            self.table,
            are_live(batch.iter().map(|(row, _)| row))
        )
    }

    fn survivors(&self, rows: &[RowId]) -> String {
        format!("SELECT hold FROM {} WHERE {}", self.table, are_live(rows.iter()))
    }

    fn holder(&self, key: &Key) -> String {
        let (id, live) = (literal(&key.digest()), live_on_primary());
        format!("SELECT token, {MICROS_LEFT}, hold FROM {} WHERE id = {id} AND {live}", self.table)
    }

    fn page(&self, after: &[u8], limit: usize) -> String {
        let (table, after) = (&self.table, literal(after));
        format!(
            "SELECT id, name, token, {MICROS_LEFT} FROM {table} WHERE id > {after} ORDER BY id LIMIT {limit}"
        )
    }

    fn unsafe_settings(&self) -> &'static [(&'static str, &'static str)] {
        &[(
            "SELECT @@innodb_flush_log_at_trx_commit IN (0, 2)",
            "it can forget locks in a crash; set innodb_flush_log_at_trx_commit to 1",
        )]
    }

    fn take_over(&self, row: &RowId, token: &Token, successor: &Token, lease: Lease) -> String {
        format!(
            "UPDATE {} SET token = {}, hold = {}, expires_at = {} WHERE id = {} AND token = {} AND {}",
            self.table,
            literal(successor.as_bytes()),
            literal(&row.hold),
            end(lease),
            literal(&row.id),
            literal(token.as_bytes()),
            live_on_primary(),
        )
    }

    fn force_unlock(&self, key: &Key) -> String {
        format!("DELETE FROM {} WHERE id = {} AND {}", self.table, literal(&key.digest()), live_on_primary())
    }

    fn next_fence(&self, key: &Key) -> String {
        let now = "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))";
        let end = "UTC_TIMESTAMP(6) + INTERVAL 1 DAY";
        format!(
            "INSERT INTO {} (id, name, token, hold, expires_at, counter) \
             VALUES ({}, {}, '{MARKER}fence', '', {end}, IF({IS_WRITABLE}, LAST_INSERT_ID({now}), NULL)) \
             ON DUPLICATE KEY UPDATE \
             counter = LAST_INSERT_ID(GREATEST(counter + 1, {now})), expires_at = GREATEST(expires_at, {end})",
            self.table,
            literal(&fence_id(key)),
            literal(key.name()),
        )
    }

    fn find_expired(&self, start: &[u8]) -> String {
        format!("SELECT id FROM {} WHERE NOT ({LIVE})", rows_near(&self.table, &literal(start)))
    }

    /// Only this form of `DELETE` takes an index hint, without which it could lock every row.
    fn prune(&self, ids: &[&[u8]]) -> String {
        let table = &self.table;
        format!(
            "DELETE {table} FROM {table} FORCE INDEX (PRIMARY) WHERE id IN ({}) AND NOT ({LIVE})",
            list(ids.iter().copied())
        )
    }

    fn records(&self) -> Box<dyn RecordsDialect> {
        Box::new(MysqlRecords { scope: self.table.clone() })
    }

    fn is_held(&self, row: &RowId) -> String {
        format!("EXISTS (SELECT 1 FROM {} lease WHERE {} LOCK IN SHARE MODE)", self.table, is_live(row))
    }
}

/// A semi-synchronous server that has waited too long for its replica goes on without it. One that no replica
/// has ever answered, such as the only replica after its promotion, has none that could take its place.
fn refuse_fallback(status: Rows) -> Outcome<()> {
    let has_fallen_back = |role| {
        let value = |name| {
            let name = format!("Rpl_semi_sync_{role}_{name}");
            status.rows.iter().find(|row| row.text(0) == Some(&name))?.text(1)
        };
        value("status") == Some("OFF") && value("yes_tx").is_some_and(|count| count != "0")
    };
    if !["master", "source"].into_iter().any(has_fallen_back) {
        return Ok(());
    }
    let cause = "no replica has confirmed the change, so a failover could undo it; \
                 bring a replica back, or turn semi-synchronous replication off";
    Err(Failure::new(Cause::Unconfirmed, cause))
}

fn is_live(row: &RowId) -> String {
    format!("id = {} AND hold = {} AND {}", literal(&row.id), literal(&row.hold), live_on_primary())
}

fn are_live<'a>(rows: impl Iterator<Item = &'a RowId> + Clone) -> String {
    let (ids, holds) = (list(rows.clone().map(|row| &row.id[..])), list(rows.map(|row| &row.hold[..])));
    format!("id IN ({ids}) AND hold IN ({holds}) AND {}", live_on_primary())
}

/// A demoted server's rows prove nothing, yet an administrator can still renew them. There the sum overflows,
/// which fails the statement.
pub(super) fn live_on_primary() -> String {
    format!("{LIVE} AND ~0 + (NOT {IS_WRITABLE}) > 0")
}

pub(super) fn end(lease: Lease) -> String {
    match lease.millis() {
        Some(millis) => format!("UTC_TIMESTAMP(6) + INTERVAL {millis}000 MICROSECOND"),
        None => NEVER.into(),
    }
}

pub(super) fn literal(bytes: &[u8]) -> String {
    format!("x'{}'", hex::encode(bytes))
}

fn list<'a>(values: impl Iterator<Item = &'a [u8]>) -> String {
    values.map(literal).collect::<Vec<_>>().join(",")
}
