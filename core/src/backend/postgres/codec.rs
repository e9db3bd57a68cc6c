//! PostgreSQL's simple query protocol, which needs no state that a pooler could lose.

use bytes::BytesMut;
use fallible_iterator::FallibleIterator;
use postgres_protocol::message::backend::{Header, Message};
use postgres_protocol::message::frontend;

use super::errors::{refusal, unconfirmed};
use crate::backend::sql::{Protocol, Row, Rows, Statement};
use crate::failure::{Failure, Outcome};
use crate::net::{Frame, MAX_REPLY_BYTES};

const BYTEA: u32 = 17;

#[derive(Default)]
pub struct SimpleQuery {
    rows: Vec<Row>,
    /// Which columns of the rows that follow are `bytea`.
    is_binary: Vec<bool>,
    changed: u64,
    bytes: usize,
    refusal: Option<Failure>,
}

impl Protocol for SimpleQuery {
    fn write(&mut self, statement: Statement, out: &mut BytesMut) -> Outcome<()> {
        match statement {
            Statement::Text(sql) => Ok(frontend::query(&sql, out)?),
            _ => Err(Failure::disconnected("the simple query protocol has no prepared statements")),
        }
    }

    fn read(&mut self, inbox: &mut BytesMut) -> Outcome<Option<Frame<Outcome<Rows>>>> {
        while let Some(message) = next_message(inbox)? {
            match message {
                Message::DataRow(row) => {
                    self.bytes += row.buffer().len() + 1;
                    if self.bytes > MAX_REPLY_BYTES {
                        return Err(Failure::disconnected("the reply is too long"));
                    }
                    let values = row.ranges().enumerate().map(|(column, range)| {
                        let decode = if self.is_binary.get(column) == Some(&true) {
                            decode_bytea
                        } else {
                            <[u8]>::to_vec
                        };
                        Ok(range.map(|range| decode(&row.buffer()[range])))
                    });
                    self.rows.push(Row(values.collect()?));
                }
                Message::RowDescription(columns) => {
                    self.is_binary = columns.fields().map(|field| Ok(field.type_oid() == BYTEA)).collect()?;
                }
                Message::CommandComplete(done) => {
                    self.changed = self.changed.saturating_add(changed(done.tag()?))
                }
                Message::NotificationResponse(event) => {
                    return Ok(Some(Frame::Event(event.channel()?.into())));
                }
                Message::ErrorResponse(body) => match refusal(&body)? {
                    (failure, true) => return Err(failure),
                    (failure, false) => self.refusal = Some(failure),
                },
                Message::NoticeResponse(body) => self.refusal = self.refusal.take().or(unconfirmed(&body)?),
                Message::ReadyForQuery(_) => {
                    let Self { rows, changed, refusal, .. } = std::mem::take(self);
                    return Ok(Some(Frame::Reply(refusal.map_or(Ok(Rows { rows, changed, noted: 0 }), Err))));
                }
                _ => (),
            }
        }
        Ok(None)
    }

    fn write_quit(&self, out: &mut BytesMut) {
        frontend::terminate(out);
    }
}

/// From a tag such as `INSERT 0 1`.
fn changed(tag: &str) -> u64 {
    let is_change = ["INSERT ", "UPDATE ", "DELETE "].iter().any(|verb| tag.starts_with(verb));
    tag.rsplit(' ').next().filter(|_| is_change).and_then(|count| count.parse().ok()).unwrap_or(0)
}

/// A statement that selects `bytea` must set `bytea_output` to `hex`.
fn decode_bytea(text: &[u8]) -> Vec<u8> {
    text.strip_prefix(br"\x").and_then(|digits| hex::decode(digits).ok()).unwrap_or_default()
}

pub fn next_message(inbox: &mut BytesMut) -> Outcome<Option<Message>> {
    // The parser would reserve whatever the header announces.
    if Header::parse(inbox)?.is_some_and(|header| header.len() as usize > MAX_REPLY_BYTES) {
        return Err(Failure::disconnected("the reply is too long; is this a PostgreSQL server?"));
    }
    Ok(Message::parse(inbox)?)
}
