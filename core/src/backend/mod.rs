//! One module for each place that can keep a lock, and the list of them.

mod contention;
mod contract;
mod declaration;
pub mod etcd;
mod holder;
mod listing;
pub mod local;
pub mod memcached;
pub mod mysql;
mod node;
mod note;
pub mod postgres;
mod quorum;
mod record;
pub mod redis;
mod sql;
mod target;
mod warnings;

pub use contention::Contention;
pub use contract::*;
pub use declaration::{Declaration, Feature, Kind, Location};
pub use holder::Holder;
pub use listing::{Page, Pattern};
pub use note::Note;
pub use record::{FoundRecord, MAX_RECORD_BYTES, NewRecord, RECORD_TAG, RecordQuery, record_version};
pub use target::Target;
pub use warnings::Warnings;

use crate::error::{Error, Result};

/// Positions are stored, so a new backend goes last.
pub const ALL: [Kind; 10] = [
    &local::FILE,
    &local::MEMORY,
    &memcached::MEMCACHED,
    &redis::REDIS,
    &redis::REDLOCK,
    &mysql::NAMED,
    &mysql::TABLE,
    &postgres::ADVISORY,
    &postgres::TABLE,
    &etcd::ETCD,
];

impl Declaration {
    pub fn require(&self, feature: Feature, what: &str) -> Result<()> {
        if self.supports(feature) { Ok(()) } else { Err(self.refusal(feature, what)) }
    }

    pub fn cannot_list(&self) -> Error {
        let (title, without) = (self.title, "keeps no list of its locks");
        Error::Unsupported(format!(
            "{title} {without}; activity() and `distlock top` show those of this machine"
        ))
    }

    pub fn refusal(&self, feature: Feature, what: &str) -> Error {
        let mut able: Vec<_> =
            ALL.iter().filter(|kind| kind.supports(feature)).map(|kind| kind.title).collect();
        able.dedup();
        Error::Unsupported(format!("{} does not support {what}; these do: {}", self.title, able.join(", ")))
    }
}

#[test]
fn codes_are_positions() {
    assert!(ALL.iter().map(|kind| kind.code).eq(0..ALL.len()));
}
