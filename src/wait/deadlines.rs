//! Deadlines in order: a leftist heap whose nodes lie in the sleeps themselves.
//!
//! It has no capacity. Adding, cancelling and expiring a deadline each take O(log n) steps at
//! worst. Equal deadlines expire in the order in which they were added.

use core::ptr::NonNull;
use core::task::Waker;

use crate::base::primitives::{Cell, const_fn};
use crate::horizon::clock::Instant;

// A whole word leaves an alarm no padding, so it is built in place.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub(crate) enum Status {
    Unarmed,
    /// In a heap, with a waker.
    Armed,
    Expired,
}

/// While it is armed, it belongs to whoever may use its heap.
pub(crate) struct Alarm {
    pub(crate) deadline: Cell<Instant>,
    pub(crate) status: Cell<Status>,
    pub(crate) waker: Cell<Option<Waker>>,
    serial: Cell<u32>,
    /// The length of the rightmost path, which is never longer on the right than on the left.
    rank: Cell<u32>,
    parent: Cell<Option<Link>>,
    left: Cell<Option<Link>>,
    right: Cell<Option<Link>>,
}

impl Alarm {
    const_fn! {
        #[inline]
        pub(crate) const fn new(deadline: Instant) -> Self {
            Self {
                deadline: Cell::new(deadline),
                status: Cell::new(Status::Unarmed),
                waker: Cell::new(None),
                serial: Cell::new(0),
                rank: Cell::new(1),
                parent: Cell::new(None),
                left: Cell::new(None),
                right: Cell::new(None),
            }
        }
    }

    #[inline]
    fn precedes(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.deadline.get(), other.deadline.get());
        // The low words alone show that nearly all deadlines differ.
        if ours.ticks() as u32 == theirs.ticks() as u32 {
            core::hint::cold_path();
            if ours == theirs {
                return self.serial.get().wrapping_sub(other.serial.get()) > u32::MAX / 2;
            }
        }
        ours < theirs
    }

    /// Restores the order of the children, and says whether the rank changed.
    fn rebalance(&self) -> bool {
        let old_rank = self.rank.get();
        self.rebalance_over(rank_of(self.right.get())) != old_rank
    }

    /// The same, where the right child has this rank. Gives the new rank.
    #[inline]
    fn rebalance_over(&self, right_rank: u32) -> u32 {
        let left_rank = rank_of(self.left.get());
        if left_rank < right_rank {
            self.left.set(self.right.replace(self.left.get()));
        }
        self.rank.set(left_rank.min(right_rank) + 1);
        self.rank.get()
    }
}

#[inline]
fn rank_of(heap: Option<Link>) -> u32 {
    heap.map_or(0, |root| root.rank.get())
}

/// Points to an armed alarm, which by the contract of `arm` is alive.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Link(NonNull<Alarm>);

impl Link {
    #[inline]
    fn hang_right(self, child: Link) {
        self.right.set(Some(child));
        child.parent.set(Some(self));
    }
}

impl core::ops::Deref for Link {
    type Target = Alarm;

    fn deref(&self) -> &Alarm {
        // SAFETY: links are followed only within the heap, and no user code runs meanwhile.
        unsafe { self.0.as_ref() }
    }
}

pub(crate) struct Deadlines {
    root: Cell<Option<Link>>,
    next_serial: Cell<u32>,
}

// SAFETY: armed alarms belong to whoever may use the heap.
unsafe impl Send for Deadlines {}

impl Deadlines {
    const_fn! {
        pub(crate) const fn new() -> Self {
            Self {
                root: Cell::new(None),
                next_serial: Cell::new(0),
            }
        }
    }

    #[inline]
    pub(crate) fn nearest(&self) -> Option<Instant> {
        self.root.get().map(|alarm| alarm.deadline.get())
    }

    /// # Safety
    ///
    /// `alarm` must not be armed, and must neither move nor be dropped until it is no longer.
    pub(crate) unsafe fn arm(&self, alarm: &Alarm) {
        let serial = self.next_serial.get();
        self.next_serial.set(serial.wrapping_add(1));
        alarm.serial.set(serial);
        alarm.status.set(Status::Armed);
        alarm.rank.set(1);
        let alarm = Some(Link(alarm.into()));
        self.root.set(merge(self.root.get(), alarm, None));
    }

    /// # Safety
    ///
    /// `alarm` must be armed in this heap.
    #[inline(never)]
    pub(crate) unsafe fn disarm(&self, alarm: &Alarm) {
        alarm.status.set(Status::Unarmed);
        let mut ancestor = alarm.parent.get();
        let place = match &ancestor {
            None => &self.root,
            Some(parent) if parent.left.get() == Some(Link(alarm.into())) => &parent.left,
            Some(parent) => &parent.right,
        };
        place.set(merge(alarm.left.take(), alarm.right.take(), ancestor));
        while let Some(changed) = ancestor.filter(|alarm| alarm.rebalance()) {
            ancestor = changed.parent.get();
        }
    }

