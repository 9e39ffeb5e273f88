//! Passing on the offers of futures that are left unpolled.
//!
//! An offer that somebody else may want goes on one global *watchlist*. A *review* gives its holder
//! a last chance, and then moves the offer to the first node that waits in the same line. What a
//! last chance is depends on [whose waker](Holder) the future had.
//!
//! Most offers are accepted at once, so an offer to a task may at first be only *noted*, and is
//! watched if it outlasts one review or its executor has nothing to do. A queue that stays on one
//! thread notes it with that thread's executor, which takes no lock.
//!
//! A review never touches the queue, which may be gone if the future was leaked. It goes from node
//! to node, and those stay pinned. The watchlist's lock is taken after a queue's, never before.
//! Permits have no other lock, since their lines are the busiest.

mod list;

use super::links::Listed;
use super::node::{Status, Wakeup};
use crate::base::primitives::Ordering::Relaxed;
use crate::base::primitives::{AtomicBool, shared_static};
use crate::wait::lock::{Guard, Lock};
use crate::wait::tasks::{Task, TaskId};
use crate::wait::{blocking, grace};

pub(super) use list::OfferLinks;
pub(crate) use list::Offers;

shared_static! {
    static WATCHLIST: Lock<Watchlist> = Lock::new(Watchlist { is_in_grace: false });
    static LISTS: Lists = Lists {
        watched: Offers::new(),
        noted: Offers::new(),
    };
    /// Written under the lock, and cleared only by a review. The wake that follows an offer publishes
    /// it to the holder's executor.
    static NEEDS_REVIEW: AtomicBool = AtomicBool::new(false);
}

/// They lie outside the lock, since nodes point into them.
struct Lists {
    /// Those that are `WATCHED` or `WARNED`.
    watched: Offers,
    /// Those of the queues whose own lock is the watchlist's.
    noted: Offers,
}

// SAFETY: they are reached only under the watchlist's lock.
unsafe impl Sync for Lists {}

pub(crate) struct Watchlist {
    /// Whether [`end_grace`] is still to come.
    is_in_grace: bool,
}

/// Which noted offers a review begins to watch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Watch {
    All,
    /// Those that the previous review saw too.
    Old,
}

impl Watch {
    /// Says whether the offer is to be watched, and otherwise marks it for the next review.
    fn selects(self, node: &Listed) -> bool {
        let is_due = self == Self::All || node.status() == Status::NOTED_EARLIER;
        node.set_status(Status::NOTED_EARLIER);
        is_due
    }
}

impl Watchlist {
    #[inline]
    pub(crate) fn lock() -> Guard<'static, Self> {
        WATCHLIST.lock()
    }

    /// The list in which to note an offer.
    #[inline]
    pub(super) fn notes(&mut self) -> &'static Offers {
        NEEDS_REVIEW.store(true, Relaxed);
        &LISTS.noted
    }

    /// # Safety
    ///
    /// `node` must be in no list of offers.
    pub(super) unsafe fn watch(&mut self, node: Listed) {
        // SAFETY: the caller's promise.
        unsafe { LISTS.watched.add(node) };
        node.set_status(Status::WATCHED);
        NEEDS_REVIEW.store(true, Relaxed);
    }

    /// # Safety
    ///
    /// `node` must have been noted here, or by this thread's executor.
    pub(super) unsafe fn watch_noted(&mut self, node: Listed) {
        // SAFETY: the caller's promise.
        unsafe {
            Offers::remove(node);
            self.watch(node);
        }
    }

    #[inline]
    fn watch_own_notes(&mut self, which: Watch) {
        for node in LISTS.noted.iter().filter(|node| which.selects(node)) {
            // SAFETY: it was noted here.
            unsafe { self.watch_noted(node) };
        }
    }

    /// The caller must then change the status.
    pub(super) fn unwatch(&mut self, node: Listed) {
        if let Status::WATCHED | Status::WARNED = node.status() {
            // SAFETY: its status says that it is on the watchlist.
            unsafe { Offers::remove(node) };
        }
    }

    /// # Safety
    ///
    /// `node` must be waiting.
    pub(super) unsafe fn offer_to(&mut self, node: Listed) -> Offer {
        // SAFETY: one that waits has a wakeup, and is in no list of offers.
        let wakeup = unsafe {
            self.watch(node);
            node.take_wakeup()
        };
        let holder = Some(Holder::of(node));
        Offer { wakeup, holder }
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
        let watched = LISTS.watched.iter();
        let held = watched.filter(|&node| Holder::of(node) == holder);
        held.inspect(|node| node.set_status(Status::WARNED)).count() > 0
    }
}

