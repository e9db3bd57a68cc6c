//! What the error numbers of MySQL, MariaDB and their proxies mean.
//!
//! Each statement is a transaction of its own, so one that is refused has changed nothing.

use mysql_common::constants::CapabilityFlags;
use mysql_common::io::ParseBuf;
use mysql_common::packets::ErrPacket;

use crate::backend::sql::server_error;
use crate::failure::{Cause, Failure};

pub(super) const NO_SUCH_TABLE: &str = "1146";

fn classify(code: &str) -> Cause {
    match code {
        // A deadlock, a row that stayed locked, or one that has changed since MariaDB's snapshot.
        "1213" | "1205" | "1020" => Cause::RefusedForNow,
        // Out of connections: the server's, its threads, the user's.
        "1040" | "1135" | "1203" | "1226" => Cause::RefusedForNow,
        // Out of disk, memory, table space, row locks or undo slots.
        "1021" | "1037" | "1041" | "1114" | "1206" | "1637" => Cause::RefusedForNow,
        // Interrupted by KILL QUERY or a time limit, or by a change to the table.
        "1317" | "1969" | "3024" | "1412" | "1615" => Cause::RefusedForNow,
        // Galera is not synced, Group Replication rolled it back, ProxySQL has no server.
        "1047" | "3101" | "9001" => Cause::RefusedForNow,
        // Read-only, or offline. The last two are the NULL and the overflow with which our own statements fail there.
        "1290" | "1792" | "1836" | "3032" | "1048" | "1690" => Cause::Demoted,
        "1044" | "1045" | "1129" | "1130" | "1142" | "1143" | "1227" | "1698" | "1820" | "1862" | "3118"
        | "3159" | "4151" => Cause::Denied,
        // Syntax, a variable, a feature or a function that the server does not know.
        "1064" | "1193" | "1235" | "1305" => Cause::Unsupported,
        // The session is over: shut down, aborted, timed out, killed (MariaDB, MySQL), idle too long.
        "1053" | "1152" | "1159" | "1927" | "3169" | "4031" => Cause::Disconnected,
        // The commit failed at some stage, or a proxy lost its server.
        "1180" | "2006" | "2013" => Cause::Disconnected,
        _ => Cause::Other,
    }
}

pub fn refusal(packet: &[u8]) -> Failure {
    // An error in place of the greeting has no SQLSTATE.
    let format = if packet.get(3) == Some(&b'#') {
        CapabilityFlags::CLIENT_PROTOCOL_41
    } else {
        CapabilityFlags::empty()
    };
    match ParseBuf(packet).parse(format) {
        Ok(ErrPacket::Error(error)) => {
            let code = error.error_code().to_string();
            server_error(classify(&code), &code, error.message_ref())
        }
        _ => Failure::disconnected("the server sent a malformed error"),
    }
}
