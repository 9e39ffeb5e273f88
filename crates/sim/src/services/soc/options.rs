//! getsockopt and setsockopt.

use std::net::Ipv4Addr;

use crate::net::socket::{Errno, OptionId, Options, Protocol, Socket};
use crate::switches::{Switch, Switches};

const TYPE: OptionId = (0xFFFF, 0x1008);
const ERROR: OptionId = (0xFFFF, 0x1009);
const JOIN_GROUP: OptionId = (0, 11);
const LEAVE_GROUP: OptionId = (0, 12);

/// Larger ones are reported to be unreliable.
const LARGEST_BUFFER: u32 = 0x2_0000;

/// Those of multicast are a byte in BSD and a word elsewhere, and the console's size is unknown.
fn value_sizes(option: OptionId) -> &'static [usize] {
    match option {
        Options::LINGER | JOIN_GROUP | LEAVE_GROUP => &[8],
        Options::MULTICAST_LOOP | Options::MULTICAST_TIME_TO_LIVE => &[4, 1],
        _ => &[4],
    }
}

impl Socket {
    pub(super) fn read_option(
        &self,
        option: OptionId,
        room: u32,
        switches: Switches,
    ) -> Result<Vec<u8>, Errno> {
        let is_stale = self.has_deferred_connecting && switches.is_on(Switch::StaleErrorOption);
        let value = match option {
            TYPE => [self.protocol as u32, 0],
            ERROR if is_stale => [Errno::IN_PROGRESS.negated(), 0],
            ERROR => [self.require_alive().err().map_or(0, Errno::negated), 0],
            _ => self.options.get(option).ok_or(Errno::NO_SUCH_OPTION)?,
        };
        let mut sizes = value_sizes(option).iter();
        let size = sizes.find(|&&size| size <= room as usize);
        Ok(value.map(u32::to_le_bytes).as_flattened()[..*size.ok_or(Errno::INVALID)?].to_vec())
    }

    pub(super) fn write_option(&mut self, option: OptionId, bytes: &[u8]) -> Result<(), Errno> {
        if !value_sizes(option).contains(&bytes.len()) {
            return Err(Errno::INVALID);
        }
        let mut padded = [[0; 4]; 2];
        padded.as_flattened_mut()[..bytes.len()].copy_from_slice(bytes);
        let value = padded.map(u32::from_le_bytes);
        match (option, value[0]) {
            (JOIN_GROUP | LEAVE_GROUP, _) => {
                return self.set_membership(padded[0].into(), option == JOIN_GROUP);
            }
            _ if self.options.get(option).is_none() => return Err(Errno::NO_SUCH_OPTION),
            (Options::NO_DELAY, _) if self.protocol != Protocol::Tcp => {
                return Err(Errno::NO_SUCH_OPTION);
            }
            (Options::SEND_BUFFER | Options::RECEIVE_BUFFER | Options::LOW_WATER, size) => {
                if size == 0 {
                    return Err(Errno::INVALID);
                }
                if size > LARGEST_BUFFER {
                    return Err(Errno::NO_BUFFERS);
                }
            }
            _ => {}
        }
        self.options.0.insert(option, value);
        Ok(())
    }

    fn set_membership(&mut self, group: Ipv4Addr, joins: bool) -> Result<(), Errno> {
        if self.protocol != Protocol::Udp || !group.is_multicast() {
            return Err(Errno::INVALID);
        }
        match (joins, self.groups.contains(&group)) {
            (true, true) => return Err(Errno::ADDRESS_IN_USE),
            (false, false) => return Err(Errno::ADDRESS_NOT_AVAILABLE),
            (true, false) => self.groups.push(group),
            (false, true) => self.groups.retain(|&other| other != group),
        }
        Ok(())
    }
}
