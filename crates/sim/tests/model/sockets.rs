//! Thin wrappers over `soc:U`, and over the control commands that script its peers.

use crate::horizon::*;

pub const TCP: u32 = 1;
pub const UDP: u32 = 2;
pub const LOOPBACK: u32 = 0x7F00_0001;
pub const CONSOLE: u32 = 0xC000_020A;
pub const AGAIN: i32 = -6;
pub const READABLE: u32 = 1;
pub const WRITABLE: u32 = 8;

#[derive(Clone, Copy)]
pub struct Soc(pub Handle);

fn encode(address: u32, port: u16) -> Vec<u8> {
    [&[8, 2][..], &port.to_be_bytes(), &address.to_be_bytes()].concat()
}

impl Soc {
    pub fn session() -> Self {
        Self(service("soc:U"))
    }

    pub fn start() -> Self {
        let soc = Self::session();
        let block = ok(0x1E, &[3, allocate(HEAP, 0x6_0000), 0x6_0000, 0]);
        assert_eq!(
            request(soc.0, &[0x0001_0044, 0x6_0000, 0x20, 0, 0, block])[1],
            0
        );
        close(block);
        soc
    }

    /// The return value.
    #[track_caller]
    pub fn call(self, plain: &[u32], buffers: &[u32]) -> i32 {
        let reply = request(self.0, &[plain, &[0x20, 0], buffers].concat());
        assert_eq!(reply[1], 0);
        reply[2] as i32
    }

    pub fn try_socket(self, kind: u32) -> i32 {
        self.call(&[0x0002_00C2, 2, kind, 0], &[])
    }

    /// One that does not block.
    pub fn socket(self, kind: u32) -> u32 {
        let socket = self.try_socket(kind).try_into().unwrap();
        self.set_blocking(socket, false);
        socket
    }

    pub fn set_blocking(self, socket: u32, blocks: bool) {
        let flags = if blocks { 0 } else { 4 };
        assert_eq!(self.call(&[0x0013_00C2, socket, 4, flags], &[]), 0);
    }

    pub fn bind(self, socket: u32, port: u16) -> i32 {
        self.call(
            &[0x0005_0084, socket, 8],
            &static_buffer(0, &encode(0, port)[..]),
        )
    }

    pub fn bound(self, kind: u32, port: u16) -> u32 {
        let socket = self.socket(kind);
        assert_eq!(self.bind(socket, port), 0);
        socket
    }

    pub fn listener(self, port: u16, backlog: u32) -> u32 {
        let socket = self.bound(TCP, port);
        assert_eq!(self.call(&[0x0003_0082, socket, backlog], &[]), 0);
        socket
    }

    pub fn accept(self, socket: u32) -> i32 {
        let mut from = [0_u8; 0x1C];
        receive_into(0, &mut from);
        self.call(&[0x0004_0082, socket, 0x1C], &[])
    }

    pub fn connect(self, socket: u32, address: u32, port: u16) -> i32 {
        self.call(
            &[0x0006_0084, socket, 8],
            &static_buffer(0, &encode(address, port)[..]),
        )
    }

    /// A connected socket that blocks.
    pub fn dial(self, address: u32, port: u16) -> u32 {
        let socket = self.try_socket(TCP) as u32;
        assert_eq!(self.connect(socket, address, port), 0);
        socket
    }

    /// In the mapped form.
    pub fn send(self, socket: u32, bytes: &[u8]) -> i32 {
        let size = bytes.len() as u32;
        let buffers = [1 << 10 | 2, address(bytes), size << 4 | 0xA, address(bytes)];
        self.call(&[0x0009_0106, socket, size, 0, 0], &buffers)
    }

    /// In the static form.
    pub fn send_to(self, socket: u32, bytes: &[u8], address: u32, port: u16) -> i32 {
        let target = encode(address, port);
        let buffers = [static_buffer(2, bytes), static_buffer(1, &target[..])];
        self.call(
            &[0x000A_0106, socket, bytes.len() as u32, 0, 8],
            buffers.as_flattened(),
        )
    }

    /// In the static form. Also gives the sender's port.
    pub fn receive_from(self, socket: u32) -> Result<(Vec<u8>, u16), i32> {
        let (mut bytes, mut from) = (vec![0; 0x3000], [0_u8; 0x1C]);
        receive_into(0, &mut bytes);
        receive_into(1, &mut from);
        let count = self.call(&[0x0008_0102, socket, 0x3000, 0, 0x1C], &[]);
        bytes.truncate(count.try_into().map_err(|_| count)?);
        Ok((bytes, u16::from_be_bytes([from[2], from[3]])))
    }

    pub fn receive(self, socket: u32) -> Result<Vec<u8>, i32> {
        self.receive_from(socket).map(|(bytes, _)| bytes)
    }

    /// The events returned.
    pub fn poll(self, socket: u32, wanted: u32, milliseconds: u32) -> u32 {
        let mut entry = [socket, wanted, 0xFF];
        write_block(0x180, &[12 << 14 | 2, address_mut(&mut entry)]);
        self.call(&[0x0014_0084, 1, milliseconds], &static_buffer(10, &entry));
        entry[2]
    }

    pub fn close(self, socket: u32) {
        assert_eq!(self.call(&[0x000B_0042, socket], &[]), 0);
    }
}

pub fn peer_send(peer: u32, bytes: &[u8], to: u32, port: u32) -> i32 {
    let size = bytes.len() as u32;
    control(&[
        0x0204_0102,
        peer,
        to,
        port,
        size,
        size << 4 | 0xA,
        address(bytes),
    ])[0] as i32
}

pub fn peer_receive(peer: u32) -> Result<Vec<u8>, i32> {
    let mut bytes = vec![0; 0x100];
    let buffer = address_mut(&mut bytes[..]);
    let count = control(&[0x0205_0082, peer, 0x100, 0x100 << 4 | 0xC, buffer])[0] as i32;
    bytes.truncate(count.try_into().map_err(|_| count)?);
    Ok(bytes)
}

pub fn peer_connect(port: u32) -> u32 {
    control(&[0x0202_00C0, port, 0, 0])[0]
}

pub fn peer_state(peer: u32) -> i32 {
    control(&[0x0208_0040, peer])[0] as i32
}
