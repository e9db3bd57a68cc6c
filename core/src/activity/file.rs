//! One user's table file, open and mapped. Other users may write to its directory, so its name proves nothing.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::atomic::AtomicU64;

use rustix::fs::{self, Stat};
use rustix::process::{Resource, getrlimit};

use super::layout::{MAX_BLOCKS, WORD_BYTES, block_start, blocks_in, lock_range};
use crate::directory::{Directory, about, is_same_file};
use crate::sys::{Mapping, Private, range_lock};

pub struct TableFile {
    /// Carries the locks on blocks. A forked child has no copy, so they end with this process.
    file: Private<File>,
    /// Covers the largest table. Only what the file has so far may be touched.
    mapping: Mapping,
    opened: Stat,
}

pub fn name_for(user: u32) -> String {
    format!("distlock-1.{user}.activity")
}

pub fn user_of(name: &str) -> Option<u32> {
    let user = name.strip_prefix("distlock-1.")?.strip_suffix(".activity")?.parse().ok()?;
    (name_for(user) == name).then_some(user)
}

pub fn current_user() -> u32 {
    rustix::process::geteuid().as_raw()
}

impl TableFile {
    /// `None` if it is missing, or was replaced just now.
    pub fn open(directory: &Directory, user: u32) -> io::Result<Option<Self>> {
        let name = name_for(user);
        let Some(file) = directory.open(&name)? else { return Ok(None) };
        let file = Private::new(file)?;
        let opened = fs::fstat(file.get()?)?;
        // With a second name it could be any other file of this user's, linked here by a stranger.
        if opened.st_uid != user || opened.st_mode & 0o077 != 0 || opened.st_nlink > 1 {
            return Err(about(
                &name,
                io::Error::other(format!("it is not private to user {user}; delete it")),
            ));
        }
        // A description of its own, or a child's copy of the mapping would keep the locks alive.
        let Some(unlocked) = directory.open(&name)? else { return Ok(None) };
        let mapping =
            Mapping::new(&unlocked, block_start(MAX_BLOCKS)).map_err(|cause| about(&name, cause))?;
        let this = Self { file, mapping, opened };
        Ok(this.is_same(&fs::fstat(&unlocked)?).then_some(this))
    }

    pub fn words(&self) -> &[AtomicU64] {
        self.mapping.words()
    }

    pub fn descriptor(&self) -> io::Result<&File> {
        self.file.get()
    }

    pub fn user(&self) -> u32 {
        self.opened.st_uid
    }

    pub fn is_same(&self, other: &Stat) -> bool {
        is_same_file(&self.opened, other)
    }

    pub fn blocks(&self) -> io::Result<usize> {
        Ok(blocks_in(fs::fstat(self.descriptor()?)?.st_size as u64))
    }

    /// Whether a live thread owns the block through another description than this one.
    pub fn has_other_owner(&self, block: usize) -> io::Result<bool> {
        Ok(range_lock::find(self.descriptor()?, lock_range(block))?.is_some())
    }

    /// A write gives the pages their storage, so that a full disk is an error now and not a fault later.
    pub fn write(&self, word: usize, bytes: &[u8]) -> io::Result<()> {
        let offset = (word * WORD_BYTES) as u64;
        // Writing past this limit would raise a signal that ends the process.
        if getrlimit(Resource::Fsize).current.is_some_and(|limit| offset + bytes.len() as u64 > limit) {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.descriptor()?.write_all_at(bytes, offset)
    }
}
