//! An executor's part in passing on the [offers] that its tasks do not take up.
//!
//! It gives one task at a time a last chance: the task is queued with a step that wraps its own.
//! So other polls pay nothing.

use super::Local;
use crate::task::header::TaskRef;
use crate::task::wait_list::offers;

impl Local {
    /// Only between polls. It may queue tasks.
    #[inline]
    pub(super) fn review_offers(self) {
        if offers::is_any_watched() {
            self.begin_review();
        }
    }

    #[cold]
    #[inline(never)]
    fn begin_review(self) {
        if self.0.wrapped_step.get().is_some() {
            return;
        }
        let Some(task) = offers::begin_last_chance() else {
            return offers::pass_on_orphans();
        };
        self.0
            .wrapped_step
            .set(Some(task.step.replace(last_chance)));
        self.schedule(task);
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
    offers::end_last_chance(task);
}
