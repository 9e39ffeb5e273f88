//! What each call of the socket service costs, with nothing of Leveret's around it.

use core::cell::UnsafeCell;

use leveret::horizon::Handle;

use super::raw_kernel::{address_of, request};
use super::raw_socket::{PIECE_BYTES, READABLE, UDP};
use super::report::{Kind, Report};
use super::samples::Samples;

const PROCESS_ID: u32 = 0x20;
const PIECE: u32 = PIECE_BYTES as u32;

/// The descriptor of a static buffer.
const fn buffer(slot: u32, bytes: u32) -> u32 {
    bytes << 14 | slot << 10 | 2
}

/// `socket` is a bound UDP socket that does not block. `own_port` is its port, if it hears itself.
pub fn measure(report: &mut Report, session: &Handle, socket: i32, own_port: Option<u16>) {
    let socket = socket.cast_unsigned();
    let [high, low] = own_port.unwrap_or(0).to_be_bytes();
    let (target, question) = ([8, 2, high, low, 127, 0, 0, 1], [socket, READABLE, 0]);
    let room = UnsafeCell::new([0_u8; PIECE_BYTES]);
    let (data, target, question) = (
        address_of(&room),
        address_of(&target),
        address_of(&question),
    );
    let slots = [buffer(0, PIECE), data, buffer(0, 0), data];
    // SAFETY: each request below only reads the three values above, and its reply lands in `room`.
    let call = |words: &[u32]| unsafe { request(session, words, &slots) };

    let open = || call(&[0x0002_00C2, 2, UDP, 0, PROCESS_ID, 0]).unwrap_or(-1);
    let close = |opened: i32| call(&[0x000B_0042, opened.cast_unsigned(), PROCESS_ID, 0]);
    let control = [0x0013_00C2, socket, 4, 4, PROCESS_ID, 0];
    let poll = [0x0014_0084, 1, 0, PROCESS_ID, 0, buffer(10, 12), question];
    let receive = [0x0008_0102, socket, PIECE, 0, 0, PROCESS_ID, 0];
    let buffers = [buffer(2, PIECE), data, buffer(1, 8), target];
    let mut send = [0x000A_0106, socket, PIECE, 0, 8, PROCESS_ID, 0, 0, 0, 0, 0];
    send[7..].copy_from_slice(&buffers);

    let mut add = |name, samples| report.call(Kind::SocketCall, name, samples);
    let last = core::cell::Cell::new(open());
    let reopen = Samples::of_each(|| close(last.get()), |_| last.set(open()));
    let _ = close(last.get());
    add("socket", reopen);
    add("close", Samples::of_each(open, close));
    add("fcntl", Samples::of(|| call(&control)));
    add("poll, for 0 ms", Samples::of(|| call(&poll)));
    add("recvfrom, empty", Samples::of(|| call(&receive)));
    if own_port.is_some() {
        let sends = Samples::of_each(|| call(&receive), |_| call(&send));
        add("sendto, 512 B", sends);
        let receives = Samples::of_each(|| call(&send), |_| call(&receive));
        add("recvfrom, 512 B", receives);
    }
}
