//! The gateway's JSON. Bytes are base64, 64-bit numbers are strings, and a zero or false is left out.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::http::Response;
use crate::error::quoted;
use crate::failure::{Cause, Failure, Outcome};

pub(super) const NO_SPACE: &str = "NOSPACE";
pub(super) const NO_LEASE: &str = "NOLEASE";
pub(super) const HAS_LEASE: &str = "HASLEASE";
pub(super) const NO_AUTH: &str = "NOAUTH";

pub(super) struct Call {
    pub path: &'static str,
    pub body: Value,
}

impl Call {
    pub fn new(path: &'static str, body: Value) -> Self {
        Self { path, body }
    }

    pub fn range(range: Value) -> Self {
        Self::new("kv/range", range)
    }

    pub fn transaction(conditions: Vec<Value>, then: Vec<Value>, otherwise: Vec<Value>) -> Self {
        Self::new("kv/txn", transaction(conditions, then, otherwise))
    }

    pub fn of_lease(path: &'static str, id: i64) -> Self {
        Self::new(path, json!({"ID": id.to_string()}))
    }
}

pub(super) fn transaction(conditions: Vec<Value>, then: Vec<Value>, otherwise: Vec<Value>) -> Value {
    let parts = [("compare", conditions), ("success", then), ("failure", otherwise)];
    parts.into_iter().filter(|(_, part)| !part.is_empty()).collect()
}

pub(super) fn encode(bytes: &[u8]) -> String {
    BASE64_STANDARD.encode(bytes)
}

pub(super) fn bytes(value: &Value) -> Vec<u8> {
    value.as_str().and_then(|text| BASE64_STANDARD.decode(text).ok()).unwrap_or_default()
}

pub(super) fn number(value: &Value) -> i64 {
    value.as_str().and_then(|text| text.parse().ok()).or(value.as_i64()).unwrap_or_default()
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn revision(reply: &Value) -> i64 {
    number(&reply["header"]["revision"])
}

pub(super) fn succeeded(transaction: &Value) -> bool {
    transaction["succeeded"] == true
}

/// The reply to the range that ends a transaction's branch.
pub(super) fn last_range(transaction: &Value) -> &Value {
    list(&transaction["responses"]).last().map_or(&Value::Null, |last| &last["response_range"])
}

/// Every key that starts with `prefix`.
pub(super) fn under(prefix: &[u8]) -> Value {
    let end = match prefix.iter().rposition(|byte| *byte != u8::MAX) {
        Some(last) => [&prefix[..last], &[prefix[last] + 1]].concat(),
        None => vec![0],
    };
    json!({"key": encode(if prefix.is_empty() { &[0] } else { prefix }), "range_end": encode(&end)})
}

pub(super) fn merged(mut object: Value, more: Value) -> Value {
    if let (Value::Object(object), Value::Object(more)) = (&mut object, more) {
        object.extend(more);
    }
    object
}

/// Absent fields mean "no" and "none", so only what has etcd's header counts as an answer.
pub(super) fn decode(response: Response) -> Outcome<Value> {
    let mut reply: Value = serde_json::from_slice(&response.body).unwrap_or_default();
    if let Some(streamed) = reply.get_mut("result") {
        reply = streamed.take();
    }
    if response.status == 200 && reply["header"].is_object() {
        return Ok(reply);
    }
    Err(match reply["message"].as_str().or(reply["error"]["message"].as_str()) {
        Some(message) => refusal(message, response.status),
        None => {
            // JSON could be another program's data, or an echo of our request with its password or token.
            let words = response.body.split(|byte| *byte == b'{').next().unwrap_or_default();
            let text = format!("HTTP status {}: {}", response.status, quoted(words.trim_ascii()));
            match response.status {
                404 => Failure::new(Cause::Unsupported, text)
                    .within("locks need etcd 3.4 or later with --enable-grpc-gateway"),
                502..=504 => Failure::new(Cause::RefusedForNow, text).with_unknown_outcome(true),
                400..500 => Failure::new(Cause::Other, text),
                _ => Failure::new(Cause::Other, text).with_unknown_outcome(true),
            }
        }
    })
}

/// The gateway gives several errors one status, and etcd's own clients too tell them apart by these texts.
fn refusal(message: &str, status: u16) -> Failure {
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
        "user name is empty" => Failure::new(Cause::Denied, text).within("it needs a user and a password"),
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
