//! An empty slot, and the two ways to fill it.

use core::marker::PhantomData;
use core::{fmt, mem};

use super::emplace::emplace;
use super::header::TaskRef;
use super::layout::assert_fits;
use super::{Group, JoinHandle, PoolLayout, life};
use crate::executor::{Local, STOPPED, SendSpawner, Spawner};
use crate::horizon::notes;
use crate::horizon::probes::probe;
use crate::{Rejected, Result};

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
        task.state.start_mailed(executor, membership.is_some());
        // From here the task itself keeps the executor from stopping.
        drop(admission);
        if let Some(membership) = membership {
            membership.started();
        }
        // SAFETY: we set `MAILED`.
        unsafe { executor.scheduler().inbox.deliver(task) };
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
