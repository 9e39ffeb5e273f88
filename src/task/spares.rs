//! The free slots that a local pool's executor keeps to itself, and reaches with no lock.
//!
//! Each tenure that is passed here must be that of an executor of the calling thread, now or earlier.

use super::header::TaskRef;
use crate::base::primitives::Ordering::{Acquire, Relaxed, Release};
use crate::base::primitives::{AtomicU32, Cell, const_fn};
use crate::executor::Tenure;

pub(super) struct Spares {
    /// The tenure of the executor that owns the pool, or 0. Only that executor writes its tenure.
    owner: AtomicU32,
    /// The owner's tenure while it may keep slots, and 0 while somebody may be waiting for one.
    keeper: AtomicU32,
    /// The keeper's, linked through their headers.
    top: Cell<Option<TaskRef>>,
}

// SAFETY: the cell is reached only through `OwnSpares`, and `owner` orders one owner before the next.
unsafe impl Sync for Spares {}

impl Spares {
    const_fn! {
        pub(super) const fn new() -> Self {
            Self {
                owner: AtomicU32::new(0),
                keeper: AtomicU32::new(0),
                top: Cell::new(None),
            }
        }
    }

    #[inline(always)]
    pub(super) fn of(&self, executor: Tenure) -> Option<OwnSpares<'_>> {
        let is_keeper = self.keeper.load(Relaxed) == executor.0;
        is_keeper.then_some(OwnSpares(&self.top))
    }

    /// Whether the pool has an owner, which is not `executor`.
    pub(super) fn is_foreign_to(&self, executor: Option<Tenure>) -> bool {
        let owner = self.owner.load(Relaxed);
        owner != 0 && executor != Some(Tenure(owner))
    }

    /// Only for the owner, when nobody waits.
    pub(super) fn begin_keeping(&self, owner: Tenure) {
        self.keeper.store(owner.0, Relaxed);
    }

    /// Has each slot come back under the pool's lock. Only for the owner, when it has no spares.
    pub(super) fn stop_keeping(&self) {
        self.keeper.store(0, Relaxed);
    }

    /// Makes `executor` the owner if there is none, and says whether it is the owner now.
    pub(super) fn claim(&self, executor: Tenure) -> bool {
        let claimed = self.owner.compare_exchange(0, executor.0, Acquire, Relaxed);
        claimed.is_ok() || claimed == Err(executor.0)
    }

    /// Has `free` take each of the spares of `executor`, which then owns the pool no longer.
    pub(super) fn give_up(&self, executor: Tenure, free: impl Fn(TaskRef)) {
        if let Some(spares) = self.of(executor) {
            self.stop_keeping();
            core::iter::from_fn(|| spares.pop()).for_each(free);
        }
        if self.owner.load(Relaxed) == executor.0 {
            self.owner.store(0, Release);
        }
    }
}

pub(super) struct OwnSpares<'a>(&'a Cell<Option<TaskRef>>);

impl OwnSpares<'_> {
    #[inline(always)]
    pub(super) fn pop(&self) -> Option<TaskRef> {
        let Some(slot) = self.0.get() else {
            core::hint::cold_path();
            return None;
        };
        self.0.set(slot.next.get());
        Some(slot)
    }

    #[inline(always)]
    pub(super) fn push(&self, slot: TaskRef) {
        slot.next.set(self.0.replace(Some(slot)));
    }

    pub(super) fn len(&self) -> usize {
        core::iter::successors(self.0.get(), |slot| slot.next.get()).count()
    }
}
