//! Listing the locks, with `SCAN`. Every command is short, whatever the server holds.

use redis::{Value, cmd, from_redis_value};
use uuid::Uuid;

use super::codec::{RedisConnection, unless_error};
use super::errors::{lacks_command, unexpected};
use super::node::RedisNode;
use crate::backend::{Backend, Holder, Page, Pattern};
use crate::clock::Deadline;
use crate::error::Result;
use crate::failure::{Cause, Outcome};
use crate::key::{Key, MARKER};
use crate::runtime::join_all;
use crate::token;

/// So many of the longest names of locks still fit in one reply.
const COUNT: u64 = 400;
/// A generated token starts with a UUID of this length and a colon.
const UUID_BYTES: usize = 36;

/// Holders that are looked up together.
const BATCH: usize = 32;

/// The keys of one page that look like locks on one node.
#[derive(Default)]
pub(super) struct Candidates {
    found: Vec<Candidate>,
    /// Without its holders.
    page: Page,
}

struct Candidate {
    key: Key,
    is_group: bool,
}

impl Candidates {
    /// The page of those that `backend` shows to be locks of ours.
    pub async fn look_up(mut self, backend: &dyn Backend) -> Result<Page> {
        for batch in self.found.chunks(BATCH) {
            let answers =
                join_all(batch.iter().map(|one| backend.holder(&one.key)).collect::<Vec<_>>()).await;
            for (Candidate { key, is_group }, answer) in batch.iter().zip(answers) {
                let Some(holder) = answer?.filter(|holder| holder.data.is_none()) else { continue };
                let by_value =
                    holder.token.as_deref().map_or(*is_group, |token| token::origin(token).is_some());
                if by_value || holder.held.is_some() || holder.waiters > Some(0) {
                    self.page.holders.push(Holder { key: Some(key.name().into()), ..holder });
                }
            }
        }
        Ok(self.page)
    }
}

/// The page at `cursor`, which is empty for the first.
pub(super) async fn scan(node: &RedisNode, pattern: &Pattern, cursor: &[u8]) -> Outcome<Candidates> {
    scan_master(node, pattern, cursor).await.inspect_err(|_| {
        node.topology.forget();
    })
}

/// The cursor is "SLOT NUMBER ADDRESS": the master's first slot, and where its `SCAN` stands.
async fn scan_master(node: &RedisNode, pattern: &Pattern, cursor: &[u8]) -> Outcome<Candidates> {
    let mut fields = str::from_utf8(cursor).unwrap_or_default().splitn(3, ' ');
    let from_slot = fields.next().and_then(|slot| slot.parse().ok()).unwrap_or(0);
    let masters = node.topology.masters(&node.connections).await?;
    let mut masters = masters.iter().filter(|(slot, _)| *slot >= from_slot);
    let Some((slot, address)) = masters.next() else { return Ok(Candidates::default()) };
    // A cursor means nothing to the master's successor.
    let number = fields.next().filter(|_| fields.next() == Some(&address.to_string())).unwrap_or("0");

    let connection = node.connections.get(address, Deadline::NONE).await?;
    let scan = cmd("SCAN").arg(number).arg("MATCH").arg(glob(pattern)).arg("COUNT").arg(COUNT).clone();
    let reply = connection.query(&scan, Deadline::NONE).await;
    let reply = reply.map_err(|failure| failure.within("a listing needs SCAN, which few proxies pass on"))?;
    let (number, names): (u64, Vec<Vec<u8>>) = from_redis_value(reply).map_err(|_| unexpected())?;
    let next = match number {
        0 => masters.next().map(|(slot, _)| slot.to_string()),
        _ => Some(format!("{slot} {number} {address}")),
    };
    let scanned = if number == 0 { names.len() as u64 } else { COUNT };
    let page = Page { holders: Vec::new(), scanned, next: next.map(String::into_bytes) };
    Ok(Candidates { found: candidates(&connection, pattern, &names).await?, page })
}

/// It also matches the side keys. Two stars at most keep it cheap for any server.
fn glob(pattern: &Pattern) -> Vec<u8> {
    let escape = |byte| br"\*?[]".contains(&byte).then_some(b'\\').into_iter().chain([byte]);
    let escaped = |text: Vec<u8>| text.into_iter().flat_map(escape).collect::<Vec<_>>();
    let runs = [escaped(pattern.prefix()), escaped(pattern.infix())];
    let count = if runs[1].is_empty() { 1 } else { 2 };
    runs[..count].iter().flat_map(|run| run.iter().chain(b"*")).copied().collect()
}

/// Reads only the first bytes of a value, which may be an application's and of any size.
async fn candidates(
    connection: &RedisConnection,
    pattern: &Pattern,
    names: &[Vec<u8>],
) -> Outcome<Vec<Candidate>> {
    let (mut found, mut asked) = (Vec::new(), Vec::new());
    for name in names {
        let marker = name.windows(MARKER.len()).position(|window| window == MARKER.as_bytes());
        let (lock, side) = name.split_at(marker.unwrap_or(name.len()));
        let Some(key) = Key::from_name(lock).filter(|_| pattern.matches(lock)) else { continue };
        let role = side.get(MARKER.len()..);
        let has_proof = role.is_some_and(|role| role.starts_with(b"note:") || role.starts_with(b"queue:"));
        if role.is_none() || has_proof {
            asked.push((
                key,
                has_proof,
                connection.request(cmd("GETRANGE").arg(lock).arg(0).arg(UUID_BYTES)),
            ));
        }
    }
    for (key, has_proof, reply) in asked {
        match unless_error(reply.get(Deadline::NONE).await?) {
            Ok(Value::BulkString(start)) => {
                let is_group = start.starts_with(MARKER.as_bytes());
                if has_proof
                    || is_group
                    || start.strip_suffix(b":").is_some_and(|uuid| Uuid::try_parse_ascii(uuid).is_ok())
                {
                    found.push(Candidate { key, is_group });
                }
            }
            Ok(_) => (),
            // It has just moved to another member, where the look-up will follow it.
            Err(failure) if failure.has_code("MOVED") || failure.has_code("ASK") => {
                found.push(Candidate { key, is_group: false });
            }
            Err(failure) if failure.has_code("WRONGTYPE") => (),
            // SCAN also names the keys that this user may not read.
            Err(failure) if failure.cause == Cause::Denied && !lacks_command(&failure, "'getrange'") => (),
            Err(failure) => return Err(failure),
        }
    }
    Ok(found)
}