/// A waiter that has been offered a unit, and is yet to be told.
#[must_use]
pub(crate) struct Offer {
    wakeup: Wakeup,
    /// `None` if the offer is not watched.
    holder: Option<Holder>,
}

impl Offer {
    pub(super) fn unwatched(wakeup: Wakeup) -> Self {
        Self {
            wakeup,
            holder: None,
        }
    }

    /// The caller must hold no lock.
    #[inline(never)]
    pub(crate) fn wake(self) {
        self.wakeup.wake();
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
        // SAFETY: it is in a list, and nothing here sees the short form.
        match unsafe { node.task_or_vtable() } {
            Ok(task) => Self::Task(task),
            Err(vtable) if blocking::unparks(vtable) => Self::Thread,
            Err(_) => Self::Foreign,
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
            Wakeup::Task(task).wake();
        }
        self.arrange_review();
    }

    /// Only after the wake: a task that was alive for that has an executor that will look.
    #[inline]
    pub(super) fn arrange_review(self) {
        if self == Self::Foreign {
            begin_grace();
        } else if self.has_finished() {
            pass_on_orphans();
        }
    }
}

/// Whether the watchlist may have anything for an executor to review.
#[inline]
pub(crate) fn needs_review() -> bool {
    NEEDS_REVIEW.load(Relaxed)
}

/// Moves offers from an executor's own list to the watchlist. Only for that executor.
pub(crate) fn watch_noted(noted: &Offers, which: Watch) {
    for node in noted.iter().filter(|node| which.selects(node)) {
        // SAFETY: this thread's executor noted it.
        unsafe { Watchlist::lock().watch_noted(node) };
    }
}

/// Begins the last chance of one task of this thread's executor, which must then poll it, and call
/// [`end_last_chance`].
pub(crate) fn begin_last_chance(which: Watch) -> Option<TaskId> {
    let mut watchlist = Watchlist::lock();
    watchlist.watch_own_notes(which);
    if LISTS.watched.is_empty() {
        NEEDS_REVIEW.store(!LISTS.noted.is_empty(), Relaxed);
        return None;
    }
    let is_ours = |node| match Holder::of(node) {
        Holder::Task(task) => task.is_on_this_thread().then_some(task),
        _ => None,
    };
    let Some(oldest) = LISTS.watched.iter().filter_map(is_ours).last() else {
        drop(watchlist);
        pass_on_orphans();
        return None;
    };
    watchlist.warn(Holder::Task(oldest));
    Some(oldest)
}

pub(crate) fn end_last_chance(slot: *mut ()) {
    let is_its = |holder| matches!(holder, Holder::Task(task) if task.as_ptr() == slot);
    pass_on(&|status, holder| status == Status::WARNED && is_its(holder));
}

/// Passes on the offers of futures that have outlived their tasks.
#[cold]
pub(crate) fn pass_on_orphans() {
    Watchlist::lock().watch_own_notes(Watch::All);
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
        let Some(node) = LISTS.watched.iter().filter(is_neglected).last() else {
            let is_idle = LISTS.watched.is_empty() && LISTS.noted.is_empty();
            NEEDS_REVIEW.store(!is_idle, Relaxed);
            break;
        };
        let offer = watchlist.pass_on(node);
        drop(watchlist);
        if let Some(Offer { wakeup, holder }) = offer {
            has_offered_to_foreign |= holder == Some(Holder::Foreign);
            wakeup.wake();
        }
    }
    if has_offered_to_foreign {
        begin_grace();
    }
}
