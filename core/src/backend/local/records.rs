//! The records of `once()`, each in a file that only its user can open. A file's time of change is its end.
//!
//! Whoever replaces or removes a record has a `flock` on it, so a sweep never takes the successor of an expired one.

use std::fs::File;
use std::io::{self, Read, Write};
use std::time::{Duration, UNIX_EPOCH};

use rustix::fs::{self, AtFlags, Mode, OFlags, Stat};
use rustix::io::Errno;
use uuid::Uuid;

use super::directory::lock_file_name;
use super::{platform, retry, sweep};
use crate::backend::{MAX_RECORD_BYTES, NewRecord};
use crate::clock::unix_time;
use crate::directory::{Directory, FILE_FLAGS, about, is_same_file, open_in};
use crate::key::Key;
use crate::sys::Private;
use crate::sys::range_lock::Access;

const SUFFIX: &str = ".result";
const CENTURY: Duration = Duration::from_secs(100 * 365 * 86_400);
const OF_ANOTHER_USER: &str = "it has the result of another user, which this one may neither read nor trust";

fn name(key: &Key) -> String {
    hex::encode(key.digest()) + SUFFIX
}

pub fn is_record_name(name: &str) -> bool {
    name.strip_suffix(SUFFIX)
        .is_some_and(|id| id.len() == 64 && id.bytes().all(|digit| digit.is_ascii_hexdigit()))
}

fn has_expired(status: &Stat) -> bool {
    u64::try_from(status.st_mtime).unwrap_or(0) < unix_time().as_secs()
}

pub fn read(directory: &Directory, key: &Key) -> io::Result<Option<Vec<u8>>> {
    let (Some(handle), name) = (directory.handle()?, name(key)) else { return Ok(None) };
    read_in(&handle, &name).map_err(|cause| about(&name, cause))
}

fn read_in(directory: &File, name: &str) -> io::Result<Option<Vec<u8>>> {
    let (file, status) = match open_in(directory, name) {
        Ok(None) => return Ok(None),
        Ok(Some(file)) => fs::fstat(&file).map(|status| (Some(file), status))?,
        Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => {
            (None, fs::statat(directory, name, AtFlags::SYMLINK_NOFOLLOW)?)
        }
        Err(cause) => return Err(cause),
    };
    if has_expired(&status) {
        return Ok(None);
    }
    let is_own = status.st_uid == rustix::process::geteuid().as_raw() && status.st_mode & 0o022 == 0;
    let file = file.filter(|_| is_own).ok_or_else(|| io::Error::other(OF_ANOTHER_USER))?;
    let mut bytes = Vec::with_capacity(MAX_RECORD_BYTES.min(status.st_size as usize) + 1);
    file.take(MAX_RECORD_BYTES as u64).read_to_end(&mut bytes).map(|_| Some(bytes))
}

/// For the key's holder, which nobody can replace while it lives.
pub fn write(directory: &Directory, key: &Key, record: NewRecord) -> io::Result<()> {
    sweep::now_and_then(directory);
    let (handle, name) = (directory.handle_or_create()?, name(key));
    let replace = || {
        let old = open_in(&handle, &name)?.map(Private::new).transpose()?;
        match &old {
            Some(old) if !claim(&handle, &name, old.get()?)? => Ok(None),
            Some(_) if record.is_blank => Ok(Some(fs::unlinkat(&handle, &name, AtFlags::empty())?)),
            None if record.is_blank => Ok(Some(())),
            _ => publish(&handle, &name, record),
        }
    };
    retry::until_stable(replace).and_then(|()| handle.sync_all()).map_err(|cause| about(&name, cause))
}

/// `None` if a sweep has taken the draft.
fn publish(directory: &File, name: &str, record: NewRecord) -> io::Result<Option<()>> {
    let (draft, mode) = (lock_file_name(Uuid::new_v4().as_bytes()), Mode::RUSR | Mode::WUSR);
    let flags = FILE_FLAGS | OFlags::RDWR | OFlags::CREATE | OFlags::EXCL;
    let made = Private::new(File::from(fs::openat(directory, &draft, flags, mode)?))?;
    let published = made.get().and_then(|mut file| {
        // The umask may have taken the owner's rights, and the `flock` keeps sweeps away.
        fs::fchmod(file, mode)?;
        platform::try_lock(file, Access::Write)?;
        file.write_all(record.bytes)?;
        file.set_modified(UNIX_EPOCH + unix_time() + record.life.length().unwrap_or(CENTURY))?;
        file.sync_all()?;
        match fs::renameat(directory, &draft, directory, name) {
            Err(Errno::NOENT) => Ok(None),
            renamed => Ok(Some(renamed?)),
        }
    });
    if published.is_err() {
        let _ = fs::unlinkat(directory, &draft, AtFlags::empty());
    }
    published
}

/// True if the name leads to `file`, and will until that is closed.
fn claim(directory: &File, name: &str, file: &File) -> io::Result<bool> {
    let opened = fs::fstat(file)?;
    Ok(platform::try_lock(file, Access::Write)?
        && fs::statat(directory, name, AtFlags::SYMLINK_NOFOLLOW)
            .is_ok_and(|named| is_same_file(&opened, &named)))
}

pub fn remove_if_expired(directory: &File, name: &str) -> io::Result<bool> {
    let Some(file) = open_in(directory, name)?.map(Private::new).transpose()? else { return Ok(false) };
    let is_due = has_expired(&fs::fstat(file.get()?)?) && claim(directory, name, file.get()?)?;
    if is_due {
        fs::unlinkat(directory, name, AtFlags::empty())?;
    }
    Ok(is_due)
}
