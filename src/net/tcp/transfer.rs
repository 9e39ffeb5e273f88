//! Reading and writing, for a stream and for its halves.

use core::mem;
use core::sync::atomic::Ordering::Relaxed;

use super::whole::{ENDED_EARLY, READ_IS_TORN, WRITE_IS_TORN};
use crate::base::settings::SOCKET_TRANSFER;
use crate::horizon::services::soc::Receive;
use crate::net::Shutdown;
use crate::net::socket::Socket;
use crate::net::table::{self, Direction};
use crate::{Error, ErrorKind, Result};

/// A read of this much may have been limited by the socket's own buffer, with more to come at once.
const BULK_BYTES: usize = 4096;

const DRAINED: Error = Error::new(ErrorKind::WouldBlock, "the socket has just been emptied");

impl Socket {
    pub(in crate::net) fn try_read(&self, buffer: &mut [u8], how: Receive) -> Result<usize> {
        self.is_drained.store(false, Relaxed);
        self.attempt_read(buffer, how)
    }

    /// As `try_read`, for a caller that waits if it would block.
    pub(super) fn attempt_read(&self, buffer: &mut [u8], how: Receive) -> Result<usize> {
        let mut table = table::lock();
        if table.entry(self.slot()).is_torn[Direction::Read as usize] {
            drop(table);
            return Err(self.read_failed(READ_IS_TORN));
        }
        let kept = table.read_again(self.slot(), buffer, how);
        drop(table);
        kept.map_or_else(|| self.receive(buffer, how), Ok)
    }

    /// Reads past whatever an earlier read has left.
    pub(super) fn receive(&self, buffer: &mut [u8], how: Receive) -> Result<usize> {
        let most = buffer.len().min(SOCKET_TRANSFER);
        if most == 0 {
            return Ok(0);
        }
        if self.was_just_drained() {
            return Err(DRAINED);
        }
        let count = self.call(|session, socket| session.receive(socket, &mut buffer[..most], how));
        let count = count.map_err(|error| self.read_failed(error))?;
        if matches!(how, Receive::Take) && (1..most.min(BULK_BYTES)).contains(&count) {
            self.is_drained.store(true, Relaxed);
        }
        Ok(count)
    }

    /// Whether a request would almost surely be in vain. That is said only once, and only while the
    /// poll thread holds its next poll back for this socket, so a wrong guess costs little.
    fn was_just_drained(&self) -> bool {
        if !self.is_drained.load(Relaxed) {
            return false;
        }
        self.is_drained.store(false, Relaxed);
        table::lock().expected.contains(self.slot())
    }

    pub(super) fn read_failed(&self, error: Error) -> Error {
        self.failed("read from", error)
    }

    pub(in crate::net) fn read(
        &self,
        buffer: &mut [u8],
        how: Receive,
    ) -> impl Future<Output = Result<usize>> {
        self.when_ready(Direction::Read, move || self.attempt_read(buffer, how))
    }

    pub(super) fn readable(&self) -> impl Future<Output = Result<()>> {
        let peek = || self.try_read(&mut [0], Receive::Peek).map(drop);
        self.when_ready(Direction::Read, peek)
    }

    pub(super) async fn fill(&self, rest: &mut &mut [u8]) -> Result<()> {
        while !rest.is_empty() {
            let count = self.read(rest, Receive::Take).await?;
            if count == 0 {
                return Err(self.read_failed(ENDED_EARLY));
            }
            *rest = &mut mem::take(rest)[count..];
        }
        Ok(())
    }

    pub(super) fn try_write(&self, bytes: &[u8]) -> Result<usize> {
        let is_torn = table::lock().entry(self.slot()).is_torn[Direction::Write as usize];
        match is_torn {
            true => Err(self.failed("write to", WRITE_IS_TORN)),
            false => self.send(bytes),
        }
    }

    /// Asks the service, whatever an earlier write has left.
    pub(super) fn send(&self, bytes: &[u8]) -> Result<usize> {
        // A peer that is near may answer at once.
        self.is_drained.store(false, Relaxed);
        let count = match bytes.len().min(SOCKET_TRANSFER) {
            0 => Ok(0),
            most => self.call(|session, socket| session.write(socket, &bytes[..most])),
        };
        count.map_err(|error| self.failed("write to", error))
    }

    pub(in crate::net) fn write(&self, bytes: &[u8]) -> impl Future<Output = Result<usize>> {
        self.when_ready(Direction::Write, || self.try_write(bytes))
    }

    pub(super) async fn drain(&self, rest: &mut &[u8]) -> Result<()> {
        while !rest.is_empty() {
            *rest = &rest[self.write(rest).await?..];
        }
        Ok(())
    }

    pub(in crate::net) fn shutdown(&self, how: Shutdown) -> Result<()> {
        if how != Shutdown::Write {
            table::lock().entry(self.slot()).unread = 0..0;
            self.is_drained.store(false, Relaxed);
        }
        let outcome = self.call(|session, socket| session.shutdown(socket, how));
        outcome.map_err(|error| self.failed("shut down the connection to", error))
    }
}

