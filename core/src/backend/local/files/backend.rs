//! The files of one directory as a backend.

use std::io;
use std::sync::Arc;

use super::cache::KeyFile;
use super::{contender, protocol};
use crate::backend::local::directory::Directory;
use crate::backend::{
    Answer, Backend, Contender, Declaration, Feature, Grant, Holder, Kind, Lifetime, Location,
};
use crate::key::Key;
use crate::runtime::Eventual;

pub const FILE: Declaration = Declaration {
    code: 0,
    name: "file",
    class: "CacheLock",
    title: "CacheLock",
    schemes: &["file", "flock"],
    location: Location::Directory,
    has_table: false,
    default_prefix: "",
    features: &[Feature::Fence, Feature::Readers, Feature::Permits],
    open: |path, _| Ok(Arc::new(FileBackend::new(Directory::new(path[0])?))),
};

struct FileBackend {
    directory: Arc<Directory>,
}

impl FileBackend {
    fn new(directory: Directory) -> Self {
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

impl Backend for FileBackend {
    fn kind(&self) -> Kind {
        &FILE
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
        Box::new(contender::FileContender::new(self.directory.clone()))
    }

    fn holder<'a>(&'a self, key: &'a Key) -> Answer<'a, Option<Holder>> {
        Eventual::now(self.inspect(key).map_err(|cause| self.directory.error(cause)))
    }
}
