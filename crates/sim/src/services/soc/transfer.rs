//! recvfrom and sendto, each in its static and its mapped form.

use std::net::SocketAddrV4;

use super::Sockets;
use super::wire::{decode_address, encode_address, returning};
use crate::kernel::ipc::Rights;
use crate::kernel::ipc::message::Message;
use crate::machine::Machine;
use crate::net::Network;
use crate::net::socket::{Errno, Protocol, SocketId};
use crate::result::{Refusal, stop_run};
use crate::services::{Answer, System};
use crate::switches::{Switch, Switches};

const RECEIVE_MAPPED: u32 = 0x0007_0104;
const RECEIVE_STATIC: u32 = 0x0008_0102;
const SEND_MAPPED: u32 = 0x0009_0106;
const SEND_STATIC: u32 = 0x000A_0106;

const LARGEST_STATIC: u32 = 0x2000;

const OUT_OF_BAND: u32 = 1;
const PEEK: u32 = 2;
const DO_NOT_WAIT: u32 = 4;

pub(super) fn is_transfer(request: &Message) -> bool {
    [RECEIVE_MAPPED, RECEIVE_STATIC, SEND_MAPPED, SEND_STATIC].contains(&request.header())
}

/// Gives the sender, if it is known, and the bytes.
pub(super) fn receive(
    network: &mut Network,
    id: SocketId,
    most: u32,
    only_peeks: bool,
) -> Result<(Option<SocketAddrV4>, Vec<u8>), Errno> {
    if network[id].protocol == Protocol::Udp {
        let (source, bytes) = network.receive_datagram(id, most as usize, only_peeks)?;
        return Ok((Some(source), bytes));
    }
    let bytes = network.peek(id, most as usize)?;
    if !only_peeks {
        network.consume(id, &bytes);
    }
    Ok((None, bytes))
}

impl Sockets {
    fn send(
        &mut self,
        id: SocketId,
        address: &[u8],
        mut bytes: &[u8],
        switches: Switches,
    ) -> Result<usize, Errno> {
        if self.network[id].protocol == Protocol::Udp {
            let target = (!address.is_empty()).then(|| decode_address(address));
            return self.network.send_datagram(id, target.transpose()?, bytes);
        }
        if switches.is_on(Switch::PartialWrites) && bytes.len() > 1 {
            bytes = &bytes[..self.rng.u32(1..bytes.len() as u32) as usize];
        }
        self.network.send(id, bytes)
    }
}

impl<M: Machine> System<M> {
    pub(super) fn transfer(&mut self, message: &Message) -> Result<Answer, Refusal> {
        let (id, flags) = (self.world.soc.socket(message.words[0])?, message.words[2]);
        if flags & OUT_OF_BAND != 0 {
            stop_run!("out-of-band data is not modelled");
        }
        let is_receive = [RECEIVE_MAPPED, RECEIVE_STATIC].contains(&message.header());
        let (name, reply) = match flags & !(PEEK | DO_NOT_WAIT) {
            0 if is_receive => ("recvfrom", self.serve_receive(id, message)?),
            0 => ("sendto", self.serve_send(id, message)?),
            _ => ("", returning(message, Err(Errno::NOT_SUPPORTED))),
        };
        let soc = &self.world.soc;
        let waits = soc.network[id].blocks && flags & DO_NOT_WAIT == 0;
        if waits && reply.words[1] == Errno::AGAIN.negated() {
            return Ok(soc.postpone(format!("{name} blocks on socket {}", id.0), None));
        }
        Ok(Answer::at_once(reply.returning_buffers_of(message)))
    }

    fn serve_receive(&mut self, id: SocketId, message: &Message) -> Result<Message, String> {
        let (size, flags, address_size) = (message.words[1], message.words[2], message.words[3]);
        let is_mapped = message.header() == RECEIVE_MAPPED;
        let most = if is_mapped {
            size
        } else {
            size.min(LARGEST_STATIC)
        };
        let received = receive(&mut self.world.soc.network, id, most, flags & PEEK != 0);
        let count = received.as_ref().map(|(_, bytes)| bytes.len() as u32);
        let reply = returning(message, count.map_err(|error| *error));
        let (source, bytes) = received.unwrap_or_default();
        let address = encode_address(source, address_size);
        if !is_mapped {
            return Ok(reply.with_static(0, bytes).with_static(1, address));
        }
        self.write_bytes(message.mapped_buffer(Rights::Write, size)?.address, &bytes)?;
        Ok(reply.with_static(0, address))
    }

    fn serve_send(&mut self, id: SocketId, message: &Message) -> Result<Message, String> {
        let (size, address_size) = (message.words[1], message.words[3]);
        let bytes = match message.header() {
            SEND_MAPPED => self.read_bytes(message.mapped_buffer(Rights::Read, size)?)?,
            _ if size <= LARGEST_STATIC => {
                message.require_static_order(&[2, 1])?;
                message.sized_static_buffer(2, size)?.to_vec()
            }
            _ => stop_run!(
                "a static buffer of {size} bytes is larger than the service's {LARGEST_STATIC}"
            ),
        };
        let address = message.sized_static_buffer(1, address_size)?;
        let count = self.world.soc.send(id, address, &bytes, self.switches);
        Ok(returning(message, count.map(|count| count as u32)))
    }
}
