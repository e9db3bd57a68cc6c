//! What the parts of an etcd URL mean.

use super::client::Client;
use super::login::Login;
use crate::net::url::{Parsed, ServerUrl, split_lists_except, split_scheme};

const DEFAULT_PORT: u16 = 2379;

pub(super) fn parse(texts: &[&[u8]]) -> Parsed<Client> {
    let mut url = ServerUrl::parse(as_one_url(texts)?.as_bytes(), DEFAULT_PORT)?;
    let has_tls = match &*url.scheme {
        "" | "etcd" | "http" | "tcp" | "unix" => false,
        "etcds" | "https" | "tls" => true,
        _ => return Err("must be an etcd cluster, such as etcd://a:2379,b:2379,c:2379".into()),
    };
    if url.addresses.is_empty() {
        return Err("must name a host or a socket".into());
    }
    let transport = url.take_transport(has_tls)?;
    let credentials = url.take_credentials()?;
    url.finish()?;
    let namespace = if url.path.is_empty() { String::new() } else { format!("/{}/", url.path.join("/")) };
    Ok(Client::new(Login::new(url.addresses, transport, credentials), namespace))
}

/// etcd's own tools repeat the scheme, as in `http://a:2379,http://b:2379`.
fn as_one_url(texts: &[&[u8]]) -> Parsed<String> {
    let urls = split_lists_except(texts, |_| true)?;
    let (scheme, mut joined) = (split_scheme(urls[0]).0, urls[0].to_owned());
    for pair in urls.windows(2) {
        let before = split_scheme(pair[0]).1.rsplit('@').next().unwrap_or_default().trim_end_matches('/');
        let (next_scheme, next) = split_scheme(pair[1]);
        if next_scheme != scheme || next.contains('@') || before.contains(['/', '?']) {
            return Err("must be one URL with all members, such as etcd://user:password@a,b,c".into());
        }
        joined = format!("{},{next}", joined.trim_end_matches('/'));
    }
    Ok(joined)
}
