//! A connection: moves bytes between a stream and a [`Session`], and decides where the work runs.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::pin::Pin;
use core::{fmt, mem};

use embedded_io_async::{ErrorType, Read, Write};
use leveret::ErrorKind;
use leveret::net::TcpStream;
use leveret::task::yield_now;
use leveret::worker::spawn_blocking;
use rustls::{CipherSuite, InvalidMessage, ProtocolVersion};

use crate::Error;
use crate::buffers::{LONGEST_PLAINTEXT, copy_some};
use crate::large_stack::on_large_stack;
use crate::provider::cost_per_byte;
use crate::session::{Message, Session};

/// Work is counted in bytes of ChaCha20-Poly1305. This is what any record costs besides its bytes.
const WORK_PER_RECORD: usize = 1024;
/// What a task may do between two yields: the longest record of the fastest cipher.
const WORK_PER_POLL: usize = LONGEST_PLAINTEXT + 2 * WORK_PER_RECORD;

const TORN: leveret::Error = leveret::Error::new(
    ErrorKind::ConnectionAborted,
    "an earlier write failed or was dropped midway, so nothing more can be sent",
);
const CLOSED: leveret::Error = leveret::Error::new(
    ErrorKind::BrokenPipe,
    "the TLS connection is closed for writing",
);
const WROTE_NOTHING: leveret::Error = leveret::Error::new(
    ErrorKind::BrokenPipe,
    "the stream under TLS takes no more bytes",
);

/// A connection to a server whose certificate has been checked.
///
/// Dropping it drops the stream under it, and sends nothing. A server that must tell the end of your
/// data from a cut needs [`close`](Self::close) first.
///
/// What the methods say of cancellation holds if dropping a `read` or a `write` of that stream moves
/// no bytes, as with Leveret's sockets.
pub struct TlsStream<S = TcpStream> {
    stream: S,
    session: Place,
    negotiated: Negotiated,
    writing: Writing,
    work_since_yield: usize,
}

struct Negotiated {
    version: ProtocolVersion,
    suite: CipherSuite,
    protocol: Option<Vec<u8>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Writing {
    Open,
    /// The caller cannot know how much of a write the server has.
    Torn,
    Closed,
}

/// Where the session is.
enum Place {
    Here(Box<Session>),
    /// The stream keeps the job, so that a `read` can be dropped and the next one carry on.
    OnWorker(Pin<Box<dyn Future<Output = leveret::Result<Box<Session>>> + Send>>),
    Lost(leveret::Error),
}

impl Place {
    async fn get<E>(&mut self) -> Result<&mut Session, Error<E>> {
        if let Self::OnWorker(job) = self {
            *self = job.await.map_or_else(Self::Lost, Self::Here);
        }
        match self {
            Self::Here(session) => Ok(session),
            Self::Lost(error) => Err(Error::System(*error)),
            Self::OnWorker(_) => unreachable!("the job has ended"),
        }
    }

    /// Has a worker take the next record, from the next [`get`](Self::get) on.
    fn process_on_worker(&mut self) {
        *self = match mem::replace(self, Self::Lost(CLOSED)) {
            Self::Here(session) => Self::OnWorker(Box::pin(async move {
                spawn_blocking(move || process_blocking(session)).await?
            })),
            elsewhere => elsewhere,
        };
    }
}

fn process_blocking(mut session: Box<Session>) -> leveret::Result<Box<Session>> {
    let is_handshaking = session.tls.is_handshaking();
    let step = move || {
        session.process(&mut []);
        session
    };
    match is_handshaking {
        true => on_large_stack(step),
        false => Ok(step()),
    }
}

impl<S: Read + Write> TlsStream<S> {
    pub(crate) async fn handshake(
        mut stream: S,
        session: Box<Session>,
    ) -> Result<Self, Error<S::Error>> {
        let mut place = Place::Here(session);
        let negotiated = loop {
            let session = place.get().await?;
            let sent = send(&mut stream, session).await;
            // A refusal matters more than whether the server got its alert.
            session.check().and(sent)?;
            let tls = &session.tls;
            if let (false, Some(version), Some(suite)) = (
                tls.is_handshaking(),
                tls.protocol_version(),
                tls.negotiated_cipher_suite(),
            ) {
                break Negotiated {
                    version,
                    suite: suite.suite(),
                    protocol: tls.alpn_protocol().map(Vec::from),
                };
            }
            let received = match session.has_ended {
                true => Err(Error::Truncated),
                false => receive_record(&mut stream, session).await,
            };
            received.map_err(|error| match error {
                Error::Truncated => Error::HungUp,
                other => other,
            })?;
            place.process_on_worker();
        };
        Ok(Self {
            stream,
            session: place,
            negotiated,
            writing: Writing::Open,
            work_since_yield: 0,
        })
    }

