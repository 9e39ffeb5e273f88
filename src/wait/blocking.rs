//! The blocking form of every wait: the same future, with a waker that unparks the thread.

use core::pin::pin;
use core::ptr;
use core::task::{Context, Poll, RawWaker, RawWakerVTable, Waker};
use core::time::Duration;

use super::parker::Parker;
use super::shared_objects;
use super::tasks::{Task, TaskId};
use crate::base::primitives::Ordering::Relaxed;
use crate::base::primitives::{AtomicBool, array_of, rolled, shared_static};
use crate::horizon::clock::{Instant, KernelTimeout};
use crate::horizon::svc;
use crate::thread::registry::MOST_THREADS;
use crate::{Error, ErrorKind, Result};

pub(crate) const TIMED_OUT: Error = Error::new(ErrorKind::TimedOut, "the time ran out");

shared_static! {
    /// Static, so that a waker can outlive the call. A late wake costs the next user one poll.
    static PARKERS: [Parker; MOST_THREADS] = array_of!(Parker::new());
    static TAKEN: [AtomicBool; MOST_THREADS] = array_of!(AtomicBool::new(false));
}

static VTABLE: RawWakerVTable = RawWakerVTable::new(
    |index| RawWaker::new(index, &VTABLE),
    unpark,
    unpark,
    |_| (),
);

/// Whether the wakers that have `vtable` are those of blocking calls.
pub(crate) fn unparks(vtable: &RawWakerVTable) -> bool {
    ptr::eq(vtable, &VTABLE)
}

fn unpark(index: *const ()) {
    if let Some(parker) = PARKERS.get(index.addr()) {
        parker.unpark();
    }
}

/// The index of a parker, or one past the last if nested calls have taken them all.
///
/// Passing it on needs no ordering: a parker is one atomic word, which orders its own users.
struct ParkerSlot(usize);

impl ParkerSlot {
    fn take() -> Self {
        let take = |taken: &AtomicBool| !taken.load(Relaxed) && !taken.swap(true, Relaxed);
        Self(
            rolled(&TAKEN[..])
                .iter()
                .position(take)
                .unwrap_or(MOST_THREADS),
        )
    }

    fn waker(&self) -> Waker {
        // SAFETY: the vtable's functions take any index, on any thread.
        unsafe { Waker::new(ptr::without_provenance(self.0), &VTABLE) }
    }

    fn park(&self, timeout: KernelTimeout) {
        match PARKERS.get(self.0) {
            Some(parker) => parker.park(timeout),
            None => svc::sleep_thread(shared_objects::RETRY_AFTER),
        }
    }
}

impl Drop for ParkerSlot {
    fn drop(&mut self) {
        if let Some(taken) = TAKEN.get(self.0) {
            taken.store(false, Relaxed);
        }
    }
}

/// Blocks the thread until `future` is done. `method` is the caller's name.
#[track_caller]
pub(crate) fn block<F: Future>(method: &str, future: F) -> F::Output {
    assert!(
        !TaskId::has_executor_on_this_thread(),
        "`{method}` would stop this thread's executor, and could wait for one of its tasks for \
         ever: in a task use `.await`, and between frames `Executor::block_on`"
    );
    let (mut future, slot) = (pin!(future), ParkerSlot::take());
    let waker = slot.waker();
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => slot.park(KernelTimeout::FOREVER),
        }
    }
}

/// As [`block`], but for `timeout` at most. The clock is read only if it has to wait.
pub(crate) fn block_for<F: Future>(timeout: Duration, future: F) -> Result<F::Output> {
    let (mut future, slot) = (pin!(future), ParkerSlot::take());
    let waker = slot.waker();
    let mut deadline = None;
    loop {
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return Ok(output);
        }
        let now = Instant::now();
        let deadline = *deadline.get_or_insert(now + timeout);
        if now >= deadline {
            return Err(TIMED_OUT);
        }
        slot.park(KernelTimeout::between(now, deadline));
    }
}
