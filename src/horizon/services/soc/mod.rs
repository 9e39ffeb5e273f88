//! `soc:U`, the socket service.
//!
//! Sockets belong to the process, so any session can use any of them. A call that blocks stalls
//! its whole session.

mod address;
mod errno;
mod lookup;
mod options;
mod poll;
mod transfer;

use core::net::{Ipv4Addr, SocketAddrV4};

use address::{Storage, encode};

use super::srv::{IfFull, Manager};
use crate::horizon::ipc::{Client, Command, ProcessId, Static, StaticMut};
use crate::horizon::{Handle, Platform, ResultCode};
use crate::{Error, ErrorKind, Result, commands};

pub(crate) use errno::Returned;
pub(crate) use lookup::{HostName, MOST_ADDRESSES};
pub(crate) use options::SocketOption;
pub(crate) use poll::{Events, PollEntry};
pub(crate) use transfer::Receive;

commands! {
    struct InitializeSockets<'a> = 0x0001_0044, "cannot start the socket service" {
        bytes: u32,
        client: ProcessId,
        block: &'a Handle,
    };
    struct Socket = 0x0002_00C2, "cannot open a socket" {
        family: u32,
        kind: u32,
        protocol: u32,
        client: ProcessId,
    } -> i32;
    struct Listen = 0x0003_0082, "cannot listen" {
        socket: u32,
        backlog: u32,
        client: ProcessId,
    } -> i32;
    struct Accept<'a> = 0x0004_0082, "cannot accept a connection" {
        socket: u32,
        address_bytes: u32,
        client: ProcessId,
        address: StaticMut<'a, 0>,
    } -> i32;
    struct Bind<'a> = 0x0005_0084, "cannot bind the socket" {
        socket: u32,
        address_bytes: u32,
        client: ProcessId,
        address: Static<'a, 0>,
    } -> i32;
    struct Connect<'a> = 0x0006_0084, "cannot connect" {
        socket: u32,
        address_bytes: u32,
        client: ProcessId,
        address: Static<'a, 0>,
    } -> i32;
    struct Close = 0x000B_0042 { socket: u32, client: ProcessId } -> i32;
    struct ShutdownSocket = 0x000C_0082, "cannot shut the connection down" {
        socket: u32,
        how: u32,
        client: ProcessId,
    } -> i32;
    struct Fcntl = 0x0013_00C2, "cannot make the socket non-blocking" {
        socket: u32,
        action: u32,
        flags: u32,
        client: ProcessId,
    } -> i32;
    struct GetHostId = 0x0016_0000, "cannot get the console's address" {} -> [u8; 4];
    struct GetSockName<'a> = 0x0017_0082, "cannot get the socket's address" {
        socket: u32,
        address_bytes: u32,
        client: ProcessId,
        address: StaticMut<'a, 0>,
    } -> i32;
    struct GetPeerName<'a> = 0x0018_0082, "cannot get the peer's address" {
        socket: u32,
        address_bytes: u32,
        client: ProcessId,
        address: StaticMut<'a, 0>,
    } -> i32;
    struct ShutdownSockets = 0x0019_0000, "cannot stop the socket service" {};
}

/// The kernel fills it in.
const CLIENT: ProcessId = ProcessId(0);

const NOT_INITIALISED: ResultCode = ResultCode::from_bits(0xD8E0_7006);
const NO_SUCH_SOCKET: ResultCode = ResultCode::from_bits(0xD8E0_7007);
const NETWORK_RESET: ResultCode = ResultCode::from_bits(0xC8A0_7009);
const ALREADY_INITIALISED: ResultCode = ResultCode::from_bits(0xC8A0_700B);

/// The service's name for a socket. It may give a closed socket's number to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SocketNumber(u32);

impl SocketNumber {
    pub(crate) const ZERO: Self = Self(0);
}

#[derive(Clone, Copy)]
pub(crate) enum Protocol {
    Tcp = 1,
    Udp = 2,
}

/// Which half of a connection to shut down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shutdown {
    /// Reads give 0 from now on.
    Read = 0,
    /// The peer reads the end of the stream, after what has been written.
    Write = 1,
    /// Both of them.
    Both = 2,
}

/// Who has initialised the service for this process.
#[derive(PartialEq, Eq)]
pub(crate) enum Initialised {
    ByThisCall,
    Earlier,
}

/// A call that would have to wait, on a non-blocking socket, gives [`ErrorKind::WouldBlock`].
pub(crate) struct Session(Client);

impl Session {
    pub(crate) fn open() -> Result<Self> {
        let session = Manager::connect()?.open("soc:U", IfFull::Fail);
        // Callers go on to name an address, so the cause itself must name the service.
        session.map(Self).map_err(|error| {
            let (kind, code) = (error.kind(), error.code());
            let message = match kind {
                ErrorKind::InUse => "the socket service has no session to spare",
                _ => "the socket service is not available",
            };
            code.map_or(Error::new(kind, message), |code| {
                Error::from_service(code, kind, message)
            })
        })
    }

    fn call<C: Command>(&self, command: C) -> Result<C::Reply> {
        self.0.blocking_call(command).map_err(classify)
    }

