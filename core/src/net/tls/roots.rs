//! The certificates that are trusted. All are read at once: OpenSSL's own look-up in a directory
//! would read files in the middle of a handshake.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs, io};

use openssl::x509::X509;

use super::settings::Tls;
use crate::net::file::read_bounded;
use crate::sys::{OpensslBox, PerProcess, with_openssl};

const MAX_PEM_BYTES: u64 = 16 << 20;

static HOST_ROOTS: OnceLock<(Option<PathBuf>, Option<PathBuf>)> = OnceLock::new();

/// Adds a file and a directory to the system's roots. Only the first call counts.
pub fn trust_by_default(find: impl FnOnce() -> (Option<PathBuf>, Option<PathBuf>)) {
    HOST_ROOTS.get_or_init(find);
}

pub(super) fn load(tls: &Tls) -> io::Result<OpensslBox<Vec<X509>>> {
    static SYSTEM: PerProcess<OnceLock<OpensslBox<Vec<X509>>>> = PerProcess::new();
    if tls.ca.is_none() && tls.ca_directory.is_none() {
        return Ok(OpensslBox::new(SYSTEM.get().get_or_init(system).with(Vec::clone)));
    }
    let mut texts = Vec::new();
    if let Some(file) = &tls.ca {
        texts.push(read(file)?);
    }
    if let Some(directory) = &tls.ca_directory {
        texts.extend(read_hashed(directory).map_err(|cause| unusable(directory, cause))?);
    }
    let roots = parse(&texts);
    match tls.ca.as_ref().or(tls.ca_directory.as_ref()) {
        Some(path) if roots.with(Vec::is_empty) => Err(unusable(path, "it holds no PEM certificate")),
        _ => Ok(roots),
    }
}

/// Where OpenSSL looks by default. It passes over what is missing, too.
fn system() -> OpensslBox<Vec<X509>> {
    let home = Path::new(with_openssl(openssl::version::dir).split('"').nth(1).unwrap_or_default());
    let file = env::var_os("SSL_CERT_FILE").map_or_else(|| home.join("cert.pem"), PathBuf::from);
    let directories = env::var_os("SSL_CERT_DIR").unwrap_or_else(|| home.join("certs").into());
    let (host_file, host_directory) = HOST_ROOTS.get().cloned().unwrap_or_default();
    let files = [file].into_iter().chain(host_file).flat_map(|file| read(&file));
    let directories = env::split_paths(&directories).chain(host_directory);
    parse(&files.chain(directories.flat_map(|path| read_hashed(&path)).flatten()).collect::<Vec<_>>())
}

/// The files that `openssl rehash` has named, such as `1a2b3c4d.0`.
fn read_hashed(directory: &Path) -> io::Result<Vec<Vec<u8>>> {
    let is_hashed = |path: &PathBuf| {
        path.extension().and_then(|suffix| suffix.to_str()).is_some_and(|suffix| suffix.parse::<u8>().is_ok())
    };
    let paths = fs::read_dir(directory)?.flatten().map(|entry| entry.path());
    Ok(paths.filter(is_hashed).flat_map(|path| read(&path)).collect())
}

/// Parsing is slow, and a system has most roots twice.
fn parse(texts: &[Vec<u8>]) -> OpensslBox<Vec<X509>> {
    let blocks: BTreeSet<_> = texts.iter().flat_map(|text| pem_blocks(text)).collect();
    with_openssl(|| {
        OpensslBox::new(blocks.iter().flat_map(|block| X509::from_pem(block.as_bytes())).collect())
    })
}

fn pem_blocks(text: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(text);
    let blocks = text.split("-----BEGIN ").skip(1).filter_map(|block| block.rsplit_once("-----"));
    blocks.map(|(body, _)| format!("-----BEGIN {body}-----\n")).collect()
}

pub(super) fn read(file: &Path) -> io::Result<Vec<u8>> {
    read_bounded(file, MAX_PEM_BYTES).map_err(|cause| unusable(file, cause))
}

pub(super) fn unusable(file: &Path, cause: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("cannot use TLS file {file:?}: {cause}"))
}
