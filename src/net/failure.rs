//! Saying which address a failure concerns.

use core::fmt;
use core::net::SocketAddrV4;

use super::socket::Socket;
use super::table;
use crate::{Error, ErrorKind};

/// An address as a user gave it: all of the console's are a port alone.
struct Endpoint(SocketAddrV4);

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.ip().is_unspecified() {
            true => write!(f, "port {}", self.0.port()),
            false => self.0.fmt(f),
        }
    }
}

/// Gives an error that prints as "cannot `action` `address`: cause".
#[inline(never)]
pub(super) fn at(address: SocketAddrV4, action: &str, error: Error) -> Error {
    match error.kind() {
        // It is no failure, and comes too often.
        ErrorKind::WouldBlock => error,
        _ => error.about(format_args!("cannot {action} {}", Endpoint(address))),
    }
}

impl Socket {
    /// Sets the address that its failures name: the peer's for a connection, or else its own.
    pub(super) fn set_address(&self, address: SocketAddrV4) {
        table::lock().entry(self.slot()).address = Some(address);
    }

    pub(super) fn address(&self) -> Option<SocketAddrV4> {
        table::lock().entry(self.slot()).address
    }

    /// As [`at`], with that address.
    #[inline]
    pub(super) fn failed(&self, action: &str, error: Error) -> Error {
        if error.kind() == ErrorKind::WouldBlock {
            return error;
        }
        self.address()
            .map_or(error, |address| at(address, action, error))
    }
}
