//! A pool's slots: opening them on first use, their wakers, which are free, and who waits for one.

use core::iter;
use core::marker::PhantomData;
use core::ptr;
use core::task::{RawWaker, RawWakerVTable, Waker};

use super::header::{Header, TaskRef};
use super::layout::{PoolLayout, stride};
use super::spares::Spares;
use super::statistics::Occupancy;
use crate::base::primitives::Ordering::{Acquire, Relaxed, Release};
use crate::base::primitives::{AtomicPtr, Cell, const_fn, shared_static};
use crate::executor::Tenure;
use crate::horizon::probes::Wait;
use crate::horizon::seam;
use crate::wait::lock::{Guard, Lock};
use crate::wait::queue::{Queue, WaitList, Waiter};

/// In place of an empty stack while somebody may be waiting, so that a slot comes back under the
/// lock. Set and cleared under that lock.
const AWAITED: *mut Header = ptr::without_provenance_mut(1);

/// The part of a pool that does not depend on its type. It starts as zeros.
pub struct Slots {
    state: Lock<PoolState>,
    /// Null, `AWAITED`, or the slot that came back last.
    returned: AtomicPtr<Header>,
    pub(super) spares: Spares,
    pub(super) listing: Listing,
    pub(crate) occupancy: Occupancy,
}

pub(crate) struct PoolState {
    /// Empty while anybody waits.
    free: Stack,
    /// One for each waiter that has been granted a slot, and has yet to collect it.
    granted: Stack,
    waiters: WaitList,
}

/// Free slots, linked through their headers.
struct Stack(Option<TaskRef>);

impl Stack {
    /// # Safety
    ///
    /// `top` must have been taken out of `returned`.
    #[inline]
    unsafe fn from_returned(top: *mut Header) -> Self {
        // SAFETY: anything but the two marks is a slot.
        Self((top > AWAITED).then(|| unsafe { TaskRef::from_ptr(top) }))
    }

    fn push(&mut self, slot: TaskRef) {
        slot.next.set(self.0.replace(slot));
    }

    #[inline]
    fn pop(&mut self) -> Option<TaskRef> {
        let slot = self.0?;
        self.0 = slot.next.get();
        Some(slot)
    }

    fn len(&self) -> usize {
        iter::successors(self.0, |slot| slot.next.get()).count()
    }
}

impl Slots {
    const_fn! {
        /// The state of a pool that has not been used.
        #[allow(clippy::new_without_default)]
        pub const fn new() -> Self {
            Self {
                state: Lock::new(PoolState {
                    free: Stack(None),
                    granted: Stack(None),
                    waiters: WaitList::new(),
                }),
                returned: AtomicPtr::new(ptr::null_mut()),
                spares: Spares::new(),
                listing: Listing::new(),
                occupancy: Occupancy::new(),
            }
        }
    }

