//! Redis's replies and messages as bytes, and what holds for one connection.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use bytes::BytesMut;
use redis::{Cmd, Value};
use uuid::Uuid;

use super::errors::{refusal, unexpected};
use super::reader::Reader;
use crate::backend::node::{Marker, MarkerView};
use crate::clock::{Deadline, Instant};
use crate::failure::{Cause, Outcome};
use crate::net::{Codec, Connection, Frame, PendingReply};

pub(super) type RedisConnection = Connection<Resp>;

/// Which frames answer a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Framing {
    OneFrame,
    /// The first answers a command that only prepares for the second, such as `ASKING`.
    SecondFrame,
    /// Changes of subscriptions get a message or an error, which cannot be counted. On RESP3 a `HELLO`
    /// follows them, and everything up to its map is their answer.
    Subscription,
}

#[derive(Default)]
pub struct Resp {
    reader: Reader,
    expected: VecDeque<Framing>,
    /// Messages arrive among the replies, so a waiter needs no second connection.
    pub(super) is_resp3: bool,
    /// A RESP2 connection that only listens.
    pub(super) is_subscriber: bool,
    /// Scripts sent whole, as bits. Nothing needs SCRIPT LOAD, which proxies often refuse.
    pub(super) known_scripts: u8,
    pub(super) lacks_evalsha: bool,
    /// Makes the names of its channels its own.
    pub(super) id: Option<Uuid>,
    pub(super) channels: BTreeSet<Vec<u8>>,
    /// After a subscription has failed, waiters poll until then: for this key, or with `None` for any.
    pub(super) polls_until: Option<(Instant, Option<Vec<u8>>)>,
    /// It has yet to join the clients' channel, or a busy server may have refused that.
    pub(super) must_be_counted: bool,
    pub(super) database: u32,
    pub(super) marker_name: Vec<u8>,
    pub(super) marker_view: MarkerView,
    /// The start of the run id in the latest marker, or 0. It outlives the connection, so that a restart shows.
    pub(super) last_run_id: Arc<AtomicU64>,
    /// The latest plain reply that had a marker, which need not be parsed again.
    pub(super) parsed_marker: Option<(Vec<u8>, Marker)>,
    /// The latest `WAIT` for the replicas, which later writers may share.
    pub(super) latest_wait: Option<PendingReply<Resp>>,
    /// Whether enough replicas are connected, and until when that counts without asking.
    pub(super) has_replicas: Option<(bool, Instant)>,
    /// A member of a Cluster had no slot for its marker at login, as a replica has none.
    pub(super) lacks_slot: bool,
}

impl Resp {
    pub(super) fn write<'a>(
        &mut self,
        commands: impl IntoIterator<Item = &'a Cmd>,
        framing: Framing,
        out: &mut Vec<u8>,
    ) {
        commands.into_iter().for_each(|command| command.write_packed_command(out));
        self.expect(framing);
    }

    /// For a request that the caller writes itself.
    pub(super) fn expect(&mut self, framing: Framing) {
        self.expected.push_back(framing);
    }

    /// A message is a ticket, or the token of a hold that has been handed over.
    /// The end of a subscription, as when its slot moves, is news of its channel.
    fn on_push(&mut self, kind: &[u8], data: &[Value]) -> Option<Frame<Value>> {
        match (kind, data) {
            (b"message" | b"smessage", [_, Value::BulkString(message)]) => {
                Some(Frame::Event(message.clone()))
            }
            (b"subscribe" | b"ssubscribe", [Value::BulkString(channel), _]) => {
                self.channels.insert(channel.clone());
                self.is_subscriber.then(|| self.reply(Value::Okay))
            }
            (b"unsubscribe" | b"sunsubscribe", [Value::BulkString(channel), _]) => {
                self.channels.remove(channel);
                Some(Frame::Event(channel.clone()))
            }
            _ => None,
        }
    }

    fn reply(&mut self, value: Value) -> Frame<Value> {
        self.expected.pop_front();
        Frame::Reply(value)
    }
}

impl Codec for Resp {
    type Reply = Value;

