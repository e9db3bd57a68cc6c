//! What a URL says about TLS.

use std::path::PathBuf;

pub use openssl::ssl::SslVersion as TlsVersion;

use crate::net::Password;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Verify {
    #[default]
    ChainAndName,
    Chain,
    Nothing,
}

#[derive(Debug, Clone, Default)]
pub struct Tls {
    pub verify: Verify,
    pub allows_self_signed: bool,
    /// Replaces the system's roots, as `ca_directory` does.
    pub ca: Option<PathBuf>,
    pub ca_directory: Option<PathBuf>,
    /// Revocation lists.
    pub crl: Option<PathBuf>,
    pub verify_depth: Option<u32>,
    /// If there are any, the server's certificate must have them all, whatever `verify` says.
    pub fingerprints: Vec<Vec<u8>>,
    /// Replaces the host's name, in the handshake and in the check of the certificate.
    pub peer_name: Option<String>,
    /// The hosts in the URL, where the addresses to connect to are others, as in a Cluster. A certificate
    /// for one of these is good at any address.
    pub seed_names: Vec<String>,
    pub omits_server_name: bool,
    pub cert: Option<PathBuf>,
    /// If not given, the key is in the `cert` file.
    pub key: Option<PathBuf>,
    pub passphrase: Option<Password>,
    /// Up to TLS 1.2, in OpenSSL's syntax.
    pub ciphers: Option<String>,
    pub security_level: Option<u32>,
    pub min_version: Option<TlsVersion>,
    pub max_version: Option<TlsVersion>,
}
