//! What MySQL and PostgreSQL have in common: URLs, connections, locks that belong to a session, and
//! leased rows.

pub mod advisory;
mod codec;
pub mod leased;
mod login;
pub mod records;
mod tls_options;
mod url;

pub use codec::{Protocol, Row, Rows, SqlConnection, Statement, server_error};
pub use login::{Login, SILENCE};
pub use url::{Product, Settings};
