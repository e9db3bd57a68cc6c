//! A granted row.

use std::sync::Arc;

use super::client::Client;
use super::dialect::RowId;
use crate::backend::sql::records;
use crate::backend::{Answer, Claim, Expiry, Grant, NewRecord};
use crate::clock::Deadline;
use crate::error::Error;
use crate::net::InUse;
use crate::runtime::Eventual;

pub(super) struct HeldRow {
    client: Arc<Client>,
    pub row: RowId,
    _in_use: InUse,
    _counted: Arc<()>,
}

impl HeldRow {
    pub fn new(client: &Arc<Client>, row: RowId) -> Self {
        Self { client: client.clone(), row, _in_use: client.pool.keep_open(), _counted: client.holds.clone() }
    }
}

impl Grant for HeldRow {
    fn verify<'a>(&'a self, _: &'a Claim) -> Answer<'a, bool> {
        let sql = self.client.sql.survivors(&[self.row]);
        Eventual::later(async { Ok(!self.client.ask(sql, Deadline::NONE).await?.rows.is_empty()) })
    }

    fn release<'a>(&'a self, _: &'a Claim, deadline: Deadline) -> Answer<'a, bool> {
        let sql = self.client.sql.release(&self.row);
        Eventual::later(async move { Ok(self.client.ask(sql, deadline).await?.changed > 0) })
    }

    fn is_known_by_token(&self) -> bool {
        false
    }

    fn extend<'a>(&'a self, _: &'a Claim, expiry: Expiry, deadline: Deadline) -> Answer<'a, bool> {
        let sql = self.client.sql.extend(&self.row, expiry);
        Eventual::later(async move { Ok(self.client.write(sql, deadline).await?.changed > 0) })
    }

    /// The hold is verified after the number is drawn, so that number is below every successor's.
    fn fence<'a>(&'a self, claim: &'a Claim) -> Answer<'a, Option<u64>> {
        Eventual::later(async {
            let counted = self.client.write(self.client.sql.next_fence(&claim.key), Deadline::NONE).await?;
            let fence = self.client.sql.noted(&counted);
            if fence == 0 {
                return Err(Error::backend(
                    &self.client.label,
                    "it does not pass on the value of LAST_INSERT_ID()",
                ));
            }
            Ok(self.verify(claim).await?.then_some(fence))
        })
    }

    fn write_record<'a>(&'a self, claim: &'a Claim, record: NewRecord<'a>) -> Answer<'a, bool> {
        Eventual::later(async move {
            let (client, sql, is_held) =
                (&self.client, self.client.sql.records(), self.client.sql.is_held(&self.row));
            let ask = |sql, deadline| async move {
                client.write_on(&*client.session(deadline).await?, sql, deadline).await
            };
            records::write(&*sql, &claim.key, record, &is_held, ask)
                .await
                .map_err(|failure| client.error(failure))
        })
    }
}
