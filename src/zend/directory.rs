//! The working directory of thread-safe PHP, whose `chdir()` does not tell the kernel.

use std::ffi::{CStr, OsStr};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::ffi;

/// Call it only in thread-safe PHP, during a request.
pub fn of_this_thread() -> io::Result<PathBuf> {
    // PHP keeps no longer path on any platform.
    let mut buffer = [0_u8; 4097];
    // SAFETY: PHP writes at most this many bytes, from the state of the calling thread.
    if unsafe { ffi::virtual_getcwd(buffer.as_mut_ptr().cast(), buffer.len()) }.is_null() {
        return Err(io::Error::last_os_error());
    }
    let path = CStr::from_bytes_until_nul(&buffer).map_err(io::Error::other)?;
    Ok(OsStr::from_bytes(path.to_bytes()).into())
}
