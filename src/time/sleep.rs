//! Waiting for a moment.

use core::fmt;
use core::marker::{PhantomData, PhantomPinned};
use core::pin::Pin;
use core::task::{Context, Poll, Waker};

use super::{Duration, Instant};
use crate::base::primitives::Cell;
use crate::horizon::probes::{Wait, pending_on};
use crate::task::header::TaskRef;
use crate::wait::deadlines::{Alarm, Deadlines, Status};
use crate::wait::queue::refresh_waker;
use crate::wait::{budget, timekeeper};

/// Waits until `duration` has passed since this call. See [`Sleep`].
#[inline]
pub fn sleep(duration: Duration) -> Sleep {
    sleep_until(Instant::now() + duration)
}

/// Waits until `deadline`. See [`Sleep`].
#[inline]
pub fn sleep_until(deadline: Instant) -> Sleep {
    Sleep {
        alarm: Alarm::new(deadline),
        place: Cell::new(Place::Nowhere),
        _pinned_to_its_thread: PhantomData,
    }
}

/// The future of [`sleep`] and [`sleep_until`].
///
/// Each poll reads the clock, and ends the sleep if its deadline has passed. So a sleep of zero
/// does not let other tasks run, as [`yield_now`](crate::task::yield_now) does. Polled with any
/// waker but its task's own, it works through a timekeeper thread, started on first use.
///
/// # Cancellation
///
/// Dropping it forgets the deadline.
#[must_use = "a sleep does nothing unless it is awaited"]
pub struct Sleep {
    alarm: Alarm,
    place: Cell<Place>,
    _pinned_to_its_thread: PhantomData<(PhantomPinned, *const ())>,
}

/// Who was last given the alarm.
#[derive(Clone, Copy)]
enum Place {
    Nowhere,
    /// This thread's executor. If that has stopped, the alarm is no longer armed.
    Executor(&'static Deadlines),
    Keeper,
}

impl Sleep {
    /// When it ends.
    pub fn deadline(&self) -> Instant {
        // Nobody else writes it, so it can be read while the timekeeper has the alarm.
        self.alarm.deadline.get()
    }

    /// Moves the deadline, even if it has passed. It takes effect at the next poll.
    pub fn reset(self: Pin<&mut Self>, deadline: Instant) {
        self.withdraw();
        self.alarm.deadline.set(deadline);
        self.alarm.status.set(Status::Unarmed);
        // Whoever awaits it must poll again to arm it.
        if let Some(waker) = self.alarm.waker.take() {
            waker.wake();
        }
    }

    /// Makes the alarm ours alone, and not armed.
    fn withdraw(&self) {
        match self.place.replace(Place::Nowhere) {
            Place::Executor(deadlines) if self.alarm.status.get() == Status::Armed => {
                // SAFETY: it is armed there, so that is still this thread's executor.
                unsafe { deadlines.disarm(&self.alarm) };
            }
            // SAFETY: it was last given to that keeper.
            Place::Keeper => unsafe { timekeeper::withdraw(&self.alarm) },
            _ => {}
        }
    }

    /// Ends a sleep that is due. It spends from the budget unless it has just waited.
    fn poll_due(&self, waker: &Waker) -> Poll<()> {
        let has_waited = matches!(self.place.get(), Place::Executor(_));
        self.withdraw();
        self.alarm.status.set(Status::Expired);
        match has_waited {
            true => Poll::Ready(()),
            false => budget::poll_spend(budget::Place::of(self), waker),
        }
    }

    /// As a first poll, for a caller that has just read the clock.
    #[inline]
    pub(super) fn begin(self: Pin<&mut Self>, waker: &Waker) {
        // A task that is queued already is about to poll it again.
        let is_queued = |task: TaskRef| task.home.if_local().is_some() && task.is_queued();
        if !TaskRef::on_first_executor(waker).is_some_and(is_queued) {
            self.into_ref().arm(waker);
        }
    }

    /// Has `waker` woken at the deadline. The timekeeper must not have the alarm.
    #[inline(never)]
    fn arm(self: Pin<&Self>, waker: &Waker) {
        let task = TaskRef::polled_with(waker);
        let Some(executor) = task.and_then(|task| task.home.if_local()) else {
            return self.arm_for_foreign_waker(waker);
        };
        let replaced = refresh_waker(&self.alarm.waker, waker);
        if self.alarm.status.get() == Status::Unarmed {
            self.place.set(Place::Executor(executor.deadlines()));
            // SAFETY: the alarm is pinned and not armed, and `drop` withdraws it.
            unsafe { executor.deadlines().arm(&self.alarm) };
            executor.watch_the_clock();
        }
        drop(replaced);
        pending_on!(Wait::Deadline, &*self);
    }

    #[cold]
    fn arm_for_foreign_waker(self: Pin<&Self>, waker: &Waker) {
        self.withdraw();
        drop(refresh_waker(&self.alarm.waker, waker));
        self.place.set(Place::Keeper);
        // SAFETY: the alarm is pinned and not armed, and `drop` withdraws it.
        unsafe { timekeeper::keep(&self.alarm) };
    }
}

impl Future for Sleep {
    type Output = ();

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        let (this, waker) = (self.into_ref(), context.waker());
        if let Place::Keeper = this.place.get() {
            this.withdraw();
            // A foreign waker's destructor may do anything, so it runs before we look around.
            drop(this.alarm.waker.take());
        }
        let status = this.alarm.status.get();
        if let (Status::Expired, Place::Executor(_)) = (status, this.place.get()) {
            this.place.set(Place::Nowhere);
            return Poll::Ready(());
        }
        // A busy executor looks at the clock only now and then, and a `select` may not wait for that.
        if status == Status::Expired || Instant::now() >= this.deadline() {
            return this.poll_due(waker);
        }
        this.arm(waker);
        Poll::Pending
    }
}

impl Drop for Sleep {
    #[inline]
    fn drop(&mut self) {
        // A sleep that has ended is nowhere.
        if !matches!(self.place.get(), Place::Nowhere) {
            self.withdraw();
        }
    }
}

impl fmt::Debug for Sleep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Sleep").field(&self.deadline()).finish()
    }
}
