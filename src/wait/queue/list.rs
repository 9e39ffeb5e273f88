//! The line of one queue, as the holder of the queue's lock sees it.
//!
//! A node keeps its place from its first wait until it accepts an offer or leaves.
//!
//! # Safety
//!
//! Each `unsafe fn` here needs a pinned node that is in no other queue, and that calls
//! [`leave`](WaitList::leave) before it is dropped.

use core::ptr;
use core::task::Waker;

use super::links::{IN_QUEUE, Links, Listed};
use super::node::{Node, Status};
use super::offers::{Holder, Offer, Watchlist};
use crate::wait::lock::Guard;

/// It must stay in its queue, and not be replaced, while waiters borrow the queue.
pub(crate) struct WaitList {
    line: Links<IN_QUEUE>,
    /// No node ahead of this one is `WAITING`, and none at all if there is none.
    unserved: Option<Listed>,
    /// How many nodes hold an offer. A review moves offers, but keeps their number.
    offers: usize,
    releasing: Links<IN_QUEUE>,
}

/// Where a node that is polled again stands.
pub(super) enum Standing {
    /// It has left with the unit that it was offered.
    Served,
    /// It waits on. The caller drops the waker that was replaced, once it has unlocked.
    Waiting(Option<Waker>),
    /// It has no offer and no waker, and asks as a newcomer does.
    PassedOver,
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
    fn watchlist(&mut self) -> Option<&mut Watchlist> {
        match self {
            Self::Needless => None,
            Self::Held(watchlist) => Some(watchlist),
            Self::Locked(watchlist) => Some(watchlist),
        }
    }
}

impl WaitList {
    pub(crate) const fn new() -> Self {
        Self {
            line: Links::new(),
            unserved: None,
            offers: 0,
            releasing: Links::new(),
        }
    }

    /// Whether anybody waits for an offer. A review may make that false at any time, never true.
    #[inline]
    pub(crate) fn has_waiters(&self) -> bool {
        self.first_waiting().is_some()
    }

    /// A quicker [`has_waiters`](Self::has_waiters), which may say so in error.
    #[inline]
    pub(crate) fn may_have_waiters(&self) -> bool {
        self.unserved.is_some()
    }

    #[inline]
    pub(crate) fn has_offers(&self) -> bool {
        self.offers > 0
    }

    /// The units of the supply that are on offer.
    #[inline]
    pub(super) fn offers(&self) -> usize {
        self.offers
    }

    #[inline]
    fn first_waiting(&self) -> Option<Listed> {
        let mut node = self.unserved?;
        while node.status() != Status::WAITING {
            core::hint::cold_path();
            node = node.next()?;
        }
        Some(node)
    }

