//! What the parts of a Memcached URL mean, in our spelling and in Symfony's.

use std::time::Duration;

use super::login::Login;
use super::node::MemcachedNode;
use crate::net::url::{Parsed, ServerUrl};

pub(super) const SCHEMES: &[&str] = &["memcache", "memcached", "memcaches", "memcacheds"];
const DEFAULT_PORT: u16 = 11211;

/// Symfony's names for the `Memcached::OPT_` constants that tune that client's connections, its retries,
/// its encoding of values and its spreading of keys.
#[rustfmt::skip]
const IGNORED: &[&str] = &[
    "lazy", "persistent_id", "weight", "binary_protocol", "no_block", "noreply", "buffer_writes", "use_udp",
    "tcp_nodelay", "tcp_keepalive", "socket_send_size", "socket_recv_size", "send_timeout", "cache_lookups",
    "verify_key", "retry_timeout", "dead_timeout", "store_retry_count", "server_failure_limit",
    "server_timeout_limit", "auto_eject_hosts", "remove_failed_servers", "serializer", "compression",
    "compression_type", "compression_level", "item_size_limit", "user_flags", "hash", "distribution",
    "libketama_compatible", "libketama_hash", "hash_with_prefix_key", "sort_hosts", "number_of_replicas",
    "randomize_replica_read",
];

pub(super) fn parse(text: &str) -> Parsed<MemcachedNode> {
    let mut url = ServerUrl::parse(text.as_bytes(), DEFAULT_PORT)?;
    let has_tls = match &*url.scheme {
        "" | "tcp" | "unix" | "memcache" | "memcached" => false,
        "tls" | "ssl" => true,
        scheme if scheme.split('+').next().is_some_and(|base| SCHEMES.contains(&base)) => true,
        _ => return Err("must be a Memcached server, such as memcache://host:11211".into()),
    };
    url.ignore(IGNORED);
    url.refuse(&["prefix_key"], "pass the prefix to the lock, or set distlock.prefix")?;
    // Symfony reads a number at the end as the server's weight.
    if url.scheme == "memcached" {
        url.split_number_off_socket();
        url.path.pop_if(|weight| weight.parse::<u32>().is_ok());
    }
    if !url.path.is_empty() {
        return Err("must have no path: Memcached has no databases".into());
    }
    if url.addresses.len() > 1 {
        return Err("must name one server, not a host[...] list: a lock cannot be sharded. \
                    For a quorum, give a URL for each server"
            .into());
    }
    let address = url.single_address()?;
    let mut transport = url.take_transport(has_tls)?;
    let receiving = take_timeout(&mut url, "recv_timeout", "microseconds", Duration::from_micros)?;
    let polling = take_timeout(&mut url, "poll_timeout", "milliseconds", Duration::from_millis)?;
    transport.timeout = polling.or(receiving).unwrap_or(transport.timeout);
    let credentials = url.take_credentials()?;
    let grace = url.take_grace()?;
    url.finish()?;
    Ok(MemcachedNode::new(Login::new(address, transport, grace, credentials)))
}

/// Zero or less is no limit to libmemcached, and the default here.
fn take_timeout(
    url: &mut ServerUrl,
    name: &str,
    unit: &str,
    length: fn(u64) -> Duration,
) -> Parsed<Option<Duration>> {
    let count = url.take_parsed(&[name], &format!("a number of {unit}"), |text| text.parse::<i32>().ok())?;
    Ok(count.filter(|count| *count > 0).map(|count| length(count as u64).max(Duration::from_millis(1))))
}
