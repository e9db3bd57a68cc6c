//! This process's attachment to the table of one directory, replaced when the table is.

use std::io;
use std::sync::Arc;

use parking_lot::Mutex;

use super::attachment::Attachment;
use crate::backend::local::directory::Directory;
use crate::sys::PerProcess;

pub struct MemoryBackend {
    pub directory: Arc<Directory>,
    current: PerProcess<Mutex<Option<Arc<Attachment>>>>,
}

impl MemoryBackend {
    pub fn new(directory: Directory) -> Self {
        Self { directory: Arc::new(directory), current: PerProcess::new() }
    }

    /// It may have been deleted since its last check.
    pub fn attach(&self) -> io::Result<Arc<Attachment>> {
        let mut current = self.current.get().lock();
        match &*current {
            Some(attachment) => Ok(attachment.clone()),
            None => Ok(current.insert(Arc::new(Attachment::open(&self.directory)?)).clone()),
        }
    }

    /// Holds keep the old attachment, and with it their keys, until they end.
    pub fn detach(&self) {
        self.current.get().lock().take();
    }

    /// Makes no table just to find it empty.
    pub fn attach_existing(&self) -> io::Result<Option<Arc<Attachment>>> {
        let mut current = self.current.get().lock();
        if !current.as_ref().map_or(Ok(false), |attachment| attachment.is_in_place())? {
            *current = Attachment::open_existing(&self.directory)?.map(Arc::new);
        }
        Ok(current.clone())
    }
}
