//! A doubly linked list of nodes that lie in their waiters.

use core::iter;
use core::mem::MaybeUninit;
use core::ops::Deref;
use core::ptr::NonNull;

use super::node::Node;
use crate::base::primitives::Cell;

/// The kinds of list. A node can be in one of each at once.
pub(super) const IN_QUEUE: usize = 0;
pub(super) const ON_WATCHLIST: usize = 1;

/// Points to a node that is in a list.
///
/// It is used only under a lock that the node's waiter needs in order to leave, and be dropped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Listed(NonNull<Node>);

// SAFETY: a listed node is reached only by whoever holds such a lock.
unsafe impl Send for Listed {}

impl Deref for Listed {
    type Target = Node;

    #[inline]
    fn deref(&self) -> &Node {
        // SAFETY: its waiter cannot be dropped meanwhile, and one that is leaked stays pinned.
        unsafe { self.0.as_ref() }
    }
}

impl Listed {
    /// # Safety
    ///
    /// `node` must be in a list or about to enter one, and leave it before it moves or is dropped.
    #[inline]
    pub(super) unsafe fn new(node: &Node) -> Self {
        Self(node.into())
    }

    /// The one behind it in its queue.
    #[inline]
    pub(super) fn next(self) -> Option<Self> {
        // SAFETY: every listed node is in a queue's list.
        unsafe { self.neighbours[IN_QUEUE].next.get().assume_init() }
    }

    /// The one ahead of it in its queue.
    #[inline]
    pub(super) fn previous(self) -> Option<Self> {
        // SAFETY: as above.
        unsafe { self.neighbours[IN_QUEUE].previous.get().assume_init() }
    }

    /// It, and all behind it in its queue.
    #[inline]
    pub(super) fn onwards(self) -> impl Iterator<Item = Self> {
        iter::successors(Some(self), |node| node.next())
    }
}

/// Written when the node enters a list.
pub(super) struct Neighbours {
    previous: Cell<MaybeUninit<Option<Listed>>>,
    next: Cell<MaybeUninit<Option<Listed>>>,
}

impl Neighbours {
    #[inline]
    pub(super) fn new() -> Self {
        Self {
            previous: Cell::new(MaybeUninit::uninit()),
            next: Cell::new(MaybeUninit::uninit()),
        }
    }
}

pub(super) struct Links<const KIND: usize> {
    first: Option<Listed>,
    last: Option<Listed>,
}

impl<const KIND: usize> Links<KIND> {
    pub(super) const fn new() -> Self {
        Self {
            first: None,
            last: None,
        }
    }

    #[inline]
    pub(super) fn first(&self) -> Option<Listed> {
        self.first
    }

    #[inline]
    pub(super) fn has_several(&self) -> bool {
        // As plain words they compare in one step.
        let address = |end: Option<Listed>| end.map_or(0, |node| node.0.addr().get());
        address(self.first) != address(self.last)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Listed> {
        // SAFETY: the node is in this list, so its neighbours of this kind are written.
        let next = |node: &Listed| unsafe { node.neighbours[KIND].next.get().assume_init() };
        iter::successors(self.first, next)
    }

    /// # Safety
    ///
    /// `node` must be in no list of this kind.
    #[inline]
    pub(super) unsafe fn push_back(&mut self, node: Listed) {
        self.join(self.last, Some(node));
        self.join(Some(node), None);
    }

    /// # Safety
    ///
    /// `node` must be in this list.
    #[inline]
    pub(super) unsafe fn remove(&mut self, node: Listed) {
        let Neighbours { previous, next } = &node.neighbours[KIND];
        // SAFETY: it is in this list, so its neighbours of this kind are written.
        let (previous, next) = unsafe { (previous.get().assume_init(), next.get().assume_init()) };
        self.join(previous, next);
    }

    /// Makes two nodes neighbours. `None` is an end of the list.
    #[inline]
    fn join(&mut self, earlier: Option<Listed>, later: Option<Listed>) {
        match earlier {
            Some(node) => node.neighbours[KIND].next.set(MaybeUninit::new(later)),
            None => self.first = later,
        }
        match later {
            Some(node) => node.neighbours[KIND]
                .previous
                .set(MaybeUninit::new(earlier)),
            None => self.last = earlier,
        }
    }
}
