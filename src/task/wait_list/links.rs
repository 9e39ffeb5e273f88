//! A doubly linked list of nodes that lie in their waiters.

use core::mem::{ManuallyDrop, MaybeUninit};
use core::ptr::NonNull;
use core::task::Waker;

use crate::primitives::Ordering::{Relaxed, Release};
use crate::primitives::{AtomicU32, Cell};

/// It changes under the queue's lock, but for the step from `GRANTED` to `OUT`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Status(u32);

impl Status {
    /// In no list, owed nothing, and with no waker. Only the waiter sets it.
    pub(super) const OUT: Self = Self(0);
    /// In the list of those who wait.
    pub(super) const WAITING: Self = Self(1);
    /// In no list, and promised one unit of the supply.
    pub(super) const CHOSEN: Self = Self(2);
    /// In no list, and the owner of one unit. The queue will not touch the node again.
    pub(super) const GRANTED: Self = Self(3);
    /// Released with all others, and in the list of those who are yet to be woken.
    pub(super) const RELEASING: Self = Self(4);
    /// Released with all others, and in no list.
    pub(super) const RELEASED: Self = Self(5);
}

/// Written when the node enters a list.
type Neighbour = Cell<MaybeUninit<Option<NonNull<Node>>>>;

/// Its cells are guarded by the lock of its queue.
pub(super) struct Node {
    previous: Neighbour,
    next: Neighbour,
    /// A node is out when it is dropped, so there is nothing to drop.
    pub(super) waker: ManuallyDrop<Cell<Option<Waker>>>,
    status: AtomicU32,
}

impl Node {
    #[inline]
    pub(super) fn new() -> Self {
        Self {
            previous: Cell::new(MaybeUninit::uninit()),
            next: Cell::new(MaybeUninit::uninit()),
            waker: ManuallyDrop::new(Cell::new(None)),
            status: AtomicU32::new(Status::OUT.0),
        }
    }

    #[inline]
    pub(super) fn status(&self) -> Status {
        Status(self.status.load(Relaxed))
    }

    #[inline]
    pub(super) fn set_status(&self, status: Status) {
        self.status.store(status.0, Relaxed);
    }
}

pub(super) struct Links {
    first: Option<NonNull<Node>>,
    last: Option<NonNull<Node>>,
}

// SAFETY: a listed node is reached only by whoever holds the list, or the lock around it.
unsafe impl Send for Links {}

impl Links {
    pub(super) const fn new() -> Self {
        Self {
            first: None,
            last: None,
        }
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.first.is_none()
    }

    /// # Safety
    ///
    /// `node` must be in no list, and must leave this one before it moves or is dropped.
    #[inline]
    pub(super) unsafe fn push_back(&mut self, node: &Node) {
        // SAFETY: the last node is listed, and the caller vouches for the new one.
        unsafe { self.insert(self.last, node, None) };
    }

    /// # Safety
    ///
    /// As for [`push_back`](Self::push_back).
    pub(super) unsafe fn push_front(&mut self, node: &Node) {
        // SAFETY: the first node is listed, and the caller vouches for the new one.
        unsafe { self.insert(None, node, self.first) };
    }

    /// The node stays valid for as long as the queue's lock is held.
    #[inline]
    pub(super) fn pop_front(&mut self) -> Option<&Node> {
        // SAFETY: listed nodes are alive, and their waiters need the lock to be dropped.
        let node = unsafe { self.first?.as_ref() };
        // SAFETY: a listed node has its neighbours written, and they are listed.
        unsafe { self.join(None, node.next.get().assume_init()) };
        Some(node)
    }

    /// Takes out the first node, and gives it up: its waiter may drop it at once, with no lock.
    #[inline]
    pub(super) fn grant_front(&mut self) -> Option<Waker> {
        let node = self.pop_front()?;
        let waker = node.waker.take();
        node.status.store(Status::GRANTED.0, Release);
        waker
    }

    /// # Safety
    ///
    /// `node` must be in this list.
    pub(super) unsafe fn remove(&mut self, node: &Node) {
        let (previous, next) = (node.previous.get(), node.next.get());
        // SAFETY: a listed node has its neighbours written, and they are listed.
        unsafe { self.join(previous.assume_init(), next.assume_init()) };
    }

    #[inline]
    unsafe fn insert(
        &mut self,
        previous: Option<NonNull<Node>>,
        node: &Node,
        next: Option<NonNull<Node>>,
    ) {
        let node = Some(NonNull::from(node));
        // SAFETY: the callers pass live nodes.
        unsafe {
            self.join(previous, node);
            self.join(node, next);
        }
    }

    /// Makes two live nodes neighbours. `None` is an end of the list.
    #[inline]
    unsafe fn join(&mut self, earlier: Option<NonNull<Node>>, later: Option<NonNull<Node>>) {
        match earlier {
            // SAFETY: the node is alive.
            Some(node) => unsafe { node.as_ref() }.next.set(MaybeUninit::new(later)),
            None => self.first = later,
        }
        match later {
            // SAFETY: the node is alive.
            Some(node) => unsafe { node.as_ref() }
                .previous
                .set(MaybeUninit::new(earlier)),
            None => self.last = earlier,
        }
    }
}
