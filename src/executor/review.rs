//! An executor's part in passing on the [offers] that its tasks do not take up.
//!
//! It gives one task at a time a last chance: the task is queued with a step that wraps its own.
//! So other polls pay nothing.

use super::Local;
use crate::task::header::TaskRef;
use crate::wait::queue::offers::{self, Watch};

impl Local {
    #[inline]
    fn has_offers_to_review(self) -> bool {
        offers::needs_review() || !self.0.noted_offers.is_empty()
    }

    /// Only between polls. It may queue tasks.
    #[inline]
    pub(super) fn review_offers(self) {
        if self.has_offers_to_review() {
            self.begin_review();
        }
    }

    #[cold]
    #[inline(never)]
    fn begin_review(self) {
        let which = match self.0.ready.is_empty() {
            true => Watch::All,
            false => Watch::Old,
        };
        offers::watch_noted(&self.0.noted_offers, which);
        if offers::needs_review()
            && self.0.wrapped_step.get().is_none()
            && let Some(task) = offers::begin_last_chance(which)
        {
            let task = TaskRef::from(task);
            let own_step = task.step.replace(last_chance);
            self.0.wrapped_step.set(Some(own_step));
            self.schedule(task);
        }
    }

    /// For the end of a run: a future on the caller's stack outlives its task, and the executor may
    /// not run again.
    #[inline]
    pub(super) fn hand_in_offers(self) {
        #[cold]
        #[inline(never)]
        fn hand_in(executor: Local) {
            offers::watch_noted(&executor.0.noted_offers, Watch::All);
            offers::pass_on_orphans();
            executor.review_offers();
        }

        if self.has_offers_to_review() {
            hand_in(self);
        }
    }
}

/// The [`Step`](crate::task::header::Step) of the task whose own lies in its executor.
unsafe fn last_chance(task: TaskRef) {
    let executor = task.home.if_local();
    let Some(step) = executor.and_then(|executor| executor.0.wrapped_step.take()) else {
        unreachable!()
    };
    task.step.set(step);
    // SAFETY: it is the task's own step, and the caller's promise holds for it too.
    unsafe { step(task) };
    offers::end_last_chance(task.as_ptr().cast());
}