/// The methods of a type that has a `socket` to read.
macro_rules! reading_methods {
    () => {
        /// Waits for bytes, and gives how many it put in `buffer`: at most 32 KiB, and 0 at the
        /// end of the stream or if `buffer` is empty.
        ///
        /// # Errors
        ///
        /// [`ConnectionReset`](crate::ErrorKind::ConnectionReset) or
        /// [`NetworkDown`](crate::ErrorKind::NetworkDown), as for every transfer.
        ///
        /// # Cancellation
        ///
        /// Dropping the future loses nothing.
        pub fn read(&mut self, buffer: &mut [u8]) -> impl Future<Output = Result<usize>> {
            (self.socket).read(buffer, $crate::horizon::services::soc::Receive::Take)
        }

        /// As [`read`](Self::read), but leaves the bytes to be read again.
        ///
        /// # Cancellation
        ///
        /// Dropping the future loses nothing.
        pub fn peek(&mut self, buffer: &mut [u8]) -> impl Future<Output = Result<usize>> {
            (self.socket).read(buffer, $crate::horizon::services::soc::Receive::Peek)
        }

        /// As [`read`](Self::read), but gives [`WouldBlock`](crate::ErrorKind::WouldBlock) instead
        /// of waiting.
        pub fn try_read(&self, buffer: &mut [u8]) -> Result<usize> {
            (self.socket).try_read(buffer, $crate::horizon::services::soc::Receive::Take)
        }

        /// Waits until a read would not wait.
        ///
        /// # Cancellation
        ///
        /// Dropping the future loses nothing.
        pub fn readable(&self) -> impl Future<Output = Result<()>> {
            self.socket.readable()
        }

        /// Fills `buffer`, of any size, or gives
        /// [`UnexpectedEof`](crate::ErrorKind::UnexpectedEof).
        ///
        /// # Cancellation
        ///
        /// What a dropped future had read is kept for the next read, in 8 KiB that all sockets
        /// share. If it does not fit, or the future is leaked, every later read fails with
        /// [`ConnectionAborted`](crate::ErrorKind::ConnectionAborted).
        /// [`read_exact_buf`](Self::read_exact_buf) has no such limit.
        pub fn read_exact(&mut self, buffer: &mut [u8]) -> impl Future<Output = Result<()>> {
            self.socket.read_exact(buffer)
        }

        /// As [`read_exact`](Self::read_exact), and moves the start of `rest` past what is read.
        ///
        /// # Cancellation
        ///
        /// Dropping the future loses nothing: call it again with the same `rest`.
        pub fn read_exact_buf(&mut self, rest: &mut &mut [u8]) -> impl Future<Output = Result<()>> {
            self.socket.fill(rest)
        }

        /// Reads the next line into `buffer`, and gives it without its `\n` or `\r\n`. `None` at
        /// the end of the stream. The last line may have had no line feed.
        ///
        /// It takes nothing beyond the line, so other reads may follow it.
        ///
        /// # Errors
        ///
        /// [`InvalidData`](crate::ErrorKind::InvalidData) if the line is not UTF-8, and the next
        /// call gives the line after it. [`Full`](crate::ErrorKind::Full) if it does not fit in
        /// `buffer` with its ending, which counts as a cancellation.
        ///
        /// # Cancellation
        ///
        /// As for [`read_exact`](Self::read_exact).
        pub fn next_line<'b>(
            &mut self,
            buffer: &'b mut [u8],
        ) -> impl Future<Output = Result<Option<&'b str>>> {
            self.socket.next_line(buffer)
        }
    };
}
pub(super) use reading_methods;

/// The methods of a type that has a `socket` to write.
macro_rules! writing_methods {
    () => {
        /// Waits until the service takes some of `bytes`, and gives how many: at most 32 KiB, and
        /// 0 only if there are none.
        ///
        /// # Errors
        ///
        /// [`BrokenPipe`](crate::ErrorKind::BrokenPipe),
        /// [`ConnectionReset`](crate::ErrorKind::ConnectionReset) or
        /// [`NetworkDown`](crate::ErrorKind::NetworkDown).
        ///
        /// # Cancellation
        ///
        /// If the future is dropped, nothing has been written.
        pub fn write(&mut self, bytes: &[u8]) -> impl Future<Output = Result<usize>> {
            self.socket.write(bytes)
        }

        /// As [`write`](Self::write), but gives [`WouldBlock`](crate::ErrorKind::WouldBlock)
        /// instead of waiting.
        pub fn try_write(&self, bytes: &[u8]) -> Result<usize> {
            self.socket.try_write(bytes)
        }

        /// Writes all of `bytes`, of any size.
        ///
        /// # Cancellation
        ///
        /// If a dropped future had written only a part, every later write fails with
        /// [`ConnectionAborted`](crate::ErrorKind::ConnectionAborted).
        /// [`write_all_buf`](Self::write_all_buf) can be resumed.
        pub fn write_all(&mut self, bytes: &[u8]) -> impl Future<Output = Result<()>> {
            self.socket.write_all(bytes)
        }

        /// As [`write_all`](Self::write_all), and moves the start of `rest` past what is written.
        ///
        /// # Cancellation
        ///
        /// Dropping the future loses nothing: call it again with the same `rest`.
        pub fn write_all_buf(&mut self, rest: &mut &[u8]) -> impl Future<Output = Result<()>> {
            self.socket.drain(rest)
        }

        /// Writes formatted text of up to 512 bytes, as in `writeln!(stream, "{score}").await?`.
        ///
        /// # Errors
        ///
        /// [`Full`](crate::ErrorKind::Full) if the text is longer, and none of it is written.
        ///
        /// # Cancellation
        ///
        /// As for [`write_all`](Self::write_all).
        pub fn write_fmt<'s>(
            &'s mut self,
            text: core::fmt::Arguments<'_>,
        ) -> impl Future<Output = Result<()>> + use<'s> {
            self.socket.write_fmt(text)
        }
    };
}
pub(super) use writing_methods;
