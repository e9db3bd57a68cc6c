//! Connecting to a MySQL server, and finding out what kind it is.

use super::login::log_in;
use crate::backend::sql::{SILENCE, Settings, SqlConnection};
use crate::clock::Deadline;
use crate::error::quoted;
use crate::failure::{Cause, Failure, Outcome};

/// A failover may demote the server under an open connection. MariaDB 12 gives the setting as a word.
pub const IS_WRITABLE: &str = "CONCAT(@@read_only) IN ('0', 'OFF')";

pub struct Flavor {
    pub is_mariadb: bool,
    pub is_galera: bool,
    /// Group Replication, with every member writable.
    pub is_multi_primary: bool,
    pub is_vitess: bool,
    pub is_semi_synchronous: bool,
    /// Replicas run each statement again, and there [`IS_WRITABLE`] is false.
    pub logs_statements: bool,
}

/// `setup` gives further assignments for the session, each after a comma.
pub async fn connect(
    settings: &Settings,
    setup: fn(&Flavor) -> &'static str,
) -> Outcome<(SqlConnection, Flavor)> {
    let connection = log_in(settings).await.map_err(|failure| mention_socket(failure, settings))?;
    let sql = "SHOW VARIABLES WHERE Variable_name IN ('version', 'read_only', 'innodb_read_only', \
                   'wsrep_on', 'wsrep_provider', 'log_bin', 'binlog_format', \
                   'group_replication_group_name', 'group_replication_single_primary_mode', \
               'rpl_semi_sync_master_enabled', 'rpl_semi_sync_source_enabled')";
    let variables = connection.ask(sql, Deadline::NONE).await?.rows;
    let value = |name| variables.iter().find(|row| row.text(0) == Some(name)).and_then(|row| row.text(1));
    let is_on = |name| value(name).is_some_and(|value| value != "OFF" && value != "none");
    if is_on("read_only") || is_on("innodb_read_only") {
        let cause = "the server is read-only; a lock on a replica would exclude nobody on the primary";
        return Err(Failure::new(Cause::Demoted, cause));
    }
    let version = value("version").unwrap_or_default();
    check_version(version)?;
    let flavor = Flavor {
        is_vitess: version.contains("Vitess"),
        is_mariadb: version.contains("MariaDB"),
        is_galera: is_on("wsrep_on") && is_on("wsrep_provider"),
        is_multi_primary: value("group_replication_single_primary_mode") == Some("OFF")
            && value("group_replication_group_name").is_some_and(|name| !name.is_empty()),
        is_semi_synchronous: is_on("rpl_semi_sync_master_enabled") || is_on("rpl_semi_sync_source_enabled"),
        logs_statements: is_on("log_bin") && value("binlog_format") == Some("STATEMENT"),
    };
    // The server may override the login's character set, and in GBK a letter can swallow a backtick.
    let sql = format!(
        "SET NAMES utf8mb4, wait_timeout = {}, autocommit = 1, sql_select_limit = 10000, \
             sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION'{}",
        SILENCE.as_secs(),
        setup(&flavor)
    );
    connection.ask(&sql, Deadline::NONE).await?;
    Ok((connection, flavor))
}

/// To PDO, `localhost` means the socket. The account may exist only for that, and the server may have no port.
fn mention_socket(failure: Failure, settings: &Settings) -> Failure {
    if settings.addresses[0].host() != Some("localhost")
        || !matches!(failure.cause, Cause::Denied | Cause::Unreachable)
    {
        return failure;
    }
    Failure {
        text: format!("{failure}; in a URL, localhost means TCP, so name a socket with unix_socket"),
        ..failure
    }
}

/// Older servers have neither fractions of a second in a column nor two named locks in a session.
fn check_version(version: &str) -> Outcome<()> {
    let mut numbers = version.split('.').map(str::parse::<u32>);
    if let (Some(Ok(major)), Some(Ok(minor))) = (numbers.next(), numbers.next())
        && (major, minor) < (5, 6)
    {
        let version = quoted(version.as_bytes());
        let cause = format!("it is version {version}, and locks need MySQL 5.6 or MariaDB 10.0 at least");
        return Err(Failure::new(Cause::Unsupported, cause));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_version_is_refused_by_name() {
        for old in ["4.1.22", "5.1.73-log", "5.5.68-MariaDB"] {
            let failure = check_version(old).unwrap_err();
            assert_eq!(failure.cause, Cause::Unsupported);
            assert!(failure.text.contains(old) && failure.text.contains("MySQL 5.6"), "{failure}");
        }
    }

    #[test]
    fn a_newer_or_unreadable_version_passes() {
        for version in ["5.6.51", "8.0.30-Vitess", "9.1.0", "10.0.38-MariaDB", "", "proxy"] {
            assert!(check_version(version).is_ok(), "{version}");
        }
    }
}
