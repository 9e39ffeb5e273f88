//! Addresses, as the service lays them out: length, family, then port and address, big-endian.

use core::net::SocketAddrV4;

pub(super) const INTERNET: u8 = 2;

pub(super) fn encode(address: SocketAddrV4) -> [u8; 8] {
    let ([high, low], [a, b, c, d]) = (address.port().to_be_bytes(), address.ip().octets());
    [8, INTERNET, high, low, a, b, c, d]
}

/// Room for any address that the service gives.
pub(super) struct Storage(pub(super) [u8; Storage::BYTES as usize]);

impl Storage {
    pub(super) const BYTES: u32 = 0x1C;

    pub(super) const fn new() -> Self {
        Self([0; _])
    }

    pub(super) fn decode(&self) -> SocketAddrV4 {
        let [_, _, high, low, a, b, c, d, ..] = self.0;
        SocketAddrV4::new([a, b, c, d].into(), u16::from_be_bytes([high, low]))
    }
}
