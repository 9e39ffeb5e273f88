//! Printing back to the computer that sent the program, as the 3dslink protocol has it.

use core::net::SocketAddrV4;
use core::time::Duration;

use heapless::Vec;

use crate::base::shutdown;
use crate::net::blocking::{BlockingStream, RETRY_AFTER};
use crate::print::{PIECE_BYTES, Tone, print_in};
use crate::time::Instant;
use crate::wait::blocking::TIMED_OUT;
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
    /// Counts those that were queued.
    pieces: u32,
    stalled_since: Option<Instant>,
}

pub(crate) fn open() {
    let Some(sender) = env::sender() else { return };
    let sender = SocketAddrV4::new(sender, PORT);
    match connect(sender) {
        Ok(stream) => {
            // The computer takes one connection, and a file of tests shuts down after each test.
            net::service::PART.spare();
            *LINK.lock() = Some(Link {
                stream,
                unsent: Vec::new(),
                pieces: 0,
                stalled_since: None,
            });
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

impl Link {
    /// Makes one call, which does not block. It fails once the computer has taken nothing for long.
    fn send_some(&mut self) -> Result<()> {
        match self.stream.try_write(&self.unsent) {
            Ok(count) => {
                self.unsent.drain(..count);
                self.stalled_since = None;
                Ok(())
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                let since = self.stalled_since.get_or_insert_with(Instant::now);
                (since.elapsed() < PATIENCE).then_some(()).ok_or(TIMED_OUT)
            }
            Err(error) => Err(error),
        }
    }
}

/// Keeps a piece of a line for the next [`flush`], before which there may be one line end too.
pub(crate) fn queue(piece: &str) {
    if let Some(link) = &mut *LINK.lock() {
        // There is room, since each printer waits until it `is_flushed`.
        let _ = link.unsent.extend_from_slice(piece.as_bytes());
        link.pieces = link.pieces.wrapping_add(1);
    }
}

pub(crate) fn is_flushed() -> bool {
    (LINK.lock().as_ref()).is_none_or(|link| link.unsent.is_empty())
}

/// Waits, with no lock held, until what is queued now has been sent. A computer that has gone away,
/// or stopped reading, is given up.
pub(crate) fn flush() {
    let mut own_pieces = None;
    loop {
        let mut place = LINK.lock();
        let Some(link) = &mut *place else { return };
        // A later piece is queued only once ours has gone.
        if link.unsent.is_empty() || *own_pieces.get_or_insert(link.pieces) != link.pieces {
            return;
        }
        if let Err(error) = link.send_some() {
            let broken = place.take();
            drop(place);
            broken.into_iter().for_each(|link| link.stream.abandon());
            let text = format_args!("cannot print to the computer any more: {error}");
            return print_in(Tone::Warning, text);
        }
        let is_stalled = link.stalled_since.is_some();
        drop(place);
        if is_stalled {
            thread::sleep(RETRY_AFTER);
        }
    }
}

/// The last line gives the exit status. `cargo leveret` knows it by its first byte.
pub(crate) fn close(status: u8) {
    // Taken first, so that no other thread's text can follow that line.
    let link = LINK.lock().take();
    if let Some(mut link) = link {
        let line = heapless::format!(LAST_LINE_BYTES; "\x04exit status {status}\n");
        let _ = (link.unsent).extend_from_slice(line.unwrap_or_default().as_bytes());
        // A computer that has read a verdict need not stay for it.
        while link.send_some().is_ok() && !link.unsent.is_empty() {
            thread::sleep(RETRY_AFTER);
        }
    }
    if let Err(stuck) = shutdown::stop_spared() {
        print_in(Tone::Plain, format_args!("{stuck}"));
    }
}

#[cfg(all(test, not(target_os = "horizon"), not(leveret_loom)))]
#[path = "link_tests.rs"]
mod tests;
