//! A task's steps on its executor: building the future, polling it, and finishing.
//!
//! ```text
//! SendSpawner --> build --> poll --> finish --> the handle, or the executor, frees the slot
//! Spawner ------------------^  '-- aborted --^
//! ```

use core::mem::MaybeUninit;
use core::pin::Pin;
use core::ptr;
use core::task::{Context, Poll};

use super::PoolLayout;
use super::header::{Step, TaskRef};
use super::slots::Slots;
use super::state::{Heir, Leavings};
use crate::executor::Local;
use crate::primitives::Ordering::Relaxed;

/// Calls `make` so that an optimised build constructs the future in `place`, not on the stack.
#[inline]
pub(super) fn emplace<F>(place: &mut MaybeUninit<F>, make: impl FnOnce() -> F) {
    // Only a reference parameter tells the optimiser that nothing else sees the place.
    #[inline(never)]
    fn out_of_line<F>(place: &mut MaybeUninit<F>, make: impl FnOnce() -> F) {
        place.write(make());
    }

    if size_of::<F>() <= 64 {
        place.write(make());
    } else {
        out_of_line(place, make);
    }
}

/// The [`Step`] of a slot of `P` that holds a closure `C`.
pub(super) unsafe fn build<P, C, F>(task: TaskRef, executor: Local)
where
    P: PoolLayout,
    C: FnOnce() -> F,
    F: Future,
{
    // SAFETY: the slot holds a `C`, which is read once.
    let make = unsafe { task.place_of::<C>().read() };
    if task.state.is_aborted() {
        drop(make);
        // SAFETY: the slot is empty.
        return unsafe { finish_empty::<P>(task, executor) };
    }
    // SAFETY: the slot is empty now, and the spawner checked that an `F` fits.
    emplace(unsafe { &mut *task.place_of() }, make);
    task.step.set(poll::<P, F>);
    // SAFETY: the slot holds an `F`.
    unsafe { poll::<P, F>(task, executor) };
}

/// The [`Step`] of a slot of `P` that holds a future `F`.
pub(super) unsafe fn poll<P: PoolLayout, F: Future>(task: TaskRef, executor: Local) {
    let future = task.place_of::<F>();
    if task.state.is_aborted() {
        // SAFETY: the slot holds an `F`, and is empty afterwards.
        return unsafe {
            future.drop_in_place();
            finish_empty::<P>(task, executor);
        };
    }
    // SAFETY: only this thread touches the future, and it is dropped where it lies.
    let pinned = unsafe { Pin::new_unchecked(&mut *future) };
    let poll = || pinned.poll(&mut Context::from_waker(&task.waker));
    if let Poll::Ready(output) = task.record.time(poll) {
        // SAFETY: the output, which the spawner checked to fit, takes the future's place.
        unsafe {
            future.drop_in_place();
            task.place_of::<F::Output>().write(output);
            finish_with::<P, F::Output>(task, executor);
        }
    }
}

/// The [`Step`] of a slot of `P` that holds nothing.
unsafe fn finish_empty<P: PoolLayout>(task: TaskRef, executor: Local) {
    // SAFETY: the caller is the task's executor.
    unsafe { finish(task, executor, P::slots(), None, finish_empty::<P>) };
}

/// The [`Step`] of a slot of `P` that holds a result `T`.
unsafe fn finish_with<P: PoolLayout, T>(task: TaskRef, executor: Local) {
    // SAFETY: `finish` calls it at most once, while the slot holds the `T`.
    let drop_output = |task: TaskRef| unsafe { task.place_of::<T>().drop_in_place() };
    let again = finish_with::<P, T>;
    // SAFETY: the caller is the task's executor.
    unsafe { finish(task, executor, P::slots(), Some(drop_output), again) };
}

/// Passes the slot to the handle, or frees it if there is none.
///
/// # Safety
///
/// Only for the executor of a task of `pool` whose future is gone. `again` must repeat the call.
unsafe fn finish(
    task: TaskRef,
    executor: Local,
    pool: &'static Slots,
    drop_output: Option<unsafe fn(TaskRef)>,
    again: Step,
) {
    let leavings = match drop_output {
        Some(_) => Leavings::Output,
        None => Leavings::Nothing,
    };
    executor.disown(task);
    // SAFETY: it is null or came from a `&'static Group`.
    let group = unsafe { task.group.load(Relaxed).as_ref() };
    task.group.store(ptr::null_mut(), Relaxed);

    let heir = task.state.try_finish(leavings);
    let Some(heir) = heir.or_else(|| finish_slowly(task, executor, pool, leavings)) else {
        // Another thread is halfway through mailing the task. Its arrival brings us back here.
        task.step.set(again);
        let group = group.map_or(ptr::null(), ptr::from_ref);
        return task.group.store(group.cast_mut(), Relaxed);
    };
    if heir == Heir::Executor {
        if let Some(drop_output) = drop_output {
            // SAFETY: there is no handle, so the result is ours.
            unsafe { drop_output(task) };
        }
        // SAFETY: the slot is empty, in no queue, and has no handle.
        unsafe { pool.release(task) };
    }
    if let Some(group) = group {
        group.leave();
    }
}

/// Finishes a task that is mailed or has a joiner. `None` if the mail has not arrived.
#[inline(never)]
fn finish_slowly(
    task: TaskRef,
    executor: Local,
    pool: &'static Slots,
    leavings: Leavings,
) -> Option<Heir> {
    task.state.close();
    if task.state.is_mailed() {
        executor.collect_mail();
        if task.state.is_mailed() {
            return None;
        }
        executor.disown(task);
    }
    // Once the task is finished the handle may free the slot, so the waker is taken before.
    let books = pool.books.lock();
    let joiner = task.joiner.take();
    let heir = task.state.finish(leavings);
    drop(books);
    if let Some(joiner) = joiner.filter(|_| heir == Heir::Handle) {
        joiner.wake();
    }
    Some(heir)
}
