//! MySQL's packets and its login, put together from mysql_common, which does the framing, parsing and cryptography.
//!
//! The clients that are built on that crate always offer the server several statements in one and local files, read an
//! abandoned result to its end, and take no TLS configuration of ours.

use std::sync::Arc;

use bytes::BytesMut;
use mysql_common::auth::plugins::{ChallengeResponsePlugin, Context};
use mysql_common::collations::CollationId;
use mysql_common::constants::CapabilityFlags as Flags;
use mysql_common::io::ParseBuf;
use mysql_common::packets::{AuthPlugin, AuthSwitchRequest, ErrPacket, HandshakePacket, HandshakeResponse, SslRequest};
use mysql_common::proto::codec::PacketCodec;
use mysql_common::proto::codec::error::PacketCodecError;
use mysql_common::proto::{MyDeserialize, MySerialize};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio_rustls::TlsConnector;

use super::tls::{self, Mode};
use super::{Address, LARGEST_RESULT};

const CAPABILITIES: Flags = Flags::CLIENT_PROTOCOL_41
    .union(Flags::CLIENT_SECURE_CONNECTION)
    .union(Flags::CLIENT_LONG_PASSWORD)
    .union(Flags::CLIENT_TRANSACTIONS)
    .union(Flags::CLIENT_PLUGIN_AUTH)
    .union(Flags::CLIENT_PLUGIN_AUTH_LENENC_CLIENT_DATA);
const READ_BYTES: usize = 64 << 10;

pub const OK: u8 = 0x00;
const MORE_DATA: u8 = 0x01;
/// Ends a list of columns or rows. During login, it asks for another method.
pub const END: u8 = 0xFE;
const ERROR: u8 = 0xFF;

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    /// The server refused, and the connection can go on.
    #[error("{message}")]
    Server { code: u16, message: String },
    #[error("a row or statement is too big: the limit is {}", toolcrib_model::Size(LARGEST_RESULT as u64))]
    TooBig,
    #[error("{0}")]
    Broken(String),
}

pub fn broken(cause: impl ToString) -> Fault {
    Fault::Broken(cause.to_string())
}

impl From<PacketCodecError> for Fault {
    fn from(error: PacketCodecError) -> Self {
        if matches!(error, PacketCodecError::PacketTooLarge) { Self::TooBig } else { broken(error) }
    }
}

pub fn parse<'a, T: MyDeserialize<'a>>(packet: &'a [u8], context: T::Ctx) -> Result<T, Fault> {
    ParseBuf(packet).parse(context).map_err(broken)
}

pub fn serialize(message: &impl MySerialize) -> Vec<u8> {
    let mut packet = Vec::new();
    message.serialize(&mut packet);
    packet
}

trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}

impl<S: AsyncRead + AsyncWrite + Send + Unpin> Socket for S {}

pub struct Wire {
    socket: Box<dyn Socket>,
    codec: PacketCodec,
    received: BytesMut,
    /// The server's number for this connection.
    pub id: u32,
    pub is_mariadb: bool,
}

struct Login<'a> {
    password: &'a str,
    is_encrypted: bool,
    nonce: Vec<u8>,
}

impl Context for &Login<'_> {
    fn pass(&self) -> &[u8] {
        self.password.as_bytes()
    }

    fn is_ipc_transport(&self) -> bool {
        false
    }

    fn is_tls_transport(&self) -> bool {
        self.is_encrypted
    }

    fn scramble(&self) -> &[u8] {
        &self.nonce
    }

    fn server_key_pem(&self) -> Option<&[u8]> {
        None
    }
}

impl Wire {
    pub async fn connect(address: &Address) -> Result<Self, Fault> {
        let (socket, mut codec) = (Box::new(address.dial().await.map_err(broken)?), PacketCodec::default());
        codec.max_allowed_packet = LARGEST_RESULT;
        let mut wire = Self { socket, codec, received: BytesMut::new(), id: 0, is_mariadb: false };
        let greeting = wire.receive().await?;
        let greeting: HandshakePacket = parse(&greeting, ())?;
        (wire.id, wire.is_mariadb) = (greeting.connection_id(), greeting.maria_db_server_version_parsed().is_some());

        let mut flags = CAPABILITIES & greeting.capabilities();
        flags.set(Flags::CLIENT_CONNECT_WITH_DB, !address.database.is_empty());
        match (address.tls.mode, greeting.capabilities().contains(Flags::CLIENT_SSL)) {
            (Mode::Disable, _) | (Mode::Prefer, false) => {}
            (_, false) => return Err(broken("the server does not support TLS")),
            (_, true) => {
                flags |= Flags::CLIENT_SSL;
                wire = wire.encrypt(address, flags).await?;
            }
        }
        wire.log_in(address, &greeting, flags).await.map(|()| wire)
    }

