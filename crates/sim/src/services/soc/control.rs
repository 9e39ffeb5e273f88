//! The control port's commands for the network.

use std::net::{Ipv4Addr, SocketAddrV4};

use super::transfer::receive;
use crate::config::Reach;
use crate::kernel::calls::flag;
use crate::kernel::ipc::Rights;
use crate::kernel::ipc::message::Message;
use crate::machine::Machine;
use crate::net::Network;
use crate::net::peer::Behaviour;
use crate::net::socket::{Errno, Owner, Protocol, Socket, SocketId, State};
use crate::result::stop_run;
use crate::services::{System, unknown_request};
use crate::time::{Ticks, split_words};

const PEER_LISTEN: u32 = 0x0201_0100;
const PEER_CONNECT: u32 = 0x0202_00C0;
const PEER_ACCEPT: u32 = 0x0203_0040;
const PEER_SEND: u32 = 0x0204_0102;
const PEER_RECEIVE: u32 = 0x0205_0082;
const PEER_END: u32 = 0x0206_0080;
const PEER_BIND: u32 = 0x0207_00C0;
const PEER_STATUS: u32 = 0x0208_0040;
const ADD_NAME: u32 = 0x0209_00C2;
const SET_WIFI: u32 = 0x020A_0040;
const NETWORK_STATUS: u32 = 0x020B_0000;
const SET_SOCKET_LIMIT: u32 = 0x020C_0040;

fn port_number(word: u32) -> Result<u16, String> {
    u16::try_from(word).map_err(|_| format!("{word} is not a port"))
}

fn endpoint(address: u32, port: u32) -> Result<SocketAddrV4, String> {
    Ok(SocketAddrV4::new(address.into(), port_number(port)?))
}

fn endpoint_words(endpoint: Option<SocketAddrV4>) -> [u32; 2] {
    endpoint.map_or([0, 0], |at| [at.ip().to_bits(), at.port().into()])
}

fn behaviour(word: u32, amount: u32) -> Result<Behaviour, String> {
    Ok(match word {
        0 => Behaviour::Manual,
        1 => Behaviour::Echo,
        2 => Behaviour::Sink,
        3 => Behaviour::Source(amount.into()),
        4 => Behaviour::Silent,
        _ => stop_run!("there is no behaviour {word}"),
    })
}

fn peer(network: &Network, number: u32) -> Result<SocketId, String> {
    let id = network.owned_by(Owner::Peer, number);
    id.ok_or_else(|| format!("there is no peer {number}, or it has been closed"))
}

fn status(peer: &Socket) -> Vec<u32> {
    let state = match peer.state {
        State::Failed(error) => error.negated(),
        State::Connecting(_) => 0,
        _ if peer.has_ended() => 2,
        _ => 1,
    };
    let mut words = vec![state, peer.unread() as u32];
    words.extend(split_words(peer.conduct.received));
    words.push(peer.conduct.hash);
    words.extend(endpoint_words(peer.local));
    words
}

impl<M: Machine> System<M> {
    /// Gives the reply from word 2 on.
    pub(in crate::services) fn control_network(
        &mut self,
        request: &Message,
    ) -> Result<Vec<u32>, String> {
        let network = &mut self.world.soc.network;
        // A run that scripts its network is a test, whatever its environment says.
        if request.header() != NETWORK_STATUS && network.bridge.is_open() {
            if network.bridge.has_sockets() {
                stop_run!("the network is already bridged to the host: set LEVERET_TEST=1");
            }
            network.bridge.reach = Reach::Memory;
        }
        network.advance(self.now, self.switches);
        let values = self.script_network(request)?;
        self.world.soc.network.advance(self.now, self.switches);
        Ok(values)
    }

    fn script_network(&mut self, request: &Message) -> Result<Vec<u32>, String> {
        let soc = &mut self.world.soc;
        let network = &mut soc.network;
        match (request.header(), &request.words[..]) {
            (PEER_LISTEN, &[address, port, kind, amount]) => {
                let id = network.add_server(endpoint(address, port)?, behaviour(kind, amount)?);
                return Ok(vec![id.0]);
            }
            (PEER_CONNECT, &[port, kind @ 0..=3, amount]) => {
                return Ok(vec![
                    network
                        .add_client(port_number(port)?, behaviour(kind, amount)?)
                        .0,
                ]);
            }
            (PEER_BIND, &[address, port, kind @ 0..=2]) => {
                let id =
                    network.add_peer(Protocol::Udp, endpoint(address, port)?, behaviour(kind, 0)?);
                return Ok(vec![id.0]);
            }
            (PEER_ACCEPT, &[number]) => {
                let accepted = network.accept(peer(network, number)?);
                return Ok(vec![accepted.map_or_else(Errno::negated, |id| id.0)]);
            }
            (PEER_SEND, &[number, address, port, size]) => {
                let (id, target) = (peer(network, number)?, endpoint(address, port)?);
                let bytes = self.read_bytes(request.mapped_buffer(Rights::Read, size)?)?;
                let network = &mut self.world.soc.network;
                let sent = match network[id].protocol {
                    Protocol::Tcp => network.send(id, &bytes),
                    Protocol::Udp => network.send_datagram(id, Some(target), &bytes),
                };
                return Ok(vec![sent.map_or_else(Errno::negated, |count| count as u32)]);
            }
            (PEER_RECEIVE, &[number, size]) => {
                let (id, buffer) = (
                    peer(network, number)?,
                    request.mapped_buffer(Rights::Write, size)?,
                );
                let (source, bytes) = match receive(network, id, size, false) {
                    Ok((source, bytes)) => (source.or(network[id].remote), bytes),
                    Err(error) => return Ok(vec![error.negated(), 0, 0]),
                };
                self.write_bytes(buffer.address, &bytes)?;
                let [address, port] = endpoint_words(source);
                return Ok(vec![bytes.len() as u32, address, port]);
            }
            // A connection that has failed has no sending left to stop.
            (PEER_END, &[number, 0]) => _ = network.stop_sending(peer(network, number)?),
            (PEER_END, &[number, 1]) => network.close(peer(network, number)?),
            (PEER_END, &[number, 2]) => network.reset(peer(network, number)?),
            (PEER_STATUS, &[number]) => return Ok(status(&network[peer(network, number)?])),
            (ADD_NAME, &[address, micros, size]) => {
                let name = self.read_bytes(request.mapped_buffer(Rights::Read, size)?)?;
                let address = (address != 0).then(|| Ipv4Addr::from(address));
                let names = &mut self.world.soc.network.names;
                names.add(
                    &String::from_utf8_lossy(&name),
                    address,
                    Ticks::from_micros(micros.into()),
                );
            }
            (SET_WIFI, &[is_up]) => network.set_link(flag(is_up)?),
            (SET_SOCKET_LIMIT, &[limit @ 0..=64]) => network.socket_limit = limit as usize,
            (NETWORK_STATUS, []) => {
                let open = network.program_sockets().len() as u32;
                return Ok(vec![
                    soc.block.is_some().into(),
                    open,
                    self.world.ndm as u32,
                ]);
            }
            _ => return Err(unknown_request(request)),
        }
        Ok(Vec::new())
    }
}
