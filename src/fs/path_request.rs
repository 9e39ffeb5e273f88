//! A request on a path, and the future that waits for it.

use core::fmt::Display;
use core::future::poll_fn;
use core::mem;

use super::connection::Connection;
use super::path::{Fingerprint, Path};
use super::queue::{self, FileId, PathRequestId, Reply};
use super::report::{self, ENDED_FIRST, is_dropped_by_exit};
use super::source::{CUT_SHORT, Source};
use super::{Metadata, OpenOptions, workers};
use crate::base::primitives::{array_of, shared_static};
use crate::base::settings::PATH_REQUESTS;
use crate::horizon::date_time::DateTime;
use crate::horizon::exit_limit::CardWrite;
use crate::print::print_error;
use crate::wait::budget;
use crate::wait::lock::Lock;
use crate::wait::permits::Permits;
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
    /// The path again, unless the path request has two.
    pub(super) target: Path,
}

/// All of a path request but its paths.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    /// What an error says could not be done.
    pub(super) verb: &'static str,
    pub(super) task: Task,
    pub(super) urgency: Urgency,
    pub(super) reach: Reach,
    pub(super) effect: Effect,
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
    /// A shutdown came before it had begun.
    Refuse,
}

/// Which open files make a difference to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// One of that very path.
    Name,
    /// Any that may lie below the path.
    Contents,
}

/// What it does to the card.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effect {
    Looks,
    Changes,
    /// It begins new contents for a file.
    Stages,
}

#[derive(Clone, Copy)]
pub(super) enum Answer {
    Done,
    Exists(bool),
    Bytes(u64),
    Metadata(Metadata),
    Time(DateTime),
    /// Whoever takes the answer owns the slot.
    Opened(FileId),
}

impl Plan {
    pub(super) const fn new(verb: &'static str, task: Task, reach: Reach) -> Self {
        Self {
            verb,
            task,
            urgency: Urgency::Normal,
            reach,
            effect: Effect::Looks,
            is_slow: false,
        }
    }

    pub(super) const fn changing(self) -> Self {
        Self {
            effect: Effect::Changes,
            ..self
        }
    }

    pub(super) const fn slow(self) -> Self {
        Self {
            is_slow: true,
            ..self
        }
    }

    pub(super) fn opens(&self) -> bool {
        matches!(self.task, Task::Open(..))
    }

    pub(super) async fn carry_out(&self, path: &str, target: Option<&str>) -> Result<Answer> {
        let reply = Reply::new();
        let mut request = Request {
            plan: self,
            path,
            target,
            reply: &reply,
            slot: None,
        };
        // A path that is refused needs no worker, and is always ready.
        budget::spend().await;
        SLOTS.take().await;
        // SAFETY: `reply` lies in this pinned future, so it stays until the future is dropped.
        // `request` is dropped before it, and abandons the path request.
        let id = queue::with(|queue| unsafe { queue.reserve_path_request(*self, &reply) });
        request.slot = Some(id);
        let answer = match request.submit(id) {
            Ok(()) => {
                poll_fn(|context| {
                    queue::with(|queue| queue.poll_path_request(id, &reply, context.waker()))
                })
                .await
            }
            Err(error) => {
                request.abandon(id);
                Err(error)
            }
        };
        let answer = answer.map_err(|error| request.explain(error));
        mem::forget(request);
        answer
    }
}

/// The future's side of a path request, which is abandoned when this is dropped.
struct Request<'a> {
    plan: &'a Plan,
    path: &'a str,
    target: Option<&'a str>,
    reply: &'a Reply,
    slot: Option<PathRequestId>,
}

impl Request<'_> {
    fn submit(&self, id: PathRequestId) -> Result<()> {
        let mut paths = PATHS[id.index()].lock();
        let names = paths.set(self.path, self.target)?;
        let ancestors = paths.path.ancestors_fingerprints();
        drop(paths);
        queue::with(|queue| queue.submit_path_request(id, names, ancestors));
        workers::request_worker()
    }

    /// Says whether a worker had begun it.
    fn abandon(&self, id: PathRequestId) -> bool {
        let has_begun = queue::with(|queue| queue.abandon_path_request(id, self.reply));
        if !has_begun {
            SLOTS.give();
        }
        // It may have opened a file, or been in another path request's way.
        workers::request_worker_if_needed();
        has_begun
    }

    fn explain(&self, error: Error) -> Error {
        let target = self.target.as_ref().map(|target| target as &dyn Display);
        report::on_path(error, self.plan.verb, &self.path, target)
    }
}

impl Drop for Request<'_> {
    fn drop(&mut self) {
        let has_begun = self.slot.is_some_and(|id| self.abandon(id));
        // A file that is opened for writing was still to be written.
        let is_unfinished = !has_begun || self.plan.opens();
        if self.plan.effect != Effect::Looks && is_unfinished && is_dropped_by_exit() {
            print_error(&self.explain(ENDED_FIRST));
        }
    }
}

impl Paths {
    fn set(&mut self, path: &str, target: Option<&str>) -> Result<[Fingerprint; 2]> {
        self.path.set(path)?;
        self.target.set(target.unwrap_or(path))?;
        Ok([&self.path, &self.target].map(Path::fingerprint))
    }
}

/// Does a path request that this worker has taken.
#[inline(never)]
pub(super) fn run(
    id: PathRequestId,
    plan: Plan,
    file: Option<FileId>,
    connection: &mut Connection,
) {
    let _writing = (plan.effect != Effect::Looks).then(CardWrite::begin);
    let paths = PATHS[id.index()].lock();
    let mut opened = None;
    let answer = match (plan.task, file) {
        (Task::Ask(ask), _) => ask(connection, &paths),
        (Task::Open(..), None) => Err(TOO_MANY_OPEN),
        (Task::Open(open, options), Some(file)) => {
            file.path().copy_from(&paths.path);
            open(connection, &paths.path, &options).map(|source| {
                opened = Some(source);
                Answer::Opened(file)
            })
        }
        (Task::Refuse, _) => {
            // The thread that asked for it may never run again.
            if plan.effect != Effect::Looks {
                print_error(&report::on_path(ENDED_FIRST, plan.verb, &paths.path, None));
            }
            Err(CUT_SHORT)
        }
    };
    drop(paths);
    queue::with(|queue| {
        if let Some(file) = file {
            queue.end_opening(file, opened);
        }
        queue.end_path_request(id, answer);
    });
    SLOTS.give();
}
