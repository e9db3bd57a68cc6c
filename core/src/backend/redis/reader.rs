//! Turning Redis's bytes into values. Each read goes on where the last one stopped, so a long reply costs linear time.

use bytes::{Buf, BytesMut};
use redis::{PushKind, Value, parse_redis_value};

use super::errors::unexpected;
use crate::failure::{Failure, Outcome};

/// What is kept of a string that is a whole reply. It has room for `CLUSTER NODES`, and for a record.
const LONGEST_TEXT: usize = crate::backend::MAX_RECORD_BYTES;
/// What is kept of a string in a list. A longer one is an application's name or value, and equals nothing of ours.
const LONGEST_ITEM: usize = 32 << 10;
/// Redis stores no longer string.
const LONGEST_STORED: usize = 512 << 20;
/// The memory for one reply. It has room for a Cluster with a range for each slot.
const LARGEST_REPLY: usize = 32 << 20;
/// Each read searches a line anew for its end.
const LONGEST_LINE: usize = 32 << 10;
const DEEPEST: usize = 16;

#[derive(Default)]
pub(super) struct Reader {
    /// The lists that have begun, from the outermost.
    open: Vec<List>,
    /// The memory that they take.
    size: usize,
    /// The bytes still to come of a string that was cut.
    to_skip: usize,
}

struct List {
    kind: u8,
    length: usize,
    items: Vec<Value>,
}

enum Piece {
    Whole(Value),
    Start(List),
}

impl Reader {
    /// Consumes `inbox` up to the end of the next value, or as far as it can.
    pub fn next_value(&mut self, inbox: &mut BytesMut) -> Outcome<Option<Value>> {
        loop {
            let skipped = self.to_skip.min(inbox.len());
            inbox.advance(skipped);
            self.to_skip -= skipped;
            let Some((piece, length)) = self.first_piece(inbox)? else { return Ok(None) };
            inbox.advance(length);
            self.size += length + size_of::<Value>();
            match piece {
                _ if self.size > LARGEST_REPLY => {
                    let text = format!("the reply is longer than {LARGEST_REPLY} bytes");
                    return Err(Failure::disconnected(text));
                }
                Piece::Start(_) if self.open.len() == DEEPEST => return Err(unexpected()),
                Piece::Start(list) => self.open.push(list),
                Piece::Whole(value) if self.open.is_empty() => return Ok(self.end(value)),
                Piece::Whole(value) => self.add(value),
            }
            while let Some(list) = self.open.pop_if(|list| list.items.len() == list.length) {
                let value = list.into_value()?;
                if self.open.is_empty() {
                    return Ok(self.end(value));
                }
                self.add(value);
            }
        }
    }

    fn add(&mut self, value: Value) {
        if let Some(list) = self.open.last_mut() {
            list.items.push(value);
        }
    }

    fn end(&mut self, value: Value) -> Option<Value> {
        self.size = 0;
        Some(value)
    }

