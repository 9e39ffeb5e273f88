//! The settings of connections, and how one starts.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;

use embedded_io_async::{Read, Write};
use leveret::ErrorKind;
use leveret::net::TcpStream;
use leveret::time::{Duration, timeout};
use leveret::worker::spawn_blocking;
use rustls::ClientConfig;
use rustls::client::{Resumption, UnbufferedClientConnection};

use crate::large_stack::on_large_stack;
use crate::session::Session;
use crate::trust::Trust;
use crate::verifier::{LocalClock, Verifier};
use crate::{Error, TlsStream, provider};

const TOO_SLOW: leveret::Error = leveret::Error::new(
    ErrorKind::TimedOut,
    "the TLS handshake did not finish in time",
);

/// Connects to `host`, whose chain must lead to one of Mozilla's roots.
///
/// # Cancellation
///
/// As for [`Connector::handshake`].
pub async fn connect(host: &str, port: u16) -> Result<TlsStream, Error> {
    Connector::new().connect(host, port).await
}

/// Whom to trust and what to offer, for any number of connections.
#[derive(Clone, Debug)]
pub struct Connector {
    trust: Arc<Trust>,
    protocols: Vec<Vec<u8>>,
    handshake_timeout: Duration,
}

impl Default for Connector {
    fn default() -> Self {
        Self::new()
    }
}

impl Connector {
    /// Trusts Mozilla's roots, as `webpki-roots` had them when the program was built.
    pub fn new() -> Self {
        Self {
            trust: Arc::default(),
            protocols: Vec::new(),
            handshake_timeout: Duration::from_secs(30),
        }
    }

    /// Also trusts the certificates in `file`, which holds any number as PEM or one as DER.
    ///
    /// A server's own self-signed certificate can be such a root.
    ///
    /// # Errors
    ///
    /// [`InvalidData`](ErrorKind::InvalidData) if there is no certificate, or one is damaged. None
    /// is added then.
    pub fn add_roots(&mut self, file: &[u8]) -> leveret::Result<&mut Self> {
        Arc::make_mut(&mut self.trust).add_roots(file)?;
        Ok(self)
    }

    /// Refuses a server unless its chain has this key, or another that is pinned. The chain, the
    /// name and the dates are still checked.
    ///
    /// `pin` is the SHA-256 of the key's `SubjectPublicKeyInfo` in base64. It may start with
    /// `sha256//`, as for curl.
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](ErrorKind::InvalidInput) if `pin` is not that.
    pub fn pin_key(&mut self, pin: &str) -> leveret::Result<&mut Self> {
        Arc::make_mut(&mut self.trust).add_pin(pin.parse()?);
        Ok(self)
    }

    /// Offers these protocols by ALPN, the most wanted first. By default none is offered.
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](ErrorKind::InvalidInput) unless each name has 1 to 255 bytes.
    pub fn offer_protocols(&mut self, names: &[&str]) -> leveret::Result<&mut Self> {
        if !names.iter().all(|name| (1..=255).contains(&name.len())) {
            let message = "a protocol's name must have 1 to 255 bytes";
            return Err(leveret::Error::new(ErrorKind::InvalidInput, message));
        }
        self.protocols = names.iter().map(|&name| name.into()).collect();
        Ok(self)
    }

    /// Sets how long a handshake may take. The default is 30 s.
    pub fn set_handshake_timeout(&mut self, limit: Duration) -> &mut Self {
        self.handshake_timeout = limit;
        self
    }

    /// Connects to `host`, which is a name or an IPv4 address, and checks its certificate.
    ///
    /// # Cancellation
    ///
    /// As for [`handshake`](Self::handshake).
    pub async fn connect(&self, host: &str, port: u16) -> Result<TlsStream, Error> {
        let verifier = Verifier::new(self.trust.clone(), host).map_err(Error::System)?;
        let stream = TcpStream::connect((host, port)).await.map_err(Error::Io)?;
        self.handshake_with(verifier, stream).await
    }

    /// Starts TLS on `stream`, with a server whose certificate must be for `host`.
    ///
    /// # Cancellation
    ///
    /// Dropping the future drops the stream, and never blocks. A step that a worker has begun runs
    /// to its end, and then frees its memory.
    pub async fn handshake<S: Read + Write>(
        &self,
        host: &str,
        stream: S,
    ) -> Result<TlsStream<S>, Error<S::Error>> {
        let verifier = Verifier::new(self.trust.clone(), host).map_err(Error::System)?;
        self.handshake_with(verifier, stream).await
    }

    async fn handshake_with<S: Read + Write>(
        &self,
        verifier: Verifier,
        stream: S,
    ) -> Result<TlsStream<S>, Error<S::Error>> {
        let verifier = Arc::new(verifier);
        let protocols = self.protocols.clone();
        let handshake = async {
            // Making our key takes several milliseconds.
            let job = spawn_blocking(move || on_large_stack(move || start(verifier, protocols)));
            let started = job.await.unwrap_or_else(|rejected| Err(rejected.error()));
            let session = started.map_err(Error::System)?.map_err(Error::Protocol)?;
            TlsStream::handshake(stream, session).await
        };
        let outcome = timeout(self.handshake_timeout, handshake).await;
        outcome.unwrap_or(Err(Error::System(TOO_SLOW)))
    }
}

fn start(verifier: Arc<Verifier>, protocols: Vec<Vec<u8>>) -> Result<Box<Session>, rustls::Error> {
    let mut config = ClientConfig::builder_with_details(provider().into(), Arc::new(LocalClock))
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(verifier.clone())
        .with_no_client_auth();
    config.alpn_protocols = protocols;
    config.resumption = Resumption::disabled();
    let tls = UnbufferedClientConnection::new(config.into(), verifier.name().clone())?;
    Ok(Box::new(Session::new(tls, verifier)))
}
