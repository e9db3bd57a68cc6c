//! The records of `once()`, as rows of one table. It is made by the first write.
//!
//! A write checks the hold and the row's version in one statement. A later holder raises that version before it runs
//! anything, so it either sees this write or makes it fail.

use std::time::Duration;

use sha2::{Digest, Sha256};

use super::codec::Rows;
use crate::backend::{FoundRecord, NewRecord};
use crate::clock::Deadline;
use crate::failure::Outcome;
use crate::key::Key;
use crate::sys::random_id;

pub const RECORDS_TABLE: &str = "distlock_results";
/// One write in this many removes up to [`PRUNED_AT_ONCE`] expired rows.
const PRUNE_ONE_IN: u8 = 8;
pub const PRUNED_AT_ONCE: usize = 1000;
const PRUNE_TIME: Duration = Duration::from_millis(250);

/// The statements for that table.
pub trait RecordsDialect: Send + Sync {
    /// The lock table, or nothing for session locks. Locks that do not exclude each other share no record.
    fn scope(&self) -> &str;

    /// The server's code for a table that does not exist.
    fn missing_table(&self) -> &'static str;

    fn create(&self) -> String;

    /// Selects the record if it is live.
    fn select(&self, id: &[u8]) -> String;

    fn decode(&self, selected: Vec<u8>) -> Vec<u8> {
        selected
    }

    /// Changes no row unless the condition `is_held` is true, and the row is expired or of a lower version.
    fn write(&self, id: &[u8], key: &Key, record: NewRecord, is_held: &str) -> String;

    fn prune(&self) -> String;
}

fn id(sql: &dyn RecordsDialect, key: &Key) -> [u8; 32] {
    Sha256::new().chain_update(sql.scope()).chain_update([0]).chain_update(key.name()).finalize().into()
}

pub async fn read<F: Future<Output = Outcome<Rows>>>(
    sql: &dyn RecordsDialect,
    key: &Key,
    ask: impl FnOnce(String) -> F,
) -> Outcome<Option<FoundRecord>> {
    match ask(sql.select(&id(sql, key))).await {
        Err(failure) if failure.has_code(sql.missing_table()) => Ok(None),
        found => Ok(found?
            .rows
            .pop()
            .and_then(|mut row| row.0.pop()?)
            .map(|it| FoundRecord::settled(sql.decode(it)))),
    }
}

pub async fn write<F: Future<Output = Outcome<Rows>>>(
    sql: &dyn RecordsDialect,
    key: &Key,
    record: NewRecord<'_>,
    is_held: &str,
    ask: impl Fn(String, Deadline) -> F,
) -> Outcome<bool> {
    let write = || ask(sql.write(&id(sql, key), key, record, is_held), Deadline::NONE);
    let written = match write().await {
        Err(failure) if failure.has_code(sql.missing_table()) => {
            // Of several that create it at once, all but one may fail.
            let created = ask(sql.create(), Deadline::NONE).await;
            write().await.map_err(|failure| match created {
                Err(cause) if failure.has_code(sql.missing_table()) => cause.within(format_args!(
                    "cannot create the table {RECORDS_TABLE} (docs/backends/ has its DDL)"
                )),
                _ => failure,
            })
        }
        written => written,
    }?;
    if random_id().as_bytes()[15].is_multiple_of(PRUNE_ONE_IN) {
        // A pruning that fails is made up for by the next.
        let _ = ask(sql.prune(), Deadline::after(PRUNE_TIME)).await;
    }
    Ok(written.changed > 0)
}
