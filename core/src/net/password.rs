//! A secret, in the URL or in a file.

use std::path::PathBuf;
use std::{fmt, io};

use super::file::read_bounded;
use crate::failure::{Cause, Failure, Outcome};
use crate::runtime::read_files;

/// Room for the access tokens that cloud providers issue as passwords.
const MAX_FILE_BYTES: u64 = 64 * 1024;

#[derive(Clone, PartialEq, Eq)]
pub enum Password {
    Given(Vec<u8>),
    File(PathBuf),
}

impl Password {
    /// Call it for each new connection, so that a rotated secret needs no restart.
    pub async fn fetch(&self) -> Outcome<Vec<u8>> {
        match self.clone() {
            Self::Given(password) => Ok(password),
            file => read_files(move || file.read()).await.map_err(|cause| Failure::new(Cause::Denied, cause)),
        }
    }

    /// Like `fetch`, but it may block.
    pub fn read(&self) -> io::Result<Vec<u8>> {
        let path = match self {
            Self::Given(password) => return Ok(password.clone()),
            Self::File(path) => path,
        };
        let unusable = |cause: &dyn fmt::Display| {
            io::Error::other(format!("cannot use password file {path:?}: {cause}"))
        };
        let contents = read_bounded(path, MAX_FILE_BYTES).map_err(|cause| unusable(&cause))?;
        // Editors add a byte order mark and line ends.
        let mut password = contents.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&contents);
        while let [rest @ .., b'\r' | b'\n'] = password {
            password = rest;
        }
        match password {
            [] => Err(unusable(&"it is empty")),
            _ if password.contains(&0) => Err(unusable(&"it holds a NUL byte; save it as UTF-8")),
            _ => Ok(password.to_vec()),
        }
    }
}

impl Default for Password {
    fn default() -> Self {
        Self::Given(Vec::new())
    }
}

impl fmt::Debug for Password {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("***")
    }
}
