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

use super::header::{Cleaner, Observers, Outcome, Step, TaskRef};
use super::slots::Slots;
use super::{Pool, PoolLayout};
use crate::base::primitives::Ordering::Relaxed;
use crate::horizon::probes::probe;
use crate::thread::unowned::{self, Source};

/// The [`Step`] of a slot of `P` that holds a closure `C`.
pub(super) unsafe fn build<P, C, F>(task: TaskRef)
where
    P: PoolLayout,
    C: FnOnce() -> F,
    F: Future<Output: 'static>,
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
pub(super) unsafe fn poll<P: PoolLayout, F: Future<Output: 'static>>(task: TaskRef) {
    let future = task.place_of::<F>();
    if task.state.is_aborted() {
        // SAFETY: the slot holds an `F`.
        return unsafe { discard::<P, F>(task) };
    }
    // SAFETY: only this thread touches the future, and it is dropped where it lies.
    let pinned = unsafe { Pin::new_unchecked(&mut *future) };
    let poll = || pinned.poll(&mut Context::from_waker(&task.waker));
    if let Poll::Ready(output) = task.record.time(poll) {
        let ending = match unowned::is_err(&output) {
            true => Returned::<P, F::Output>::FAILURE,
            false => Returned::<P, F::Output>::SUCCESS,
        };
        // SAFETY: the output, which the spawner checked to fit, takes the future's place.
        unsafe {
            future.drop_in_place();
            task.place_of::<F::Output>().write(output);
            finish::<P>(task, ending);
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
    outcome: Outcome,
    /// For a result that has a destructor, or is a failure, if nobody takes it.
    drop_output: Option<Step>,
    /// Calls `finish_in_full` with this ending.
    again: Step,
}

/// The [`Step`] of a slot of `P` that holds nothing.
unsafe fn finish_empty<P: PoolLayout>(task: TaskRef) {
    let ending = const {
        &Ending {
            outcome: Outcome::Nothing,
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

impl<P: PoolLayout, T: 'static> Returned<P, T> {
    const SUCCESS: &'static Ending = &Ending {
        outcome: Outcome::Output,
        drop_output: match needs_drop::<T>() {
            // SAFETY: it is called at most once, while the slot holds the `T`.
            true => Some(|task| unsafe { task.place_of::<T>().drop_in_place() }),
            false => None,
        },
        // SAFETY: as a step, it is called by the task's executor.
        again: |task| unsafe { finish_in_full(task, P::slots(), Self::SUCCESS) },
    };

    const FAILURE: &'static Ending = &Ending {
        outcome: Outcome::Output,
        drop_output: Some(Self::report_and_drop),
        // SAFETY: as a step, it is called by the task's executor.
        again: |task| unsafe { finish_in_full(task, P::slots(), Self::FAILURE) },
    };

    /// # Safety
    ///
    /// The slot must be the caller's, and hold a `T`.
    unsafe fn report_and_drop(task: TaskRef) {
        // SAFETY: the caller's promise.
        let output = unsafe { &*task.place_of::<T>() };
        let cause = P::cause_in(output).unwrap_or_else(|| unowned::cause_of(output));
        unowned::report(Source::Task { pool: P::NAME }, cause);
        // SAFETY: as above.
        unsafe { task.place_of::<T>().drop_in_place() };
    }
}

/// Passes the slot to the handle, or frees it if there is none.
///
/// # Safety
///
/// Only for the executor of a task of `P` whose future is gone, and left that `ending`.
#[inline]
unsafe fn finish<P: PoolLayout>(task: TaskRef, ending: &'static Ending) {
    let pool = P::slots();
    probe!(Finished, task.as_ptr());
    let is_plain =
        task.state.close() == Observers::None && !task.is_queued() && ending.drop_output.is_none();
    if !is_plain {
        // SAFETY: the caller's promise.
        return unsafe { finish_in_full(task, pool, ending) };
    }
    // SAFETY: the caller is the task's executor.
    let executor = unsafe { task.home.leave() };
    task.state.finish_unobserved();
    // SAFETY: the slot needs no dropping, is in no queue, and has no handle.
    unsafe {
        match Pool::<P>::IS_LOCAL {
            true => pool.release_on(executor.tenure(), task),
            false => pool.release(task),
        }
    }
}

/// As [`finish`], for any task that has been closed.
#[inline(never)]
unsafe fn finish_in_full(task: TaskRef, pool: &'static Slots, ending: &'static Ending) {
    probe!(Finished, task.as_ptr());
    let Some(executor) = task.home.if_local() else {
        unreachable!()
    };
    executor.collect_remote_wakes();
    // Before the test, so that nothing queues a task that can only wait for its arrival in the remote queue.
    executor.disown(task);
    if task.state.is_remote_queued() {
        // Another thread is halfway through queueing the task remotely. Its arrival brings us back here.
        return task.step.set(ending.again);
    }
    // SAFETY: it is null or came from a `&'static Group`.
    let group = unsafe { task.group.load(Relaxed).as_ref() };
    task.group.store(ptr::null_mut(), Relaxed);
    // The last step is for whoever gives the result up, which may be the handle.
    task.step.set(ending.drop_output.unwrap_or(|_| ()));

    // Once the task is finished the handle may free the slot, so the waker is taken before.
    let state = pool.lock();
    let joiner = task.joiner.take();
    let cleaner = task.state.finish(ending.outcome);
    drop(state);

    if cleaner == Cleaner::Executor {
        // SAFETY: the task has finished, and has no handle.
        unsafe { give_up(task, pool, ending.outcome) };
    } else if let Some(joiner) = joiner {
        joiner.wake();
    }
    if let Some(group) = group {
        group.leave();
    }
}

/// Drops a result that nobody will take, and frees the slot.
///
/// # Safety
///
/// The task must be of `pool`, have finished with `outcome`, and be the caller's alone.
pub(super) unsafe fn give_up(task: TaskRef, pool: &Slots, outcome: Outcome) {
    if outcome == Outcome::Output {
        // SAFETY: `finish_in_full` left the step that drops this result.
        unsafe { task.step.get()(task) };
    }
    // SAFETY: the slot is empty, and in no queue.
    unsafe { pool.release(task) };
}

/// Anything larger is returned through memory by the C calling convention.
const SMALL_BYTES: usize = 64;

/// Builds a future in its slot, however large it is.
#[inline]
pub(crate) fn emplace<F>(place: &mut MaybeUninit<F>, make: impl FnOnce() -> F) {
    if size_of::<F>() <= SMALL_BYTES {
        place.write(make());
    } else {
        emplace_large(place, make);
    }
}

/// Rust would return the future on the stack and then copy it. But the calling convention lets the
/// caller choose where a large result goes, so this makes that call by hand.
#[cfg(all(target_os = "horizon", panic = "abort"))]
#[inline(always)]
fn emplace_large<F, M: FnOnce() -> F>(place: &mut MaybeUninit<F>, make: M) {
    use core::mem::ManuallyDrop;

    unsafe extern "C" fn build_future<F, M: FnOnce() -> F>(make: *mut ManuallyDrop<M>) -> F {
        // SAFETY: the closure is there, and is taken once.
        let make = unsafe { ManuallyDrop::take(&mut *make) };
        make()
    }

    let mut make = ManuallyDrop::new(make);
    // SAFETY: r0 is where a result of more than `SMALL_BYTES` goes, and r1 the argument. A panic
    // does not unwind.
    unsafe {
        core::arch::asm!(
            "bl {}",
            sym build_future::<F, M>,
            inout("r0") place.as_mut_ptr() => _,
            inout("r1") &raw mut make => _,
            // `clobber_abi` would also name d16 to d31, which this VFP lacks.
            out("r2") _, out("r3") _, out("r12") _, out("lr") _,
            out("d0") _, out("d1") _, out("d2") _, out("d3") _,
            out("d4") _, out("d5") _, out("d6") _, out("d7") _,
        );
    }
}

/// Out of line, so that a copy on the stack does not stay there for the caller's whole life.
#[cfg(not(all(target_os = "horizon", panic = "abort")))]
#[inline(never)]
fn emplace_large<F>(place: &mut MaybeUninit<F>, make: impl FnOnce() -> F) {
    place.write(make());
}
