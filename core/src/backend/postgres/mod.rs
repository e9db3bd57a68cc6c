//! `PostgresLock`: advisory locks.

mod dialect;
mod errors;
mod login;
mod wire;

use std::path::PathBuf;
use std::sync::Arc;

use self::dialect::{AS_LOGIN, OLDEST_VERSION, STARTED};
use self::errors::classify;
use super::sql::advisory::{Database, Dialect, Server};
use super::sql::{Connection, Failure, Limit, Outcome, Product, Row, Settings};
use super::{Backend, Holder, Kind, Refusal};
use crate::error::{Error, Result};
use crate::key::Key;
use crate::net::Verify;
use crate::net::url::{Family, Parsed, ServerUrl};
use crate::sys::Process;

const PRODUCT: Product = Product {
    family: Family::Postgres,
    scheme: "postgres",
    port: 5432,
    user: "postgres",
    prefers_tls: true,
    takes_host_list: true,
    socket,
};
/// Starts the `application_name`, which goes on with `<pid>:<host>`.
const APPLICATION: &str = "distlock:";
/// The server cuts a longer `application_name`.
const NAME_BYTES: usize = 63;

pub fn open(server: &[u8]) -> Result<Arc<dyn Backend>> {
    let (mut settings, options) = Settings::parse(server, &PRODUCT, Options::take)?;
    let is_verified = settings.transport.tls.as_ref().is_some_and(|tls| tls.verify == Verify::ChainAndName);
    if options.wants_binding && !is_verified {
        let reason = "has channel_binding=require, for which only sslmode=verify-full can stand in";
        return Err(Error::invalid("server", reason));
    }
    settings.database.get_or_insert_with(|| settings.user.clone());
    let label = settings.label(&PRODUCT);
    Ok(Server::open(Postgres { settings: Arc::new(settings), options, label: label.clone() }, label))
}

/// libpq names the socket's directory, with or without `:port`; the file itself is welcome too.
fn socket(path: PathBuf, port: u16) -> PathBuf {
    const FILE: &str = ".s.PGSQL.";
    if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(FILE.as_bytes())) {
        return path;
    }
    let with_port = path.to_str().and_then(|text| text.rsplit_once(':'));
    match with_port.filter(|(_, port)| port.parse::<u16>().is_ok()) {
        Some((directory, port)) => format!("{directory}/{FILE}{port}").into(),
        None => path.join(format!("{FILE}{port}")),
    }
}

struct Options {
    application_name: Option<String>,
    /// libpq's `options`, for the server's command line.
    server_options: Option<String>,
    /// A pooler is there even if it hides well.
    is_pooled: bool,
    /// Channel binding keeps out a man in the middle. We have none, but a verified certificate does that too.
    wants_binding: bool,
}

impl Options {
    fn take(url: &mut ServerUrl) -> Parsed<Self> {
        // Only a primary is ever accepted.
        url.take(&["target_session_attrs"]);
        let is_optional = |value: &str| ["disable", "prefer"].contains(&value);
        url.take_parsed(&["gssencmode"], "disable or prefer", |value| is_optional(value).then_some(()))?;
        let wants_binding = url.take_parsed(&["channel_binding"], "disable, prefer or require", |value| {
            (is_optional(value) || value == "require").then_some(value == "require")
        })?;
        let mut text = |name| {
            url.take_parsed(&[name], "text", |value| (!value.contains('\0')).then(|| value.to_owned()))
        };
        Ok(Self {
            application_name: text("application_name")?,
            server_options: text("options")?,
            is_pooled: url.take_flag(&["pgbouncer"])? == Some(true),
            wants_binding: wants_binding == Some(true),
        })
    }
}

struct Postgres {
    settings: Arc<Settings>,
    options: Options,
    label: String,
}

impl Postgres {
    fn connect_to(&self, host: usize, limit: Limit) -> Outcome<(Connection, Box<dyn Dialect>)> {
        let own_name = format!("{APPLICATION}{}:{}", Process::current().id(), crate::token::host_name());
        let mut parameters =
            vec![("application_name", &**self.options.application_name.as_ref().unwrap_or(&own_name))];
        parameters.extend(self.options.server_options.as_deref().map(|options| ("options", options)));
        let (mut connection, key) = login::log_in(&self.settings, host, parameters, limit)?;
        // Sets nothing: behind a pooler, this session is not ours yet.
        let sql = format!(
            "{AS_LOGIN}; SELECT pid, current_setting('server_version_num'), pg_is_in_recovery(), \
             version() ~* 'windows|visual c|msvc|mingw', {STARTED} FROM pg_stat_get_activity(pg_backend_pid())"
        );
        let unfit = |cause: String| {
            let needs = "locks need PostgreSQL 9.6 or later";
            Err(Failure::Final(Error::Unsupported(format!("{}: {needs}, but {cause}", self.label))))
        };
        let facts = match connection.ask(&sql, limit) {
            Err(failure) if failure.refusal(classify) == Some(Refusal::Unsupported) => {
                return unfit(format!("it answered {}", failure.cause()));
            }
            answer => answer?.rows.pop().unwrap_or_default(),
        };
        if let Some(old) = facts.number::<u32>(1).filter(|version| *version < OLDEST_VERSION) {
            return unfit(format!("it is version {}.{}", old / 10_000, old / 100 % 100));
        }
        if facts.flag(2) != Some(false) {
            let cause = "the server is a read-only replica, whose locks would exclude nobody on the primary";
            return Err(Failure::Final(Error::backend(&self.label, cause)));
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
            connection.ask(&setup, limit)?;
        }
        Ok((connection, Box::new(dialect)))
    }
}

impl Database for Postgres {
    fn kind(&self) -> Kind {
        Kind::Postgres
    }

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn connect(&self, limit: Limit) -> Outcome<(Connection, Box<dyn Dialect>)> {
        self.settings.try_hosts(limit, |host, limit| self.connect_to(host, limit))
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
