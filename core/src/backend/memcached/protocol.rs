//! Lock operations as Memcached commands.
//!
//! Memcached cannot compare a value, so an owner's change is a read, a comparison here, and a
//! write on the condition that the item's CAS is the same. A restarted server counts CAS from 1
//! again, so a CAS is used only on the connection that read it.
//!
//! The classic commands do all of that. The meta commands, where the server has them, add the
//! lease that is left, and a release that needs no free memory.

use std::collections::HashMap;
use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use bytes::BytesMut;
use memcache::exp::{MAX_KEY_LENGTH, MetaOp};

use super::MemcachedNode;
use super::promises::HoldName;
use super::wire::{self, EXPIRED, Frame, Item};
use crate::backend::quorum::{Node, Op, Reply, Step, Verb};
use crate::backend::{Expiry, Holder, Mode, Refusal};
use crate::clock::{Instant, Lease};
use crate::error::quoted;
use crate::key::{Key, MARKER};
use crate::net::{Address, Transport};
use crate::token::MAX_TOKEN_BYTES;

/// The server's clock counts whole seconds and now and then skips one.
const PADDING_SECONDS: u64 = 2;
/// Anything longer is read as a date.
const LONGEST_SECONDS: u64 = 30 * 86_400;
const MAX_REMEMBERED: usize = 1024;
const MAX_CONFLICTS: u8 = 16;
const OLDEST_VERSION: [u32; 3] = [1, 5, 0];
/// Before this, `md` has another reply, or misreads the CAS.
const META_DELETE_VERSION: [u32; 3] = [1, 6, 13];
/// What a hand-over writes where the item's own lease is unknown. The taker's lease follows at once.
const HAND_OVER_LEASE: Lease = Lease::Finite(Duration::from_secs(600));
const CAS_DISABLED: &str = "it runs with CAS disabled (-C), so a lock's owner cannot be checked";
const LEASE_UNKNOWN: &str = "resume() with keepToken must know the lease that is left, \
    which needs Memcached 1.6 or later with no twemproxy in front";

#[derive(Default)]
pub struct Progress {
    stage: Stage,
    conflicts: u8,
}

#[derive(Default)]
enum Stage {
    #[default]
    Start,
    Adding,
    /// `add` has this answer. It tells no CAS, so a read was sent behind it.
    Added(Frame),
    Reading,
    Writing {
        cas: u64,
        /// The item's lease as read.
        left: Option<Lease>,
    },
    /// Taking back what was added to a server without CAS.
    Undoing,
}

#[derive(Default)]
pub struct Memory {
    /// `None` behind a proxy, whose connections outlive a restart of the server.
    version: Option<[u32; 3]>,
    has_meta_commands: bool,
    /// The CAS of each token added on this connection, which saves its release the read.
    added: HashMap<HoldName, u64>,
}

impl Node for MemcachedNode {
    type Progress = Progress;
    type Memory = Memory;
    type Frame = Frame;

    const RELEASES_IN_ONE_REQUEST: bool = false;
    const LONGEST_LEASE: Duration = Duration::from_secs(LONGEST_SECONDS - PADDING_SECONDS);

    fn name(&self) -> &str {
        &self.name
    }

    fn identity(&self) -> String {
        self.address.canonical()
    }

    fn transport(&self) -> &Transport {
        &self.transport
    }

    fn route(&self, _key: &Key, _cutoff: Instant) -> Result<Address, String> {
        Ok(self.address.clone())
    }

    fn greet(&self, out: &mut Vec<u8>) -> io::Result<usize> {
        let Some((user, password)) = &self.credentials else { return Ok(0) };
        let credentials = [user.clone(), password.read()?].join(&b' ');
        // A server without authentication takes this for a store, and forgets it at once.
        out.extend(format!("set {MARKER}auth 0 {EXPIRED} {}\r\n", credentials.len()).bytes());
        out.extend(credentials.iter().chain(b"\r\n"));
        Ok(1)
    }

    fn check_greeting(&self, frame: Frame) -> io::Result<()> {
        if frame == Frame::Changed { Ok(()) } else { Err(frame.into_error()) }
    }

