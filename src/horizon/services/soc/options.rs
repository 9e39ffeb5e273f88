//! The options of a socket.

use super::{CLIENT, Returned, Session, SocketNumber};
use crate::horizon::ipc::{ProcessId, Static, StaticMut};
use crate::{Result, commands};

commands! {
    struct GetOption<'a> = 0x0011_0102, "cannot read the socket's option" {
        socket: u32,
        level: u32,
        name: u32,
        bytes: u32,
        client: ProcessId,
        value: StaticMut<'a, 0>,
    } -> i32;
    struct SetOption<'a> = 0x0012_0104, "cannot set the socket's option" {
        socket: u32,
        level: u32,
        name: u32,
        bytes: u32,
        client: ProcessId,
        value: Static<'a, 9>,
    } -> i32;
}

/// A level and a name. The value is one word unless it says otherwise.
#[derive(Clone, Copy)]
pub(crate) struct SocketOption(u16, u16);

impl SocketOption {
    pub(crate) const REUSE_ADDRESS: Self = Self(0xFFFF, 0x4);
    /// Two words: whether it is on, and the seconds.
    pub(crate) const LINGER: Self = Self(0xFFFF, 0x80);
    pub(crate) const SEND_BUFFER: Self = Self(0xFFFF, 0x1001);
    pub(crate) const RECEIVE_BUFFER: Self = Self(0xFFFF, 0x1002);
    pub(crate) const NO_DELAY: Self = Self(6, 0x2001);
    pub(crate) const TIME_TO_LIVE: Self = Self(0, 8);
    pub(crate) const MULTICAST_LOOP: Self = Self(0, 9);
    pub(crate) const MULTICAST_TIME_TO_LIVE: Self = Self(0, 10);
    /// Two addresses: the group and the interface.
    pub(crate) const JOIN_GROUP: Self = Self(0, 11);
    /// As for joining.
    pub(crate) const LEAVE_GROUP: Self = Self(0, 12);
}

impl Session {
    pub(crate) fn option(&self, socket: SocketNumber, option: SocketOption) -> Result<u32> {
        // Zeroed, since the service may write only the low byte.
        let mut value = [0; 4];
        let request = GetOption {
            socket: socket.0,
            level: option.0.into(),
            name: option.1.into(),
            bytes: value.len() as u32,
            client: CLIENT,
            value: StaticMut(&mut value),
        };
        self.call(request)?.status()?;
        Ok(u32::from_le_bytes(value))
    }

    pub(crate) fn set_option(
        &self,
        socket: SocketNumber,
        option: SocketOption,
        value: &[u8],
    ) -> Result<()> {
        let request = SetOption {
            socket: socket.0,
            level: option.0.into(),
            name: option.1.into(),
            bytes: value.len() as u32,
            client: CLIENT,
            value: Static(value),
        };
        self.call(request)?.status()
    }
}
