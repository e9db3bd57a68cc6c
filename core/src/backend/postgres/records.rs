//! The SQL of the table of results.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::errors::NO_SUCH_TABLE;
use super::server::CONFIRMED;
use super::table::{LIVE, ON_PRIMARY, WRITING, end, literal};
use crate::backend::sql::records::{PRUNED_AT_ONCE, RECORDS_TABLE, RecordsDialect};
use crate::backend::{MAX_RECORD_BYTES, NewRecord};
use crate::key::Key;

pub struct PostgresRecords {
    /// Quoted, with its schema.
    table: String,
    scope: String,
}

impl PostgresRecords {
    pub fn of_sessions(schema: Option<&str>) -> Self {
        let schema = schema.unwrap_or("public").replace('"', r#""""#);
        Self { table: format!(r#""{schema}".{RECORDS_TABLE}"#), scope: String::new() }
    }

    /// `table` is quoted, and has a schema but no quotation mark in either name.
    pub fn beside(table: &str) -> Self {
        Self { scope: table.into(), ..Self::of_sessions(table.split('"').nth(1)) }
    }
}

impl RecordsDialect for PostgresRecords {
    fn scope(&self) -> &str {
        &self.scope
    }

    fn missing_table(&self) -> &'static str {
        NO_SUCH_TABLE
    }

    fn create(&self) -> String {
        format!(
            "{WRITING}; {CONFIRMED}; CREATE TABLE {0} (id bytea PRIMARY KEY, name bytea NOT NULL, \
             version int8 NOT NULL, record bytea NOT NULL, expires_at timestamptz NOT NULL); \
             CREATE INDEX ON {0} (expires_at)",
            self.table
        )
    }

    /// In hex, the largest would not fit in a reply.
    fn select(&self, id: &[u8]) -> String {
        format!(
            "SELECT encode(substr(record, 1, {MAX_RECORD_BYTES}), 'base64') FROM {} \
             WHERE id = {} AND {LIVE} AND {ON_PRIMARY}",
            self.table,
            literal(id)
        )
    }

    fn decode(&self, mut selected: Vec<u8>) -> Vec<u8> {
        selected.retain(|byte| *byte != b'\n');
        BASE64_STANDARD.decode(selected).unwrap_or_default()
    }

    fn write(&self, id: &[u8], key: &Key, record: NewRecord, is_held: &str) -> String {
        let (table, id, version) = (&self.table, literal(id), record.version());
        if record.is_blank {
            return format!(
                "{WRITING}; {CONFIRMED}; DELETE FROM {table} WHERE id = {id} AND {is_held} \
                 AND (version < {version} OR substr(record, 1, 22) <> convert_to('once1 ' || version, 'UTF8'))"
            );
        }
        format!(
            "{WRITING}; {CONFIRMED}; INSERT INTO {table} AS known (id, name, version, record, expires_at) \
             SELECT {id}, {}, {version}, {}, {} WHERE {is_held} ON CONFLICT (id) DO UPDATE \
             SET version = excluded.version, record = excluded.record, expires_at = excluded.expires_at \
             WHERE known.version < {version} OR NOT known.{LIVE}",
            literal(key.name()),
            literal(record.bytes),
            end(record.life),
        )
    }

    /// It waits for no row, and so is in no deadlock. Only `now()` lets it use the index.
    fn prune(&self) -> String {
        format!(
            "{WRITING}; SET LOCAL synchronous_commit = off; DELETE FROM {0} WHERE id = ANY (ARRAY(\
             SELECT id FROM {0} WHERE expires_at <= now() LIMIT {PRUNED_AT_ONCE} FOR UPDATE SKIP LOCKED))",
            self.table
        )
    }
}
