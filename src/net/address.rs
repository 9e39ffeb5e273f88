//! The ways to name an address.

use core::future::ready;
use core::iter::FusedIterator;
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV4};

use heapless::Vec;

use super::lookup::look_up;
use crate::horizon::services::soc::MOST_ADDRESSES;
use crate::{Error, ErrorKind, Result};

pub(super) const NO_IPV6: Error = Error::new(ErrorKind::Unsupported, "the console has no IPv6");

/// What names an address and a port.
///
/// | Type | Example |
/// |---|---|
/// | A port alone, for all of the console's addresses | `3027` |
/// | [`SocketAddr`], [`SocketAddrV4`] | |
/// | An [`IpAddr`], [`Ipv4Addr`] or `[u8; 4]`, and a port | `([192, 168, 1, 2], 80)` |
/// | Text, with a number or a name | `"192.168.1.2:80"`, `"example.com:80"`, `("example.com", 80)` |
///
/// Only a program that passes text links the code that looks names up. Spaces around the text are
/// ignored, and so are leading zeros, as in `192.168.001.020`. An IPv6 address gives
/// [`Unsupported`](ErrorKind::Unsupported).
pub trait ToSocketAddrs: Resolve {}

impl<T: Resolve + ?Sized> ToSocketAddrs for T {}

/// It cannot be named outside the crate, which seals [`ToSocketAddrs`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not name an address and a port",
    note = "`leveret::net::ToSocketAddrs` lists the types that do"
)]
pub trait Resolve {
    fn resolve(&self) -> impl Future<Output = Result<Addresses>>;
}

/// The addresses of a host: at least one, and at most four.
#[derive(Clone, Debug)]
pub struct Addresses {
    /// The last comes first.
    hosts: Vec<Ipv4Addr, MOST_ADDRESSES>,
    port: u16,
}

/// Gives the addresses that `host` names, asking the name server if it has to.
///
/// Look-ups run on a [service worker](crate::worker::SERVICES), one at a time.
///
/// # Errors
///
/// [`NotFound`](ErrorKind::NotFound) for an unknown name, [`NetworkDown`](ErrorKind::NetworkDown)
/// without Wi-Fi, and [`InvalidInput`](ErrorKind::InvalidInput) for malformed text.
///
/// # Cancellation
///
/// Dropping the future never blocks. A look-up that has begun runs on, and the next waits for it.
pub async fn lookup_host(host: impl ToSocketAddrs) -> Result<Addresses> {
    host.resolve().await
}

impl Addresses {
    fn one(address: SocketAddr) -> Result<Self> {
        let address = only_v4(address)?;
        Ok(Self {
            hosts: Vec::from_array([*address.ip()]),
            port: address.port(),
        })
    }

    pub(super) fn next_v4(&mut self) -> Option<SocketAddrV4> {
        Some(SocketAddrV4::new(self.hosts.pop()?, self.port))
    }

    pub(super) fn first(mut self) -> Result<SocketAddrV4> {
        let none = Error::new(ErrorKind::NotFound, "the host has no address");
        self.next_v4().ok_or(none)
    }
}

impl Iterator for Addresses {
    type Item = SocketAddr;

    fn next(&mut self) -> Option<SocketAddr> {
        self.next_v4().map(SocketAddr::V4)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.hosts.len(), Some(self.hosts.len()))
    }
}

impl ExactSizeIterator for Addresses {}
impl FusedIterator for Addresses {}

pub(super) fn only_v4(address: SocketAddr) -> Result<SocketAddrV4> {
    match address {
        SocketAddr::V4(address) => Ok(address),
        SocketAddr::V6(_) => Err(NO_IPV6),
    }
}

/// Refuses an address that can be bound but not reached.
pub(super) fn remote(address: SocketAddrV4) -> Result<SocketAddrV4> {
    if address.ip().is_unspecified() || address.port() == 0 {
        let message = "a peer's address needs both a host and a port";
        return Err(Error::new(ErrorKind::InvalidInput, message));
    }
    Ok(address)
}

/// `Ipv4Addr` refuses leading zeros, and a resolver would read them as octal.
fn dotted(text: &str) -> Result<Ipv4Addr> {
    let message = "an address is four numbers up to 255, such as 192.168.1.20";
    let malformed = Error::new(ErrorKind::InvalidInput, message);
    let (mut octets, mut numbers) = ([0; 4], text.split('.'));
    for octet in &mut octets {
        *octet = numbers.next().unwrap_or("").parse().or(Err(malformed))?;
    }
    match numbers.next() {
        None => Ok(octets.into()),
        Some(_) => Err(malformed),
    }
}

fn unusable(text: &str, error: Error) -> Error {
    error.about(format_args!("cannot use the address \"{text}\""))
}

macro_rules! numeric {
    ($($type:ty),*) => {$(
        impl Resolve for $type {
            fn resolve(&self) -> impl Future<Output = Result<Addresses>> {
                ready(Addresses::one(SocketAddr::from(*self)))
            }
        }
    )*};
}
numeric!(
    SocketAddr,
    SocketAddrV4,
    (IpAddr, u16),
    (Ipv4Addr, u16),
    ([u8; 4], u16)
);

impl Resolve for u16 {
    fn resolve(&self) -> impl Future<Output = Result<Addresses>> {
        ready(Addresses::one((Ipv4Addr::UNSPECIFIED, *self).into()))
    }
}

impl Resolve for (&str, u16) {
    async fn resolve(&self) -> Result<Addresses> {
        let (host, port) = (self.0.trim_ascii(), self.1);
        if host.contains('.') && host.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.')) {
            let address = dotted(host).map_err(|error| unusable(host, error))?;
            return Addresses::one((address, port).into());
        }
        if host.starts_with('[') || host.parse::<Ipv6Addr>().is_ok() {
            return Err(unusable(host, NO_IPV6));
        }
        let found = look_up(host).await;
        let mut hosts =
            found.map_err(|error| error.about(format_args!("cannot look up \"{host}\"")))?;
        hosts.reverse();
        Ok(Addresses { hosts, port })
    }
}

impl Resolve for str {
    async fn resolve(&self) -> Result<Addresses> {
        let parts = self.trim_ascii().rsplit_once(':');
        let Some((host, Ok(port))) = parts.map(|(host, port)| (host, port.parse::<u16>())) else {
            let message = "an address must end with a colon and a port from 0 to 65535";
            return Err(unusable(self, Error::new(ErrorKind::InvalidInput, message)));
        };
        (host, port).resolve().await
    }
}

impl<T: Resolve + ?Sized> Resolve for &T {
    fn resolve(&self) -> impl Future<Output = Result<Addresses>> {
        T::resolve(self)
    }
}
