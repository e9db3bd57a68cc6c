//! Advisory locks: their names, their holders and their sessions.

use super::dialect::Statements;
use super::server::{APPLICATION, Postgres};
use crate::backend::sql::advisory::{Database, Dialect};
use crate::backend::sql::{Row, Settings, SqlConnection};
use crate::backend::{Holder, Kind};
use crate::clock::Deadline;
use crate::failure::Outcome;
use crate::key::Key;
use crate::runtime::Task;

/// The server cuts a longer `application_name`.
const NAME_BYTES: usize = 63;

impl Postgres {
    async fn open_session(&self) -> Outcome<(SqlConnection, Box<dyn Dialect>)> {
        let (connection, facts) = self.connect().await?;
        let (dialect, setup) = Statements::new(self.settings.clone(), &facts);
        if let Some(setup) = setup {
            connection.ask(&setup, Deadline::NONE).await?;
        }
        Ok((connection, Box::new(dialect)))
    }
}

impl Database for Postgres {
    fn kind(&self) -> Kind {
        &super::ADVISORY
    }

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn connect(&self) -> Task<'_, Outcome<(SqlConnection, Box<dyn Dialect>)>> {
        Box::pin(self.open_session())
    }

    fn name(&self, key: &Key) -> String {
        let number = key.digest().first_chunk().copied().map_or(0, i64::from_be_bytes);
        format!("'{number}'::int8")
    }

    fn find_holder(&self, name: &str) -> String {
        format!(
            "SELECT application_name, host(client_addr) FROM pg_locks LEFT JOIN pg_stat_activity USING (pid) \
             WHERE locktype = 'advisory' AND granted AND objsubid = 1 \
             AND (classid::int8 << 32 | objid::int8) = {name} \
             AND database = (SELECT oid FROM pg_database WHERE datname = current_database()) LIMIT 1"
        )
    }

    fn holder(&self, row: &Row) -> Holder {
        let application = row.text(0).unwrap_or_default();
        let (pid, host) = application.strip_prefix(APPLICATION).and_then(|rest| rest.split_once(':')).unzip();
        let host = host.filter(|_| application.len() < NAME_BYTES).or(row.text(1));
        Holder { host: host.map(Into::into), pid: pid.and_then(|pid| pid.parse().ok()), ..Holder::default() }
    }
}
