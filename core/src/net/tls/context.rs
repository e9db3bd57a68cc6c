//! From the settings to an OpenSSL context, with every file read.

use std::io;
use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;

use openssl::error::ErrorStack;
use openssl::pkey::PKey;
use openssl::ssl::{Ssl, SslContext, SslContextBuilder, SslFiletype, SslMethod, SslOptions, SslVerifyMode};
use openssl::x509::X509;
use openssl::x509::store::{X509Lookup, X509Store, X509StoreBuilder};
use openssl::x509::verify::X509VerifyFlags;

use super::roots::{self, read, unusable};
use super::session::{Expected, TlsSession, reasons, refused};
use super::settings::{Tls, Verify};
use crate::net::Address;
use crate::sys::{OpensslBox, with_openssl};

/// `X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT`
const SELF_SIGNED: i32 = 18;

/// Makes sessions without reading a file. A clone is cheap.
#[derive(Clone)]
pub struct TlsContext(Arc<(OpensslBox<SslContext>, Tls)>);

impl Tls {
    /// Blocks to read the files. Call it for each connection, so that renewed certificates need no restart.
    pub fn load(&self) -> io::Result<TlsContext> {
        let roots = (self.verify != Verify::Nothing).then(|| roots::load(self)).transpose()?;
        let identity = self.cert.as_deref().map(|cert| Identity::read(self, cert)).transpose()?;
        with_openssl(|| {
            let mut context = self.builder().map_err(refused)?;
            if let Some(roots) = roots {
                context.set_cert_store(roots.with(|roots| self.store(roots))?);
                let allows_self_signed = self.allows_self_signed;
                context.set_verify_callback(SslVerifyMode::PEER, move |is_good, check| {
                    is_good || (allows_self_signed && check.error().as_raw() == SELF_SIGNED)
                });
            }
            if let Some(identity) = identity {
                identity.present(&mut context)?;
            }
            Ok(TlsContext(Arc::new((OpensslBox::new(context.build()), self.clone()))))
        })
    }

    fn builder(&self) -> Result<SslContextBuilder, ErrorStack> {
        let mut context = SslContext::builder(SslMethod::tls_client())?;
        context.set_options(SslOptions::ALL | SslOptions::NO_COMPRESSION);
        // Without these, the system's policy applies.
        if self.min_version.is_some() {
            context.set_min_proto_version(self.min_version)?;
        }
        if self.max_version.is_some() {
            context.set_max_proto_version(self.max_version)?;
        }
        if let Some(ciphers) = &self.ciphers {
            context.set_cipher_list(ciphers)?;
        }
        if let Some(level) = self.security_level {
            context.set_security_level(level);
        }
        if let Some(depth) = self.verify_depth {
            context.set_verify_depth(depth);
        }
        Ok(context)
    }

    fn store(&self, roots: &[X509]) -> io::Result<X509Store> {
        let mut store = X509StoreBuilder::new().map_err(refused)?;
        for root in roots {
            store.add_cert(root.clone()).map_err(refused)?;
        }
        // An intermediate CA, or the server's own certificate, may be what is trusted.
        let mut flags = X509VerifyFlags::PARTIAL_CHAIN;
        if let Some(file) = &self.crl {
            // The crate panics on a path that C cannot take.
            read(file)?;
            let path = file.to_str().ok_or_else(|| unusable(file, "its name is not UTF-8"))?;
            let lookup = store.add_lookup(X509Lookup::file()).map_err(refused)?;
            lookup.load_crl_file(path, SslFiletype::PEM).map_err(|cause| unusable(file, reasons(&cause)))?;
            flags |= X509VerifyFlags::CRL_CHECK | X509VerifyFlags::CRL_CHECK_ALL;
        }
        store.set_flags(flags).map_err(refused)?;
        Ok(store.build())
    }
}

impl TlsContext {
    /// Never blocks.
    pub fn session(&self, address: &Address) -> io::Result<TlsSession> {
        let (context, tls) = &*self.0;
        let names: Vec<String> = match (&tls.peer_name, address) {
            (Some(name), _) => vec![name.clone()],
            (None, Address::Tcp { host, .. }) => [host].into_iter().chain(&tls.seed_names).cloned().collect(),
            (None, Address::Unix(_)) => vec!["localhost".into()],
        };
        context.with(|context| {
            let mut ssl = Ssl::new(context).map_err(refused)?;
            let server_name =
                names.iter().find(|name| name.parse::<IpAddr>().is_err() && !name.contains('\0'));
            if let Some(name) = server_name.filter(|_| !tls.omits_server_name) {
                ssl.set_hostname(name.trim_end_matches('.')).map_err(refused)?;
            }
            let names = if tls.verify == Verify::ChainAndName { names } else { Vec::new() };
            TlsSession::start(ssl, Expected { names, fingerprints: tls.fingerprints.clone() })
        })
    }
}

/// A client certificate and its key, as read from their files.
struct Identity<'a> {
    cert_file: &'a Path,
    key_file: &'a Path,
    chain: Vec<u8>,
    key: Vec<u8>,
    passphrase: Vec<u8>,
}

impl<'a> Identity<'a> {
    fn read(tls: &'a Tls, cert_file: &'a Path) -> io::Result<Self> {
        let key_file = tls.key.as_deref().unwrap_or(cert_file);
        let passphrase = tls.passphrase.clone().unwrap_or_default().read()?;
        Ok(Self { cert_file, key_file, chain: read(cert_file)?, key: read(key_file)?, passphrase })
    }

    fn present(&self, context: &mut SslContextBuilder) -> io::Result<()> {
        let bad_cert = |cause| unusable(self.cert_file, reasons(&cause));
        // Without a callback, OpenSSL would ask for the passphrase on the terminal.
        let key = PKey::private_key_from_pem_callback(&self.key, |mut buffer| {
            Ok(io::Write::write(&mut buffer, &self.passphrase).unwrap_or(0))
        });
        let key =
            key.map_err(|_| unusable(self.key_file, "it holds no PEM key, or the passphrase is wrong"))?;
        let mut chain = X509::stack_from_pem(&self.chain).map_err(bad_cert)?.into_iter();
        let own = chain.next().ok_or_else(|| unusable(self.cert_file, "it holds no PEM certificate"))?;
        context.set_certificate(&own).map_err(bad_cert)?;
        chain.try_for_each(|issuer| context.add_extra_chain_cert(issuer)).map_err(bad_cert)?;
        context.set_private_key(&key).and_then(|()| context.check_private_key()).map_err(bad_cert)
    }
}
