//! Listing the table's locks, and reading its server's settings.

use super::client::Client;
use super::dialect::lease_left;
use crate::backend::sql::Row;
use crate::backend::{Holder, Page, Warnings};
use crate::clock::Deadline;
use crate::error::Result;
use crate::key::has_marker;

/// So many of the longest rows still fit in one reply, even in hex.
const PAGE_ROWS: usize = 128;

impl Client {
    /// The cursor is the last id of the page before.
    pub async fn page(&self, cursor: &[u8]) -> Result<Page> {
        let rows = self.ask(self.sql.page(cursor, PAGE_ROWS), Deadline::NONE).await?.rows;
        let last = rows.last().filter(|_| rows.len() == PAGE_ROWS);
        Ok(Page {
            holders: rows.iter().filter_map(holder).collect(),
            scanned: rows.len() as u64,
            next: last.and_then(|row| row.bytes(0)).map(Vec::from),
        })
    }

    pub async fn unsafe_settings(&self) -> Vec<String> {
        let hosts: Vec<_> = self.sql.settings().addresses.iter().map(ToString::to_string).collect();
        let mut warnings = Warnings::about(hosts.join(","));
        for (question, warning) in self.sql.unsafe_settings() {
            match self.ask_on(None, (*question).into(), Deadline::NONE).await {
                Ok(answer) if answer.flag() == Some(true) => warnings.add(warning),
                Ok(_) => (),
                Err(failure) => return warnings.finish(Err(failure)),
            }
        }
        warnings.finish(Ok(()))
    }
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
