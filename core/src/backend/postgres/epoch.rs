//! When the server started, and the marker that ends its grace.

use std::time::Duration;

use super::server::{Facts, VERSION_15, VERSION_16};
use crate::backend::sql::advisory::{Epoch, Marker, unless_hidden};
use crate::backend::sql::{Rows, SqlConnection};
use crate::clock::Deadline;
use crate::failure::Outcome;

const POSTMASTER_START: &str = "pg_postmaster_start_time()";
/// When one process crashes, the postmaster ends all sessions and stays. That shows only in the statistics, which
/// it resets. An administrator seldom resets both of these.
const STATISTICS_RESET: &str =
    "least(pg_stat_get_bgwriter_stat_reset_time(), (pg_stat_get_archiver()).stats_reset)";
/// The marker is a scan of this table, which every role may read and no application does.
const MARKER: &str = "information_schema.sql_sizing";
const IS_COUNTING: &str = "current_setting('track_counts') = 'on'";

/// The epoch, and a condition that is true for as long as the session's statements run in it.
pub async fn read(connection: &SqlConnection, facts: &Facts) -> Outcome<Option<(Epoch, String)>> {
    let start = format!("greatest({POSTMASTER_START}, {STATISTICS_RESET})");
    let age = format!("greatest({} - {}, 0)", micros("clock_timestamp()"), micros(&start));
    let sql = format!("SELECT {}, {age}, {IS_COUNTING}, inet_client_port()", micros(&start));
    let found = unless_hidden(connection.ask(&sql, Deadline::NONE).await)?;
    let row = found.and_then(|mut found| found.rows.pop()).unwrap_or_default();
    let (Some(id), Some(age_at_login)) = (row.number(0), row.number(1)) else { return Ok(None) };
    let is_current = if facts.version >= VERSION_15 {
        format!("{} = {id}", micros(&start))
    } else {
        // Reading the statistics is too slow there for every lock.
        format!("{} <= {id}", micros(POSTMASTER_START))
    };
    let is_set = if facts.version >= VERSION_16 {
        format!("coalesce(pg_stat_get_lastscan(marker) > {POSTMASTER_START}, false)")
    } else {
        // A clean restart keeps the count. It has no recovery, so its grace can count from the start.
        format!(
            "CASE WHEN pg_stat_get_numscans(marker) = 0 THEN false \
             WHEN {STATISTICS_RESET} > {POSTMASTER_START} THEN true END"
        )
    };
    let flush = if facts.version >= VERSION_15 { "; SELECT pg_stat_force_next_flush()" } else { "" };
    let warning = if row.flag(2) != Some(true) {
        Some("turn track_counts on, or a long recovery uses up the grace")
    } else if facts.is_pooled && facts.version < VERSION_16 {
        Some("before PostgreSQL 16 the grace can be over before a pooler has reconnected, so use a table")
    } else {
        None
    };
    let epoch = Epoch {
        id,
        has_coarse_id: false,
        age: Duration::from_micros(age_at_login),
        is_direct: !facts.is_pooled && row.number(3) == connection.local_port(),
        read_marker: format!(
            "SELECT pg_stat_clear_snapshot(); SELECT CASE WHEN {IS_COUNTING} \
             AND has_table_privilege(marker, 'SELECT') THEN {is_set} END, {age} \
             FROM to_regclass('{MARKER}') marker"
        ),
        parse_marker,
        set_marker: format!("SELECT count(*) FROM {MARKER} WHERE {is_current}{flush}"),
        warning,
    };
    Ok(Some((epoch, is_current)))
}

fn micros(time: &str) -> String {
    format!("(extract(epoch FROM {time}) * 1000000)::int8")
}

fn parse_marker(found: &Rows) -> Option<Marker> {
    let row = found.rows.last()?;
    Some(Marker { is_set: row.flag(0), server_age: Duration::from_micros(row.number(1)?) })
}
