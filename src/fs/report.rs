//! Saying on which path something failed.

use core::fmt::Display;

use super::path::Path;
use super::queue::FileId;
use crate::base::primitives::{array_of, shared_static};
use crate::base::settings::OPEN_FILES;
use crate::executor::Scheduler;
use crate::wait::lock::{Guard, Lock};
use crate::{Error, ErrorKind};

/// Printed for a change that its task or thread was still waiting for.
pub(super) const ENDED_FIRST: Error = Error::new(
    ErrorKind::Aborted,
    "the program, or the task's executor, ended first",
);

shared_static! {
    static OPEN_PATHS: [Lock<Path>; OPEN_FILES] = array_of!(Lock::new(Path::new()));
}

/// Whether what this thread drops now is cut short by an exit, and not cancelled by the program.
pub(super) fn is_dropped_by_exit() -> bool {
    Scheduler::current().is_some_and(|executor| executor.is_stopping())
}

#[inline(never)]
pub(super) fn on_path(
    error: Error,
    verb: &str,
    path: &dyn Display,
    target: Option<&dyn Display>,
) -> Error {
    match target {
        None => error.about(format_args!("cannot {verb} \"{path}\"")),
        Some(target) => error.about(format_args!("cannot {verb} \"{path}\" to \"{target}\"")),
    }
}

impl FileId {
    /// What the file was opened as.
    pub(super) fn path(self) -> Guard<'static, Path> {
        OPEN_PATHS[self.index()].lock()
    }

    pub(super) fn explain(self, verb: &str, error: Error) -> Error {
        on_path(error, verb, &*self.path(), None)
    }
}
