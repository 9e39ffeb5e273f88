//! The future of a closure that runs on a worker.

use core::pin::Pin;
use core::task::{Context, Poll, ready};
use core::{fmt, mem};

use pin_project_lite::pin_project;

use super::pool::{PoolState, wake_workers};
use super::requests::{Home, SlotId, Stage};
use super::{Starter, WorkerPool, Workers};
use crate::base::settings::REQUESTS;
use crate::horizon::probes::{Wait, pending_on};
use crate::thread::unowned::{self, Source};
use crate::wait::budget::{self, Place};
use crate::wait::lock::Guard;
use crate::wait::permits::{Permits, Taking};
use crate::wait::queue::refresh_waker;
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

pin_project! {
    /// Runs a closure on a worker, from its first poll, and gives its result.
    ///
    /// Up to 8 jobs of each urgency are queued or running at once, and others wait their turn. If a
    /// worker awaits a job of its own set, it runs the closure itself.
    ///
    /// # Errors
    ///
    /// The closure comes back uncalled if no worker can be started.
    ///
    /// # Cancellation
    ///
    /// Dropping it never blocks. A closure that has not begun is dropped uncalled. One that has runs
    /// to its end, and its result is dropped. An `Err` is printed first.
    ///
    /// # Panics
    ///
    /// If it is polled again after it gave its result.
    #[must_use = "the closure does not run unless the job is awaited"]
    pub struct Job<F, T> {
        workers: &'static Workers,
        urgency: Urgency,
        #[pin]
        permit: Taking<'static, Permits<REQUESTS>>,
        // In place of the permit, if the job's maker has waited for one.
        vacancy: Option<Vacancy>,
        progress: Progress<F, T>,
        #[pin]
        home: Home<T>,
        report: fn(&T),
    }

    impl<F, T> PinnedDrop for Job<F, T> {
        fn drop(this: Pin<&mut Self>) {
            this.withdraw();
        }
    }
}

/// The right to one of a lane's slots.
pub(crate) struct Vacancy(&'static Permits<REQUESTS>);

impl Vacancy {
    pub(super) async fn wait(workers: &'static Workers, urgency: Urgency) -> Self {
        let lane = (workers.pool)().slots.lane(urgency);
        lane.take().await;
        Self(lane)
    }
}

impl Drop for Vacancy {
    fn drop(&mut self) {
        self.0.give();
    }
}

enum Progress<F, T> {
    Unsent(Work<F, T>),
    /// Unless the result is home, the slot holds an `Order<F, T>` or a `T`, as its stage says.
    Sent(SlotId),
    Over,
}

/// The two are kept apart so that a caller gets its own value back from a failure.
struct Work<F, T> {
    input: F,
    function: fn(F) -> T,
}

/// What a worker is given: the work, and how to report a result that has no owner.
struct Order<F, T>(Work<F, T>, fn(&T));

impl<F: Send + 'static, T: Send + 'static> Job<F, T> {
    /// A job that calls `function` with `input`.
    pub(crate) fn new(workers: &'static Workers, input: F, function: fn(F) -> T) -> Self {
        let urgency = Urgency::default();
        Self {
            workers,
            urgency,
            permit: (workers.pool)().slots.lane(urgency).take(),
            vacancy: None,
            progress: Progress::Unsent(Work { input, function }),
            home: Home::new(),
            report: |result| unowned::check(Source::Job, result),
        }
    }

    /// Has it sent at its first poll. The vacancy must be of its workers and urgency.
    pub(crate) fn filling(mut self, vacancy: Option<Vacancy>) -> Self {
        self.vacancy = vacancy;
        self
    }

    /// Sets what is done with a result that nobody receives.
    pub(crate) fn reported_by(mut self, report: fn(&T)) -> Self {
        self.report = report;
        self
    }

    /// Sets how soon a worker takes it.
    pub fn urgency(mut self, urgency: Urgency) -> Self {
        // A job that has been polled is pinned, so this one has not.
        self.urgency = urgency;
        self.permit = (self.workers.pool)().slots.lane(urgency).take();
        self
    }
}

impl<F: Send + 'static, T: Send + 'static> Future for Job<F, T> {
    type Output = Result<T, Rejected<F>>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        if let Progress::Sent(slot) = self.progress {
            return self.poll_result(slot, context).map(Ok);
        }
        let place = Place::of(&*self);
        let this = self.project();
        // Waiting for its own set could be waiting for itself.
        if this.workers.includes_this_thread() {
            ready!(budget::poll_spend(place, context.waker()));
            let Work { input, function } = this.progress.take_work();
            return Poll::Ready(Ok(function(input)));
        }
        let slots = &(this.workers.pool)().slots;
        let vacancy = match this.vacancy.take() {
            Some(vacancy) => vacancy,
            None => {
                ready!(this.permit.poll(context));
                Vacancy(slots.lane(*this.urgency))
            }
        };

        let (work, waker) = (this.progress.take_work(), context.waker().clone());
        let mut state = match state_with_workers(this.workers) {
            Ok(state) => state,
            Err(error) => return Poll::Ready(Err(Rejected::new(error, work.input))),
        };
        mem::forget(vacancy);
        let home = this.home.address();
        // SAFETY: the permit is ours, and the slot is filled under the same lock. The job is
        // pinned, so its home stays until `drop` has settled the request, or for good if it leaks.
        let slot = unsafe {
            let slot = (state.requests).enqueue(slots, *this.urgency, run::<F, T>, home);
            (slots.place_of::<Order<F, T>>(slot)).write(Order(work, *this.report));
            slot
        };
        state.requests.get(slot).waker.set(Some(waker));
        *this.progress = Progress::Sent(slot);
        wake_workers(state, 1);
        pending_on!(Wait::Job, *this.workers);
        Poll::Pending
    }
}

