//! Passing what is printed to the screen and the link, one line at a time.
//!
//! Between two pieces of a line runs a `Display` of the program's, which may print, panic, or wait
//! for a thread that prints. A lock held that long could deadlock, so other threads poll for the
//! line's end, and end it themselves if it has stalled.

use core::ptr;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32};
use core::time::Duration;

use super::Tone;
use crate::horizon::clock::KernelTimeout;
use crate::horizon::lock::{ReentrantGuard, ReentrantLock};
use crate::horizon::seam::thread_key;
use crate::horizon::{notes, svc};
use crate::primitives::shared_static;

const POLL: KernelTimeout = KernelTimeout::from_duration(Duration::from_millis(1));
/// A line has stalled if so many polls have found no new piece.
const MOST_POLLS: u32 = 1000;

/// Gets each piece too, once the life cycle has started. The last of a line ends in `\n`.
pub(crate) type Mirror = fn(&str, Tone);

static MIRROR: AtomicPtr<Mirror> = AtomicPtr::new(ptr::null_mut());

shared_static! {
    /// Guards `OPEN` and the mirror. It is re-entrant, so that a failure of the mirror can be printed.
    static SENDING: ReentrantLock = ReentrantLock::new();
}

static OPEN: OpenLine = OpenLine {
    thread: AtomicU32::new(0),
    id: AtomicU32::new(0),
    pieces: AtomicU32::new(0),
    is_awaited: AtomicBool::new(false),
};

/// The line that the mirror has got a part of.
struct OpenLine {
    /// The key of its thread, or 0 if there is no such line.
    thread: AtomicU32,
    id: AtomicU32,
    /// Counts the pieces of all lines.
    pieces: AtomicU32,
    is_awaited: AtomicBool,
}

pub(crate) fn set_mirror(mirror: &'static Mirror) {
    MIRROR.store(ptr::from_ref(mirror).cast_mut(), Relaxed);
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

pub(super) fn send(piece: &str, tone: Tone, id: u32) {
    // SAFETY: it is null or came from a `&'static Mirror`.
    let Some(mirror) = (unsafe { MIRROR.load(Relaxed).as_ref() }) else {
        return;
    };
    let own_thread = thread_key().0;
    let sending = wait_for_turn(own_thread);
    let open = (OPEN.thread.swap(0, Relaxed), OPEN.id.load(Relaxed));
    if open.0 != 0 && open != (own_thread, id) {
        mirror("\n", tone);
    }
    notes::dispatch!(Print);
    mirror(piece, tone);
    OPEN.pieces.fetch_add(1, Relaxed);
    if !piece.ends_with('\n') {
        OPEN.thread.store(own_thread, Relaxed);
        OPEN.id.store(id, Relaxed);
    } else if open.0 != 0 && OPEN.is_awaited.swap(false, Relaxed) {
        // Or a loop of long lines would have the next one open at every poll.
        drop(sending);
        svc::sleep_thread(POLL);
        svc::sleep_thread(POLL);
    }
}

/// Returns once no other thread has a line open, or that line has stalled.
fn wait_for_turn(own_thread: u32) -> ReentrantGuard<'static> {
    let (mut pieces, mut polls) = (0, 0);
    loop {
        let sending = SENDING.lock();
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
