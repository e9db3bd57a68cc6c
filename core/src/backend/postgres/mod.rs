//! `PostgresLock`: advisory locks.

mod declaration;
mod dialect;
mod errors;
mod login;
mod url;
mod wire;

use std::sync::Arc;

pub use self::declaration::*;
use self::dialect::{AS_LOGIN, OLDEST_VERSION, STARTED};
use self::url::{Options, PRODUCT};
use super::sql::advisory::{self, Database, Dialect};
use super::sql::{Row, Settings, SqlConnection};
use super::{Backend, Holder, Kind};
use crate::clock::Deadline;
use crate::error::Result;
use crate::failure::{Cause, Failure, Outcome};
use crate::key::Key;
use crate::runtime::Task;
use crate::sys::Process;

/// Starts the `application_name`, which goes on with `<pid>:<host>`.
const APPLICATION: &str = "distlock:";
/// The server cuts a longer `application_name`.
const NAME_BYTES: usize = 63;

fn open(server: &[u8], _table: Option<&[u8]>) -> Result<Arc<dyn Backend>> {
    let (settings, options) = url::parse(server)?;
    let label = settings.label(&PRODUCT);
    Ok(advisory::open(Postgres { settings: Arc::new(settings), options }, label))
}

struct Postgres {
    settings: Arc<Settings>,
    options: Options,
}

impl Postgres {
    async fn connect_to(&self, host: usize) -> Outcome<(SqlConnection, Box<dyn Dialect>)> {
        let own_name = format!("{APPLICATION}{}:{}", Process::current().id(), crate::token::host_name());
        let mut parameters =
            vec![("application_name", &**self.options.application_name.as_ref().unwrap_or(&own_name))];
        parameters.extend(self.options.server_options.as_deref().map(|options| ("options", options)));
        let (connection, key) = login::log_in(&self.settings, host, parameters).await?;
        // Sets nothing: behind a pooler, this session is not ours yet.
        let sql = format!(
            "{AS_LOGIN}; SELECT pid, current_setting('server_version_num'), pg_is_in_recovery(), \
             version() ~* 'windows|visual c|msvc|mingw', {STARTED}, current_setting('transaction_read_only') \
             FROM pg_stat_get_activity(pg_backend_pid())"
        );
        let unfit = |cause: String| {
            Err(Failure::new(Cause::Unsupported, format!("locks need PostgreSQL 9.6 or later, but {cause}")))
        };
        let facts = match connection.ask(&sql, Deadline::NONE).await {
            Err(failure) if failure.cause == Cause::Unsupported => {
                return unfit(format!("it answered {failure}"));
            }
            answer => answer?.rows.pop().unwrap_or_default(),
        };
        if let Some(old) = facts.number::<u32>(1).filter(|version| *version < OLDEST_VERSION) {
            return unfit(format!("it is version {}.{}", old / 10_000, old / 100 % 100));
        }
        // Among several hosts, libpq also passes over a former primary that has been made read-only.
        let is_fenced_off = self.settings.addresses.len() > 1 && facts.text(5) == Some("on");
        if facts.flag(2) != Some(false) || is_fenced_off {
            let cause = "the server is a read-only replica, whose locks would exclude nobody on the primary";
            return Err(Failure::new(Cause::Demoted, cause));
        }
        // A pooler makes up the process id that it announces.
        let is_pooled = self.options.is_pooled || facts.number(0) != Some(key.process);
        let facts = dialect::Facts {
            version: facts.number(1).unwrap_or(0),
            is_pooled,
            is_windows: facts.flag(3) == Some(true),
            started: facts.number(4).unwrap_or(0),
        };
        let (dialect, setup) = dialect::Statements::new(self.settings.clone(), key, facts);
        if let Some(setup) = setup {
            connection.ask(&setup, Deadline::NONE).await?;
        }
        Ok((connection, Box::new(dialect)))
    }
}

impl Database for Postgres {
    fn kind(&self) -> Kind {
        &ADVISORY
    }

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn connect(&self) -> Task<'_, Outcome<(SqlConnection, Box<dyn Dialect>)>> {
        Box::pin(self.settings.try_hosts(|host| self.connect_to(host)))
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
