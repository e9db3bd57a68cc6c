//! The operations on one Memcached server.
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

use super::codec::{self, EXPIRED, Item, MemcachedConnection, Response, Text, item_name};
use super::login::Login;
use super::requested_leases::{RequestedLeases, hold_name};
use super::warnings;
use crate::backend::node::{Call, CleanUps, Forced, Node};
use crate::backend::{Claim, Expiry, Holder, Mode};
use crate::clock::{Deadline, Instant, Lease};
use crate::failure::{Cause, Failure, Outcome};
use crate::key::Key;
use crate::net::{Address, InUse, Pool};
use crate::token::{MAX_TOKEN_BYTES, Token};

/// The server's clock counts whole seconds and now and then skips one.
const PADDING_SECONDS: u64 = 2;
/// Anything longer is read as a date.
const LONGEST_SECONDS: u64 = 30 * 86_400;
const MAX_CONFLICTS: u8 = 16;
/// What a hand-over writes where the item's own lease is unknown. The new owner's lease follows at once.
const HAND_OVER_LEASE: Lease = Lease::Finite(Duration::from_secs(600));
const CAS_DISABLED: &str = "it runs with CAS disabled (-C), so a lock's owner cannot be checked";
const LEASE_UNKNOWN: &str = "resume() with keepToken must know the lease that is left, \
    which needs Memcached 1.6 or later with no twemproxy in front";

type MemcachedCall = Call<MemcachedConnection>;

pub(super) struct MemcachedNode {
    name: String,
    login: Arc<Login>,
    pool: Pool<MemcachedConnection, Address>,
    requested_leases: RequestedLeases,
    clean_ups: CleanUps,
}

/// What to do with an item that has been read.
enum Change<'a> {
    Keep,
    Store(&'a Token, Lease),
    Delete,
}

impl Node for MemcachedNode {
    type Link = MemcachedConnection;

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

    fn keep_open(&self) -> InUse {
        self.pool.keep_open()
    }

    fn silent_since(&self) -> Option<Instant> {
        self.pool.silent_since()
    }

    /// `add` tells no CAS, so a read goes behind it.
    async fn take(&self, claim: &Claim, lease: Lease, call: MemcachedCall) -> Outcome<bool> {
        let connection = call.connection(false, || self.connection(call.deadline)).await?;
        let (name, token) = (item_name(&claim.key), claim.token.as_bytes());
        let added = connection.send(|_, out| codec::store("add", &name, token, seconds(lease), None, out));
        let read = connection.send(|_, out| codec::classic("gets", &name, out));
        match (added.get(call.deadline).await?, read.get(call.deadline).await?) {
            (Response::Changed, Response::Item(item)) if item.value == token => {
                if item.cas == 0 {
                    connection.send(|_, out| codec::classic("delete", &name, out)).get(call.deadline).await?;
                    return Err(Failure::new(Cause::Unsupported, CAS_DISABLED));
                }
                let hold = hold_name(claim);
                self.requested_leases.forget(&hold);
                connection.with_codec(|codec| codec.remember(hold, item.cas));
                Ok(true)
            }
            (Response::Changed, _) => Ok(true),
            (Response::NotStored, _) | (Response::Error(..), Response::Item(_)) => Ok(false),
            (other, _) => Err(other.into_failure()),
        }
    }

    async fn verify(&self, claim: &Claim, call: MemcachedCall) -> Outcome<bool> {
        Ok(self.update(&claim.key, Some(&claim.token), call, |_| Change::Keep).await?.is_some())
    }

    async fn extend(&self, claim: &Claim, expiry: Expiry, call: MemcachedCall) -> Outcome<bool> {
        let change = |item: &Item| match (certain_lease(item), expiry) {
            (Some(left), Expiry::AtLeast(lease)) if left >= lease => Change::Keep,
            (Some(_), Expiry::AtLeast(lease) | Expiry::Exactly(lease)) => Change::Store(&claim.token, lease),
            (None, _) => Change::Store(&claim.token, self.requested_leases.note(hold_name(claim), expiry)),
        };
        Ok(self.update(&claim.key, Some(&claim.token), call, change).await?.is_some())
    }

    async fn release(&self, claim: &Claim, call: MemcachedCall) -> Outcome<bool> {
        let connection = call.connection(true, || self.connection(call.deadline)).await?;
        let (name, hold) = (item_name(&claim.key), hold_name(claim));
        self.requested_leases.forget(&hold);
        if let Some(cas) = connection.with_codec(|codec| codec.added.remove(&hold))
            && let Some(is_deleted) = write(&connection, &name, cas, Change::Delete, call.deadline).await?
        {
            return Ok(is_deleted);
        }
        Ok(update_on(&connection, &name, Some(&claim.token), call.deadline, |_| Change::Delete)
            .await?
            .is_some())
    }

    fn take_back(self: &Arc<Self>, claim: &Claim, behind: Option<MemcachedConnection>) {
        let (node, claim) = (self.clone(), claim.clone());
        self.clean_ups.release(behind, move |call| {
            let (node, claim) = (node.clone(), claim.clone());
            async move { node.release(&claim, call).await.map(drop) }
        });
    }

