//! The future of a closure that runs on a worker.

use core::pin::Pin;
use core::task::{Context, Poll, ready};
use core::{fmt, mem};

use super::crew::{Books, rouse};
use super::requests::{SlotId, Stage};
use super::{Crew, Hiring, Workers};
use crate::config::REQUESTS;
use crate::horizon::lock::Guard;
use crate::sync::permits::Taking;
use crate::task::wait_list::refresh_waker;
use crate::{Rejected, Result};

/// Which job a free worker takes first. Equals are taken in order, and none is interrupted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Urgency {
    /// For bulk work, such as loading a level ahead of time.
    Low = 0,
    /// The default.
    #[default]
    Normal = 1,
    /// For what must not wait, such as audio.
    High = 2,
}

/// Runs a closure on a worker, from its first poll, and gives its result.
///
/// Up to 8 jobs of each urgency are with a set of workers at once, and others wait their turn. If
/// a worker awaits a job of its own set, it runs the closure itself.
///
/// # Errors
///
/// The closure comes back uncalled if no worker can be started.
///
/// # Cancellation
///
/// Dropping it never blocks. A closure that has not begun is dropped uncalled. One that has runs
/// to its end, and the worker drops its result. A job that is leaked keeps its slot for good.
///
/// # Panics
///
/// If it is polled again after it gave its result.
#[must_use = "the closure does not run unless the job is awaited"]
pub struct Job<F, T> {
    workers: &'static Workers,
    urgency: Urgency,
    permit: Taking<'static, REQUESTS>,
    progress: Progress<F, T>,
}

enum Progress<F, T> {
    Unsent(Work<F, T>),
    /// The slot holds a `Work<F, T>` or a `T`, as its stage says.
    Sent(SlotId),
    Over,
}

/// The two are kept apart so that a caller gets its own value back from a failure.
struct Work<F, T> {
    input: F,
    function: fn(F) -> T,
}

impl<F: Send + 'static, T: Send + 'static> Job<F, T> {
    /// A job that calls `function` with `input`.
    pub(crate) fn new(workers: &'static Workers, input: F, function: fn(F) -> T) -> Self {
        let urgency = Urgency::default();
        Self {
            workers,
            urgency,
            permit: (workers.crew)().slots.lane(urgency).take(),
            progress: Progress::Unsent(Work { input, function }),
        }
    }

    /// Sets how soon a worker takes it.
    pub fn urgency(mut self, urgency: Urgency) -> Self {
        // A job that has been polled is pinned, so this one has not.
        self.urgency = urgency;
        self.permit = (self.workers.crew)().slots.lane(urgency).take();
        self
    }
}

impl<F: Send + 'static, T: Send + 'static> Future for Job<F, T> {
    type Output = Result<T, Rejected<F>>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        // SAFETY: the permit is never moved out, and nothing else is treated as pinned.
        let this = unsafe { self.get_unchecked_mut() };
        let crew = (this.workers.crew)();
        if let Progress::Sent(slot) = this.progress {
            let result = ready!(poll_result(crew, slot, context));
            this.progress = Progress::Over;
            // SAFETY: the request is done, so the slot holds the result.
            return Poll::Ready(Ok(unsafe { take_from(crew, result, slot) }));
        }
        // Waiting for its own set could be waiting for itself.
        if crew.books.lock().includes_this_thread() {
            let Work { input, function } = this.progress.take_work();
            return Poll::Ready(Ok(function(input)));
        }
        // SAFETY: as above.
        ready!(unsafe { Pin::new_unchecked(&mut this.permit) }.poll(context));

        let (work, waker) = (this.progress.take_work(), context.waker().clone());
        let mut books = match books_with_workers(this.workers) {
            Ok(books) => books,
            Err(error) => {
                crew.slots.lane(this.urgency).give();
                return Poll::Ready(Err(Rejected::new(error, work.input)));
            }
        };
        let slot = books.requests.enqueue(this.urgency, run::<F, T>);
        books.requests.get(slot).waker.set(Some(waker));
        // SAFETY: the slot was free, and we hold the lock.
        unsafe { crew.slots.place_of::<Work<F, T>>(slot).write(work) };
        this.progress = Progress::Sent(slot);
        rouse(books, 1);
        Poll::Pending
    }
}

impl<F, T> Progress<F, T> {
    fn take_work(&mut self) -> Work<F, T> {
        let Self::Unsent(work) = mem::replace(self, Self::Over) else {
            panic!("a `Job` was polled after it gave its result");
        };
        work
    }
}

pub(super) fn books_with_workers(workers: &'static Workers) -> Result<Guard<'static, Books>> {
    loop {
        let books = (workers.crew)().books.lock();
        if books.has_workers() {
            return Ok(books);
        }
        drop(books);
        Hiring::ensure_workers(workers)?;
    }
}

/// Gives the lock once the request is done.
fn poll_result<'a>(crew: &'a Crew, slot: SlotId, context: &Context<'_>) -> Poll<Guard<'a, Books>> {
    let mut books = crew.books.lock();
    let request = books.requests.get(slot);
    if request.stage == Stage::Done {
        return Poll::Ready(books);
    }
    let replaced = refresh_waker(&request.waker, context.waker());
    drop(books);
    drop(replaced);
    Poll::Pending
}

/// Moves the value out of a slot, frees the slot, and unlocks.
///
/// # Safety
///
/// The slot must be the caller's, and hold a `V`.
unsafe fn take_from<V>(crew: &Crew, books: Guard<'_, Books>, slot: SlotId) -> V {
    // SAFETY: the caller's promise.
    let value = unsafe { crew.slots.place_of::<V>(slot).read() };
    crew.release(books, slot);
    value
}

/// The [`Run`](super::requests::Run) of a slot that holds a `Work<F, T>`.
unsafe fn run<F, T>(crew: &'static Crew, slot: SlotId) {
    // SAFETY: the slot is this worker's, and its work is read once.
    let Work { input, function } = unsafe { crew.slots.place_of::<Work<F, T>>(slot).read() };
    let result = function(input);

    let mut books = crew.books.lock();
    let request = books.requests.get(slot);
    if request.stage == Stage::Abandoned {
        return crew.release(books, slot);
    }
    // SAFETY: the slot is still this worker's, and empty.
    unsafe { crew.slots.place_of::<T>(slot).write(result) };
    request.stage = Stage::Done;
    let waker = request.waker.take();
    drop(books);
    if let Some(waker) = waker {
        waker.wake();
    }
}

impl<F, T> Drop for Job<F, T> {
    fn drop(&mut self) {
        let Progress::Sent(slot) = self.progress else {
            return;
        };
        let crew = (self.workers.crew)();
        let mut books = crew.books.lock();
        match books.requests.get(slot).stage {
            Stage::Queued => {
                books.requests.dequeue(slot);
                // SAFETY: no worker took it, so the slot holds the work.
                drop(unsafe { take_from::<Work<F, T>>(crew, books, slot) });
            }
            // SAFETY: the slot holds the result.
            Stage::Done => drop(unsafe { take_from::<T>(crew, books, slot) }),
            _ => books.requests.get(slot).stage = Stage::Abandoned,
        }
    }
}

impl<F, T> fmt::Debug for Job<F, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Job")
            .field("urgency", &self.urgency)
            .finish_non_exhaustive()
    }
}
