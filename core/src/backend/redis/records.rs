//! The records of `once()`, each in a side key of its lock.

use redis::Value;

use super::commands::Verb;
use super::node::{RedisCall, RedisNode};
use super::operations::nobody;
use super::replies::yes_or_no;
use crate::backend::{Claim, NewRecord};
use crate::failure::Outcome;
use crate::key::Key;

pub(super) async fn read(node: &RedisNode, key: &Key, call: RedisCall) -> Outcome<Option<Vec<u8>>> {
    let bytes = |value: &Value| match value {
        Value::BulkString(bytes) => Some(Some(bytes.clone())),
        Value::Nil => Some(None),
        _ => None,
    };
    // A proxy that shards has sent the write to the server of the script's first key. None of those speaks RESP3.
    let is_direct = node.link(key, &call, false).await?.with_codec(|codec| codec.is_resp3);
    node.run(&nobody(key), Verb::ReadRecord { by_script: !is_direct }, call, bytes).await
}

pub(super) async fn write(
    node: &RedisNode,
    claim: &Claim,
    record: NewRecord<'_>,
    call: RedisCall,
) -> Outcome<bool> {
    node.run(claim, Verb::WriteRecord(record), call, yes_or_no).await
}
