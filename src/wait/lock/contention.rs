//! What a contended lock does: the waiter lends the holder its priority, and sleeps.
//!
//! Without the loan, a middling thread that computes would keep a low holder, and so a high
//! waiter, off the core for as long as it liked. The table of sleepers is kept under the shared kernel
//! mutex, whose own holder the kernel raises.

use core::cmp::Reverse;
use core::{iter, ptr};

use super::{CONTENDED, RawLock};
use crate::base::primitives::Ordering::{AcqRel, Acquire, Relaxed, Release};
use crate::base::primitives::{Cell, const_fn, fence, shared_static};
use crate::horizon::clock::KernelTimeout;
use crate::horizon::seam::{ThreadKey, thread_key};
use crate::horizon::{RawHandle, svc};
use crate::thread::registry::{Entry, MOST_THREADS};
use crate::wait::parker::Parker;
use crate::wait::shared_objects::{self, MutexGuard};

shared_static! {
    static SLEEPERS: Sleepers = Sleepers::new();
}

/// The key of a thread that has faulted, or 0.
static MAY_RELOCK: core::sync::atomic::AtomicU32 = core::sync::atomic::AtomicU32::new(0);

/// A waiting thread. It lies on that thread's stack, and is listed only while `acquire` runs.
struct Sleeper {
    thread: ThreadKey,
    lock: *const RawLock,
    /// Its priority, or a higher one on loan to it.
    priority: Cell<u32>,
    /// Whether it was woken before, and found the lock taken again.
    was_overtaken: bool,
    /// Cleared by the holder, on release.
    waiting: Cell<bool>,
    parker: Parker,
    next: Cell<*const Sleeper>,
}

impl Sleeper {
    fn holder(&self) -> Option<ThreadKey> {
        // SAFETY: `acquire` borrows the lock for as long as the sleeper exists.
        self.waiting.get().then(|| unsafe { &*self.lock }.holder())
    }
}

struct Sleepers {
    first: Cell<*const Sleeper>,
}

// SAFETY: each method takes the proof that the shared mutex is held.
unsafe impl Sync for Sleepers {}

impl Sleepers {
    const_fn! {
        const fn new() -> Self {
            Self { first: Cell::new(ptr::null()) }
        }
    }

    fn iter<'a>(&self, _: &'a MutexGuard) -> impl Iterator<Item = &'a Sleeper> {
        // SAFETY: a sleeper needs the mutex to leave the list, and outlives its stay there.
        let follow = |link: &Cell<*const Sleeper>| unsafe { link.get().as_ref() };
        iter::successors(follow(&self.first), move |sleeper| follow(&sleeper.next))
    }

    /// # Safety
    ///
    /// `sleeper` must be removed before it is dropped or moved.
    unsafe fn add(&self, sleeper: &Sleeper, _: &MutexGuard) {
        sleeper.next.set(self.first.replace(sleeper));
    }

    fn remove(&self, sleeper: &Sleeper, held: &MutexGuard) {
        let mut links = iter::once(&self.first).chain(self.iter(held).map(|other| &other.next));
        if let Some(link) = links.find(|link| ptr::eq(link.get(), sleeper)) {
            link.set(sleeper.next.get());
        }
    }

    /// Lends `thread` the highest priority among those who wait for it. If it is waiting too, the
    /// loan is passed on.
    #[inline(never)]
    fn settle_priority(&self, mut thread: ThreadKey, held: &MutexGuard) {
        for _ in 0..MOST_THREADS {
            let lenders = self.iter(held).filter(|s| s.holder() == Some(thread));
            let lent = lenders.fold(u32::MAX, |highest, s| highest.min(s.priority.get()));
            if let Some(entry) = Entry::of(thread) {
                entry.lend_priority(lent);
            }
            let Some(sleeper) = self.iter(held).find(|s| s.thread == thread) else {
                return;
            };
            let Some(holder) = sleeper.holder() else {
                return;
            };
            sleeper.priority.set(lent.min(sleeper.priority.get()));
            thread = holder;
        }
    }
}

/// Lets the calling thread take locks that it holds already, for the report of its fault. The frames
/// that took them never run again.
#[cfg(target_os = "horizon")]
pub(crate) fn let_this_thread_relock(may: bool) {
    MAY_RELOCK.store(if may { thread_key().0 } else { 0 }, Relaxed);
}

