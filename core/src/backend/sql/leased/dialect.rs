//! What differs between the databases that can keep a lock table.

use std::fmt::Display;
use std::time::Duration;

use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::backend::Expiry;
use crate::backend::sql::codec::{Rows, SqlConnection};
use crate::backend::sql::records::RecordsDialect;
use crate::backend::sql::url::Settings;
use crate::clock::Lease;
use crate::failure::{Failure, Outcome};
use crate::key::{Key, MARKER};
use crate::runtime::Task;
use crate::token::Token;

/// The server ends a queued session that is idle for this long, so a stopped waiter loses its turn.
pub const QUEUED_SILENCE: Duration = Duration::from_secs(2);
/// A row that ends later than this from now stands for an endless lease.
const CENTURY: Duration = Duration::from_secs(100 * 365 * 86_400);
/// Rows that one pruning looks at, on each side of a random id.
const PRUNE_WINDOW: usize = 200;

/// One hold's row. `hold` is new for each, so a late statement cannot touch a successor with the same token.
#[derive(Clone, Copy)]
pub struct RowId {
    pub id: [u8; 32],
    pub hold: [u8; 16],
}

impl RowId {
    pub fn new(key: &Key) -> Self {
        Self { id: key.digest(), hold: Uuid::new_v4().into_bytes() }
    }
}

/// A fence has a row of its own, which outlives the lock's by a day.
pub fn fence_id(key: &Key) -> [u8; 32] {
    Sha256::new().chain_update(key.name()).chain_update(MARKER).chain_update("fence").finalize().into()
}

/// A table `near`, with `id` and `expires_at` of the rows on both sides of the literal `start`.
pub fn rows_near(table: impl Display, start: &str) -> String {
    let side = |comparison, order| {
        format!(
            "(SELECT id, expires_at FROM {table} WHERE id {comparison} {start} \
             ORDER BY id {order} LIMIT {PRUNE_WINDOW})"
        )
    };
    format!("({} UNION ALL {}) near", side(">=", "ASC"), side("<", "DESC"))
}

pub(super) fn lease_left(micros: u64) -> Option<Duration> {
    Some(Duration::from_micros(micros)).filter(|left| *left < CENTURY)
}

/// A connection, and its statements for the queue if it can join one.
pub type TableConnection = (SqlConnection, Option<Box<dyn QueueDialect>>);

/// A statement, and the function that fails if its answer shows that a failover could undo the last change.
pub type Confirmation = (&'static str, fn(Rows) -> Outcome<()>);

/// The statements. One that changes rows succeeds only on a live row, and only on the primary.
pub trait TableDialect: Send + Sync + 'static {
    fn settings(&self) -> &Settings;

    /// A connection to a server that is fit for locks, and has the table.
    fn connect(&self) -> Task<'_, Outcome<TableConnection>>;

    fn is_missing_table(&self, failure: &Failure) -> bool;

    /// For a server that answers a change before its replicas have it: a statement to run after the change.
    fn confirmation(&self) -> Option<Confirmation> {
        None
    }

    /// The number that a statement has left for us beside its changes; below, it "notes" that number.
    fn noted(&self, rows: &Rows) -> u64;

    /// Changes no row if the lock is busy, and then notes the microseconds that it has left. Nor does it
    /// if the condition `only_if` is false.
    fn acquire(&self, row: &RowId, key: &Key, token: &Token, lease: Lease, only_if: Option<&str>) -> String;

    fn release(&self, row: &RowId) -> String;

    /// Counts the row as changed even if its expiry stays.
    fn extend(&self, row: &RowId, expiry: Expiry) -> String;

    /// Like `extend` with [`Expiry::AtLeast`], for many rows.
    fn renew(&self, batch: &[(RowId, Lease)]) -> String;

    /// Selects `hold` of those that are live.
    fn survivors(&self, rows: &[RowId]) -> String;

    /// Selects the token, the microseconds left and `hold`.
    fn holder(&self, key: &Key) -> String;

    /// Selects the id, the name, the token and the microseconds left of the rows after an id, in its order.
    fn page(&self, after: &[u8], limit: usize) -> String;

    /// Each statement selects one flag, and where that is true, its warning applies.
    fn unsafe_settings(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    fn take_over(&self, row: &RowId, token: &Token, successor: &Token, lease: Lease) -> String;

    fn force_unlock(&self, key: &Key) -> String;

    /// Notes the next fence.
    fn next_fence(&self, key: &Key) -> String;

    /// Selects the ids of expired rows near `start`. Ids are hashes, so the primary key is a fair sample.
    fn find_expired(&self, start: &[u8]) -> String;

    /// Deletes those of the rows that are still expired.
    fn prune(&self, ids: &[&[u8]]) -> String;

    fn records(&self) -> Box<dyn RecordsDialect>;

    /// A condition: the row is live, and stays this hold's until the statement has ended.
    fn is_held(&self, row: &RowId) -> String;
}

/// The statements of one session for the queue of a row.
pub trait QueueDialect: Send + Sync {
    /// A condition: nobody is in the queue.
    fn is_empty(&self, row: &RowId) -> String;

    /// Sets [`QUEUED_SILENCE`]. It goes before `join`, unless that sets it.
    fn prepare(&self) -> Option<String> {
        None
    }

    /// Blocks, and selects yes if this session has become the first.
    fn join(&self, row: &RowId, longest: Duration) -> String;

    /// Undoes `prepare` and `join`, however they ended.
    fn leave(&self, row: &RowId) -> String;

    /// Where the first waiter hears of a release, if the server can tell it.
    fn channel(&self, _row: &RowId) -> Option<String> {
        None
    }
}
