//! `read_exact` and `write_all`, which must not leave a stream out of step.
//!
//! Once one has moved a first part, its direction is *torn* until it has moved the rest. If it is
//! dropped instead, a read gives its part back to be read again. A direction that stays torn refuses
//! every later transfer. Nothing has to run for that, so it holds for a leaked future too.

use crate::horizon::services::soc::Receive;
use crate::net::socket::Socket;
use crate::net::table::{self, Direction};
use crate::{Error, ErrorKind, Result};

pub(super) const READ_IS_TORN: Error = Error::new(
    ErrorKind::ConnectionAborted,
    "a `read_exact` or `next_line` was cut short, and what it had read could not be kept: \
     use `read_exact_buf` where it may be cancelled",
);
pub(super) const WRITE_IS_TORN: Error = Error::new(
    ErrorKind::ConnectionAborted,
    "a `write_all` was cut short, and the peer has only a part of it: \
     use `write_all_buf` where it may be cancelled",
);
pub(super) const ENDED_EARLY: Error = Error::new(
    ErrorKind::UnexpectedEof,
    "the peer ended the stream before all the bytes had come",
);

/// A read that takes several calls. Unless it finishes, it gives back what it has taken.
pub(super) struct Reading<'a> {
    socket: &'a Socket,
    buffer: &'a mut [u8],
    filled: usize,
}

impl<'a> Reading<'a> {
    pub(super) fn new(socket: &'a Socket, buffer: &'a mut [u8]) -> Self {
        Self {
            socket,
            buffer,
            filled: 0,
        }
    }

    pub(super) fn rest(&mut self) -> &mut [u8] {
        &mut self.buffer[self.filled..]
    }

    /// Reads at most `limit` more bytes, without waiting.
    pub(super) fn read_rest(&mut self, limit: usize, how: Receive) -> Result<usize> {
        let (socket, is_first) = (self.socket, self.filled == 0);
        let rest = self.rest();
        let room = limit.min(rest.len());
        let count = match is_first {
            true => socket.attempt_read(&mut rest[..room], how)?,
            // The first part took all that was kept, and the direction is torn by now.
            false => socket.receive(&mut rest[..room], how)?,
        };
        if let Receive::Take = how {
            self.filled += count;
        }
        if is_first && self.filled > 0 {
            socket.set_torn(Direction::Read, true);
        }
        Ok(count)
    }

    /// The bytes are the caller's now. Gives their count.
    pub(super) fn finish(mut self) -> usize {
        if self.filled > 0 {
            self.socket.set_torn(Direction::Read, false);
        }
        core::mem::take(&mut self.filled)
    }
}

impl Drop for Reading<'_> {
    fn drop(&mut self) {
        let part = &self.buffer[..self.filled];
        if !part.is_empty() && self.socket.unread(part) {
            self.socket.set_torn(Direction::Read, false);
        }
    }
}

impl Socket {
    fn set_torn(&self, direction: Direction, is_torn: bool) {
        table::lock().entry(self.slot()).is_torn[direction as usize] = is_torn;
    }

    pub(super) async fn read_exact(&self, buffer: &mut [u8]) -> Result<()> {
        let mut reading = Reading::new(self, buffer);
        while !reading.rest().is_empty() {
            let attempt = || reading.read_rest(usize::MAX, Receive::Take);
            if self.when_ready(Direction::Read, attempt).await? == 0 {
                reading.finish();
                return Err(self.read_failed(ENDED_EARLY));
            }
        }
        reading.finish();
        Ok(())
    }

    pub(super) async fn write_all(&self, mut bytes: &[u8]) -> Result<()> {
        bytes = &bytes[self.write(bytes).await?..];
        if bytes.is_empty() {
            return Ok(());
        }
        self.set_torn(Direction::Write, true);
        let outcome = loop {
            match self.when_ready(Direction::Write, || self.send(bytes)).await {
                Ok(count) if count == bytes.len() => break Ok(()),
                Ok(count) => bytes = &bytes[count..],
                Err(error) => break Err(error),
            }
        };
        self.set_torn(Direction::Write, outcome.is_err_and(may_pass));
        outcome
    }
}

/// After any other failure the connection is over, and later writes say why themselves.
fn may_pass(error: Error) -> bool {
    use ErrorKind::{BrokenPipe, Closed, ConnectionReset};
    !matches!(error.kind(), BrokenPipe | Closed | ConnectionReset)
}
