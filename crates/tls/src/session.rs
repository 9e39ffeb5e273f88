//! One connection's state in rustls, with its buffers. Nothing here waits, so a worker can run it.

use alloc::sync::Arc;
use core::convert::Infallible;

use leveret::ErrorKind;
use rustls::client::UnbufferedClientConnection;
use rustls::unbuffered::{
    ConnectionState, EncodeError, EncodeTlsData, EncryptError, UnbufferedStatus,
};

use crate::Error;
use crate::buffers::{Incoming, Queue, copy_some};
use crate::verifier::Verifier;

/// An error that is not the stream's, and that ends the connection for good.
pub(crate) type Failure = Error<Infallible>;

const CANNOT_SEND: Failure = Error::System(leveret::Error::new(
    ErrorKind::BrokenPipe,
    "the TLS connection can send no more",
));

/// What can be sent once the handshake is over.
#[derive(Clone, Copy)]
pub(crate) enum Message<'a> {
    Data(&'a [u8]),
    CloseNotify,
}

pub(crate) struct Session {
    pub(crate) tls: UnbufferedClientConnection,
    verifier: Arc<Verifier>,
    pub(crate) incoming: Incoming,
    pub(crate) outgoing: Queue,
    /// What has been decrypted and not yet read.
    pub(crate) plaintext: Queue,
    /// The server has sent TLS's closing message.
    pub(crate) has_ended: bool,
    pub(crate) failure: Option<Failure>,
}

impl Session {
    /// `verifier` must be that of `tls`.
    pub(crate) fn new(tls: UnbufferedClientConnection, verifier: Arc<Verifier>) -> Self {
        let mut session = Self {
            tls,
            verifier,
            incoming: Incoming::new(),
            outgoing: Queue::default(),
            plaintext: Queue::default(),
            has_ended: false,
            failure: None,
        };
        session.process(&mut []);
        session
    }

    pub(crate) fn check<E>(&self) -> Result<(), Error<E>> {
        (self.failure.clone()).map_or(Ok(()), |failure| Err(failure.widen()))
    }

    /// Takes the next record. Its data goes to `into` as far as that has room, which gives the count.
    pub(crate) fn process(&mut self, into: &mut [u8]) -> usize {
        self.incoming.show_next_record();
        let mut count = 0;
        // After a failure, only the alert that tells the server is left to encode.
        while self.failure.is_none() || self.tls.wants_write() {
            let UnbufferedStatus { discard, state } =
                self.tls.process_tls_records(self.incoming.shown());
            let mut is_done = false;
            match state {
                Ok(ConnectionState::ReadTraffic(mut traffic)) => {
                    while let Some(Ok(record)) = traffic.next_record() {
                        let copied = copy_some(record.payload, &mut into[count..]);
                        self.plaintext.push(&record.payload[copied..]);
                        count += copied;
                    }
                }
                Ok(ConnectionState::EncodeTlsData(data)) => encode(data, &mut self.outgoing),
                Ok(ConnectionState::TransmitTlsData(data)) => data.done(),
                Ok(ConnectionState::PeerClosed) => self.has_ended = true,
                Ok(_) => is_done = true,
                Err(error) => self.failure = Some(self.verifier.explain(error)),
            }
            self.incoming.discard(discard);
            if is_done {
                break;
            }
        }
        count
    }

    /// Adds `message` to what is to be sent.
    pub(crate) fn encrypt(&mut self, message: Message<'_>) -> Result<(), Failure> {
        // `process` has left nothing to do, so this only tells the state.
        let status = self.tls.process_tls_records(self.incoming.shown());
        let Ok(ConnectionState::WriteTraffic(mut traffic)) = status.state else {
            return Err(CANNOT_SEND);
        };
        let mut write = |room: &mut [u8]| match message {
            Message::Data(bytes) => traffic.encrypt(bytes, room),
            Message::CloseNotify => traffic.queue_close_notify(room),
        };
        let written = match write(&mut []) {
            Err(EncryptError::InsufficientSize(size)) => {
                self.outgoing.push_with(size.required_size, write)
            }
            outcome => outcome.map(drop),
        };
        written.or(Err(CANNOT_SEND))
    }
}

fn encode<Side>(mut data: EncodeTlsData<'_, Side>, outgoing: &mut Queue) {
    if let Err(EncodeError::InsufficientSize(size)) = data.encode(&mut []) {
        let encoded = outgoing.push_with(size.required_size, |room| data.encode(room));
        encoded.expect("rustls has the room that it asked for");
    }
}
