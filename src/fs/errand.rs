//! A request on a path, and the future that waits for it.

use core::future::poll_fn;
use core::mem;

use super::config::PATH_REQUESTS;
use super::connection::Connection;
use super::path::{Fingerprint, Path};
use super::queue::{self, ErrandId, FileId};
use super::source::Source;
use super::{Metadata, OpenOptions, workers};
use crate::horizon::lock::Lock;
use crate::primitives::{array_of, shared_static};
use crate::sync::permits::Permits;
use crate::worker::Urgency;
use crate::{Error, ErrorKind, Result};

const TOO_MANY_OPEN: Error = Error::new(
    ErrorKind::Full,
    "too many files and listings are open: close one, or raise LEVERET_OPEN_FILES",
);

shared_static! {
    static SLOTS: Permits<PATH_REQUESTS> = Permits::new(PATH_REQUESTS);
    /// Each slot's stage gives its paths to one thread at a time, so nobody waits at these locks.
    static PATHS: [Lock<Paths>; PATH_REQUESTS] = array_of!(Lock::new(Paths {
        path: Path::new(),
        target: Path::new(),
    }));
}

pub(super) struct Paths {
    pub(super) path: Path,
    /// The path again, unless the errand has two.
    pub(super) target: Path,
}

/// All of an errand but its paths.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub(super) task: Task,
    pub(super) urgency: Urgency,
    pub(super) reach: Reach,
    pub(super) is_slow: bool,
}

/// What the worker calls. As these are pointers, only those that a program uses are linked.
#[derive(Clone, Copy)]
pub(super) enum Task {
    Ask(fn(&mut Connection, &Paths) -> Result<Answer>),
    Open(
        fn(&mut Connection, &Path, &OpenOptions) -> Result<Source>,
        OpenOptions,
    ),
}

/// Which open files make a difference to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// One of that very path.
    Name,
    /// Any that may lie below the path.
    Contents,
}

#[derive(Clone, Copy)]
pub(super) enum Answer {
    Done,
    Bytes(u64),
    Metadata(Metadata),
    /// Whoever takes the answer owns the slot.
    Opened(FileId),
}

impl Plan {
    pub(super) fn new(task: Task, reach: Reach) -> Self {
        Self {
            task,
            urgency: Urgency::default(),
            reach,
            is_slow: false,
        }
    }

    pub(super) fn slow(self) -> Self {
        Self {
            is_slow: true,
            ..self
        }
    }

    pub(super) fn opens(&self) -> bool {
        matches!(self.task, Task::Open(..))
    }

    pub(super) async fn carry_out(self, path: &str, target: Option<&str>) -> Result<Answer> {
        SLOTS.take().await;
        let id = queue::with(|queue| queue.reserve_errand(self));
        let waiting = Waiting(id);
        let names = PATHS[id.index()].lock().set(path, target)?;
        queue::with(|queue| queue.submit_errand(id, names));
        workers::summon()?;
        let answer = poll_fn(|context| queue::with(|queue| queue.poll_errand(id, context.waker())));
        let answer = answer.await;
        mem::forget(waiting);
        SLOTS.give();
        answer
    }
}

impl Paths {
    fn set(&mut self, path: &str, target: Option<&str>) -> Result<[Fingerprint; 2]> {
        self.path.set(path)?;
        self.target.set(target.unwrap_or(path))?;
        Ok([&self.path, &self.target].map(Path::fingerprint))
    }
}

/// Abandons the errand when it is dropped.
struct Waiting(ErrandId);

impl Drop for Waiting {
    fn drop(&mut self) {
        if queue::with(|queue| queue.abandon_errand(self.0)) {
            SLOTS.give();
            // It may have opened a file, or been in another errand's way.
            workers::summon_if_needed();
        }
    }
}

/// Does an errand that this worker has taken.
#[inline(never)]
pub(super) fn run(id: ErrandId, task: Task, file: Option<FileId>, connection: &mut Connection) {
    // Unlocked at the end of each statement, before the slot can be used again.
    let paths = || PATHS[id.index()].lock();
    let end = |answer| queue::with(|queue| queue.end_errand(id, answer));
    let is_freed = match (task, file) {
        (Task::Ask(ask), _) => {
            let answer = ask(connection, &paths());
            end(answer)
        }
        (Task::Open(..), None) => end(Err(TOO_MANY_OPEN)),
        (Task::Open(open, options), Some(file)) => {
            let opened = open(connection, &paths().path, &options);
            queue::with(|queue| {
                let answer = queue.end_opening(file, opened);
                queue.end_errand(id, answer)
            })
        }
    };
    if is_freed {
        SLOTS.give();
    }
}
