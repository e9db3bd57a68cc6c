//! The gateway's JSON. Bytes are base64, 64-bit numbers are strings, and a zero or false is left out.

use std::marker::PhantomData;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::json;

/// A request, and the type of its reply.
pub(super) struct Call<R> {
    pub path: &'static str,
    pub body: String,
    reply: PhantomData<fn() -> R>,
}

fn call<R>(path: &'static str, body: impl Serialize) -> Call<R> {
    Call { path, body: serde_json::to_string(&body).unwrap_or_default(), reply: PhantomData }
}

pub(super) fn range(range: Range) -> Call<Reply<Found>> {
    call("kv/range", range)
}

pub(super) fn transaction(transaction: Transaction) -> Call<Reply<Verdict>> {
    call("kv/txn", transaction)
}

pub(super) fn grant_lease(id: i64, seconds: u64) -> Call<Reply> {
    call("lease/grant", json!({"ID": id.to_string(), "TTL": seconds.to_string()}))
}

pub(super) fn revoke_lease(id: i64) -> Call<Reply> {
    call("kv/lease/revoke", json!({"ID": id.to_string()}))
}

pub(super) fn keep_lease_alive(id: i64) -> Call<Streamed<Reply<LeaseTimes>>> {
    call("lease/keepalive", json!({"ID": id.to_string()}))
}

pub(super) fn lease_times(id: i64) -> Call<Reply<LeaseTimes>> {
    call("kv/lease/timetolive", json!({"ID": id.to_string()}))
}

/// It starts at `revision`, or with 0 at once.
pub(super) fn watch(watched: &Watched, revision: i64) -> Call<Streamed<Reply<WatchStart>>> {
    let mut request = json!(watched.keys);
    request["start_revision"] = revision.to_string().into();
    request["filters"] = json!(Vec::from_iter(watched.only_deletions.then_some("NOPUT")));
    call("watch", json!({"create_request": request}))
}

pub(super) fn authenticate(name: &str, password: &str) -> Call<Reply<Authenticated>> {
    call("auth/authenticate", json!({"name": name, "password": password}))
}

pub(super) fn members() -> Call<Reply<Members>> {
    call("cluster/member/list", json!({}))
}

/// Unlike `maintenance/status`, it needs no root. Its reply has no header.
pub(super) fn alarms() -> Call<Alarms> {
    call("maintenance/alarm", json!({"action": "GET"}))
}

#[derive(PartialEq, Serialize)]
pub(super) struct Keys {
    key: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    range_end: String,
}

impl Keys {
    pub fn only(name: &[u8]) -> Self {
        Self { key: encode(name), range_end: String::new() }
    }

    /// Every key that starts with `prefix`.
    pub fn under(prefix: &[u8]) -> Self {
        let end = match prefix.iter().rposition(|byte| *byte != u8::MAX) {
            Some(last) => [&prefix[..last], &[prefix[last] + 1]].concat(),
            None => vec![0],
        };
        Self { key: encode(if prefix.is_empty() { &[0] } else { prefix }), range_end: encode(&end) }
    }

    pub fn starting_at(self, name: &[u8]) -> Self {
        if name.is_empty() { self } else { Self { key: encode(name), ..self } }
    }
}

#[derive(PartialEq)]
pub(super) struct Watched {
    pub keys: Keys,
    pub only_deletions: bool,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Range {
    All(Keys),
    Names {
        #[serde(flatten)]
        keys: Keys,
        limit: usize,
        keys_only: bool,
    },
    /// The newest first. A limit or a bound of 0 is none.
    ByAge {
        #[serde(flatten)]
        keys: Keys,
        limit: usize,
        keys_only: bool,
        sort_target: &'static str,
        sort_order: &'static str,
        min_create_revision: String,
        max_create_revision: String,
    },
}

#[derive(Serialize)]
pub(super) struct Transaction {
    #[serde(rename = "compare")]
    pub conditions: Vec<Condition>,
    #[serde(rename = "success")]
    pub then: Vec<Operation>,
    #[serde(rename = "failure", skip_serializing_if = "Vec::is_empty")]
    pub otherwise: Vec<Operation>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Condition {
    /// None of the keys exists: a comparison that names nothing else asks for version 0.
    Absent(Keys),
    Modified {
        key: String,
        target: &'static str,
        mod_revision: String,
    },
    Leased {
        key: String,
        target: &'static str,
        lease: &'static str,
    },
    Valued {
        #[serde(flatten)]
        keys: Keys,
        target: &'static str,
        result: &'static str,
        value: String,
    },
    Created {
        #[serde(flatten)]
        keys: Keys,
        target: &'static str,
        result: &'static str,
        create_revision: String,
    },
}

impl Transaction {
    /// It changes nothing, and succeeds if the conditions hold.
    pub fn check(conditions: Vec<Condition>) -> Self {
        Self { conditions, then: Vec::new(), otherwise: Vec::new() }
    }
}

impl Condition {
    pub fn last_modified_at(name: &[u8], revision: i64) -> Self {
        Self::Modified { key: encode(name), target: "MOD", mod_revision: revision.to_string() }
    }

