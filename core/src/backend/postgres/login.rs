//! Starting a PostgreSQL session, and cancelling its statement.

use std::io;

use bytes::{Buf, BytesMut};
use fallible_iterator::FallibleIterator;
use postgres_protocol::authentication::md5_hash;
use postgres_protocol::authentication::sasl::{ChannelBinding, SCRAM_SHA_256, ScramSha256};
use postgres_protocol::message::backend::Message;
use postgres_protocol::message::frontend;

use super::wire::{SimpleQuery, next_message, refusal};
use crate::backend::sql::{Connection, Failure, Limit, Login, Outcome, Settings};
use crate::net::TlsErrorKind;

#[derive(Clone, Copy, Default)]
pub struct CancelKey {
    pub process: i32,
    secret: i32,
    has_tls: bool,
    /// Which of the settings' addresses has the session.
    host: usize,
}

/// No rule of `pg_hba.conf` admits the connection.
const NOT_ADMITTED: &[&str] = &["28000"];

pub fn log_in<'a>(
    settings: &'a Settings,
    host: usize,
    mut parameters: Vec<(&str, &'a str)>,
    limit: Limit,
) -> Outcome<(Connection, CancelKey)> {
    parameters.extend([("user", &*settings.user), ("client_encoding", "UTF8")]);
    parameters.extend(settings.database.as_deref().map(|database| ("database", database)));
    let login = connect(settings, host, true, limit)?;
    let may_go_plain = login.has_tls() && settings.tls_is_optional;
    match start(login, settings, host, &parameters) {
        // As in libpq: optional TLS must not cost a login that works without it.
        Err(first) if may_go_plain && (first.has_code(NOT_ADMITTED) || is_incompatible(&first)) => {
            start(connect(settings, host, false, limit)?, settings, host, &parameters)
                .map_err(|second| if second.has_code(NOT_ADMITTED) { first } else { second })
        }
        outcome => outcome,
    }
}

/// A fault in a certificate is never a reason to go on in clear text.
fn is_incompatible(failure: &Failure) -> bool {
    matches!(failure, Failure::Tls(error) if error.kind == TlsErrorKind::Incompatible)
}

fn start(
    mut login: Login,
    settings: &Settings,
    host: usize,
    parameters: &[(&str, &str)],
) -> Outcome<(Connection, CancelKey)> {
    send(&mut login, |out| frontend::startup_message(parameters.iter().copied(), out))?;
    authenticate(&mut login, settings)?;
    let mut key = CancelKey { has_tls: login.has_tls(), host, ..CancelKey::default() };
    loop {
        match receive(&mut login)? {
            Message::BackendKeyData(body) => {
                key = CancelKey { process: body.process_id(), secret: body.secret_key(), ..key };
            }
            Message::ReadyForQuery(_) => return Ok((login.finish(SimpleQuery::default()), key)),
            _ => (),
        }
    }
}

/// Returns once the server has passed the request on, so that it cannot hit a later statement.
pub fn cancel(settings: &Settings, key: CancelKey, limit: Limit) -> Outcome<()> {
    let mut login = connect(settings, key.host, key.has_tls, limit)?;
    let mut request = BytesMut::new();
    frontend::cancel_request(key.process, key.secret, &mut request);
    login.send(&request)?;
    match login.receive(|_| Ok(None)) {
        Err(Failure::Broken(_)) => Ok(()),
        other => other,
    }
}

fn connect<'a>(
    settings: &'a Settings,
    host: usize,
    may_encrypt: bool,
    limit: Limit<'a>,
) -> Outcome<Login<'a>> {
    let mut login = Login::connect(settings, &settings.addresses[host], limit)?;
    if may_encrypt && login.wants_tls() {
        let mut request = BytesMut::new();
        frontend::ssl_request(&mut request);
        login.send(&request)?;
        match login.receive(|inbox| Ok(inbox.try_get_u8().ok()))? {
            b'S' => login.start_tls()?,
            _ => login.go_without_tls()?,
        }
    }
    Ok(login)
}

fn authenticate(login: &mut Login, settings: &Settings) -> Outcome<()> {
    let password = &settings.password.read()?;
    loop {
        match receive(login)? {
            Message::AuthenticationOk => return Ok(()),
            Message::AuthenticationCleartextPassword => {
                login.allow_clear_password()?;
                send(login, |out| frontend::password_message(password, out))?;
            }
            Message::AuthenticationMd5Password(body) => {
                let hash = md5_hash(settings.user.as_bytes(), password, body.salt());
                send(login, |out| frontend::password_message(hash.as_bytes(), out))?;
            }
            Message::AuthenticationSasl(body)
                if body.mechanisms().any(|name| Ok(name == SCRAM_SHA_256))? =>
            {
                scram(login, password)?;
            }
            _ => return Err(Failure::broken("the server wants a login other than SCRAM, md5 or a password")),
        }
    }
}

fn scram(login: &mut Login, password: &[u8]) -> Outcome<()> {
    let unfinished = || Failure::broken("the server broke off the SCRAM login");
    let mut scram = ScramSha256::new(password, ChannelBinding::unsupported());
    send(login, |out| frontend::sasl_initial_response(SCRAM_SHA_256, scram.message(), out))?;
    let Message::AuthenticationSaslContinue(challenge) = receive(login)? else { return Err(unfinished()) };
    scram.update(challenge.data())?;
    send(login, |out| frontend::sasl_response(scram.message(), out))?;
    let Message::AuthenticationSaslFinal(proof) = receive(login)? else { return Err(unfinished()) };
    Ok(scram.finish(proof.data())?)
}

fn send(login: &mut Login, write: impl FnOnce(&mut BytesMut) -> io::Result<()>) -> Outcome<()> {
    let mut message = BytesMut::new();
    write(&mut message)?;
    login.send(&message)
}

fn receive(login: &mut Login) -> Outcome<Message> {
    loop {
        match login.receive(next_message)? {
            Message::ErrorResponse(body) => return Err(refusal(&body)?.0),
            Message::NoticeResponse(_) => (),
            message => return Ok(message),
        }
    }
}
