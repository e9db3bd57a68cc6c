//! The options that every server has: timeouts, and TLS with all of PHP's `ssl` context.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use super::server_url::{Parsed, ServerUrl};
use crate::duration::parse_seconds;
use crate::net::{Password, Tls, TlsVersion, Transport, Verify, trust_by_default};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(2);
const DEFAULT_GRACE: Duration = Duration::from_secs(2);

/// These tell PHP what to keep of a handshake, or tune what is never used.
const IGNORED: &[&str] =
    &["ssl[capture_peer_cert]", "ssl[capture_peer_cert_chain]", "ssl[disable_compression]", "ssl[no_ticket]"];

/// With the bit of each in PHP's `STREAM_CRYPTO_` constants.
const VERSIONS: [(&str, u32, TlsVersion); 4] = [
    ("tlsv1", 1 << 3, TlsVersion::TLS1),
    ("tlsv1.1", 1 << 4, TlsVersion::TLS1_1),
    ("tlsv1.2", 1 << 5, TlsVersion::TLS1_2),
    ("tlsv1.3", 1 << 6, TlsVersion::TLS1_3),
];

type Reader = fn(&str) -> Option<PathBuf>;

static READER: OnceLock<Reader> = OnceLock::new();

/// `reader` is called only while a URL is parsed, on that thread.
pub fn read_php_settings_with(reader: Reader) {
    READER.get_or_init(|| reader);
}

/// The path in one of the ini settings that PHP's own clients fall back on.
pub fn php_path(setting: &str) -> Option<PathBuf> {
    READER.get()?(setting).filter(|path| !path.as_os_str().is_empty())
}

impl ServerUrl {
    /// Any TLS option turns TLS on.
    pub fn take_transport(&mut self, scheme_has_tls: bool) -> Parsed<Transport> {
        let timeout = self.take_timeout(&["timeout"])?;
        let read = self.take_timeout(&["read_timeout", "readtimeout", "read_write_timeout"])?;
        let connect = self.take_timeout(&["connect_timeout", "connecttimeout"])?;
        self.ignore(IGNORED);
        let is_asked = self.take_flag(&["tls"])? == Some(true);
        let untaken = self.options.len();
        let tls = self.take_tls()?;
        Ok(Transport {
            timeout: read.or(timeout).unwrap_or(DEFAULT_TIMEOUT),
            connect_timeout: connect.or(timeout).or(read).unwrap_or(DEFAULT_TIMEOUT),
            tls: (scheme_has_tls || is_asked || self.options.len() < untaken).then_some(tls),
        })
    }

    /// How long a server that has forgotten its locks grants none, so that their holders can reclaim them.
    pub fn take_grace(&mut self) -> Parsed<Duration> {
        let parse = |value: &str| parse_seconds(value).filter(|seconds| (0.0..=60.0).contains(seconds));
        let seconds = self.take_parsed(&["grace"], "a time from 0 to 60 seconds", parse)?;
        Ok(seconds.map_or(DEFAULT_GRACE, Duration::from_secs_f64))
    }

    /// Other clients write "no limit" as 0, and for reading as -1. A lock always has one: the default.
    fn take_timeout(&mut self, names: &[&str]) -> Parsed<Option<Duration>> {
        let parse = |value: &str| match parse_seconds(value)? {
            0.0 => Some(DEFAULT_TIMEOUT),
            -1.0 if names != ["timeout"] => Some(DEFAULT_TIMEOUT),
            seconds => (0.001..=86_400.0).contains(&seconds).then(|| Duration::from_secs_f64(seconds)),
        };
        self.take_parsed(names, "between 0.001 and 86400 seconds, or 0 for the default", parse)
    }

