//! The SQL of the table of results.

use super::errors::NO_SUCH_TABLE;
use super::table::{LIVE, end, literal, live_on_primary};
use crate::backend::sql::records::{PRUNED_AT_ONCE, RECORDS_TABLE, RecordsDialect};
use crate::backend::{MAX_RECORD_BYTES, NewRecord};
use crate::key::Key;

pub struct MysqlRecords {
    pub scope: String,
}

impl RecordsDialect for MysqlRecords {
    fn scope(&self) -> &str {
        &self.scope
    }

    fn missing_table(&self) -> &'static str {
        NO_SUCH_TABLE
    }

    fn create(&self) -> String {
        format!(
            "CREATE TABLE IF NOT EXISTS {RECORDS_TABLE} (id binary(32) NOT NULL, name varbinary(2048) NOT NULL, \
             version bigint NOT NULL, record mediumblob NOT NULL, expires_at datetime(6) NOT NULL, \
             PRIMARY KEY (id), KEY (expires_at)) ENGINE = InnoDB"
        )
    }

    fn select(&self, id: &[u8]) -> String {
        let (id, live) = (literal(id), live_on_primary());
        format!("SELECT LEFT(record, {MAX_RECORD_BYTES}) FROM {RECORDS_TABLE} WHERE id = {id} AND {live}")
    }

    /// Each assignment sees those before it. So the first decides, and leaves a version of 0 for the others to see.
    fn write(&self, id: &[u8], key: &Key, record: NewRecord, is_held: &str) -> String {
        let (id, version, end) = (literal(id), record.version(), end(record.life));
        if record.is_blank {
            return format!(
                "DELETE FROM {RECORDS_TABLE} WHERE id = {id} AND {is_held} \
                 AND (version < {version} OR LEFT(record, 22) <> CONCAT('once1 ', version))"
            );
        }
        format!(
            "INSERT INTO {RECORDS_TABLE} (id, name, version, record, expires_at) \
             SELECT {id}, {}, {version}, {}, {end} FROM DUAL WHERE {is_held} ON DUPLICATE KEY UPDATE \
             version = IF({LIVE} AND version >= {version}, version, 0), \
             record = IF(version = 0, VALUES(record), record), expires_at = IF(version = 0, {end}, expires_at), \
             version = IF(version = 0, {version}, version)",
            literal(key.name()),
            literal(record.bytes),
        )
    }

    fn prune(&self) -> String {
        format!(
            "DELETE FROM {RECORDS_TABLE} WHERE expires_at <= UTC_TIMESTAMP(6) ORDER BY expires_at LIMIT {PRUNED_AT_ONCE}"
        )
    }
}
