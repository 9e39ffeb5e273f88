//! Looking a name up. The call blocks its session until the name server has answered.

use core::net::Ipv4Addr;

use heapless::Vec;

use super::Session;
use super::address::{INTERNET, Storage};
use super::errno::NO_WIFI;
use crate::horizon::ipc::{Static, StaticMut};
use crate::{Error, ErrorKind, Result, commands};

commands! {
    struct GetAddrInfo<'a> = 0x000F_0106, "cannot look the name up" {
        name_bytes: u32,
        service_bytes: u32,
        hints_bytes: u32,
        room: u32,
        name: Static<'a, 5>,
        service: Static<'a, 6>,
        hints: Static<'a, 7>,
        records: StaticMut<'a, 0>,
    } -> (i32, u32);
}

pub(crate) const MOST_ADDRESSES: usize = 4;

const RECORD_BYTES: usize = 0x130;
const OUT_OF_MEMORY: i32 = -304;

/// A name that the service can take: 1 to 255 bytes, and a terminator.
pub(crate) struct HostName(Vec<u8, 256>);

impl HostName {
    /// To be [`set`](Self::set) before it is used.
    pub(crate) const EMPTY: Self = Self(Vec::new());

    pub(crate) fn check(name: &str) -> Result<()> {
        let message = match name.len() {
            0 => "the host name is empty",
            256.. => "a host name has at most 255 bytes",
            _ if name.bytes().all(|byte| byte.is_ascii_graphic()) => return Ok(()),
            _ => "a host name must be ASCII, with no spaces or control characters",
        };
        Err(Error::new(ErrorKind::InvalidInput, message))
    }

    pub(crate) fn set(&mut self, name: &str) -> Result<()> {
        Self::check(name)?;
        self.0.clear();
        self.0.extend(name.bytes().chain([0]));
        Ok(())
    }
}

impl Session {
    /// Gives at least one address.
    pub(crate) fn look_up(&self, name: &HostName) -> Result<Vec<Ipv4Addr, MOST_ADDRESSES>> {
        // Flags, family and socket type. With no type, each address would come once for each.
        let hints = [0, INTERNET.into(), 1, 0, 0, 0, 0, 0].map(u32::to_le_bytes);
        let hints = hints.as_flattened();
        let mut records = [[0; RECORD_BYTES]; MOST_ADDRESSES];
        let (code, found) = self.call(GetAddrInfo {
            name_bytes: name.0.len() as u32,
            service_bytes: 0,
            hints_bytes: hints.len() as u32,
            room: size_of_val(&records) as u32,
            name: Static(&name.0),
            service: Static(&hints[..0]),
            hints: Static(hints),
            records: StaticMut(records.as_flattened_mut()),
        })?;
        let (kind, message) = match code {
            0 if found > 0 => {
                let records = records.iter().take(found as usize);
                return Ok(records.filter_map(address_in).collect());
            }
            OUT_OF_MEMORY => (
                ErrorKind::LimitReached,
                "the socket service is out of memory",
            ),
            _ if self.own_address()?.is_unspecified() => (ErrorKind::NetworkDown, NO_WIFI),
            _ => (
                ErrorKind::NotFound,
                "no host has that name, or no name server answered",
            ),
        };
        Err(Error::new(kind, message))
    }
}

/// A record ends with its address.
fn address_in(record: &[u8; RECORD_BYTES]) -> Option<Ipv4Addr> {
    Some(*Storage(*record.last_chunk()?).decode().ip())
}
