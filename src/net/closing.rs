//! Closing a socket, which has no owner left to hear of a failure.

use core::net::SocketAddrV4;

use super::failure;
use crate::Error;
use crate::horizon::services::soc::{Session, SocketNumber};
use crate::thread::unowned::{self, Cause, Source};

/// A socket that has left the table, and is still to be closed.
pub(super) struct Leaving {
    pub(super) number: SocketNumber,
    pub(super) address: Option<SocketAddrV4>,
    pub(super) is_stream: bool,
}

/// A close that failed. Printing may use the network, so it must wait until all is unlocked.
pub(super) struct Unclosed(SocketAddrV4, Error);

impl Leaving {
    /// Leveret's own sockets have no address, and hold nothing that could be lost.
    #[must_use]
    pub(super) fn close(self, session: &Session) -> Option<Unclosed> {
        let error = session.close(self.number).err()?;
        Some(Unclosed(self.address?, error))
    }
}

impl Unclosed {
    #[cold]
    pub(super) fn report(self) {
        let error = failure::at(self.0, "close the socket for", self.1);
        unowned::report(Source::Socket, Cause::Displayed(&error));
    }
}
