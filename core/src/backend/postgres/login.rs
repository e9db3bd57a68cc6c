//! Starting a PostgreSQL session, and cancelling its statement.

use std::io;

use bytes::{Buf, BytesMut};
use fallible_iterator::FallibleIterator;
use postgres_protocol::authentication::md5_hash;
use postgres_protocol::authentication::sasl::{ChannelBinding, SCRAM_SHA_256, ScramSha256};
use postgres_protocol::message::backend::Message;
use postgres_protocol::message::frontend;

use super::codec::{SimpleQuery, next_message};
use super::errors::refusal;
use crate::backend::sql::{Login, Settings, SqlConnection};
use crate::failure::{Cause, Failure, Outcome};

#[derive(Clone, Copy, Default)]
pub struct CancelKey {
    pub process: i32,
    secret: i32,
    has_tls: bool,
    /// Which of the settings' addresses has the session.
    host: usize,
}

/// No rule of `pg_hba.conf` admits the connection.
const NOT_ADMITTED: &str = "28000";

pub async fn log_in<'a>(
    settings: &'a Settings,
    host: usize,
    mut parameters: Vec<(&str, &'a str)>,
) -> Outcome<(SqlConnection, CancelKey)> {
    parameters.extend([("user", &*settings.user), ("client_encoding", "UTF8")]);
    parameters.extend(settings.database.as_deref().map(|database| ("database", database)));
    // As in libpq, optional TLS must not cost a login that works without it. But a fault in a
    // certificate is never a reason to go on in clear text.
    let first = match connect(settings, host, true).await {
        Ok(login) if !(login.has_tls() && settings.tls_is_optional) => {
            return start(login, settings, host, &parameters).await;
        }
        Ok(login) => match start(login, settings, host, &parameters).await {
            Err(failure) if failure.has_code(NOT_ADMITTED) => failure,
            outcome => return outcome,
        },
        Err(failure) if settings.tls_is_optional && failure.cause == Cause::TlsMismatch => failure,
        Err(failure) => return Err(failure),
    };
    let plain = start(connect(settings, host, false).await?, settings, host, &parameters).await;
    plain.map_err(|second| if second.has_code(NOT_ADMITTED) { first } else { second })
}

async fn start(
    mut login: Login<'_>,
    settings: &Settings,
    host: usize,
    parameters: &[(&str, &str)],
) -> Outcome<(SqlConnection, CancelKey)> {
    send(&mut login, |out| frontend::startup_message(parameters.iter().copied(), out))?;
    authenticate(&mut login, settings).await?;
    let mut key = CancelKey { has_tls: login.has_tls(), host, ..CancelKey::default() };
    loop {
        match receive(&mut login).await? {
            Message::BackendKeyData(body) => {
                key = CancelKey { process: body.process_id(), secret: body.secret_key(), ..key };
            }
            Message::ReadyForQuery(_) => return Ok((login.finish(SimpleQuery::default()), key)),
            _ => (),
        }
    }
}

/// Returns once the server has passed the request on, so that it cannot hit a later statement.
pub async fn cancel(settings: &Settings, key: CancelKey) -> Outcome<()> {
    let mut login = connect(settings, key.host, key.has_tls).await?;
    send(&mut login, |out| {
        frontend::cancel_request(key.process, key.secret, out);
        Ok(())
    })?;
    match login.receive(|_| Ok(None)).await {
        Err(failure) if failure.cause == Cause::Disconnected => Ok(()),
        other => other,
    }
}

async fn connect(settings: &Settings, host: usize, may_encrypt: bool) -> Outcome<Login<'_>> {
    let mut login = Login::connect(settings, &settings.addresses[host]).await?;
    if may_encrypt && login.wants_tls() {
        send(&mut login, |out| {
            frontend::ssl_request(out);
            Ok(())
        })?;
        match login.receive(|inbox| Ok(inbox.try_get_u8().ok())).await? {
            b'S' => login.start_tls().await?,
            // A server that cannot start another process says so in place of the answer.
            b'E' => return Err(Failure::new(Cause::RefusedForNow, "the server turned the connection away")),
            _ => login.go_without_tls()?,
        }
    }
    Ok(login)
}

async fn authenticate(login: &mut Login<'_>, settings: &Settings) -> Outcome<()> {
    let password = &settings.password.fetch().await?;
    loop {
        match receive(login).await? {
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
                scram(login, password).await?;
            }
            _ => {
                return Err(Failure::new(
                    Cause::Denied,
                    "the server wants a login other than SCRAM, md5 or a password",
                ));
            }
        }
    }
}

async fn scram(login: &mut Login<'_>, password: &[u8]) -> Outcome<()> {
    let unfinished = || Failure::disconnected("the server broke off the SCRAM login");
    let mut scram = ScramSha256::new(password, ChannelBinding::unsupported());
    send(login, |out| frontend::sasl_initial_response(SCRAM_SHA_256, scram.message(), out))?;
    let Message::AuthenticationSaslContinue(challenge) = receive(login).await? else {
        return Err(unfinished());
    };
    scram.update(challenge.data())?;
    send(login, |out| frontend::sasl_response(scram.message(), out))?;
    let Message::AuthenticationSaslFinal(proof) = receive(login).await? else { return Err(unfinished()) };
    Ok(scram.finish(proof.data())?)
}

fn send(login: &mut Login, write: impl FnOnce(&mut BytesMut) -> io::Result<()>) -> Outcome<()> {
    let mut message = BytesMut::new();
    write(&mut message)?;
    login.send(&message);
    Ok(())
}

async fn receive(login: &mut Login<'_>) -> Outcome<Message> {
    loop {
        match login.receive(next_message).await? {
            Message::ErrorResponse(body) => return Err(refusal(&body)?.0),
            Message::NoticeResponse(_) => (),
            message => return Ok(message),
        }
    }
}
