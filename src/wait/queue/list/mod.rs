//! The line of one queue, as the holder of the queue's lock sees it.
//!
//! A node keeps its place from its first wait until it accepts an offer or leaves. The methods here
//! handle every case. Those of [`shortcuts`] come first, and handle the usual ones in fewer steps.
//!
//! # Safety
//!
//! Each `unsafe fn` here needs a pinned node that is in no other queue, and that calls
//! [`leave`](WaitList::leave) before it is dropped.

mod shortcuts;

use core::task::Waker;

use super::links::{Links, Listed};
use super::node::{Node, Status, Wakeup};
use super::offers::{Holder, Offer, Watchlist};
use crate::wait::lock::Guard;

pub(crate) use shortcuts::Granted;

/// It must stay in its queue, and not be replaced, while waiters borrow the queue.
pub(crate) struct WaitList {
    line: Links,
    /// Neither this node nor any ahead of it is `WAITING`, so a search can begin behind it.
    served: Option<Listed>,
    /// How many nodes hold an offer. A review moves offers, but keeps their number.
    offers: usize,
    releasing: Links,
}

/// Where a node that is polled stands.
pub(super) enum Standing {
    /// It has left with the unit that it was offered.
    Served,
    /// It waits on, and has the right wakeup.
    Waiting,
    /// It has another's wakeup, or has just been released. [`WaitList::wait`] sees to both.
    Stale,
    /// It has no offer and no wakeup, and asks as a newcomer does.
    Newcomer,
}

/// What is left to do after [`WaitList::wait`].
#[must_use]
pub(super) enum Waited {
    /// The node waits. A wakeup that was replaced is to be dropped, and a holder reminded.
    Listed(Option<Wakeup>, Option<Holder>),
    /// There is something for it by now, so it is to be polled again.
    Needless(Wakeup),
}

impl Waited {
    /// The caller must hold no lock.
    #[inline(never)]
    pub(super) fn conclude(self) {
        match self {
            Self::Listed(replaced, holder) => {
                drop(replaced);
                if let Some(holder) = holder {
                    holder.remind();
                }
            }
            Self::Needless(wakeup) => wakeup.wake(),
        }
    }
}

/// How asking for another's offer ended.
pub(super) enum Request {
    /// The offer is withdrawn, and its unit is the caller's.
    Granted,
    /// The caller reminds the holder, if there is one, once it has unlocked.
    Refused(Option<Holder>),
}

/// The watchlist, if the queue's own lock is the watchlist's.
pub(crate) type Held<'a> = Option<&'a mut Watchlist>;

/// Keeps reviews away from a line.
enum Watching<'a> {
    /// The line has no offers, so no review can reach it.
    Needless,
    Held(&'a mut Watchlist),
    Locked(Guard<'static, Watchlist>),
}

impl Watching<'_> {
    fn watchlist(&mut self) -> &mut Watchlist {
        if let Self::Needless = self {
            *self = Self::Locked(Watchlist::lock());
        }
        match self {
            Self::Needless => unreachable!(),
            Self::Held(watchlist) => watchlist,
            Self::Locked(watchlist) => watchlist,
        }
    }
}

impl WaitList {
    pub(crate) const fn new() -> Self {
        Self {
            line: Links::new(),
            served: None,
            offers: 0,
            releasing: Links::new(),
        }
    }

