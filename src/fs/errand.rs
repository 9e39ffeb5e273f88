//! A request on a path, and the future that waits for it.

use core::future::poll_fn;
use core::mem;

use super::config::PATH_REQUESTS;
use super::connection::Connection;
use super::path::Path;
use super::queue::{self, ErrandId, FileId};
use super::source::Source;
use super::{Metadata, OpenOptions, workers};
use crate::primitives::shared_static;
use crate::sync::permits::Permits;
use crate::worker::Urgency;
use crate::{Error, ErrorKind, Result};

const TOO_MANY_OPEN: Error = Error::new(
    ErrorKind::Full,
    "too many files and listings are open: close one, or raise LEVERET_OPEN_FILES",
);

shared_static! {
    static SLOTS: Permits<PATH_REQUESTS> = Permits::new(PATH_REQUESTS);
}

#[derive(Clone)]
pub(super) struct Errand {
    pub(super) plan: Plan,
    pub(super) path: Path,
    pub(super) target: Option<Path>,
}

/// All of an errand but its paths, which are large and so stay out of its future.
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
    Ask(fn(&mut Connection, &Errand) -> Result<Answer>),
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
        let id = self.submit(path, target).inspect_err(|_| SLOTS.give())?;
        let waiting = Waiting(id);
        workers::summon()?;
        let answer = poll_fn(|context| queue::with(|queue| queue.poll_errand(id, context.waker())));
        let answer = answer.await;
        mem::forget(waiting);
        SLOTS.give();
        answer
    }

    #[inline(never)]
    fn submit(self, path: &str, target: Option<&str>) -> Result<ErrandId> {
        let errand = Errand {
            plan: self,
            path: Path::parse(path)?,
            target: target.map(Path::parse).transpose()?,
        };
        let name = errand.path.fingerprint();
        let names = [name, errand.target.as_ref().map_or(name, Path::fingerprint)];
        Ok(queue::with(|queue| queue.submit_errand(&errand, names)))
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
pub(super) fn run(id: ErrandId, connection: &mut Connection) {
    let (errand, file) = queue::with(|queue| queue.running_errand(id));
    let end = |answer| queue::with(|queue| queue.end_errand(id, answer));
    let is_freed = match (errand.plan.task, file) {
        (Task::Ask(ask), _) => end(ask(connection, &errand)),
        (Task::Open(..), None) => end(Err(TOO_MANY_OPEN)),
        (Task::Open(open, options), Some(file)) => {
            let opened = open(connection, &errand.path, &options);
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