    /// Waits for bytes, and gives their count. 0 means that the server has closed the connection
    /// with TLS's closing message, or that `buffer` is empty.
    ///
    /// # Errors
    ///
    /// [`Truncated`](Error::Truncated) if the stream ends without that message.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses nothing.
    pub async fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Error<S::Error>> {
        if buffer.is_empty() {
            return Ok(0);
        }
        loop {
            let session = self.session.get().await?;
            if let count @ 1.. = copy_some(session.plaintext.waiting(), buffer) {
                session.plaintext.consume(count);
                return Ok(count);
            }
            session.check()?;
            if session.has_ended {
                return Ok(0);
            }
            // The server may be waiting for an answer, as when it has asked to renegotiate.
            if self.writing == Writing::Open {
                send(&mut self.stream, session).await?;
            }
            let length = receive_record(&mut self.stream, session).await?;
            let work = WORK_PER_RECORD + length * cost_per_byte(self.negotiated.suite);
            if work > WORK_PER_POLL {
                self.session.process_on_worker();
                continue;
            }
            pace(&mut self.work_since_yield, work).await;
            if let count @ 1.. = session.process(buffer) {
                return Ok(count);
            }
        }
    }

    /// Sends some of `bytes` as one record, and gives their count.
    ///
    /// # Cancellation
    ///
    /// If the future is dropped while its record is being sent, the server may have any part of it.
    /// Every later write then fails with [`ConnectionAborted`](ErrorKind::ConnectionAborted), and
    /// so does `close`. Reading still works.
    pub async fn write(&mut self, bytes: &[u8]) -> Result<usize, Error<S::Error>> {
        let count = bytes.len().min(self.longest_write());
        self.write_all(&bytes[..count]).await?;
        Ok(count)
    }

    /// Sends all of `bytes`.
    ///
    /// # Cancellation
    ///
    /// As for [`write`](Self::write), from the first record to the last.
    pub async fn write_all(&mut self, bytes: &[u8]) -> Result<(), Error<S::Error>> {
        match self.writing {
            Writing::Open => {}
            Writing::Torn => return Err(Error::System(TORN)),
            Writing::Closed => return Err(Error::System(CLOSED)),
        }
        let parts = bytes.chunks(self.longest_write());
        let session = self.session.get().await?;
        session.check()?;
        for part in parts {
            let work = WORK_PER_RECORD + part.len() * cost_per_byte(self.negotiated.suite);
            pace(&mut self.work_since_yield, work).await;
            self.writing = Writing::Torn;
            session.encrypt(Message::Data(part)).map_err(Error::widen)?;
            send(&mut self.stream, session).await?;
        }
        self.writing = Writing::Open;
        Ok(())
    }

