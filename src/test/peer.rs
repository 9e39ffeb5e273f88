//! A socket of another machine, which a test scripts.

use core::net::SocketAddr;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;
use core::time::Duration;

use super::Model;
use super::network::{address_of, words_of};
use crate::horizon::ipc::{Mapped, MappedMut};
use crate::horizon::services::soc::Returned;
use crate::time::sleep;
use crate::{Error, ErrorKind, Result, commands};

commands! {
    struct Accept = 0x0203_0040 { peer: u32 } -> i32;
    struct SendBytes<'a> = 0x0204_0102 {
        peer: u32,
        host: u32,
        port: u16,
        bytes: u32,
        data: Mapped<'a>,
    } -> i32;
    struct ReceiveBytes<'a> = 0x0205_0082 {
        peer: u32,
        bytes: u32,
        data: MappedMut<'a>,
    } -> (i32, u32, u16);
    struct End = 0x0206_0080 { peer: u32, how: u32 };
    struct ReadStatus = 0x0208_0040 { peer: u32 } -> (i32, u32, u64, u32, u32, u16);
}

/// The model cannot wake a task, so a peer that waits looks again this often.
const LOOK_EVERY: Duration = Duration::from_micros(250);

/// What a [`Peer`] does by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Behaviour {
    /// Only what the test says.
    Manual,
    /// Sends back what it gets, and ends its stream after the program does.
    Echo,
    /// Reads everything, and ends its stream after the program does.
    Sink,
    /// Sends this many bytes, byte `n` being `n % 251`, ends its stream, and is then a sink. Not
    /// for UDP.
    Source(u32),
    /// Never answers an attempt to connect. Only for a server.
    Silent,
}

impl Behaviour {
    pub(super) fn words(self) -> [u32; 2] {
        match self {
            Self::Manual => [0, 0],
            Self::Echo => [1, 0],
            Self::Sink => [2, 0],
            Self::Source(bytes) => [3, bytes],
            Self::Silent => [4, 0],
        }
    }
}

/// How a [`Peer`] stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PeerState {
    /// The program's backlog has no room for it yet.
    Connecting,
    /// It works.
    Open,
    /// The program has ended its stream.
    Ended,
    /// It was refused, reset or timed out.
    Failed(ErrorKind),
}

/// What a [`Peer`] has seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PeerStatus {
    /// How it stands.
    pub state: PeerState,
    /// Bytes that have come and are not yet read.
    pub unread: u32,
    /// Bytes that it has read.
    pub received: u64,
    /// Of those bytes: from 0, each makes it `31 * hash + byte`, wrapping.
    pub hash: u32,
    /// Its own address.
    pub address: SocketAddr,
}

/// A socket of another machine, from a [`Network`](super::Network). Its buffers have 64 KiB.
///
/// Dropping it leaves the socket as it is. Each `try_` method gives
/// [`WouldBlock`](ErrorKind::WouldBlock) instead of waiting, and the futures look again every
/// 250 µs.
#[derive(Debug)]
pub struct Peer<'a> {
    model: &'a Model,
    number: u32,
    /// Whether a `read_exact` or a `write_all` has moved a part, and not yet the rest.
    is_reading: AtomicBool,
    is_writing: AtomicBool,
}

#[track_caller]
fn assert_in_step(is_midway: &AtomicBool, transfer: &str) {
    assert!(
        !is_midway.load(Relaxed),
        "the peer's stream is out of step: a `{transfer}` has moved only a part of its bytes"
    );
}

impl<'a> Peer<'a> {
    pub(super) fn new(model: &'a Model, number: u32) -> Self {
        Self {
            model,
            number,
            is_reading: AtomicBool::new(false),
            is_writing: AtomicBool::new(false),
        }
    }

    /// Takes a connection that the program has made to this server.
    pub fn try_accept(&self) -> Result<Self> {
        let number = self.model.call(Accept { peer: self.number }).value()?;
        Ok(Self::new(self.model, number))
    }

    /// Waits for such a connection.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses nothing.
    pub async fn accept(&self) -> Result<Self> {
        retry(|| self.try_accept()).await
    }

