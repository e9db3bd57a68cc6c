//! Connecting to a PostgreSQL server, and finding out what kind it is.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use super::login::{self, CancelKey};
use super::url::Options;
use crate::backend::sql::{Settings, SqlConnection};
use crate::clock::{Deadline, Instant};
use crate::failure::{Cause, Failure, Outcome};
use crate::runtime::{join_all, timeout};
use crate::sys::Process;

/// The first version that can end a silent session.
const OLDEST_VERSION: u32 = 90_600;
/// The first version with `idle_session_timeout`. Older ones can only time a transaction out.
const VERSION_14: u32 = 140_000;
pub const VERSION_15: u32 = 150_000;
pub const VERSION_16: u32 = 160_000;
const VERSION_17: u32 = 170_000;
/// How long the other hosts get to say whether they are primaries too. It fits in the shortest wait.
const SURVEY_TIME: Duration = Duration::from_millis(200);

/// Starts the `application_name`, which goes on with `<pid>:<host>`.
pub const APPLICATION: &str = "distlock:";

/// A user whose sessions start in another role could neither see nor end them.
pub const AS_LOGIN: &str = "SET LOCAL ROLE NONE";

/// Tells a session from one with the same process id, after a restart or on another server.
pub const STARTED: &str = "(extract(epoch FROM backend_start) * 1000000)::int8";

/// Whatever the server's defaults are, the commit waits for the disk and for any synchronous standby, and
/// warns us if that wait is cancelled.
pub const CONFIRMED: &str = "SET LOCAL synchronous_commit = on; SET LOCAL client_min_messages = warning";

/// A switchover may demote the server under an open session, or a pooler may lead the next transaction to a
/// standby. Advisory locks work on both, but exclude nobody on the new primary.
pub const IS_PRIMARY: &str =
    "(NOT pg_is_in_recovery() AND current_setting('default_transaction_read_only') = 'off')";

pub struct Postgres {
    pub settings: Arc<Settings>,
    pub options: Options,
    /// The `server_started` of the primary beside which no other was found.
    sole_primary: AtomicU64,
}

/// What a new connection turns out to lead to.
pub struct Facts {
    pub key: CancelKey,
    /// The session's [`STARTED`].
    pub started: u64,
    /// Tells servers apart, at whatever address they are reached.
    server_started: u64,
    pub version: u32,
    pub is_pooled: bool,
    can_check_client: bool,
}

impl Facts {
    /// Whether the session stays ours between transactions, and the server can end it if we fall silent there.
    pub fn has_own_session(&self) -> bool {
        !self.is_pooled && self.version >= VERSION_14
    }

    /// Lets a statement block for as long as its client lives. `set` is `SET` or `SET LOCAL`.
    pub fn allow_blocking(&self, set: &str) -> String {
        let mut setup = format!("{set} statement_timeout = 0");
        if self.can_check_client {
            // Takes a killed waiter out of the queue.
            setup += &format!("; {set} client_connection_check_interval = 250");
        }
        if self.version >= VERSION_17 {
            setup += &format!("; {set} transaction_timeout = 0");
        }
        setup
    }
}

impl Postgres {
    pub fn new(settings: Settings, options: Options) -> Self {
        Self { settings: Arc::new(settings), options, sole_primary: AtomicU64::new(0) }
    }

    /// A connection to the first host that is a primary.
    pub async fn connect_to_primary(&self) -> Outcome<(SqlConnection, Facts)> {
        if self.settings.addresses.len() == 1 {
            return self.connect_to(0).await;
        }
        let (mut failures, mut cause, mut code) = (Vec::new(), Cause::Unreachable, None);
        for (host, address) in self.settings.addresses.iter().enumerate() {
            match self.connect_to(host).await {
                Ok(found) => return self.refuse_second_primary(host, &found.1).await.map(|()| found),
                Err(failure) if failure.cause == Cause::Unsupported => return Err(failure),
                Err(failure) => {
                    failures.push(format!("{address}: {failure}"));
                    if failure.cause == Cause::RefusedForNow {
                        (cause, code) = (failure.cause, failure.code);
                    }
                }
            }
        }
        Err(Failure {
            code,
            ..Failure::new(cause, format_args!("found no primary: {}", failures.join("; ")))
        })
    }

