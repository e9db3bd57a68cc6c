//! The lock table as a backend: inspecting, renewing, breaking and resuming.

use std::any::Any;
use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use super::client::Client;
use super::contender::RowContender;
use super::dialect::{RowId, TableDialect, lease_left};
use super::grant::HeldRow;
use super::inspection::list_page;
use super::warnings::warnings;
use crate::backend::sql::codec::Row;
use crate::backend::sql::records;
use crate::backend::{
    Answer, Backend, Contender, FoundRecord, Grant, Holder, Kind, Lifetime, Mode, Page, Pattern, RecordQuery,
    Renewal, Resumed,
};
use crate::clock::{Deadline, Lease};
use crate::error::Result;
use crate::key::Key;
use crate::net::Pool;
use crate::runtime::Eventual;
use crate::token::Token;

/// `label` names the server and the table.
pub fn open(kind: Kind, dialect: impl TableDialect, label: String) -> Arc<dyn Backend> {
    let client = Client { sql: Arc::new(dialect), label, pool: Pool::default(), holds: Arc::default() };
    Arc::new(LeasedRows { kind, client: Arc::new(client) })
}

struct LeasedRows {
    kind: Kind,
    client: Arc<Client>,
}

impl LeasedRows {
    async fn live_row(&self, key: &Key) -> Result<Option<Row>> {
        Ok(self.client.ask(self.client.sql.holder(key), Deadline::NONE).await?.rows.pop())
    }

    /// Returns the holds that are gone.
    async fn renew_rows(&self, batch: &[(RowId, Lease)], deadline: Deadline) -> Result<HashSet<[u8; 16]>> {
        if batch.is_empty()
            || self.client.write(self.client.sql.renew(batch), deadline).await?.changed == batch.len() as u64
        {
            return Ok(HashSet::new());
        }
        self.find_gone(&Vec::from_iter(batch.iter().map(|(row, _)| *row)), deadline).await
    }

    async fn find_gone(&self, rows: &[RowId], deadline: Deadline) -> Result<HashSet<[u8; 16]>> {
        let mut gone: HashSet<_> = rows.iter().map(|row| row.hold).collect();
        for survivor in self.client.ask(self.client.sql.survivors(rows), deadline).await?.rows {
            gone.remove(survivor.bytes(0).unwrap_or_default());
        }
        Ok(gone)
    }

    async fn take_over(
        &self,
        key: &Key,
        token: &Token,
        successor: (&Token, Lease),
    ) -> Result<Option<(RowId, Lease)>> {
        let (row, (successor, lease)) = (RowId::new(key), successor);
        let answer = self
            .client
            .write(self.client.sql.take_over(&row, token, successor, lease), Deadline::NONE)
            .await?;
        Ok((answer.changed > 0).then_some((row, lease)))
    }

    async fn find(&self, key: &Key, token: &Token) -> Result<Option<(RowId, Lease)>> {
        Ok(self.live_row(key).await?.filter(|row| row.bytes(0) == Some(token.as_bytes())).and_then(|row| {
            let lease = lease_left(row.number(1)?).map_or(Lease::Endless, Lease::Finite);
            Some((RowId { id: key.digest(), hold: row.bytes(2)?.try_into().ok()? }, lease))
        }))
    }
}

impl Backend for LeasedRows {
    fn kind(&self) -> Kind {
        self.kind
    }

    fn lifetime(&self) -> Lifetime {
        Lifetime::Lease { longest: Duration::MAX }
    }

    fn address(&self) -> &str {
        &self.client.label
    }

    fn timeout(&self) -> Duration {
        self.client.sql.settings().transport.timeout
    }

    fn contend(self: Arc<Self>) -> Box<dyn Contender<Box<dyn Grant>>> {
        Box::new(RowContender::new(self.client.clone()))
    }

    fn holder<'a>(&'a self, key: &'a Key) -> Answer<'a, Option<Holder>> {
        let holder =
            |row: Row| Holder::with_token(row.bytes(0).map(Vec::from), row.number(1).and_then(lease_left));
        Eventual::later(async move { Ok(self.live_row(key).await?.map(holder)) })
    }

    fn renew<'a>(&'a self, batch: &'a [Renewal], deadline: Deadline) -> Eventual<'a, Vec<Result<bool>>> {
        let rows: Vec<_> = batch.iter().filter_map(|one| Some((row_of(one)?, one.lease))).collect();
        Eventual::later(async move { answers(batch, self.renew_rows(&rows, deadline).await) })
    }

    fn look<'a>(&'a self, batch: &'a [Renewal], deadline: Deadline) -> Eventual<'a, Vec<Result<bool>>> {
        let rows: Vec<_> = batch.iter().filter_map(row_of).collect();
        Eventual::later(async move { answers(batch, self.find_gone(&rows, deadline).await) })
    }

    fn list<'a>(&'a self, _pattern: &'a Pattern, cursor: &'a [u8]) -> Answer<'a, Page> {
        Eventual::later(list_page(&self.client, cursor))
    }

    fn warnings(&self) -> Eventual<'_, Vec<String>> {
        Eventual::later(warnings(&self.client))
    }

    fn force_unlock<'a>(&'a self, key: &'a Key) -> Answer<'a, bool> {
        Eventual::later(async {
            Ok(self.client.ask(self.client.sql.force_unlock(key), Deadline::NONE).await?.changed > 0)
        })
    }

    fn resume<'a>(
        self: Arc<Self>,
        key: &'a Key,
        token: &'a Token,
        successor: Option<(&'a Token, Lease)>,
    ) -> Answer<'a, Option<Resumed>> {
        Eventual::later(async move {
            let found = match successor {
                Some(successor) => self.take_over(key, token, successor).await?,
                None => self.find(key, token).await?,
            };
            let grant = |row| Box::new(HeldRow::new(&self.client, row));
            Ok(found.map(|(row, lease)| Resumed { grant: grant(row), mode: Mode::Exclusive, lease }))
        })
    }

    fn read_record<'a>(&'a self, query: RecordQuery<'a>) -> Answer<'a, Option<FoundRecord>> {
        Eventual::later(async move {
            let (client, sql) = (&self.client, self.client.sql.records());
            let ask = |sql| client.ask_on(None, sql, query.deadline);
            records::read(&*sql, query.key, ask).await.map_err(|failure| client.error(failure))
        })
    }

    fn ends_records_on_time(&self) -> bool {
        true
    }
}

fn row_of(hold: &Renewal) -> Option<RowId> {
    (hold.grant as &dyn Any).downcast_ref::<HeldRow>().map(|held| held.row)
}

fn answers(batch: &[Renewal], gone: Result<HashSet<[u8; 16]>>) -> Vec<Result<bool>> {
    let answer = |one| match &gone {
        Ok(gone) => Ok(row_of(one).is_some_and(|row| !gone.contains(&row.hold))),
        Err(error) => Err(error.clone()),
    };
    batch.iter().map(answer).collect()
}
