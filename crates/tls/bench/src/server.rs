//! A socket whose server takes a step before each read and after each write, so it never lags.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use core::net::{Ipv4Addr, SocketAddrV4};
use core::time::Duration;

use embedded_io_async::{ErrorType, Read, Write};
use leveret::net::TcpStream;
use leveret::system::SystemRng;
use leveret::test::Peer;
use leveret::{Error, Result};
use leveret_tls::rustls::pki_types::UnixTime;
use leveret_tls::rustls::server::UnbufferedServerConnection;
use leveret_tls::rustls::sign::{CertifiedKey, Signer, SigningKey, SingleCertAndKey};
use leveret_tls::rustls::time_provider::TimeProvider;
use leveret_tls::rustls::unbuffered::ConnectionState;
use leveret_tls::rustls::{self, CipherSuite, ServerConfig, SignatureAlgorithm, SignatureScheme};
use rsa::pkcs1::DecodeRsaPrivateKey;
use rsa::sha2::Sha256;

use crate::meter::aside;

pub const ADDRESS: SocketAddrV4 = SocketAddrV4::new(Ipv4Addr::new(192, 0, 2, 1), 443);
pub const RECORD: usize = 16 * 1024;

pub struct Served<'a> {
    socket: TcpStream,
    /// `None` only while it is dropped.
    server: Option<Box<Server<'a>>>,
}

impl<'a> Served<'a> {
    /// The server sends `bytes`, and then as many as it receives.
    pub async fn connect(listener: &Peer<'a>, suite: CipherSuite, bytes: usize) -> Result<Self> {
        let socket = TcpStream::connect(ADDRESS).await?;
        let peer = listener.accept().await?;
        let server = Some(aside(|| Box::new(Server::new(peer, suite, bytes))));
        Ok(Self { socket, server })
    }

    fn step(&mut self) {
        aside(|| self.server.as_mut().map(|server| server.step()));
    }
}

impl Drop for Served<'_> {
    fn drop(&mut self) {
        aside(|| self.server = None);
    }
}

impl ErrorType for Served<'_> {
    type Error = Error;
}

impl Read for Served<'_> {
    async fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        self.step();
        self.socket.read(buffer).await
    }
}

impl Write for Served<'_> {
    async fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        let count = self.socket.write(bytes).await?;
        self.step();
        Ok(count)
    }

    async fn flush(&mut self) -> Result<()> {
        Ok(())
    }
}

struct Server<'a> {
    peer: Peer<'a>,
    tls: UnbufferedServerConnection,
    incoming: Vec<u8>,
    outgoing: Vec<u8>,
    bytes_to_send: usize,
}

impl Drop for Server<'_> {
    fn drop(&mut self) {
        // Or the client's socket would linger.
        self.peer.shutdown();
    }
}

impl<'a> Server<'a> {
    fn new(peer: Peer<'a>, suite: CipherSuite, bytes_to_send: usize) -> Self {
        let mut provider = leveret_tls::provider();
        provider.cipher_suites.retain(|it| it.suite() == suite);
        provider
            .kx_groups
            .retain(|it| it.name() == rustls::NamedGroup::X25519);
        let chain = vec![
            include_bytes!("../chain/leaf.der")[..].into(),
            include_bytes!("../chain/intermediate.der")[..].into(),
        ];
        let identity = SingleCertAndKey::from(CertifiedKey::new(chain, Arc::new(LeafKey)));
        let config = ServerConfig::builder_with_details(provider.into(), Arc::new(AnyTime))
            .with_protocol_versions(&[&rustls::version::TLS13])
            .unwrap()
            .with_no_client_auth()
            .with_cert_resolver(Arc::new(identity));
        Self {
            peer,
            tls: UnbufferedServerConnection::new(config.into()).unwrap(),
            incoming: Vec::new(),
            outgoing: Vec::new(),
            bytes_to_send,
        }
    }

    fn step(&mut self) {
        let mut room = vec![0; 2 * RECORD];
        while let Ok((count @ 1.., _)) = self.peer.try_recv_from(&mut room) {
            self.incoming.extend_from_slice(&room[..count]);
        }
        while self.advance(&mut room) {}
        let sent = self.peer.try_write(&self.outgoing).unwrap_or(0);
        self.outgoing.drain(..sent);
    }

    /// Tells whether there may be more to do.
    fn advance(&mut self, room: &mut [u8]) -> bool {
        let status = self.tls.process_tls_records(&mut self.incoming);
        let (discard, mut written, mut has_more) = (status.discard, 0, true);
        match status.state.unwrap() {
            ConnectionState::EncodeTlsData(mut data) => written = data.encode(room).unwrap(),
            ConnectionState::TransmitTlsData(data) => data.done(),
            ConnectionState::ReadTraffic(mut traffic) => {
                self.bytes_to_send += traffic.next_record().unwrap().unwrap().payload.len();
            }
            ConnectionState::WriteTraffic(mut traffic)
                if self.bytes_to_send >= RECORD && self.outgoing.len() < RECORD =>
            {
                written = traffic.encrypt(&vec![7; RECORD], room).unwrap();
                self.bytes_to_send -= RECORD;
            }
            _ => has_more = false,
        }
        self.incoming.drain(..discard);
        self.outgoing.extend_from_slice(&room[..written]);
        has_more
    }
}

#[derive(Debug)]
struct AnyTime;

impl TimeProvider for AnyTime {
    fn current_time(&self) -> Option<UnixTime> {
        Some(UnixTime::since_unix_epoch(Duration::ZERO))
    }
}

#[derive(Debug)]
struct LeafKey;

impl SigningKey for LeafKey {
    fn choose_scheme(&self, _: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        Some(Box::new(Self))
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        SignatureAlgorithm::RSA
    }
}

impl Signer for LeafKey {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, rustls::Error> {
        let key = rsa::PrivateKey::from_pkcs1_der(include_bytes!("../chain/leaf-key.der")).unwrap();
        Ok((key.pss_sign_with_rng::<Sha256, _>(&mut SystemRng, message)).unwrap())
    }

    fn scheme(&self) -> SignatureScheme {
        SignatureScheme::RSA_PSS_SHA256
    }
}
