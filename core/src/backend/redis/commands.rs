//! Lock operations as Redis commands, and the meaning of their replies.

use std::sync::LazyLock;
use std::time::Duration;

use redis::{Cmd, Value, cmd};

use super::side_key::SideKeys;
use crate::backend::quorum::{Op, QueueEntry, Reply, Verb};
use crate::backend::{Expiry, Holder, Mode};
use crate::clock::{Lease, unix_time};
use crate::error::quoted;
use crate::key::MARKER;
use crate::token::Token;

pub(super) struct Script {
    /// Its bit in the set of scripts that a connection has sent whole.
    pub bit: u16,
    source: &'static str,
    hash: LazyLock<String>,
    /// The side keys that follow the main key.
    roles: &'static [&'static str],
}

macro_rules! scripts {
    ($($name:ident($roles:expr) = $($file:literal),+;)+) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Position { $($name),+ }

        $(static $name: Script = {
            const SOURCE: &str = concat!($(include_str!(concat!("lua/", $file, ".lua"))),+);
            let hash = LazyLock::new((|| redis::Script::new(SOURCE).get_hash().to_owned()) as fn() -> String);
            Script { bit: 1 << Position::$name as u16, source: SOURCE, hash, roles: $roles }
        };)+
    };
}

const GROUP: &[&str] = &["members"];
const NOTE: &[&str] = &["members", "note", "queue", "waiters"];
const QUEUE: &[&str] = &["members", "queue", "waiters"];

scripts! {
    ACQUIRE(QUEUE) = "value", "claim", "holds", "queue", "acquire";
    RELEASE(QUEUE) = "value", "free", "holds", "queue", "release";
    YIELD(QUEUE) = "value", "holds", "queue", "yield";
    PROMOTE(QUEUE) = "value", "holds", "queue", "promote";
    DEMOTE(QUEUE) = "value", "holds", "queue", "demote";
    BREAK(QUEUE) = "value", "holds", "data", "queue", "break";
    EXTEND(GROUP) = "value", "holds", "extend";
    FIND(GROUP) = "value", "holds", "find";
    INSPECT(NOTE) = "value", "notes", "data", "inspect";
    WRITE_NOTE(NOTE) = "value", "notes", "write-note";
    REMOVE_NOTE(NOTE) = "value", "notes", "remove-note";
    FENCE(&["fence"]) = "fence";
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

/// Whether the operation can do without its side keys, at the cost of the queue.
pub(super) fn works_on_main_key_alone(op: &Op) -> bool {
    op.mode == Mode::Exclusive
        && !matches!(op.verb, Verb::Fence(_) | Verb::Demote | Verb::WriteNote(..) | Verb::RemoveNote)
}

/// Fails where scripts cannot run. A proxy needs a key to route it by; nothing is stored there.
pub(super) fn probe(needs_key: bool) -> Cmd {
    let key = needs_key.then(|| format!("{MARKER}probe"));
    with(cmd("EVAL"), |eval| eval.arg(include_str!("lua/probe.lua")).arg(key.iter().len()).arg(key))
}

/// Sends a script whole unless it is in `known`, to which it is then added. `channel` is where to announce a
/// grant to the operation's ticket, and is empty for a waiter that polls.
pub(super) fn command(op: &Op, keys: Keys, channel: &[u8], known: &mut u16) -> Cmd {
    let needs_no_side_key = matches!(op.verb, Verb::Extend(_) | Verb::Verify);
    let keys = if needs_no_side_key && works_on_main_key_alone(op) { Keys::Main } else { keys };
    let mut call = |script: &Script| {
        let is_known = *known & script.bit != 0;
        *known |= script.bit;
        let roles = if keys == Keys::Main { &[] } else { script.roles };
        let guard = (keys == Keys::AllOrNone && roles.contains(&"members")).then_some(&"absent");
        let mut command = Cmd::with_capacity(16, 512);
        if is_known {
            command.arg("EVALSHA").arg(&*script.hash)
        } else {
            command.arg("EVAL").arg(script.source)
        };
        command.arg(1 + roles.len() + guard.iter().len()).arg(op.key.name());
        let mut side_keys = SideKeys::of(&op.key);
        for role in roles.iter().chain(guard) {
            command.arg(side_keys.name(role));
        }
        command.arg(unix_time().as_millis() as u64).arg(op.token.as_bytes());
        command
    };
    let mode = || mode_name(op.mode);
    match &op.verb {
        Verb::Add(lease) => with(Cmd::with_capacity(6, 256), |set| {
            set.arg("SET")
                .arg(op.key.name())
                .arg(op.token.as_bytes())
                .arg("NX")
                .arg(lease.millis().map(|millis| ("PX", millis)))
        }),
        Verb::Acquire(lease, entry) => {
            with(call(&ACQUIRE), |call| at(call.arg(mode()).arg(millis(*lease)), entry.as_ref(), channel))
        }
        Verb::Yield(entry) => with(call(&YIELD), |call| at(call.arg(mode()), Some(entry), channel)),
        Verb::Promote(lease, entry) => {
            with(call(&PROMOTE), |call| at(call.arg(millis(*lease)), entry.as_ref(), channel))
        }
        Verb::Release(ticket) => with(call(&RELEASE), |call| call.arg(or_empty(ticket))),
        Verb::Verify => with(call(&EXTEND), |call| call.arg(mode()).arg("verify")),
        Verb::Extend(Expiry::AtLeast(lease)) => {
            with(call(&EXTEND), |call| call.arg(mode()).arg("at-least").arg(millis(*lease)))
        }
        Verb::Extend(Expiry::Exactly(lease)) => {
            with(call(&EXTEND), |call| call.arg(mode()).arg("exactly").arg(millis(*lease)))
        }
        Verb::Find(successor) => with(call(&FIND), |call| call.arg(or_empty(successor))),
        Verb::Fence(chosen) => with(call(&FENCE), |call| call.arg(optional(*chosen))),
        Verb::Demote => call(&DEMOTE),
        Verb::Inspect => call(&INSPECT),
        Verb::Break => call(&BREAK),
        Verb::WriteNote(held, text) => with(call(&WRITE_NOTE), |call| {
            call.arg(if op.token.is_chosen() { "c" } else { "g" }).arg(held.as_millis() as u64).arg(&**text)
        }),
        Verb::RemoveNote => call(&REMOVE_NOTE),
    }
}

fn with(mut command: Cmd, arguments: impl FnOnce(&mut Cmd) -> &mut Cmd) -> Cmd {
    arguments(&mut command);
    command
}

/// Ticket, rank, life and channel.
fn at<'a>(command: &'a mut Cmd, entry: Option<&QueueEntry>, channel: &[u8]) -> &'a mut Cmd {
    let Some(QueueEntry { ticket, rank, life, .. }) = entry else { return command.arg(&[""; 4]) };
    command
        .arg(ticket.as_bytes())
        .arg(optional(*rank))
        .arg(optional(life.map(|life| life.as_millis() as u64)))
        .arg(channel)
}

