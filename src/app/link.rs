//! Printing back to the computer that sent the program, as the 3dslink protocol has it.

use core::net::SocketAddrV4;
use core::time::Duration;

use heapless::Vec;

use crate::base::shutdown;
use crate::net::blocking::{BlockingStream, retry};
use crate::print::{PIECE_BYTES, Tone, print_in};
use crate::time::Instant;
use crate::wait::lock::Lock;
use crate::{ErrorKind, Result, env, net, thread};

const PORT: u16 = 17_491;
/// For Wi-Fi, and for each line.
const PATIENCE: Duration = Duration::from_secs(5);
/// A firewall may never answer. This leaves time for TCP to ask a second time.
const TIME_TO_ANSWER: Duration = Duration::from_millis(1200);

const LAST_LINE_BYTES: usize = 20;

static LINK: Lock<Option<Link>> = Lock::new(None);

struct Link {
    stream: BlockingStream,
    /// A piece, a line end before and after it, and the last line.
    unsent: Vec<u8, { PIECE_BYTES + 2 + LAST_LINE_BYTES }>,
}

pub(crate) fn open() {
    let Some(sender) = env::sender() else { return };
    let sender = SocketAddrV4::new(sender, PORT);
    match connect(sender) {
        Ok(stream) => {
            // The computer takes one connection, and a file of tests shuts down after each test.
            net::service::PART.spare();
            let unsent = Vec::new();
            *LINK.lock() = Some(Link { stream, unsent });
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

/// Keeps a piece of a line for the next [`flush`], before which there may be one line end too.
pub(crate) fn queue(piece: &str) {
    if let Some(link) = &mut *LINK.lock() {
        // There is room, since each printer waits until it `is_flushed`.
        let _ = link.unsent.extend_from_slice(piece.as_bytes());
    }
}

pub(crate) fn is_flushed() -> bool {
    (LINK.lock().as_ref()).is_none_or(|link| link.unsent.is_empty())
}

/// A computer that has gone away, or stopped reading, is given up.
pub(crate) fn flush() {
    if let Err(error) = send_unsent()
        && let Some(broken) = { LINK.lock().take() }
    {
        broken.stream.abandon();
        print_in(
            Tone::Warning,
            format_args!("cannot print to the computer any more: {error}"),
        );
    }
}

/// It holds the lock for one call at a time, and none of them blocks.
fn send_unsent() -> Result<()> {
    let send_some = || match &mut *LINK.lock() {
        Some(link) if !link.unsent.is_empty() => {
            let count = link.stream.try_write(&link.unsent)?;
            link.unsent.drain(..count);
            Ok(link.unsent.is_empty())
        }
        _ => Ok(true),
    };
    while !retry(PATIENCE, send_some)? {}
    Ok(())
}

/// The last line gives the exit status. `cargo leveret` knows it by its first byte.
pub(crate) fn close(status: u8) {
    if LINK.lock().is_some() {
        queue(
            &heapless::format!(LAST_LINE_BYTES; "\x04exit status {status}\n").unwrap_or_default(),
        );
        // A computer that has read a verdict need not stay for it.
        let _ = send_unsent();
        let link = LINK.lock().take();
        drop(link);
    }
    if let Err(stuck) = shutdown::stop_spared() {
        print_in(Tone::Plain, format_args!("{stuck}"));
    }
}

#[cfg(all(test, not(target_os = "horizon"), not(leveret_loom)))]
#[path = "link_tests.rs"]
mod tests;
