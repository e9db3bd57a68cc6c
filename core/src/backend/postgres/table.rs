//! The SQL of the lock table. Every value is a number or a hex literal, so none can become SQL. Each request
//! is one transaction and leaves nothing in the session, so a pooler may run it anywhere.

use super::errors::NO_SUCH_TABLE;
use super::queue::{AdvisoryQueue, wake_first};
use super::records::PostgresRecords;
use super::server::{CONFIRMED, Postgres};
use crate::backend::Expiry;
use crate::backend::sql::leased::{RowId, TableConnection, TableDialect, fence_id, rows_near};
use crate::backend::sql::records::RecordsDialect;
use crate::backend::sql::{Row, Rows, Settings, SqlConnection};
use crate::clock::{Deadline, Lease};
use crate::failure::{Cause, Failure, Outcome};
use crate::key::{Key, MARKER};
use crate::runtime::Task;
use crate::token::Token;

pub(super) const WRITING: &str = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED";
const READING: &str = "SET LOCAL bytea_output = hex";
/// A crash that undoes the release of such a lease costs no more than a killed holder does.
const ENDS_SOON: &str = "expires_at < clock_timestamp() + interval '30 s'";
/// `now()` stands still while a statement waits for a row.
pub(super) const LIVE: &str = "expires_at > clock_timestamp()";
/// A demoted server's rows prove nothing. It refuses changes by itself, and this fails a read there.
pub(super) const ON_PRIMARY: &str = "1 / (current_setting('transaction_read_only') = 'off')::int = 1";
const MICROS_LEFT: &str = "greatest(extract(epoch FROM expires_at - clock_timestamp()) * 1000000, 0)::int8";
const NEVER: &str = "timestamptz '9999-12-31 00:00:00+00'";
const COLUMNS: [(&str, &str); 6] = [
    ("id", "bytea"),
    ("name", "bytea"),
    ("token", "bytea"),
    ("hold", "bytea"),
    ("expires_at", "timestamptz"),
    ("counter", "int8"),
];

pub struct PostgresTable {
    pub server: Postgres,
    /// Quoted, with its schema.
    pub table: String,
}

impl PostgresTable {
    async fn connect_and_check(&self) -> Outcome<TableConnection> {
        let (connection, facts) = self.server.connect_to_primary().await?;
        let found = match self.describe(&connection).await? {
            Some(found) => found,
            None => {
                // Of several that create it at once, all but one fail.
                let created = connection.ask(self.create(), Deadline::NONE).await;
                let context = "cannot create the table (docs/backends/postgres.md has its DDL)";
                match self.describe(&connection).await? {
                    Some(found) => found,
                    None => created.map(|_| Row::default()).map_err(|failure| failure.within(context))?,
                }
            }
        };
        if found.number(1) != Some(COLUMNS.len()) {
            let cause =
                "this is not a lock table: it lacks the columns and types in docs/backends/postgres.md";
            return Err(Failure::new(Cause::Other, cause));
        }
        if found.flag(2) != Some(true) {
            let cause = "the table is unlogged, so a crash would empty it; use ALTER TABLE ... SET LOGGED";
            return Err(Failure::new(Cause::Unsupported, cause));
        }
        let table = found.number(0).filter(|_| facts.has_own_session());
        let queue = |table| AdvisoryQueue { table, allow_blocking: facts.allow_blocking("SET LOCAL") };
        Ok((connection, table.map(|table| Box::new(queue(table)) as _)))
    }

    /// Its object id, how many of our columns it has, and whether it is logged. A timestamp of lower
    /// precision does not count, as it would round the end of a lease down.
    async fn describe(&self, connection: &SqlConnection) -> Outcome<Option<Row>> {
        let columns = COLUMNS.map(|(name, kind)| format!("('{name}', '{kind}'::regtype)")).join(", ");
        let sql = format!(
            "SELECT oid::int4, (SELECT count(*) FROM pg_attribute WHERE attrelid = pg_class.oid \
             AND (attname, atttypid) IN ({columns}) AND atttypmod IN (-1, 6)), relpersistence = 'p' \
             FROM pg_class WHERE oid = to_regclass(convert_from({}, 'UTF8'))",
            literal(self.table.as_bytes())
        );
        Ok(connection.ask(sql, Deadline::NONE).await?.rows.pop())
    }

