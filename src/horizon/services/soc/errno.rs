//! The service's error numbers, which are neither Linux's nor newlib's. A call returns them negated.

use crate::{Error, ErrorKind, Result};

pub(super) const IS_CONNECTED: i32 = -30;

pub(super) const NOT_READY: Error = Error::new(ErrorKind::WouldBlock, "the socket is not ready");

pub(super) const NO_WIFI: &str = "Wi-Fi is off, not yet up, or was lost";
pub(super) const UNKNOWN_SOCKET: &str = "the socket service does not know the socket";

/// What a call returned: a value, or an error number.
pub(crate) trait Returned: Sized {
    fn value(self) -> Result<u32>;

    fn status(self) -> Result<()> {
        self.value().map(drop)
    }
}

impl Returned for i32 {
    fn value(self) -> Result<u32> {
        u32::try_from(self).map_err(|_| explain(self))
    }
}

fn explain(returned: i32) -> Error {
    use ErrorKind::*;
    let (kind, message) = match returned.unsigned_abs() {
        2 | 65 => (PermissionDenied, "the socket may not send to that address"),
        3 => (AddrInUse, "another socket has that port"),
        4 => (AddrNotAvailable, "the address is not one of the console's"),
        6 | 7 | 26 => return NOT_READY,
        8 | 59 => (Closed, UNKNOWN_SOCKET),
        11 => (Aborted, "the system cancelled the socket's call"),
        13 => (ConnectionAborted, "the console broke the connection off"),
        14 => (ConnectionRefused, "the peer refused the connection"),
        15 => (ConnectionReset, "the peer reset the connection"),
        17 | 56 => (NotConnected, "the socket is not connected"),
        23 | 40 => (HostUnreachable, "there is no route to that host"),
        27 => (Other, "the socket's call was interrupted"),
        28 => (InvalidInput, "the socket's state or an argument is wrong"),
        30 => (InvalidInput, "a connected socket takes no other address"),
        33 | 41 => (LimitReached, "the system's 64 sockets are all in use"),
        35 => (InvalidInput, "the datagram is too long to send"),
        38 | 39 => (NetworkDown, NO_WIFI),
        42 | 49 => (LimitReached, "the socket service is out of memory"),
        5 | 51 | 55 | 60 | 63 | 68 | 69 => (Unsupported, "the socket does not support that"),
        66 => (BrokenPipe, "the connection is closed for writing"),
        76 => (TimedOut, "the peer did not answer in time"),
        _ => (Other, "the socket service gave an unexpected error number"),
    };
    Error::new(kind, message)
}
