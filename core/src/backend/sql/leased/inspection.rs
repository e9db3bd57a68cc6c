//! Listing the table's locks.

use super::client::Client;
use super::dialect::lease_left;
use crate::backend::sql::codec::Row;
use crate::backend::{Holder, Page};
use crate::clock::Deadline;
use crate::error::Result;
use crate::key::has_marker;

/// So many of the longest rows still fit in one reply, even in hex.
const PAGE_ROWS: usize = 128;

/// The cursor is the last id of the page before.
pub(super) async fn list_page(client: &Client, cursor: &[u8]) -> Result<Page> {
    let rows = client.ask(client.sql.page(cursor, PAGE_ROWS), Deadline::NONE).await?.rows;
    let last = rows.last().filter(|_| rows.len() == PAGE_ROWS);
    Ok(Page {
        holders: rows.iter().filter_map(holder).collect(),
        scanned: rows.len() as u64,
        next: last.and_then(|row| row.bytes(0)).map(Vec::from),
    })
}

/// `None` for a row that has expired, or that keeps a fence.
fn holder(row: &Row) -> Option<Holder> {
    let token = row.bytes(2).filter(|token| !has_marker(token))?;
    let micros = row.number(3).filter(|micros| *micros > 0)?;
    Some(Holder {
        key: Some(row.bytes(1)?.into()),
        ..Holder::with_token(Some(token.into()), lease_left(micros))
    })
}
