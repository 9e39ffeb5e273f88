//! Sockets that speak to the service themselves, so that nothing of Leveret's is in between.

use leveret::ipc::{Client, Command, ProcessId, Static, StaticMut};
use leveret::{Error, ErrorKind, Result, commands};

pub const TCP: u32 = 1;
pub const UDP: u32 = 2;
pub const READABLE: u32 = 0x01;
pub const WRITABLE: u32 = 0x18;
pub const PIECE_BYTES: usize = 512;

const PID: ProcessId = ProcessId(0);
const ADDRESS_BYTES: usize = 0x1C;
const SOCKET_LEVEL: u32 = 0xFFFF;
const NON_BLOCKING: u32 = 4;

commands! {
    struct Open = 0x0002_00C2 { family: u32, kind: u32, protocol: u32, pid: ProcessId } -> i32;
    struct Listen = 0x0003_0082 { socket: i32, backlog: u32, pid: ProcessId } -> i32;
    struct Accept<'a> = 0x0004_0082 { socket: i32, size: u32, pid: ProcessId, address: StaticMut<'a, 0> } -> i32;
    struct Connect<'a> = 0x0006_0084 { socket: i32, size: u32, pid: ProcessId, address: Static<'a, 0> } -> i32;
    struct Shutdown = 0x000C_0082 { socket: i32, how: u32, pid: ProcessId } -> i32;
    struct GetPeer<'a> = 0x0018_0082 { socket: i32, size: u32, pid: ProcessId, address: StaticMut<'a, 0> } -> i32;
    struct GetOption<'a> = 0x0011_0102 { socket: i32, option: [u32; 2], size: u32, pid: ProcessId, value: StaticMut<'a, 0> } -> i32;
    struct SetOption<'a> = 0x0012_0104 { socket: i32, option: [u32; 2], size: u32, pid: ProcessId, value: Static<'a, 9> } -> i32;
    struct Bind<'a> = 0x0005_0084 { socket: i32, size: u32, pid: ProcessId, address: Static<'a, 0> } -> i32;
    struct Receive<'a> = 0x0008_0102 {
        socket: i32,
        size: u32,
        flags: u32,
        address_size: u32,
        pid: ProcessId,
        data: StaticMut<'a, 0>,
        address: StaticMut<'a, 1>,
    } -> i32;
    struct Send<'a> = 0x000A_0106 {
        socket: i32,
        size: u32,
        flags: u32,
        address_size: u32,
        pid: ProcessId,
        data: Static<'a, 2>,
        address: Static<'a, 1>,
    } -> i32;
    struct Close = 0x000B_0042 { socket: i32, pid: ProcessId } -> i32;
    struct Control = 0x0013_00C2 { socket: i32, command: u32, flags: u32, pid: ProcessId } -> i32;
    struct Poll<'a> = 0x0014_0084 {
        count: u32,
        millis: u32,
        pid: ProcessId,
        wanted: Static<'a, 10>,
        ready: StaticMut<'a, 0>,
    } -> i32;
}

pub fn connect() -> Result<Client> {
    // SAFETY: the commands above name memory only through their buffers.
    unsafe { Client::connect("soc:U") }
}

fn call(service: &Client, command: impl Command<Reply = i32>) -> Result<i32> {
    let kind = match service.blocking_call(command)? {
        value @ 0.. => return Ok(value),
        -6 | -7 | -26 => ErrorKind::WouldBlock,
        -30 => ErrorKind::AlreadyExists,
        _ => ErrorKind::Other,
    };
    Err(Error::new(kind, "a socket call failed"))
}

/// Waits for the `wanted` events on `socket`, and gives those that were found.
pub fn poll(service: &Client, socket: i32, wanted: u32, millis: u32) -> Result<u32> {
    let question = [socket as u32, wanted, 0].map(u32::to_le_bytes);
    let mut answer = [[0; 4]; 3];
    call(
        service,
        Poll {
            count: 1,
            millis,
            pid: PID,
            wanted: Static(question.as_flattened()),
            ready: StaticMut(answer.as_flattened_mut()),
        },
    )?;
    Ok(u32::from_le_bytes(answer[2]))
}

/// It binds, sends and connects only to one port of the console itself.
pub struct Socket<'a> {
    service: &'a Client,
    pub number: i32,
    port: u16,
}

