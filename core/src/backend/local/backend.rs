//! One directory as a backend, with either files or the table.

use std::sync::Arc;

use super::directory::LockDirectory;
use super::files::FileContender;
use super::memory::{CurrentTable, MemoryContender};
use super::{inspection, records, warnings};
use crate::backend::{Answer, Backend, Contender, FoundRecord, Grant, Holder, Kind, Lifetime, RecordQuery};
use crate::key::Key;
use crate::runtime::Eventual;

pub struct LocalBackend {
    pub kind: Kind,
    pub directory: Arc<LockDirectory>,
    /// `None` for a file for each key.
    pub table: Option<Arc<CurrentTable>>,
}

impl Backend for LocalBackend {
    fn kind(&self) -> Kind {
        self.kind
    }

    fn lifetime(&self) -> Lifetime {
        Lifetime::Process
    }

    fn address(&self) -> &str {
        self.directory.address()
    }

    fn warnings(&self) -> Eventual<'_, Vec<String>> {
        Eventual::now(warnings::about(&self.directory))
    }

    fn contend(self: Arc<Self>) -> Box<dyn Contender<Box<dyn Grant>>> {
        match &self.table {
            Some(table) => Box::new(MemoryContender::new(table.clone())),
            None => Box::new(FileContender::new(self.directory.clone())),
        }
    }

    fn holder<'a>(&'a self, key: &'a Key) -> Answer<'a, Option<Holder>> {
        let holder = match &self.table {
            Some(table) => inspection::holder_in_table(table, key),
            None => inspection::holder_of_file(&self.directory, key),
        };
        Eventual::now(holder.map_err(|cause| self.directory.error(cause)))
    }

    fn read_record<'a>(&'a self, query: RecordQuery<'a>) -> Answer<'a, Option<FoundRecord>> {
        let read = records::read(&self.directory, query.key).map_err(|cause| self.directory.error(cause));
        Eventual::now(read.map(|found| found.map(FoundRecord::settled)))
    }
}
