//! The TLS options of libpq, the MySQL client and Doctrine, added to those of every URL.

use crate::net::url::{Parsed, ServerUrl, parse_flag};
use crate::net::{Password, Tls, Verify};

const MODE_NAMES: &[&str] = &["sslmode", "ssl-mode", "ssl_mode", "ssl", "sslaccept"];
const CA_NAMES: [&str; 4] = ["sslrootcert", "ssl-ca", "ssl_ca", "sslca"];
const CRL_NAMES: [&str; 3] = ["sslcrl", "ssl-crl", "ssl_crl"];
const VERIFY_NAMES: [&str; 2] = ["ssl-verify-server-cert", "ssl_verify_server_cert"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum SslMode {
    Disable,
    Prefer,
    /// As in the vendors' clients, it verifies the chain if a CA is named, and otherwise nothing.
    Require,
    Verify(Verify),
}

/// Completes `given`, which has what the common options say. True if TLS is optional.
pub(super) fn take(url: &mut ServerUrl, prefers_tls: bool, given: &mut Option<Tls>) -> Parsed<bool> {
    let (mode_name, _) = url.peek(MODE_NAMES).unwrap_or_default();
    let mode = url.take_parsed(MODE_NAMES, "disable, prefer, require, verify-ca or verify-full", ssl_mode)?;
    let is_required = url.take_flag(&["requiressl"])? == Some(true);
    let mode = mode.or(is_required.then_some(SslMode::Require)).or(prefers_tls.then_some(SslMode::Prefer));
    let has_ours = given.is_some();
    // Each of these asks for more than `require` alone gives.
    let wants_proof = has_ours
        || url.peek(&["channel_binding"]).is_some_and(|(_, value)| value == "require")
        || url.peek(&VERIFY_NAMES).is_some_and(|(_, value)| parse_flag(value.trim()) == Some(true))
        || url.peek(&CRL_NAMES).is_some_and(|(_, file)| !file.is_empty()) && url.peek(&CA_NAMES).is_none();
    let mut tls = given.take().unwrap_or_default();
    // To the MySQL client, naming ciphers asks for TLS.
    let has_vendors = url.peek(&["ssl-cipher", "ssl_cipher"]).is_some_and(|(_, list)| !list.is_empty())
        | take_trust(url, &mut tls)?
        | take_identity(url, &mut tls, mode == Some(SslMode::Disable))?;
    take_tuning(url, &mut tls)?;
    let is_set_up = has_ours || has_vendors;
    let names_system = tls.ca.take_if(|ca| ca.as_os_str() == "system").is_some();
    let has_own_ca = tls.ca.is_some() || tls.ca_directory.is_some();
    let verify = match mode {
        Some(SslMode::Disable) if has_ours => {
            return Err(format!("has TLS options, but its {mode_name} disables TLS"));
        }
        Some(SslMode::Disable) => return Ok(false),
        None if !is_set_up => return Ok(false),
        Some(SslMode::Prefer) if !is_set_up => Verify::Nothing,
        // Anybody can get a certificate from one of the system's CAs, so there only the name proves anything.
        Some(SslMode::Verify(Verify::Chain)) if !has_own_ca => Verify::ChainAndName,
        Some(SslMode::Verify(verify)) => verify,
        Some(SslMode::Prefer | SslMode::Require) if !wants_proof && !names_system => {
            if has_own_ca {
                Verify::Chain
            } else {
                Verify::Nothing
            }
        }
        _ => Verify::ChainAndName,
    };
    if tls.verify == Verify::default() {
        tls.verify = verify;
    }
    *given = Some(tls);
    Ok(mode == Some(SslMode::Prefer) && !is_set_up)
}

/// True if there was such an option.
fn take_trust(url: &mut ServerUrl, tls: &mut Tls) -> Parsed<bool> {
    url.refuse(
        &["sslcrldir", "ssl-crlpath", "ssl_crlpath"],
        "put the lists in one file, and name it with sslcrl",
    )?;
    let is_keyword = url.peek(&CA_NAMES).is_some_and(|(_, ca)| ca == "system");
    let ca = if is_keyword { url.take_path_as_written(&CA_NAMES) } else { url.take_path(&CA_NAMES) };
    let directory = url.take_path(&["ssl-capath", "ssl_capath"]);
    let verifies = url.take_flag(&VERIFY_NAMES)?;
    tls.crl = url.take_path(&CRL_NAMES);
    let is_given = ca.is_some() || directory.is_some() || verifies.is_some() || tls.crl.is_some();
    tls.ca = tls.ca.take().or(ca);
    tls.ca_directory = tls.ca_directory.take().or(directory);
    if verifies == Some(false) {
        tls.verify = Verify::Nothing;
    }
    Ok(is_given)
}

/// True if there is a client certificate.
fn take_identity(url: &mut ServerUrl, tls: &mut Tls, is_unused: bool) -> Parsed<bool> {
    let (certs, keys) = (["sslcert", "ssl-cert", "ssl_cert"], ["sslkey", "ssl-key", "ssl_key"]);
    let (cert, key) = url.take_identity(&certs, &keys, tls.cert.is_some() || is_unused)?;
    tls.cert = tls.cert.take().or(cert);
    tls.key = tls.key.take().or(key);
    tls.passphrase = tls.passphrase.take().or(url.take_bytes(&["sslpassword"]).map(Password::Given));
    let is_allowed = |mode: &str| ["allow", "disable"].contains(&mode).then_some(mode == "allow");
    if url.take_parsed(&["sslcertmode"], "allow or disable", is_allowed)? == Some(false) {
        tls.cert = None;
    }
    Ok(tls.cert.is_some())
}

fn take_tuning(url: &mut ServerUrl, tls: &mut Tls) -> Parsed<()> {
    tls.omits_server_name |= url.take_flag(&["sslsni"])? == Some(false);
    tls.min_version = tls.min_version.or(url.take_tls_version("ssl_min_protocol_version")?);
    tls.max_version = tls.max_version.or(url.take_tls_version("ssl_max_protocol_version")?);
    let ciphers =
        url.take_parsed(&["ssl-cipher", "ssl_cipher"], "a list of ciphers", |list| Some(list.to_owned()))?;
    tls.ciphers = tls.ciphers.take().or(ciphers.filter(|list| !list.is_empty()));
    Ok(())
}

fn ssl_mode(value: &str) -> Option<SslMode> {
    Some(match &*value.to_ascii_lowercase().replace('_', "-") {
        "disable" | "disabled" | "false" | "0" => SslMode::Disable,
        "allow" | "prefer" | "preferred" => SslMode::Prefer,
        "require" | "required" => SslMode::Require,
        "no-verify" | "accept-invalid-certs" | r#"{"rejectunauthorized":false}"# => {
            SslMode::Verify(Verify::Nothing)
        }
        "verify-ca" => SslMode::Verify(Verify::Chain),
        "verify-full" | "verify-identity" | "true" | "1" | "strict" | r#"{"rejectunauthorized":true}"# => {
            SslMode::Verify(Verify::ChainAndName)
        }
        _ => return None,
    })
}
