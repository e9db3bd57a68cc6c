//! Statements and their answers, whatever the database's protocol.

use std::borrow::Cow;
use std::str::FromStr;

use bytes::BytesMut;

use crate::clock::Deadline;
use crate::error::{Error, quoted};
use crate::failure::{Cause, Failure, Outcome};
use crate::net::{Codec, Connection, Frame, PendingReply};

#[derive(Clone)]
pub enum Statement<'a> {
    Text(Cow<'a, str>),
    /// MySQL only. It must take one string and select one; the answer notes its id.
    Prepare(&'a str),
    Execute {
        id: u32,
        argument: &'a str,
    },
}

impl<'a, Text: AsRef<str> + ?Sized> From<&'a Text> for Statement<'a> {
    fn from(sql: &'a Text) -> Self {
        Self::Text(sql.as_ref().into())
    }
}

impl From<String> for Statement<'_> {
    fn from(sql: String) -> Self {
        Self::Text(sql.into())
    }
}

/// Values as text; `None` is NULL.
#[derive(Debug, Clone, Default)]
pub struct Row(pub Vec<Option<Vec<u8>>>);

impl Row {
    pub fn bytes(&self, column: usize) -> Option<&[u8]> {
        self.0.get(column)?.as_deref()
    }

    pub fn text(&self, column: usize) -> Option<&str> {
        str::from_utf8(self.bytes(column)?).ok()
    }

    pub fn number<T: FromStr>(&self, column: usize) -> Option<T> {
        self.text(column)?.parse().ok()
    }

    pub fn flag(&self, column: usize) -> Option<bool> {
        match self.bytes(column)? {
            b"1" | b"t" => Some(true),
            b"0" | b"f" => Some(false),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Rows {
    pub rows: Vec<Row>,
    /// The rows that the statement changed.
    pub changed: u64,
    /// MySQL only: what the statement passed to `LAST_INSERT_ID()`, or its id once prepared.
    pub noted: u64,
}

impl Rows {
    /// The first value of the last row. NULL is neither yes nor no.
    pub fn flag(&self) -> Option<bool> {
        self.rows.last()?.flag(0)
    }
}

/// One protocol's framing of statements and answers.
pub trait Protocol: Send {
    fn write(&mut self, statement: Statement, out: &mut BytesMut) -> Outcome<()>;

    /// Takes the next whole answer from `inbox`. The outer error ends the connection.
    fn read(&mut self, inbox: &mut BytesMut) -> Outcome<Option<Frame<Outcome<Rows>>>>;

    fn write_quit(&self, out: &mut BytesMut);
}

pub struct SqlCodec(pub(super) Box<dyn Protocol>);

pub type SqlConnection = Connection<SqlCodec>;
pub type SqlReply = PendingReply<SqlCodec>;

impl Codec for SqlCodec {
    type Reply = Outcome<Rows>;

    fn parse(&mut self, inbox: &mut BytesMut) -> Outcome<Option<Frame<Self::Reply>>> {
        self.0.read(inbox).map_err(|failure| failure.with_cause(Cause::Disconnected))
    }

    fn write_quit(&self, out: &mut Vec<u8>) {
        let mut bytes = BytesMut::new();
        self.0.write_quit(&mut bytes);
        out.extend_from_slice(&bytes);
    }
}

impl SqlConnection {
    pub async fn ask<'a>(&self, sql: impl Into<Statement<'a>>, deadline: Deadline) -> Outcome<Rows> {
        self.submit(sql.into()).get(deadline).await?
    }

    pub fn submit(&self, statement: Statement) -> SqlReply {
        self.try_send(|codec, out| write(&mut *codec.0, statement, out))
    }

    /// For a statement whose answer nobody waits for.
    pub fn post_statement(&self, statement: Statement) {
        self.post(|codec, out| write(&mut *codec.0, statement, out));
    }
}

fn write(protocol: &mut dyn Protocol, statement: Statement, out: &mut Vec<u8>) -> Outcome<()> {
    let mut bytes = BytesMut::with_capacity(128);
    protocol.write(statement, &mut bytes).map(|()| out.extend_from_slice(&bytes))
}

/// `code` is MySQL's number or PostgreSQL's SQLSTATE.
pub fn server_error(cause: Cause, code: &str, message: &[u8]) -> Failure {
    // A server or a proxy may quote the statement, whose hex literals hold the token.
    let literal = message.windows(3).position(|text| match text {
        [before, b'x', b'\''] => !before.is_ascii_alphanumeric(),
        [b'\\', b'x', digit] => digit.is_ascii_hexdigit(),
        _ => false,
    });
    let message = &message[..literal.unwrap_or(message.len())];
    Failure::from_server(cause, code, format_args!("error {}: {}", code.escape_debug(), quoted(message)))
}

/// Our own verdict that a server is unfit is no outage, and has an exception of its own.
pub fn into_error(failure: Failure, server: &str) -> Error {
    match failure.within(server) {
        Failure { cause: Cause::Unsupported, code: None, text, .. } => Error::Unsupported(text),
        failure => Error::Backend(failure),
    }
}
