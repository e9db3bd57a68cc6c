//! Memcached's requests and replies as bytes, and what holds for one connection.

use std::collections::HashMap;
use std::str::FromStr;

use bytes::{Buf, BytesMut};
use memcache::exp::{MAX_KEY_LENGTH, MetaCommand, MetaOp, MetaResponse, ReturnCode};

use super::errors::{classify, unexpected};
use super::requested_leases::HoldName;
use crate::backend::node::MarkerView;
use crate::error::quoted;
use crate::failure::{Cause, Failure, Outcome};
use crate::key::{Key, MARKER};
use crate::net::{Codec, Connection, Frame, MAX_REPLY_BYTES};

/// A date long past. It stands for a negative expiry, which twemproxy does not pass on.
pub(super) const EXPIRED: u64 = 30 * 86_400 + 1;
/// For a line, and for an answer to `stats`. Each read searches them anew for their end.
const LONGEST_TEXT: usize = 32 << 10;
const MAX_REMEMBERED: usize = 1024;
/// Before this, `md` has another reply, or misreads the CAS.
const META_DELETE_VERSION: [u32; 3] = [1, 6, 13];

pub(super) type MemcachedConnection = Connection<Text>;

#[derive(Default)]
pub struct Text {
    /// The login is over, and with it the errors that it expects.
    pub(super) is_ready: bool,
    pub(super) version: Option<[u32; 3]>,
    /// It has shown itself to be the server. A proxy's connections outlive a restart of that.
    pub(super) is_direct: bool,
    pub(super) has_meta_commands: bool,
    pub(super) marker_view: MarkerView,
    /// The CAS of each token added on this connection, which saves its release the read.
    pub(super) added: HashMap<HoldName, u64>,
}

impl Codec for Text {
    type Reply = Response;

    fn parse(&mut self, inbox: &mut BytesMut) -> Outcome<Option<Frame<Response>>> {
        match parse(inbox)? {
            // The server may take the request's data for the next command.
            Some(error @ Response::Error(cause, _)) if self.is_ready && cause != Cause::RefusedForNow => {
                Err(error.into_failure())
            }
            response => Ok(response.map(Frame::Reply)),
        }
    }
}

impl Text {
    pub(super) fn has_meta_delete(&self) -> bool {
        self.has_meta_commands && self.version >= Some(META_DELETE_VERSION)
    }

    pub(super) fn remember(&mut self, hold: HoldName, cas: u64) {
        if self.added.len() == MAX_REMEMBERED {
            self.added.clear();
        }
        if self.is_direct {
            self.added.insert(hold, cas);
        }
    }
}

#[derive(Debug, PartialEq)]
pub enum Response {
    /// Stored or deleted.
    Changed,
    NotStored,
    /// The item's CAS is another.
    Conflict,
    Missing,
    Item(Item),
    Version(String),
    /// The lines of an answer to `stats`.
    Stats(String),
    /// The answer to `mn`.
    NoOp,
    Error(Cause, String),
}

#[derive(Debug, PartialEq)]
pub struct Item {
    pub value: Vec<u8>,
    pub flags: u64,
    /// Zero on a server without CAS.
    pub cas: u64,
    /// Negative for no expiry. Only a meta command tells it.
    pub seconds_left: Option<i64>,
}

/// The name itself where Memcached allows it, so that other libraries see the same item.
pub(super) fn item_name(key: &Key) -> Vec<u8> {
    let name = key.name();
    if name.len() <= MAX_KEY_LENGTH && name.iter().all(|byte| *byte > b' ' && *byte != 0x7f) {
        name.to_vec()
    } else {
        format!("{MARKER}{}", hex::encode(key.digest())).into()
    }
}

/// `command` is `add`, `append`, or `cas` with its number. Never the meta `ms`: when that finds no memory it
/// deletes the item, whatever its conditions.
pub(super) fn store(
    command: &str,
    name: &[u8],
    value: &[u8],
    expiry: u64,
    cas: Option<u64>,
    out: &mut Vec<u8>,
) {
    let condition = cas.map(|cas| format!(" {cas}")).unwrap_or_default();
    let numbers = format!(" 0 {expiry} {}{condition}\r\n", value.len());
    out.extend([command.as_bytes(), b" ", name, numbers.as_bytes(), value, b"\r\n"].concat());
}

pub(super) fn classic(command: &str, name: &[u8], out: &mut Vec<u8>) {
    out.extend([command.as_bytes(), b" ", name, b"\r\n"].concat());
}

pub(super) fn meta(op: MetaOp, name: &[u8], flags: &[&str], out: &mut Vec<u8>) -> Outcome<()> {
    let command = flags.iter().fold(MetaCommand::new(op, name), |command, flag| command.flag(*flag));
    command.encode_into(out).map_err(|cause| Failure::new(Cause::Other, cause))
}

