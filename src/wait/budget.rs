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

use super::tasks;
use crate::base::primitives::Ordering::Relaxed;
use crate::base::primitives::{AtomicU32, Cell, array_of, const_fn, rolled, shared_static};
use crate::horizon::seam::thread_key;

const LEAST_ALLOWANCE: i32 = 64;

/// After this many refusals in one poll, every future is refused.
const MOST_REFUSALS: usize = 16;

/// `left` once the cold path has taken over, for the rest of the poll.
const OVERDRAWN: i32 = -1;

/// One for each kernel semaphore that a process may have.
pub(crate) const MOST_EXECUTORS: usize = if cfg!(leveret_loom) { 2 } else { 8 };

shared_static! {
    static BINDINGS: [Binding; MOST_EXECUTORS] = array_of!(Binding {
        thread: AtomicU32::new(0),
        budget: Cell::new(None),
    });
}

/// Which thread runs one executor.
struct Binding {
    /// The thread's key, or 0.
    thread: AtomicU32,
    budget: Cell<Option<&'static Budget>>,
}

// SAFETY: the cell is used only by the thread that runs that executor, one such thread after another.
unsafe impl Sync for Binding {}

impl Binding {
    #[inline]
    fn if_local(&self) -> Option<&'static Budget> {
        // Only this thread ever writes its own key here, so no ordering is needed.
        let is_ours = self.thread.load(Relaxed) == thread_key().0;
        is_ours.then(|| self.budget.get()).flatten()
    }
}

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

/// An executor's account for the task that it is polling.
pub(crate) struct Budget {
    left: Cell<i32>,
    allowance: Cell<i32>,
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
                left: Cell::new(0),
                allowance: Cell::new(0),
                random: Cell::new(0),
                overdraft: Cell::new(0),
                refusals: Cell::new(0),
                refused: array_of!(Cell::new(Place(0))),
            }
        }
    }

    /// Makes it the calling thread's, as the budget of the executor with this index.
    pub(crate) fn bind(&'static self, index: usize) {
        // It is set here so that the static starts as zeros.
        self.allowance.set(LEAST_ALLOWANCE);
        BINDINGS[index].budget.set(Some(self));
        BINDINGS[index].thread.store(thread_key().0, Relaxed);
    }

    /// Undoes [`bind`](Self::bind), on the same thread.
    pub(crate) fn unbind(index: usize) {
        BINDINGS[index].thread.store(0, Relaxed);
    }

    /// That of the calling thread's executor.
    #[inline]
    pub(super) fn current() -> Option<&'static Self> {
        #[cold]
        #[inline(never)]
        fn among_the_rest() -> Option<&'static Budget> {
            rolled(&BINDINGS[1..]).iter().find_map(Binding::if_local)
        }

        BINDINGS[0].if_local().or_else(among_the_rest)
    }

    /// Before each poll.
    #[inline]
    pub(crate) fn refill(&self) {
        self.left.set(self.allowance.get());
    }

    /// Whether a future has been refused in this poll, so that the task is queued again.
    pub(crate) fn has_refused(&self) -> bool {
        self.left.get() == OVERDRAWN
    }

    #[inline]
    fn try_spend(&self) -> bool {
        let left = self.left.get();
        if left > 0 {
            self.left.set(left - 1);
        }
        left > 0
    }

    /// Says whether the future at `place` may go on, though the first allowance is used up.
    fn overdraw(&self, place: Place) -> bool {
        if self.left.replace(OVERDRAWN) != OVERDRAWN {
            self.overdraft.set(0);
            self.refusals.set(0);
        }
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
#[inline]
pub(crate) fn try_spend() -> bool {
    Budget::current().is_none_or(Budget::try_spend)
}

/// The second half of [`poll_spend`], for when the first has failed.
#[cold]
#[inline(never)]
pub(crate) fn poll_overdraw(place: Place, waker: &Waker) -> Poll<()> {
    let hooks = tasks::hooks().filter(|hooks| (hooks.is_polling_with)(waker));
    let Some((hooks, budget)) = hooks.zip(Budget::current()) else {
        return Poll::Ready(());
    };
    let had_refused = budget.has_refused();
    if budget.overdraw(place) {
        return Poll::Ready(());
    }
    if !had_refused {
        // Such polls are long, so other tasks' sleeps should not wait for more of them.
        (hooks.expire_deadlines)();
    }
    waker.wake_by_ref();
    Poll::Pending
}