    fn parse(&mut self, inbox: &mut BytesMut) -> Outcome<Option<Frame<Value>>> {
        while let Some(value) = self.reader.next_value(inbox)? {
            let frame = match (&value, self.expected.front_mut()) {
                (Value::Push { kind, data }, _) => self.on_push(kind.to_string().as_bytes(), data),
                (Value::Array(items), _) if self.is_subscriber => match &items[..] {
                    [Value::BulkString(kind), data @ ..] => self.on_push(kind, data),
                    _ => None,
                },
                (_, Some(framing @ Framing::SecondFrame)) => {
                    *framing = Framing::OneFrame;
                    None
                }
                (Value::ServerError(error), Some(Framing::Subscription)) if self.is_resp3 => {
                    self.must_be_counted |= refusal(error).cause == Cause::RefusedForNow;
                    None
                }
                (Value::Map(_) | Value::ServerError(_), Some(Framing::Subscription)) => {
                    Some(self.reply(value))
                }
                (_, Some(Framing::Subscription)) => return Err(unexpected()),
                _ => Some(self.reply(value)),
            };
            if frame.is_some() {
                return Ok(frame);
            }
        }
        Ok(None)
    }
}

impl RedisConnection {
    pub(super) fn request(&self, command: &Cmd) -> PendingReply<Resp> {
        self.send(|codec, out| codec.write([command], Framing::OneFrame, out))
    }

    pub(super) async fn query(&self, command: &Cmd, deadline: Deadline) -> Outcome<Value> {
        unless_error(self.request(command).get(deadline).await?)
    }
}

pub(super) fn unless_error(value: Value) -> Outcome<Value> {
    if let Value::ServerError(error) = &value { Err(refusal(error)) } else { Ok(value) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::backend::redis::replies;
    use crate::net::assert_parses_in_any_pieces;

    #[test]
    fn pipelined_replies_come_one_by_one() {
        let frames =
            assert_parses_in_any_pieces(Resp::default, b"+OK\r\n$3\r\na\nb\r\n*1\r\n:1\r\n$5\r\nhal", 1);
        let values = [Value::Okay, Value::BulkString(b"a\nb".into()), Value::Array(vec![Value::Int(1)])];
        assert_eq!(frames, values.map(Frame::Reply));
    }

    #[test]
    fn errors_and_messages_around_a_subscription_answer_no_other_request() {
        let expected = || [Framing::Subscription, Framing::OneFrame].into();
        let codec = || Resp { is_resp3: true, expected: expected(), ..Resp::default() };
        let bytes = ">3\r\n$12\r\nsunsubscribe\r\n$1\r\na\r\n:0\r\n-MOVED 1 h:1\r\n-NOPERM no\r\n%0\r\n\
                     >3\r\n$8\r\nsmessage\r\n$1\r\nb\r\n$1\r\nt\r\n:1\r\n";
        let (map, one) = (Frame::Reply(Value::Map(Vec::new())), Frame::Reply(Value::Int(1)));
        let frames = [Frame::Event(b"a".into()), map, Frame::Event(b"t".into()), one];
        assert_eq!(assert_parses_in_any_pieces(codec, bytes.as_bytes(), 1), frames);
    }

    #[test]
    fn a_subscription_is_tried_again_only_after_a_refusal_that_passes() {
        for (error, is_tried_again) in [("BUSY running a script", true), ("NOPERM no", false)] {
            let mut codec =
                Resp { is_resp3: true, expected: [Framing::Subscription].into(), ..Resp::default() };
            codec.parse(&mut format!("-{error}\r\n%0\r\n").as_str().into()).unwrap();
            assert_eq!(codec.must_be_counted, is_tried_again);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(10_000))]

        #[test]
        fn garbage_is_never_a_panic(text in "([-+:$*%>~_=|!(#](-1|0|1|2|99999999999999|OK|)\r\n|[ab\r\n]){0,12}", piece in 1..9usize) {
            for frame in assert_parses_in_any_pieces(Resp::default, text.as_bytes(), piece) {
                if let Frame::Reply(value) = frame {
                    let _ = (replies::holder(&value), replies::find(&value), replies::acquire(&value));
                }
            }
        }
    }
}
