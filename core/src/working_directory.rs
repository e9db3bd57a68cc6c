//! The directory that relative paths start from. Thread-safe PHP keeps one for each thread, apart from the kernel's.

use std::cell::Cell;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

type Reader = fn() -> io::Result<PathBuf>;

static READER: OnceLock<Reader> = OnceLock::new();

thread_local!(static LAST_USED: Cell<Option<PathBuf>> = const { Cell::new(None) });

/// Replaces the kernel's. `reader` is called only on a thread that makes a lock.
pub fn read_with(reader: Reader) {
    READER.get_or_init(|| reader);
}

pub fn current() -> io::Result<PathBuf> {
    READER.get().map_or_else(std::env::current_dir, |read| read())
}

pub fn absolute(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    let path = path.as_ref();
    if path.is_absolute() || path.as_os_str().is_empty() {
        return std::path::absolute(path);
    }
    let directory = current()?;
    let joined = directory.join(path);
    LAST_USED.set(Some(directory));
    std::path::absolute(joined)
}

/// Runs `work`, and also returns the working directory if `work` resolved a path against it.
pub fn used_by<T>(work: impl FnOnce() -> T) -> (T, Option<PathBuf>) {
    LAST_USED.take();
    (work(), LAST_USED.take())
}
