//! A connection that any thread can write to, with no executor and no poll thread.

use core::net::SocketAddrV4;
use core::time::Duration;

use super::socket::Socket;
use crate::horizon::clock::Instant;
use crate::horizon::services::soc::Protocol;
use crate::time::Elapsed;
use crate::{ErrorKind, Result, thread};

/// The thread sleeps between attempts, since a call that blocked would stall every other socket.
pub(crate) const RETRY_AFTER: Duration = Duration::from_millis(1);

/// It is meant to last until a [`shutdown`](crate::shutdown), which lingers on it. Writes then fail.
#[derive(Debug)]
pub(crate) struct BlockingStream(Socket);

impl BlockingStream {
    pub(crate) fn connect(peer: SocketAddrV4, patience: Duration) -> Result<Self> {
        let socket = Socket::open_now(Protocol::Tcp)?;
        retry(patience, socket.connecting_to(peer))?;
        socket.set_lingers(true);
        Ok(Self(socket))
    }

    /// Closes it at once.
    pub(crate) fn abandon(self) {
        self.0.set_lingers(false);
    }

    pub(crate) fn try_write(&self, bytes: &[u8]) -> Result<usize> {
        (self.0).call(|session, socket| session.write(socket, bytes))
    }
}

/// Repeats `attempt` while it would block, for `patience` at most.
fn retry<T>(patience: Duration, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let mut deadline = None;
    loop {
        match attempt() {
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
