//! The pages that the heap takes from the kernel.
//!
//! They are linear memory. Its addresses have room for all that a program can get, while stacks and
//! their gaps take most of the addresses that Horizon calls the heap.

use core::alloc::Layout;
use core::mem;
use core::ptr::{self, NonNull};
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;

use super::{arena, tally};
use crate::horizon::memory::{self, PAGE_BYTES, Pages};
use crate::wait::lock::Lock;

/// What a growing heap leaves for stacks, screens, sockets, sound and the report of a crash.
const RESERVE_BYTES: usize = 4 << 20;
/// Growing takes several kernel calls, so it takes at least this much while there is that much.
const STEP_BYTES: usize = 256 << 10;

/// When the heap takes memory.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Growth {
    Once { bytes: usize },
    OnDemand,
}

/// Lies at the start of each run of pages.
struct Region {
    #[cfg_attr(not(target_os = "horizon"), expect(dead_code))]
    earlier: *mut Region,
    bytes: usize,
}

/// Changed under `GROWING`.
static LATEST: AtomicPtr<Region> = AtomicPtr::new(ptr::null_mut());
static GROWING: Lock<()> = Lock::new(());

/// Takes pages for a block of `layout` until `allocate` succeeds, or no more may be taken.
pub(super) fn grow_until<T>(
    layout: Layout,
    growth: Growth,
    allocate: impl Fn() -> Option<T>,
) -> Option<T> {
    let _growing = GROWING.lock();
    // Another thread may have grown the heap meanwhile, or may use up what this one adds.
    loop {
        if let Some(block) = allocate() {
            return Some(block);
        }
        let bytes = match growth {
            Growth::Once { bytes } => LATEST.load(Relaxed).is_null().then_some(bytes)?,
            Growth::OnDemand => step_for(layout)?,
        };
        add(Pages::linear(bytes).ok()?);
    }
}

fn step_for(layout: Layout) -> Option<usize> {
    // A page more holds the region's header and talc's own tables.
    let least = (layout.size() + layout.align()).checked_add(PAGE_BYTES)?;
    let least = least.checked_next_multiple_of(PAGE_BYTES)?;
    let most = memory::free_bytes().ok()?.checked_sub(RESERVE_BYTES)?;
    (least <= most).then(|| least.max(STEP_BYTES).min(most))
}

/// The caller holds `GROWING`.
fn add(pages: Pages) {
    let (start, bytes) = (pages.as_ptr().cast::<u8>(), pages.as_ptr().len());
    mem::forget(pages);
    #[cfg(not(target_os = "horizon"))]
    super::desktop::note_pages(start, bytes);
    tally::note_growth(bytes);

    let earlier = LATEST.load(Relaxed);
    // SAFETY: it is null or a header, which only the holder of `GROWING` uses.
    if let Some(latest) = unsafe { earlier.as_mut() }
        && let Some(end) = NonNull::new(earlier.cast::<u8>().wrapping_add(latest.bytes))
        && end.as_ptr() == start
    {
        latest.bytes += bytes;
        // SAFETY: the new pages are ours, and follow that region.
        return unsafe { arena::extend(end, bytes) };
    }
    let header = size_of::<Region>();
    // SAFETY: the pages are ours, and talc gets all but the header.
    unsafe {
        start.cast::<Region>().write(Region { earlier, bytes });
        arena::claim(start.add(header), bytes - header);
    }
    LATEST.store(start.cast(), Relaxed);
}

/// Gives all pages back, for the next program in this process.
///
/// # Safety
///
/// Nothing may use the heap ever again.
#[cfg(target_os = "horizon")]
#[inline]
pub(crate) unsafe fn free_all() {
    let mut next = LATEST.load(Relaxed);
    while !next.is_null() {
        // SAFETY: it is a header, whose pages `add` forgot. The caller vouches for the rest.
        unsafe {
            let Region { earlier, bytes } = next.read();
            drop(Pages::from_raw(next.cast(), bytes));
            next = earlier;
        }
    }
}