    /// Sends as much of `bytes` as there is room for, and gives the count.
    pub fn try_write(&self, bytes: &[u8]) -> Result<usize> {
        self.send_to(bytes, address_of(0, 0))
    }

    /// Sends all of `bytes`.
    ///
    /// # Cancellation
    ///
    /// If a dropped future had sent only a part, the next `write_all` panics.
    pub async fn write_all(&self, mut bytes: &[u8]) -> Result<()> {
        assert_in_step(&self.is_writing, "write_all");
        while !bytes.is_empty() {
            let count = retry(|| self.try_write(bytes)).await;
            let is_midway = count.is_ok_and(|count| count < bytes.len());
            self.is_writing.store(is_midway, Relaxed);
            bytes = &bytes[count?..];
        }
        Ok(())
    }

    /// Sends one datagram.
    pub fn send_to(&self, datagram: &[u8], target: impl Into<SocketAddr>) -> Result<usize> {
        let (host, port) = words_of(target.into());
        let count = self.model.call(SendBytes {
            peer: self.number,
            host,
            port,
            bytes: datagram.len() as u32,
            data: Mapped(datagram),
        });
        Ok(count.value()? as usize)
    }

    /// Takes bytes or a datagram, and gives the count and the sender. 0 is the end of a stream.
    pub fn try_recv_from(&self, buffer: &mut [u8]) -> Result<(usize, SocketAddr)> {
        let (count, host, port) = self.model.call(ReceiveBytes {
            peer: self.number,
            bytes: buffer.len() as u32,
            data: MappedMut(buffer),
        });
        Ok((count.value()? as usize, address_of(host, port)))
    }

    /// Waits for bytes or a datagram.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses nothing.
    pub async fn recv_from(&self, buffer: &mut [u8]) -> Result<(usize, SocketAddr)> {
        retry(|| self.try_recv_from(buffer)).await
    }

    /// Fills `buffer`, or gives [`UnexpectedEof`](ErrorKind::UnexpectedEof).
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses nothing if `buffer` has up to 32 KiB, since it takes no byte until
    /// all have come. After a longer one was dropped midway, the next `read_exact` panics.
    pub async fn read_exact(&self, mut buffer: &mut [u8]) -> Result<()> {
        assert_in_step(&self.is_reading, "read_exact");
        let is_short = |status: PeerStatus, wanted: usize| {
            status.state == PeerState::Open && (status.unread as usize) < wanted.min(0x8000)
        };
        while is_short(self.status(), buffer.len()) {
            sleep(LOOK_EVERY).await;
        }
        while !buffer.is_empty() {
            let received = self.recv_from(buffer).await;
            let is_midway = received.is_ok_and(|(count, _)| (1..buffer.len()).contains(&count));
            self.is_reading.store(is_midway, Relaxed);
            let (count, _) = received?;
            if count == 0 {
                let message = "the program ended the stream before all the bytes had come";
                return Err(Error::new(ErrorKind::UnexpectedEof, message));
            }
            buffer = &mut buffer[count..];
        }
        Ok(())
    }

    /// Ends the stream for the program, and goes on reading.
    pub fn shutdown(&self) {
        self.end(0);
    }

    /// Closes the socket. With unread bytes, that resets the connection.
    pub fn close(self) {
        self.end(1);
    }

    /// Resets the connection.
    pub fn reset(&self) {
        self.end(2);
    }

    fn end(&self, how: u32) {
        let peer = self.number;
        self.model.call(End { peer, how });
    }

    /// What it has seen so far.
    pub fn status(&self) -> PeerStatus {
        let (state, unread, received, hash, host, port) =
            self.model.call(ReadStatus { peer: self.number });
        let state = match state.value() {
            Ok(0) => PeerState::Connecting,
            Ok(1) => PeerState::Open,
            Ok(_) => PeerState::Ended,
            Err(error) => PeerState::Failed(error.kind()),
        };
        PeerStatus {
            state,
            unread,
            received,
            hash,
            address: address_of(host, port),
        }
    }
}

async fn retry<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    loop {
        match attempt() {
            Err(error) if error.kind() == ErrorKind::WouldBlock => sleep(LOOK_EVERY).await,
            outcome => return outcome,
        }
    }
}
