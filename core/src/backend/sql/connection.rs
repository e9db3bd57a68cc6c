//! Statements on a connection, whatever the database's protocol.

use bytes::BytesMut;

use super::{Rows, Statement};
use crate::clock::Deadline;
use crate::failure::{Cause, Outcome};
use crate::net::{Codec, Connection, Frame, PendingReply};

/// One protocol's framing of statements and answers.
pub trait Wire: Send {
    fn write(&mut self, statement: Statement, out: &mut BytesMut) -> Outcome<()>;

    /// Takes the next whole answer from `inbox`. The outer error ends the connection.
    fn read(&mut self, inbox: &mut BytesMut) -> Outcome<Option<Frame<Outcome<Rows>>>>;

    fn write_quit(&self, out: &mut BytesMut);
}

pub struct SqlCodec(pub(super) Box<dyn Wire>);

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

fn write(wire: &mut dyn Wire, statement: Statement, out: &mut Vec<u8>) -> Outcome<()> {
    let mut bytes = BytesMut::with_capacity(128);
    wire.write(statement, &mut bytes).map(|()| out.extend_from_slice(&bytes))
}