impl<'a> Socket<'a> {
    pub fn open(service: &'a Client, kind: u32, port: u16) -> Result<Self> {
        let number = call(
            service,
            Open {
                family: 2,
                kind,
                protocol: 0,
                pid: PID,
            },
        )?;
        Ok(Self {
            service,
            number,
            port,
        })
    }

    fn address(&self, [a, b, c, d]: [u8; 4]) -> [u8; 8] {
        let [high, low] = self.port.to_be_bytes();
        [8, 2, high, low, a, b, c, d]
    }

    pub fn bind(&self) -> Result<i32> {
        let address = Static(&self.address([0; 4]));
        call(
            self.service,
            Bind {
                socket: self.number,
                size: 8,
                pid: PID,
                address,
            },
        )
    }

    pub fn listen(&self) -> Result<i32> {
        call(
            self.service,
            Listen {
                socket: self.number,
                backlog: 2,
                pid: PID,
            },
        )
    }

    pub fn accept(&self) -> Result<Self> {
        let (size, address) = (ADDRESS_BYTES as u32, StaticMut(&mut [0; ADDRESS_BYTES][..]));
        let number = call(
            self.service,
            Accept {
                socket: self.number,
                size,
                pid: PID,
                address,
            },
        )?;
        Ok(Self { number, ..*self })
    }

    pub fn connect(&self) -> Result<i32> {
        let address = Static(&self.address([127, 0, 0, 1]));
        call(
            self.service,
            Connect {
                socket: self.number,
                size: 8,
                pid: PID,
                address,
            },
        )
    }

    pub fn stop_sending(&self) -> Result<i32> {
        call(
            self.service,
            Shutdown {
                socket: self.number,
                how: 1,
                pid: PID,
            },
        )
    }

    pub fn has_peer(&self) -> bool {
        let (size, address) = (ADDRESS_BYTES as u32, StaticMut(&mut [0; ADDRESS_BYTES][..]));
        call(
            self.service,
            GetPeer {
                socket: self.number,
                size,
                pid: PID,
                address,
            },
        )
        .is_ok()
    }

    pub fn has_error(&self) -> Result<bool> {
        let mut value = [0; 4];
        call(
            self.service,
            GetOption {
                socket: self.number,
                option: [SOCKET_LEVEL, 0x1009],
                size: 4,
                pid: PID,
                value: StaticMut(&mut value),
            },
        )?;
        Ok(value != [0; 4])
    }

    /// Closes it with a reset.
    pub fn abort(self) -> Result<i32> {
        call(
            self.service,
            SetOption {
                socket: self.number,
                option: [SOCKET_LEVEL, 0x80],
                size: 8,
                pid: PID,
                value: Static(&[1, 0, 0, 0, 0, 0, 0, 0]),
            },
        )
    }

    fn control(&self, command: u32, flags: u32) -> Result<i32> {
        call(
            self.service,
            Control {
                socket: self.number,
                command,
                flags,
                pid: PID,
            },
        )
    }

    pub fn set_nonblocking(&self) -> Result<i32> {
        self.control(4, NON_BLOCKING)
    }

    pub fn blocks(&self) -> Result<bool> {
        Ok(self.control(3, 0)? as u32 & NON_BLOCKING == 0)
    }

    pub fn send_datagram(&self) -> Result<i32> {
        self.send_piece(&self.address([127, 0, 0, 1]))
    }

    pub fn send(&self) -> Result<i32> {
        self.send_piece(&self.address([0; 4])[..0])
    }

    fn send_piece(&self, address: &[u8]) -> Result<i32> {
        call(
            self.service,
            Send {
                socket: self.number,
                size: PIECE_BYTES as u32,
                flags: 0,
                address_size: address.len() as u32,
                pid: PID,
                data: Static(&[0; PIECE_BYTES]),
                address: Static(address),
            },
        )
    }

    pub fn receive(&self) -> Result<i32> {
        call(
            self.service,
            Receive {
                socket: self.number,
                size: PIECE_BYTES as u32,
                flags: 0,
                address_size: ADDRESS_BYTES as u32,
                pid: PID,
                data: StaticMut(&mut [0; PIECE_BYTES]),
                address: StaticMut(&mut [0; ADDRESS_BYTES]),
            },
        )
    }

    pub fn poll(&self, wanted: u32, millis: u32) -> Result<u32> {
        poll(self.service, self.number, wanted, millis)
    }
}

impl Drop for Socket<'_> {
    fn drop(&mut self) {
        let _ = call(
            self.service,
            Close {
                socket: self.number,
                pid: PID,
            },
        );
    }
}