    /// With the number of bytes that it takes up.
    fn first_piece(&mut self, bytes: &[u8]) -> Outcome<Option<(Piece, usize)>> {
        let Some(newline) = bytes.iter().take(LONGEST_LINE).position(|byte| *byte == b'\n') else {
            return if bytes.len() < LONGEST_LINE { Ok(None) } else { Err(unexpected()) };
        };
        let mut end = newline + 1;
        let [kind, text @ .., b'\r', b'\n'] = &bytes[..end] else { return Err(unexpected()) };
        let value = match (*kind, text) {
            (b'+', b"OK") => Value::Okay,
            (b':', b"1") => Value::Int(1),
            (b':', _) => Value::Int(number(text)?),
            (b'_', b"") | (b'$' | b'*', b"-1") => Value::Nil,
            (b'*' | b'~' | b'>' | b'%', _) => {
                let length = number::<usize>(text)?.saturating_mul(if *kind == b'%' { 2 } else { 1 });
                return Ok(Some((Piece::Start(List { kind: *kind, length, items: Vec::new() }), end)));
            }
            (b'$', _) => {
                let length = Some(number(text)?).filter(|length| *length <= LONGEST_STORED);
                let length: usize = length.ok_or_else(unexpected)?;
                let kept = length.min(if self.open.is_empty() { LONGEST_TEXT } else { LONGEST_ITEM });
                let Some(start) = bytes.get(end..end + kept + 2) else { return Ok(None) };
                if kept == length && !start.ends_with(b"\r\n") {
                    return Err(unexpected());
                }
                (end, self.to_skip) = (end + start.len(), length - kept);
                Value::BulkString(start[..kept].into())
            }
            // Errors, texts and the rarer kinds.
            _ => {
                if matches!(kind, b'=' | b'!') {
                    end = number::<usize>(text)?.saturating_add(end + 2);
                }
                let Some(whole) = bytes.get(..end) else { return Ok(None) };
                parse_redis_value(whole).map_err(|_| unexpected())?
            }
        };
        Ok(Some((Piece::Whole(value), end)))
    }
}

impl List {
    fn into_value(self) -> Outcome<Value> {
        let mut items = self.items.into_iter();
        Ok(match self.kind {
            b'%' => Value::Map(std::iter::from_fn(|| items.next().zip(items.next())).collect()),
            b'>' => {
                let kind = items.next().and_then(|kind| redis::from_redis_value(kind).ok());
                Value::Push { kind: PushKind::Other(kind.ok_or_else(unexpected)?), data: items.collect() }
            }
            _ => Value::Array(items.collect()),
        })
    }
}

fn number<T: std::str::FromStr>(digits: &[u8]) -> Outcome<T> {
    str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok()).ok_or_else(unexpected)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The values, and the most that the inbox ever kept.
    fn read(bytes: &[u8], piece: usize) -> Outcome<(Vec<Value>, usize)> {
        let (mut reader, mut inbox, mut values, mut kept) = (Reader::default(), BytesMut::new(), vec![], 0);
        for chunk in bytes.chunks(piece) {
            inbox.extend_from_slice(chunk);
            while let Some(value) = reader.next_value(&mut inbox)? {
                values.push(value);
            }
            kept = kept.max(inbox.len());
        }
        Ok((values, kept))
    }

    #[test]
    fn values_are_those_of_the_redis_crate() {
        let bytes = b"*9\r\n*0\r\n%1\r\n+a\r\n*1\r\n:-7\r\n$-1\r\n_\r\n$0\r\n\r\n=7\r\ntxt:a\nb\r\n-ERR no\r\n#t\r\n,1.5\r\n";
        for piece in 1..bytes.len() {
            assert_eq!(read(bytes, piece).unwrap().0, [parse_redis_value(bytes).unwrap()]);
        }
    }

    #[test]
    fn no_part_of_a_long_list_waits_to_be_read_again() {
        let bytes = ["*16384\r\n", &"*2\r\n:1\r\n$2\r\nab\r\n".repeat(16384)].concat();
        let (values, kept) = read(bytes.as_bytes(), 1000).unwrap();
        assert_eq!(values[0].as_sequence().map(<[_]>::len), Some(16384));
        assert!(kept < 8, "{kept}");
    }

    #[test]
    fn a_long_string_is_cut_and_an_endless_list_is_refused() {
        let long = format!("$100000\r\n{}\r\n", "x".repeat(100_000));
        let cut = Value::BulkString(vec![b'x'; LONGEST_ITEM]);
        let (values, _) = read(format!("*2\r\n{long}{long}+OK\r\n").as_bytes(), 4096).unwrap();
        assert_eq!(values, [Value::Array(vec![cut.clone(), cut]), Value::Okay]);
        let failure = read(format!("*9999\r\n{}", long.repeat(1024)).as_bytes(), 4096).unwrap_err();
        assert!(failure.text.contains("longer than"), "{failure}");
    }
}
