//! gethostbyname and getaddrinfo.

use std::net::{Ipv4Addr, SocketAddrV4};

use super::Sockets;
use super::wire::{ADDRESS_STORAGE, INTERNET, encode_address};
use crate::kernel::ipc::message::Message;
use crate::result::{ResultCode, stop_run};
use crate::services::unknown_request;

const GET_HOST_BY_NAME: u32 = 0x000D_0082;
const GET_ADDRESS_INFO: u32 = 0x000F_0106;

const NAME_SIZE: usize = 256;
const HOST_ENTRY_SIZE: usize = 0x1A88;
const HOST_ADDRESSES_AT: usize = 0x1908;
const MOST_HOST_ADDRESSES: usize = 24;
const RECORD_SIZE: usize = 0x130;

const PASSIVE: u32 = 0x1;
const NUMERIC_HOST: u32 = 0x4;

const NO_HOST: i32 = -1;
const BAD_FAMILY: i32 = -303;
const NO_SUCH_NAME: i32 = -305;
const BAD_TYPE: i32 = -307;

pub(super) fn is_lookup(request: &Message) -> bool {
    [GET_HOST_BY_NAME, GET_ADDRESS_INFO].contains(&request.header())
}

/// The name that a look-up asks about.
pub(super) fn name_in(request: &Message) -> Result<String, String> {
    match request.header() {
        GET_HOST_BY_NAME => text_in(request, 3, request.words[0]),
        GET_ADDRESS_INFO => text_in(request, 5, request.words[0]),
        _ => Err(unknown_request(request)),
    }
}

fn text_in(request: &Message, slot: u32, size: u32) -> Result<String, String> {
    match request.sized_static_buffer(slot, size)? {
        [] => Ok(String::new()),
        [text @ .., 0] if text.len() < NAME_SIZE => Ok(String::from_utf8_lossy(text).into_owned()),
        _ => stop_run!("a name must end with NUL and take at most {NAME_SIZE} bytes"),
    }
}

fn host_entry(name: &str, addresses: &[Ipv4Addr]) -> Vec<u8> {
    let addresses = &addresses[..addresses.len().min(MOST_HOST_ADDRESSES)];
    let counts = [INTERNET as u16, 4, addresses.len() as u16, 0];
    let mut entry = counts.map(u16::to_le_bytes).concat();
    entry.extend(name.as_bytes());
    for (index, address) in addresses.iter().enumerate() {
        entry.resize(HOST_ADDRESSES_AT + 16 * index, 0);
        entry.extend(address.octets());
    }
    entry.resize(HOST_ENTRY_SIZE, 0);
    entry
}

fn record(kind: u32, address: SocketAddrV4) -> Vec<u8> {
    let mut record = [0, INTERNET, kind, 0, 8].map(u32::to_le_bytes).concat();
    record.extend([0; NAME_SIZE]);
    record.extend(encode_address(Some(address), ADDRESS_STORAGE));
    record
}

impl Sockets {
    pub(super) fn look_up(&mut self, request: &Message) -> Result<Message, String> {
        let name = name_in(request)?;
        if let [_, service_size, hints_size, room] = request.words[..] {
            request.require_static_order(&[5, 6, 7])?;
            let service = text_in(request, 6, service_size)?;
            let (hints, _) = request.sized_static_buffer(7, hints_size)?.as_chunks();
            let hints =
                [0, 1, 2].map(|index| hints.get(index).copied().map_or(0, u32::from_le_bytes));
            let (code, records) = match self.find_records(&name, &service, hints) {
                Ok(records) => (0, records),
                Err(code) => (code.cast_unsigned(), Vec::new()),
            };
            let reply = request.reply(ResultCode::SUCCESS, &[code, records.len() as u32]);
            let fitting = records.len().min(room as usize / RECORD_SIZE);
            return Ok(reply.with_static(0, records[..fitting].concat()));
        }
        if request.words[1] as usize != HOST_ENTRY_SIZE {
            stop_run!("gethostbyname's output must have {HOST_ENTRY_SIZE:#x} bytes");
        }
        let addresses = self.network.look_up(&name);
        let code = if addresses.is_empty() { NO_HOST } else { 0 };
        let reply = request.reply(ResultCode::SUCCESS, &[code.cast_unsigned()]);
        Ok(reply.with_static(0, host_entry(&name, &addresses)))
    }

    /// One for each address and each socket type that the hints leave open.
    fn find_records(
        &mut self,
        name: &str,
        service: &str,
        [flags, family, kind]: [u32; 3],
    ) -> Result<Vec<Vec<u8>>, i32> {
        if family != 0 && family != INTERNET {
            return Err(BAD_FAMILY);
        }
        let kinds = match kind {
            0 => 1..=2,
            1 | 2 => kind..=kind,
            _ => return Err(BAD_TYPE),
        };
        let port = match service {
            "" if !name.is_empty() => 0,
            _ => service.parse().map_err(|_| NO_SUCH_NAME)?,
        };
        let addresses = match name {
            "" if flags & PASSIVE != 0 => vec![Ipv4Addr::UNSPECIFIED],
            "" => vec![Ipv4Addr::LOCALHOST],
            _ if flags & NUMERIC_HOST != 0 => name.parse().into_iter().collect(),
            _ => self.network.look_up(name),
        };
        let mut records = Vec::new();
        for address in addresses {
            records.extend(
                kinds
                    .clone()
                    .map(|kind| record(kind, SocketAddrV4::new(address, port))),
            );
        }
        if records.is_empty() {
            Err(NO_SUCH_NAME)
        } else {
            Ok(records)
        }
    }
}