/// Removes the first frame from `inbox`, if it is whole.
fn parse(inbox: &mut BytesMut) -> Outcome<Option<Response>> {
    let text = &inbox[..inbox.len().min(LONGEST_TEXT)];
    let unfinished = || if text.len() < LONGEST_TEXT { Ok(None) } else { Err(unexpected()) };
    let Some(end) = text.iter().position(|byte| *byte == b'\n') else { return unfinished() };
    let (line, rest) = (inbox[..end].trim_ascii_end(), &inbox[end + 1..]);
    let words: Vec<_> = line.split(|byte| *byte == b' ').collect();
    let alone = |frame| Some((frame, 0));
    let parsed = match words[..] {
        [b"STORED" | b"DELETED"] => alone(Response::Changed),
        [b"NOT_STORED"] => alone(Response::NotStored),
        [b"EXISTS"] => alone(Response::Conflict),
        [b"NOT_FOUND" | b"END"] => alone(Response::Missing),
        [b"VERSION", version, ..] => alone(Response::Version(String::from_utf8_lossy(version).into())),
        [b"STAT", ..] => match text.windows(6).position(|window| window == b"\nEND\r\n") {
            Some(last) => {
                Some((Response::Stats(String::from_utf8_lossy(&text[..=last]).into()), last + 5 - end))
            }
            None => return unfinished(),
        },
        [b"VALUE", _, flags, size, cas] => {
            let item =
                Item { value: Vec::new(), flags: number(flags)?, cas: number(cas)?, seconds_left: None };
            with_value(item, number(size)?, b"\r\nEND\r\n", rest)?
        }
        _ if let Some(refusal) = classify(line) => alone(Response::Error(refusal, quoted(line))),
        _ => {
            let header = MetaResponse::parse_header(line).map_err(|_| unexpected())?;
            match header.rc() {
                ReturnCode::Hd => alone(Response::Changed),
                ReturnCode::Ex => alone(Response::Conflict),
                ReturnCode::En | ReturnCode::Nf => alone(Response::Missing),
                ReturnCode::Mn => alone(Response::NoOp),
                ReturnCode::Va => {
                    let (flags, cas) = (flag(&header, b'f')?, flag(&header, b'c')?);
                    let item =
                        Item { value: Vec::new(), flags, cas, seconds_left: Some(flag(&header, b't')?) };
                    with_value(item, flag(&header, b's')?, b"\r\n", rest)?
                }
                _ => return Err(unexpected()),
            }
        }
    };
    Ok(parsed.map(|(frame, length)| {
        inbox.advance(end + 1 + length);
        frame
    }))
}

/// The item, and how much of `rest` belongs to it.
fn with_value(item: Item, size: usize, ending: &[u8], rest: &[u8]) -> Outcome<Option<(Response, usize)>> {
    if size > MAX_REPLY_BYTES {
        return Err(Failure::new(
            Cause::Other,
            format!("the key has an item of {size} bytes, which is not a lock"),
        ));
    }
    let Some(body) = rest.get(..size + ending.len()) else { return Ok(None) };
    let value = body.strip_suffix(ending).ok_or_else(unexpected)?.to_vec();
    Ok(Some((Response::Item(Item { value, ..item }), body.len())))
}

fn flag<T: FromStr>(header: &MetaResponse, name: u8) -> Outcome<T> {
    number(header.flags().find_map(|flag| flag.strip_prefix(&[name])).ok_or_else(unexpected)?)
}

fn number<T: FromStr>(digits: &[u8]) -> Outcome<T> {
    str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok()).ok_or_else(unexpected)
}

impl Response {
    /// For a frame that does not answer what was asked.
    pub(super) fn into_failure(self) -> Failure {
        if let Self::Error(cause, line) = self { Failure::from_server(cause, "", line) } else { unexpected() }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::net::assert_parses_in_any_pieces;

    #[test]
    fn a_value_may_hold_line_ends() {
        for bytes in
            ["VA 5 s5 f0 t9 c7\r\nEND\r\n\r\nEN\r\nHD", "VALUE k 0 5 7\r\nEND\r\n\r\nEND\r\nEND\r\nST"]
        {
            let frames = assert_parses_in_any_pieces(Text::default, bytes.as_bytes(), 1);
            assert!(
                matches!(&frames[..], [Frame::Reply(Response::Item(item)), Frame::Reply(Response::Missing)] if item.value == b"END\r\n")
            );
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(10_000))]

        #[test]
        fn garbage_is_never_a_panic(text in "((VA|VA f0 c1 t1|VALUE k|END|HD|EN|STORED|ERROR|)( [sct]?(-1|0|2|18446744073709551615)){0,3}\r?\n|[ab]){0,8}", piece in 1..9usize) {
            assert_parses_in_any_pieces(Text::default, text.as_bytes(), piece);
        }
    }
}
