//! Where a server is, and how to reach it.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use super::Tls;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Address {
    /// An IPv6 `host` has no brackets.
    Tcp {
        host: String,
        port: u16,
    },
    Unix(PathBuf),
}

impl Address {
    pub fn host(&self) -> Option<&str> {
        if let Self::Tcp { host, .. } = self { Some(host) } else { None }
    }

    /// Like `to_string`, but with one spelling for this machine's loopback address.
    pub fn canonical(&self) -> String {
        match self {
            Self::Tcp { host, port } if host == "localhost" || host == "::1" => format!("127.0.0.1:{port}"),
            other => other.to_string(),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp { host, port } if host.contains(':') => write!(out, "[{host}]:{port}"),
            Self::Tcp { host, port } => write!(out, "{host}:{port}"),
            Self::Unix(path) => write!(out, "{}", path.to_string_lossy().escape_debug()),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Transport {
    /// For the answer to one request.
    pub timeout: Duration,
    /// For the name look-up and the TCP handshake.
    pub connect_timeout: Duration,
    pub tls: Option<Tls>,
}