/// A panic in here must end the program, hence the ABI. Destructors take locks to leave lists, and
/// one that unwound instead would leave a dangling node.
#[cold]
#[inline(never)]
pub(super) extern "C" fn acquire(lock: &RawLock) {
    assert!(
        !lock.is_held_by_this_thread() || MAY_RELOCK.load(Relaxed) == thread_key().0,
        "deadlock: a waker or value was cloned under a lock, and its `clone` took the same lock"
    );
    let mut was_overtaken = false;
    while !lock.try_acquire() && !lock.is_held_by_this_thread() {
        match shared_objects::mutex() {
            #[cfg(target_os = "horizon")]
            Some(mutex) if MAY_RELOCK.load(Relaxed) == thread_key().0 => {
                unblock_holder(lock, &mutex);
                svc::sleep_thread(shared_objects::RETRY_AFTER);
            }
            Some(mutex) => sleep_until_released(lock, &mutex, was_overtaken),
            None => svc::sleep_thread(shared_objects::RETRY_AFTER),
        }
        was_overtaken = true;
    }
}

/// For a thread that has faulted: the holder of `lock` may be waiting, itself or through others, for
/// a lock that the fault has left taken.
#[cfg(target_os = "horizon")]
fn unblock_holder(lock: &RawLock, mutex: &shared_objects::Lease) {
    let held = MutexGuard::lock(mutex);
    let sleeper_of = |thread| SLEEPERS.iter(&held).find(|s| s.thread == thread);
    let chain = iter::successors(sleeper_of(lock.holder()), |s| sleeper_of(s.holder()?));
    let mut chain = chain.take(MOST_THREADS);
    let stuck = chain
        .find(|s| s.holder() == Some(thread_key()))
        .map(|s| s.lock);
    drop(held);
    if let Some(left_taken) = stuck {
        // SAFETY: its sleeper borrows it until it is released. The report takes locks in their usual
        // order, so a frame from before the fault took this one.
        unsafe { (*left_taken).abandon() };
    }
}

fn sleep_until_released(lock: &RawLock, mutex: &shared_objects::Lease, was_overtaken: bool) {
    let priority = svc::thread_priority(RawHandle::CURRENT_THREAD).unwrap_or(u32::MAX);
    let sleeper = Sleeper {
        thread: thread_key(),
        lock,
        priority: Cell::new(priority),
        was_overtaken,
        waiting: Cell::new(true),
        parker: Parker::new(),
        next: Cell::new(ptr::null()),
    };
    let mut held = MutexGuard::lock(mutex);
    let mark = |word| (word != 0).then_some(word | CONTENDED);
    // Shows us the holder's registry entry, and the holder our lease.
    if lock.0.fetch_update(AcqRel, Relaxed, mark).is_err() {
        return;
    }
    // From here the holder cannot release without the mutex, so it stays the holder.
    // SAFETY: it is removed below, and nothing in between unwinds.
    unsafe { SLEEPERS.add(&sleeper, &held) };
    SLEEPERS.settle_priority(sleeper.thread, &held);
    while sleeper.waiting.get() {
        drop(held);
        sleeper.parker.park(KernelTimeout::FOREVER);
        held = MutexGuard::lock(mutex);
    }
    SLEEPERS.remove(&sleeper, &held);
}

#[cold]
#[inline(never)]
pub(super) fn release(lock: &RawLock) {
    // Pairs with the sleeper's mark, which the caller has seen.
    fence(Acquire);
    let Some(mutex) = shared_objects::mutex() else {
        unreachable!("a sleeper keeps the mutex open");
    };
    let held = MutexGuard::lock(&mutex);
    let waiters = || {
        let waits_for_it = |s: &&Sleeper| s.waiting.get() && ptr::eq(s.lock, lock);
        SLEEPERS.iter(&held).filter(waits_for_it)
    };
    // Waking takes long, so a loop on another core could win every race. Whoever lost one is
    // handed the lock: the highest of them, and of equals the last in the list, who came first.
    let overtaken = waiters().filter(|s| s.was_overtaken);
    let next = overtaken.max_by_key(|s| Reverse(s.priority.get()));
    lock.0.store(next.map_or(0, |s| s.thread.0), Release);
    // All are woken: each that does not get the lock then raises the new holder.
    for sleeper in waiters() {
        sleeper.waiting.set(false);
        sleeper.parker.unpark();
    }
    SLEEPERS.settle_priority(thread_key(), &held);
}
