//! The table of one directory as a backend.

use std::sync::Arc;

use super::contender;
use super::current::MemoryBackend;
use super::name::Name;
use crate::backend::local::directory::Directory;
use crate::backend::local::files::FILE;
use crate::backend::{Answer, Backend, Contender, Declaration, Grant, Holder, Kind, Lifetime};
use crate::error::Result;
use crate::key::Key;
use crate::runtime::Eventual;

pub const MEMORY: Declaration = Declaration {
    code: 1,
    name: "memory",
    schemes: &["memory"],
    open: |path, _| Ok(Arc::new(MemoryBackend::new(Directory::new(path[0])?))),
    ..FILE
};

impl MemoryBackend {
    fn inspect(&self, key: &Key) -> Result<Option<Holder>> {
        let Some(table) = self.attach_existing().map_err(|cause| self.directory.error(cause))? else {
            return Ok(None);
        };
        let record = table.slots().holder(&Name::of(key)).map_err(|fault| table.error(fault))?;
        Ok(record.map(|record| Holder { pid: Some(record.pid), ..Holder::default() }))
    }
}

impl Backend for MemoryBackend {
    fn kind(&self) -> Kind {
        &MEMORY
    }

    fn lifetime(&self) -> Lifetime {
        Lifetime::Process
    }

    fn address(&self) -> &str {
        self.directory.address()
    }

    fn warnings(&self) -> Eventual<'_, Vec<String>> {
        Eventual::now(self.directory.warnings())
    }

    fn contend(self: Arc<Self>) -> Box<dyn Contender<Box<dyn Grant>>> {
        Box::new(contender::MemoryContender::new(self))
    }

    fn holder<'a>(&'a self, key: &'a Key) -> Answer<'a, Option<Holder>> {
        Eventual::now(self.inspect(key))
    }
}
