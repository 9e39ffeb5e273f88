//! Addresses and return values, as `soc:U` writes them.

use std::net::SocketAddrV4;

use crate::kernel::ipc::message::Message;
use crate::net::socket::Errno;
use crate::result::ResultCode;

pub const INTERNET: u32 = 2;
const ADDRESS_SIZE: u8 = 8;
pub const ADDRESS_STORAGE: u32 = 0x1C;

/// A reply with a return value in word 2.
pub fn returning(request: &Message, outcome: Result<u32, Errno>) -> Message {
    request.reply(
        ResultCode::SUCCESS,
        &[outcome.unwrap_or_else(Errno::negated)],
    )
}

pub fn decode_address(bytes: &[u8]) -> Result<SocketAddrV4, Errno> {
    let &[ADDRESS_SIZE, family, port_high, port_low, a, b, c, d] = bytes else {
        return Err(Errno::INVALID);
    };
    if u32::from(family) != INTERNET {
        return Err(Errno::BAD_FAMILY);
    }
    let port = u16::from_be_bytes([port_high, port_low]);
    Ok(SocketAddrV4::new([a, b, c, d].into(), port))
}

/// Fills all of `size`, as far as the service's own storage reaches.
pub fn encode_address(address: Option<SocketAddrV4>, size: u32) -> Vec<u8> {
    let mut bytes = Vec::new();
    if let Some(address) = address {
        bytes.extend([ADDRESS_SIZE, INTERNET as u8]);
        bytes.extend(address.port().to_be_bytes());
        bytes.extend(address.ip().octets());
    }
    bytes.resize(size.min(ADDRESS_STORAGE) as usize, 0);
    bytes
}
