//! A doubly linked list of nodes that lie in their waiters.

use core::iter;
use core::mem::MaybeUninit;
use core::ops::Deref;
use core::ptr::NonNull;

use super::node::Node;
use crate::base::primitives::Cell;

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
        // SAFETY: a listed node is in a queue's list, and nobody follows one in the short form.
        unsafe { self.in_queue.next.get().assume_init() }
    }

    /// The one ahead of it in its queue.
    #[inline]
    pub(super) fn previous(self) -> Option<Self> {
        // SAFETY: as above.
        unsafe { self.in_queue.previous.get().assume_init() }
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

pub(super) struct Links {
    first: Option<Listed>,
    last: Option<Listed>,
}

impl Links {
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

    /// Sets `first` alone, for the short form of a list that is otherwise empty.
    #[inline]
    pub(super) fn set_sole(&mut self, node: Option<Listed>) {
        self.first = node;
    }

    #[inline]
    pub(super) fn has_several(&self) -> bool {
        self.first != self.last
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Listed> {
        iter::successors(self.first, |node| node.next())
    }

    /// # Safety
    ///
    /// `node` must be in no list.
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
        let Neighbours { previous, next } = &node.in_queue;
        // SAFETY: it is in this list, so its neighbours are written.
        let (previous, next) = unsafe { (previous.get().assume_init(), next.get().assume_init()) };
        self.join(previous, next);
    }

    /// As [`push_back`](Self::push_back).
    ///
    /// # Safety
    ///
    /// The list must not be empty either.
    #[inline]
    pub(super) unsafe fn push_behind(&mut self, node: Listed) {
        // SAFETY: the caller's promises.
        unsafe {
            core::hint::assert_unchecked(self.last.is_some());
            self.push_back(node);
        }
    }

    /// # Safety
    ///
    /// `node` must be the first of this list.
    #[inline]
    pub(super) unsafe fn remove_first(&mut self, node: Listed) {
        self.join(None, node.next());
    }

    /// Makes two nodes neighbours. `None` is an end of the list.
    #[inline]
    fn join(&mut self, earlier: Option<Listed>, later: Option<Listed>) {
        match earlier {
            Some(node) => node.in_queue.next.set(MaybeUninit::new(later)),
            None => self.first = later,
        }
        match later {
            Some(node) => node.in_queue.previous.set(MaybeUninit::new(earlier)),
            None => self.last = earlier,
        }
    }
}