    /// While this is held, no slot passes to a new task.
    #[inline]
    pub(super) fn lock(&self) -> Guard<'_, PoolState> {
        self.state.lock()
    }

    /// Takes a free slot. `arena` must be this pool's, and is called on its first use.
    #[inline]
    pub(super) fn try_take(&'static self, arena: fn() -> Arena) -> Option<TaskRef> {
        let mut state = self.lock();
        let slot = match state.free.pop() {
            Some(slot) => slot,
            None => self.restock(&mut state, arena)?,
        };
        self.occupancy.taken();
        Some(slot)
    }

    /// Takes one of the slots that `executor` keeps, if it owns this pool.
    #[inline(always)]
    pub(super) fn take_spare(&self, executor: Tenure) -> Option<TaskRef> {
        let slot = self.spares.of(executor)?.pop();
        slot.inspect(|_| self.occupancy.taken())
    }

    /// Takes a slot that was granted to a future that is left unpolled.
    #[cold]
    #[inline(never)]
    pub(super) fn take_neglected(&'static self, arena: fn() -> Arena) -> Option<TaskRef> {
        self.reclaim().then(|| self.try_take(arena))?
    }

    /// Refills the empty stack of free slots, and takes one.
    #[cold]
    #[inline(never)]
    fn restock(&'static self, state: &mut PoolState, arena: fn() -> Arena) -> Option<TaskRef> {
        if !self.listing.is_open() {
            state.free = Stack(open(self, arena()));
        } else if !state.waiters.has_waiters() {
            state.free = self.take_returned(ptr::null_mut());
        }
        state.free.pop()
    }

    /// Only under the lock.
    #[inline]
    fn take_returned(&self, mark: *mut Header) -> Stack {
        // SAFETY: it is taken out of `returned`.
        unsafe { Stack::from_returned(self.returned.swap(mark, Acquire)) }
    }

    /// Waits for a slot of a pool that is open.
    pub(super) async fn wait(&self) -> TaskRef {
        let has_one = |state: &mut Guard<'_, PoolState>| {
            if state.free.0.is_none() {
                state.free = self.take_returned(AWAITED);
            }
            state.free.0.is_some()
        };
        let set_aside = |state: &mut Guard<'_, PoolState>| {
            if let Some(slot) = state.free.pop() {
                self.occupancy.taken();
                state.granted.push(slot);
            }
        };
        Waiter::new(self)
            .drive(|waiter, context| waiter.poll_grant(context.waker(), has_one, set_aside))
            .await;
        self.collect_granted()
    }

    fn collect_granted(&self) -> TaskRef {
        let Some(slot) = self.lock().granted.pop() else {
            unreachable!()
        };
        slot
    }

    /// Frees a slot, or grants it to the first waiter.
    ///
    /// # Safety
    ///
    /// The slot must be of this pool, empty, in no queue, and the caller's alone.
    #[inline]
    pub(super) unsafe fn release(&self, slot: TaskRef) {
        self.occupancy.freed();
        if !self.try_return(slot) {
            self.release_slowly(slot);
        }
    }

    /// As [`release`](Self::release), but `executor` keeps the slot if it owns this pool.
    #[inline(always)]
    pub(super) unsafe fn release_on(&self, executor: Tenure, slot: TaskRef) {
        if let Some(spares) = self.spares.of(executor) {
            self.occupancy.freed();
            return spares.push(slot);
        }
        core::hint::cold_path();
        // SAFETY: the caller's promise.
        unsafe { self.release(slot) };
    }

    /// Makes a local pool that of `executor`, unless it is another's. Says whether it is now.
    pub(super) fn claim(&self, executor: Tenure) -> bool {
        let is_owner = self.spares.claim(executor);
        if is_owner && self.lock().waiters.is_empty() {
            self.spares.begin_keeping(executor);
        }
        is_owner
    }

    /// Lets another executor have the pool, if it is that of `executor`.
    pub(crate) fn disown(&self, executor: Tenure) {
        self.spares
            .give_up(executor, |slot| self.release_slowly(slot));
    }

    /// Fails if somebody may be waiting, or if another thread got in between.
    #[inline]
    fn try_return(&self, slot: TaskRef) -> bool {
        let top = self.returned.load(Relaxed);
        if top == AWAITED {
            return false;
        }
        // SAFETY: anything else but null is a slot.
        slot.next.set(unsafe { TaskRef::from_nullable(top) });
        let pushed = self
            .returned
            .compare_exchange(top, slot.as_ptr(), Release, Relaxed);
        pushed.is_ok()
    }

    #[cold]
    #[inline(never)]
    fn release_slowly(&self, slot: TaskRef) {
        let mut state = self.lock();
        let Some(offer) = state.waiters.grant(None) else {
            state.free.push(slot);
            // It fails if there is no mark to clear.
            let _ = self
                .returned
                .compare_exchange(AWAITED, ptr::null_mut(), Relaxed, Relaxed);
            return;
        };
        state.granted.push(slot);
        self.occupancy.taken();
        drop(state);
        offer.wake();
    }

    /// How many slots are free. `None` if the pool has not been used.
    pub(super) fn vacancies(&self) -> Option<usize> {
        let state = self.lock();
        // SAFETY: with the lock held, the stack only grows, so the slots that it has now stay.
        let returned = unsafe { Stack::from_returned(self.returned.load(Acquire)) };
        self.listing
            .is_open()
            .then(|| state.free.len() + returned.len())
    }
}

impl Queue for Slots {
    const WAIT: Wait = Wait::PoolSlot;
    type Guard<'a> = Guard<'a, PoolState>;

    #[inline]
    fn enter(&self) -> Guard<'_, PoolState> {
        self.lock()
    }

    #[inline]
    fn list<'g>(state: &'g mut Guard<'_, PoolState>) -> &'g mut WaitList {
        &mut state.waiters
    }

    fn take_back(&self) {
        // SAFETY: the slot was set aside for a waiter that is gone, and was never filled.
        unsafe { self.release(self.collect_granted()) };
    }
}

shared_static! {
    static POOLS: AtomicPtr<Slots> = AtomicPtr::new(ptr::null_mut());
}

/// What a pool's type says of it.
pub(crate) struct Shape {
    pub(crate) name: &'static str,
    pub(crate) capacity: usize,
    pub(crate) stride: usize,
    pub(super) vtable: RawWakerVTable,
}

