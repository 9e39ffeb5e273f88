//! A list of nodes that hold offers, which a node can leave without knowing which list it is.

use core::iter;
use core::mem::MaybeUninit;

use crate::base::primitives::{Cell, const_fn};
use crate::wait::queue::links::Listed;

type Link = Cell<MaybeUninit<Option<Listed>>>;

/// # Safety
///
/// `link` must be the start of a list, or that of a node in one.
#[inline]
unsafe fn follow(link: &Link) -> Option<Listed> {
    // SAFETY: those are written.
    unsafe { link.get().assume_init() }
}

/// The latest comes first.
pub(crate) struct Offers(Link);

/// Written when the node enters a list of offers.
pub(in crate::wait::queue) struct OfferLinks {
    /// The link that points to this node.
    place: Cell<MaybeUninit<*const Link>>,
    next: Link,
}

impl OfferLinks {
    #[inline]
    pub(in crate::wait::queue) fn new() -> Self {
        Self {
            place: Cell::new(MaybeUninit::uninit()),
            next: Cell::new(MaybeUninit::uninit()),
        }
    }
}

impl Offers {
    const_fn! {
        pub(crate) const fn new() -> Self {
            Self(Cell::new(MaybeUninit::new(None)))
        }
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.first().is_none()
    }

    #[inline]
    fn first(&self) -> Option<Listed> {
        // SAFETY: it is the start of a list.
        unsafe { follow(&self.0) }
    }

    /// The node that was given last may be removed meanwhile.
    pub(super) fn iter(&self) -> impl Iterator<Item = Listed> {
        // SAFETY: the node is in this list.
        let next = |node: &Listed| unsafe { follow(&node.among_offers.next) };
        iter::successors(self.first(), next)
    }

    /// # Safety
    ///
    /// `node` must be in no list of offers.
    #[inline]
    pub(in crate::wait::queue) unsafe fn add(&'static self, node: Listed) {
        let (links, next) = (&node.among_offers, self.first());
        self.0.set(MaybeUninit::new(Some(node)));
        links.place.set(MaybeUninit::new(&self.0));
        links.next.set(MaybeUninit::new(next));
        if let Some(next) = next {
            core::hint::cold_path();
            next.among_offers.place.set(MaybeUninit::new(&links.next));
        }
    }

    /// # Safety
    ///
    /// `node` must be in a list of offers that the caller may change.
    #[inline]
    pub(in crate::wait::queue) unsafe fn remove(node: Listed) {
        let links = &node.among_offers;
        // SAFETY: its links are written, and the place lies in a static or in a listed node.
        unsafe {
            let (place, next) = (links.place.get(), follow(&links.next));
            (*place.assume_init()).set(MaybeUninit::new(next));
            if let Some(next) = next {
                next.among_offers.place.set(place);
            }
        }
    }
}
