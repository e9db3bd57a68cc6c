//! The queue of a row in the lock table: a named lock.

use std::time::Duration;

use sha2::{Digest, Sha256};

use super::advisory::wait_for_lock;
use crate::backend::sql::SILENCE;
use crate::backend::sql::leased::{QUEUED_SILENCE, QueueDialect, RowId};

/// With the prefix, in hex, this many fill 63 of the 64 characters that MySQL allows.
const NAME_BYTES: usize = 24;

pub struct NamedQueue {
    /// The database and the table, since names are server-wide.
    pub scope: String,
    pub is_mariadb: bool,
}

impl NamedQueue {
    fn name(&self, row: &RowId) -> String {
        let digest = Sha256::new().chain_update(&self.scope).chain_update(row.id).finalize();
        format!("distlock.queue.{}", hex::encode(&digest[..NAME_BYTES]))
    }
}

impl QueueDialect for NamedQueue {
    fn is_empty(&self, row: &RowId) -> String {
        format!("IS_FREE_LOCK('{}')", self.name(row))
    }

    fn prepare(&self) -> Option<String> {
        Some(format!("SET wait_timeout = {}", QUEUED_SILENCE.as_secs()))
    }

    fn join(&self, row: &RowId, longest: Duration) -> String {
        wait_for_lock(&self.name(row), longest, self.is_mariadb)
    }

    fn leave(&self, row: &RowId) -> String {
        format!("SET wait_timeout = {} + 0 * ISNULL(RELEASE_LOCK('{}'))", SILENCE.as_secs(), self.name(row))
    }
}
