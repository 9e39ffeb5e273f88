//! One socket: its state, its options, and what it is ready for.

use std::collections::{BTreeMap, VecDeque};
use std::net::{Ipv4Addr, SocketAddrV4};

use super::peer::Conduct;
use crate::time::Ticks;

/// The console's is unknown.
const USUAL_BUFFER_SIZE: u32 = 0x4000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SocketId(pub u32);

/// An error number of `soc:U`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Errno(u32);

impl Errno {
    pub const ACCESS_DENIED: Self = Self(2);
    pub const ADDRESS_IN_USE: Self = Self(3);
    pub const ADDRESS_NOT_AVAILABLE: Self = Self(4);
    pub const BAD_FAMILY: Self = Self(5);
    pub const AGAIN: Self = Self(6);
    pub const ALREADY: Self = Self(7);
    pub const CONNECTION_ABORTED: Self = Self(13);
    pub const CONNECTION_REFUSED: Self = Self(14);
    pub const CONNECTION_RESET: Self = Self(15);
    pub const NO_DESTINATION: Self = Self(17);
    pub const IN_PROGRESS: Self = Self(26);
    pub const INVALID: Self = Self(28);
    pub const IS_CONNECTED: Self = Self(30);
    pub const TOO_MANY_SOCKETS: Self = Self(33);
    pub const MESSAGE_SIZE: Self = Self(35);
    pub const NET_DOWN: Self = Self(38);
    pub const NET_UNREACHABLE: Self = Self(40);
    pub const NO_BUFFERS: Self = Self(42);
    pub const NO_SUCH_OPTION: Self = Self(51);
    pub const NOT_CONNECTED: Self = Self(56);
    pub const NOT_SUPPORTED: Self = Self(63);
    pub const BROKEN_PIPE: Self = Self(66);
    pub const BAD_PROTOCOL: Self = Self(68);
    pub const TIMED_OUT: Self = Self(76);

    /// As a return value gives it.
    pub fn negated(self) -> u32 {
        self.0.wrapping_neg()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Owner {
    Program,
    /// A connection to the program that it has not accepted.
    Backlog,
    Peer,
    /// It stands for a socket of the host.
    Bridge,
}

/// The number is its socket type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Protocol {
    Tcp = 1,
    Udp = 2,
}

pub(crate) enum State {
    /// Also the state of every working UDP socket.
    Idle,
    Listening(Listener),
    Connecting(Attempt),
    Connected(Stream),
    Failed(Errno),
}

pub(crate) struct Listener {
    pub backlog: usize,
    pub unaccepted: VecDeque<SocketId>,
}

#[derive(Clone, Copy)]
pub(crate) struct Attempt {
    pub arrives: Ticks,
    pub gives_up: Ticks,
}

#[derive(Default)]
pub(crate) struct Stream {
    /// Absent once that end has closed.
    pub other: Option<SocketId>,
    pub inbox: VecDeque<u8>,
    /// Nothing will follow what is in the inbox.
    pub has_ended: bool,
    pub has_stopped_sending: bool,
    /// What was last sent, or the end, counts as unsent until then.
    pub acknowledged_at: Ticks,
}

/// A level and a name.
pub(crate) type OptionId = (u32, u32);

/// The values that have been set, each of one word, or of two for lingering.
#[derive(Clone, Default)]
pub(crate) struct Options(pub BTreeMap<OptionId, [u32; 2]>);

impl Options {
    pub const REUSE_ADDRESS: OptionId = (0xFFFF, 0x4);
    pub const LINGER: OptionId = (0xFFFF, 0x80);
    pub const SEND_BUFFER: OptionId = (0xFFFF, 0x1001);
    pub const RECEIVE_BUFFER: OptionId = (0xFFFF, 0x1002);
    pub const LOW_WATER: OptionId = (0xFFFF, 0x1004);
    pub const NO_DELAY: OptionId = (6, 0x2001);
    pub const TIME_TO_LIVE: OptionId = (0, 8);
    pub const MULTICAST_LOOP: OptionId = (0, 9);
    pub const MULTICAST_TIME_TO_LIVE: OptionId = (0, 10);

    /// `None` unless it is an option that can be both set and read.
    pub fn get(&self, option: OptionId) -> Option<[u32; 2]> {
        let usual = match option {
            Self::REUSE_ADDRESS | Self::LINGER | Self::NO_DELAY => 0,
            Self::LOW_WATER | Self::MULTICAST_LOOP | Self::MULTICAST_TIME_TO_LIVE => 1,
            Self::SEND_BUFFER | Self::RECEIVE_BUFFER => USUAL_BUFFER_SIZE,
            Self::TIME_TO_LIVE => 64,
            _ => return None,
        };
        Some(self.0.get(&option).copied().unwrap_or([usual, 0]))
    }

    pub fn number(&self, option: OptionId) -> usize {
        self.get(option).map_or(0, |[value, _]| value as usize)
    }

    pub fn reuses_address(&self) -> bool {
        self.number(Self::REUSE_ADDRESS) != 0
    }

    pub fn aborts_on_close(&self) -> bool {
        matches!(self.get(Self::LINGER), Some([is_on, 0]) if is_on != 0)
    }
}

pub(crate) struct Socket {
    pub owner: Owner,
    pub protocol: Protocol,
    pub state: State,
    pub local: Option<SocketAddrV4>,
    pub remote: Option<SocketAddrV4>,
    pub blocks: bool,
    /// A call of connect has begun an attempt, and none has yet seen it succeed.
    pub awaits_connection: bool,
    /// Connect has once said "in progress".
    pub has_deferred_connecting: bool,
    pub options: Options,
    pub datagrams: VecDeque<(SocketAddrV4, Vec<u8>)>,
    pub groups: Vec<Ipv4Addr>,
    pub conduct: Conduct,
}

impl Socket {
    pub fn new(owner: Owner, protocol: Protocol) -> Self {
        Self {
            owner,
            protocol,
            state: State::Idle,
            local: None,
            remote: None,
            blocks: true,
            awaits_connection: false,
            has_deferred_connecting: false,
            options: Options::default(),
            datagrams: VecDeque::new(),
            groups: Vec::new(),
            conduct: Conduct::default(),
        }
    }

    pub fn require_alive(&self) -> Result<(), Errno> {
        match self.state {
            State::Failed(error) => Err(error),
            _ => Ok(()),
        }
    }

    pub fn stream(&mut self) -> Result<&mut Stream, Errno> {
        match &mut self.state {
            State::Connected(stream) => Ok(stream),
            State::Failed(error) => Err(*error),
            _ => Err(Errno::NOT_CONNECTED),
        }
    }

    /// In bytes.
    pub fn unread(&self) -> usize {
        match &self.state {
            State::Connected(stream) => stream.inbox.len(),
            _ => self.datagrams.iter().map(|(_, bytes)| bytes.len()).sum(),
        }
    }

    pub fn has_ended(&self) -> bool {
        matches!(&self.state, State::Connected(stream) if stream.has_ended)
    }

    pub fn is_readable(&self) -> bool {
        match &self.state {
            State::Idle => !self.datagrams.is_empty(),
            State::Listening(listener) => !listener.unaccepted.is_empty(),
            State::Connecting(_) => false,
            State::Connected(stream) => {
                stream.has_ended || stream.inbox.len() >= self.options.number(Options::LOW_WATER)
            }
            State::Failed(_) => true,
        }
    }
}
