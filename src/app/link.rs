//! Printing back to the computer that sent the program, as the 3dslink protocol has it.

use core::net::SocketAddrV4;
use core::time::Duration;

use crate::horizon::lock::Lock;
use crate::horizon::teardown::{self, Stage};
use crate::net::blocking::BlockingStream;
use crate::primitives::shared_static;
use crate::rt::env;
use crate::rt::print::{Tone, print_in};
use crate::time::Instant;
use crate::{ErrorKind, Result, thread};

const PORT: u16 = 17_491;
/// For Wi-Fi, and for each line.
const PATIENCE: Duration = Duration::from_secs(5);
/// A firewall may never answer. This leaves time for TCP to ask a second time.
const TIME_TO_ANSWER: Duration = Duration::from_millis(1200);

shared_static! {
    static LINK: Lock<Option<BlockingStream>> = Lock::new(None);
}

pub(super) fn open() {
    let Some(sender) = env::sender() else { return };
    let sender = SocketAddrV4::new(sender, PORT);
    match connect(sender) {
        Ok(stream) => {
            // The computer takes one connection, and a file of tests shuts down after each test.
            teardown::spare(Stage::Network);
            *LINK.lock() = Some(stream);
        }
        Err(error) => print_in(
            Tone::Warning,
            format_args!("cannot print to {sender}: {error}"),
        ),
    }
}

fn connect(sender: SocketAddrV4) -> Result<BlockingStream> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match BlockingStream::connect(sender, TIME_TO_ANSWER) {
            Err(error) if error.kind() == ErrorKind::NetworkDown && Instant::now() < deadline => {
                thread::sleep(Duration::from_millis(100));
            }
            outcome => return outcome,
        }
    }
}

/// A computer that has gone away, or stopped reading, is given up.
pub(super) fn send(piece: &str) {
    let mut link = LINK.lock();
    let Some(stream) = &*link else { return };
    if let Err(error) = stream.write_all(piece.as_bytes(), PATIENCE) {
        let broken = link.take();
        drop(link);
        broken.into_iter().for_each(BlockingStream::abandon);
        print_in(
            Tone::Warning,
            format_args!("cannot print to the computer any more: {error}"),
        );
    }
}

/// The last line gives the exit status. `cargo leveret` knows it by its first byte.
pub(super) fn close(status: u8) {
    let stream = LINK.lock().take();
    if let Some(stream) = stream {
        let last_line = heapless::format!(20; "\x04exit status {status}\n").unwrap_or_default();
        // A computer that has read a verdict need not stay for it.
        let _ = stream.write_all(last_line.as_bytes(), PATIENCE);
    }
    if let Err(stuck) = teardown::stop_spared() {
        crate::println!("{stuck}");
    }
}

#[cfg(all(test, not(target_os = "horizon"), not(leveret_loom)))]
#[path = "link_tests.rs"]
mod tests;
