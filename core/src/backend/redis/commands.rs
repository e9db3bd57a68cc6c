//! Redis's operations on a lock, as commands.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use redis::{Cmd, cmd};

use super::packer::Packer;
use super::side_key::{Role, SlotSource};
use crate::backend::node::Marker;
use crate::backend::{Claim, Expiry, Mode, NewRecord};
use crate::clock::{Lease, unix_time};
use crate::key::MARKER;
use crate::net::Listener;
use crate::token::Token;

/// The scripts skip a waiter that has not looked for this long.
const PLACE_LIFE_MILLIS: u64 = 1500;

/// What to do with a claim. Those that concern no hold of ours use only its key.
#[derive(Clone)]
pub(super) enum Verb<'a> {
    /// Takes a free key exclusively, whoever waits.
    Set(Lease),
    /// Takes the key in turn, or what has been passed to the place.
    Acquire(Lease, Option<Place>),
    /// Passes a lock that was won on too few nodes to the waiters ahead of this place, and waits there again.
    StepBack(Place),
    /// Turns a reader into the writer, with at least this lease.
    Promote(Lease, Option<Place>),
    Demote,
    /// Frees the token's hold, and whatever this ticket has or waits for.
    Release(Option<&'a Token>),
    Verify,
    /// Writes a forgotten hold again, while the marker is this one.
    Reclaim(Lease, Marker),
    Extend(Expiry),
    /// Looks for the token's hold, and may give it to a successor.
    Find(Option<&'a Token>),
    /// Issues the next fencing token, or raises the counter to the one given.
    Fence(Option<u64>),
    Inspect,
    Break,
    /// With the hold's age and the note's text.
    WriteNote(Duration, &'a [u8]),
    RemoveNote,
    ReadRecord {
        by_script: bool,
    },
    WriteRecord(NewRecord<'a>),
}

/// A waiter's place in one node's queue.
#[derive(Clone)]
pub(super) struct Place {
    /// Stands for the waiter. It is never a hold's token, so a lock under it is only reserved.
    pub ticket: Token,
    /// The token under which the ticket asks for the whole hold, if it does.
    pub heir: Option<Token>,
    /// Lower goes first. Without one, the node goes by arrival.
    pub rank: Option<u64>,
    /// Whether the waiter stays in the queue if the lock is busy.
    pub stays: bool,
    /// The node attaches it to a connection if it can announce the waiter's turn. Otherwise the waiter polls.
    pub listener: Arc<Listener>,
}

impl Verb<'_> {
    pub fn place(&self) -> Option<&Place> {
        match self {
            Self::Acquire(_, place) | Self::Promote(_, place) => place.as_ref(),
            Self::StepBack(place) => Some(place),
            _ => None,
        }
    }

    /// Whether its reply counts only by the marker that is read after it.
    pub fn needs_marker(&self) -> bool {
        matches!(self, Self::Set(_) | Self::Acquire(..) | Self::Promote(..))
    }

    /// Whether it can do without its side keys, at the cost of the queue.
    pub fn works_on_main_key_alone(&self, mode: Mode) -> bool {
        mode == Mode::Exclusive
            && !matches!(
                self,
                Self::Fence(_)
                    | Self::Demote
                    | Self::WriteNote(..)
                    | Self::RemoveNote
                    | Self::ReadRecord { .. }
                    | Self::WriteRecord(_)
            )
    }
}

/// Which keys a script is given. While a Cluster slot moves, only a command on one key is sure to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keys {
    Main,
    All,
    /// All, and one that never exists. A moving slot then refuses the script at its start, where it
    /// would otherwise fail half way, on touching a key that it had just emptied.
    AllOrNone,
}

struct Script {
    /// Its bit in the set of scripts that a connection has sent whole.
    bit: u8,
    source: &'static str,
    hash: String,
}

static LOCK: LazyLock<Script> = LazyLock::new(|| Script::new(1, include_str!("lua/lock.lua")));
static NOTES: LazyLock<Script> = LazyLock::new(|| Script::new(2, include_str!("lua/notes.lua")));
static FENCE: LazyLock<Script> = LazyLock::new(|| Script::new(4, include_str!("lua/fence.lua")));
static RECORD: LazyLock<Script> = LazyLock::new(|| Script::new(8, include_str!("lua/record.lua")));

type KnownRole = LazyLock<Role>;

static MEMBERS: KnownRole = LazyLock::new(|| Role::new("members"));
static TICKETS: KnownRole = LazyLock::new(|| Role::new("queue"));
static WAITERS: KnownRole = LazyLock::new(|| Role::new("waiters"));
static NOTE_TEXT: KnownRole = LazyLock::new(|| Role::new("note"));
static RECLAIMED: KnownRole = LazyLock::new(|| Role::new("reclaimed"));
static COUNTER: KnownRole = LazyLock::new(|| Role::new("fence"));
static STORED: KnownRole = LazyLock::new(|| Role::new("result"));
static ABSENT: KnownRole = LazyLock::new(|| Role::new("absent"));

// The side keys that follow the main key, in the order in which the scripts name them.
static GROUP: &[&KnownRole] = &[&MEMBERS];
static QUEUE: &[&KnownRole] = &[&MEMBERS, &TICKETS, &WAITERS];
static NOTE: &[&KnownRole] = &[&MEMBERS, &TICKETS, &WAITERS, &NOTE_TEXT];
static RESULT: &[&KnownRole] = &[&STORED];

impl Script {
    fn new(bit: u8, source: &'static str) -> Self {
        Self { bit, source, hash: redis::Script::new(source).get_hash().into() }
    }
}

/// Fails where scripts cannot run. A proxy needs a key to route it by; nothing is stored there.
pub(super) fn probe(needs_key: bool) -> Cmd {
    let key = needs_key.then(|| format!("{MARKER}probe"));
    cmd("EVAL").arg(include_str!("lua/probe.lua")).arg(key.iter().len()).arg(key).clone()
}

/// Sends a script whole unless it is in `known`, to which it is then added. `channel` is where to announce the
/// turn of the verb's place, and is empty for a waiter that polls. A reclaim has the marker's name in its place.
pub(super) fn write(
    claim: &Claim,
    verb: &Verb,
    keys: Keys,
    channel: &[u8],
    known: &mut u8,
    out: &mut Vec<u8>,
) {
    let (Claim { key, token, mode }, mut command) = (claim, Packer::new(out));
    let group = if *mode == Mode::Exclusive { &[] } else { GROUP };
    let (script, operation, roles, lease) = match *verb {
        Verb::Set(lease) => {
            command.text("SET").bytes(key.name()).bytes(token.as_bytes()).text("NX");
            if let Some(millis) = lease.millis() {
                command.text("PX").number(millis);
            }
            return command.finish();
        }
        Verb::ReadRecord { by_script: true } => (&RECORD, "read-record", RESULT, None),
        Verb::ReadRecord { by_script: false } => {
            return command.text("GET").side_key(key.name(), STORED.ending(SlotSource::of(key))).finish();
        }
        Verb::WriteRecord(record) if record.is_blank => (&RECORD, "remove-record", RESULT, None),
        Verb::WriteRecord(_) => (&RECORD, "write-record", RESULT, None),
        Verb::Acquire(lease, _) => (&LOCK, "acquire", QUEUE, Some(lease)),
        Verb::StepBack(_) => (&LOCK, "step-back", QUEUE, None),
        Verb::Promote(lease, _) => (&LOCK, "promote", QUEUE, Some(lease)),
        Verb::Demote => (&LOCK, "demote", QUEUE, None),
        Verb::Release(_) => (&LOCK, "release", QUEUE, None),
        Verb::Reclaim(lease, _) => (&LOCK, "reclaim", &[&MEMBERS, &RECLAIMED][..], Some(lease)),
        Verb::Verify => (&LOCK, "verify", group, None),
        Verb::Extend(Expiry::AtLeast(lease)) => (&LOCK, "extend-at-least", group, Some(lease)),
        Verb::Extend(Expiry::Exactly(lease)) => (&LOCK, "extend-exactly", group, Some(lease)),
        Verb::Find(_) => (&LOCK, "find", GROUP, None),
        Verb::Break => (&LOCK, "break", NOTE, None),
        Verb::Fence(_) => (&FENCE, "fence", &[&COUNTER][..], None),
        Verb::Inspect => (&NOTES, "inspect", NOTE, None),
        Verb::WriteNote(..) => (&NOTES, "write-note", NOTE, None),
        Verb::RemoveNote => (&NOTES, "remove-note", NOTE, None),
    };
    match *known & script.bit {
        0 => command.text("EVAL").text(script.source),
        _ => command.text("EVALSHA").text(&script.hash),
    };
    *known |= script.bit;

    let roles = if keys == Keys::Main { &[] } else { roles };
    let has_members = roles.first().is_some_and(|role| std::ptr::eq(*role, &MEMBERS));
    let guard = (keys == Keys::AllOrNone && has_members).then_some(&ABSENT);
    command.number((1 + roles.len() + guard.iter().len()) as u64).bytes(key.name());
    let source = SlotSource::of(key);
    for role in roles.iter().copied().chain(guard) {
        command.side_key(key.name(), role.ending(source));
    }

    command.text(operation).bytes(token.as_bytes()).number(unix_time().as_millis() as u64);
    match *verb {
        Verb::Release(other) | Verb::Find(other) => command.bytes(other.map_or(b"", Token::as_bytes)),
        Verb::Reclaim(lease, marker) => {
            command.text("").text(&mode_name(*mode)).number_or_empty(lease.millis());
            command.text(&marker.text()).bytes(channel)
        }
        Verb::WriteRecord(record) => command.number_or_empty(record.life.millis()).bytes(record.bytes),
        Verb::Fence(chosen) => command.number_or_empty(chosen),
        Verb::WriteNote(held, text) => command
            .text(if token.is_chosen() { "c" } else { "g" })
            .number(held.as_millis() as u64)
            .bytes(text),
        _ => {
            let place = verb.place();
            command.bytes(place.map_or(b"", |place| place.ticket.as_bytes())).text(&mode_name(*mode));
            command.number_or_empty(lease.and_then(Lease::millis));
            command.number_or_empty(place.and_then(|place| place.rank));
            command
                .number_or_empty(place.filter(|place| place.stays).map(|_| PLACE_LIFE_MILLIS))
                .bytes(channel)
        }
    };
    command.finish();
}

fn mode_name(mode: Mode) -> Cow<'static, str> {
    match mode {
        Mode::Exclusive => "exclusive".into(),
        Mode::Shared => "shared".into(),
        Mode::Permit(count) => format!("permits:{count}").into(),
    }
}

#[test]
fn a_connection_sends_each_script_whole_once() {
    let key = crate::key::Key::new(b"", b"key").unwrap();
    let (claim, mut known) = (Claim { key, token: Token::generate(), mode: Mode::Exclusive }, 0);
    for expected in ["\r\nEVAL\r\n", "\r\nEVALSHA\r\n"] {
        for verb in [Verb::Demote, Verb::Inspect, Verb::Fence(None)] {
            let mut sent = Vec::new();
            write(&claim, &verb, Keys::All, b"", &mut known, &mut sent);
            assert!(String::from_utf8_lossy(&sent).contains(expected));
        }
    }
}
