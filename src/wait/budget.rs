//! The budget, which makes a task yield even if all that it awaits is always ready.
//!
//! Whatever can be ready at its first poll spends one unit. In an `async fn` that is
//! `budget::spend().await`, before anything is taken or changed.
//!
//! Each poll of a task has an allowance. The future that finds it used up is *refused*: it wakes
//! the task, and is pending for the rest of that poll, as is any later future in the same place.
//! The allowance then begins again for the others, so each arm of a `select` gets a share before
//! the task yields.
//!
//! Only a future that is polled with its task's own waker is refused. So a blocking call, a single
//! poll with a stand-in waker, and a foreign executor never are.

use core::pin::Pin;
use core::ptr;
use core::task::{Context, Poll, Waker};

use super::tasks::{Task, TaskId};
use crate::base::primitives::{Cell, array_of, const_fn};
use crate::horizon::seam::ThreadCounter;

const LEAST_ALLOWANCE: i32 = 64;

/// After this many refusals in one poll, every future is refused.
const MOST_REFUSALS: usize = 16;

/// What is left is this or less once the cold path has taken over, for the rest of the poll.
const OVERDRAWN: i32 = i32::MIN / 2;

/// Tells the futures of one task apart. A loop makes each round's future at the same address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Place(usize);

impl Place {
    /// `future` must not be of size zero.
    #[inline]
    pub(crate) fn of<F>(future: &F) -> Self {
        Self(ptr::from_ref(future).addr())
    }
}

/// What one poll may spend. What is left of it lies in the [`ThreadCounter`].
#[derive(Clone, Copy)]
pub(crate) struct Allowance {
    units: i32,
    counter: ThreadCounter,
}

impl Allowance {
    /// Before each poll.
    #[inline]
    pub(crate) fn grant(self) {
        self.counter.set(self.units);
    }
}

/// An executor's account for the task that it is polling.
pub(crate) struct Budget {
    allowance: Cell<i32>,
    /// That of the executor's thread, from `open` on.
    counter: Cell<Option<ThreadCounter>>,
    random: Cell<u32>,
    /// What is left of the allowance that followed the latest refusal.
    overdraft: Cell<i32>,
    refusals: Cell<usize>,
    refused: [Cell<Place>; MOST_REFUSALS],
}

impl Budget {
    const_fn! {
        pub(crate) const fn new() -> Self {
            Self {
                allowance: Cell::new(0),
                counter: Cell::new(None),
                random: Cell::new(0),
                overdraft: Cell::new(0),
                refusals: Cell::new(0),
                refused: array_of!(Cell::new(Place(0))),
            }
        }
    }

    /// Before the first poll. It lets the static start as zeros.
    pub(crate) fn open(&self) {
        self.allowance.set(LEAST_ALLOWANCE);
        self.counter.set(Some(ThreadCounter::own()));
    }

    /// # Safety
    ///
    /// This thread must be the last to have opened the budget.
    #[inline]
    pub(crate) unsafe fn allowance(&self) -> Allowance {
        Allowance {
            units: self.allowance.get(),
            // SAFETY: the caller's promise.
            counter: unsafe { self.counter.get().unwrap_unchecked() },
        }
    }

    /// Says whether the future at `place` may go on, though the first allowance is used up.
    fn overdraw(&self, place: Place) -> bool {
        if !has_refused() {
            self.overdraft.set(0);
            self.refusals.set(0);
        }
        ThreadCounter::own().set(OVERDRAWN);
        let (refused, unused) = self.refused.split_at(self.refusals.get());
        let Some(entry) = unused.first() else {
            return false;
        };
        if refused.iter().any(|refused| refused.get() == place) {
            return false;
        }
        if self.overdraft.get() > 0 {
            self.overdraft.set(self.overdraft.get() - 1);
            return true;
        }
        entry.set(place);
        self.refusals.set(refused.len() + 1);
        self.vary_allowance();
        self.overdraft.set(self.allowance.get());
        false
    }

    /// A fixed one could run out in the same step of a loop each time, and never in its `select`.
    fn vary_allowance(&self) {
        let random = self.random.get().wrapping_mul(1_664_525);
        self.random.set(random.wrapping_add(1_013_904_223));
        self.allowance.set(LEAST_ALLOWANCE + (random >> 27) as i32);
    }
}

/// Whether a future has been refused in the poll under way, so that the task is queued again.
pub(crate) fn has_refused() -> bool {
    ThreadCounter::own().get() <= OVERDRAWN
}

/// Spends one unit. Dropping it loses nothing.
#[inline]
pub(crate) fn spend() -> impl Future<Output = ()> {
    Spending { _has_a_place: 0 }
}

struct Spending {
    _has_a_place: u8,
}

impl Future for Spending {
    type Output = ();

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        poll_spend(Place::of(&*self), context.waker())
    }
}

/// As [`spend`], for the future at `place`. The caller must hold no lock.
#[inline]
pub(crate) fn poll_spend(place: Place, waker: &Waker) -> Poll<()> {
    match try_spend() {
        true => Poll::Ready(()),
        false => poll_overdraw(place, waker),
    }
}

/// The first half of [`poll_spend`], which may be called under a lock.
#[inline(always)]
pub(crate) fn try_spend() -> bool {
    let counter = ThreadCounter::own();
    let units = counter.get().wrapping_sub(1);
    counter.set(units);
    if units < 0 {
        core::hint::cold_path();
        return false;
    }
    true
}

/// The second half of [`poll_spend`], for when the first has failed.
#[cold]
#[inline(never)]
pub(crate) fn poll_overdraw(place: Place, waker: &Waker) -> Poll<()> {
    let Some(budget) = TaskId::budget_for(waker) else {
        if !TaskId::has_executor_on_this_thread() {
            ThreadCounter::own().set(i32::MAX);
        }
        return Poll::Ready(());
    };
    let had_refused = has_refused();
    if budget.overdraw(place) {
        return Poll::Ready(());
    }
    if !had_refused {
        // Such polls are long, so other tasks' sleeps should not wait for more of them.
        TaskId::expire_deadlines();
    }
    waker.wake_by_ref();
    Poll::Pending
}
