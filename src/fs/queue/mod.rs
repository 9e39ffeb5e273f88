//! Everything that is open or asked for, under one lock, and what a worker is to do next.
//!
//! Each open file has a slot with room for its one [`Operation`], so its requests keep their
//! order, and closing it never needs room. A request on a path has a slot
//! of another kind. Futures only wait: all that they start lies here, so dropping or leaking one
//! loses nothing.

mod file_slot;
mod file_work;
mod path_slot;

use core::cmp::Reverse;
use core::task::Waker;

use file_slot::FileSlot;
use heapless::Vec;
use path_slot::PathSlot;

use super::operation::Operation;
use super::path_request::Plan;
use super::source::Source;
use crate::Error;
use crate::base::primitives::shared_static;
use crate::base::settings::{OPEN_FILES, PATH_REQUESTS};
use crate::print::print_error;
use crate::wait::lock::Lock;
use crate::worker::Urgency;

pub(super) use file_slot::FileId;
pub(super) use path_slot::{PathRequestId, Reply};

shared_static! {
    static QUEUE: Lock<Queue> = Lock::new(Queue::new());
}

/// Slots are added as they are needed, so the static starts as zeros and scans stay short.
pub(super) struct Queue {
    files: Vec<FileSlot, OPEN_FILES>,
    path_requests: Vec<PathSlot, PATH_REQUESTS>,
    last_ticket: Ticket,
    later: Later,
}

/// What must wait until the lock is released. One change leaves at most one of each.
#[derive(Default)]
struct Later {
    wake: Option<Waker>,
    stale_waker: Option<Waker>,
    /// Not an `Option`, whose `None` would not be zeros.
    unowned_failure: Vec<Error, 1>,
}

/// Makes one change to the queue.
pub(super) fn with<T>(change: impl FnOnce(&mut Queue) -> T) -> T {
    let mut queue = QUEUE.lock();
    let value = change(&mut queue);
    let later = core::mem::take(&mut queue.later);
    drop(queue);
    later.happen();
    value
}

impl Later {
    #[inline(never)]
    fn happen(self) {
        drop(self.stale_waker);
        if let Some(waker) = self.wake {
            waker.wake();
        }
        if let Some(error) = self.unowned_failure.first() {
            print_error(error);
        }
    }
}

/// When something was asked for.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Ticket(u64);

/// A place in line. The greatest is served first.
type Rank = (Urgency, Reverse<Ticket>);

#[derive(Clone, Copy)]
enum Candidate {
    File(FileId),
    PathRequest(PathRequestId),
}

/// What a worker has taken.
pub(super) enum Work {
    Step {
        file: FileId,
        source: Source,
        operation: Operation,
        /// It is to be cut short, if it may be.
        must_end: bool,
    },
    Close {
        file: FileId,
        source: Source,
        /// An exit came before its owner was done.
        is_cut_short: bool,
    },
    /// With the slot for what it opens, unless there is none to be had.
    PathRequest(PathRequestId, Plan, Option<FileId>),
}

impl Queue {
    const fn new() -> Self {
        Self {
            files: Vec::new(),
            path_requests: Vec::new(),
            last_ticket: Ticket(0),
            later: Later {
                wake: None,
                stale_waker: None,
                unowned_failure: Vec::new(),
            },
        }
    }

    fn ticket(&mut self) -> Ticket {
        self.last_ticket.0 += 1;
        self.last_ticket
    }

    /// The oldest of the most urgent requests that may start.
    fn best(&self) -> Option<Candidate> {
        let files = self.ready_files();
        let files = files.map(|(rank, file)| (rank, Candidate::File(file)));
        let path_requests = self.ready_path_requests();
        let path_requests =
            path_requests.map(|(rank, path_request)| (rank, Candidate::PathRequest(path_request)));
        let (_, best) = files.chain(path_requests).max_by_key(|&(rank, _)| rank)?;
        Some(best)
    }

    pub(super) fn has_work(&self) -> bool {
        self.best().is_some()
    }

    pub(super) fn take_work(&mut self) -> Option<Work> {
        Some(match self.best()? {
            Candidate::File(file) => self.begin_file(file),
            Candidate::PathRequest(path_request) => self.begin_path_request(path_request),
        })
    }
}

/// Refuses the path requests that have not begun, and has everything that is open closed.
pub(super) fn close_everything() {
    with(|queue| {
        queue.refuse_path_requests();
        queue.close_files();
    });
}
