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

use std::sync::Arc;

use crate::error::{Error, Result};

/// Takes the directory or the servers, and the table. It does no I/O.
type Open = fn(&[&[u8]], Option<&[u8]>) -> Result<Arc<dyn Backend>>;

/// Positions are stored, so a new backend goes last.
const BACKENDS: [(Kind, Open); 10] = [
    (&local::FILE, local::open_files),
    (&local::MEMORY, local::open_memory),
    (&memcached::MEMCACHED, |servers, _| {
        memcached::open(servers).map_err(|why| Error::invalid("server", why))
    }),
    (&redis::REDIS, |server, _| redis::open(server).map_err(|why| Error::invalid("server", why))),
    (&redis::REDLOCK, |servers, _| {
        redis::open_redlock(servers).map_err(|why| Error::invalid("servers", why))
    }),
    (&mysql::NAMED, mysql::open),
    (&mysql::TABLE, mysql::open),
    (&postgres::ADVISORY, postgres::open),
    (&postgres::TABLE, postgres::open),
    (&etcd::ETCD, |servers, _| etcd::open(servers).map_err(|why| Error::invalid("server", why))),
];

pub const ALL: [Kind; BACKENDS.len()] = {
    let (mut all, mut code) = ([BACKENDS[0].0; BACKENDS.len()], 0);
    while code < all.len() {
        all[code] = BACKENDS[code].0;
        assert!(all[code].code == code);
        code += 1;
    }
    all
};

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
