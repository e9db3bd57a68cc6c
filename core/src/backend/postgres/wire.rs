//! PostgreSQL's simple query protocol, which needs no state that a pooler could lose.

use bytes::BytesMut;
use fallible_iterator::FallibleIterator;
use postgres_protocol::message::backend::{ErrorResponseBody, Header, Message};
use postgres_protocol::message::frontend;

use super::errors::classify;
use crate::backend::sql::{Row, Rows, Statement, Wire, server_error};
use crate::failure::{Failure, Outcome};
use crate::net::{Frame, MAX_REPLY_BYTES};

#[derive(Default)]
pub struct SimpleQuery {
    rows: Vec<Row>,
    bytes: usize,
    refusal: Option<Failure>,
}

impl Wire for SimpleQuery {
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
                    let values =
                        row.ranges().map(|range| Ok(range.map(|range| row.buffer()[range].to_vec())));
                    self.rows.push(Row(values.collect()?));
                }
                Message::ErrorResponse(body) => match refusal(&body)? {
                    (failure, true) => return Err(failure),
                    (failure, false) => self.refusal = Some(failure),
                },
                Message::ReadyForQuery(_) => {
                    let Self { rows, refusal, .. } = std::mem::take(self);
                    return Ok(Some(Frame::Reply(refusal.map_or(Ok(Rows { rows, ..Rows::default() }), Err))));
                }
                _ => (),
            }
        }
        Ok(None)
    }

    fn write_farewell(&self, out: &mut BytesMut) {
        frontend::terminate(out);
    }
}

pub fn next_message(inbox: &mut BytesMut) -> Outcome<Option<Message>> {
    // The parser would reserve whatever the header announces.
    if Header::parse(inbox)?.is_some_and(|header| header.len() as usize > MAX_REPLY_BYTES) {
        return Err(Failure::disconnected("the reply is too long; is this a PostgreSQL server?"));
    }
    Ok(Message::parse(inbox)?)
}

/// The error, and whether it ends the session.
pub fn refusal(body: &ErrorResponseBody) -> Outcome<(Failure, bool)> {
    let field = |wanted| {
        let found = body.fields().find(|field| Ok(field.type_() == wanted));
        found.map(|field| field.map(|field| field.value_bytes().to_vec()))
    };
    let code = String::from_utf8_lossy(&field(b'C')?.unwrap_or_default()).into_owned();
    // `V` is never translated, but PgBouncer sends only `S`.
    let severity = field(b'V')?.or(field(b'S')?);
    let failure = server_error(classify(&code), &code, &field(b'M')?.unwrap_or_default());
    Ok((failure, matches!(severity.as_deref(), Some(b"FATAL" | b"PANIC"))))
}
