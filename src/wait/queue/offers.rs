//! Passing on the offers of futures that are left unpolled.
//!
//! An offer that somebody else may want goes on one global *watchlist*. A *review* gives its holder
//! a last chance, and then moves the offer to the first node that waits in the same line. What a
//! last chance is depends on [whose waker](Holder) the future had.
//!
//! A review never touches the queue, which may be gone if the future was leaked. It goes from node
//! to node, and those stay pinned. The watchlist's lock is taken after a queue's, never before.
//! Permits have no other lock, since their lines are the busiest.

use core::task::Waker;

use super::links::{Links, Listed, ON_WATCHLIST};
use super::node::{Status, WakerParts};
use crate::base::primitives::Ordering::Relaxed;
use crate::base::primitives::{AtomicBool, shared_static};
use crate::wait::lock::{Guard, Lock};
use crate::wait::tasks::{PoolMap, TaskId};
use crate::wait::{blocking, grace};

shared_static! {
    static WATCHLIST: Lock<Watchlist> = Lock::new(Watchlist {
        nodes: Links::new(),
        is_in_grace: false,
        latest_pool: None,
    });
    /// Written under the lock. The wake that follows an offer publishes it to the holder's executor.
    static IS_ANY_WATCHED: AtomicBool = AtomicBool::new(false);
}

pub(crate) struct Watchlist {
    /// Those that are `WATCHED` or `WARNED`, oldest first.
    nodes: Links<ON_WATCHLIST>,
    /// Whether [`end_grace`] is still to come.
    is_in_grace: bool,
    /// That of the task that was last made an offer. It spares a busy line the search of all pools.
    latest_pool: Option<PoolMap>,
}

impl Watchlist {
    #[inline]
    pub(crate) fn lock() -> Guard<'static, Self> {
        WATCHLIST.lock()
    }

    /// # Safety
    ///
    /// `node` must not be on the watchlist.
    #[inline]
    pub(super) unsafe fn watch(&mut self, node: Listed) {
        // SAFETY: the caller's promise.
        unsafe { self.nodes.push_back(node) };
        node.set_status(Status::WATCHED);
        IS_ANY_WATCHED.store(true, Relaxed);
    }

    /// The caller must then change the status.
    #[inline]
    pub(super) fn unwatch(&mut self, node: Listed) {
        if let Status::WATCHED | Status::WARNED = node.status() {
            // SAFETY: its status says that it is on the watchlist.
            unsafe { self.nodes.remove(node) };
            IS_ANY_WATCHED.store(self.nodes.first().is_some(), Relaxed);
        }
    }

    /// # Safety
    ///
    /// `node` must be waiting.
    #[inline(always)]
    pub(super) unsafe fn offer_to(&mut self, node: Listed) -> Offer {
        // SAFETY: one that waits has a waker, and is not on the watchlist.
        let waker = unsafe {
            self.watch(node);
            node.take_waker()
        };
        let parts = WakerParts::of(&waker);
        if !self
            .latest_pool
            .as_ref()
            .is_some_and(|pool| parts.are_of(pool))
        {
            self.latest_pool = parts.find_pool();
        }
        let holder = Some(Holder::with(parts, self.latest_pool.as_ref()));
        Offer { waker, holder }
    }

    /// Moves a watched offer to the first that waits in its line, or lets it lapse.
    fn pass_on(&mut self, node: Listed) -> Option<Offer> {
        self.unwatch(node);
        let front = core::iter::successors(Some(node), |node| node.previous()).last()?;
        let Some(next) = front.onwards().find(|it| it.status() == Status::WAITING) else {
            node.set_status(Status::LAPSED);
            return None;
        };
        node.set_status(Status::PASSED_OVER);
        // SAFETY: it is waiting.
        Some(unsafe { self.offer_to(next) })
    }

    /// Begins the last chance of all that `holder` holds, and says whether there were any.
    fn warn(&self, holder: Holder) -> bool {
        let held = self.nodes.iter().filter(|&node| Holder::of(node) == holder);
        held.inspect(|node| node.set_status(Status::WARNED)).count() > 0
    }
}

/// A waiter that has been offered a unit, and is yet to be told.
#[must_use]
pub(crate) struct Offer {
    waker: Waker,
    /// `None` if the offer is not watched.
    holder: Option<Holder>,
}

impl Offer {
    #[inline]
    pub(super) fn unwatched(waker: Waker) -> Self {
        Self {
            waker,
            holder: None,
        }
    }

