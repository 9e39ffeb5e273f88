//! A connection that any thread can write to, with no executor and no poll thread.

use core::net::SocketAddrV4;
use core::time::Duration;

use super::SOCKET_TRANSFER;
use super::socket::Socket;
use crate::horizon::clock::Instant;
use crate::horizon::services::soc::{Protocol, Session, SocketNumber};
use crate::time::Elapsed;
use crate::{ErrorKind, Result, thread};

/// The thread sleeps between attempts, since a call that blocked would stall every other socket.
const RETRY_AFTER: Duration = Duration::from_millis(1);

/// A [`shutdown`](crate::shutdown) closes it, and writes then fail.
#[derive(Debug)]
pub(crate) struct BlockingStream(Socket);

impl BlockingStream {
    pub(crate) fn connect(peer: SocketAddrV4, patience: Duration) -> Result<Self> {
        let stream = Self(Socket::open_now(Protocol::Tcp)?);
        stream.retry(patience, |session, socket| session.connect(socket, peer))?;
        Ok(stream)
    }

    /// Gives up when the peer has taken nothing for `patience`. The writes of two threads can mix.
    pub(crate) fn write_all(&self, mut bytes: &[u8], patience: Duration) -> Result<()> {
        while !bytes.is_empty() {
            let chunk = &bytes[..bytes.len().min(SOCKET_TRANSFER)];
            let sent = self.retry(patience, |session, socket| session.write(socket, chunk))?;
            bytes = &bytes[sent..];
        }
        Ok(())
    }

    fn retry<T>(
        &self,
        patience: Duration,
        attempt: impl Fn(&Session, SocketNumber) -> Result<T>,
    ) -> Result<T> {
        let mut deadline = None;
        loop {
            match self.0.call(&attempt) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                outcome => return outcome,
            }
            let now = Instant::now();
            if now >= *deadline.get_or_insert(now + patience) {
                return Err(Elapsed.into());
            }
            thread::sleep(RETRY_AFTER);
        }
    }
}
