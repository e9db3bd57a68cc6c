//! What MySQL and PostgreSQL have in common: URLs, connections, locks that belong to a session, and
//! leased rows.

pub mod advisory;
mod connection;
pub mod leased;
mod login;
mod reply;
mod settings;
mod statement;
mod tls_options;

use std::time::Duration;

pub use connection::{SqlCodec, SqlConnection, SqlReply, Wire};
pub use login::Login;
pub use reply::{Row, Rows, into_error, server_error};
pub use settings::{Product, Settings};
pub use statement::Statement;

/// The server ends a session that has sent nothing for this long, whatever its own idle limit is.
pub const SILENCE: Duration = Duration::from_secs(30);
