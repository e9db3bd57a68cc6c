//! When the server started, and the marker that ends its grace.

use std::time::Duration;

use crate::backend::sql::advisory::{Epoch, Marker};
use crate::backend::sql::{Row, Rows};

/// `UUID_SHORT()` holds the second of the server's start, and costs far less than `SHOW STATUS`.
pub const READ_START: &str = "SELECT UUID_SHORT() >> 24 & 4294967295 a, UNIX_TIMESTAMP() b, \
     (SELECT host FROM information_schema.processlist WHERE id = CONNECTION_ID()) c";

/// The marker is the server's count of this statement, which needs no privilege and which no application runs.
const SET_MARKER: &str = "SHOW PRIVILEGES";
const MARKER: &str = "Com_show_privileges";

/// From the row of [`READ_START`].
pub fn parse(row: &Row, local_port: Option<u16>) -> Option<Epoch> {
    let (started, now): (u64, u64) = (row.number(0)?, row.number(1)?);
    Some(Epoch {
        id: started,
        has_coarse_id: true,
        age: Duration::from_secs(now.saturating_sub(started)),
        is_direct: row.text(2).and_then(|host| host.rsplit_once(':')?.1.parse().ok()) == local_port,
        read_marker: format!("SHOW GLOBAL STATUS WHERE Variable_name IN ('Uptime', '{MARKER}')"),
        parse_marker,
        set_marker: SET_MARKER.into(),
        warning: None,
    })
}

fn parse_marker(status: &Rows) -> Option<Marker> {
    let value = |name| status.rows.iter().find(|row| row.text(0) == Some(name))?.number::<u64>(1);
    Some(Marker {
        is_set: value(MARKER).map(|count| count > 0),
        server_age: Duration::from_secs(value("Uptime")?),
    })
}
