//! Lock operations as meta commands.
//!
//! Memcached cannot compare a value, so an owner's change is a read, a comparison here, and a
//! write on the condition that the item's CAS is the same. A restarted server counts CAS from 1
//! again, so a CAS is used only on the connection that read it.

use std::collections::HashMap;
use std::io;
use std::str::FromStr;
use std::time::Duration;

use bytes::{Buf, BytesMut};
use memcache::exp::{MAX_KEY_LENGTH, MetaCommand, MetaOp, MetaResponse, ReturnCode};

use super::MemcachedNode;
use crate::backend::quorum::{Node, Op, Reply, Step, Verb};
use crate::backend::{Expiry, Holder, Mode};
use crate::clock::{Instant, Lease};
use crate::error::quoted;
use crate::key::{Key, MARKER};
use crate::net::{Address, MAX_REPLY_BYTES, Transport};
use crate::token::Token;

/// The server's clock counts whole seconds and now and then skips one.
const PADDING_SECONDS: u64 = 2;
/// Anything longer is read as a date.
const LONGEST_SECONDS: u64 = 30 * 86_400;
const MAX_REMEMBERED: usize = 1024;
const CAS_DISABLED: &str = "it runs with CAS disabled (-C), so a lock's owner cannot be checked";

#[derive(Default)]
pub enum Progress {
    #[default]
    Start,
    Reading,
    Writing {
        cas: u64,
        /// The item's lease as read.
        left: Lease,
    },
    /// Taking back what was added to a server without CAS.
    Undoing,
}

/// The CAS of each token added on this connection, which saves its release the read.
pub type Memory = HashMap<(Vec<u8>, Vec<u8>), u64>;

#[derive(Debug, PartialEq)]
pub enum Frame {
    Authenticated,
    Meta(MetaResponse, Vec<u8>),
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
        // A server without authentication takes this for a store; -1 makes it forget at once.
        out.extend(format!("set {MARKER}auth 0 -1 {}\r\n", credentials.len()).bytes());
        out.extend(credentials.iter().chain(b"\r\n"));
        Ok(1)
    }

    fn check_greeting(&self, frame: Frame) -> io::Result<()> {
        if let Frame::Authenticated = frame { Ok(()) } else { Err(unexpected()) }
    }

    fn parse(_memory: &mut Memory, inbox: &mut BytesMut) -> io::Result<Option<Frame>> {
        let Some(end) = inbox.iter().position(|byte| *byte == b'\n') else { return Ok(None) };
        let line = inbox[..end].trim_ascii_end();
        if line == b"STORED" {
            inbox.advance(end + 1);
            return Ok(Some(Frame::Authenticated));
        }
        let header = MetaResponse::parse_header(line).map_err(|_| refusal(line))?;
        let length = match header.rc() {
            ReturnCode::Va => {
                flag(&header, b's').filter(|size: &usize| *size <= MAX_REPLY_BYTES).ok_or_else(unexpected)?
                    + 2
            }
            _ => 0,
        };
        let Some(body) = inbox.get(end + 1..end + 1 + length) else { return Ok(None) };
        let value = body[..length.saturating_sub(2)].to_vec();
        inbox.advance(end + 1 + length);
        Ok(Some(Frame::Meta(header, value)))
    }

    fn send(
        &self,
        op: &Op,
        progress: &mut Progress,
        memory: &mut Memory,
        out: &mut Vec<u8>,
    ) -> io::Result<()> {
        if let (Progress::Start, Verb::Release(_)) = (&progress, &op.verb)
            && let Some(cas) = memory.remove(&remembered_as(op))
        {
            *progress = Progress::Writing { cas, left: Lease::Endless };
        }
        let command = |meta_op| MetaCommand::new(meta_op, item_name(&op.key));
        let store = |token: &Token, lease| {
            command(MetaOp::Set).flag(format!("T{}", seconds(lease))).value(token.as_bytes())
        };
        let command = match (&*progress, &op.verb) {
            (Progress::Undoing, _) | (_, Verb::Break) => command(MetaOp::Delete),
            (_, Verb::Add(lease)) => store(&op.token, *lease).flag("ME").flag("c"),
            (Progress::Writing { cas, left }, verb) => match verb {
                Verb::Extend(Expiry::AtLeast(lease) | Expiry::Exactly(lease)) => store(&op.token, *lease),
                Verb::Find(Some(successor)) => store(successor, *left),
                _ => command(MetaOp::Delete),
            }
            .flag(format!("C{cas}")),
            _ => {
                *progress = Progress::Reading;
                command(MetaOp::Get).flag("v").flag("s").flag("c").flag("t")
            }
        };
        command.encode_into(out).map_err(io::Error::other)
    }

    fn receive(
        &self,
        op: &Op,
        progress: &mut Progress,
        memory: &mut Memory,
        frame: Frame,
    ) -> io::Result<Step> {
        let Frame::Meta(header, value) = frame else { return Err(unexpected()) };
        let cas = || flag::<u64>(&header, b'c').ok_or_else(unexpected);
        Ok(match (&*progress, &op.verb, header.rc()) {
            (Progress::Undoing, ..) => Step::Refused(CAS_DISABLED.into()),
            (_, Verb::Add(_), ReturnCode::Ns) => Step::Done(Reply::TAKEN),
            (_, Verb::Add(_), ReturnCode::Hd) if cas()? == 0 => proceed(progress, Progress::Undoing),
            (_, Verb::Add(_), ReturnCode::Hd) => {
                if memory.len() == MAX_REMEMBERED {
                    memory.clear();
                }
                memory.insert(remembered_as(op), cas()?);
                Step::Done(Reply::Yes)
            }
            (Progress::Reading, _, ReturnCode::En) => Step::Done(Reply::No),
            (Progress::Reading, _, ReturnCode::Va) => {
                let left = flag::<i64>(&header, b't').ok_or_else(unexpected)?;
                let left = u64::try_from(left).map_or(Lease::Endless, |seconds| {
                    Lease::Finite(Duration::from_secs(seconds.saturating_sub(PADDING_SECONDS)))
                });
                match judge(op, value, left) {
                    Some(reply) => Step::Done(reply),
                    None if cas()? == 0 => Step::Refused(CAS_DISABLED.into()),
                    None => proceed(progress, Progress::Writing { cas: cas()?, left }),
                }
            }
            (Progress::Writing { .. }, _, ReturnCode::Ex) => proceed(progress, Progress::Reading),
            (Progress::Writing { left, .. }, Verb::Find(_), ReturnCode::Hd) => {
                Step::Done(Reply::Found(Mode::Exclusive, *left))
            }
            (Progress::Writing { .. }, _, ReturnCode::Hd) | (_, Verb::Break, ReturnCode::Hd) => {
                Step::Done(Reply::Yes)
            }
            (Progress::Writing { .. }, _, ReturnCode::Nf) | (_, Verb::Break, ReturnCode::Nf) => {
                Step::Done(Reply::No)
            }
            _ => return Err(unexpected()),
        })
    }
}

