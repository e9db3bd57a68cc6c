//! Locks as leased rows, on the database's UTC clock. Each statement is a transaction of its own.

mod client;
mod row;
mod statements;

use std::any::Any;
use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use self::client::Client;
use self::row::HeldRow;
use self::statements::{RowId, Statements, lease_left};
use super::server::Mysql;
use crate::backend::sql::{Limit, Row};
use crate::backend::{
    Attempt, Backend, Busy, Claim, Contender, Grant, Holder, Kind, Lifetime, Mode, Renewal, Request, Resumed,
};
use crate::clock::{Instant, Lease};
use crate::error::{Error, Result};
use crate::key::Key;
use crate::token::Token;

/// One grant in this many prunes, and looks at several times as many rows as those can leave behind.
const PRUNE_ONE_IN: u8 = 64;
const PRUNE_TIME: Duration = Duration::from_millis(100);

pub fn open(server: Mysql, table: &[u8]) -> Result<Arc<dyn Backend>> {
    let sql = Statements::new(table)?;
    if server.settings.database.is_none() {
        return Err(Error::invalid("server", "must name a database for the table, as in mysql://host/app"));
    }
    Ok(Arc::new(Table(Arc::new(Client::new(server, sql)))))
}

#[derive(Clone)]
struct Table(Arc<Client>);

impl Table {
    fn grant(&self, row: RowId) -> Box<dyn Grant> {
        Box::new(HeldRow { client: self.0.clone(), row })
    }

    fn live_row(&self, key: &Key) -> Result<Option<Row>> {
        Ok(self.0.repeatable(&self.0.sql.holder(key), Limit::none())?.rows.pop())
    }

    fn prune(&self, start: &[u8], limit: Limit) -> Result<()> {
        let expired = self.0.once(&self.0.sql.find_expired(start), limit)?.rows;
        if !expired.is_empty() {
            self.0.once(&self.0.sql.prune(expired.iter().filter_map(|row| row.bytes(0))), limit)?;
        }
        Ok(())
    }

    /// The holds that are gone.
    fn renew_rows(&self, rows: &[(RowId, Lease)], limit: Limit) -> Result<HashSet<[u8; 16]>> {
        if rows.is_empty() || self.0.repeatable(&self.0.sql.renew(rows), limit)?.changed == rows.len() as u64
        {
            return Ok(HashSet::new());
        }
        let mut gone: HashSet<_> = rows.iter().map(|(row, _)| row.hold).collect();
        let survivors = self.0.repeatable(&self.0.sql.survivors(rows.iter().map(|(row, _)| row)), limit)?;
        for hold in survivors.rows.iter().filter_map(|row| row.bytes(0)) {
            gone.remove(hold);
        }
        Ok(gone)
    }
}

impl Contender<Box<dyn Grant>> for Table {
    fn attempt(&mut self, request: &Request) -> Result<Attempt<Box<dyn Grant>>> {
        let (client, Claim { key, token, .. }) = (&self.0, request.claim);
        let row = RowId::new(key);
        let release = || client.sql.release(&row);
        let undo = (!token.is_chosen()).then_some(&release as &dyn Fn() -> String);
        let sql = client.sql.acquire(&row, key, token, request.lease);
        match client.run(&sql, undo, Limit::of(request)).map_err(|failure| client.error(failure))? {
            Ok(answer) if answer.changed == 0 => {
                let retry_within = lease_left(answer.noted).filter(|left| !left.is_zero());
                Ok(Attempt::Busy(Busy { retry_within, ..Busy::default() }))
            }
            Ok(_) => {
                // `hold` is random. A pruning that fails is made up for by the next.
                if row.hold[15].is_multiple_of(PRUNE_ONE_IN) {
                    let spare = request.lease.certain_until(Instant::now()).left() / 4;
                    let _ = self.prune(&row.hold, Limit::until(request.cutoff).within(PRUNE_TIME.min(spare)));
                }
                Ok(Attempt::Granted(self.grant(row)))
            }
            Err(failure) if failure.is_unanswered() => Ok(Attempt::Unknown(client.error(failure))),
            Err(failure) => Err(client.error(failure)),
        }
    }
}

impl Backend for Table {
    fn kind(&self) -> Kind {
        Kind::MysqlTable
    }

    fn lifetime(&self) -> Lifetime {
        Lifetime::Lease { longest: Duration::MAX }
    }

    fn address(&self) -> &str {
        &self.0.label
    }

    fn contend(self: Arc<Self>) -> Box<dyn Contender<Box<dyn Grant>>> {
        Box::new(Self::clone(&self))
    }

    fn holder(&self, key: &Key) -> Result<Option<Holder>> {
        let holder =
            |row: Row| Holder::with_token(row.bytes(0).map(Vec::from), row.number(1).and_then(lease_left));
        Ok(self.live_row(key)?.map(holder))
    }

    fn renew(&self, batch: &[Renewal], cutoff: Instant) -> Vec<Result<bool>> {
        let row = |one: &Renewal| (one.grant as &dyn Any).downcast_ref::<HeldRow>().map(|held| held.row);
        let rows: Vec<_> = batch.iter().filter_map(|one| Some((row(one)?, one.lease))).collect();
        let gone = self.renew_rows(&rows, Limit::until(cutoff));
        let answer = |one| match &gone {
            Ok(gone) => Ok(row(one).is_some_and(|row| !gone.contains(&row.hold))),
            Err(error) => Err(error.clone()),
        };
        batch.iter().map(answer).collect()
    }

    fn force_unlock(&self, key: &Key) -> Result<bool> {
        Ok(self.0.once(&self.0.sql.force_unlock(key), Limit::none())?.changed > 0)
    }

    fn resume(
        self: Arc<Self>,
        key: &Key,
        token: &Token,
        successor: Option<(&Token, Lease)>,
    ) -> Result<Option<Resumed>> {
        let found = match successor {
            Some((successor, lease)) => {
                let row = RowId::new(key);
                let answer =
                    self.0.once(&self.0.sql.take_over(&row, token, successor, lease), Limit::none())?;
                (answer.changed > 0).then_some((row, lease))
            }
            None => {
                self.live_row(key)?.filter(|row| row.bytes(0) == Some(token.as_bytes())).and_then(|row| {
                    let lease = lease_left(row.number(1)?).map_or(Lease::Endless, Lease::Finite);
                    Some((RowId { id: key.digest(), hold: row.bytes(2)?.try_into().ok()? }, lease))
                })
            }
        };
        Ok(found.map(|(row, lease)| Resumed { grant: self.grant(row), mode: Mode::Exclusive, lease }))
    }
}