fn or_empty(token: &Option<Token>) -> &[u8] {
    token.as_ref().map_or(&[], Token::as_bytes)
}

fn millis(lease: Lease) -> String {
    optional(lease.millis())
}

fn optional(number: Option<u64>) -> String {
    number.map_or(String::new(), |number| number.to_string())
}

fn mode_name(mode: Mode) -> String {
    match mode {
        Mode::Exclusive => "exclusive".into(),
        Mode::Shared => "shared".into(),
        Mode::Permit(count) => format!("permits:{count}"),
    }
}

fn parse_mode(name: &[u8]) -> Option<Mode> {
    match name {
        b"exclusive" => Some(Mode::Exclusive),
        b"shared" => Some(Mode::Shared),
        _ => Some(Mode::Permit(str::from_utf8(name.strip_prefix(b"permits:")?).ok()?.parse().ok()?)),
    }
}

/// `None` for a value that the verb's command never returns.
pub(super) fn reply(verb: &Verb, value: &Value) -> Option<Reply> {
    let (word, number, rest) = match (verb, value) {
        (Verb::Add(_), Value::Okay) => return Some(Reply::Yes),
        (Verb::Add(_), Value::Nil) => return Some(Reply::TAKEN),
        (Verb::Add(_), _) | (Verb::Acquire(..), Value::Int(0)) => return None,
        (Verb::Find(_) | Verb::Fence(_) | Verb::Inspect, Value::Int(1)) => return None,
        (_, Value::Int(0)) => return Some(Reply::No),
        (_, Value::Int(1)) => return Some(Reply::Yes),
        (_, Value::Array(items)) => match &items[..] {
            [Value::BulkString(word), Value::Int(number), rest @ ..] => {
                (&word[..], u64::try_from(*number).ok(), rest)
            }
            _ => return None,
        },
        _ => return None,
    };
    let time = number.map(Duration::from_millis);
    Some(match (verb, word, rest) {
        // A key lives through the millisecond in which its lease ends.
        (Verb::Acquire(..) | Verb::Promote(..), b"busy" | b"behind", []) => Reply::Busy {
            lease_ends_in: time.map(|left| left + Duration::from_millis(1)),
            is_far_back: word == b"behind",
        },
        (Verb::Acquire(..), b"permits", []) => Reply::Permits(number?.try_into().ok()?),
        (Verb::Promote(..), b"rival", []) => Reply::Rival,
        (Verb::Fence(_), b"fence", []) => Reply::Fence(number?),
        (Verb::Find(_), mode, []) => {
            Reply::Found(parse_mode(mode)?, time.map_or(Lease::Endless, Lease::Finite))
        }
        (Verb::Inspect | Verb::Break, b"data", [Value::BulkString(kind)]) => {
            Reply::Holder(Holder::not_a_lock(format!("a value of type {}", quoted(kind)), time))
        }
        (
            Verb::Inspect,
            b"holder",
            [Value::BulkString(token), Value::Int(waiters), Value::Int(held), Value::BulkString(note)],
        ) => {
            // An empty queue says little about a holder that may be another library's.
            let waiters = u32::try_from(*waiters).ok().filter(|count| *count > 0 || *held >= 0);
            let holder =
                Holder { waiters, ..Holder::with_token((!token.is_empty()).then(|| token.clone()), time) };
            Reply::Holder(match u64::try_from(*held) {
                Ok(held) => holder.with_note(Duration::from_millis(held), note),
                Err(_) => holder,
            })
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::key::Key;

    #[test]
    fn a_connection_sends_each_script_whole_once() {
        let (key, mut known) = (Key::new(b"", b"key").unwrap(), 0);
        let verbs = [Verb::RemoveNote, Verb::Demote, Verb::Inspect];
        for expected in ["\r\nEVAL\r\n", "\r\nEVALSHA\r\n"] {
            for verb in verbs.clone() {
                let op = Op { key: key.clone(), token: Token::generate(), mode: Mode::Exclusive, verb };
                let sent = command(&op, Keys::All, b"", &mut known).get_packed_command();
                assert!(String::from_utf8_lossy(&sent).contains(expected));
            }
        }
    }
}
