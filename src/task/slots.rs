//! A pool's books: its free slots, who waits for one, and its wakers.

use core::marker::PhantomData;
use core::task::{RawWaker, RawWakerVTable, Waker};
use core::{iter, ptr};

use super::header::{Header, TaskRef};
use super::layout::{PoolLayout, stride};
use super::wait_list::{Queue, WaitList};
use crate::horizon::lock::{Guard, Lock};
use crate::primitives::Ordering::{Acquire, Relaxed, Release};
use crate::primitives::{AtomicPtr, Cell, const_fn, shared_static};

shared_static! {
    /// Every pool that has been used. Stopping an executor and aborting a group search them,
    /// which spares each task a pair of links.
    static POOLS: AtomicPtr<Slots> = AtomicPtr::new(ptr::null_mut());
}

/// The part of a pool that does not depend on its type. It starts as zeros.
pub struct Slots {
    /// The first slot, once the headers are written. Wakers read it without the lock.
    first: AtomicPtr<Header>,
    /// Set with `first`.
    shape: Cell<Option<&'static Shape>>,
    next_pool: AtomicPtr<Slots>,
    pub(super) books: Lock<Books>,
}

// SAFETY: `shape` is written once, before the pool is listed, and read only through that list.
unsafe impl Sync for Slots {}

/// What a pool's type says of it.
pub(crate) struct Shape {
    pub(crate) name: &'static str,
    pub(crate) capacity: usize,
    pub(crate) stride: usize,
    vtable: RawWakerVTable,
}

pub(crate) struct Books {
    first_free: Option<TaskRef>,
    free: usize,
    waiters: WaitList,
    #[cfg(feature = "diagnostics")]
    fewest_free: usize,
}

impl Slots {
    const_fn! {
        /// The books of a pool that has not been used.
        #[allow(clippy::new_without_default)]
        pub const fn new() -> Self {
            Self {
                first: AtomicPtr::new(ptr::null_mut()),
                shape: Cell::new(None),
                next_pool: AtomicPtr::new(ptr::null_mut()),
                books: Lock::new(Books {
                    first_free: None,
                    free: 0,
                    waiters: WaitList::new(),
                    #[cfg(feature = "diagnostics")]
                    fewest_free: 0,
                }),
            }
        }
    }

    /// Writes the headers of a pool that is used for the first time.
    ///
    /// # Safety
    ///
    /// `arena` must be this pool's own, aligned for a header, and of that `shape`.
    #[cold]
    #[inline(never)]
    unsafe fn open(&'static self, books: &mut Books, arena: *mut Header, shape: &'static Shape) {
        for index in (0..shape.capacity).rev() {
            // SAFETY: the vtable's functions take any index below the capacity.
            let waker = unsafe { Waker::new(ptr::without_provenance(index), &shape.vtable) };
            // SAFETY: the slot lies in the arena, which nobody else has.
            books.first_free = Some(unsafe {
                let slot = arena.byte_add(index * shape.stride);
                slot.write(Header::new(waker, books.first_free));
                TaskRef::from_ptr(slot)
            });
        }
        books.free = shape.capacity;
        #[cfg(feature = "diagnostics")]
        {
            books.fewest_free = shape.capacity;
        }
        self.shape.set(Some(shape));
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

    /// # Safety
    ///
    /// The pool must be open, with this stride and a capacity above `index`.
    #[inline]
    unsafe fn slot(&self, index: usize, stride: usize) -> TaskRef {
        // SAFETY: the slot lies in the arena, and `open` wrote its header.
        unsafe { TaskRef::from_ptr(self.first.load(Relaxed).byte_add(index * stride)) }
    }
}

/// A pool that has been used.
#[derive(Clone, Copy)]
pub(crate) struct OpenPool {
    pub(crate) slots: &'static Slots,
    pub(crate) shape: &'static Shape,
}

impl OpenPool {
    /// It takes no lock, so a panic report can use it.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        let follow = |link: &AtomicPtr<Slots>| {
            // SAFETY: each link is null or came from a `&'static Slots`.
            let slots = unsafe { link.load(Acquire).as_ref() }?;
            let shape = slots.shape.get()?;
            Some(Self { slots, shape })
        };
        iter::successors(follow(&POOLS), move |pool| follow(&pool.slots.next_pool))
    }

    /// Every slot, free ones too.
    pub(crate) fn tasks(self) -> impl Iterator<Item = TaskRef> {
        // SAFETY: the pool is open, and the index is below its capacity.
        let slot = move |index| unsafe { self.slots.slot(index, self.shape.stride) };
        (0..self.shape.capacity).map(slot)
    }

    pub(super) fn holds(self, task: TaskRef) -> bool {
        ptr::eq(task.waker.vtable(), &self.shape.vtable)
    }

    /// How many slots are taken, and the most that ever were.
    #[cfg(feature = "diagnostics")]
    pub(crate) fn usage(self) -> (usize, usize) {
        let (books, capacity) = (self.slots.books.lock(), self.shape.capacity);
        (capacity - books.free, capacity - books.fewest_free)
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
        #[cfg(feature = "diagnostics")]
        {
            self.fewest_free = self.fewest_free.min(self.free);
        }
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
    if slots.first.load(Relaxed).is_null() {
        // SAFETY: `PoolLayout` promises such an arena.
        unsafe { slots.open(&mut books, P::take_arena().cast(), Wakers::<P>::SHAPE) };
    }
    books
}

/// The wakers of `P`. A waker's data word is its slot's index, and its vtable names the pool.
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
