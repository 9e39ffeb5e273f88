//! The threads of a set of workers: starting them, their loop, and stopping them.

use core::task::Waker;
use core::{iter, mem};

use heapless::Vec;

use super::Workers;
use super::requests::{Requests, SLOTS, SlotId, Slots, Stage};
use super::turns::MOST_UNACCEPTED;
use crate::base::primitives::const_fn;
use crate::base::settings::IPC_SESSIONS;
use crate::base::shutdown::StuckThread;
use crate::horizon::clock::KernelTimeout;
use crate::horizon::exit_limit::ExitLimit;
use crate::horizon::seam::{ThreadKey, thread_key};
use crate::horizon::{Describe, Handle, RawHandle, notes, svc};
use crate::thread::{self, Builder, JoinHandle, StaticStack};
use crate::wait::lock::{Guard, Lock};
use crate::{Error, ErrorKind, Result};

pub(crate) const MOST_WORKERS: usize = 8;
/// One for each call that can wait for the program's own servers. A process has only 32 threads.
pub(crate) const SPARE_WORKERS: usize =
    MOST_UNACCEPTED + if IPC_SESSIONS < 28 { IPC_SESSIONS } else { 28 };
const MOST_THREADS: usize = MOST_WORKERS + SPARE_WORKERS;

pub(crate) struct WorkerPool {
    pub(super) state: Lock<PoolState>,
    pub(super) slots: Slots,
    /// Held while threads are started or joined. It is taken before the state.
    threads: Lock<Threads>,
}

pub(super) struct PoolState {
    pub(super) requests: Requests,
    /// Workers that will look at the queue again.
    members: usize,
    /// Those of them that wait on the semaphore, and for whom nobody has yet undertaken to release it.
    idle: u32,
    keys: Vec<ThreadKey, MOST_THREADS>,
    semaphore: RawHandle,
    is_stopping: bool,
    /// The only members are those that a shutdown left behind, which may never take a job.
    has_only_stuck_workers: bool,
    /// What a worker that was requested calls, and how many such calls are owed.
    duty: Option<fn()>,
    duties_owed: usize,
}

struct Threads {
    handles: Vec<JoinHandle<()>, MOST_THREADS>,
    /// How many of them are spares.
    spares: usize,
    /// Open while there is a thread. One that waits for a release cannot end before it.
    semaphore: Option<Handle>,
}

impl PoolState {
    pub(super) fn has_workers(&self) -> bool {
        self.members > 0 && (!self.has_only_stuck_workers || self.includes_this_thread())
    }

    pub(super) fn members(&self) -> usize {
        self.members
    }

    pub(super) fn includes_this_thread(&self) -> bool {
        self.keys.contains(&thread_key())
    }

    pub(super) fn request_worker(&mut self, duty: fn()) {
        self.duty = Some(duty);
        self.duties_owed = self.members.min(self.duties_owed + 1);
    }

    fn take_duty(&mut self) -> Option<fn()> {
        self.duties_owed = self.duties_owed.checked_sub(1)?;
        self.duty
    }
}

/// Unlocks, and wakes up to `count` idle workers.
pub(super) fn wake_workers(mut state: Guard<'_, PoolState>, count: u32) {
    let (count, semaphore) = (count.min(state.idle), state.semaphore);
    state.idle -= count;
    drop(state);
    if count > 0 {
        // It cannot fail: the semaphore has room for a release for each worker.
        let _ = svc::release_semaphore(semaphore, count);
    }
}

impl WorkerPool {
    const_fn! {
        pub(crate) const fn new() -> Self {
            Self {
                state: Lock::new(PoolState {
                    requests: Requests::new(),
                    members: 0,
                    idle: 0,
                    keys: Vec::new(),
                    semaphore: RawHandle::NONE,
                    is_stopping: false,
                    has_only_stuck_workers: false,
                    duty: None,
                    duties_owed: 0,
                }),
                slots: Slots::new(),
                threads: Lock::new(Threads {
                    handles: Vec::new(),
                    spares: 0,
                    semaphore: None,
                }),
            }
        }
    }

    /// Frees an empty slot that is the caller's, unlocks, and lets the next job in.
    pub(super) fn release(&self, mut state: Guard<'_, PoolState>, slot: SlotId) {
        let request = state.requests.get(slot);
        request.stage = Stage::Free;
        let waker = request.waker.take();
        drop(state);
        drop(waker);
        self.slots.lane_of(slot).give();
    }

