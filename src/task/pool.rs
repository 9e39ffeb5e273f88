//! Spawning: the pool as users see it, and the reservation of one empty slot.

use core::future::poll_fn;
use core::marker::PhantomData;
use core::pin::pin;
use core::task::{Poll, ready};
use core::{fmt, mem};

use super::header::TaskRef;
use super::layout::assert_fits;
use super::life::{self, emplace};
use super::slots::arena;
use super::{JoinHandle, PoolLayout};
use crate::executor::{STOPPED, SendSpawner, Spawner, Tenure};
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
    pub(super) const IS_LOCAL: bool = P::FOREIGN_MESSAGE.is_some();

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
    #[inline(always)]
    pub fn spawn<C, F>(
        self,
        spawner: Spawner,
        make: C,
    ) -> Result<JoinHandle<F::Output>, Rejected<C>>
    where
        C: FnOnce() -> F,
        F: Future + 'static,
    {
        // An executor that has begun to stop owns no pool.
        let spare = Self::IS_LOCAL.then(|| Self::spare(spawner.tenure()));
        match spare
            .flatten()
            .map_or_else(|| self.reserve_for(spawner), Ok)
        {
            Ok(slot) => Ok(slot.spawn(spawner, make)),
            Err(error) => Err(Rejected::new(error, make)),
        }
    }

    #[inline]
    fn reserve_for(self, spawner: Spawner) -> Result<Reservation<P>> {
        spawner.executor().ok_or(STOPPED)?;
        self.try_reserve()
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
    ///
    /// # Panics
    ///
    /// If the pool is [local](crate::local_task_pool), and not this thread's.
    pub async fn reserve(self) -> Reservation<P> {
        crate::wait::budget::spend().await;
        if let Some(spare) = Self::claim_or_panic() {
            return spare;
        }
        if let Some(slot) = P::slots().try_take(arena::<P>) {
            // SAFETY: the slot was just taken from this pool.
            return unsafe { Reservation::new(slot) };
        }
        let mut waiting = pin!(P::slots().wait());
        poll_fn(|context| {
            // Between two polls, the owner of a local pool may have begun to keep slots again.
            if let Some(spare) = Self::claim_or_panic() {
                return Poll::Ready(spare);
            }
            P::slots().spares.stop_keeping();
            let slot = ready!(waiting.as_mut().poll(context));
            // SAFETY: as above.
            Poll::Ready(unsafe { Reservation::new(slot) })
        })
        .await
    }

    fn claim_or_panic() -> Option<Reservation<P>> {
        Self::claim().unwrap_or_else(|error| panic!("{error}"))
    }

    /// Keeps a free slot for the caller.
    ///
    /// # Errors
    ///
    /// [`Full`](ErrorKind::Full) if every slot is taken, and [`InUse`](ErrorKind::InUse) if the pool
    /// is [local](crate::local_task_pool), and not this thread's.
    #[inline]
    pub fn try_reserve(self) -> Result<Reservation<P>> {
        if let Some(spare) = Self::claim()? {
            return Ok(spare);
        }
        let slot = P::slots().try_take(arena::<P>);
        let Some(slot) = slot.or_else(|| P::slots().take_neglected(arena::<P>)) else {
            return Err(Error::new(ErrorKind::Full, P::FULL_MESSAGE));
        };
        // SAFETY: the slot was just taken from this pool.
        Ok(unsafe { Reservation::new(slot) })
    }

    /// Makes a local pool that of this thread's executor, and takes a spare if it has one.
    #[inline]
    fn claim() -> Result<Option<Reservation<P>>> {
        let Some(message) = P::FOREIGN_MESSAGE else {
            return Ok(None);
        };
        core::hint::cold_path();
        let owner = Spawner::current().map(Spawner::tenure);
        let owner = owner.filter(|&executor| P::slots().claim(executor));
        let owner = owner.ok_or(Error::new(ErrorKind::InUse, message))?;
        Ok(Self::spare(owner))
    }

    #[inline(always)]
    fn spare(executor: Tenure) -> Option<Reservation<P>> {
        // SAFETY: the slot was just taken from this pool.
        let reserve = |slot| unsafe { Reservation::new(slot) };
        P::slots().take_spare(executor).map(reserve)
    }

    /// How many slots the pool has.
    pub const fn capacity(self) -> usize {
        P::SLOTS
    }

    /// How many slots are free. It counts them one by one.
    pub fn available(self) -> usize {
        let spares = &P::slots().spares;
        let executor = Spawner::current().map(Spawner::tenure);
        if spares.is_foreign_to(executor) {
            return 0;
        }
        let own = executor.and_then(|executor| spares.of(executor));
        let shared = P::slots().vacancies().unwrap_or(P::SLOTS);
        shared + own.map_or(0, |spares| spares.len())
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

        notes::target!(Executor, life::poll::<P, F>, notes::threads::OWN);
        task.step.set(life::poll::<P, F>);
        task.record.spawned::<F>();

        // Asked only now, since `make` may have stopped the executor.
        if let Some(executor) = spawner.executor_if_plain() {
            probe!(Spawned, task.as_ptr());
            task.state.start(spawner.tenure(), false);
            executor.adopt(task);
        } else if !start_slowly(task, spawner) {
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
        unsafe { executor.scheduler_id().scheduler().remote.deliver(task) };
        // SAFETY: the state says that there is a handle, and this is it.
        Ok(unsafe { JoinHandle::new(task, P::slots()) })
    }
}

/// Starts a task in any case, and says whether the executor took it.
#[cold]
#[inline(never)]
fn start_slowly(task: TaskRef, spawner: Spawner) -> bool {
    let Some(executor) = spawner.executor() else {
        return false;
    };
    probe!(Spawned, task.as_ptr());
    executor.collect_remote_wakes();
    let membership = spawner.group().map(|group| group.enter(task));
    task.state.start(spawner.tenure(), membership.is_some());
    executor.adopt(task);
    if let Some(membership) = membership {
        membership.started();
    }
    true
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
