//! One table in shared memory for all keys.

mod attachment;
mod contender;
mod grant;
mod layout;
mod name;
mod protocol;
mod slots;
#[cfg(test)]
mod steps;
#[cfg(test)]
mod tests;
mod waiter;

use std::io;
use std::sync::Arc;

use parking_lot::Mutex;

use self::attachment::Attachment;
use self::name::Name;
use super::directory::Directory;
use crate::backend::local::MEMORY;
use crate::backend::{Answer, Backend, Contender, Grant, Holder, Kind, Lifetime};
use crate::error::Result;
use crate::key::Key;
use crate::runtime::Eventual;
use crate::sys::PerProcess;

pub struct Table {
    directory: Arc<Directory>,
    current: PerProcess<Mutex<Option<Arc<Attachment>>>>,
}

impl Table {
    pub fn new(directory: Directory) -> Self {
        Self { directory: Arc::new(directory), current: PerProcess::new() }
    }

    /// It may have been deleted since its last check.
    fn attach(&self) -> io::Result<Arc<Attachment>> {
        let mut current = self.current.get().lock();
        match &*current {
            Some(attachment) => Ok(attachment.clone()),
            None => Ok(current.insert(Arc::new(Attachment::open(&self.directory)?)).clone()),
        }
    }

    /// Holds keep the old attachment, and with it their keys, until they end.
    fn detach(&self) {
        self.current.get().lock().take();
    }

    /// Makes no table just to find it empty.
    fn attach_existing(&self) -> io::Result<Option<Arc<Attachment>>> {
        let mut current = self.current.get().lock();
        if !current.as_ref().map_or(Ok(false), |attachment| attachment.is_in_place())? {
            *current = Attachment::open_existing(&self.directory)?.map(Arc::new);
        }
        Ok(current.clone())
    }

    fn inspect(&self, key: &Key) -> Result<Option<Holder>> {
        let Some(table) = self.attach_existing().map_err(|cause| self.directory.error(cause))? else {
            return Ok(None);
        };
        let record = table.slots().holder(&Name::of(key)).map_err(|fault| table.error(fault))?;
        Ok(record.map(|record| Holder { pid: Some(record.pid), ..Holder::default() }))
    }
}

impl Backend for Table {
    fn kind(&self) -> Kind {
        &MEMORY
    }

    fn lifetime(&self) -> Lifetime {
        Lifetime::Process
    }

    fn address(&self) -> &str {
        self.directory.address()
    }

    fn contend(self: Arc<Self>) -> Box<dyn Contender<Box<dyn Grant>>> {
        Box::new(contender::TableContender::new(self))
    }

    fn holder<'a>(&'a self, key: &'a Key) -> Answer<'a, Option<Holder>> {
        Eventual::now(self.inspect(key))
    }
}
