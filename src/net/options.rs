//! The addresses and options that several kinds of socket have.

use core::net::SocketAddr;

use super::socket::Socket;
use crate::horizon::services::soc::SocketOption;
use crate::{Error, ErrorKind, Result};

/// Larger ones are reported to be unreliable.
const LARGEST_BUFFER: usize = 0x2_0000;

pub(super) const NO_PEER: Error = Error::new(ErrorKind::NotConnected, "the socket has no peer");

impl Socket {
    /// Of a connection. The service forgets it when the connection breaks.
    pub(super) fn peer_addr(&self) -> Result<SocketAddr> {
        self.address().map(SocketAddr::V4).ok_or(NO_PEER)
    }

    pub(super) fn local_addr(&self) -> Result<SocketAddr> {
        let address = self.call(|session, socket| session.local_address(socket));
        (address.map(SocketAddr::V4))
            .map_err(|error| self.failed("find the address of the socket for", error))
    }

    pub(super) fn option(&self, option: SocketOption) -> Result<u32> {
        self.call(|session, socket| session.option(socket, option))
            .map_err(|error| self.failed("read an option of the socket for", error))
    }

    pub(super) fn set_option(&self, option: SocketOption, value: u32) -> Result<()> {
        self.set_bytes(option, &value.to_le_bytes())
    }

    pub(super) fn set_pair(&self, option: SocketOption, pair: [[u8; 4]; 2]) -> Result<()> {
        self.set_bytes(option, pair.as_flattened())
    }

    fn set_bytes(&self, option: SocketOption, value: &[u8]) -> Result<()> {
        self.call(|session, socket| session.set_option(socket, option, value))
            .map_err(|error| self.failed("set an option of the socket for", error))
    }

    pub(super) fn set_buffer_size(&self, option: SocketOption, bytes: usize) -> Result<()> {
        if !(1..=LARGEST_BUFFER).contains(&bytes) {
            let message = "a socket's buffer must have from 1 byte to 128 KiB";
            return Err(Error::new(ErrorKind::InvalidInput, message));
        }
        self.set_option(option, bytes as u32)
    }

    pub(super) fn set_hops(&self, option: SocketOption, hops: u32) -> Result<()> {
        if hops > 255 {
            let message = "a time to live is at most 255";
            return Err(Error::new(ErrorKind::InvalidInput, message));
        }
        self.set_option(option, hops)
    }
}

/// The methods of a type that has a `socket`. It needs `Result`, `SocketAddr` and `SocketOption`.
macro_rules! common_methods {
    () => {
        /// The address and port of this end.
        pub fn local_addr(&self) -> Result<SocketAddr> {
            self.socket.local_addr()
        }

        /// How many bytes the service keeps until they are read.
        pub fn recv_buffer_size(&self) -> Result<usize> {
            Ok(self.socket.option(SocketOption::RECEIVE_BUFFER)? as usize)
        }

        /// Sets that, up to 128 KiB. It comes out of the service's memory.
        pub fn set_recv_buffer_size(&self, bytes: usize) -> Result<()> {
            (self.socket).set_buffer_size(SocketOption::RECEIVE_BUFFER, bytes)
        }

        /// How many bytes the service keeps until they are sent.
        pub fn send_buffer_size(&self) -> Result<usize> {
            Ok(self.socket.option(SocketOption::SEND_BUFFER)? as usize)
        }

        /// Sets that, up to 128 KiB. It comes out of the service's memory.
        pub fn set_send_buffer_size(&self, bytes: usize) -> Result<()> {
            (self.socket).set_buffer_size(SocketOption::SEND_BUFFER, bytes)
        }

        /// The time to live of the packets that are sent.
        pub fn ttl(&self) -> Result<u32> {
            self.socket.option(SocketOption::TIME_TO_LIVE)
        }

        /// Sets that, up to 255.
        pub fn set_ttl(&self, ttl: u32) -> Result<()> {
            self.socket.set_hops(SocketOption::TIME_TO_LIVE, ttl)
        }
    };
}
pub(super) use common_methods;
