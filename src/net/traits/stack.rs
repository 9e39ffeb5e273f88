//! What the traits that make sockets are implemented on.

use core::net::IpAddr;

use crate::net::address::NO_IPV6;
use crate::net::lookup_host;
use crate::{Error, ErrorKind, Result};

pub(super) const NO_REVERSE_LOOK_UP: Error = Error::new(
    ErrorKind::Unsupported,
    "the name of an address cannot be looked up",
);

/// The console's network, for crates that are written against `embedded-nal-async` or `edge-nal`.
///
/// It connects, binds and looks names up. The sockets are those of this module, and differ from
/// the traits' descriptions in three ways:
///
/// - A datagram that is longer than the buffer gives [`InvalidData`](ErrorKind::InvalidData).
/// - IPv6, and finding the name of an address, give [`Unsupported`](ErrorKind::Unsupported).
/// - Flushing and closing do not wait for the peer's acknowledgement, which the service does not
///   report. So `edge-nal`'s `abort` ends the stream without a reset, which would lose what is
///   still to be sent.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stack;

pub(super) async fn first_address(host: &str, wants_ipv6: bool) -> Result<IpAddr> {
    if wants_ipv6 {
        return Err(NO_IPV6);
    }
    let address = lookup_host((host, 0)).await?.first()?;
    Ok(IpAddr::V4(*address.ip()))
}