impl<F, T> Job<F, T> {
    fn poll_result(self: Pin<&mut Self>, slot: SlotId, context: &Context<'_>) -> Poll<T> {
        let mut state = (self.workers.pool)().state.lock();
        if let Some(result) = self.take_result(&mut state, slot) {
            *self.project().progress = Progress::Over;
            return Poll::Ready(result);
        }
        let request = state.requests.get(slot);
        let replaced = refresh_waker(&request.waker, context.waker());
        let is_stranded = request.stage == Stage::Queued && !state.has_workers();
        drop(state);
        drop(replaced);
        if is_stranded {
            // If none can start, the job still has the workers that a shutdown left behind.
            let _ = Starter::ensure_workers(self.workers);
        }
        pending_on!(Wait::Job, self.workers);
        Poll::Pending
    }

    /// `state` must be that of the job's workers, and `slot` the one that it was sent to.
    fn take_result(&self, state: &mut PoolState, slot: SlotId) -> Option<T> {
        // SAFETY: the caller holds the lock.
        unsafe { self.home.take() }.or_else(|| {
            let request = state.requests.get(slot);
            (request.stage == Stage::Done).then(|| {
                request.stage = Stage::Free;
                // SAFETY: the result has not been moved, so the slot still holds it.
                unsafe { (self.workers.pool)().slots.place_of::<T>(slot).read() }
            })
        })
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

pub(super) fn state_with_workers(workers: &'static Workers) -> Result<Guard<'static, PoolState>> {
    loop {
        let state = (workers.pool)().state.lock();
        if state.has_workers() {
            return Ok(state);
        }
        drop(state);
        Starter::ensure_workers(workers)?;
    }
}

/// The [`Run`](super::requests::Run) of a slot that holds an `Order<F, T>`.
unsafe fn run<F, T>(pool: &'static WorkerPool, slot: SlotId) {
    // SAFETY: the slot is this worker's, and its order is read once.
    let Order(work, report) = unsafe { pool.slots.place_of::<Order<F, T>>(slot).read() };
    let result = (work.function)(work.input);

    let mut state = pool.state.lock();
    let request = state.requests.get(slot);
    if request.stage == Stage::Abandoned {
        pool.release(state, slot);
        return report(&result);
    }
    // SAFETY: the slot is still this worker's, and empty.
    unsafe { pool.slots.place_of::<T>(slot).write(result) };
    request.stage = Stage::Done;
    let waker = request.waker.take();
    drop(state);
    pool.slots.lane_of(slot).give();
    if let Some(waker) = waker {
        waker.wake();
    }
}

impl<F, T> Job<F, T> {
    /// Settles its request, as the job is being dropped.
    fn withdraw(&self) {
        let Progress::Sent(slot) = self.progress else {
            return;
        };
        let pool = (self.workers.pool)();
        let mut state = pool.state.lock();
        if let Some(result) = self.take_result(&mut state, slot) {
            drop(state);
            (self.report)(&result);
        } else if state.requests.get(slot).stage == Stage::Queued {
            state.requests.dequeue(slot);
            // SAFETY: no worker took it, so the slot holds the order.
            let order = unsafe { pool.slots.place_of::<Order<F, T>>(slot).read() };
            pool.release(state, slot);
            drop(order);
        } else {
            state.requests.get(slot).stage = Stage::Abandoned;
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
