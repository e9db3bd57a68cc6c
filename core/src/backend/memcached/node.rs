//! Lock operations as Memcached commands.
//!
//! Memcached cannot compare a value, so an owner's change is a read, a comparison here, and a
//! write on the condition that the item's CAS is the same. A restarted server counts CAS from 1
//! again, so a CAS is used only on the connection that read it.
//!
//! The classic commands do all of that. The meta commands, where the server has them, add the
//! lease that is left, and a release that needs no free memory.

use std::sync::Arc;
use std::time::Duration;

use memcache::exp::MetaOp;

use super::codec::{MemcachedConnection, Text};
use super::login::Login;
use super::queue::{QueuedContender, Queues};
use super::requested_leases::{HoldName, RequestedLeases};
use super::wire::{self, EXPIRED, Item, Response, item_name};
use crate::backend::quorum::{Call, Node, Op, Reply, Verb};
use crate::backend::{Contender, Expiry, Grant, Holder, Mode};
use crate::clock::{Deadline, Lease};
use crate::failure::{Cause, Failure, Outcome};
use crate::key::Key;
use crate::net::{Address, Pool};
use crate::token::MAX_TOKEN_BYTES;

/// The server's clock counts whole seconds and now and then skips one.
const PADDING_SECONDS: u64 = 2;
/// Anything longer is read as a date.
const LONGEST_SECONDS: u64 = 30 * 86_400;
const MAX_CONFLICTS: u8 = 16;
/// What a hand-over writes where the item's own lease is unknown. The taker's lease follows at once.
const HAND_OVER_LEASE: Lease = Lease::Finite(Duration::from_secs(600));
const CAS_DISABLED: &str = "it runs with CAS disabled (-C), so a lock's owner cannot be checked";
const LEASE_UNKNOWN: &str = "resume() with keepToken must know the lease that is left, \
    which needs Memcached 1.6 or later with no twemproxy in front";

pub(super) struct MemcachedNode {
    name: String,
    login: Arc<Login>,
    pool: Pool<MemcachedConnection, Address>,
    requested_leases: RequestedLeases,
    queues: Arc<Queues>,
}

impl Node for MemcachedNode {
    type Codec = Text;

    const LONGEST_LEASE: Duration = Duration::from_secs(LONGEST_SECONDS - PADDING_SECONDS);

    fn name(&self) -> &str {
        &self.name
    }

    fn identity(&self) -> String {
        self.login.address.canonical()
    }

    fn timeout(&self) -> Duration {
        self.login.transport.timeout
    }

    fn pool(&self) -> &Pool<MemcachedConnection, Address> {
        &self.pool
    }

    async fn connection(self: &Arc<Self>, _: &Key, deadline: Deadline) -> Outcome<MemcachedConnection> {
        self.pool.get(&self.login.address, deadline, || self.login.clone().connect()).await
    }

    async fn warnings(&self, _is_in_quorum: bool) -> Vec<String> {
        super::settings::unsafe_settings(&self.login).await
    }

    async fn run(self: &Arc<Self>, call: &Call<Text>, connection: MemcachedConnection) -> Outcome<Reply> {
        match call.op.verb {
            Verb::Add(lease) => self.add(call, &connection, lease).await,
            _ => {
                let reply = self.read_and_write(call, &connection).await?;
                if matches!(call.op.verb, Verb::Release(_) | Verb::Break) && reply == Reply::Yes {
                    self.queues.wake_first(&call.op.key);
                }
                Ok(reply)
            }
        }
    }

    fn in_order(
        self: &Arc<Self>,
        unordered: Box<dyn Contender<Box<dyn Grant>>>,
    ) -> Box<dyn Contender<Box<dyn Grant>>> {
        Box::new(QueuedContender::new(self.clone(), self.queues.clone(), unordered))
    }
}

impl MemcachedNode {
    pub fn new(login: Login) -> Self {
        let name = format!("memcache://{}", login.address.canonical());
        Self {
            queues: Arc::new(Queues::new(&name)),
            name,
            login: Arc::new(login),
            pool: Pool::default(),
            requested_leases: RequestedLeases::new(),
        }
    }

    /// `add` tells no CAS, so a read goes behind it.
    async fn add(&self, call: &Call<Text>, connection: &MemcachedConnection, lease: Lease) -> Outcome<Reply> {
        let (Call { op, deadline, .. }, name) = (call, item_name(&call.op.key));
        let added =
            connection.send(|_, out| wire::store(&name, op.token.as_bytes(), seconds(lease), None, out));
        let read = connection.send(|_, out| wire::classic("gets", &name, out));
        match (added.get(*deadline).await?, read.get(*deadline).await?) {
            (Response::Changed, Response::Item(item)) if item.value == op.token.as_bytes() => {
                if item.cas == 0 {
                    connection.send(|_, out| wire::classic("delete", &name, out)).get(*deadline).await?;
                    return Err(Failure::new(Cause::Unsupported, CAS_DISABLED));
                }
                self.requested_leases.forget(&hold_name(op));
                connection.with_codec(|codec| codec.remember(hold_name(op), item.cas));
                Ok(Reply::Yes)
            }
            (Response::Changed, _) => Ok(Reply::Yes),
            (Response::NotStored, _) | (Response::Error(..), Response::Item(_)) => Ok(Reply::TAKEN),
            (other, _) => Err(other.into_failure()),
        }
    }

