//! A task's steps on its executor: building the future, polling it, and finishing.
//!
//! ```text
//! SendSpawner --> build --> poll --> finish --> the handle, or the executor, frees the slot
//! Spawner ------------------^  '-- aborted --^
//! ```

use core::marker::PhantomData;
use core::mem::{MaybeUninit, needs_drop};
use core::pin::Pin;
use core::ptr;
use core::task::{Context, Poll};

use super::PoolLayout;
use super::header::{Step, TaskRef};
use super::slots::Slots;
use super::state::{Audience, Heir, Leavings};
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
pub(super) unsafe fn build<P, C, F>(task: TaskRef)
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
        return unsafe { finish_empty::<P>(task) };
    }
    // SAFETY: the slot is empty now, and the spawner checked that an `F` fits.
    emplace(unsafe { &mut *task.place_of() }, make);
    task.step.set(poll::<P, F>);
    // SAFETY: the slot holds an `F`.
    unsafe { poll::<P, F>(task) };
}

/// The [`Step`] of a slot of `P` that holds a future `F`.
pub(super) unsafe fn poll<P: PoolLayout, F: Future>(task: TaskRef) {
    let future = task.place_of::<F>();
    if task.state.is_aborted() {
        // SAFETY: the slot holds an `F`.
        return unsafe { discard::<P, F>(task) };
    }
    // SAFETY: only this thread touches the future, and it is dropped where it lies.
    let pinned = unsafe { Pin::new_unchecked(&mut *future) };
    let poll = || pinned.poll(&mut Context::from_waker(&task.waker));
    if let Poll::Ready(output) = task.record.time(poll) {
        // SAFETY: the output, which the spawner checked to fit, takes the future's place.
        unsafe {
            future.drop_in_place();
            task.place_of::<F::Output>().write(output);
            finish(task, P::slots(), Returned::<P, F::Output>::ENDING);
        }
    }
}

/// The [`Step`] of a slot of `P` that holds a future `F`, which is not to be polled again.
#[cold]
#[inline(never)]
unsafe fn discard<P: PoolLayout, F>(task: TaskRef) {
    // SAFETY: the slot holds an `F`, and is empty afterwards.
    unsafe {
        task.place_of::<F>().drop_in_place();
        finish_empty::<P>(task);
    }
}

/// What is left in a slot once its future is gone.
struct Ending {
    leavings: Leavings,
    /// For a result that has a destructor.
    drop_output: Option<unsafe fn(TaskRef)>,
    /// Calls `finish_in_full` with this ending.
    again: Step,
}

/// The [`Step`] of a slot of `P` that holds nothing.
unsafe fn finish_empty<P: PoolLayout>(task: TaskRef) {
    let ending = const {
        &Ending {
            leavings: Leavings::Nothing,
            drop_output: None,
            again: finish_empty::<P>,
        }
    };
    task.state.close();
    // SAFETY: the caller is the task's executor.
    unsafe { finish_in_full(task, P::slots(), ending) };
}

/// The ending of a task of `P` that left a `T`.
struct Returned<P, T>(PhantomData<(P, T)>);

impl<P: PoolLayout, T> Returned<P, T> {
    const ENDING: &'static Ending = &Ending {
        leavings: Leavings::Output,
        drop_output: match needs_drop::<T>() {
            // SAFETY: `finish_in_full` calls it at most once, while the slot holds the `T`.
            true => Some(|task| unsafe { task.place_of::<T>().drop_in_place() }),
            false => None,
        },
        // SAFETY: as a step, it is called by the task's executor.
        again: |task| unsafe { finish_in_full(task, P::slots(), Self::ENDING) },
    };
}

/// Passes the slot to the handle, or frees it if there is none.
///
/// # Safety
///
/// Only for the executor of a task of `pool` whose future is gone, and left that `ending`.
#[inline]
unsafe fn finish(task: TaskRef, pool: &'static Slots, ending: &'static Ending) {
    let is_plain =
        task.state.close() == Audience::Nobody && !task.is_queued() && ending.drop_output.is_none();
    if !is_plain {
        // SAFETY: the caller's promise.
        return unsafe { finish_in_full(task, pool, ending) };
    }
    task.home.clear();
    task.state.finish_unobserved();
    // SAFETY: the slot needs no dropping, is in no queue, and has no handle.
    unsafe { pool.release(task) };
}

/// As [`finish`], for any task that has been closed.
#[inline(never)]
unsafe fn finish_in_full(task: TaskRef, pool: &'static Slots, ending: &'static Ending) {
    let Some(executor) = task.home.if_local() else {
        unreachable!()
    };
    executor.collect_mail();
    // Before the test, so that nothing queues a task that can only wait for its mail.
    executor.disown(task);
    if task.state.is_mailed() {
        // Another thread is halfway through mailing the task. Its arrival brings us back here.
        return task.step.set(ending.again);
    }
    // SAFETY: it is null or came from a `&'static Group`.
    let group = unsafe { task.group.load(Relaxed).as_ref() };
    task.group.store(ptr::null_mut(), Relaxed);

    // Once the task is finished the handle may free the slot, so the waker is taken before.
    let books = pool.lock();
    let joiner = task.joiner.take();
    let heir = task.state.finish(ending.leavings);
    drop(books);

    if heir == Heir::Executor {
        if let Some(drop_output) = ending.drop_output {
            // SAFETY: there is no handle, so the result is ours.
            unsafe { drop_output(task) };
        }
        // SAFETY: the slot is empty, in no queue, and has no handle.
        unsafe { pool.release(task) };
    } else if let Some(joiner) = joiner {
        joiner.wake();
    }
    if let Some(group) = group {
        group.leave();
    }
}
