//! The value that tells one owner of a lock from another.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use smallvec::SmallVec;
use uuid::fmt::Hyphenated;
use uuid::{Builder, Uuid, Version};

use crate::clock::unix_time;
use crate::error::{Error, Result};
use crate::key::{has_marker, reserved};
pub use crate::sys::host_name;
use crate::sys::{PerProcess, Process, random_id};

pub const MAX_TOKEN_BYTES: usize = 1024;

/// The default token is empty; backends without leases get it, as they store none.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Token {
    value: Option<Arc<[u8]>>,
    chosen: bool,
}

impl Token {
    /// `<uuid>:<host>:<pid>`
    pub fn generate() -> Self {
        Self::of_this_process(random_id())
    }

    /// It tells whoever is given it that the key must stay taken for `minimum` from now. The UUID is of
    /// version 8, and begins with that Unix time in milliseconds.
    pub fn generate_with_minimum(minimum: Duration) -> Self {
        let (end, mut bytes) = ((unix_time() + minimum).as_millis() as u64 + 1, random_id().into_bytes());
        bytes[..6].copy_from_slice(&end.to_be_bytes()[2..]);
        Self::of_this_process(Builder::from_custom_bytes(bytes).into_uuid())
    }

    /// What is left of that minimum, by this machine's wall clock.
    pub fn minimum_left(&self) -> Option<Duration> {
        let uuid = parse(self.as_bytes())?.0;
        let end = (uuid.get_version() == Some(Version::Custom)).then_some((uuid.as_u128() >> 80) as u64)?;
        Duration::from_millis(end).checked_sub(unix_time())
    }

    fn of_this_process(id: Uuid) -> Self {
        static ORIGIN: PerProcess<OnceLock<String>> = PerProcess::new();
        let origin = ORIGIN.get().get_or_init(|| format!(":{}:{}", host_name(), Process::current().id()));
        let mut text = SmallVec::<[u8; 128]>::from_slice(&[0; Hyphenated::LENGTH]);
        id.hyphenated().encode_lower(&mut text);
        text.extend_from_slice(origin.as_bytes());
        Self { value: Some(text[..].into()), chosen: false }
    }

    pub fn chosen(value: &[u8]) -> Result<Self> {
        if !(1..=MAX_TOKEN_BYTES).contains(&value.len()) {
            let reason = format!("must be 1 to {MAX_TOKEN_BYTES} bytes long, not {}", value.len());
            return Err(Error::invalid("token", reason));
        }
        if has_marker(value) {
            return Err(reserved("token"));
        }
        Ok(Self { value: Some(value.into()), chosen: true })
    }

    /// For a ticket that carries a token.
    pub fn followed_by(&self, more: &[u8]) -> Self {
        Self { value: Some([self.as_bytes(), more].concat().into()), chosen: self.chosen }
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.value.as_deref().unwrap_or_default()
    }

    /// A chosen token may also be another hold's, so a request with an unknown outcome is never undone by it.
    pub fn is_chosen(&self) -> bool {
        self.chosen
    }
}

/// The host and process in a generated token. A foreign value has none.
pub fn origin(token: &[u8]) -> Option<(&str, u32)> {
    parse(token).map(|(_, host, pid)| (host, pid))
}

fn parse(token: &[u8]) -> Option<(Uuid, &str, u32)> {
    let (uuid, rest) = str::from_utf8(token).ok()?.split_once(':')?;
    let (host, pid) = rest.rsplit_once(':')?;
    Some((Uuid::try_parse(uuid).ok()?, host, pid.parse().ok()?))
}
