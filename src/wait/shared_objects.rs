//! The two kernel objects that all of Leveret's sleeping threads share: an address arbiter and
//! a mutex. Each is made when it is first needed, and a program that never contends has neither.

use core::time::Duration;

use crate::base::primitives::Ordering::{Acquire, Relaxed, Release};
use crate::base::primitives::{AtomicU32, const_fn, shared_static};
use crate::base::shutdown::{Part, Rank};
use crate::horizon::clock::KernelTimeout;
use crate::horizon::{Handle, RawHandle, svc};

static PART: Part = Part::new(Rank::KernelObjects, || {
    close_unused();
    Ok(())
});

shared_static! {
    static ARBITER: SharedHandle = SharedHandle::new();
    static MUTEX: SharedHandle = SharedHandle::new();
}

/// How long a thread sleeps before it looks again, if the program has left it no object to use.
pub(crate) const RETRY_AFTER: KernelTimeout =
    KernelTimeout::from_duration(Duration::from_micros(200));

/// The arbiter, or `None` if the process cannot have another.
pub(super) fn arbiter() -> Option<Lease> {
    existing_arbiter().or_else(|| {
        // The process may have only two, so two threads must not each make one.
        let mutex = mutex();
        let _alone = mutex.as_ref().map(MutexGuard::lock);
        ARBITER.lease_or_create(svc::create_arbiter)
    })
}

pub(super) fn existing_arbiter() -> Option<Lease> {
    Some(ARBITER.lease()?).filter(|lease| lease.handle != RawHandle::NONE)
}

/// The mutex, or `None` if the process cannot have another. Always `Some` while a lease is out.
pub(super) fn mutex() -> Option<Lease> {
    MUTEX.lease_or_create(svc::create_mutex)
}

/// Closes both, unless a thread is using them.
pub(crate) fn close_unused() {
    ARBITER.close_if_unused();
    MUTEX.close_if_unused();
}

struct SharedHandle {
    handle: AtomicU32,
    /// The number of leases, or `CLOSING`.
    leases: AtomicU32,
}

/// Set by `close_if_unused` when there is no lease, and cleared by it. Excludes new leases.
const CLOSING: u32 = u32::MAX;

impl SharedHandle {
    const_fn! {
        const fn new() -> Self {
            Self {
                handle: AtomicU32::new(0),
                leases: AtomicU32::new(0),
            }
        }
    }

    #[inline(never)]
    fn lease(&'static self) -> Option<Lease> {
        let one_more = |leases: u32| leases.checked_add(1);
        self.leases.fetch_update(Acquire, Relaxed, one_more).ok()?;
        Some(Lease {
            owner: self,
            handle: RawHandle(self.handle.load(Acquire)),
        })
    }

    #[inline(never)]
    fn lease_or_create(&'static self, create: fn() -> svc::Result<Handle>) -> Option<Lease> {
        PART.join();
        let mut lease = self.lease()?;
        if lease.handle == RawHandle::NONE {
            let ours = create().ok()?;
            let raw = ours.as_raw().0;
            lease.handle = match self.handle.compare_exchange(0, raw, Release, Acquire) {
                Ok(_) => ours.into_raw(),
                Err(theirs) => RawHandle(theirs),
            };
        }
        Some(lease)
    }

    #[inline(never)]
    fn close_if_unused(&self) {
        let Ok(_) = self.leases.compare_exchange(0, CLOSING, Acquire, Relaxed) else {
            return;
        };
        let handle = RawHandle(self.handle.swap(0, Relaxed));
        if handle != RawHandle::NONE {
            // SAFETY: there is no lease, and the handle is no longer published.
            unsafe { svc::close_handle(handle) };
        }
        self.leases.store(0, Release);
    }
}

/// Keeps a shared object open.
pub(super) struct Lease {
    owner: &'static SharedHandle,
    pub(super) handle: RawHandle,
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.owner.leases.fetch_sub(1, Release);
    }
}

/// Proof that this thread holds the shared mutex. The kernel raises its holder.
pub(super) struct MutexGuard<'a>(&'a Lease);

impl<'a> MutexGuard<'a> {
    #[inline(never)]
    pub(super) fn lock(mutex: &'a Lease) -> Self {
        let locked = svc::wait(mutex.handle, KernelTimeout::FOREVER).is_ok();
        assert!(locked, "Leveret's kernel mutex was closed by other code");
        Self(mutex)
    }
}

impl Drop for MutexGuard<'_> {
    fn drop(&mut self) {
        // It cannot fail: this thread holds the mutex.
        let _ = svc::release_mutex(self.0.handle);
    }
}