    async fn read_and_write(&self, call: &Call<Text>, connection: &MemcachedConnection) -> Outcome<Reply> {
        let (Call { op, deadline, .. }, name) = (call, item_name(&call.op.key));
        let is_release = matches!(op.verb, Verb::Release(_));
        let mut remembered =
            is_release.then(|| connection.with_codec(|codec| codec.added.remove(&hold_name(op)))).flatten();
        for _ in 0..=MAX_CONFLICTS {
            let (cas, left) = match remembered.take() {
                Some(cas) => (cas, None),
                None => match connection.try_send(|codec, out| read(codec, &name, out)).get(*deadline).await?
                {
                    Response::Missing => return Ok(Reply::No),
                    Response::Item(item) if let Some(settled) = judge(op, &item) => return settled,
                    Response::Item(Item { cas: 0, .. }) => {
                        return Err(Failure::new(Cause::Unsupported, CAS_DISABLED));
                    }
                    Response::Item(item) => (item.cas, certain_lease(&item)),
                    other => return Err(other.into_failure()),
                },
            };
            match connection
                .try_send(|codec, out| self.write(op, codec, cas, left, out))
                .get(*deadline)
                .await?
            {
                Response::Conflict => (),
                Response::Missing => return Ok(Reply::No),
                Response::Changed if matches!(op.verb, Verb::Find(_)) => {
                    return Ok(Reply::Found(Mode::Exclusive, left.unwrap_or(HAND_OVER_LEASE)));
                }
                Response::Changed => return Ok(Reply::Yes),
                other => return Err(other.into_failure()),
            }
        }
        Err(Failure::new(
            Cause::Other,
            format_args!("the item changed under {MAX_CONFLICTS} writes in a row"),
        ))
    }

    /// `left` is the item's lease as read.
    fn write(&self, op: &Op, codec: &Text, cas: u64, left: Option<Lease>, out: &mut Vec<u8>) -> Outcome<()> {
        let name = item_name(&op.key);
        let (value, expiry) = match &op.verb {
            Verb::Extend(expiry @ (Expiry::AtLeast(asked) | Expiry::Exactly(asked))) => {
                let lease =
                    if left.is_some() { *asked } else { self.requested_leases.note(hold_name(op), *expiry) };
                (op.token.as_bytes(), seconds(lease))
            }
            Verb::Find(Some(successor)) => (successor.as_bytes(), seconds(left.unwrap_or(HAND_OVER_LEASE))),
            _ if codec.has_meta_delete() => {
                return wire::meta(MetaOp::Delete, &name, &[&format!("C{cas}")], out);
            }
            _ => {
                self.requested_leases.forget(&hold_name(op));
                (&b""[..], EXPIRED)
            }
        };
        wire::store(&name, value, expiry, Some(cas), out);
        Ok(())
    }
}

fn read(codec: &Text, name: &[u8], out: &mut Vec<u8>) -> Outcome<()> {
    if codec.has_meta_commands {
        return wire::meta(MetaOp::Get, name, &["v", "s", "f", "c", "t"], out);
    }
    wire::classic("gets", name, out);
    Ok(())
}

/// The outcome, if the item as read settles it with no write.
fn judge(op: &Op, item: &Item) -> Option<Outcome<Reply>> {
    let left = certain_lease(item);
    let remaining = left.and_then(Lease::length);
    Some(Ok(match &op.verb {
        Verb::Inspect | Verb::Break if let Some(data) = as_data(item) => {
            Reply::Holder(Holder::not_a_lock(data, remaining))
        }
        Verb::Inspect => Reply::Holder(Holder::with_token(Some(item.value.clone()), remaining)),
        Verb::Break => return None,
        _ if item.value != op.token.as_bytes() => Reply::No,
        Verb::Verify => Reply::Yes,
        Verb::Find(None) => match left {
            Some(left) => Reply::Found(Mode::Exclusive, left),
            None => return Some(Err(Failure::new(Cause::Unsupported, LEASE_UNKNOWN))),
        },
        Verb::Extend(Expiry::AtLeast(lease)) if left >= Some(*lease) => Reply::Yes,
        _ => return None,
    }))
}

/// What the item is, if no lock library stores its like. Theirs are short strings, numbers or booleans.
fn as_data(item: &Item) -> Option<String> {
    // php-memcached keeps the type in the low four bits, where 4 and above are its serializers.
    const SERIALIZED_OR_COMPRESSED: u64 = 0b1_1100;
    if item.value.len() > MAX_TOKEN_BYTES {
        Some(format!("an item of {} bytes", item.value.len()))
    } else {
        (item.flags & SERIALIZED_OR_COMPRESSED != 0).then(|| "a serialized or compressed item".into())
    }
}

fn certain_lease(item: &Item) -> Option<Lease> {
    Some(u64::try_from(item.seconds_left?).map_or(Lease::Endless, |seconds| {
        Lease::Finite(Duration::from_secs(seconds.saturating_sub(PADDING_SECONDS)))
    }))
}

fn hold_name(op: &Op) -> HoldName {
    (op.key.name().to_vec(), op.token.as_bytes().to_vec())
}

/// Zero never expires.
fn seconds(lease: Lease) -> u64 {
    lease.millis().map_or(0, |millis| (millis.div_ceil(1000) + PADDING_SECONDS).min(LONGEST_SECONDS))
}
