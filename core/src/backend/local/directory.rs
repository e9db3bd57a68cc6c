//! The directory of lock files. Other users may write to it, so no name in it is trusted.
//!
//! Files and directories are prepared under a temporary name. So nobody meets one that is half made
//! or still has its maker's umask, even if the maker is killed.

use std::ffi::{CString, OsStr};
use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::{self, AtFlags, Mode, OFlags};
use rustix::io::Errno;
use uuid::Uuid;

use crate::backend::Warnings;
use crate::clock::Instant;
use crate::error::{Error, Result};
use crate::failure::Failure;

const DIRECTORY_FLAGS: OFlags = OFlags::RDONLY.union(OFlags::DIRECTORY).union(OFlags::CLOEXEC);
/// Whatever was planted under a name, opening it neither follows it nor blocks.
const FILE_FLAGS: OFlags =
    OFlags::NOFOLLOW.union(OFlags::NONBLOCK).union(OFlags::NOCTTY).union(OFlags::CLOEXEC);

const SUFFIX: &str = ".distlock";

/// Fills a new file before it gets its name.
pub type Prepare<'a> = &'a dyn Fn(&File) -> io::Result<()>;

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

    pub fn warnings(&self) -> Vec<String> {
        let (mut warnings, real) = (Warnings::about(&self.address), self.path.canonicalize());
        let temporary = ["/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp"];
        if real.as_ref().is_ok_and(|real| temporary.iter().any(|root| real.starts_with(root))) {
            warnings.add(
                "clean-up jobs delete old files here, and a service with PrivateTmp sees another directory; \
                 use one under /run or /dev/shm",
            );
        }
        warnings.finish(real.map(drop).map_err(Failure::from))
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

    /// Makes the file, and the directory, unless another process is faster. The caller then opens it.
    pub fn create(&self, name: &str, prepare: Prepare) -> io::Result<()> {
        let Some(directory) = self.handle()? else { return make_directory(&self.path) };
        create_in(&directory, name, prepare).map(drop)
    }

    /// Makes an empty file that only this user can open, and the directory, unless the name is taken.
    pub fn create_private(&self, name: &str) -> io::Result<()> {
        let directory = match self.handle()? {
            Some(directory) => directory,
            None => make_directory(&self.path).and_then(|()| self.handle())?.ok_or(Errno::NOENT)?,
        };
        let (flags, mode) =
            (FILE_FLAGS | OFlags::RDWR | OFlags::CREATE | OFlags::EXCL, Mode::RUSR | Mode::WUSR);
        match fs::openat(&directory, name, flags, mode) {
            Err(Errno::EXIST) => Ok(()),
            // The umask may have taken the owner's rights.
            made => Ok(fs::fchmod(made?, mode)?),
        }
    }

    /// Those that are text. A missing directory has none.
    pub fn names(&self) -> io::Result<impl Iterator<Item = String>> {
        let entries = self.handle()?.map(fs::Dir::new).transpose()?.into_iter().flatten();
        Ok(entries.map_while(Result::ok).filter_map(|entry| Some(entry.file_name().to_str().ok()?.into())))
    }

    /// Follows a link only if this user or root made it: a stranger's could point anywhere.
    pub fn handle(&self) -> io::Result<Option<OwnedFd>> {
        match fs::open(&self.path, DIRECTORY_FLAGS | OFlags::NOFOLLOW, Mode::empty()) {
            Err(Errno::NOENT) => Ok(None),
            Err(Errno::LOOP | Errno::NOTDIR) if self.path.is_symlink() => {
                if ![0, rustix::process::geteuid().as_raw()].contains(&fs::lstat(&self.path)?.st_uid) {
                    return Err(io::Error::other("it is a symbolic link that belongs to another user"));
                }
                Ok(Some(fs::open(&self.path, DIRECTORY_FLAGS, Mode::empty())?))
            }
            other => Ok(Some(other?)),
        }
    }
}

/// The only form of name that a sweep removes.
pub fn lock_file_name(id: &[u8]) -> String {
    hex::encode(id) + SUFFIX
}

pub fn is_lock_file_name(name: &str) -> bool {
    let id = name.strip_suffix(SUFFIX).and_then(|id| hex::decode(id).ok());
    // A wake file, a draft or a key's file.
    id.is_some_and(|id| matches!(id.len(), 2 | 16 | 32))
}

/// The new file, and a time by which it had its name. `None` if another process got in between.
pub fn create_in(directory: &OwnedFd, name: &str, prepare: Prepare) -> io::Result<Option<(File, Instant)>> {
    let draft = lock_file_name(Uuid::new_v4().as_bytes());
    let flags = FILE_FLAGS | OFlags::RDWR | OFlags::CREATE | OFlags::EXCL;
    let made = fs::openat(directory, &draft, flags, Mode::RUSR | Mode::WUSR).map_err(io::Error::from);
    let published = made.map(File::from).and_then(|file| {
        prepare(&file)?;
        fs::fchmod(&file, Mode::from_raw_mode(0o666))?;
        fs::linkat(directory, &draft, directory, name, AtFlags::empty())?;
        Ok((file, Instant::now()))
    });
    let _ = fs::unlinkat(directory, &draft, AtFlags::empty());
    match published {
        Ok(published) => Ok(Some(published)),
        Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => Ok(None),
        // A sweep took the draft, or a cleaner the directory.
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(about(name, cause)),
    }
}

/// Never with `O_CREAT`, which `fs.protected_regular` refuses for another user's file.
pub fn open_in(directory: &OwnedFd, name: &str) -> io::Result<Option<File>> {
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

/// Open to all and sticky, like `/tmp`.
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
