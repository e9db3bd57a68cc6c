//! One file for each key, locked with `flock`.

mod cache;
mod contender;
mod contents;
mod grant;
mod protocol;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use self::cache::KeyFile;
pub use self::contents::has_fence_ahead_of_clock;
use super::directory::Directory;
use crate::backend::local::FILE;
use crate::backend::{Answer, Backend, Contender, Grant, Holder, Kind, Lifetime};
use crate::key::Key;
use crate::runtime::Eventual;

/// A check that a file is in place counts for this long, and a newly opened file grants nothing for
/// as long. It spares a busy loop the look-up of the path, which costs more than the lock.
const RECHECK: Duration = Duration::from_micros(20);

pub struct Files {
    directory: Arc<Directory>,
}

impl Files {
    pub fn new(directory: Directory) -> Self {
        Self { directory: Arc::new(directory) }
    }

    fn inspect(&self, key: &Key) -> io::Result<Option<Holder>> {
        let Some(file) = KeyFile::open_existing(&self.directory, key)? else { return Ok(None) };
        let descriptor = file.shared.file()?;
        let holder = match protocol::is_locked(descriptor)? {
            true => Some(Holder { pid: protocol::only_other_opener(descriptor)?, ..Holder::default() }),
            false => None,
        };
        file.keep();
        Ok(holder)
    }
}

impl Backend for Files {
    fn kind(&self) -> Kind {
        &FILE
    }

    fn lifetime(&self) -> Lifetime {
        Lifetime::Process
    }

    fn address(&self) -> &str {
        self.directory.address()
    }

    fn contend(self: Arc<Self>) -> Box<dyn Contender<Box<dyn Grant>>> {
        Box::new(contender::FileContender::new(self))
    }

    fn holder<'a>(&'a self, key: &'a Key) -> Answer<'a, Option<Holder>> {
        Eventual::now(self.inspect(key).map_err(|cause| self.directory.error(cause)))
    }
}
