//! A way round a false alarm of loom's.
//!
//! It leaves a store unordered against another thread's read-modify-write, so a later one may build
//! on either. No processor does that. A swap is ordered rightly, but carries on the release that it
//! replaces, which could hide a race. So only the tests that need it use swaps.

use std::cell::Cell;
use std::ops::Deref;
use std::sync::atomic::Ordering;

std::thread_local! {
    static STORES_ARE_SWAPS: Cell<bool> = const { Cell::new(false) };
}

/// For the rest of the calling test.
pub fn make_stores_swaps() {
    STORES_ARE_SWAPS.set(true);
}

pub struct AtomicU32(loom::sync::atomic::AtomicU32);

impl AtomicU32 {
    #[track_caller]
    pub fn new(value: u32) -> Self {
        Self(value.into())
    }

    #[track_caller]
    pub fn store(&self, value: u32, ordering: Ordering) {
        if STORES_ARE_SWAPS.get() {
            self.0.swap(value, ordering);
        } else {
            self.0.store(value, ordering);
        }
    }
}

impl Deref for AtomicU32 {
    type Target = loom::sync::atomic::AtomicU32;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}
