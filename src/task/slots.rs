//! A pool's books: its free slots, who waits for one, and its wakers.

use core::marker::PhantomData;
use core::task::{RawWaker, RawWakerVTable, Waker};
use core::{iter, ptr};

use super::header::{Header, TaskRef};
use super::layout::{PoolLayout, stride};
use super::wait_list::{Queue, WaitList};
use crate::horizon::lock::{Guard, Lock};
use crate::primitives::Ordering::{Acquire, Relaxed, Release};
use crate::primitives::{AtomicPtr, const_fn, shared_static};

shared_static! {
    /// Every pool that has been used. Stopping an executor and aborting a group search them,
    /// which spares each task a pair of links.
    static POOLS: AtomicPtr<Slots> = AtomicPtr::new(ptr::null_mut());
}

/// The part of a pool that does not depend on its type. It starts as zeros.
pub struct Slots {
    /// The first slot, once the headers are written. Wakers read it without the lock.
    first: AtomicPtr<Header>,
    next_pool: AtomicPtr<Slots>,
    pub(super) books: Lock<Books>,
}

pub(crate) struct Books {
    first_free: Option<TaskRef>,
    free: usize,
    waiters: WaitList,
    /// 0 until the pool's first use.
    capacity: usize,
    stride: usize,
}

impl Slots {
    const_fn! {
        /// The books of a pool that has not been used.
        #[allow(clippy::new_without_default)]
        pub const fn new() -> Self {
            Self {
                first: AtomicPtr::new(ptr::null_mut()),
                next_pool: AtomicPtr::new(ptr::null_mut()),
                books: Lock::new(Books {
                    first_free: None,
                    free: 0,
                    waiters: WaitList::new(),
                    capacity: 0,
                    stride: 0,
                }),
            }
        }
    }

    /// Writes the headers of a pool that is used for the first time.
    ///
    /// # Safety
    ///
    /// `arena` must be this pool's own, aligned for a header, with `capacity` slots of `stride`.
    #[cold]
    #[inline(never)]
    unsafe fn open(
        &'static self,
        books: &mut Books,
        arena: *mut Header,
        (capacity, stride): (usize, usize),
        vtable: &'static RawWakerVTable,
    ) {
        for index in (0..capacity).rev() {
            // SAFETY: the vtable's functions take any index below the capacity.
            let waker = unsafe { Waker::new(ptr::without_provenance(index), vtable) };
            // SAFETY: the slot lies in the arena, which nobody else has.
            books.first_free = Some(unsafe {
                let slot = arena.byte_add(index * stride);
                slot.write(Header::new(waker, books.first_free));
                TaskRef::from_ptr(slot)
            });
        }
        (books.free, books.capacity, books.stride) = (capacity, capacity, stride);
        self.first.store(arena, Relaxed);

        let enlist = |next_pool| {
            self.next_pool.store(next_pool, Relaxed);
            Some(ptr::from_ref(self).cast_mut())
        };
        let _ = POOLS.fetch_update(Release, Relaxed, enlist);
    }

    /// Frees a slot, or promises it to the first waiter.
    ///
    /// # Safety
    ///
    /// The slot must be of this pool, empty, in no queue, and the caller's alone.
    pub(super) unsafe fn release(&'static self, slot: TaskRef) {
        let mut books = self.books.lock();
        slot.next.set(books.first_free.replace(slot));
        books.free += 1;
        Self::choose_next(books);
    }

    /// Every slot of every pool that has been used, free ones too.
    pub(crate) fn all() -> impl Iterator<Item = (&'static Slots, TaskRef)> {
        // SAFETY: each link is null or came from a `&'static Slots`.
        let follow = |link: &AtomicPtr<Slots>| unsafe { link.load(Acquire).as_ref() };
        iter::successors(follow(&POOLS), move |pool| follow(&pool.next_pool)).flat_map(|pool| {
            let Books {
                capacity, stride, ..
            } = *pool.books.lock();
            // SAFETY: the pool is open, and the index is below its capacity.
            (0..capacity).map(move |index| (pool, unsafe { pool.slot(index, stride) }))
        })
    }

    /// # Safety
    ///
    /// The pool must be open, with this stride and a capacity above `index`.
    #[inline]
    unsafe fn slot(&self, index: usize, stride: usize) -> TaskRef {
        // SAFETY: the slot lies in the arena, and `open` wrote its header.
        unsafe { TaskRef::from_ptr(self.first.load(Relaxed).byte_add(index * stride)) }
    }
}

impl Books {
    /// Takes a slot, on the caller's turn.
    #[inline]
    pub(super) fn take(&mut self) -> TaskRef {
        let Some(slot) = self.first_free else {
            unreachable!()
        };
        self.first_free = slot.next.take();
        self.free -= 1;
        slot
    }

    pub(super) fn vacancies(&self) -> usize {
        self.free - self.waiters.promised()
    }
}

impl Queue for Slots {
    type Guard<'a> = Guard<'a, Books>;

    #[inline]
    fn enter(&self) -> Guard<'_, Books> {
        self.books.lock()
    }

    #[inline]
    fn list<'g>(books: &'g mut Guard<'_, Books>) -> &'g mut WaitList {
        &mut books.waiters
    }

    #[inline]
    fn supply(books: &Guard<'_, Books>) -> usize {
        books.free
    }
}

/// Locks the books of `P`, opening the pool on its first use.
#[inline]
pub(super) fn open_books<P: PoolLayout>() -> Guard<'static, Books> {
    let slots = P::slots();
    let mut books = slots.books.lock();
    if books.capacity == 0 {
        let (arena, size) = (P::take_arena().cast(), (P::SLOTS, const { stride::<P>() }));
        // SAFETY: `PoolLayout` promises such an arena.
        unsafe { slots.open(&mut books, arena, size, Wakers::<P>::VTABLE) };
    }
    books
}

/// The wakers of `P`. A waker's data word is its slot's index, and its vtable names the pool.
struct Wakers<P>(PhantomData<P>);

impl<P: PoolLayout> Wakers<P> {
    const VTABLE: &'static RawWakerVTable =
        &RawWakerVTable::new(Self::clone, Self::wake, Self::wake, |_| ());

    /// # Safety
    ///
    /// `index` must be the data word of one of this pool's wakers.
    #[inline]
    unsafe fn task(index: *const ()) -> TaskRef {
        // SAFETY: wakers are made only by `open`, with an index below the capacity.
        unsafe { P::slots().slot(index.addr(), const { stride::<P>() }) }
    }

    unsafe fn clone(index: *const ()) -> RawWaker {
        // A constant may have several addresses, and `will_wake` compares them.
        // SAFETY: this is the vtable of that waker.
        RawWaker::new(index, unsafe { Self::task(index) }.waker.vtable())
    }

    unsafe fn wake(index: *const ()) {
        // SAFETY: this is the vtable of that waker.
        unsafe { Self::task(index) }.wake();
    }
}
