//! The threads that Leveret knows, so that a lock's waiter can find and raise its holder.

use core::marker::PhantomData;
use core::ptr;

use super::StackInfo;
use crate::base::primitives::Ordering::{Acquire, Relaxed, Release};
use crate::base::primitives::{
    AtomicPtr, AtomicU32, array_of, const_fn, fence, rolled, shared_static,
};
use crate::horizon::seam::{ThreadKey, thread_key};
use crate::horizon::{Describe, Handle, RawHandle, svc};
use crate::{Error, ErrorKind, Result};

/// The kernel's limit on a process's threads.
pub(crate) const MOST_THREADS: usize = if cfg!(leveret_loom) { 3 } else { 32 };

shared_static! {
    static REGISTRY: [Entry; MOST_THREADS] = array_of!(Entry::new());
}

pub(crate) struct Entry {
    /// The thread's key, or 0 in a free entry.
    thread: AtomicU32,
    handle: AtomicU32,
    /// The priority that it had when it was adopted.
    own_priority: AtomicU32,
    /// The priority that it has now.
    priority: AtomicU32,
    stack: AtomicPtr<StackInfo>,
}

impl Entry {
    const_fn! {
        const fn new() -> Self {
            Self {
                thread: AtomicU32::new(0),
                handle: AtomicU32::new(0),
                own_priority: AtomicU32::new(0),
                priority: AtomicU32::new(0),
                stack: AtomicPtr::new(ptr::null_mut()),
            }
        }
    }

    #[inline(never)]
    pub(crate) fn of(thread: ThreadKey) -> Option<&'static Self> {
        let is_its = |entry: &&Self| entry.thread.load(Relaxed) == thread.0;
        rolled(&REGISTRY[..]).iter().find(is_its)
    }

    /// Gives the thread the higher of its own priority and `lent`. A smaller number is higher.
    #[inline(never)]
    pub(crate) fn lend_priority(&self, lent: u32) {
        let priority = lent.min(self.own_priority.load(Relaxed));
        if self.priority.swap(priority, Relaxed) != priority {
            // A failure costs only the bound on the wait.
            let _ = svc::set_thread_priority(RawHandle(self.handle.load(Relaxed)), priority);
        }
    }

    pub(crate) fn stack(&self) -> Option<&'static StackInfo> {
        // SAFETY: it is null or came from a `&'static StackInfo`.
        unsafe { self.stack.load(Relaxed).as_ref() }
    }
}

/// Keeps the calling thread known to Leveret. See [`adopt`](crate::thread::adopt).
#[must_use = "the thread is adopted only until this is dropped"]
pub struct Adopted {
    /// `None` if the thread was known already.
    entry: Option<(&'static Entry, Handle)>,
    stays_on_its_thread: PhantomData<*const ()>,
}

impl Adopted {
    pub(crate) fn new(stack: Option<&'static StackInfo>) -> Result<Self> {
        let entry = match Entry::of(thread_key()) {
            Some(_) => None,
            None => Some(enrol(stack)?),
        };
        Ok(Self {
            entry,
            stays_on_its_thread: PhantomData,
        })
    }
}

fn enrol(stack: Option<&'static StackInfo>) -> Result<(&'static Entry, Handle)> {
    const FAILURE: &str = "cannot adopt the thread";
    let handle = svc::duplicate_handle(RawHandle::CURRENT_THREAD).or_fail(FAILURE)?;
    let priority = svc::thread_priority(RawHandle::CURRENT_THREAD).or_fail(FAILURE)?;

    let key = thread_key().0;
    let claim = |entry: &&Entry| entry.thread.compare_exchange(0, key, Acquire, Relaxed) == Ok(0);
    let full = Error::new(ErrorKind::Full, "cannot adopt more than 32 threads");
    let entry = rolled(&REGISTRY[..]).iter().find(claim).ok_or(full)?;

    entry.handle.store(handle.as_raw().0, Relaxed);
    entry.own_priority.store(priority, Relaxed);
    entry.priority.store(priority, Relaxed);
    let stack = stack.map_or(ptr::null(), ptr::from_ref);
    entry.stack.store(stack.cast_mut(), Relaxed);
    // Whoever later sees this thread's key in a lock also sees the entry.
    fence(Release);
    Ok((entry, handle))
}

impl Drop for Adopted {
    #[inline(never)]
    fn drop(&mut self) {
        if let Some((entry, _handle)) = &self.entry {
            // It may be dropped inside a critical section, with a priority on loan.
            entry.lend_priority(u32::MAX);
            entry.thread.store(0, Release);
        }
    }
}

impl core::fmt::Debug for Adopted {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Adopted").finish_non_exhaustive()
    }
}
