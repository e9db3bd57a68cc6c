//! Memcached, through its text protocol.

mod errors;
mod promises;
mod protocol;
mod wire;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use self::promises::Promises;
use super::quorum::Quorum;
use super::{Backend, Kind};
use crate::error::{Error, Result};
use crate::net::url::{self, Family, Parsed, ServerUrl};
use crate::net::{Address, Password, Transport};

const DEFAULT_PORT: u16 = 11211;

struct MemcachedNode {
    name: String,
    address: Address,
    transport: Transport,
    /// The user and the password, for a server started with `--auth-file`.
    credentials: Option<(Vec<u8>, Password)>,
    /// If so, a connection that closes during the probe does not mean a proxy.
    answers_probes: AtomicBool,
    promises: Promises,
}

pub fn open(servers: &[&[u8]]) -> Result<Arc<dyn Backend>> {
    let open = || {
        Quorum::open(
            Kind::Memcached,
            url::split_lists(servers)?.into_iter().map(parse).collect::<Parsed<_>>()?,
        )
    };
    open().map_err(|reason| Error::invalid("server", reason))
}

fn parse(text: &str) -> Parsed<MemcachedNode> {
    let mut url = ServerUrl::parse(text.as_bytes(), DEFAULT_PORT)?;
    let has_tls = match &*url.scheme {
        "" | "tcp" | "unix" | "memcache" | "memcached" => false,
        "tls" | "ssl" => true,
        scheme if url::family(scheme) == Some(Family::Memcached) => true,
        _ => return Err("must be a Memcached server, such as memcache://host:11211".into()),
    };
    if !url.path.is_empty() {
        return Err("must have no path: Memcached has no databases".into());
    }
    let address = url.single_address()?;
    let transport = url.take_transport(has_tls)?;
    let given = url.password.take();
    let password = url.take_password("password_file", given)?;
    url.finish()?;
    let credentials = match (url.user, password) {
        (None, None) => None,
        (Some(user), Some(password)) => Some((user, password)),
        _ => return Err("must have both a user and a password, or neither".into()),
    };
    Ok(MemcachedNode {
        name: format!("memcache://{}", address.canonical()),
        address,
        transport,
        credentials,
        answers_probes: AtomicBool::new(false),
        promises: Promises::new(),
    })
}