    pub fn has_no_lease(name: &[u8]) -> Self {
        Self::Leased { key: encode(name), target: "LEASE", lease: "0" }
    }

    /// There are keys under `prefix`, and each value starts with these words and a space.
    pub fn values_start_with(prefix: &[u8], words: &str) -> Vec<Self> {
        let bound = |result, next| Self::Valued {
            keys: Keys::under(prefix),
            target: "VALUE",
            result,
            value: encode(format!("{words}{next}").as_bytes()),
        };
        vec![bound("GREATER", ' '), bound("LESS", '!')]
    }

    pub fn none_created_before(keys: Keys, revision: i64) -> Self {
        Self::Created {
            keys,
            target: "CREATE",
            result: "GREATER",
            create_revision: (revision - 1).to_string(),
        }
    }
}

#[derive(Serialize)]
pub(super) enum Operation {
    #[serde(rename = "request_range")]
    Read(Range),
    #[serde(rename = "request_put")]
    Put { key: String, value: String, lease: String },
    #[serde(rename = "request_delete_range")]
    Delete(Keys),
    #[serde(rename = "request_txn")]
    Nested(Transaction),
}

/// An absent field means "no" or "none", so only what has etcd's header counts as a reply.
#[derive(Deserialize)]
pub(super) struct Reply<Body = ()> {
    pub header: Header,
    #[serde(flatten)]
    pub body: Body,
}

#[derive(Deserialize)]
pub(super) struct Streamed<R> {
    pub result: R,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Header {
    #[serde(deserialize_with = "number")]
    pub revision: i64,
    #[serde(deserialize_with = "number")]
    pub raft_term: i64,
    pub cluster_id: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Found {
    pub kvs: Vec<Pair>,
    pub more: bool,
    /// Of all the keys in the range, whatever its limit.
    #[serde(deserialize_with = "number")]
    pub count: i64,
    /// For a page of names: our own entries among them with their values, if the same request has read those.
    #[serde(skip)]
    pub values: Option<Vec<Pair>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Pair {
    #[serde(deserialize_with = "bytes")]
    pub key: Vec<u8>,
    #[serde(deserialize_with = "bytes")]
    pub value: Vec<u8>,
    #[serde(deserialize_with = "number")]
    pub lease: i64,
    #[serde(deserialize_with = "number")]
    pub create_revision: i64,
    #[serde(deserialize_with = "number")]
    pub mod_revision: i64,
}

/// How a transaction went.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Verdict {
    pub succeeded: bool,
    responses: Vec<OperationReply>,
}

#[derive(Deserialize)]
struct OperationReply {
    response_range: Option<Found>,
    response_txn: Option<Verdict>,
}

impl Verdict {
    /// What its first operation has read, itself or as a nested transaction.
    pub fn first_read(&self) -> Option<&Pair> {
        self.read_at(0)
    }

    pub fn read_at(&self, operation: usize) -> Option<&Pair> {
        match self.responses.get(operation)? {
            OperationReply { response_txn: Some(nested), .. } => nested.first_read(),
            OperationReply { response_range, .. } => response_range.as_ref()?.kvs.first(),
        }
    }
}

impl Reply<Verdict> {
    /// What its last operation has read.
    pub fn into_last_read(mut self) -> Reply<Found> {
        let found = self.body.responses.pop().and_then(|last| last.response_range);
        Reply { header: self.header, body: found.unwrap_or_default() }
    }

    /// The page of names that its last operation but one has read, with the values that the last has.
    pub fn into_page_with_values(mut self) -> Reply<Found> {
        let values = self.body.responses.pop().and_then(|last| last.response_range).map(|found| found.kvs);
        let page = self.into_last_read();
        Reply { body: Found { values, ..page.body }, ..page }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct LeaseTimes {
    #[serde(rename = "TTL", deserialize_with = "number")]
    pub left: i64,
    #[serde(rename = "grantedTTL", deserialize_with = "number")]
    pub granted: i64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct WatchStart {
    pub created: bool,
    pub canceled: bool,
}

#[derive(Deserialize)]
pub(super) struct Authenticated {
    pub token: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Members {
    pub members: Vec<Member>,
}

#[derive(Deserialize)]
pub(super) struct Member {
    #[serde(default, rename = "isLearner")]
    pub is_learner: bool,
}

#[derive(Deserialize)]
pub(super) struct Alarms {
    #[serde(default)]
    pub alarms: Vec<Alarm>,
}

#[derive(Deserialize)]
pub(super) struct Alarm {
    pub alarm: Option<String>,
}

pub(super) fn encode(bytes: &[u8]) -> String {
    BASE64_STANDARD.encode(bytes)
}

fn bytes<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<u8>, D::Error> {
    BASE64_STANDARD.decode(String::deserialize(from)?).map_err(D::Error::custom)
}

fn number<'de, D: Deserializer<'de>>(from: D) -> Result<i64, D::Error> {
    String::deserialize(from)?.parse().map_err(D::Error::custom)
}