    async fn find(
        &self,
        key: &Key,
        token: &Token,
        successor: Option<&Token>,
        call: MemcachedCall,
    ) -> Outcome<Option<(Mode, Lease)>> {
        let lease = |item: &Item| certain_lease(item).or(successor.map(|_| HAND_OVER_LEASE));
        let change = |item: &Item| {
            successor.zip(lease(item)).map_or(Change::Keep, |(to, left)| Change::Store(to, left))
        };
        let Some(item) = self.update(key, Some(token), call, change).await? else { return Ok(None) };
        let left = lease(&item).ok_or_else(|| Failure::new(Cause::Unsupported, LEASE_UNKNOWN))?;
        Ok(Some((Mode::Exclusive, left)))
    }

    async fn holder(&self, key: &Key, call: MemcachedCall) -> Outcome<Option<Holder>> {
        Ok(self.update(key, None, call, |_| Change::Keep).await?.map(|item| {
            let remaining = certain_lease(&item).and_then(Lease::length);
            match as_data(&item) {
                Some(data) => Holder::not_a_lock(data, remaining),
                None => Holder::with_token(Some(item.value), remaining),
            }
        }))
    }

    async fn force_unlock(&self, key: &Key, call: MemcachedCall) -> Outcome<Forced> {
        let change = |item: &Item| if as_data(item).is_some() { Change::Keep } else { Change::Delete };
        let item = self.update(key, None, call, change).await?;
        Ok(item.map_or(Forced::Free, |item| as_data(&item).map_or(Forced::Broken, Forced::Data)))
    }

    async fn warnings(&self, _is_in_quorum: bool) -> Vec<String> {
        warnings::unsafe_settings(&self.login).await
    }
}

impl MemcachedNode {
    pub fn new(login: Login) -> Self {
        Self {
            name: format!("memcache://{}", login.address.canonical()),
            login: Arc::new(login),
            pool: Pool::default(),
            requested_leases: RequestedLeases::new(),
            clean_ups: CleanUps::new(),
        }
    }

    pub async fn connection(&self, deadline: Deadline) -> Outcome<MemcachedConnection> {
        self.pool.get(&self.login.address, deadline, || self.login.clone().connect()).await
    }

    /// [`update_on`] the call's connection.
    async fn update<'a>(
        &self,
        key: &Key,
        owner: Option<&Token>,
        call: MemcachedCall,
        change: impl Fn(&Item) -> Change<'a>,
    ) -> Outcome<Option<Item>> {
        let connection = call.connection(false, || self.connection(call.deadline)).await?;
        update_on(&connection, &item_name(key), owner, call.deadline, change).await
    }
}

/// Reads the item and makes `change` to it, and starts again if it has changed in between. Returns the item as it
/// was read, or `None` if there is none, or if it is not `owner`'s.
async fn update_on<'a>(
    connection: &MemcachedConnection,
    name: &[u8],
    owner: Option<&Token>,
    deadline: Deadline,
    change: impl Fn(&Item) -> Change<'a>,
) -> Outcome<Option<Item>> {
    for _ in 0..=MAX_CONFLICTS {
        let item = match connection.try_send(|codec, out| read(codec, name, out)).get(deadline).await? {
            Response::Item(item) if owner.is_none_or(|token| item.value == token.as_bytes()) => item,
            Response::Item(_) | Response::Missing => return Ok(None),
            other => return Err(other.into_failure()),
        };
        if let Some(exists) = write(connection, name, item.cas, change(&item), deadline).await? {
            return Ok(exists.then_some(item));
        }
    }
    Err(Failure::new(Cause::Other, format_args!("the item changed under {MAX_CONFLICTS} writes in a row")))
}

fn read(codec: &Text, name: &[u8], out: &mut Vec<u8>) -> Outcome<()> {
    if codec.has_meta_commands {
        return codec::meta(MetaOp::Get, name, &["v", "s", "f", "c", "t"], out);
    }
    codec::classic("gets", name, out);
    Ok(())
}

/// False if the item is gone, and `None` if its CAS is another.
async fn write(
    connection: &MemcachedConnection,
    name: &[u8],
    cas: u64,
    change: Change<'_>,
    deadline: Deadline,
) -> Outcome<Option<bool>> {
    let store =
        |value, expiry| connection.send(|_, out| codec::store("cas", name, value, expiry, Some(cas), out));
    let sent = match change {
        Change::Keep => return Ok(Some(true)),
        _ if cas == 0 => return Err(Failure::new(Cause::Unsupported, CAS_DISABLED)),
        Change::Store(token, lease) => store(token.as_bytes(), seconds(lease)),
        Change::Delete if connection.with_codec(|codec| codec.has_meta_delete()) => {
            connection.try_send(|_, out| codec::meta(MetaOp::Delete, name, &[&format!("C{cas}")], out))
        }
        Change::Delete => store(b"", EXPIRED),
    };
    match sent.get(deadline).await? {
        Response::Changed => Ok(Some(true)),
        Response::Missing => Ok(Some(false)),
        Response::Conflict => Ok(None),
        other => Err(other.into_failure()),
    }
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

/// `None` on a server that does not tell.
fn certain_lease(item: &Item) -> Option<Lease> {
    Some(u64::try_from(item.seconds_left?).map_or(Lease::Endless, |seconds| {
        Lease::Finite(Duration::from_secs(seconds.saturating_sub(PADDING_SECONDS)))
    }))
}

/// Zero never expires.
fn seconds(lease: Lease) -> u64 {
    lease.millis().map_or(0, |millis| (millis.div_ceil(1000) + PADDING_SECONDS).min(LONGEST_SECONDS))
}
