//! Server URLs as people write them.
//!
//! They go beyond the standard (several hosts, no scheme, a raw `@` or `/` in a password), so this
//! module finds the parts and the `url` crate checks the hosts. An error continues a sentence that
//! starts with the parameter's name. It never quotes the URL, since any part could be a password.

mod dsn;
mod server_url;
mod syntax;
#[cfg(test)]
mod tests;
mod transport;

pub use server_url::{Parsed, ServerUrl, parse_flag, parse_port};
pub use syntax::{
    MAX_SERVERS, parse_address, parse_addresses, refuse_quotes, split_lists, split_lists_except, split_scheme,
};
pub use transport::{php_path, read_php_settings_with};
