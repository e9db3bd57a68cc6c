//! From what the caller wrote to a backend.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;

use super::Backend;
use crate::error::{Error, Result};
use crate::net::url;
use crate::working_directory;

/// Where locks live, as the caller wrote it. It may hold a password, so it has no `Debug`.
#[derive(Clone, PartialEq, Eq)]
pub enum Target<Text> {
    File(Text),
    Memory(Text),
    /// Each text is one URL or several with commas between them.
    Memcached(Vec<Text>),
    Redis(Text),
    RedLock(Vec<Text>),
    Mysql {
        server: Text,
        table: Option<Text>,
    },
    Postgres(Text),
}

impl<Text: AsRef<[u8]>> Target<Text> {
    pub fn map<'a, Other>(&'a self, convert: impl Fn(&'a [u8]) -> Other) -> Target<Other> {
        let one = |text: &'a Text| convert(text.as_ref());
        match self {
            Self::File(path) => Target::File(one(path)),
            Self::Memory(path) => Target::Memory(one(path)),
            Self::Memcached(servers) => Target::Memcached(servers.iter().map(one).collect()),
            Self::Redis(server) => Target::Redis(one(server)),
            Self::RedLock(servers) => Target::RedLock(servers.iter().map(one).collect()),
            Self::Mysql { server, table } => {
                Target::Mysql { server: one(server), table: table.as_ref().map(one) }
            }
            Self::Postgres(server) => Target::Postgres(one(server)),
        }
    }
}

impl Target<Vec<u8>> {
    /// Picks the backend by the scheme. Several Redis URLs are a `RedLock`.
    pub fn from_urls(texts: &[&[u8]]) -> Result<Self> {
        let urls = url::split_lists(texts).map_err(|reason| Error::invalid("url", reason))?;
        let all = || urls.iter().map(|url| url.as_bytes().to_vec()).collect();
        let (scheme, rest) = url::split_scheme(urls[0]);
        let whole = urls[0].as_bytes().to_vec();
        let path = || percent_encoding::percent_decode_str(rest).collect();
        // Predis and Laravel name a Redis so.
        let family =
            url::family(&scheme).or(["tcp", "tls"].contains(&&*scheme).then_some(url::Family::Redis));
        match (family, urls.len()) {
            (Some(url::Family::Memcached), _) => Ok(Self::Memcached(all())),
            (Some(url::Family::Redis), 2..) => Ok(Self::RedLock(all())),
            (Some(url::Family::Redis), _) => Ok(Self::Redis(whole)),
            (_, 2..) => Err(Error::invalid("url", "may list only Redis or Memcached servers")),
            (Some(url::Family::Mysql), _) => Ok(Self::Mysql { server: whole, table: None }),
            (Some(url::Family::Postgres), _) => Ok(Self::Postgres(whole)),
            (None, _) if scheme == "file" || scheme == "flock" => Ok(Self::File(path())),
            (None, _) if scheme == "memory" => Ok(Self::Memory(path())),
            (None, _) => Err(Error::invalid(
                "url",
                "must start with file://, memory://, redis://, memcache://, mysql:// or postgres://",
            )),
        }
    }
}

impl Target<&[u8]> {
    /// The same target with an absolute path, if it has a relative one: that would change with `chdir`.
    pub fn made_absolute(&self) -> Result<Option<Target<Vec<u8>>>> {
        match self {
            Self::File(path) | Self::Memory(path) if !path.starts_with(b"/") => {
                let absolute = working_directory::absolute(OsStr::from_bytes(path))
                    .map_err(|cause| Error::invalid("path", format!("must name a directory: {cause}")))?;
                Ok(Some(self.map(|_| absolute.as_os_str().as_bytes().to_vec())))
            }
            _ => Ok(None),
        }
    }

    pub fn open(&self) -> Result<Arc<dyn Backend>> {
        match self {
            Self::File(path) => super::local::open_files(path),
            Self::Memory(path) => super::local::open_table(path),
            Self::Memcached(servers) => super::memcached::open(servers),
            Self::Redis(server) => super::redis::open(server),
            Self::RedLock(servers) => super::redis::open_quorum(servers),
            #[cfg(feature = "mysql")]
            Self::Mysql { server, table } => super::mysql::open(server, *table),
            #[cfg(not(feature = "mysql"))]
            Self::Mysql { .. } => Err(Error::Unsupported("distlock was built without MySQL".into())),
            #[cfg(feature = "postgres")]
            Self::Postgres(server) => super::postgres::open(server),
            #[cfg(not(feature = "postgres"))]
            Self::Postgres(_) => Err(Error::Unsupported("distlock was built without PostgreSQL".into())),
        }
    }
}
