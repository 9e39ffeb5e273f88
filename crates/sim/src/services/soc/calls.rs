//! The commands that make, name, connect and close sockets.

use std::net::{Ipv4Addr, SocketAddrV4};

use super::Sockets;
use super::wire::{INTERNET, decode_address, encode_address, returning};
use crate::kernel::ipc::message::Message;
use crate::net::socket::{Errno, Protocol, SocketId};
use crate::result::Refusal;
use crate::services::{Answer, unknown_request};
use crate::switches::{Switch, Switches};

const SOCKET: u32 = 0x0002_00C2;
const LISTEN: u32 = 0x0003_0082;
const ACCEPT: u32 = 0x0004_0082;
const BIND: u32 = 0x0005_0084;
const CONNECT: u32 = 0x0006_0084;
const CLOSE: u32 = 0x000B_0042;
const SHUTDOWN: u32 = 0x000C_0082;
const GET_OPTION: u32 = 0x0011_0102;
const SET_OPTION: u32 = 0x0012_0104;
const FILE_CONTROL: u32 = 0x0013_00C2;
pub(super) const GET_HOST_ID: u32 = 0x0016_0000;
const GET_OWN_NAME: u32 = 0x0017_0082;
const GET_PEER_NAME: u32 = 0x0018_0082;

const GET_FLAGS: u32 = 3;
const SET_FLAGS: u32 = 4;
const NON_BLOCKING: u32 = 4;

impl Sockets {
    pub(super) fn call(
        &mut self,
        message: &Message,
        switches: Switches,
    ) -> Result<Answer, Refusal> {
        let outcome = match (message.header(), &message.words[..]) {
            (SOCKET, &[family, kind, protocol]) => self.open(family, kind, protocol),
            (GET_HOST_ID, []) => {
                let address = self.network.own_address().unwrap_or(Ipv4Addr::UNSPECIFIED);
                Ok(u32::from_le_bytes(address.octets()))
            }
            (_, &[number, ref rest @ ..]) => {
                return self.call_on(self.socket(number)?, message, rest, switches);
            }
            _ => return Err(unknown_request(message).into()),
        };
        Ok(Answer::at_once(returning(message, outcome)))
    }

    fn open(&mut self, family: u32, kind: u32, protocol: u32) -> Result<u32, Errno> {
        let protocol = match (family, kind, protocol) {
            (INTERNET, 1, 0) => Protocol::Tcp,
            (INTERNET, 2, 0) => Protocol::Udp,
            (INTERNET, ..) => return Err(Errno::BAD_PROTOCOL),
            _ => return Err(Errno::BAD_FAMILY),
        };
        Ok(self.network.open(protocol)?.0)
    }

    fn call_on(
        &mut self,
        id: SocketId,
        message: &Message,
        words: &[u32],
        switches: Switches,
    ) -> Result<Answer, Refusal> {
        let network = &mut self.network;
        let blocks = network[id].blocks;
        let plain = |outcome: Result<(), Errno>| returning(message, outcome.map(|()| 0));
        let naming = |outcome: Result<SocketAddrV4, Errno>, size| {
            plain(outcome.map(drop)).with_static(0, encode_address(outcome.ok(), size))
        };
        let reply = match (message.header(), words) {
            (BIND, &[size]) => {
                let address = decode_address(message.sized_static_buffer(0, size)?);
                plain(address.and_then(|address| network.bind(id, address)))
            }
            (LISTEN, &[backlog]) => plain(network.listen(id, backlog)),
            (ACCEPT, &[size]) => match network.accept(id) {
                Err(Errno::AGAIN) if blocks => {
                    return Ok(self.postpone(format!("accept blocks on socket {}", id.0), None));
                }
                accepted => {
                    let remote = accepted.ok().and_then(|accepted| network[accepted].remote);
                    let reply = returning(message, accepted.map(|accepted| accepted.0));
                    reply.with_static(0, encode_address(remote, size))
                }
            },
            (CONNECT, &[size]) => {
                let address = decode_address(message.sized_static_buffer(0, size)?);
                match address.and_then(|address| network.connect(id, address)) {
                    Err(Errno::IN_PROGRESS | Errno::ALREADY) if blocks => {
                        return Ok(
                            self.postpone(format!("connect blocks on socket {}", id.0), None)
                        );
                    }
                    outcome => plain(outcome),
                }
            }
            (SHUTDOWN, [0]) => plain(network.stop_receiving(id)),
            (SHUTDOWN, [1]) => plain(network.stop_sending(id)),
            (SHUTDOWN, [2]) => plain(network.stop_receiving(id).and(network.stop_sending(id))),
            (CLOSE, []) => {
                network.close(id);
                plain(Ok(()))
            }
            (FILE_CONTROL, [GET_FLAGS, _]) => {
                returning(message, Ok(if blocks { 0 } else { NON_BLOCKING }))
            }
            (FILE_CONTROL, &[SET_FLAGS, flags @ (0 | NON_BLOCKING)]) => {
                network[id].blocks = flags == 0;
                plain(Ok(()))
            }
            (SHUTDOWN | FILE_CONTROL, _) => plain(Err(Errno::INVALID)),
            (GET_OWN_NAME, &[size]) => {
                let nowhere = SocketAddrV4::new(Ipv4Addr::UNSPECIFIED, 0);
                naming(Ok(network[id].local.unwrap_or(nowhere)), size)
            }
            (GET_PEER_NAME, &[size]) => {
                let remote = network[id].remote.filter(|_| network.has_peer(id));
                if remote.is_none() && switches.is_on(Switch::PosesAsCitra) {
                    let crash = "Citra and Azahar crash when a socket with no peer is asked for it";
                    return Err(crash.to_owned().into());
                }
                naming(remote.ok_or(Errno::NOT_CONNECTED), size)
            }
            (GET_OPTION, &[level, name, size]) => {
                let value = network[id].read_option((level, name), size, switches);
                let mut reply = plain(value.as_ref().map(drop).map_err(|error| *error));
                let bytes = value.unwrap_or_default();
                reply.words.push(bytes.len() as u32);
                reply.with_static(0, bytes)
            }
            (SET_OPTION, &[level, name, size]) => plain(
                network[id].write_option((level, name), message.sized_static_buffer(9, size)?),
            ),
            _ => return Err(unknown_request(message).into()),
        };
        Ok(Answer::at_once(reply))
    }
}
