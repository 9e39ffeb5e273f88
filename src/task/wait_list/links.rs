//! A doubly linked list of nodes that lie in their waiters.

use core::ptr::NonNull;
use core::task::Waker;

use crate::primitives::Cell;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Status {
    /// In no list, and owed nothing.
    Out,
    /// In the list of those who wait.
    Waiting,
    /// In no list, and promised one unit of the supply.
    Chosen,
    /// Released with all others, and in the list of those who are yet to be woken.
    Releasing,
    /// Released with all others, and in no list.
    Released,
}

/// Guarded by the lock of its queue.
pub(super) struct Node {
    previous: Cell<Option<NonNull<Node>>>,
    next: Cell<Option<NonNull<Node>>>,
    pub(super) waker: Cell<Option<Waker>>,
    pub(super) status: Cell<Status>,
}

impl Node {
    #[inline]
    pub(super) fn new() -> Self {
        Self {
            previous: Cell::new(None),
            next: Cell::new(None),
            waker: Cell::new(None),
            status: Cell::new(Status::Out),
        }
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
        // SAFETY: it is in this list.
        unsafe { self.remove(node) };
        Some(node)
    }

    /// # Safety
    ///
    /// `node` must be in this list.
    #[inline]
    pub(super) unsafe fn remove(&mut self, node: &Node) {
        // SAFETY: a listed node's neighbours are listed.
        unsafe { self.join(node.previous.get(), node.next.get()) };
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
            Some(node) => unsafe { node.as_ref() }.next.set(later),
            None => self.first = later,
        }
        match later {
            // SAFETY: the node is alive.
            Some(node) => unsafe { node.as_ref() }.previous.set(earlier),
            None => self.last = earlier,
        }
    }
}
