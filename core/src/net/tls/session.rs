//! One TLS session. OpenSSL sees only memory, so it never blocks, and never raises SIGPIPE.

use std::collections::VecDeque;
use std::io::{self, Read, Write};

use bytes::BytesMut;
use openssl::error::ErrorStack;
use openssl::hash::MessageDigest;
use openssl::ssl::{self, ErrorCode, Ssl, SslRef, SslStream};
use openssl::x509::X509Ref;

use crate::failure::{Cause, Failure, Outcome};
use crate::sys::{OpensslBox, is_certificate_for};

/// `SSL_R_CERTIFICATE_VERIFY_FAILED`
const VERIFY_FAILED: i32 = 134;
/// `SSL_R_` codes: an unsupported protocol, unsafe renegotiation, a short DH key, and the alerts for a
/// failed negotiation, a wrong version and insufficient security.
const INCOMPATIBLE: [i32; 6] = [258, 338, 394, 1040, 1070, 1071];

pub struct TlsSession {
    stream: OpensslBox<SslStream<Records>>,
    /// `None` once the handshake is over and the certificate has passed.
    expected: Option<Expected>,
    /// Encrypted bytes for the socket.
    pub(in crate::net) output: Vec<u8>,
}

/// What OpenSSL does not check by itself.
pub(super) struct Expected {
    /// One must match, if there are any.
    pub names: Vec<String>,
    pub fingerprints: Vec<Vec<u8>>,
}

impl TlsSession {
    pub(super) fn start(ssl: Ssl, expected: Expected) -> io::Result<Self> {
        let stream = OpensslBox::new(SslStream::new(ssl, Records::default()).map_err(refused)?);
        let mut session = Self { stream, expected: Some(expected), output: Vec::new() };
        session.decrypt(&[], &mut BytesMut::new()).map_err(|failure| io::Error::other(failure.text))?;
        Ok(session)
    }

    pub(in crate::net) fn is_established(&self) -> bool {
        self.expected.is_none()
    }

    /// Moves `plain` into `output`, but not before the server has proved who it is.
    pub(in crate::net) fn encrypt(&mut self, plain: &mut Vec<u8>) -> Outcome<()> {
        if self.expected.is_some() || plain.is_empty() {
            return Ok(());
        }
        self.stream.with_mut(|stream| {
            let written = stream.ssl_write(plain).or_else(|cause| awaiting_input(cause).map(|()| 0));
            plain.drain(..written?);
            self.output.append(&mut stream.get_mut().outgoing);
            Ok(())
        })
    }

    /// Goes on with the handshake, and appends to `plain` all that is complete.
    pub(in crate::net) fn decrypt(&mut self, received: &[u8], plain: &mut BytesMut) -> Outcome<()> {
        self.stream.with_mut(|stream| {
            stream.get_mut().incoming.extend(received);
            let mut chunk = [0; 4096];
            let pause = loop {
                match &self.expected {
                    Some(expected) => match stream.connect() {
                        Ok(()) => {
                            expected.check(stream.ssl())?;
                            self.expected = None;
                        }
                        Err(cause) => break cause,
                    },
                    None => match stream.ssl_read(&mut chunk) {
                        Ok(count) => plain.extend_from_slice(&chunk[..count]),
                        Err(cause) => break cause,
                    },
                }
            };
            self.output.append(&mut stream.get_mut().outgoing);
            match &self.expected {
                Some(_) if has_reason(&pause, &[VERIFY_FAILED]) => Err(unverified(format!(
                    "is not trusted ({}); name its CA with tls_ca",
                    stream.ssl().verify_result()
                ))),
                _ => awaiting_input(pause),
            }
        })
    }
}

/// The server's `close_notify` is no error: the socket's end follows, and any reply before it must be read first.
fn awaiting_input(cause: ssl::Error) -> Outcome<()> {
    if [ErrorCode::WANT_READ, ErrorCode::ZERO_RETURN].contains(&cause.code()) {
        return Ok(());
    }
    let kind = if has_reason(&cause, &INCOMPATIBLE) { Cause::TlsMismatch } else { Cause::Tls };
    Err(Failure::new(kind, cause.ssl_error().map_or_else(|| cause.to_string(), reasons)).within("TLS failed"))
}

fn has_reason(cause: &ssl::Error, codes: &[i32]) -> bool {
    cause.ssl_error().is_some_and(|all| all.errors().iter().any(|one| codes.contains(&one.reason_code())))
}

impl Expected {
    fn check(&self, ssl: &SslRef) -> Outcome<()> {
        let certificate = ssl.peer_certificate().ok_or_else(|| bad_certificate("is missing".into()))?;
        if let Some(name) = self.names.first()
            && !self.names.iter().any(|name| is_certificate_for(&certificate, name))
        {
            return Err(unverified(format!(
                "is not valid for name {name:?}; give its name with ssl[peer_name]"
            )));
        }
        if !self.fingerprints.iter().all(|fingerprint| has_fingerprint(&certificate, fingerprint)) {
            return Err(bad_certificate("does not match ssl[peer_fingerprint]".into()));
        }
        Ok(())
    }
}

fn has_fingerprint(certificate: &X509Ref, fingerprint: &[u8]) -> bool {
    let digests = [
        MessageDigest::md5,
        MessageDigest::sha1,
        MessageDigest::sha256,
        MessageDigest::sha384,
        MessageDigest::sha512,
    ];
    digests.iter().any(|digest| certificate.digest(digest()).is_ok_and(|found| *found == *fingerprint))
}

fn unverified(fault: String) -> Failure {
    bad_certificate(format!("{fault}, or skip the check with tls_verify=0"))
}

fn bad_certificate(fault: String) -> Failure {
    Failure::new(Cause::Tls, format_args!("TLS failed: the server's certificate {fault}"))
}

pub(super) fn refused(cause: ErrorStack) -> io::Error {
    io::Error::other(format!("OpenSSL refuses the TLS settings: {}", reasons(&cause)))
}

/// OpenSSL's reasons, without its codes and source files.
pub(super) fn reasons(errors: &ErrorStack) -> String {
    let mut reasons: Vec<_> = errors.errors().iter().filter_map(|error| error.reason()).collect();
    reasons.dedup();
    if reasons.is_empty() { "OpenSSL gave no reason".into() } else { reasons.join(", ") }
}

/// What OpenSSL takes for the network.
#[derive(Default)]
struct Records {
    incoming: VecDeque<u8>,
    outgoing: Vec<u8>,
}

impl Read for Records {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.incoming.is_empty() {
            Err(io::ErrorKind::WouldBlock.into())
        } else {
            self.incoming.read(buffer)
        }
    }
}

impl Write for Records {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.outgoing.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