    #[inline]
    fn watching<'a>(&self, held: Held<'a>) -> Watching<'a> {
        match held {
            Some(watchlist) => Watching::Held(watchlist),
            None if self.has_offers() => Watching::Locked(Watchlist::lock()),
            None => Watching::Needless,
        }
    }

    /// Offers the first waiter a unit if `supply` covers one more. The caller wakes it.
    #[inline]
    pub(super) fn choose(&mut self, supply: usize) -> Option<Offer> {
        if supply <= self.offers {
            return None;
        }
        self.grant()
    }

    /// Offers the first waiter a unit that the caller has set aside. The caller wakes it.
    #[inline(never)]
    pub(crate) fn grant(&mut self) -> Option<Offer> {
        if let Some(waker) = self.grant_alone() {
            return Some(Offer::unwatched(waker));
        }
        self.has_waiters()
            .then(|| self.grant_holding(&mut Watchlist::lock()))?
    }

    /// As [`grant`](Self::grant), but only to a waiter that is alone in the line.
    #[inline(always)]
    pub(crate) fn grant_alone(&mut self) -> Option<Waker> {
        let node = self.unserved?;
        if self.line.has_several() || node.status() != Status::WAITING {
            return None;
        }
        (self.unserved, self.offers) = (None, 1);
        node.set_status(Status::OFFERED);
        // SAFETY: it was waiting. It is alone, so no offer leads a review to it.
        Some(unsafe { node.take_waker() })
    }

    /// As [`grant`](Self::grant), for a caller that has the watchlist.
    #[inline(always)]
    pub(crate) fn grant_holding(&mut self, watchlist: &mut Watchlist) -> Option<Offer> {
        if !self.line.has_several() {
            return self.grant_alone().map(Offer::unwatched);
        }
        let node = self.first_waiting()?;
        self.unserved = node.next();
        self.offers += 1;
        // SAFETY: it is waiting.
        Some(unsafe { watchlist.offer_to(node) })
    }

    /// Puts a node that is out at the back of the line. If that has offers, the caller must have the
    /// watchlist, and none of them may be `OFFERED` or `LAPSED` when it unlocks.
    #[inline(always)]
    pub(super) unsafe fn line_up(&mut self, node: &Node, waker: &Waker) {
        node.put_waker(waker.clone());
        node.set_status(Status::WAITING);
        // SAFETY: the caller's promise.
        let node = unsafe { Listed::new(node) };
        // SAFETY: it was out.
        unsafe { self.line.push_back(node) };
        self.unserved.get_or_insert(node);
    }

    /// Lets a node that is `OFFERED` leave with its unit.
    #[inline]
    pub(super) fn accept_alone(&mut self, node: &Node) {
        (self.line, self.unserved, self.offers) = (Links::new(), None, 0);
        node.set_status(Status::OUT);
    }

    /// Lets a node that is `WATCHED` leave with its unit.
    #[inline(always)]
    pub(super) unsafe fn accept(&mut self, node: &Node, watchlist: &mut Watchlist) {
        // SAFETY: it is in the line, and has no waker.
        unsafe {
            let node = Listed::new(node);
            watchlist.unwatch(node);
            self.remove(node);
        }
        self.offers -= 1;
    }

    /// For a node that is in the line. Unless `can_accept`, the units on offer have been taken away.
    #[inline(never)]
    pub(super) unsafe fn poll_again(
        &mut self,
        node: &Node,
        waker: &Waker,
        can_accept: bool,
        held: Held<'_>,
    ) -> Standing {
        let mut watching = self.watching(held);
        // SAFETY: the caller's promise.
        let node = unsafe { Listed::new(node) };
        if node.status() == Status::WAITING {
            // SAFETY: it is waiting.
            return Standing::Waiting(unsafe { refresh(&node, waker) });
        }
        if !node.status().holds_offer() {
            return Standing::PassedOver;
        }
        self.withdraw_offer(node, &mut watching);
        if !can_accept {
            return Standing::PassedOver;
        }
        // SAFETY: it is in the line.
        unsafe { self.remove(node) };
        Standing::Served
    }

    /// Has a node that is out or passed over wait, unless it can leave with an offer that lapsed.
    #[inline(never)]
    pub(super) unsafe fn wait(
        &mut self,
        node: &Node,
        waker: &Waker,
        can_accept: bool,
        held: Held<'_>,
    ) -> Request {
        let mut watching = self.watching(held);
        let is_out = node.status() == Status::OUT;
        let is_lapsed = |node: &Listed| node.status() == Status::LAPSED;
        let is_first = self.has_offers() && !self.has_waiters();
        while is_first && let Some(lapsed) = self.find(is_lapsed) {
            self.withdraw_offer(lapsed, &mut watching);
            if can_accept {
                if !is_out {
                    // SAFETY: one that was passed over is in the line.
                    unsafe { self.remove(Listed::new(node)) };
                }
                return Request::Granted;
            }
        }
        if is_out {
            // SAFETY: the caller's promise.
            unsafe { self.line_up(node, waker) };
        } else {
            node.put_waker(waker.clone());
            node.set_status(Status::WAITING);
            self.unserved = self.line.first();
        }
        Request::Refused(self.watch_lone_offer(&mut watching))
    }

    /// Withdraws an offer that is plainly neglected, for a caller that will not wait.
    #[inline(never)]
    pub(super) fn reclaim(&mut self, held: Held<'_>) -> Request {
        if !self.has_offers() || self.has_waiters() {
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
    /// waker once it has unlocked.
    #[must_use]
    #[inline(never)]
    pub(super) unsafe fn leave(&mut self, node: &Node, held: Held<'_>) -> (bool, Option<Waker>) {
        let mut watching = self.watching(held);
        let status = node.status();
        let has_waker = matches!(status, Status::WAITING | Status::RELEASING);
        // SAFETY: the status says so, and is about to change.
        let waker = has_waker.then(|| unsafe { node.take_waker() });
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
        (status.holds_offer(), waker)
    }

    pub(super) fn begin_release(&mut self) {
        let _watching = self.watching(None);
        while let Some(node) = self.first_waiting() {
            self.unserved = node.next();
            // SAFETY: it is in the line, and its status tells its waiter where it has gone.
            unsafe {
                self.line.remove(node);
                self.releasing.push_back(node);
            }
            node.set_status(Status::RELEASING);
        }
    }

    /// Gives the next one to wake, and says whether it is the last.
    pub(super) fn release_one(&mut self) -> Option<(Waker, bool)> {
        let (node, is_last) = (self.releasing.first()?, !self.releasing.has_several());
        node.set_status(Status::RELEASED);
        // SAFETY: it is in that list, where each has a waker.
        unsafe {
            self.releasing.remove(node);
            Some((node.take_waker(), is_last))
        }
    }

    fn find(&self, is_wanted: impl Fn(&Listed) -> bool) -> Option<Listed> {
        self.line.iter().find(is_wanted)
    }

    /// Only for a node that holds an offer.
    #[inline]
    fn withdraw_offer(&mut self, node: Listed, watching: &mut Watching<'_>) {
        if let Some(watchlist) = watching.watchlist() {
            watchlist.unwatch(node);
        }
        node.set_status(Status::PASSED_OVER);
        self.offers -= 1;
    }

    /// Somebody has come to want the unit of an offer that was made while nobody else did.
    #[inline]
    fn watch_lone_offer(&mut self, watching: &mut Watching<'_>) -> Option<Holder> {
        let is_unwatched = |node: &Listed| node.status() == Status::OFFERED;
        let node = self.line.first().filter(is_unwatched)?;
        // SAFETY: one that is `OFFERED` is not on the watchlist.
        unsafe { watching.watchlist()?.watch(node) };
        Some(Holder::of(node))
    }

    /// The node must be in the line, and hold no offer and no waker.
    #[inline]
    unsafe fn remove(&mut self, node: Listed) {
        if self.unserved == Some(node) {
            self.unserved = node.next();
        }
        // SAFETY: the caller's promise.
        unsafe { self.line.remove(node) };
        node.set_status(Status::OUT);
    }
}

/// Gives a node that is waiting the latest waker, and returns the one that it replaced.
unsafe fn refresh(node: &Node, latest: &Waker) -> Option<Waker> {
    // SAFETY: the caller's promise.
    let stored = unsafe { node.waker_parts() };
    if stored.data == latest.data() && ptr::eq(stored.vtable, latest.vtable()) {
        return None;
    }
    // The old waker stays until the clone has succeeded: a node that waits always has one.
    let latest = latest.clone();
    // SAFETY: it has a waker, and gets another.
    let replaced = unsafe { node.take_waker() };
    node.put_waker(latest);
    Some(replaced)
}
