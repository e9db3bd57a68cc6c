//! What MySQL and PostgreSQL have in common: URLs, connections, and locks that belong to a session.
#![cfg_attr(not(all(feature = "mysql", feature = "postgres")), allow(unused, reason = "the other uses it"))]

pub mod advisory;
mod connection;
mod limit;
mod login;
mod reply;
mod settings;
mod statement;
mod tls_options;

use std::time::Duration;

pub use connection::{Connection, Ticket, Wire};
pub use limit::Limit;
pub use login::Login;
pub use reply::{Failure, Outcome, Row, Rows};
pub use settings::{Product, Settings};
pub use statement::Statement;

/// The server ends a session that has sent nothing for this long, whatever its own idle limit is.
pub const SILENCE: Duration = Duration::from_secs(30);
