//! The other machines on the model's network, its names and its Wi-Fi.

use core::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use core::time::Duration;

use super::Model;
use super::peer::{Behaviour, Peer};
use crate::commands;
use crate::horizon::ipc::Mapped;

commands! {
    struct PeerListen = 0x0201_0100 { host: u32, port: u16, behaviour: [u32; 2] } -> u32;
    struct PeerConnect = 0x0202_00C0 { port: u16, behaviour: [u32; 2] } -> u32;
    struct PeerBind = 0x0207_00C0 { host: u32, port: u16, behaviour: u32 } -> u32;
    struct AddName<'a> = 0x0209_00C2 { host: u32, micros: u32, bytes: u32, name: Mapped<'a> };
    struct SetWifi = 0x020A_0040 { is_up: bool };
    struct ReadStatus = 0x020B_0000 {} -> (bool, u32, u32);
    struct SetSocketLimit = 0x020C_0040 { limit: u32 };
}

/// The network of a test, from [`Model::network`]. It exists only in memory.
///
/// ```
/// use leveret::net::TcpStream;
/// use leveret::test::{Behaviour, Model};
/// use leveret::time::Duration;
///
/// # leveret::test::run(async || -> leveret::Result<()> {
/// let model = Model::connect()?;
/// let network = model.network();
/// network.add_name("echo.test", &[[192, 0, 2, 1].into()], Duration::from_millis(40));
/// let server = network.listen(([192, 0, 2, 1], 7), Behaviour::Echo);
///
/// let mut stream = TcpStream::connect("echo.test:7").await?;
/// stream.write_all(b"ping").await?;
/// assert_eq!(server.accept().await?.status().received, 4);
/// # Ok(()) });
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Network<'a>(&'a Model);

/// What the program holds of the network.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NetworkStatus {
    /// Whether the socket service is initialised.
    pub is_started: bool,
    /// Open sockets. While the program has any, one more may be the poll thread's.
    pub sockets: u32,
    /// Whether the program keeps Wi-Fi up.
    pub holds_wifi: bool,
}

impl Model {
    /// The controls of the network.
    pub fn network(&self) -> Network<'_> {
        Network(self)
    }
}

impl<'a> Network<'a> {
    /// The console's address.
    pub const CONSOLE: Ipv4Addr = Ipv4Addr::new(192, 0, 2, 10);

    /// Starts a TCP server, in place of any at `address`. Its connections behave as `behaviour`
    /// says, even before they are [accepted](Peer::accept). An address with no server refuses.
    pub fn listen(self, address: impl Into<SocketAddr>, behaviour: Behaviour) -> Peer<'a> {
        let (host, port) = words_of(address.into());
        self.peer(self.0.call(PeerListen {
            host,
            port,
            behaviour: behaviour.words(),
        }))
    }

    /// Connects a TCP client at 192.0.2.20 to the program's `port`. It is refused unless the
    /// program listens there already.
    pub fn connect(self, port: u16, behaviour: Behaviour) -> Peer<'a> {
        let behaviour = behaviour.words();
        self.peer(self.0.call(PeerConnect { port, behaviour }))
    }

    /// Opens a UDP socket at `address`. It hears all broadcasts and groups on its port.
    pub fn bind(self, address: impl Into<SocketAddr>, behaviour: Behaviour) -> Peer<'a> {
        let (host, port) = words_of(address.into());
        self.peer(self.0.call(PeerBind {
            host,
            port,
            behaviour: behaviour.words()[0],
        }))
    }

    fn peer(self, number: u32) -> Peer<'a> {
        Peer::new(self.0, number)
    }

    /// Has a look-up of `name` take `delay`, and give `addresses` besides any it gave before.
    pub fn add_name(self, name: &str, addresses: &[Ipv4Addr], delay: Duration) {
        for address in [Ipv4Addr::UNSPECIFIED].iter().chain(addresses) {
            self.0.call(AddName {
                host: address.to_bits(),
                micros: delay.as_micros().try_into().unwrap_or(u32::MAX),
                bytes: name.len() as u32,
                name: Mapped(name.as_bytes()),
            });
        }
    }

    /// Brings Wi-Fi up or down. Down, every open socket fails for good, and its peer is reset.
    pub fn set_wifi(self, is_up: bool) {
        self.0.call(SetWifi { is_up });
    }

    /// Leaves the program `limit` of the 64 sockets, as if the system held the rest.
    pub fn set_socket_limit(self, limit: u32) {
        self.0.call(SetSocketLimit { limit });
    }

    /// What the program holds now.
    pub fn status(self) -> NetworkStatus {
        let (is_started, sockets, claim) = self.0.call(ReadStatus {});
        NetworkStatus {
            is_started,
            sockets,
            holds_wifi: claim != 0,
        }
    }
}

#[track_caller]
pub(super) fn words_of(address: SocketAddr) -> (u32, u16) {
    match address {
        SocketAddr::V4(address) => (address.ip().to_bits(), address.port()),
        SocketAddr::V6(_) => panic!("the model's network has no IPv6"),
    }
}

pub(super) fn address_of(host: u32, port: u16) -> SocketAddr {
    SocketAddrV4::new(host.into(), port).into()
}
