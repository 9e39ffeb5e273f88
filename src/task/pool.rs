//! Spawning: the pool as users see it, and the reservation of one empty slot.

use core::marker::PhantomData;
use core::{fmt, mem};

use super::header::TaskRef;
use super::layout::assert_fits;
use super::life::{self, emplace};
use super::slots::arena;
use super::{Group, JoinHandle, PoolLayout};
use crate::executor::{Local, STOPPED, SendSpawner, Spawner};
use crate::horizon::notes;
use crate::horizon::probes::probe;
use crate::{Error, ErrorKind, Rejected, Result};

/// A fixed number of slots for tasks. [`task_pool!`](crate::task_pool) declares one.
///
/// Any executors may share a pool. It has no size of its own, and can be passed by value.
pub struct Pool<P>(PhantomData<fn() -> P>);

/// The value of a pool's `static`.
pub const fn pool<P>() -> Pool<P> {
    Pool(PhantomData)
}

impl<P: PoolLayout> Pool<P> {
    /// Calls `make`, and runs its future as a task on this thread's executor.
    ///
    /// The task is first polled after those that are ready now. Neither the future nor its
    /// result need be `Send`. An optimised build constructs the future in its slot, so it may be
    /// larger than the stack.
    ///
    /// # Errors
    ///
    /// `make` comes back uncalled if the pool is [`Full`](ErrorKind::Full), or the executor is
    /// [`Closed`](ErrorKind::Closed).
    #[inline]
    pub fn spawn<C, F>(
        self,
        spawner: Spawner,
        make: C,
    ) -> Result<JoinHandle<F::Output>, Rejected<C>>
    where
        C: FnOnce() -> F,
        F: Future + 'static,
    {
        if spawner.executor().is_none() {
            return Err(Rejected::new(STOPPED, make));
        }
        match self.try_reserve() {
            Ok(slot) => Ok(slot.spawn(spawner, make)),
            Err(error) => Err(Rejected::new(error, make)),
        }
    }

    /// As [`spawn`](Self::spawn), but from any thread: the executor's thread calls `make`.
    ///
    /// So the closure and the result must be `Send`, but the future need not be. The closure
    /// waits in the slot, and must fit there.
    pub fn spawn_on<C, F>(
        self,
        spawner: SendSpawner,
        make: C,
    ) -> Result<JoinHandle<F::Output>, Rejected<C>>
    where
        C: FnOnce() -> F + Send + 'static,
        F: Future<Output: Send> + 'static,
    {
        match self.try_reserve() {
            Ok(slot) => slot.spawn_on(spawner, make),
            Err(error) => Err(Rejected::new(error, make)),
        }
    }

    /// Waits for a free slot, and keeps it for the caller. Callers are served in order.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses its place in line. A slot already granted goes to the next.
    pub async fn reserve(self) -> Reservation<P> {
        crate::wait::budget::spend().await;
        let slot = match P::slots().try_take(arena::<P>) {
            Some(slot) => slot,
            None => P::slots().wait().await,
        };
        // SAFETY: the slot was just taken from this pool.
        unsafe { Reservation::new(slot) }
    }

    /// Keeps a free slot for the caller.
    ///
    /// # Errors
    ///
    /// [`Full`](ErrorKind::Full) if every slot is taken.
    #[inline]
    pub fn try_reserve(self) -> Result<Reservation<P>> {
        let slot = P::slots().try_take(arena::<P>);
        let Some(slot) = slot.or_else(|| P::slots().take_neglected(arena::<P>)) else {
            return Err(Error::new(ErrorKind::Full, P::FULL_MESSAGE));
        };
        // SAFETY: the slot was just taken from this pool.
        Ok(unsafe { Reservation::new(slot) })
    }

    /// How many slots the pool has.
    pub const fn capacity(self) -> usize {
        P::SLOTS
    }

    /// How many slots are free. It counts them one by one.
    pub fn available(self) -> usize {
        P::slots().vacancies().unwrap_or(P::SLOTS)
    }
}

impl<P> Clone for Pool<P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P> Copy for Pool<P> {}

impl<P: PoolLayout> fmt::Debug for Pool<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: [{} bytes; {}]", P::NAME, P::BYTES, P::SLOTS)
    }
}

/// An empty slot that is kept for its holder. Dropping it frees the slot.
#[must_use = "dropping a reservation frees its slot"]
pub struct Reservation<P: PoolLayout> {
    slot: TaskRef,
    pool: PhantomData<fn() -> P>,
}