    /// Takes out the nearest alarm, if it is due by `now`, and leaves it with `status`.
    pub(crate) fn pop_due(&self, now: Instant, status: Status) -> Option<Waker> {
        let alarm = self
            .root
            .get()
            .filter(|alarm| alarm.deadline.get() <= now)?;
        // SAFETY: the root is armed in this heap.
        unsafe { self.disarm(&alarm) };
        alarm.status.set(status);
        alarm.waker.take()
    }

    pub(crate) fn expire(&self, now: Instant) {
        self.wake_due(now, Status::Expired);
    }

    /// Wakes every sleep early, so that it is kept somewhere else.
    pub(crate) fn evict_all(&self) {
        self.wake_due(Instant::from_ticks(u64::MAX), Status::Unarmed);
    }

    #[inline(never)]
    fn wake_due(&self, now: Instant, status: Status) {
        while let Some(waker) = self.pop_due(now, status) {
            waker.wake();
        }
    }
}

/// Merges two heaps along their rightmost paths, and hangs the result under `parent`.
#[inline(never)]
fn merge(a: Option<Link>, b: Option<Link>, parent: Option<Link>) -> Option<Link> {
    let (Some(a), Some(b)) = (a, b) else {
        return a.or(b).inspect(|root| root.parent.set(parent));
    };
    let (root, mut rest) = if b.precedes(&a) { (b, a) } else { (a, b) };
    root.parent.set(parent);

    let mut lowest = root;
    while let Some(right) = lowest.right.get() {
        if rest.precedes(&right) {
            lowest.hang_right(rest);
            (lowest, rest) = (rest, right);
        } else {
            lowest = right;
        }
    }
    lowest.hang_right(rest);

    let mut rank = lowest.rebalance_over(rest.rank.get());
    while let Some(above) = lowest.parent.get().filter(|_| lowest != root) {
        rank = above.rebalance_over(rank);
        lowest = above;
    }
    Some(root)
}

#[cfg(all(test, not(target_os = "horizon"), not(leveret_loom)))]
mod tests {
    use std::vec::Vec;

    use proptest::prelude::*;

    use super::*;

    /// Checks order, parents and ranks, and returns the number of alarms.
    fn audit(link: Option<Link>, parent: Option<Link>) -> u32 {
        let Some(alarm) = link else { return 0 };
        assert!(alarm.parent.get() == parent);
        assert!(parent.is_none_or(|parent| parent.precedes(&alarm)));
        assert!(rank_of(alarm.left.get()) >= rank_of(alarm.right.get()));
        assert_eq!(alarm.rank.get(), rank_of(alarm.right.get()) + 1);
        let count = 1 + audit(alarm.left.get(), link) + audit(alarm.right.get(), link);
        assert!(alarm.rank.get() <= (count + 1).ilog2());
        count
    }

    proptest! {
        #[test]
        fn alarms_leave_in_order_whatever_was_armed_and_cancelled(
            deadlines in prop::collection::vec(0..20_u64, 60),
            toggles in prop::collection::vec(0..60_usize, 0..300),
            first_serial in prop_oneof![Just(0), Just(u32::MAX - 50)],
        ) {
            let alarm_at = |&ticks| Alarm::new(Instant::from_ticks(ticks));
            let alarms: Vec<_> = deadlines.iter().map(alarm_at).collect();
            let heap = Deadlines::new();
            heap.next_serial.set(first_serial);

            let mut armed = Vec::new();
            for index in toggles {
                if armed.contains(&index) {
                    armed.retain(|&other| other != index);
                    // SAFETY: it is armed in this heap.
                    unsafe { heap.disarm(&alarms[index]) };
                } else {
                    armed.push(index);
                    alarms[index].waker.set(Some(Waker::noop().clone()));
                    // SAFETY: it is not armed, and outlives the heap.
                    unsafe { heap.arm(&alarms[index]) };
                }
                prop_assert_eq!(audit(heap.root.get(), None) as usize, armed.len());
            }

            armed.sort_by_key(|&index| deadlines[index]);
            for index in armed {
                let due = Instant::from_ticks(deadlines[index]);
                prop_assert!(heap.pop_due(due, Status::Expired).is_some());
                prop_assert!(alarms[index].status.get() == Status::Expired);
            }
            prop_assert!(heap.nearest().is_none());
        }
    }
}
