//! Blocking sockets with nothing of Leveret's in the way: each call fills the command buffer itself.

use core::arch::asm;
use core::net::SocketAddrV4;

use leveret::Result;
use leveret::horizon::{Handle, RawHandle};
use leveret::ipc::Client;

const PROCESS_ID: u32 = 0x20;
const MAPPED_FROM: usize = 0x2000;

/// Leveret must have started the service. Its shutdown closes these sockets too.
pub struct Session(Handle);

#[derive(Clone, Copy)]
pub struct Socket(RawHandle, u32);

fn descriptor(slot: u32, bytes: usize) -> u32 {
    (bytes as u32) << 14 | slot << 10 | 2
}

fn address(bytes: &[u8]) -> u32 {
    bytes.as_ptr().expose_provenance() as u32
}

fn receive_slot(bytes: &mut [u8]) -> [u32; 2] {
    [
        descriptor(0, bytes.len()),
        bytes.as_mut_ptr().expose_provenance() as u32,
    ]
}

/// Gives the return value, which must not be an error.
///
/// # Safety
///
/// The request and the slots must name only memory that the service may use as they say.
#[inline(always)]
unsafe fn call(session: RawHandle, request: &[u32], slots: &[[u32; 2]]) -> u32 {
    // SAFETY: the command buffer and the slots lie in this thread's block.
    let (sent, [result, returned]) = unsafe {
        let (block, sent): (*mut u32, u32);
        asm!("mrc p15, 0, {}, c13, c0, 3", out(reg) block, options(nomem, nostack));
        let (words, slots) = (block.byte_add(0x80), slots.as_flattened());
        words.copy_from_nonoverlapping(request.as_ptr(), request.len());
        (block.byte_add(0x180)).copy_from_nonoverlapping(slots.as_ptr(), slots.len());
        asm!(
            "svc 0x32",
            inout("r0") session.0 => sent,
            out("r1") _, out("r2") _, out("r3") _, out("r12") _,
        );
        (sent, words.add(1).cast::<[u32; 2]>().read())
    };
    assert!(sent == 0 && result == 0 && returned.cast_signed() >= 0);
    returned
}

impl Session {
    pub fn open() -> Result<Self> {
        // SAFETY: the calls below lend the service only what they borrow.
        Ok(Self(unsafe { Client::connect("soc:U") }?.into()))
    }

    /// A new socket, which has been given `place` by the command with this `header`.
    fn socket_at(&self, header: u32, place: SocketAddrV4) -> Socket {
        let ([high, low], [a, b, c, d]) = (place.port().to_be_bytes(), place.ip().octets());
        let (session, place) = (self.0.as_raw(), [8, 2, high, low, a, b, c, d]);
        // SAFETY: it names no memory.
        let socket = unsafe { call(session, &[0x0002_00C2, 2, 1, 0, PROCESS_ID, 0], &[]) };
        let request = [
            header,
            socket,
            8,
            PROCESS_ID,
            0,
            descriptor(0, 8),
            address(&place),
        ];
        // SAFETY: the address is only read.
        unsafe { call(session, &request, &[]) };
        Socket(session, socket)
    }

    pub fn connect(&self, peer: SocketAddrV4) -> Socket {
        self.socket_at(0x0006_0084, peer)
    }

    pub fn listen(&self, place: SocketAddrV4) -> Socket {
        let socket = self.socket_at(0x0005_0084, place);
        // SAFETY: it names no memory.
        unsafe { call(socket.0, &[0x0003_0082, socket.1, 20, PROCESS_ID, 0], &[]) };
        socket
    }
}

impl Socket {
    pub fn accept(self) -> Self {
        let (request, mut peer) = ([0x0004_0082, self.1, 0x1C, PROCESS_ID, 0], [0; 0x1C]);
        // SAFETY: the slot is ours to write.
        Self(self.0, unsafe {
            call(self.0, &request, &[receive_slot(&mut peer)])
        })
    }

    pub fn close(self) {
        // SAFETY: it names no memory.
        unsafe { call(self.0, &[0x000B_0042, self.1, PROCESS_ID, 0], &[]) };
    }

    pub fn read(self, buffer: &mut [u8]) -> usize {
        let (bytes, nothing) = (buffer.len() as u32, receive_slot(&mut buffer[..0]));
        let slot @ [_, start] = receive_slot(buffer);
        let count = if buffer.len() < MAPPED_FROM {
            let request = [0x0008_0102, self.1, bytes, 0, 0, PROCESS_ID, 0];
            // SAFETY: the buffer is ours to write.
            unsafe { call(self.0, &request, &[slot, nothing]) }
        } else {
            let mapped = bytes << 4 | 0xC;
            let request = [
                0x0007_0104,
                self.1,
                bytes,
                0,
                0,
                PROCESS_ID,
                0,
                mapped,
                start,
            ];
            // SAFETY: as above.
            unsafe { call(self.0, &request, &[nothing]) }
        };
        count as usize
    }

    pub fn write(self, data: &[u8]) -> usize {
        let (bytes, start, nothing) = (data.len() as u32, address(data), descriptor(1, 0));
        let (header, first, second) = match data.len() {
            ..MAPPED_FROM => (0x000A_0106, descriptor(2, data.len()), nothing),
            _ => (0x0009_0106, nothing, bytes << 4 | 0xA),
        };
        let request = [
            header, self.1, bytes, 0, 0, PROCESS_ID, 0, first, start, second, start,
        ];
        // SAFETY: the data is only read.
        unsafe { call(self.0, &request, &[]) as usize }
    }
}
