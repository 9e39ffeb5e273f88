//! Passing what is printed to the screen and the link, one line at a time.
//!
//! Between two pieces of a line runs a `Display` of the program's, which may print, panic, or wait
//! for a thread that prints. A lock held that long could deadlock, so other threads poll for the
//! line's end, and end it themselves if it has stalled.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU32};
use core::time::Duration;

use super::{panicking, program, text_screen};
use crate::app::link;
use crate::base::primitives::shared_static;
use crate::horizon::clock::KernelTimeout;
use crate::horizon::seam::thread_key;
use crate::horizon::{notes, svc};
use crate::print::{self, Mirror, Tone};
use crate::wait::lock::{ReentrantGuard, ReentrantLock};

const POLL: KernelTimeout = KernelTimeout::from_duration(Duration::from_millis(1));
/// A line has stalled if so many polls have found no new piece.
const MOST_POLLS: u32 = 1000;

shared_static! {
    /// Guards `OPEN`, and the order of pieces. It is re-entrant, so that a panic under it is printed.
    static SENDING: ReentrantLock = ReentrantLock::new();
}

static OPEN: OpenLine = OpenLine {
    thread: AtomicU32::new(0),
    id: AtomicU32::new(0),
    pieces: AtomicU32::new(0),
    is_awaited: AtomicBool::new(false),
};

/// The line that has been passed on in part.
struct OpenLine {
    /// The key of its thread, or 0 if there is no such line.
    thread: AtomicU32,
    id: AtomicU32,
    /// Counts the pieces of all lines.
    pieces: AtomicU32,
    is_awaited: AtomicBool,
}

pub(super) fn install() {
    notes::target!(Print, send, notes::threads::ANY);
    print::set_mirror(&(send as Mirror));
}

/// Lets other threads print, if the calling one was printing.
///
/// # Safety
///
/// None of its frames may run again.
#[cfg(target_os = "horizon")]
pub(crate) unsafe fn abandon_printing() {
    // SAFETY: the caller's promise.
    unsafe { SENDING.abandon() }
}

fn send(piece: &str, tone: Tone, id: u32) {
    if panicking::silences_this_thread() {
        return;
    }
    if tone == Tone::Error {
        program::note_error();
    }
    let own_thread = thread_key().0;
    let sending = wait_for_turn(own_thread);
    let open = (OPEN.thread.swap(0, Relaxed), OPEN.id.load(Relaxed));
    if open.0 != 0 && open != (own_thread, id) {
        pass_on("\n", tone);
    }
    pass_on(piece, tone);
    OPEN.pieces.fetch_add(1, Relaxed);
    let ends_line = piece.ends_with('\n');
    if !ends_line {
        OPEN.thread.store(own_thread, Relaxed);
        OPEN.id.store(id, Relaxed);
    }
    drop(sending);
    link::flush();
    if ends_line && OPEN.is_awaited.swap(false, Relaxed) {
        // Or a loop that prints would have its next line under way at every poll.
        svc::sleep_thread(POLL);
        svc::sleep_thread(POLL);
    }
}

fn pass_on(piece: &str, tone: Tone) {
    if let Some(screen) = text_screen::get().filter(|_| tone != Tone::OffScreen) {
        notes::dispatch!(Screen);
        screen.print(piece, tone);
    }
    link::queue(piece);
}

/// Returns once the link has room, and no other thread has a line open or that line has stalled.
fn wait_for_turn(own_thread: u32) -> ReentrantGuard<'static> {
    let (mut pieces, mut polls) = (0, 0);
    loop {
        let sending = SENDING.lock();
        if !link::is_flushed() {
            OPEN.is_awaited.store(true, Relaxed);
            drop(sending);
            link::flush();
            continue;
        }
        if pieces != OPEN.pieces.load(Relaxed) {
            (pieces, polls) = (OPEN.pieces.load(Relaxed), 0);
        }
        if [0, own_thread].contains(&OPEN.thread.load(Relaxed)) || polls == MOST_POLLS {
            return sending;
        }
        OPEN.is_awaited.store(true, Relaxed);
        drop(sending);
        svc::sleep_thread(POLL);
        polls += 1;
    }
}
