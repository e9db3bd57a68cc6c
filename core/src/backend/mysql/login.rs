//! MySQL's handshake.

use std::panic::{AssertUnwindSafe, catch_unwind};

use bytes::BytesMut;
use mysql_common::auth::plugins::{AuthProc, ChallengeResponsePlugin, Context};
use mysql_common::collations::CollationId;
use mysql_common::constants::CapabilityFlags;
use mysql_common::io::ParseBuf;
use mysql_common::packets::{AuthPlugin, AuthSwitchRequest, HandshakePacket, HandshakeResponse, SslRequest};
use mysql_common::proto::codec::packet_to_chunks;

use super::codec::{self, CAPABILITIES, Commands, serialized};
use super::errors::refusal;
use crate::backend::sql::{Login, Settings, SqlConnection};
use crate::error::quoted;
use crate::failure::{Cause, Failure, Outcome};
use crate::net::MAX_REPLY_BYTES;

const MORE_DATA: u8 = 0x01;
/// Room for an RSA key of 16,384 bits. Encrypting with a far longer one would take hours.
const MAX_CHALLENGE_BYTES: usize = 3000;
/// Makes the crate ask for utf8mb4, whatever version a proxy claims.
const UTF8MB4_VERSION: (u16, u16, u16) = (5, 7, 0);

pub async fn log_in(settings: &Settings) -> Outcome<SqlConnection> {
    let password = settings.password.fetch().await?;
    let login = Login::connect(settings, &settings.addresses[0]).await?;
    let mut handshake = Handshake { login, settings, password, sequence: 0, nonce: Vec::new() };
    let greeting = handshake.receive().await?;
    let greeting: HandshakePacket = ParseBuf(&greeting)
        .parse(())
        .map_err(|_| Failure::disconnected("the greeting is not a MySQL server's"))?;
    let capabilities = handshake.negotiate(greeting.capabilities()).await?;
    // The server names another plugin if the user needs one.
    let plugin = greeting.auth_plugin().filter(|plugin| *plugin == AuthPlugin::CachingSha2Password);
    let plugin = plugin.unwrap_or(AuthPlugin::MysqlNativePassword);
    let (method, proof) = handshake.begin(&plugin, greeting.nonce())?;
    handshake.send(&serialized(HandshakeResponse::new(
        proof,
        UTF8MB4_VERSION,
        Some(settings.user.as_bytes()),
        settings.database.as_deref().map(str::as_bytes),
        Some(plugin),
        capabilities,
        None,
        MAX_REPLY_BYTES as u32,
    )));
    handshake.authenticate(method).await?;
    Ok(handshake.login.finish(Commands::default()))
}

struct Handshake<'a> {
    login: Login<'a>,
    settings: &'a Settings,
    password: Vec<u8>,
    sequence: u8,
    nonce: Vec<u8>,
}

impl Handshake<'_> {
    async fn negotiate(&mut self, offered: CapabilityFlags) -> Outcome<CapabilityFlags> {
        let mut capabilities = CAPABILITIES & offered;
        capabilities.set(CapabilityFlags::CLIENT_CONNECT_WITH_DB, self.settings.database.is_some());
        if self.login.wants_tls() && offered.contains(CapabilityFlags::CLIENT_SSL) {
            capabilities |= CapabilityFlags::CLIENT_SSL;
            let collation = CollationId::UTF8MB4_GENERAL_CI as u8;
            self.send(&serialized(SslRequest::new(capabilities, MAX_REPLY_BYTES as u32, collation)));
            self.login.start_tls().await?;
        } else if self.login.wants_tls() {
            self.login.go_without_tls()?;
        }
        Ok(capabilities)
    }

    async fn authenticate(&mut self, mut method: AuthProc) -> Outcome<()> {
        loop {
            let packet = self.receive().await?;
            let proof;
            match packet.split_first() {
                Some((&codec::OK, _)) => return Ok(()),
                Some((&codec::END, _)) => {
                    let switch: AuthSwitchRequest = ParseBuf(&packet).parse(())?;
                    (method, proof) = self.begin(&switch.auth_plugin(), switch.plugin_data().to_vec())?;
                }
                Some((&MORE_DATA, challenge)) => proof = self.prove(&mut method, challenge)?,
                _ => return Err(Failure::disconnected("the server broke off the login")),
            }
            if let Some(proof) = proof {
                self.send(&proof);
            }
        }
    }

    fn begin(&mut self, plugin: &AuthPlugin, nonce: Vec<u8>) -> Outcome<(AuthProc, Option<Vec<u8>>)> {
        match plugin {
            AuthPlugin::MysqlNativePassword
            | AuthPlugin::CachingSha2Password
            | AuthPlugin::Sha256Password => (),
            AuthPlugin::MysqlClearPassword => self.login.allow_clear_password()?,
            other => {
                let name = quoted(other.as_bytes());
                return Err(Failure::new(Cause::Denied, format!("the login plugin {name} is not supported")));
            }
        }
        self.nonce = nonce;
        let mut method = plugin.init().map_err(Failure::disconnected)?;
        let proof = self.prove(&mut method, &self.nonce)?;
        Ok((method, proof))
    }

    fn prove(&self, method: &mut AuthProc, challenge: &[u8]) -> Outcome<Option<Vec<u8>>> {
        let malformed = || Failure::disconnected("the server sent a malformed login challenge");
        if challenge.len() > MAX_CHALLENGE_BYTES {
            return Err(malformed());
        }
        // The crate panics on a malformed RSA key.
        let proof =
            catch_unwind(AssertUnwindSafe(|| method.run(self, challenge))).map_err(|_| malformed())?;
        Ok(proof.map_err(Failure::disconnected)?.data().map(<[u8]>::to_vec))
    }

    fn send(&mut self, mut packet: &[u8]) {
        let mut framed = BytesMut::new();
        self.sequence = packet_to_chunks(self.sequence, &mut packet, &mut framed);
        self.login.send(&framed);
    }

    async fn receive(&mut self) -> Outcome<Vec<u8>> {
        let (sequence, packet) = self.login.receive(codec::next_packet).await?;
        self.sequence = sequence.wrapping_add(1);
        if packet.first() == Some(&codec::ERROR) { Err(refusal(&packet)) } else { Ok(packet) }
    }
}

impl Context for &Handshake<'_> {
    fn pass(&self) -> &[u8] {
        &self.password
    }

    fn is_ipc_transport(&self) -> bool {
        self.login.is_local()
    }

    fn is_tls_transport(&self) -> bool {
        self.login.has_tls()
    }

    fn scramble(&self) -> &[u8] {
        &self.nonce
    }

    fn server_key_pem(&self) -> Option<&[u8]> {
        None
    }
}
