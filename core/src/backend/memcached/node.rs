//! The operations on one Memcached server.
//!
//! Memcached cannot compare a value, so an owner's change is a read, a comparison here, and a
//! write on the condition that the item's CAS is the same. A restarted server counts CAS from 1
//! again, so a CAS is used only on the connection that read it. Behind a proxy it is used only at once.
//!
//! The classic commands do all of that. The meta commands, where the server has them, add the
//! lease that is left, and a release that needs no free memory.

use std::sync::Arc;
use std::time::Duration;

use memcache::exp::MetaOp;

use super::codec::{self, EXPIRED, Item, MemcachedConnection, Response, Text, item_name};
use super::login::Login;
use super::marker::{self, Reading};
use super::records;
use super::requested_leases::{RequestedLeases, hold_name};
use super::warnings;
use crate::backend::node::{Call, CleanUps, Forced, Marker, Node, Sighting, Taken};
use crate::backend::{Claim, Expiry, Holder, Mode, NewRecord, Renewal};
use crate::clock::{Deadline, Instant, Lease};
use crate::failure::{Cause, Failure, Outcome};
use crate::key::Key;
use crate::net::{Address, InUse, Pool};
use crate::token::{MAX_TOKEN_BYTES, Token};

/// The server's clock counts whole seconds and now and then skips one.
pub(super) const PADDING_SECONDS: u64 = 2;
/// Anything longer is read as a date.
pub(super) const LONGEST_SECONDS: u64 = 30 * 86_400;
const MAX_CONFLICTS: u8 = 16;
/// What a hand-over writes where the item's own lease is unknown. The new owner's lease follows at once.
const HAND_OVER_LEASE: Lease = Lease::Finite(Duration::from_secs(600));
const CAS_DISABLED: &str = "it runs with CAS disabled (-C), so a lock's owner cannot be checked";
const LEASE_UNKNOWN: &str = "resume() with keepToken must know the lease that is left, \
    which needs Memcached 1.6 or later with no twemproxy in front";

pub(super) type MemcachedCall = Call<MemcachedConnection>;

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

    async fn take(&self, claim: &Claim, lease: Lease, call: MemcachedCall) -> Outcome<Taken> {
        let connection = call.connection(false, || self.connection(call.deadline)).await?;
        let mut must_refresh = connection.with_codec(|codec| codec.marker_view.is_in_grace());
        for _ in 0..MAX_CONFLICTS {
            if must_refresh && !marker::refresh(&connection, &self.login, call.deadline).await?.is_settled() {
                break;
            }
            match self.add(&connection, claim, lease, call.deadline).await? {
                (true, Some(marker)) if marker.is_settled() => return Ok(Taken::Yes(marker.epoch)),
                (false, Some(marker)) if marker.is_settled() => return Ok(Taken::Busy),
                (is_added, _) => self.undo(is_added, claim, &call).await?,
            }
            must_refresh = true;
        }
        Ok(Taken::InGrace)
    }

    async fn marker(&self, _key: &Key, may_be_old: bool, call: MemcachedCall) -> Outcome<Marker> {
        let connection = call.connection(false, || self.connection(call.deadline)).await?;
        match connection.with_codec(|codec| codec.marker_view.marker()).filter(|_| may_be_old) {
            Some(known) => Ok(known),
            None => marker::refresh(&connection, &self.login, call.deadline).await,
        }
    }

    async fn marker_known_since(&self, _key: &Key, call: MemcachedCall) -> Outcome<Instant> {
        Ok(self.connection(call.deadline).await?.with_codec(|codec| codec.marker_view.since()))
    }

    /// A write that comes too late finds no room or is undone, so it needs no condition.
    async fn restore(
        &self,
        claim: &Claim,
        lease: Lease,
        marker: Marker,
        call: MemcachedCall,
    ) -> Outcome<bool> {
        let connection = call.connection(false, || self.connection(call.deadline)).await?;
        match self.add(&connection, claim, lease, call.deadline).await? {
            (true, after) if after == Some(marker) => Ok(true),
            (true, _) => self.undo(true, claim, &call).await.map(|()| false),
            (false, _) => self.extend(claim, Expiry::AtLeast(lease), call).await,
        }
    }

    /// Reading an item also keeps a full server from evicting it.
    async fn look(&self, batch: &[Renewal<'_>], call: MemcachedCall) -> Outcome<Vec<Outcome<Sighting>>> {
        let connection = call.connection(false, || self.connection(call.deadline)).await?;
        let read =
            |one: &Renewal| connection.send(|_, out| codec::classic("gets", &item_name(&one.claim.key), out));
        let (replies, reading) = (batch.iter().map(read).collect::<Vec<_>>(), Reading::begin(&connection));
        let mut held = Vec::with_capacity(batch.len());
        for (reply, one) in replies.into_iter().zip(batch) {
            held.push(match reply.get(call.deadline).await? {
                Response::Item(item) => Ok(item.value == one.claim.token.as_bytes()),
                Response::Missing => Ok(false),
                other => Err(other.into_failure()),
            });
        }
        let Marker { epoch, .. } = match reading.finish(&connection, call.deadline).await? {
            Some((marker, _)) if marker.is_settled() => marker,
            _ => marker::refresh(&connection, &self.login, call.deadline).await?,
        };
        Ok(held.into_iter().map(|is_held| is_held.map(|is_held| Sighting { is_held, epoch })).collect())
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

    async fn read_record(&self, key: &Key, call: MemcachedCall) -> Outcome<Option<Vec<u8>>> {
        records::read(self, key, call).await
    }

    async fn write_record(&self, claim: &Claim, record: NewRecord<'_>, call: MemcachedCall) -> Outcome<bool> {
        records::write(self, claim, record, call).await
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

    /// Whether the item was added, and the marker after that. `add` tells no CAS, so a read goes behind it.
    async fn add(
        &self,
        connection: &MemcachedConnection,
        claim: &Claim,
        lease: Lease,
        deadline: Deadline,
    ) -> Outcome<(bool, Option<Marker>)> {
        let (name, token) = (item_name(&claim.key), claim.token.as_bytes());
        let added = connection.send(|_, out| codec::store("add", &name, token, seconds(lease), None, out));
        let read = connection.send(|_, out| codec::classic("gets", &name, out));
        let reading = Reading::begin(connection);
        let is_added = match (added.get(deadline).await?, read.get(deadline).await?) {
            (Response::Changed, Response::Item(item)) if item.value == token => {
                if item.cas == 0 {
                    connection.send(|_, out| codec::classic("delete", &name, out)).get(deadline).await?;
                    return Err(Failure::new(Cause::Unsupported, CAS_DISABLED));
                }
                let hold = hold_name(claim);
                self.requested_leases.forget(&hold);
                connection.with_codec(|codec| codec.remember(hold, item.cas));
                true
            }
            (Response::Changed, _) => true,
            (Response::NotStored, _) | (Response::Error(..), Response::Item(_)) => false,
            (other, _) => return Err(other.into_failure()),
        };
        let marker = reading
            .finish(connection, deadline)
            .await
            .map_err(|failure| failure.with_unknown_outcome(true))?;
        Ok((is_added, marker.map(|(marker, _)| marker)))
    }

    async fn undo(&self, is_added: bool, claim: &Claim, call: &MemcachedCall) -> Outcome<()> {
        if is_added {
            self.release(claim, call.clone()).await.map_err(|failure| failure.with_unknown_outcome(true))?;
        }
        Ok(())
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
