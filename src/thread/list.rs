//! The list of stacks that have had a thread.

use core::iter;

use super::{StackInfo, StackUsage};
use crate::wait::lock::Lock;

static FIRST: Lock<Option<&'static StackInfo>> = Lock::new(None);

/// A stack's place in the list, once it has one.
pub(crate) struct Listing(Lock<Option<Entry>>);

#[derive(Clone, Copy)]
struct Entry {
    name: &'static str,
    next: Option<&'static StackInfo>,
}

impl Listing {
    pub(crate) const fn new() -> Self {
        Self(Lock::new(None))
    }
}

pub(crate) fn list_thread(stack: &'static StackInfo, name: &'static str) {
    let mut entry = stack.listing.0.lock();
    let next = match *entry {
        Some(listed) => listed.next,
        None => FIRST.lock().replace(stack),
    };
    *entry = Some(Entry { name, next });
}

/// The figures of one thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ThreadStats {
    /// Its name.
    pub name: &'static str,
    /// How deep its stack has been. `None` on the desktop, which uses the host's stacks.
    pub stack: Option<StackUsage>,
}

/// Each thread that Leveret started. One that has ended is listed until another takes its stack.
pub fn threads() -> impl Iterator<Item = ThreadStats> {
    let mut next = *FIRST.lock();
    iter::from_fn(move || {
        let stack = next?;
        let entry = (*stack.listing.0.lock())?;
        next = entry.next;
        Some(ThreadStats {
            name: entry.name,
            stack: stack.usage(),
        })
    })
}