    fn take_tls(&mut self) -> Parsed<Tls> {
        trust_by_default(|| (php_path("openssl.cafile"), php_path("openssl.capath")));
        let verify = match (
            self.take_flag(&["tls_verify", "ssl[verify_peer]"])?,
            self.take_flag(&["ssl[verify_peer_name]"])?,
        ) {
            (Some(false), _) => Verify::Nothing,
            (_, Some(false)) => Verify::Chain,
            _ => Verify::ChainAndName,
        };
        let (cert, key) =
            self.take_identity(&["tls_cert", "ssl[local_cert]"], &["tls_key", "ssl[local_pk]"], false)?;
        let allowed =
            self.take_parsed(&["ssl[crypto_method]"], "a STREAM_CRYPTO_METHOD_ of TLS", |value| {
                let bits: u32 = value.parse().ok()?;
                let mut allowed = VERSIONS.iter().filter(|(_, bit, _)| bits & bit != 0);
                Some((allowed.clone().next()?.2, allowed.next_back()?.2))
            })?;
        let number = |value: &str| value.parse::<u8>().ok().map(u32::from);
        let text = |value: &str| Some(value.to_owned()).filter(|text| !text.is_empty());
        Ok(Tls {
            verify,
            allows_self_signed: self.take_flag(&["ssl[allow_self_signed]"])? == Some(true),
            ca: self.take_path(&["tls_ca", "ssl[cafile]"]),
            ca_directory: self.take_path(&["ssl[capath]"]),
            verify_depth: self.take_parsed(&["ssl[verify_depth]"], "a number of certificates", number)?,
            fingerprints: self.take_fingerprints()?,
            peer_name: self.take_parsed(&["ssl[peer_name]"], "a host name", text)?,
            omits_server_name: self.take_flag(&["ssl[sni_enabled]"])? == Some(false),
            cert,
            key,
            passphrase: self.take_bytes(&["ssl[passphrase]"]).map(Password::Given),
            ciphers: self.take_parsed(&["ssl[ciphers]"], "a list of ciphers", text)?,
            security_level: self.take_parsed(&["ssl[security_level]"], "a number from 0 to 5", number)?,
            min_version: self.take_tls_version("ssl[min_proto_version]")?.or(allowed.unzip().0),
            max_version: self.take_tls_version("ssl[max_proto_version]")?.or(allowed.unzip().1),
            ..Tls::default()
        })
    }

    /// The files of a client certificate and of its key.
    pub fn take_identity(
        &mut self,
        cert_names: &[&str],
        key_names: &[&str],
        has_cert: bool,
    ) -> Parsed<(Option<PathBuf>, Option<PathBuf>)> {
        let written = self.peek(key_names).unwrap_or_default().0;
        match (self.take_path(cert_names), self.take_path(key_names)) {
            (None, Some(_)) if !has_cert => {
                let position = key_names.iter().position(|name| name.eq_ignore_ascii_case(&written));
                Err(format!("has the option {written:?} without {:?}", cert_names[position.unwrap_or(0)]))
            }
            files => Ok(files),
        }
    }

    /// By its name, or by the value of PHP's constant.
    pub fn take_tls_version(&mut self, name: &str) -> Parsed<Option<TlsVersion>> {
        self.take_parsed(&[name], "a version from TLSv1 to TLSv1.3", |value| {
            let is_meant = |name: &str, bit| value.eq_ignore_ascii_case(name) || value.parse() == Ok(bit);
            VERSIONS.iter().find(|(name, bit, _)| is_meant(name, *bit)).map(|(_, _, version)| *version)
        })
    }

    /// A digest's length tells its algorithm.
    fn take_fingerprints(&mut self) -> Parsed<Vec<Vec<u8>>> {
        let lengths = [
            ("", 16),
            ("", 20),
            ("", 32),
            ("[md5]", 16),
            ("[sha1]", 20),
            ("[sha256]", 32),
            ("[sha384]", 48),
            ("[sha512]", 64),
        ];
        let mut fingerprints = Vec::new();
        for algorithm in ["", "[md5]", "[sha1]", "[sha256]", "[sha384]", "[sha512]"] {
            let parse = |value: &str| {
                hex::decode(value.replace(':', ""))
                    .ok()
                    .filter(|digest| lengths.contains(&(algorithm, digest.len())))
            };
            let name = format!("ssl[peer_fingerprint]{algorithm}");
            fingerprints.extend(self.take_parsed(&[&name], "a digest in hexadecimal", parse)?);
        }
        Ok(fingerprints)
    }
}
