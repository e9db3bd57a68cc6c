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
use crate::backend::{Answer, Backend, Contender, Grant, Holder, Kind, Lifetime, Renewal};
use crate::clock::Deadline;
use crate::error::Result;
use crate::key::Key;
use crate::net::Pool;
use crate::runtime::{Eventual, join_all};

pub fn open(kind: Kind, database: impl Database, label: String) -> Arc<dyn Backend> {
    Arc::new(Client { kind, database: Arc::new(database), label, pool: Pool::default() })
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

    /// One keep-alive serves all the holds of a session.
    fn renew<'a>(&'a self, batch: &'a [Renewal], deadline: Deadline) -> Eventual<'a, Vec<Result<bool>>> {
        let address = |session: &Session| std::ptr::from_ref(session).addr();
        let sessions: HashMap<_, _> =
            batch.iter().filter_map(session_of).map(|one| (address(one), one)).collect();
        let keep_alive = move |(address, session): (usize, &'a Session)| async move {
            (address, session.keep_alive(deadline).await.map_err(|failure| self.error(failure)))
        };
        let asked: Vec<_> = sessions.into_iter().map(keep_alive).collect();
        Eventual::later(async move {
            let answers: HashMap<_, _> = join_all(asked).await.into_iter().collect();
            let answer = |one| answers.get(&address(session_of(one)?)).cloned();
            batch.iter().map(|one| answer(one).unwrap_or(Ok(false))).collect()
        })
    }
}

fn session_of<'a>(renewal: &'a Renewal) -> Option<&'a Session> {
    (renewal.grant as &dyn Any).downcast_ref::<SessionLock>().map(|lock| &*lock.session)
}
