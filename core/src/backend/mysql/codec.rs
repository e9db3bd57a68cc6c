//! MySQL's commands and their answers.

use std::collections::VecDeque;

use bytes::{Buf, BytesMut};
use mysql_common::constants::{CapabilityFlags, Command};
use mysql_common::io::ParseBuf;
use mysql_common::packets::{ComStmtExecuteRequestBuilder, CommonOkPacket, OkPacketDeserializer, StmtPacket};
use mysql_common::proto::MySerialize;
use mysql_common::proto::codec::{ChunkDecoder, ChunkInfo, packet_to_chunks};
use mysql_common::value::{TextValue, Value, ValueDeserializer};

use super::errors::refusal;
use crate::backend::sql::{Protocol, Row, Rows, Statement};
use crate::failure::{Cause, Failure, Outcome};
use crate::net::{Frame, MAX_REPLY_BYTES};

pub const OK: u8 = 0x00;
pub const END: u8 = 0xfe;
pub const ERROR: u8 = 0xff;

/// Without `CLIENT_FOUND_ROWS`, so that a row counts only if it changed; without several statements
/// in a request, and without `LOAD DATA LOCAL`.
pub const CAPABILITIES: CapabilityFlags = CapabilityFlags::CLIENT_PROTOCOL_41
    .union(CapabilityFlags::CLIENT_LONG_PASSWORD)
    .union(CapabilityFlags::CLIENT_TRANSACTIONS)
    .union(CapabilityFlags::CLIENT_SECURE_CONNECTION)
    .union(CapabilityFlags::CLIENT_PLUGIN_AUTH)
    .union(CapabilityFlags::CLIENT_PLUGIN_AUTH_LENENC_CLIENT_DATA);

#[derive(Default)]
pub struct Commands {
    /// The commands not yet answered.
    pending: VecDeque<Command>,
    stage: Stage,
    rows: Vec<Row>,
    bytes: usize,
}

#[derive(Default, Clone, Copy)]
enum Stage {
    #[default]
    Start,
    /// Of a statement just prepared.
    Parameters(u32),
    PreparedColumns(u32),
    Columns,
    Rows,
}

impl Protocol for Commands {
    fn write(&mut self, statement: Statement, out: &mut BytesMut) -> Outcome<()> {
        let (command, sql) = match &statement {
            Statement::Text(sql) => (Command::COM_QUERY, &**sql),
            Statement::Prepare(sql) => (Command::COM_STMT_PREPARE, *sql),
            Statement::Execute { id, argument } => {
                let arguments = [Value::Bytes(argument.as_bytes().into())];
                let packet = serialized(ComStmtExecuteRequestBuilder::new(*id).build(&arguments).0);
                packet_to_chunks(0, &mut &packet[..], out);
                self.pending.push_back(Command::COM_STMT_EXECUTE);
                return Ok(());
            }
        };
        packet_to_chunks(0, &mut [command as u8].chain(sql.as_bytes()), out);
        self.pending.push_back(command);
        Ok(())
    }

    fn read(&mut self, inbox: &mut BytesMut) -> Outcome<Option<Frame<Outcome<Rows>>>> {
        while let Some((_, packet)) = next_packet(inbox)? {
            self.bytes += packet.len() + 1;
            if self.bytes > MAX_REPLY_BYTES {
                return Err(Failure::disconnected("the reply is too long"));
            }
            if let Some(answer) = self.take_in(&packet)? {
                self.pending.pop_front();
                self.rows.clear();
                (self.stage, self.bytes) = (Stage::Start, 0);
                return Ok(Some(Frame::Reply(answer)));
            }
        }
        Ok(None)
    }

    fn write_quit(&self, out: &mut BytesMut) {
        packet_to_chunks(0, &mut &[Command::COM_QUIT as u8][..], out);
    }
}

impl Commands {
    fn take_in(&mut self, packet: &[u8]) -> Outcome<Option<Outcome<Rows>>> {
        let command = self.pending.front().copied();
        match (self.stage, packet.first()) {
            (_, Some(&ERROR)) => {
                let failure = refusal(packet);
                let ends_session = failure.cause == Cause::Disconnected;
                return if ends_session { Err(failure) } else { Ok(Some(Err(failure))) };
            }
            (Stage::Start, _) if command == Some(Command::COM_STMT_PREPARE) => {
                self.stage = Stage::Parameters(ParseBuf(packet).parse::<StmtPacket>(())?.statement_id());
            }
            (Stage::Parameters(id), Some(&END)) => self.stage = Stage::PreparedColumns(id),
            (Stage::PreparedColumns(id), Some(&END)) => {
                return Ok(Some(Ok(Rows { noted: id.into(), ..Rows::default() })));
            }
            (Stage::Start, Some(&OK)) => {
                let ok = ParseBuf(packet).parse::<OkPacketDeserializer<CommonOkPacket>>(CAPABILITIES)?;
                let ok = ok.into_inner();
                let (changed, noted) = (ok.affected_rows(), ok.last_insert_id().unwrap_or(0));
                return Ok(Some(Ok(Rows { rows: Vec::new(), changed, noted })));
            }
            (Stage::Start, _) => self.stage = Stage::Columns,
            (Stage::Columns, Some(&END)) => self.stage = Stage::Rows,
            (Stage::Parameters(_) | Stage::PreparedColumns(_) | Stage::Columns, _) => (),
            // No value is long enough to start with this byte.
            (Stage::Rows, Some(&END)) => {
                return Ok(Some(Ok(Rows { rows: std::mem::take(&mut self.rows), ..Rows::default() })));
            }
            // A binary row of one string: a header, a bitmap of NULLs, and the string unless it is NULL.
            (Stage::Rows, _) if command == Some(Command::COM_STMT_EXECUTE) => {
                self.rows.push(row(packet.get(2..).unwrap_or_default())?);
            }
            (Stage::Rows, _) => self.rows.push(row(packet)?),
        }
        Ok(None)
    }
}

fn row(packet: &[u8]) -> Outcome<Row> {
    let mut rest = ParseBuf(packet);
    let mut values = Vec::new();
    while !rest.is_empty() {
        values.push(match rest.parse::<ValueDeserializer<TextValue>>(())?.0 {
            Value::Bytes(bytes) => Some(bytes),
            _ => None,
        });
    }
    Ok(Row(values))
}

/// The next whole packet, after its sequence number.
pub fn next_packet(inbox: &mut BytesMut) -> Outcome<Option<(u8, Vec<u8>)>> {
    let mut packet = Vec::new();
    let chunk = ChunkDecoder::default()
        .decode(inbox, &mut packet, MAX_REPLY_BYTES)
        .map_err(|_| Failure::disconnected("the reply is too long; is this a MySQL server?"))?;
    Ok(chunk.map(|(ChunkInfo::Middle(sequence) | ChunkInfo::Last(sequence))| (sequence, packet)))
}

pub fn serialized(packet: impl MySerialize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(128);
    packet.serialize(&mut bytes);
    bytes
}
