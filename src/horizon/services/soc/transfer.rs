//! Sending and receiving. Short buffers are copied by the kernel, and long ones mapped.

use core::net::SocketAddrV4;

use super::address::{Storage, encode};
use super::errno::NOT_READY;
use super::{CLIENT, Returned, Session, SocketNumber};
use crate::horizon::ipc::{Mapped, MappedMut, ProcessId, Static, StaticMut};
use crate::{Result, commands};

commands! {
    struct ReceiveMapped<'a> = 0x0007_0104, "cannot receive" {
        socket: u32,
        bytes: u32,
        flags: u32,
        address_bytes: u32,
        client: ProcessId,
        data: MappedMut<'a>,
        address: StaticMut<'a, 0>,
    } -> i32;
    struct ReceiveStatic<'a> = 0x0008_0102, "cannot receive" {
        socket: u32,
        bytes: u32,
        flags: u32,
        address_bytes: u32,
        client: ProcessId,
        data: StaticMut<'a, 0>,
        address: StaticMut<'a, 1>,
    } -> i32;
    struct SendMapped<'a> = 0x0009_0106, "cannot send" {
        socket: u32,
        bytes: u32,
        flags: u32,
        address_bytes: u32,
        client: ProcessId,
        address: Static<'a, 1>,
        data: Mapped<'a>,
    } -> i32;
    struct SendStatic<'a> = 0x000A_0106, "cannot send" {
        socket: u32,
        bytes: u32,
        flags: u32,
        address_bytes: u32,
        client: ProcessId,
        data: Static<'a, 2>,
        address: Static<'a, 1>,
    } -> i32;
}

/// The size of the service's own static buffers.
const MAPPED_FROM: usize = 0x2000;

/// What becomes of the bytes that are received.
#[derive(Clone, Copy)]
pub(crate) enum Receive {
    Take = 0,
    Peek = 2,
}

impl Session {
    pub(crate) fn receive(
        &self,
        socket: SocketNumber,
        data: &mut [u8],
        how: Receive,
    ) -> Result<usize> {
        // The service wants a real pointer, even for no bytes.
        self.receive_into(socket, data, how, &mut Storage::new().0[..0])
    }

    pub(crate) fn receive_from(
        &self,
        socket: SocketNumber,
        data: &mut [u8],
        how: Receive,
    ) -> Result<(usize, SocketAddrV4)> {
        let mut sender = Storage::new();
        let count = self.receive_into(socket, data, how, &mut sender.0)?;
        Ok((count, sender.decode()))
    }

    fn receive_into(
        &self,
        SocketNumber(socket): SocketNumber,
        data: &mut [u8],
        how: Receive,
        address: &mut [u8],
    ) -> Result<usize> {
        let (room, flags, address_bytes) = (data.len(), how as u32, address.len() as u32);
        let returned = if room < MAPPED_FROM {
            let mut spare = [0];
            self.call(ReceiveStatic {
                socket,
                bytes: room as u32,
                flags,
                address_bytes,
                client: CLIENT,
                data: StaticMut(if room == 0 { &mut spare[..0] } else { data }),
                address: StaticMut(address),
            })
        } else {
            self.call(ReceiveMapped {
                socket,
                bytes: room as u32,
                flags,
                address_bytes,
                client: CLIENT,
                data: MappedMut(data),
                address: StaticMut(address),
            })
        };
        Ok(room.min(returned?.value()? as usize))
    }

    /// Sends at least one byte of `data`, which is not empty, on a connection.
    pub(crate) fn write(&self, socket: SocketNumber, data: &[u8]) -> Result<usize> {
        match self.send(socket, data, None)? {
            0 => Err(NOT_READY),
            count => Ok(count),
        }
    }

    pub(crate) fn send(
        &self,
        SocketNumber(socket): SocketNumber,
        data: &[u8],
        target: Option<SocketAddrV4>,
    ) -> Result<usize> {
        let storage = target.map_or([0; _], encode);
        let nothing = &storage[..0];
        let address = if target.is_some() { &storage } else { nothing };
        let (bytes, address_bytes) = (data.len() as u32, address.len() as u32);
        let returned = if data.len() < MAPPED_FROM {
            self.call(SendStatic {
                socket,
                bytes,
                flags: 0,
                address_bytes,
                client: CLIENT,
                data: Static(if data.is_empty() { nothing } else { data }),
                address: Static(address),
            })
        } else {
            self.call(SendMapped {
                socket,
                bytes,
                flags: 0,
                address_bytes,
                client: CLIENT,
                address: Static(address),
                data: Mapped(data),
            })
        };
        Ok(data.len().min(returned?.value()? as usize))
    }
}