    fn create(&self) -> String {
        let columns = COLUMNS.map(|(name, kind)| format!("{name} {kind} NOT NULL")).join(", ");
        format!(
            "{WRITING}; {CONFIRMED}; CREATE TABLE IF NOT EXISTS {} ({columns}, PRIMARY KEY (id))",
            self.table
        )
    }
}

impl TableDialect for PostgresTable {
    fn settings(&self) -> &Settings {
        &self.server.settings
    }

    fn connect(&self) -> Task<'_, Outcome<TableConnection>> {
        Box::pin(self.connect_and_check())
    }

    fn is_missing_table(&self, failure: &Failure) -> bool {
        failure.has_code(NO_SUCH_TABLE)
    }

    fn noted(&self, rows: &Rows) -> u64 {
        rows.rows.last().and_then(|row| row.number(0)).unwrap_or(0)
    }

    /// Only `ON CONFLICT` decides. `NOT EXISTS` spares a busy attempt its lock on the row, which is a write.
    fn acquire(&self, row: &RowId, key: &Key, token: &Token, lease: Lease, only_if: Option<&str>) -> String {
        let (table, id) = (&self.table, literal(&row.id));
        format!(
            "{WRITING}; {CONFIRMED}; INSERT INTO {table} AS known (id, name, token, hold, expires_at, counter) \
             SELECT {id}, {}, {}, {}, {}, 0 WHERE {} AND NOT EXISTS (SELECT FROM {table} WHERE id = {id} AND {LIVE}) \
             ON CONFLICT (id) DO UPDATE SET token = excluded.token, hold = excluded.hold, \
             expires_at = excluded.expires_at WHERE NOT known.{LIVE}; \
             SELECT {MICROS_LEFT} FROM {table} WHERE id = {id}",
            literal(key.name()),
            literal(token.as_bytes()),
            literal(&row.hold),
            end(lease),
            only_if.unwrap_or("true"),
        )
    }

    /// The next grant's commit takes this one to the disk with it.
    fn release(&self, row: &RowId) -> String {
        format!(
            "{WRITING}; {CONFIRMED}; DELETE FROM {} WHERE {} RETURNING {}, \
             CASE WHEN {ENDS_SOON} THEN set_config('synchronous_commit', 'off', true) END",
            self.table,
            is_live(row),
            wake_first(&row.id)
        )
    }

    fn extend(&self, row: &RowId, expiry: Expiry) -> String {
        let end = match expiry {
            Expiry::AtLeast(lease) => format!("greatest(expires_at, {})", end(lease)),
            Expiry::Exactly(lease) => end(lease),
        };
        format!("{WRITING}; {CONFIRMED}; UPDATE {} SET expires_at = {end} WHERE {}", self.table, is_live(row))
    }

    fn renew(&self, batch: &[(RowId, Lease)]) -> String {
        let one = |(row, lease): &(RowId, Lease)| format!("({}, {})", pair(row), end(*lease));
        format!(
            "{WRITING}; {CONFIRMED}; UPDATE {} SET expires_at = greatest(expires_at, until) \
             FROM (VALUES {}) batch (its_id, its_hold, until) WHERE id = its_id AND hold = its_hold AND {LIVE}",
            self.table,
            batch.iter().map(one).collect::<Vec<_>>().join(",")
        )
    }

    fn survivors(&self, rows: &[RowId]) -> String {
        format!(
            "{READING}; SELECT hold FROM {} WHERE (id, hold) IN (VALUES {}) AND {LIVE} AND {ON_PRIMARY}",
            self.table,
            rows.iter().map(|row| format!("({})", pair(row))).collect::<Vec<_>>().join(",")
        )
    }

    fn holder(&self, key: &Key) -> String {
        let (table, id) = (&self.table, literal(&key.digest()));
        format!(
            "{READING}; SELECT token, {MICROS_LEFT}, hold FROM {table} WHERE id = {id} AND {LIVE} AND {ON_PRIMARY}"
        )
    }

    fn page(&self, after: &[u8], limit: usize) -> String {
        format!(
            "{READING}; SELECT id, name, token, {MICROS_LEFT} FROM {} WHERE id > {} ORDER BY id LIMIT {limit}",
            self.table,
            literal(after)
        )
    }

    fn unsafe_settings(&self) -> &'static [(&'static str, &'static str)] {
        &[
            ("SELECT current_setting('fsync') = 'off'", "it can forget locks in a crash; set fsync to on"),
            (
                "SELECT current_setting('full_page_writes') = 'off'",
                "a power cut can damage the lock table, unless the file system never tears a write, as with ZFS; \
                 set full_page_writes to on",
            ),
        ]
    }

    /// The first waiter learns of a lease that now ends sooner.
    fn take_over(&self, row: &RowId, token: &Token, successor: &Token, lease: Lease) -> String {
        format!(
            "{WRITING}; {CONFIRMED}; UPDATE {} SET token = {}, hold = {}, expires_at = {} \
             WHERE id = {} AND token = {} AND {LIVE} RETURNING {}",
            self.table,
            literal(successor.as_bytes()),
            literal(&row.hold),
            end(lease),
            literal(&row.id),
            literal(token.as_bytes()),
            wake_first(&row.id),
        )
    }

    fn force_unlock(&self, key: &Key) -> String {
        let (table, id) = (&self.table, key.digest());
        format!(
            "{WRITING}; {CONFIRMED}; DELETE FROM {table} WHERE id = {} AND {LIVE} RETURNING {}",
            literal(&id),
            wake_first(&id)
        )
    }

    fn next_fence(&self, key: &Key) -> String {
        format!(
            "{WRITING}; {CONFIRMED}; INSERT INTO {} AS known (id, name, token, hold, expires_at, counter) \
             VALUES ({}, {}, '{MARKER}fence', '', clock_timestamp() + interval '24 h', \
             extract(epoch FROM clock_timestamp()) * 1000000) \
             ON CONFLICT (id) DO UPDATE SET counter = greatest(known.counter + 1, excluded.counter), \
             expires_at = greatest(known.expires_at, excluded.expires_at) RETURNING counter",
            self.table,
            literal(&fence_id(key)),
            literal(key.name()),
        )
    }

    fn find_expired(&self, start: &[u8]) -> String {
        format!("{READING}; SELECT id FROM {} WHERE NOT {LIVE}", rows_near(&self.table, &literal(start)))
    }

    /// It waits for no row, and so is in no deadlock.
    fn prune(&self, ids: &[&[u8]]) -> String {
        let (table, ids) = (&self.table, ids.iter().map(|id| literal(id)).collect::<Vec<_>>().join(","));
        format!(
            "{WRITING}; {CONFIRMED}; DELETE FROM {table} WHERE NOT {LIVE} AND id = ANY (ARRAY(\
             SELECT id FROM {table} WHERE id IN ({ids}) AND NOT {LIVE} FOR UPDATE SKIP LOCKED))"
        )
    }

    fn records(&self) -> Box<dyn RecordsDialect> {
        Box::new(PostgresRecords::beside(&self.table))
    }

    fn is_held(&self, row: &RowId) -> String {
        format!("EXISTS (SELECT 1 FROM {} lease WHERE {} FOR SHARE)", self.table, is_live(row))
    }
}

fn is_live(row: &RowId) -> String {
    format!("id = {} AND hold = {} AND {LIVE}", literal(&row.id), literal(&row.hold))
}

fn pair(row: &RowId) -> String {
    format!("{}, {}", literal(&row.id), literal(&row.hold))
}

pub(super) fn end(lease: Lease) -> String {
    match lease.millis() {
        Some(millis) => format!("clock_timestamp() + {millis}::float8 * interval '1 ms'"),
        None => NEVER.into(),
    }
}

/// It means the same whatever `standard_conforming_strings` is.
pub(super) fn literal(bytes: &[u8]) -> String {
    format!(r"E'\\x{}'::bytea", hex::encode(bytes))
}