    /// The service keeps `block`, of `bytes`, until [`finalise`](Self::finalise).
    pub(crate) fn initialise(&self, block: &Handle, bytes: usize) -> Result<Initialised> {
        let request = InitializeSockets {
            bytes: bytes as u32,
            client: CLIENT,
            block,
        };
        match self.call(request) {
            Ok(()) => Ok(Initialised::ByThisCall),
            Err(error) if error.code() == Some(ALREADY_INITIALISED) => Ok(Initialised::Earlier),
            Err(error) => Err(error),
        }
    }

    pub(crate) fn finalise(&self) -> Result<()> {
        self.call(ShutdownSockets {})
    }

    /// Unspecified while the console is offline.
    pub(crate) fn own_address(&self) -> Result<Ipv4Addr> {
        // To answer, Azahar would stop and connect to a public server. Its ports are the host's.
        if Platform::is_like_citra() {
            return Ok(Ipv4Addr::LOCALHOST);
        }
        self.call(GetHostId {}).map(Ipv4Addr::from)
    }

    pub(crate) fn socket(&self, protocol: Protocol) -> Result<SocketNumber> {
        let request = Socket {
            family: address::INTERNET.into(),
            kind: protocol as u32,
            protocol: 0,
            client: CLIENT,
        };
        self.call(request)?.value().map(SocketNumber)
    }

    pub(crate) fn set_nonblocking(&self, socket: SocketNumber) -> Result<()> {
        const SET_FLAGS: u32 = 4;
        const NON_BLOCKING: u32 = 4;
        let request = Fcntl {
            socket: socket.0,
            action: SET_FLAGS,
            flags: NON_BLOCKING,
            client: CLIENT,
        };
        self.call(request)?.status()
    }

    pub(crate) fn bind(&self, socket: SocketNumber, address: SocketAddrV4) -> Result<()> {
        let address = encode(address);
        let request = Bind {
            socket: socket.0,
            address_bytes: address.len() as u32,
            client: CLIENT,
            address: Static(&address),
        };
        self.call(request)?.status()
    }

    pub(crate) fn listen(&self, socket: SocketNumber, backlog: u32) -> Result<()> {
        let request = Listen {
            socket: socket.0,
            backlog,
            client: CLIENT,
        };
        self.call(request)?.status()
    }

    pub(crate) fn accept(&self, listener: SocketNumber) -> Result<(SocketNumber, SocketAddrV4)> {
        let mut peer = Storage::new();
        let request = Accept {
            socket: listener.0,
            address_bytes: Storage::BYTES,
            client: CLIENT,
            address: StaticMut(&mut peer.0),
        };
        let socket = self.call(request)?.value()?;
        Ok((SocketNumber(socket), peer.decode()))
    }

    /// Tells how an attempt to connect stands.
    ///
    /// The one sequence reported from a console connects again once the socket is writable. The error
    /// option is no help, as it still says "in progress" after a success.
    pub(crate) fn finish_connecting(&self, socket: SocketNumber, peer: SocketAddrV4) -> Result<()> {
        if self.is_writable(socket)? {
            return self.connect(socket, peer);
        }
        // A socket that has failed may never be ready, but a receive tells of the failure.
        match self.receive(socket, &mut [0], Receive::Peek) {
            Err(error) if error.kind() != ErrorKind::NotConnected => Err(error),
            _ => Err(errno::NOT_READY),
        }
    }

    /// Begins to connect.
    pub(crate) fn connect(&self, socket: SocketNumber, address: SocketAddrV4) -> Result<()> {
        let address = encode(address);
        let request = Connect {
            socket: socket.0,
            address_bytes: address.len() as u32,
            client: CLIENT,
            address: Static(&address),
        };
        match self.call(request)? {
            errno::IS_CONNECTED => Ok(()),
            returned => returned.status(),
        }
    }

    pub(crate) fn shutdown(&self, socket: SocketNumber, how: Shutdown) -> Result<()> {
        let request = ShutdownSocket {
            socket: socket.0,
            how: how as u32,
            client: CLIENT,
        };
        self.call(request)?.status()
    }

    pub(crate) fn close(&self, socket: SocketNumber) -> Result<()> {
        let request = Close {
            socket: socket.0,
            client: CLIENT,
        };
        self.call(request)?.status()
    }

    pub(crate) fn local_address(&self, socket: SocketNumber) -> Result<SocketAddrV4> {
        let mut address = Storage::new();
        let request = GetSockName {
            socket: socket.0,
            address_bytes: Storage::BYTES,
            client: CLIENT,
            address: StaticMut(&mut address.0),
        };
        self.call(request)?.status()?;
        Ok(address.decode())
    }

    pub(crate) fn peer_address(&self, socket: SocketNumber) -> Result<SocketAddrV4> {
        let mut address = Storage::new();
        let request = GetPeerName {
            socket: socket.0,
            address_bytes: Storage::BYTES,
            client: CLIENT,
            address: StaticMut(&mut address.0),
        };
        self.call(request)?.status()?;
        Ok(address.decode())
    }
}

/// Names the causes that the results' general meanings would hide.
fn classify(error: Error) -> Error {
    let Some(code) = error.code() else {
        return error;
    };
    let (kind, message) = match code {
        NETWORK_RESET => (ErrorKind::NetworkDown, errno::NO_WIFI),
        NOT_INITIALISED => (ErrorKind::Closed, "the socket service is not initialised"),
        NO_SUCH_SOCKET => (ErrorKind::Closed, errno::UNKNOWN_SOCKET),
        _ => return error,
    };
    Error::from_service(code, kind, message)
}
