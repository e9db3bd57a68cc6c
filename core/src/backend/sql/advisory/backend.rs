//! Session locks as a backend: inspecting them, and keeping their sessions alive.

use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use super::client::Client;
use super::contender::Waiter;
use super::dialect::Database;
use super::lock::SessionLock;
use super::session::Session;
use crate::backend::sql::login::SILENCE;
use crate::backend::sql::records;
use crate::backend::{
    Answer, Backend, Contender, FoundRecord, Grant, Holder, Kind, Lifetime, RecordQuery, Renewal, Warnings,
};
use crate::clock::Deadline;
use crate::error::Result;
use crate::failure::Outcome;
use crate::key::Key;
use crate::net::Pool;
use crate::runtime::{Eventual, join_all};

pub fn open(kind: Kind, database: impl Database, label: String) -> Arc<dyn Backend> {
    Arc::new(Client {
        kind,
        database: Arc::new(database),
        label,
        pool: Pool::default(),
        checked_until: 0.into(),
    })
}

impl Backend for Client {
    fn kind(&self) -> Kind {
        self.kind
    }

    fn lifetime(&self) -> Lifetime {
        Lifetime::Session { silence: SILENCE }
    }

    fn address(&self) -> &str {
        &self.label
    }

    fn timeout(&self) -> Duration {
        self.database.settings().transport.timeout
    }

    fn contend(self: Arc<Self>) -> Box<dyn Contender<Box<dyn Grant>>> {
        Box::new(Waiter::new(self))
    }

    fn holder<'a>(&'a self, key: &'a Key) -> Answer<'a, Option<Holder>> {
        Eventual::later(async {
            let sql = self.database.find_holder(&self.database.name(key));
            let found = self.ask_aside(&sql, Deadline::NONE).await.map_err(|failure| self.error(failure))?;
            Ok(found.rows.first().map(|row| self.database.holder(row)))
        })
    }

    fn warnings(&self) -> Eventual<'_, Vec<String>> {
        Eventual::later(async {
            let mut warnings = Warnings::about(self.database.settings().hosts());
            let gap = self.gap_in_grace().await;
            if let Ok(Some(remedy)) = gap {
                warnings.add(format_args!("a restart can give a held lock to a second caller; {remedy}"));
            }
            warnings.finish(gap.map(drop))
        })
    }

    fn renew<'a>(&'a self, batch: &'a [Renewal], deadline: Deadline) -> Eventual<'a, Vec<Result<bool>>> {
        Eventual::later(self.ask_each_session(batch, move |session| session.keep_alive(deadline)))
    }

    fn look<'a>(&'a self, batch: &'a [Renewal], deadline: Deadline) -> Eventual<'a, Vec<Result<bool>>> {
        Eventual::later(self.ask_each_session(batch, move |session| session.look(deadline)))
    }

    fn read_record<'a>(&'a self, query: RecordQuery<'a>) -> Answer<'a, Option<FoundRecord>> {
        let ask = move |sql: String| async move { self.ask_aside(&sql, query.deadline).await };
        let read = async move { records::read(&*self.database.records()?, query.key, ask).await };
        Eventual::later(async { read.await.map_err(|failure| self.error(failure)) })
    }

    fn ends_records_on_time(&self) -> bool {
        true
    }
}

impl Client {
    /// One answer serves all the holds of a session.
    fn ask_each_session<'a, F: Future<Output = Outcome<bool>> + Send + 'a>(
        &'a self,
        batch: &'a [Renewal],
        ask: impl Fn(&'a Session) -> F,
    ) -> impl Future<Output = Vec<Result<bool>>> + Send + 'a {
        let address = |session: &Session| std::ptr::from_ref(session).addr();
        let sessions: Vec<_> = batch.iter().map(session_of).collect();
        let distinct: HashMap<_, _> = sessions.iter().flatten().map(|one| (address(one), *one)).collect();
        let (addresses, asked): (Vec<_>, Vec<_>) =
            distinct.into_iter().map(|(at, one)| (at, ask(one))).unzip();
        async move {
            let answers: HashMap<_, _> = addresses.into_iter().zip(join_all(asked).await).collect();
            let answer = |session: Option<&Session>| match session {
                Some(session) => answers[&address(session)].clone().map_err(|failure| self.error(failure)),
                None => Ok(false),
            };
            sessions.into_iter().map(answer).collect()
        }
    }
}

/// `None` if it does not have the claim's mode, as when a restart has come between a promotion and its record.
fn session_of<'a>(renewal: &'a Renewal) -> Option<&'a Session> {
    let lock = (renewal.grant as &dyn Any).downcast_ref::<SessionLock>()?.latest();
    lock.may_hold(renewal.claim.mode).then_some(&*lock.session)
}
