//! A directory that the processes of a machine share. Other users may write to it, so no name in it is trusted.

use std::ffi::{CString, OsStr};
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::{self, Mode, OFlags, Stat};
use rustix::io::Errno;
use uuid::Uuid;

use crate::error::{Error, Result};

const DIRECTORY_FLAGS: OFlags = OFlags::RDONLY.union(OFlags::DIRECTORY).union(OFlags::CLOEXEC);
/// Whatever was planted under a name, opening it neither follows it nor blocks.
pub const FILE_FLAGS: OFlags =
    OFlags::NOFOLLOW.union(OFlags::NONBLOCK).union(OFlags::NOCTTY).union(OFlags::CLOEXEC);

pub struct Directory {
    path: PathBuf,
    address: String,
}

impl Directory {
    pub fn new(path: &[u8]) -> Result<Self> {
        if path.contains(&0) {
            return Err(Error::invalid("path", "must not contain a null byte"));
        }
        // The working directory differs from one entry script to the next, and so would the lock.
        if !path.starts_with(b"/") {
            return Err(Error::invalid(
                "path",
                "must name a directory by its absolute path, such as __DIR__ . '/locks'",
            ));
        }
        let path: PathBuf = Path::new(OsStr::from_bytes(path)).components().collect();
        Ok(Self { address: path.to_string_lossy().escape_debug().collect(), path })
    }

    pub fn address(&self) -> &str {
        &self.address
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn error(&self, cause: io::Error) -> Error {
        Error::backend(format_args!("lock directory {}", self.address), cause)
    }

    pub fn path_of(&self, name: &str) -> io::Result<CString> {
        Ok(CString::new(self.path.join(name).as_os_str().as_bytes())?)
    }

    /// `None` if the file or the directory is missing.
    pub fn open(&self, name: &str) -> io::Result<Option<File>> {
        let Some(directory) = self.handle()? else { return Ok(None) };
        open_in(&directory, name).map_err(|cause| about(name, cause))
    }

    /// Makes an empty file that only this user can open, and the directory, unless the name is taken.
    pub fn create_private(&self, name: &str) -> io::Result<()> {
        let directory = self.handle_or_create()?;
        let (flags, mode) =
            (FILE_FLAGS | OFlags::RDWR | OFlags::CREATE | OFlags::EXCL, Mode::RUSR | Mode::WUSR);
        match fs::openat(&directory, name, flags, mode) {
            Err(Errno::EXIST) => Ok(()),
            // The umask may have taken the owner's rights.
            made => Ok(fs::fchmod(made?, mode)?),
        }
    }

    /// The names of its files, except those that are not UTF-8. A missing directory has none.
    pub fn names(&self) -> io::Result<impl Iterator<Item = String>> {
        let entries = self.handle()?.map(fs::Dir::new).transpose()?.into_iter().flatten();
        Ok(entries.map_while(Result::ok).filter_map(|entry| Some(entry.file_name().to_str().ok()?.into())))
    }

    pub fn handle_or_create(&self) -> io::Result<File> {
        match self.handle()? {
            Some(handle) => Ok(handle),
            None => Ok(make_directory(&self.path).and_then(|()| self.handle())?.ok_or(Errno::NOENT)?),
        }
    }

    /// `None` if it is missing. Follows a link only if this user or root made it:
    /// a stranger's could point anywhere.
    pub fn handle(&self) -> io::Result<Option<File>> {
        match fs::open(&self.path, DIRECTORY_FLAGS | OFlags::NOFOLLOW, Mode::empty()) {
            Err(Errno::NOENT) => Ok(None),
            Err(Errno::LOOP | Errno::NOTDIR) if self.path.is_symlink() => {
                if ![0, rustix::process::geteuid().as_raw()].contains(&fs::lstat(&self.path)?.st_uid) {
                    return Err(io::Error::other("it is a symbolic link that belongs to another user"));
                }
                Ok(Some(fs::open(&self.path, DIRECTORY_FLAGS, Mode::empty())?.into()))
            }
            other => Ok(Some(other?.into())),
        }
    }
}

/// Never with `O_CREAT`, which `fs.protected_regular` refuses for another user's file.
pub fn open_in(directory: &File, name: &str) -> io::Result<Option<File>> {
    let open = |access| fs::openat(directory, name, FILE_FLAGS | access, Mode::empty());
    // `flock` needs no right to write.
    let opened = match open(OFlags::RDWR) {
        Err(Errno::ACCESS) => open(OFlags::RDONLY),
        other => other,
    };
    let file = match opened {
        Err(Errno::NOENT) => return Ok(None),
        Err(Errno::LOOP) => return Err(io::Error::other("it is a symbolic link")),
        other => File::from(other?),
    };
    if file.metadata()?.is_file() {
        Ok(Some(file))
    } else {
        Err(io::Error::other("it is not a regular file"))
    }
}

pub fn about(name: &str, cause: io::Error) -> io::Error {
    io::Error::new(cause.kind(), format!("file {name}: {cause}"))
}

pub fn is_same_file(one: &Stat, other: &Stat) -> bool {
    (one.st_dev, one.st_ino) == (other.st_dev, other.st_ino)
}

/// Open to all and sticky, like `/tmp`. It is prepared under a temporary name, so that nobody meets it
/// with its maker's umask, even if the maker is killed.
fn make_directory(path: &Path) -> io::Result<()> {
    let parent = path.parent().ok_or(Errno::NOENT)?;
    if !parent.try_exists()? {
        make_directory(parent)?;
    }
    let draft = parent.join(format!(".distlock-{}", Uuid::new_v4().simple()));
    fs::mkdir(&draft, Mode::RWXU)?;
    let published = fs::open(&draft, DIRECTORY_FLAGS | OFlags::NOFOLLOW, Mode::empty())
        .and_then(|made| fs::fchmod(made, Mode::from_raw_mode(0o1777)))
        // This can replace only an empty directory, where nothing is held.
        .and_then(|()| fs::rename(&draft, path));
    if published.is_err() {
        let _ = fs::rmdir(&draft);
    }
    if path.is_dir() { Ok(()) } else { Ok(published?) }
}
