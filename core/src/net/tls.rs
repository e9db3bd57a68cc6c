//! TLS settings, and sessions made from them.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, ClientConnection, DigitallySignedStruct, RootCertStore, SignatureScheme};

use super::Address;
use crate::sys::PerProcess;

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
    /// Replaces the system's roots.
    pub ca: Option<PathBuf>,
    pub cert: Option<PathBuf>,
    /// If not given, the key is in the `cert` file.
    pub key: Option<PathBuf>,
}

impl Tls {
    /// Reads the files for each connection, so that renewed certificates need no restart.
    pub(super) fn session(&self, address: &Address) -> io::Result<ClientConnection> {
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let algorithms = provider.signature_verification_algorithms;
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(io::Error::other)?;
        let builder = match self.verify {
            Verify::ChainAndName => builder.with_root_certificates(self.roots()?),
            relaxed => {
                let roots = (relaxed == Verify::Chain).then(|| self.roots()).transpose()?;
                builder.dangerous().with_custom_certificate_verifier(Arc::new(AnyName { roots, algorithms }))
            }
        };
        let config = match &self.cert {
            Some(cert) => {
                let key = self.key.as_ref().unwrap_or(cert);
                let key = PrivateKeyDer::from_pem_file(key).map_err(|cause| unreadable(key, cause))?;
                builder
                    .with_client_auth_cert(certificates(cert)?, key)
                    .map_err(|cause| unreadable(cert, cause))?
            }
            None => builder.with_no_client_auth(),
        };
        let host = match address {
            Address::Tcp { host, .. } => host,
            Address::Unix(_) => "localhost",
        };
        let name = ServerName::try_from(host.to_owned()).map_err(io::Error::other)?;
        ClientConnection::new(Arc::new(config), name).map_err(io::Error::other)
    }

    fn roots(&self) -> io::Result<Arc<RootCertStore>> {
        static SYSTEM: PerProcess<OnceLock<Arc<RootCertStore>>> = PerProcess::new();
        let store = |certificates: Vec<CertificateDer>| {
            let mut store = RootCertStore::empty();
            store.add_parsable_certificates(certificates);
            Arc::new(store)
        };
        Ok(match &self.ca {
            Some(file) => store(certificates(file)?),
            None => {
                SYSTEM.get().get_or_init(|| store(rustls_native_certs::load_native_certs().certs)).clone()
            }
        })
    }
}

fn certificates(file: &Path) -> io::Result<Vec<CertificateDer<'static>>> {
    match CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(found) if found.is_empty() => Err(unreadable(file, "it holds no PEM certificate")),
        found => found.map_err(|cause| unreadable(file, cause)),
    }
}

fn unreadable(file: &Path, cause: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("cannot use TLS file {file:?}: {cause}"))
}

/// Accepts any host name, and without `roots` any issuer.
#[derive(Debug)]
struct AnyName {
    roots: Option<Arc<RootCertStore>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for AnyName {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer,
        chain: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(roots) = &self.roots {
            let leaf = ParsedCertificate::try_from(leaf)?;
            rustls::client::verify_server_cert_signed_by_trust_anchor(
                &leaf,
                roots,
                chain,
                now,
                self.algorithms.all,
            )?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, leaf, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, leaf, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