impl<P: PoolLayout> Reservation<P> {
    /// # Safety
    ///
    /// `slot` must have just been taken from the free list of `P`.
    pub(super) unsafe fn new(slot: TaskRef) -> Self {
        Self {
            slot,
            pool: PhantomData,
        }
    }

    /// As [`Pool::spawn`](super::Pool::spawn), in this slot.
    ///
    /// If the executor has stopped, the task is aborted at once, as its other tasks were.
    #[inline]
    pub fn spawn<F>(self, spawner: Spawner, make: impl FnOnce() -> F) -> JoinHandle<F::Output>
    where
        F: Future + 'static,
    {
        // SAFETY: the future borrows nothing.
        unsafe { self.spawn_borrowing(spawner, make) }
    }

    /// # Safety
    ///
    /// What the future borrows must last until the task has finished.
    #[inline]
    pub(crate) unsafe fn spawn_borrowing<F: Future<Output: 'static>>(
        self,
        spawner: Spawner,
        make: impl FnOnce() -> F,
    ) -> JoinHandle<F::Output> {
        const { assert_fits::<P, F>("future") };
        const { assert_fits::<P, F::Output>("result") };
        let task = self.slot;
        // SAFETY: the slot is empty and ours, and an `F` fits.
        emplace(unsafe { &mut *task.place_of() }, make);
        mem::forget(self);

        // Asked only now, since `make` may have stopped the executor.
        if let Some(executor) = spawner.executor() {
            probe!(Spawned, task.as_ptr());
            notes::target!(Executor, life::poll::<P, F>, notes::threads::OWN);
            task.step.set(life::poll::<P, F>);
            task.record.spawned::<F>();
            if let Some(group) = spawner.group() {
                start_in_group(task, executor, group);
            } else {
                task.state.start(spawner.executor_id(), false);
                executor.adopt(task);
            }
        } else {
            // SAFETY: the slot holds the `F`, which no executor has seen.
            unsafe { task.place_of::<F>().drop_in_place() };
            task.state.start_finished();
        }
        // SAFETY: the state says that there is a handle, and this is it.
        unsafe { JoinHandle::new(task, P::slots()) }
    }

    /// As [`Pool::spawn_on`](super::Pool::spawn_on), in this slot.
    ///
    /// # Errors
    ///
    /// `make` comes back uncalled if the executor has stopped.
    pub fn spawn_on<C, F>(
        self,
        spawner: SendSpawner,
        make: C,
    ) -> Result<JoinHandle<F::Output>, Rejected<C>>
    where
        C: FnOnce() -> F + Send + 'static,
        F: Future<Output: Send> + 'static,
    {
        const { assert_fits::<P, C>("closure") };
        const { assert_fits::<P, F>("future") };
        const { assert_fits::<P, F::Output>("result") };
        let Some(admission) = spawner.admit() else {
            return Err(Rejected::new(STOPPED, make));
        };
        let (task, executor) = (self.slot, admission.executor());
        mem::forget(self);

        // SAFETY: the slot is empty and ours, and a `C` fits.
        unsafe { task.place_of::<C>().write(make) };
        probe!(Spawned, task.as_ptr());
        notes::target!(Executor, life::build::<P, C, F>, notes::threads::ANY);
        task.step.set(life::build::<P, C, F>);
        task.next.set(Some(task));
        task.record.spawned::<F>();
        let membership = spawner.group().map(|group| group.enter(task));
        task.state.start_remote(executor, membership.is_some());
        // From here the task itself keeps the executor from stopping.
        drop(admission);
        if let Some(membership) = membership {
            membership.started();
        }
        // SAFETY: we set `REMOTE_QUEUED`.
        unsafe { executor.scheduler().remote.deliver(task) };
        // SAFETY: the state says that there is a handle, and this is it.
        Ok(unsafe { JoinHandle::new(task, P::slots()) })
    }
}

/// Out of line, so that each spawn does not carry a copy of the group's locking.
#[inline(never)]
fn start_in_group(task: TaskRef, executor: Local, group: &'static Group) {
    let membership = group.enter(task);
    task.state.start(executor.id(), true);
    executor.adopt(task);
    membership.started();
}

impl<P: PoolLayout> Drop for Reservation<P> {
    fn drop(&mut self) {
        // SAFETY: the slot was never filled.
        unsafe { P::slots().release(self.slot) };
    }
}

impl<P: PoolLayout> fmt::Debug for Reservation<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Reservation").field(&P::NAME).finish()
    }
}
