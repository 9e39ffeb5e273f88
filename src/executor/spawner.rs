//! The values that name an executor to spawn on.

use core::fmt;
use core::marker::PhantomData;

use super::scheduler::Tenure;
use super::{Local, Scheduler, SchedulerId};
use crate::task::Group;
use crate::wait::lock::Guard;
use crate::{Error, ErrorKind};

pub(crate) const STOPPED: Error = Error::new(
    ErrorKind::Closed,
    "cannot spawn the task: its executor has stopped",
);

/// Names this thread's executor, for [`Pool::spawn`](crate::task::Pool::spawn).
///
/// It cannot leave its thread, which is why tasks need not be `Send`. Once its executor has
/// stopped it spawns nothing, even if the thread starts another.
#[derive(Clone, Copy)]
pub struct Spawner {
    target: SendSpawner,
    stays_on_its_thread: PhantomData<*const ()>,
}

/// Names an executor from any thread, for [`Pool::spawn_on`](crate::task::Pool::spawn_on).
#[derive(Clone, Copy)]
pub struct SendSpawner {
    scheduler: &'static Scheduler,
    tenure: Tenure,
    group: Option<&'static Group>,
}

impl Spawner {
    pub(super) fn new(executor: Local) -> Self {
        Self {
            target: SendSpawner::new(executor.id()),
            stays_on_its_thread: PhantomData,
        }
    }

    /// The calling thread's executor, if it has one. The spawner is in no group.
    pub fn current() -> Option<Self> {
        let executor = Scheduler::current().filter(|executor| !executor.is_stopping())?;
        Some(Self::new(executor))
    }

    /// A spawner for the same executor and group that other threads can use.
    pub fn make_send(self) -> SendSpawner {
        self.target
    }

    /// A spawner whose tasks join `group`, in place of any other.
    #[must_use]
    pub fn in_group(self, group: &'static Group) -> Self {
        Self {
            target: self.target.in_group(group),
            ..self
        }
    }

    /// Sets the most polls that a busy executor makes between readings of the clock. The default is
    /// 16, and 0 counts as 1.
    ///
    /// A reading is a kernel call, made only while a task sleeps. The executor makes fewer polls
    /// while they would take more than 0.25 ms together. So only if quick polls suddenly become slow
    /// is a sleep noticed this many polls late. Its task then queues behind those that are ready.
    pub fn set_clock_interval(self, polls: u32) {
        if let Some(executor) = self.executor() {
            executor.set_clock_interval(polls);
        }
    }

    /// `None` if the executor has begun to stop.
    #[inline]
    pub(crate) fn executor(self) -> Option<Local> {
        let scheduler = self.target.scheduler;
        // SAFETY: the executor that made this spawner still runs, and neither can leave its thread.
        (scheduler.tenure() == self.tenure()).then(|| unsafe { Local::new(scheduler) })
    }

    /// The executor, unless it has begun to stop or has remote wakes to collect, or there is a group.
    #[inline]
    pub(crate) fn executor_if_plain(self) -> Option<Local> {
        let is_quiet = !self.target.scheduler.remote.has_tasks();
        // With no `&&`, the tests share a branch.
        self.executor()
            .filter(|_| is_quiet & self.group().is_none())
    }

    #[inline]
    pub(crate) fn tenure(self) -> Tenure {
        self.target.tenure
    }

    #[inline]
    pub(crate) fn group(self) -> Option<&'static Group> {
        self.target.group
    }
}

/// Keeps an executor from beginning to stop.
pub(crate) struct Admission {
    executor: Tenure,
    _held: Guard<'static, ()>,
}

impl Admission {
    pub(crate) fn executor(&self) -> Tenure {
        self.executor
    }
}

impl SendSpawner {
    /// For an executor that the caller keeps from stopping.
    pub(super) fn new(executor: SchedulerId) -> Self {
        Self {
            scheduler: executor.scheduler(),
            tenure: executor.scheduler().tenure(),
            group: None,
        }
    }

    /// A spawner whose tasks join `group`, in place of any other.
    #[must_use]
    pub fn in_group(self, group: &'static Group) -> Self {
        Self {
            group: Some(group),
            ..self
        }
    }

    /// `None` if the executor has begun to stop.
    pub(crate) fn admit(self) -> Option<Admission> {
        Some(Admission {
            executor: self.tenure,
            _held: self.scheduler.admit(self.tenure)?,
        })
    }

    pub(crate) fn group(self) -> Option<&'static Group> {
        self.group
    }
}

impl fmt::Debug for Spawner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let executor = self.tenure().scheduler_id().index();
        f.debug_tuple("Spawner").field(&executor).finish()
    }
}

impl fmt::Debug for SendSpawner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let executor = self.tenure.scheduler_id().index();
        f.debug_tuple("SendSpawner").field(&executor).finish()
    }
}