    fn probe(&self, out: &mut Vec<u8>) -> usize {
        out.extend(b"version\r\nmn\r\n");
        2
    }

    fn check_probe(&self, memory: &mut Memory, frame: Frame) -> io::Result<()> {
        match frame {
            Frame::Version(text) => {
                let mut numbers = text.split(|c: char| !c.is_ascii_digit()).map(|part| part.parse().ok());
                memory.version = (|| Some([numbers.next()??, numbers.next()??, numbers.next()??]))();
                if memory.version.is_some_and(|version| version < OLDEST_VERSION) {
                    let text = quoted(text.as_bytes());
                    return Err(io::Error::other(format!(
                        "it is Memcached {text}, and locks need 1.5 or later"
                    )));
                }
                return Ok(());
            }
            Frame::NoOp => memory.has_meta_commands = true,
            // The last releases of 1.5 answer `EN`, from an earlier draft of the meta commands.
            Frame::Missing | Frame::Error(Refusal::Unsupported | Refusal::Other, _) => (),
            other => return Err(other.into_error()),
        }
        self.answers_probes.store(true, Relaxed);
        Ok(())
    }

    fn may_skip_probe(&self) -> bool {
        !self.answers_probes.load(Relaxed)
    }

    fn parse(_memory: &mut Memory, inbox: &mut BytesMut) -> io::Result<Option<Frame>> {
        wire::parse(inbox)
    }

    fn send(
        &self,
        op: &Op,
        progress: &mut Progress,
        memory: &mut Memory,
        out: &mut Vec<u8>,
    ) -> io::Result<()> {
        let (name, token, stage) = (item_name(&op.key), op.token.as_bytes(), &mut progress.stage);
        if let (Stage::Start, Verb::Release(_)) = (&stage, &op.verb)
            && let Some(cas) = memory.added.remove(&hold_name(op))
        {
            *stage = Stage::Writing { cas, left: None };
        }
        match (&*stage, &op.verb) {
            (Stage::Undoing, _) => wire::classic("delete", &name, out),
            (_, Verb::Add(lease)) => {
                *stage = Stage::Adding;
                wire::store(&name, token, seconds(*lease), None, out);
                wire::classic("gets", &name, out);
            }
            (&Stage::Writing { cas, left }, Verb::Extend(expiry)) => {
                let (Expiry::AtLeast(asked) | Expiry::Exactly(asked)) = *expiry;
                let lease = if left.is_some() { asked } else { self.promises.note(hold_name(op), *expiry) };
                wire::store(&name, token, seconds(lease), Some(cas), out);
            }
            (&Stage::Writing { cas, left }, Verb::Find(Some(successor))) => {
                wire::store(
                    &name,
                    successor.as_bytes(),
                    seconds(left.unwrap_or(HAND_OVER_LEASE)),
                    Some(cas),
                    out,
                );
            }
            (Stage::Writing { cas, .. }, _)
                if memory.has_meta_commands && memory.version >= Some(META_DELETE_VERSION) =>
            {
                wire::meta(MetaOp::Delete, &name, &[&format!("C{cas}")], out)?;
            }
            (&Stage::Writing { cas, .. }, _) => {
                self.promises.forget(&hold_name(op));
                wire::store(&name, b"", EXPIRED, Some(cas), out);
            }
            _ => {
                *stage = Stage::Reading;
                if memory.has_meta_commands {
                    wire::meta(MetaOp::Get, &name, &["v", "s", "f", "c", "t"], out)?;
                } else {
                    wire::classic("gets", &name, out);
                }
            }
        }
        Ok(())
    }