    async fn encrypt(mut self, address: &Address, flags: Flags) -> Result<Self, Fault> {
        let request = SslRequest::new(flags, LARGEST_RESULT as u32, CollationId::UTF8MB4_GENERAL_CI as u8);
        self.send(&serialize(&request)).await?;
        let connector = TlsConnector::from(Arc::new(address.tls.config().map_err(broken)?));
        let socket = connector.connect(address.host.clone().try_into().map_err(broken)?, self.socket).await;
        let socket = Box::new(socket.map_err(|error| broken(tls::advise(error.to_string())))?);
        // Whatever came before the handshake could be anyone's.
        Ok(Self { socket, received: BytesMut::new(), ..self })
    }

    async fn log_in(&mut self, address: &Address, greeting: &HandshakePacket<'_>, flags: Flags) -> Result<(), Fault> {
        let start = |plugin: &AuthPlugin| match plugin {
            AuthPlugin::MysqlNativePassword | AuthPlugin::CachingSha2Password | AuthPlugin::Sha256Password => {
                plugin.init().map_err(broken)
            }
            AuthPlugin::MysqlClearPassword if address.tls.mode >= Mode::VerifyCa => plugin.init().map_err(broken),
            _ => Err(broken(format!("the login method {} is not supported", plugin.as_bytes().escape_ascii()))),
        };
        let is_encrypted = flags.contains(Flags::CLIENT_SSL);
        let mut login = Login { password: &address.password, is_encrypted, nonce: greeting.nonce() };
        let plugin = greeting.auth_plugin().filter(|plugin| *plugin == AuthPlugin::CachingSha2Password);
        let plugin = plugin.unwrap_or(AuthPlugin::MysqlNativePassword);
        let mut method = start(&plugin)?;
        let proof = method.run(&login, &login.nonce).map_err(broken)?;
        let response = HandshakeResponse::new(
            proof.data(),
            // Any version that has utf8mb4.
            (5, 7, 0),
            Some(address.user.as_bytes()),
            Some(address.database.as_bytes()).filter(|name| !name.is_empty()),
            Some(plugin),
            flags,
            None,
            LARGEST_RESULT as u32,
        );
        self.send(&serialize(&response)).await?;
        loop {
            let packet = self.receive().await?;
            let answer = match &packet[..] {
                [OK, ..] => return Ok(()),
                [MORE_DATA, challenge @ ..] => method.run(&login, challenge),
                _ => {
                    let switch: AuthSwitchRequest = parse(&packet, ())?;
                    (method, login.nonce) = (start(&switch.auth_plugin())?, switch.plugin_data().into());
                    method.run(&login, &login.nonce)
                }
            };
            if let Some(answer) = answer.map_err(broken)?.data() {
                self.send(answer).await?;
            }
        }
    }

    /// Begins a new exchange.
    pub async fn command(&mut self, packet: &[u8]) -> Result<(), Fault> {
        self.codec.reset_seq_id();
        self.send(packet).await
    }

    async fn send(&mut self, mut packet: &[u8]) -> Result<(), Fault> {
        let mut framed = BytesMut::new();
        self.codec.encode(&mut packet, &mut framed)?;
        self.socket.write_all(&framed).await.map_err(broken)?;
        self.socket.flush().await.map_err(broken)
    }

    /// The next packet, unless it is an error.
    pub async fn receive(&mut self) -> Result<Vec<u8>, Fault> {
        let mut packet = Vec::new();
        // Rows that are buffered already would never let the deadline be checked.
        tokio::task::consume_budget().await;
        while !self.codec.decode(&mut self.received, &mut packet)? {
            self.received.reserve(READ_BYTES);
            if self.socket.read_buf(&mut self.received).await.map_err(broken)? == 0 {
                return Err(broken("the server closed it"));
            }
        }
        if packet.first() != Some(&ERROR) {
            return Ok(packet);
        }
        // An error in place of the greeting has no SQLSTATE.
        match parse(&packet, if self.id == 0 { Flags::empty() } else { CAPABILITIES })? {
            ErrPacket::Error(error) => {
                Err(Fault::Server { code: error.error_code(), message: error.message_str().into() })
            }
            ErrPacket::Progress(_) => Err(broken("the server sent a progress report unasked")),
        }
    }
}
