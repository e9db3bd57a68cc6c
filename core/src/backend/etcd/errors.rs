//! Telling a reply from a refusal, and what each refusal means.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::codec::Response;
use crate::error::quoted;
use crate::failure::{Cause, Failure, Outcome};

pub(super) const NO_SPACE: &str = "NOSPACE";
pub(super) const NO_LEASE: &str = "NOLEASE";
pub(super) const HAS_LEASE: &str = "HASLEASE";
pub(super) const NO_AUTH: &str = "NOAUTH";

/// A refused stream has its message one level down.
#[derive(Deserialize)]
#[serde(untagged)]
enum Refusal {
    Plain { message: String },
    Streamed { error: Box<Refusal> },
}

pub(super) fn decode<R: DeserializeOwned>(Response { status, body }: Response) -> Outcome<R> {
    if let (200, Ok(reply)) = (status, serde_json::from_slice(&body)) {
        return Ok(reply);
    }
    let mut refusal = serde_json::from_slice(&body).ok();
    if let Some(Refusal::Streamed { error }) = refusal {
        refusal = Some(*error);
    }
    Err(match refusal {
        Some(Refusal::Plain { message }) => from_etcd(&message, status),
        _ => from_proxy(&body, status),
    })
}

fn from_proxy(body: &[u8], status: u16) -> Failure {
    // JSON could be another program's data, or an echo of our request with its password or token.
    let words = body.split(|byte| *byte == b'{').next().unwrap_or_default();
    let text = format!("HTTP status {status}: {}", quoted(words.trim_ascii()));
    match status {
        404 => Failure::new(Cause::Unsupported, text)
            .within("locks need etcd 3.4 or later with --enable-grpc-gateway"),
        502..=504 => Failure::new(Cause::RefusedForNow, text).with_unknown_outcome(true),
        400..500 => Failure::new(Cause::Other, text),
        _ => Failure::new(Cause::Other, text).with_unknown_outcome(true),
    }
}

/// The gateway gives several errors one status, and etcd's own clients too tell them apart by these texts.
fn from_etcd(message: &str, status: u16) -> Failure {
    let text = quoted(message.as_bytes());
    match message.trim_start_matches("etcdserver: ") {
        "mvcc: database space exceeded" => {
            let advice = "etcd is full (NOSPACE); compact it, defragment it and disarm the alarm";
            // The write that fills it is applied, and still gets this error.
            Failure::from_server(Cause::Other, NO_SPACE, text).within(advice).with_unknown_outcome(true)
        }
        "requested lease not found" => Failure::from_server(Cause::RefusedForNow, NO_LEASE, text),
        "lease already exists" => Failure::from_server(Cause::Other, HAS_LEASE, text),
        "authentication is not enabled" => Failure::from_server(Cause::Denied, NO_AUTH, text),
        // The token has expired, and a new connection logs in again.
        "invalid auth token" | "revision of auth store is old" => Failure::new(Cause::Demoted, text),
        // Users may have been enabled since the login, and then a new connection logs in with the URL's password.
        "user name is empty" => Failure::new(Cause::Demoted, text).within("it needs a user and a password"),
        "permission denied" | "authentication failed, invalid user ID or password" => {
            Failure::new(Cause::Denied, text)
        }
        "no leader" | "too many requests" => Failure::new(Cause::RefusedForNow, text),
        _ if status == 408 || status >= 500 => {
            Failure::new(Cause::RefusedForNow, text).with_unknown_outcome(true)
        }
        _ => Failure::new(Cause::Other, text).with_unknown_outcome(true),
    }
}