    fn receive(
        &self,
        op: &Op,
        progress: &mut Progress,
        memory: &mut Memory,
        frame: Frame,
    ) -> io::Result<Step> {
        Ok(match (std::mem::take(&mut progress.stage), frame) {
            (Stage::Undoing, _) => Step::Refused(CAS_DISABLED.into()),
            (
                Stage::Adding,
                answer @ (Frame::Changed | Frame::NotStored | Frame::Error(Refusal::ForNow, _)),
            ) => {
                progress.stage = Stage::Added(answer);
                Step::More
            }
            (Stage::Added(Frame::Changed), Frame::Item(item)) if item.value == op.token.as_bytes() => {
                if item.cas == 0 {
                    return Ok(progress.proceed(Stage::Undoing));
                }
                if !memory.has_meta_commands {
                    self.promises.forget(&hold_name(op));
                }
                memory.remember(hold_name(op), item.cas);
                Step::Done(Reply::Yes)
            }
            (Stage::Added(Frame::Changed), Frame::Item(_) | Frame::Missing) => Step::Done(Reply::Yes),
            (Stage::Added(Frame::Error(_, line)), Frame::Missing) => Step::Later(line),
            (Stage::Added(_), Frame::Item(_) | Frame::Missing) => Step::Done(Reply::TAKEN),
            (Stage::Reading | Stage::Writing { .. }, Frame::Missing) => Step::Done(Reply::No),
            (Stage::Reading, Frame::Item(item)) => {
                let (cas, left) = (item.cas, certain_lease(&item));
                match judge(op, item, left) {
                    Some(step) => step,
                    None if cas == 0 => Step::Refused(CAS_DISABLED.into()),
                    None => progress.proceed(Stage::Writing { cas, left }),
                }
            }
            (Stage::Writing { .. }, Frame::Conflict) if progress.conflicts == MAX_CONFLICTS => {
                Step::Refused(format!("the item changed under {MAX_CONFLICTS} writes in a row"))
            }
            (Stage::Writing { .. }, Frame::Conflict) => {
                progress.conflicts += 1;
                progress.proceed(Stage::Reading)
            }
            (Stage::Writing { left, .. }, Frame::Changed) => Step::Done(match op.verb {
                Verb::Find(_) => Reply::Found(Mode::Exclusive, left.unwrap_or(HAND_OVER_LEASE)),
                _ => Reply::Yes,
            }),
            (Stage::Writing { .. }, Frame::Error(Refusal::ForNow, line)) => Step::Later(line),
            (_, other) => return Err(other.into_error()),
        })
    }
}

impl Progress {
    fn proceed(&mut self, next: Stage) -> Step {
        self.stage = next;
        Step::Continue
    }
}

impl Memory {
    fn remember(&mut self, hold: HoldName, cas: u64) {
        if self.added.len() == MAX_REMEMBERED {
            self.added.clear();
        }
        if self.version.is_some() {
            self.added.insert(hold, cas);
        }
    }
}

/// The outcome, if the item as read settles it with no write.
fn judge(op: &Op, item: Item, left: Option<Lease>) -> Option<Step> {
    let remaining = left.and_then(Lease::length);
    Some(Step::Done(match &op.verb {
        Verb::Inspect | Verb::Break if let Some(data) = as_data(&item) => {
            Reply::Holder(Holder::not_a_lock(data, remaining))
        }
        Verb::Inspect => Reply::Holder(Holder::with_token(Some(item.value), remaining)),
        Verb::Break => return None,
        _ if item.value != op.token.as_bytes() => Reply::No,
        Verb::Verify => Reply::Yes,
        Verb::Find(None) => match left {
            Some(left) => Reply::Found(Mode::Exclusive, left),
            None => return Some(Step::Refused(LEASE_UNKNOWN.into())),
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

/// The name itself where Memcached allows it, so that other libraries see the same item.
fn item_name(key: &Key) -> Vec<u8> {
    let name = key.name();
    if name.len() <= MAX_KEY_LENGTH && name.iter().all(|byte| *byte > b' ' && *byte != 0x7f) {
        name.to_vec()
    } else {
        format!("{MARKER}{}", hex::encode(key.digest())).into()
    }
}

fn hold_name(op: &Op) -> HoldName {
    (op.key.name().to_vec(), op.token.as_bytes().to_vec())
}

/// Zero never expires.
fn seconds(lease: Lease) -> u64 {
    lease.millis().map_or(0, |millis| (millis.div_ceil(1000) + PADDING_SECONDS).min(LONGEST_SECONDS))
}
