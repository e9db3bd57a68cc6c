//! A granted row.

use std::sync::Arc;

use super::client::Client;
use super::statements::RowId;
use crate::backend::sql::Limit;
use crate::backend::{Claim, Expiry, Grant};
use crate::clock::Instant;
use crate::error::{Error, Result};

pub struct HeldRow {
    pub client: Arc<Client>,
    pub row: RowId,
}

impl Grant for HeldRow {
    fn verify(&self, _: &Claim) -> Result<bool> {
        let sql = self.client.sql.survivors([&self.row].into_iter());
        Ok(!self.client.repeatable(&sql, Limit::none())?.rows.is_empty())
    }

    fn release(&self, _: &Claim, cutoff: Instant) -> Result<bool> {
        let (client, limit) = (&self.client, Limit::until(cutoff));
        let sql = client.sql.release(&self.row);
        match client.run(&sql, None, limit).map_err(|failure| client.error(failure))? {
            Ok(answer) => Ok(answer.changed > 0),
            Err(failure) if failure.is_unanswered() && !cutoff.has_passed() => {
                if client.once(&sql, limit)?.changed > 0 {
                    return Ok(true);
                }
                let cause = format!("{}; the lock is free, but may have been lost first", failure.cause());
                Err(Error::backend(&client.label, cause))
            }
            Err(failure) => Err(client.error(failure)),
        }
    }

    fn extend(&self, _: &Claim, expiry: Expiry, cutoff: Instant) -> Result<bool> {
        let sql = self.client.sql.extend(&self.row, expiry);
        let answer = match expiry {
            Expiry::AtLeast(_) => self.client.repeatable(&sql, Limit::until(cutoff)),
            // An unanswered one could still shorten the lease later, which the engine must know.
            Expiry::Exactly(_) => self.client.once(&sql, Limit::until(cutoff)),
        };
        Ok(answer?.changed > 0)
    }

    /// A hold that outlasts the count was there during it, so its number is below every successor's.
    fn fence(&self, claim: &Claim) -> Result<Option<u64>> {
        let fence = self.client.repeatable(&self.client.sql.next_fence(&claim.key), Limit::none())?.noted;
        if fence == 0 {
            return Err(Error::backend(
                &self.client.label,
                "it does not pass on the value of LAST_INSERT_ID()",
            ));
        }
        Ok(self.verify(claim)?.then_some(fence))
    }
}
