//! Locks by `GET_LOCK`.

use std::time::Duration;

use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::epoch;
use super::records::MysqlRecords;
use super::server::{Flavor, IS_WRITABLE, connect};
use crate::backend::sql::advisory::{Cancel, Database, Dialect, Epoch, Modes, unless_hidden};
use crate::backend::sql::records::RecordsDialect;
use crate::backend::sql::{Row, Settings, SqlConnection, Statement};
use crate::backend::{Holder, Mode};
use crate::clock::Deadline;
use crate::failure::{Cause, Failure, Outcome};
use crate::key::Key;
use crate::runtime::Task;

/// With the prefix, in hex, this many fill 63 of the 64 characters that MySQL allows.
const NAME_BYTES: usize = 27;

pub struct Named(pub Settings);

impl Named {
    async fn open_session(&self) -> Outcome<(SqlConnection, Box<dyn Dialect>)> {
        let setup = |flavor: &Flavor| if flavor.is_mariadb { ", max_statement_time = 0" } else { "" };
        let (connection, flavor) = connect(&self.0, setup).await?;
        let refuse = |cause: &str| {
            let advice = "give MysqlLock a table, as in table: 'distlock'";
            Err(Failure::new(Cause::Unsupported, format!("{cause}; {advice}")))
        };
        if flavor.is_galera {
            return refuse("GET_LOCK does not reach the other nodes of a Galera cluster");
        }
        if flavor.is_multi_primary {
            return refuse("GET_LOCK does not reach the other primaries of a replication group");
        }
        if flavor.is_vitess {
            return refuse("Vitess does not run GET_LOCK inside an expression");
        }
        let id = Uuid::new_v4().simple();
        let (badge, second) = (format!("'distlock.session.{id}'"), format!("'distlock.probe.{id}'"));
        let sql = format!(
            "SELECT GET_LOCK({badge}, 0) AND GET_LOCK({second}, 0) AND RELEASE_LOCK({second}) \
             AND IS_USED_LOCK({badge}) = CONNECTION_ID()"
        );
        let start = (!self.0.grace.is_zero()).then(|| connection.submit(epoch::READ_START.into()));
        match connection.ask(&sql, Deadline::NONE).await {
            Ok(rows) if rows.flag() == Some(true) => (),
            Ok(_) => {
                return refuse(
                    "named locks need MySQL 5.7 or MariaDB 10.0.2, which keep several for one session",
                );
            }
            Err(failure) if failure.cause == Cause::Unsupported => {
                return refuse(&format!("it has no named locks ({failure})"));
            }
            Err(failure) => return Err(failure),
        }
        let start = match start {
            Some(reply) => unless_hidden(reply.get(Deadline::NONE).await?)?,
            None => None,
        };
        let epoch = start.and_then(|found| epoch::parse(found.rows.last()?, connection.local_port()));
        let try_lock = format!("SELECT CONCAT(IF({IS_WRITABLE}, GET_LOCK(?, 0), NULL)) a");
        let try_lock = Prepared::new(&connection, try_lock).await?;
        let unlock = Prepared::new(&connection, "SELECT CONCAT(RELEASE_LOCK(?)) a".into()).await?;
        Ok((
            connection,
            Box::new(Statements { badge, epoch, is_mariadb: flavor.is_mariadb, try_lock, unlock }),
        ))
    }
}

impl Database for Named {
    fn settings(&self) -> &Settings {
        &self.0
    }

