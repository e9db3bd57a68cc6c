//! The name of a lock.

use std::fmt;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use crate::error::{Error, Result, quoted};

/// Sets the names of side keys apart from every name that a caller can give.
pub const MARKER: &str = "~distlock~";
pub const MAX_KEY_BYTES: usize = 1024;

#[derive(Debug, Clone)]
pub struct Key {
    name: Arc<[u8]>,
    prefix_len: usize,
}

impl Key {
    pub fn new(prefix: &[u8], key: &[u8]) -> Result<Self> {
        if !(1..=MAX_KEY_BYTES).contains(&key.len()) {
            let reason = format!("must be 1 to {MAX_KEY_BYTES} bytes long, not {}", key.len());
            return Err(Error::invalid("key", reason));
        }
        if prefix.len() > MAX_KEY_BYTES {
            let reason = format!("must be at most {MAX_KEY_BYTES} bytes long, not {}", prefix.len());
            return Err(Error::invalid("prefix", reason));
        }
        let mut name = Arc::<[u8]>::from_iter(std::iter::repeat_n(0, prefix.len() + key.len()));
        let (start, end) = Arc::make_mut(&mut name).split_at_mut(prefix.len());
        start.copy_from_slice(prefix);
        end.copy_from_slice(key);
        if has_marker(&name) {
            return Err(reserved(if has_marker(prefix) { "prefix" } else { "key" }));
        }
        Ok(Self { name, prefix_len: prefix.len() })
    }

    /// From what a backend stores. `None` if no caller could have given it.
    pub fn from_name(name: &[u8]) -> Option<Self> {
        let (prefix, key) = name.split_at(name.len().saturating_sub(MAX_KEY_BYTES));
        Self::new(prefix, key).ok()
    }

    /// Prefix and key: what a backend stores.
    pub fn name(&self) -> &[u8] {
        &self.name
    }

    /// The key as the caller gave it.
    pub fn unprefixed(&self) -> &[u8] {
        &self.name[self.prefix_len..]
    }

    /// SHA-256 of the name, for backends whose names are short or are text.
    pub fn digest(&self) -> [u8; 32] {
        Sha256::digest(&self.name).into()
    }
}

impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Laravel names a lock after the session's ID, and whoever reads that in a log has the session.
        match self.name.split_last_chunk::<40>() {
            Some((start, id)) if start.ends_with(b"session:") && id.iter().all(u8::is_ascii_alphanumeric) => {
                out.write_str(&quoted(&[start, b"...", &id[36..]].concat()))
            }
            _ => out.write_str(&quoted(&self.name)),
        }
    }
}

pub(crate) fn has_marker(bytes: &[u8]) -> bool {
    bytes.contains(&b'~') && bytes.windows(MARKER.len()).any(|window| window == MARKER.as_bytes())
}

pub(crate) fn reserved(parameter: &'static str) -> Error {
    Error::invalid(parameter, format!("must not contain the reserved marker \"{MARKER}\""))
}