    /// The caller must hold no lock.
    #[inline(always)]
    pub(crate) fn wake(self) {
        self.waker.wake();
        if let Some(holder) = self.holder {
            holder.arrange_review();
        }
    }
}

/// Whose waker a future was last polled with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holder {
    /// Its last chance is one poll of the task, which its executor sees to.
    Task(TaskId),
    /// A blocking call, which always polls its future. It keeps its offer.
    Thread,
    /// Nothing shows when its polls are over, so its last chance is a period of [`grace`].
    Foreign,
}

impl Holder {
    pub(super) fn of(node: Listed) -> Self {
        // SAFETY: it is in a list.
        let parts = unsafe { node.waker_parts() };
        Self::with(parts, parts.find_pool().as_ref())
    }

    #[inline]
    fn with(WakerParts { data, vtable }: WakerParts, pool: Option<&PoolMap>) -> Self {
        match pool.and_then(|pool| pool.task(data.addr())) {
            Some(task) => Self::Task(task),
            None if blocking::unparks(vtable) => Self::Thread,
            None => Self::Foreign,
        }
    }

    #[inline]
    fn has_finished(self) -> bool {
        matches!(self, Self::Task(task) if task.has_finished())
    }

    /// Whether this thread can tell that the poll for which it was woken has begun, or never will.
    pub(super) fn has_had_its_turn(self) -> bool {
        matches!(self, Self::Task(task) if task.has_finished() || task.has_been_polled())
    }

    /// For a holder that was woken before its offer was watched. The caller must hold no lock.
    #[inline(never)]
    pub(super) fn remind(self) {
        if let Self::Task(task) = self
            && !task.is_on_this_thread()
        {
            // Its executor may be asleep.
            task.wake();
        }
        self.arrange_review();
    }

    /// Only after the wake: a task that was alive for that has an executor that will look.
    #[inline]
    fn arrange_review(self) {
        if self == Self::Foreign {
            begin_grace();
        } else if self.has_finished() {
            pass_on_orphans();
        }
    }
}

/// Whether an executor has anything to review.
#[inline]
pub(crate) fn is_any_watched() -> bool {
    IS_ANY_WATCHED.load(Relaxed)
}

/// Begins the last chance of one task of this thread's executor, which must then poll it, and call
/// [`end_last_chance`].
pub(crate) fn begin_last_chance() -> Option<TaskId> {
    let watchlist = Watchlist::lock();
    let is_ours = |node| match Holder::of(node) {
        Holder::Task(task) => task.is_on_this_thread().then_some(task),
        _ => None,
    };
    let task = watchlist.nodes.iter().find_map(is_ours)?;
    watchlist.warn(Holder::Task(task));
    Some(task)
}

pub(crate) fn end_last_chance(slot: *mut ()) {
    let is_its = |holder| matches!(holder, Holder::Task(task) if task.as_ptr() == slot);
    pass_on(&|status, holder| status == Status::WARNED && is_its(holder));
}

/// Passes on the offers of futures that have outlived their tasks.
#[cold]
pub(crate) fn pass_on_orphans() {
    pass_on(&|_, _| false);
}

#[cold]
fn begin_grace() {
    let mut watchlist = Watchlist::lock();
    if !watchlist.is_in_grace && watchlist.warn(Holder::Foreign) {
        watchlist.is_in_grace = true;
        drop(watchlist);
        grace::begin();
    }
}

/// If the timekeeper has stopped or cannot start, no other period can follow, and `is_final`.
pub(crate) fn end_grace(is_final: bool) {
    pass_on(&|status, holder| holder == Holder::Foreign && (is_final || status == Status::WARNED));
    Watchlist::lock().is_in_grace = false;
    begin_grace();
}

/// Passes on the orphans, and each offer whose time `is_up`.
#[inline(never)]
fn pass_on(is_up: &dyn Fn(Status, Holder) -> bool) {
    let is_neglected = |&node: &Listed| {
        let holder = Holder::of(node);
        holder.has_finished() || is_up(node.status(), holder)
    };
    let mut has_offered_to_foreign = false;
    loop {
        let mut watchlist = Watchlist::lock();
        let Some(node) = watchlist.nodes.iter().find(is_neglected) else {
            break;
        };
        let offer = watchlist.pass_on(node);
        drop(watchlist);
        if let Some(Offer { waker, holder }) = offer {
            has_offered_to_foreign |= holder == Some(Holder::Foreign);
            waker.wake();
        }
    }
    if has_offered_to_foreign {
        begin_grace();
    }
}