    /// Two primaries would each grant the lock. The hosts after `host` are asked once for each new primary.
    async fn refuse_second_primary(&self, host: usize, primary: &Facts) -> Outcome<()> {
        if self.sole_primary.load(Relaxed) == primary.server_started {
            return Ok(());
        }
        let (addresses, until) = (&self.settings.addresses, Instant::after(SURVEY_TIME));
        let ask = |other| async move {
            let (_, facts) = timeout(until, self.connect_to(other)).await?.ok()?;
            (facts.server_started != primary.server_started).then_some(other)
        };
        if let Some(other) = join_all((host + 1..addresses.len()).map(ask)).await.into_iter().flatten().next()
        {
            let (one, other) = (&addresses[host], &addresses[other]);
            let cause = format!("{one} and {other} are both primaries, which do not exclude each other");
            return Err(Failure::new(Cause::Other, cause));
        }
        self.sole_primary.store(primary.server_started, Relaxed);
        Ok(())
    }

    async fn connect_to(&self, host: usize) -> Outcome<(SqlConnection, Facts)> {
        let own_name = format!("{APPLICATION}{}:{}", Process::current().id(), crate::token::host_name());
        let mut parameters =
            vec![("application_name", &**self.options.application_name.as_ref().unwrap_or(&own_name))];
        parameters.extend(self.options.server_options.as_deref().map(|options| ("options", options)));
        let (connection, key) = login::log_in(&self.settings, host, parameters).await?;
        // Sets nothing: behind a pooler, this session is not ours yet.
        let sql = format!(
            "{AS_LOGIN}; SELECT pid, current_setting('server_version_num'), {IS_PRIMARY}, version(), {STARTED}, \
             (extract(epoch FROM pg_postmaster_start_time()) * 1000000)::int8 \
             FROM pg_stat_get_activity(pg_backend_pid())"
        );
        let facts = match connection.ask(&sql, Deadline::NONE).await {
            Err(failure) if failure.cause == Cause::Unsupported => {
                return Err(too_old(format!("it answered {failure}")));
            }
            answer => answer?.rows.pop().unwrap_or_default(),
        };
        facts.number(1).map_or(Ok(()), check_version)?;
        if facts.flag(2) != Some(true) {
            let cause = "the server is a read-only replica, or has default_transaction_read_only on; \
                         its locks would exclude nobody on the primary";
            return Err(Failure::new(Cause::Demoted, cause));
        }
        // A pooler makes up the process id that it announces.
        let is_pooled = self.options.is_pooled || facts.number(0) != Some(key.process);
        let (version, started) = (facts.number(1).unwrap_or(0), facts.number(4).unwrap_or(0));
        let server_started = facts.number(5).unwrap_or(0);
        let can_check_client = can_check_client(version, facts.text(3).unwrap_or_default());
        Ok((connection, Facts { key, started, server_started, version, is_pooled, can_check_client }))
    }
}

/// `version` is as in `server_version_num`.
fn check_version(version: u32) -> Outcome<()> {
    if version < OLDEST_VERSION {
        return Err(too_old(format!("it is version {}.{}", version / 10_000, version / 100 % 100)));
    }
    Ok(())
}

/// Whether the server takes `client_connection_check_interval`. `build` is the result of `version()`.
fn can_check_client(version: u32, build: &str) -> bool {
    let mentions = |words: &[&str]| words.iter().any(|word| build.to_ascii_lowercase().contains(word));
    match version {
        VERSION_15.. => !mentions(&["windows", "visual c", "msvc", "mingw"]),
        VERSION_14.. => mentions(&["linux"]),
        _ => false,
    }
}

fn too_old(evidence: String) -> Failure {
    Failure::new(Cause::Unsupported, format!("locks need PostgreSQL 9.6 or later, but {evidence}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_version_is_refused_by_name() {
        let failure = check_version(90_525).unwrap_err();
        assert_eq!(failure.cause, Cause::Unsupported);
        assert_eq!(failure.text, "locks need PostgreSQL 9.6 or later, but it is version 9.5");
        assert!(check_version(90_600).is_ok() && check_version(100_023).is_ok());
    }

    #[test]
    fn the_client_is_checked_only_where_the_server_can() {
        let builds =
            ["on x86_64-pc-linux-gnu", "on aarch64-apple-darwin23", "compiled by Visual C++ build 1914"];
        let found =
            [130_016, 140_013, 150_008].map(|version| builds.map(|build| can_check_client(version, build)));
        assert_eq!(found, [[false, false, false], [true, false, false], [true, true, false]]);
    }
}
