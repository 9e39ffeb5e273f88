//! The client's time and memory. The server runs [`aside`], while nothing of the client does.

use core::alloc::{GlobalAlloc, Layout};
use core::future::poll_fn;
use core::pin::pin;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};

use leveret::heap::Allocator;
use leveret::time::Instant;

static IS_ASIDE: AtomicBool = AtomicBool::new(false);
static TICKS_ASIDE: AtomicU32 = AtomicU32::new(0);
static USED: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

/// Runs `work` uncounted. What it allocates must be freed aside too, or never.
pub fn aside<T>(work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    IS_ASIDE.store(true, Relaxed);
    let result = work();
    IS_ASIDE.store(false, Relaxed);
    let spent = u64::from(TICKS_ASIDE.load(Relaxed)) + Instant::now().ticks() - start.ticks();
    TICKS_ASIDE.store(spent.try_into().unwrap(), Relaxed);
    result
}

/// A clock that stands still aside.
pub fn ticks() -> u64 {
    Instant::now().ticks() - u64::from(TICKS_ASIDE.load(Relaxed))
}

pub fn peak_bytes() -> usize {
    PEAK.load(Relaxed)
}

/// Also gives the ticks of the future's longest poll.
pub async fn longest_poll<F: Future>(future: F) -> (F::Output, u64) {
    let (mut future, mut longest) = (pin!(future), 0);
    let timed = poll_fn(|context| {
        let start = ticks();
        let polled = future.as_mut().poll(context);
        longest = longest.max(ticks() - start);
        polled
    });
    (timed.await, longest)
}

/// The allocator of `leveret::heap!`, with a count of the client's bytes.
struct Counting(Allocator<{ 1024 * 1024 }>);

#[global_allocator]
static HEAP: Counting = Counting(Allocator);

// SAFETY: every call is passed on unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if !IS_ASIDE.load(Relaxed) {
            PEAK.fetch_max(
                USED.fetch_add(layout.size(), Relaxed) + layout.size(),
                Relaxed,
            );
        }
        // SAFETY: as the caller promises.
        unsafe { self.0.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if !IS_ASIDE.load(Relaxed) {
            USED.fetch_sub(layout.size(), Relaxed);
        }
        // SAFETY: as the caller promises.
        unsafe { self.0.dealloc(block, layout) }
    }
}