    fn connect(&self) -> Task<'_, Outcome<(SqlConnection, Box<dyn Dialect>)>> {
        Box::pin(self.open_session())
    }

    /// Names are server-wide, short and on MySQL case-insensitive. Some servers ignore a database's case.
    fn name(&self, key: &Key) -> String {
        let database = self.0.database.as_deref().unwrap_or_default().to_ascii_lowercase();
        let digest =
            Sha256::new().chain_update(database).chain_update([0]).chain_update(key.name()).finalize();
        format!("distlock.{}", hex::encode(&digest[..NAME_BYTES]))
    }

    fn find_holder(&self, name: &str) -> String {
        format!(
            "SELECT (SELECT host FROM information_schema.processlist WHERE id = IS_USED_LOCK('{name}')) \
             FROM DUAL WHERE IS_USED_LOCK('{name}') IS NOT NULL"
        )
    }

    fn holder(&self, row: &Row) -> Holder {
        let host = row.text(0).map(|client| client.rsplit_once(':').map_or(client, |(host, _port)| host));
        Holder { host: host.map(Into::into), ..Holder::default() }
    }

    fn records(&self) -> Outcome<Box<dyn RecordsDialect>> {
        let cause =
            "once() keeps results in a table, so the URL must name a database, as in mysql://host/app";
        self.0.database.as_ref().ok_or_else(|| Failure::new(Cause::Unsupported, cause))?;
        Ok(Box::new(MysqlRecords { scope: String::new() }))
    }
}

struct Statements {
    /// A lock that only this session ever has. Unlike a connection id, it means nothing on another
    /// server or after a restart.
    badge: String,
    epoch: Option<Epoch>,
    is_mariadb: bool,
    try_lock: Prepared,
    unlock: Prepared,
}

/// Parsing would be a tenth of an uncontended cycle.
enum Prepared {
    Id(u32),
    /// The server is at `max_prepared_stmt_count`, or a proxy knows only text.
    Refused(String),
}

impl Prepared {
    async fn new(connection: &SqlConnection, sql: String) -> Outcome<Self> {
        match connection.ask(Statement::Prepare(&sql), Deadline::NONE).await {
            Err(failure) if !failure.is_of_connection() => Ok(Self::Refused(sql)),
            answer => Ok(Self::Id(answer?.noted as u32)),
        }
    }

    fn with<'a>(&self, name: &'a str) -> Statement<'a> {
        match self {
            Self::Id(id) => Statement::Execute { id: *id, argument: name },
            Self::Refused(sql) => sql.replace('?', &format!("'{name}'")).into(),
        }
    }
}

pub fn wait_for_lock(name: &str, longest: Duration, is_mariadb: bool) -> String {
    if is_mariadb {
        return format!("SELECT GET_LOCK('{name}', {:.6}) a", longest.as_secs_f64());
    }
    // MySQL's GET_LOCK counts in whole seconds.
    let (millis, seconds) = (longest.as_millis() + 1, longest.as_secs() + 1);
    format!("SELECT /*+ MAX_EXECUTION_TIME({millis}) */ GET_LOCK('{name}', {seconds}) a")
}

impl Dialect for Statements {
    fn epoch(&self) -> Option<&Epoch> {
        self.epoch.as_ref()
    }

    fn try_lock<'a>(&self, name: &'a str, _: Mode) -> Statement<'a> {
        self.try_lock.with(name)
    }

    fn wait_for_lock(&self, name: &str, _: Mode, longest: Duration) -> String {
        wait_for_lock(name, longest, self.is_mariadb)
    }

    fn set_idle_limit(&self, limit: Duration) -> String {
        format!("SET wait_timeout = {}", limit.as_secs())
    }

    fn unlock<'a>(&self, name: &'a str, _: Modes) -> Statement<'a> {
        self.unlock.with(name)
    }

    fn keep_alive(&self) -> String {
        format!("SELECT IS_USED_LOCK({}) = CONNECTION_ID() AND {IS_WRITABLE} a", self.badge)
    }

    fn is_waiting(&self) -> String {
        format!(
            "SELECT 1 FROM information_schema.processlist \
             WHERE id = IS_USED_LOCK({}) AND command = 'Query' AND {IS_WRITABLE}",
            self.badge
        )
    }

    /// One statement, so that the id cannot come from one server and be used on another.
    fn cancel(&self) -> Cancel<'_> {
        Cancel::Statement(format!("KILL QUERY IS_USED_LOCK({})", self.badge))
    }

    fn terminate(&self) -> String {
        format!("KILL CONNECTION IS_USED_LOCK({})", self.badge)
    }
}