    /// Whether nobody waits, holds an offer, or has been passed over.
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.line.first().is_none()
    }

    /// Whether anybody waits for an offer. A review may make that false at any time, never true.
    #[inline(never)]
    pub(crate) fn has_waiters(&self) -> bool {
        match self.line.first().map(|first| first.status()) {
            Some(Status::SOLE_WAITING) => true,
            Some(Status::SOLE_OFFERED) | None => false,
            Some(_) => self.first_waiting().is_some(),
        }
    }

    /// The units of the supply that are on offer.
    #[inline]
    pub(crate) fn offers(&self) -> usize {
        let is_short = |first: Listed| first.status() == Status::SOLE_OFFERED;
        self.offers + usize::from(self.line.first().is_some_and(is_short))
    }

    /// Not for the short form.
    fn first_waiting(&self) -> Option<Listed> {
        let start = self.served.map_or(self.line.first(), Listed::next)?;
        start
            .onwards()
            .find(|node| node.status() == Status::WAITING)
    }

    /// Undoes every shortcut, and keeps reviews away.
    #[inline(never)]
    fn watching<'a>(&mut self, held: Held<'a>) -> Watching<'a> {
        self.expand_short_form();
        let mut watching = held.map_or(Watching::Needless, Watching::Held);
        if self.offers > 0 {
            let watchlist = watching.watchlist();
            if let Some(first) = self.line.first().filter(|it| it.status().is_noted()) {
                // SAFETY: an offer that an executor noted is of a queue that stays on its thread.
                unsafe { watchlist.watch_noted(first) };
            }
        }
        watching
    }

    /// Offers the first waiter a unit if `supply` covers one more. The caller wakes it.
    #[inline]
    pub(super) fn choose(&mut self, supply: usize) -> Option<Offer> {
        if supply <= self.offers() {
            return None;
        }
        self.grant(None)
    }

    /// Offers the first waiter a unit that the caller has set aside. The caller wakes it.
    #[inline(never)]
    pub(crate) fn grant(&mut self, held: Held<'_>) -> Option<Offer> {
        let mut watching = self.watching(held);
        let node = self.first_waiting()?;
        self.served = Some(node);
        self.offers += 1;
        if self.line.has_several() {
            // SAFETY: it is waiting.
            return Some(unsafe { watching.watchlist().offer_to(node) });
        }
        node.set_status(Status::OFFERED);
        // SAFETY: it was waiting. It is alone, so no offer leads a review to it.
        Some(Offer::unwatched(unsafe { node.take_wakeup() }))
    }

    /// Unless `can_accept`, the units on offer have been taken away.
    #[inline(never)]
    pub(super) unsafe fn poll(
        &mut self,
        node: &Node,
        waker: &Waker,
        can_accept: bool,
        held: Held<'_>,
    ) -> Standing {
        let mut watching = self.watching(held);
        if node.status() == Status::WAITING {
            // SAFETY: it is waiting.
            return match unsafe { node.wakes(waker) } {
                true => Standing::Waiting,
                false => Standing::Stale,
            };
        }
        if node.status().is_released() {
            return Standing::Stale;
        }
        if !node.status().holds_offer() {
            return Standing::Newcomer;
        }
        // SAFETY: one that holds an offer is in the line.
        let node = unsafe { Listed::new(node) };
        self.withdraw_offer(node, &mut watching);
        if !can_accept {
            return Standing::Newcomer;
        }
        // SAFETY: it is in the line.
        unsafe { self.remove(node) };
        Standing::Served
    }

    /// Withdraws an offer that has lapsed, and says whether its unit is the caller's.
    #[inline(never)]
    pub(super) fn take_lapsed(&mut self, can_accept: bool, held: Held<'_>) -> bool {
        let mut watching = self.watching(held);
        while let Some(lapsed) = self.lapsed() {
            self.withdraw_offer(lapsed, &mut watching);
            if can_accept {
                return true;
            }
        }
        false
    }

    /// An offer that a newcomer may take. Only while watching.
    fn lapsed(&self) -> Option<Listed> {
        let is_first = self.offers > 0 && !self.has_waiters();
        is_first.then(|| self.find(|node| node.status() == Status::LAPSED))?
    }

    /// Has the node wait, with this wakeup.
    #[inline(never)]
    pub(super) unsafe fn wait(&mut self, node: &Node, wakeup: Wakeup, held: Held<'_>) -> Waited {
        let mut watching = self.watching(held);
        let mut replaced = None;
        match node.status() {
            // SAFETY: it has a wakeup, and gets another.
            Status::WAITING => replaced = Some(unsafe { node.take_wakeup() }),
            _ if self.lapsed().is_some() => return Waited::Needless(wakeup),
            // SAFETY: the caller's promise.
            Status::OUT => unsafe { self.line.push_back(Listed::new(node)) },
            Status::PASSED_OVER => self.served = None,
            _ => return Waited::Needless(wakeup),
        }
        node.wait_with(wakeup);
        Waited::Listed(replaced, self.watch_lone_offer(&mut watching))
    }

    /// Withdraws an offer that is plainly neglected, for a caller that will not wait.
    #[inline(never)]
    pub(super) fn reclaim(&mut self, held: Held<'_>) -> Request {
        if self.offers() == 0 || self.has_waiters() {
            return Request::Refused(None);
        }
        let mut watching = self.watching(held);
        let is_neglected = |node: &Listed| match node.status() {
            Status::LAPSED => true,
            status => status.holds_offer() && Holder::of(*node).has_had_its_turn(),
        };
        let Some(node) = self.find(is_neglected) else {
            return Request::Refused(self.watch_lone_offer(&mut watching));
        };
        self.withdraw_offer(node, &mut watching);
        Request::Granted
    }

    /// Takes the node out of the queue, and says whether it held an offer. The caller drops the
    /// wakeup once it has unlocked.
    #[must_use]
    #[inline(never)]
    pub(super) unsafe fn leave(&mut self, node: &Node, held: Held<'_>) -> (bool, Option<Wakeup>) {
        let mut watching = self.watching(held);
        let status = node.status();
        let has_wakeup = matches!(status, Status::WAITING | Status::RELEASING);
        // SAFETY: the status says so, and is about to change.
        let wakeup = has_wakeup.then(|| unsafe { node.take_wakeup() });
        match status {
            Status::OUT | Status::RELEASED => {}
            // SAFETY: the status says which list of this queue the node is in.
            Status::RELEASING => unsafe { self.releasing.remove(Listed::new(node)) },
            _ => {
                // SAFETY: any other status means that it is in the line.
                let node = unsafe { Listed::new(node) };
                if status.holds_offer() {
                    self.withdraw_offer(node, &mut watching);
                }
                // SAFETY: as above.
                unsafe { self.remove(node) };
            }
        }
        node.set_status(Status::OUT);
        (status.holds_offer(), wakeup)
    }

    #[inline(never)]
    pub(super) fn begin_release(&mut self) {
        let _watching = self.watching(None);
        while let Some(node) = self.first_waiting() {
            self.served = node.previous();
            // SAFETY: it is in the line, and its status tells its waiter where it has gone.
            unsafe {
                self.line.remove(node);
                self.releasing.push_back(node);
            }
            node.set_status(Status::RELEASING);
        }
    }

    /// Gives the next one to wake, and says whether it is the last.
    #[inline(never)]
    pub(super) fn release_one(&mut self) -> Option<(Wakeup, bool)> {
        let (node, is_last) = (self.releasing.first()?, !self.releasing.has_several());
        node.set_status(Status::RELEASED);
        // SAFETY: it is the first of that list, where each has a wakeup.
        unsafe {
            self.releasing.remove_first(node);
            Some((node.take_wakeup(), is_last))
        }
    }

    fn find(&self, is_wanted: impl Fn(&Listed) -> bool) -> Option<Listed> {
        self.line.iter().find(is_wanted)
    }

    /// Only for a node that holds an offer.
    fn withdraw_offer(&mut self, node: Listed, watching: &mut Watching<'_>) {
        watching.watchlist().unwatch(node);
        node.set_status(Status::PASSED_OVER);
        self.offers -= 1;
    }

    /// Somebody has come to want the unit of an offer that was made while nobody else did.
    fn watch_lone_offer(&mut self, watching: &mut Watching<'_>) -> Option<Holder> {
        let is_unwatched = |node: &Listed| node.status() == Status::OFFERED;
        let node = self.line.first().filter(is_unwatched)?;
        // SAFETY: one that is `OFFERED` is not on the watchlist.
        unsafe { watching.watchlist().watch(node) };
        Some(Holder::of(node))
    }

    /// The node must be in the line, and hold no offer and no wakeup.
    unsafe fn remove(&mut self, node: Listed) {
        if self.served == Some(node) {
            self.served = node.previous();
        }
        // SAFETY: the caller's promise.
        unsafe { self.line.remove(node) };
        node.set_status(Status::OUT);
    }
}