    /// Sends TLS's closing message, which tells the server that it has all your data. Nothing more
    /// can be written, but reading carries on until the server closes its side.
    ///
    /// # Cancellation
    ///
    /// The message may not have been sent. Call `close` again to finish.
    pub async fn close(&mut self) -> Result<(), Error<S::Error>> {
        let session = self.session.get().await?;
        session.check()?;
        match self.writing {
            Writing::Open => session
                .encrypt(Message::CloseNotify)
                .map_err(Error::widen)?,
            Writing::Torn => return Err(Error::System(TORN)),
            Writing::Closed => {}
        }
        self.writing = Writing::Closed;
        send(&mut self.stream, session).await?;
        // An earlier call may have been dropped in its flush, and left nothing to send.
        self.stream.flush().await.map_err(Error::Io)
    }

    fn longest_write(&self) -> usize {
        LONGEST_PLAINTEXT / cost_per_byte(self.negotiated.suite)
    }
}

impl<S> TlsStream<S> {
    /// The protocol that the server chose from those [offered](crate::Connector::offer_protocols).
    pub fn protocol(&self) -> Option<&[u8]> {
        self.negotiated.protocol.as_deref()
    }

    /// TLS 1.2 or 1.3.
    pub fn version(&self) -> ProtocolVersion {
        self.negotiated.version
    }

    /// The cipher suite that the server chose.
    pub fn cipher_suite(&self) -> CipherSuite {
        self.negotiated.suite
    }

    /// The stream under TLS, for its addresses and options.
    pub fn get_ref(&self) -> &S {
        &self.stream
    }
}

/// Lets other tasks run first, if `work` would make this poll too long.
async fn pace(work_since_yield: &mut usize, work: usize) {
    if *work_since_yield + work > WORK_PER_POLL {
        // First, or a caller that drops the future here would never get past this.
        *work_since_yield = 0;
        yield_now().await;
    }
    *work_since_yield += work;
}

async fn send<S: Write>(stream: &mut S, session: &mut Session) -> Result<(), Error<S::Error>> {
    if session.outgoing.waiting().is_empty() {
        return Ok(());
    }
    while let waiting @ [_, ..] = session.outgoing.waiting() {
        match stream.write(waiting).await.map_err(Error::Io)? {
            0 => return Err(Error::System(WROTE_NOTHING)),
            count => session.outgoing.consume(count),
        }
    }
    stream.flush().await.map_err(Error::Io)
}

/// Waits until the next record is whole, and gives its length.
async fn receive_record<S: Read>(
    stream: &mut S,
    session: &mut Session,
) -> Result<usize, Error<S::Error>> {
    loop {
        if let Some(length) = session.incoming.next_record() {
            return Ok(length);
        }
        let Some(room) = session.incoming.room() else {
            return Err(Error::Protocol(
                InvalidMessage::HandshakePayloadTooLarge.into(),
            ));
        };
        match stream.read(room).await.map_err(Error::Io)? {
            0 => return Err(Error::Truncated),
            count => session.incoming.received(count),
        }
    }
}

impl<S: ErrorType> ErrorType for TlsStream<S> {
    type Error = Error<S::Error>;
}

/// The trait's own `read_exact` loses what it has read if it is dropped.
impl<S: Read + Write> Read for TlsStream<S> {
    async fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Self::Error> {
        self.read(buffer).await
    }
}

impl<S: Read + Write> Write for TlsStream<S> {
    async fn write(&mut self, bytes: &[u8]) -> Result<usize, Self::Error> {
        self.write(bytes).await
    }

    async fn write_all(&mut self, bytes: &[u8]) -> Result<(), Self::Error> {
        self.write_all(bytes).await
    }

    /// Each write has flushed its records already, so dropping this future loses nothing.
    async fn flush(&mut self) -> Result<(), Self::Error> {
        match self.writing {
            Writing::Torn => Err(Error::System(TORN)),
            Writing::Open | Writing::Closed => self.stream.flush().await.map_err(Error::Io),
        }
    }
}

impl<S: fmt::Debug> fmt::Debug for TlsStream<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TlsStream")
            .field("stream", &self.stream)
            .field("version", &self.negotiated.version)
            .field("suite", &self.negotiated.suite)
            .finish_non_exhaustive()
    }
}