/// The memory of a pool that has not been opened.
pub(super) struct Arena {
    memory: *mut Header,
    shape: &'static Shape,
}

impl Arena {
    /// # Safety
    ///
    /// `memory` must be static, unused, aligned for a header, and of that `shape`, whose vtable
    /// must take any index below the capacity once this arena has been opened.
    pub(super) unsafe fn new(memory: *mut Header, shape: &'static Shape) -> Self {
        Self { memory, shape }
    }
}

/// Where a pool's slots lie. It is written once, under the pool's lock.
pub(super) struct Listing {
    /// Wakers read it without the lock.
    first: AtomicPtr<Header>,
    shape: Cell<Option<&'static Shape>>,
    next_pool: AtomicPtr<Slots>,
}

// SAFETY: `shape` is written before the pool is listed, and read only through that list.
unsafe impl Sync for Listing {}

impl Listing {
    const_fn! {
        pub(super) const fn new() -> Self {
            Self {
                first: AtomicPtr::new(ptr::null_mut()),
                shape: Cell::new(None),
                next_pool: AtomicPtr::new(ptr::null_mut()),
            }
        }
    }

    /// Only under the pool's lock.
    pub(super) fn is_open(&self) -> bool {
        !self.first.load(Relaxed).is_null()
    }

    /// # Safety
    ///
    /// The pool must be open, with this stride and a capacity above `index`.
    #[inline]
    pub(super) unsafe fn slot(&self, index: usize, stride: usize) -> TaskRef {
        // SAFETY: the slot lies in the arena, and `open` wrote its header.
        unsafe { TaskRef::from_ptr(self.first.load(Relaxed).byte_add(index * stride)) }
    }
}

/// Writes the headers of `pool`, lists it, and gives its slots, linked from the first.
///
/// Only under the pool's lock, and with its own arena.
pub(super) fn open(pool: &'static Slots, Arena { memory, shape }: Arena) -> Option<TaskRef> {
    let mut first = None;
    for index in (0..shape.capacity).rev() {
        // SAFETY: the vtable's functions take any index below the capacity.
        let waker = unsafe { Waker::new(ptr::without_provenance(index), &shape.vtable) };
        // SAFETY: the slot lies in the arena, which nobody else has.
        first = Some(unsafe {
            let slot = memory.byte_add(index * shape.stride);
            slot.write(Header::new(waker, first));
            TaskRef::from_ptr(slot)
        });
    }
    seam::pool_opened(shape.name, memory.addr(), shape.stride, shape.capacity);
    pool.listing.shape.set(Some(shape));
    pool.listing.first.store(memory, Relaxed);

    let enlist = |next_pool| {
        pool.listing.next_pool.store(next_pool, Relaxed);
        Some(ptr::from_ref(pool).cast_mut())
    };
    let _ = POOLS.fetch_update(Release, Relaxed, enlist);
    first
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
            let shape = slots.listing.shape.get()?;
            Some(Self { slots, shape })
        };
        iter::successors(follow(&POOLS), move |pool| {
            follow(&pool.slots.listing.next_pool)
        })
    }

    /// Every slot, free ones too.
    pub(crate) fn tasks(self) -> impl Iterator<Item = TaskRef> {
        // SAFETY: the pool is open, and the index is below its capacity.
        let slot = move |index| unsafe { self.slots.listing.slot(index, self.shape.stride) };
        (0..self.shape.capacity).map(slot)
    }

    /// The slot that `waker` wakes, if it is a Leveret task's.
    #[cfg(feature = "embassy-time")]
    pub(crate) fn task_of(waker: &Waker) -> Option<TaskRef> {
        let pool = Self::all().find(|pool| ptr::eq(waker.vtable(), &pool.shape.vtable))?;
        let index = waker.data().addr();
        // SAFETY: the pool is open, and made that waker with an index below its capacity.
        Some(unsafe { pool.slots.listing.slot(index, pool.shape.stride) })
    }

    pub(super) fn holds(self, task: TaskRef) -> bool {
        ptr::eq(task.waker.vtable(), &self.shape.vtable)
    }
}

/// The memory and shape of `P`. It can be taken once.
pub(super) fn arena<P: PoolLayout>() -> Arena {
    // SAFETY: `PoolLayout` promises such memory, and the vtable is that of `P`.
    unsafe { Arena::new(P::take_arena().cast(), Wakers::<P>::SHAPE) }
}

/// A waker's data word is its slot's index, and its vtable names the pool.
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