/// The reply, if the item as read settles it with no write. `left` is the lease that is certain.
fn judge(op: &Op, value: Vec<u8>, left: Lease) -> Option<Reply> {
    match &op.verb {
        Verb::Inspect => Some(Reply::Holder(Holder::with_token(Some(value), left.length()))),
        _ if value != op.token.as_bytes() => Some(Reply::No),
        Verb::Verify => Some(Reply::Yes),
        Verb::Find(None) => Some(Reply::Found(Mode::Exclusive, left)),
        Verb::Extend(Expiry::AtLeast(lease)) if left >= *lease => Some(Reply::Yes),
        _ => None,
    }
}

fn proceed(progress: &mut Progress, next: Progress) -> Step {
    *progress = next;
    Step::Continue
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

fn remembered_as(op: &Op) -> (Vec<u8>, Vec<u8>) {
    (op.key.name().to_vec(), op.token.as_bytes().to_vec())
}

/// Zero never expires.
fn seconds(lease: Lease) -> u64 {
    lease.millis().map_or(0, |millis| (millis.div_ceil(1000) + PADDING_SECONDS).min(LONGEST_SECONDS))
}

fn flag<T: FromStr>(header: &MetaResponse, name: u8) -> Option<T> {
    let value = header.flags().find_map(|flag| flag.strip_prefix(&[name]))?;
    str::from_utf8(value).ok()?.parse().ok()
}

fn refusal(line: &[u8]) -> io::Error {
    match line {
        b"ERROR" => io::Error::other("it does not know the meta commands, which need Memcached 1.6"),
        _ if line.starts_with(b"CLIENT_ERROR") || line.starts_with(b"SERVER_ERROR") => {
            io::Error::other(quoted(line))
        }
        _ => unexpected(),
    }
}

fn unexpected() -> io::Error {
    io::Error::other("its reply is not one that Memcached gives")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::backend::quorum::assert_parses_in_any_pieces;

    #[test]
    fn a_value_may_hold_line_ends() {
        let frames = assert_parses_in_any_pieces::<MemcachedNode>(b"VA 4 s4 c7\r\nHD\r\n\r\nEN\r\nHD", 1);
        assert!(matches!(&frames[..], [Frame::Meta(_, value), Frame::Meta(..)] if value == b"HD\r\n"));
    }

    proptest! {
        #![proptest_config(crate::seeded(10_000))]

        #[test]
        fn garbage_is_never_a_panic(text in "((VA|HD|EN|STORED|ERROR|)( [sct]?(-1|0|2|18446744073709551615)){0,3}\r?\n|[ab]){0,8}", piece in 1..9usize) {
            assert_parses_in_any_pieces::<MemcachedNode>(text.as_bytes(), piece);
        }
    }
}
