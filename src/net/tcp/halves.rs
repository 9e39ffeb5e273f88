//! The two directions of a connection, apart.

use core::marker::PhantomData;
use core::net::SocketAddr;

use super::TcpStream;
use super::transfer::{reading_methods, writing_methods};
use crate::Result;
use crate::net::Shutdown;
use crate::net::socket::Socket;

/// The reading half of a [`TcpStream`], from [`split`](TcpStream::split) or
/// [`into_split`](TcpStream::into_split).
#[derive(Debug)]
pub struct ReadHalf<'a> {
    pub(in crate::net) socket: Socket,
    stream: PhantomData<&'a mut TcpStream>,
}

/// The writing half of a [`TcpStream`], from [`split`](TcpStream::split) or
/// [`into_split`](TcpStream::into_split).
#[derive(Debug)]
pub struct WriteHalf<'a> {
    pub(in crate::net) socket: Socket,
    ends_stream_on_drop: bool,
    stream: PhantomData<&'a mut TcpStream>,
}

impl ReadHalf<'_> {
    pub(super) fn new(socket: Socket) -> Self {
        Self {
            socket,
            stream: PhantomData,
        }
    }

    reading_methods!();

    /// The address and port of the other end.
    pub fn peer_addr(&self) -> Result<SocketAddr> {
        self.socket.peer_addr()
    }
}

impl WriteHalf<'_> {
    pub(super) fn borrowed(socket: Socket) -> Self {
        Self {
            socket,
            ends_stream_on_drop: false,
            stream: PhantomData,
        }
    }

    pub(super) fn owned(socket: Socket) -> Self {
        let mut half = Self::borrowed(socket);
        half.ends_stream_on_drop = true;
        half
    }

    writing_methods!();

    /// Ends the stream for the peer, after what has been written.
    pub fn shutdown(&self) -> Result<()> {
        self.socket.shutdown(Shutdown::Write)
    }

    /// The address and port of the other end.
    pub fn peer_addr(&self) -> Result<SocketAddr> {
        self.socket.peer_addr()
    }
}

impl Drop for WriteHalf<'_> {
    fn drop(&mut self) {
        if self.ends_stream_on_drop {
            // If it fails, the stream has ended already.
            let _ = self.shutdown();
        }
    }
}
