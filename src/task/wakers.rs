//! A pool's wakers. A waker's data word is its slot's index, and its vtable names the pool.

use core::marker::PhantomData;
use core::task::{RawWaker, RawWakerVTable};

use super::header::TaskRef;
use super::layout::{PoolLayout, stride};
use super::registry::{Arena, Shape};

/// The memory and shape of `P`. It can be taken once.
pub(super) fn arena<P: PoolLayout>() -> Arena {
    // SAFETY: `PoolLayout` promises such memory, and the vtable is that of `P`.
    unsafe { Arena::new(P::take_arena().cast(), Wakers::<P>::SHAPE) }
}

struct Wakers<P>(PhantomData<P>);

impl<P: PoolLayout> Wakers<P> {
    const SHAPE: &'static Shape = &Shape {
        name: P::NAME,
        capacity: P::SLOTS,
        stride: stride::<P>(),
        vtable: RawWakerVTable::new(Self::clone, Self::wake, Self::wake, |_| ()),
    };

    /// # Safety
    ///
    /// `index` must be the data word of one of this pool's wakers.
    #[inline]
    unsafe fn task(index: *const ()) -> TaskRef {
        // SAFETY: wakers are made only when the pool opens, with an index below the capacity.
        unsafe {
            P::slots()
                .listing
                .slot(index.addr(), const { stride::<P>() })
        }
    }

    unsafe fn clone(index: *const ()) -> RawWaker {
        // A constant may have several addresses, and `will_wake` compares them.
        // SAFETY: the pool has made a waker, so it is open, and it has a first slot.
        let first = unsafe { P::slots().listing.slot(0, 0) };
        RawWaker::new(index, first.waker.vtable())
    }

    unsafe fn wake(index: *const ()) {
        // SAFETY: this is the vtable of that waker.
        unsafe { Self::task(index) }.wake();
    }
}