    /// A worker's life. It empties the queue before it stops.
    fn work(&'static self) {
        let stack = thread::current_stack();
        let mut state = self.state.lock();
        // There is a place for each thread that can be started.
        let _ = state.keys.push(thread_key());
        loop {
            if let Some((slot, run)) = state.requests.take_next() {
                drop(state);
                notes::dispatch!(Worker);
                // SAFETY: this worker has just taken the request.
                unsafe { run(self, slot) };
                stack.inspect(|stack| stack.check());
            } else if let Some(duty) = state.take_duty() {
                drop(state);
                duty();
                stack.inspect(|stack| stack.check());
            } else if state.is_stopping {
                state.keys.retain(|&key| key != thread_key());
                state.members -= 1;
                return;
            } else {
                state.idle += 1;
                let semaphore = state.semaphore;
                drop(state);
                let was_released = svc::wait(semaphore, KernelTimeout::FOREVER).is_ok();
                assert!(
                    was_released,
                    "the workers' semaphore was closed by other code"
                );
            }
            state = self.state.lock();
        }
    }

    pub(super) fn stop(&self) -> Result<(), StuckThread> {
        let mut threads = self.threads.lock();
        let mut state = self.state.lock();
        (state.is_stopping, state.has_only_stuck_workers) = (true, false);
        wake_workers(state, u32::MAX);

        let mut limit = ExitLimit::for_shutdown();
        let mut outcome = Ok(());
        for thread in mem::take(&mut threads.handles) {
            match thread.wait_within(&mut limit) {
                Ok(()) => thread.join(),
                Err(stuck) => {
                    outcome = outcome.and(Err(stuck));
                    // It stays a worker, for whatever comes later.
                    let _ = threads.handles.push(thread);
                }
            }
        }
        let mut state = self.state.lock();
        (state.is_stopping, state.has_only_stuck_workers) = (false, outcome.is_err());
        drop(state);
        threads.spares = 0;
        threads.close_unused_semaphore();
        drop(threads);
        self.wake_queued_jobs();
        outcome
    }

    /// They start new workers when they are polled.
    fn wake_queued_jobs(&self) {
        let next = || self.state.lock().requests.take_queued_waker();
        iter::from_fn(next).take(SLOTS).for_each(Waker::wake);
    }
}

impl Threads {
    fn close_unused_semaphore(&mut self) {
        if self.handles.is_empty() {
            self.semaphore = None;
        }
    }
}

/// The right to add threads to a pool.
pub(crate) struct Starter {
    pool: &'static WorkerPool,
    threads: Guard<'static, Threads>,
}

impl Starter {
    pub(super) fn begin(workers: &'static Workers) -> Self {
        workers.part.join();
        let pool = (workers.pool)();
        let threads = pool.threads.lock();
        Self { pool, threads }
    }

    /// Starts the default threads, unless there is a worker. One of them is enough.
    pub(super) fn ensure_workers(workers: &'static Workers) -> Result<()> {
        let mut starter = Self::begin(workers);
        let has_workers = |starter: &Self| starter.pool.state.lock().has_workers();
        if has_workers(&starter) {
            return Ok(());
        }
        let outcome = (workers.start_defaults)(&mut starter);
        starter.pool.state.lock().has_only_stuck_workers = false;
        if has_workers(&starter) {
            Ok(())
        } else {
            outcome
        }
    }

    /// Starts spares on those of `stacks` that are free, until there are more workers than `count`.
    pub(super) fn grow_beyond(
        mut self,
        count: usize,
        settings: Builder,
        stacks: &'static [impl StaticStack; SPARE_WORKERS],
    ) -> Result<()> {
        for stack in stacks {
            if self.pool.state.lock().members() > count || self.threads.handles.is_full() {
                break;
            }
            match self.spawn(settings, stack) {
                Ok(()) => self.threads.spares += 1,
                Err(error) if error.kind() == ErrorKind::InUse => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    pub(crate) fn start(
        &mut self,
        settings: Builder,
        stack: &'static impl StaticStack,
    ) -> Result<()> {
        let threads = &mut self.threads;
        // One that was left behind may have ended just then, and still have its stack.
        threads.handles.retain(|thread| !thread.is_finished());
        if threads.handles.len() >= MOST_THREADS.min(MOST_WORKERS + threads.spares) {
            let message = "cannot add a worker: a set has at most 8";
            return Err(Error::new(ErrorKind::Full, message));
        }
        self.spawn(settings, stack)
    }

    /// There must be room for its handle.
    fn spawn(&mut self, settings: Builder, stack: &'static impl StaticStack) -> Result<()> {
        let Self { pool, threads } = self;
        let pool: &'static WorkerPool = pool;
        if threads.semaphore.is_none() {
            let semaphore = svc::create_semaphore(0, MOST_THREADS as u32)
                .or_fail("cannot start workers: each set needs one of the 8 kernel semaphores")?;
            pool.state.lock().semaphore = semaphore.as_raw();
            threads.semaphore = Some(semaphore);
        }
        let thread = settings.spawn_on(stack, || pool.work());
        let thread = thread.inspect_err(|_| threads.close_unused_semaphore())?;
        let _ = threads.handles.push(thread);
        let mut state = pool.state.lock();
        state.members += 1;
        state.has_only_stuck_workers = false;
        Ok(())
    }
}
