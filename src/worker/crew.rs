//! The threads of a set of workers: starting them, their loop, and stopping them.

use core::task::Waker;
use core::{iter, mem};

use heapless::Vec;

use super::Workers;
use super::requests::{Requests, SLOTS, SlotId, Slots, Stage};
use super::turns::MOST_UNACCEPTED;
use crate::config::IPC_SESSIONS;
use crate::horizon::clock::KernelTimeout;
use crate::horizon::exit_limit::ExitLimit;
use crate::horizon::lock::{Guard, Lock};
use crate::horizon::seam::{ThreadKey, thread_key};
use crate::horizon::teardown;
use crate::horizon::{Describe, Handle, RawHandle, notes, svc};
use crate::primitives::const_fn;
use crate::thread::{self, Builder, JoinHandle, StaticStack};
use crate::{Error, ErrorKind, Result, StuckThread};

pub(crate) const MOST_WORKERS: usize = 8;
/// One for each call that can wait for the program's own servers. A process has only 32 threads.
pub(crate) const SPARE_WORKERS: usize =
    MOST_UNACCEPTED + if IPC_SESSIONS < 28 { IPC_SESSIONS } else { 28 };
const MOST_THREADS: usize = MOST_WORKERS + SPARE_WORKERS;

pub(crate) struct Crew {
    pub(super) books: Lock<Books>,
    pub(super) slots: Slots,
    /// Held while threads are started or joined. It is taken before the books.
    threads: Lock<Threads>,
}

pub(super) struct Books {
    pub(super) requests: Requests,
    /// Workers that will look at the queue again.
    members: usize,
    /// Those of them that wait at the bell, and for whom nobody has yet undertaken to ring it.
    idle: u32,
    keys: Vec<ThreadKey, MOST_THREADS>,
    bell: RawHandle,
    is_stopping: bool,
    /// The only members are those that a shutdown left behind, which may never take a job.
    has_only_stragglers: bool,
    /// What a summoned worker calls, and how many such calls are owed.
    duty: Option<fn()>,
    summons: usize,
}

struct Threads {
    handles: Vec<JoinHandle<()>, MOST_THREADS>,
    /// How many of them are spares.
    spares: usize,
    /// Open while there is a thread. One that waits for a ring cannot end before it.
    bell: Option<Handle>,
}

impl Books {
    pub(super) fn has_workers(&self) -> bool {
        self.members > 0 && (!self.has_only_stragglers || self.includes_this_thread())
    }

    pub(super) fn members(&self) -> usize {
        self.members
    }

    pub(super) fn includes_this_thread(&self) -> bool {
        self.keys.contains(&thread_key())
    }

    pub(super) fn summon(&mut self, duty: fn()) {
        self.duty = Some(duty);
        self.summons = self.members.min(self.summons + 1);
    }

    fn take_summons(&mut self) -> Option<fn()> {
        self.summons = self.summons.checked_sub(1)?;
        self.duty
    }
}

/// Unlocks, and wakes up to `count` idle workers.
pub(super) fn rouse(mut books: Guard<'_, Books>, count: u32) {
    let (count, bell) = (count.min(books.idle), books.bell);
    books.idle -= count;
    drop(books);
    if count > 0 {
        // It cannot fail: the bell has room for a ring for each worker.
        let _ = svc::release_semaphore(bell, count);
    }
}

impl Crew {
    const_fn! {
        pub(crate) const fn new() -> Self {
            Self {
                books: Lock::new(Books {
                    requests: Requests::new(),
                    members: 0,
                    idle: 0,
                    keys: Vec::new(),
                    bell: RawHandle::NONE,
                    is_stopping: false,
                    has_only_stragglers: false,
                    duty: None,
                    summons: 0,
                }),
                slots: Slots::new(),
                threads: Lock::new(Threads {
                    handles: Vec::new(),
                    spares: 0,
                    bell: None,
                }),
            }
        }
    }

    /// Frees an empty slot that is the caller's, unlocks, and lets the next job in.
    pub(super) fn release(&self, mut books: Guard<'_, Books>, slot: SlotId) {
        let request = books.requests.get(slot);
        request.stage = Stage::Free;
        let waker = request.waker.take();
        drop(books);
        drop(waker);
        self.slots.lane_of(slot).give();
    }

    /// A worker's life. It empties the queue before it stops.
    fn work(&'static self) {
        let stack = thread::current_stack();
        let mut books = self.books.lock();
        // There is a place for each thread that can be hired.
        let _ = books.keys.push(thread_key());
        loop {
            if let Some((slot, run)) = books.requests.take_next() {
                drop(books);
                notes::dispatch!(Worker);
                // SAFETY: this worker has just taken the request.
                unsafe { run(self, slot) };
                stack.inspect(|stack| stack.check());
            } else if let Some(duty) = books.take_summons() {
                drop(books);
                duty();
                stack.inspect(|stack| stack.check());
            } else if books.is_stopping {
                books.keys.retain(|&key| key != thread_key());
                books.members -= 1;
                return;
            } else {
                books.idle += 1;
                let bell = books.bell;
                drop(books);
                let rung = svc::wait(bell, KernelTimeout::FOREVER).is_ok();
                assert!(rung, "the workers' semaphore was closed by other code");
            }
            books = self.books.lock();
        }
    }

    pub(super) fn stop(&self) -> Result<(), StuckThread> {
        let mut threads = self.threads.lock();
        let mut books = self.books.lock();
        (books.is_stopping, books.has_only_stragglers) = (true, false);
        rouse(books, u32::MAX);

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
        let mut books = self.books.lock();
        (books.is_stopping, books.has_only_stragglers) = (false, outcome.is_err());
        drop(books);
        threads.spares = 0;
        threads.close_unused_bell();
        drop(threads);
        self.wake_queued_jobs();
        outcome
    }

    /// They start new workers when they are polled.
    fn wake_queued_jobs(&self) {
        let next = || self.books.lock().requests.take_queued_waker();
        iter::from_fn(next).take(SLOTS).for_each(Waker::wake);
    }
}

impl Threads {
    fn close_unused_bell(&mut self) {
        if self.handles.is_empty() {
            self.bell = None;
        }
    }
}

/// The right to add threads to a crew.
pub(crate) struct Hiring {
    crew: &'static Crew,
    threads: Guard<'static, Threads>,
}

impl Hiring {
    pub(super) fn begin(workers: &'static Workers) -> Self {
        teardown::register(workers.stage, &workers.stop);
        let crew = (workers.crew)();
        let threads = crew.threads.lock();
        Self { crew, threads }
    }

    /// Starts the default threads, unless there is a worker. One of them is enough.
    pub(super) fn ensure_workers(workers: &'static Workers) -> Result<()> {
        let mut hiring = Self::begin(workers);
        let has_workers = |hiring: &Self| hiring.crew.books.lock().has_workers();
        if has_workers(&hiring) {
            return Ok(());
        }
        let outcome = (workers.hire_defaults)(&mut hiring);
        hiring.crew.books.lock().has_only_stragglers = false;
        if has_workers(&hiring) {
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
            if self.crew.books.lock().members() > count || self.threads.handles.is_full() {
                break;
            }
            match self.start(settings, stack) {
                Ok(()) => self.threads.spares += 1,
                Err(error) if error.kind() == ErrorKind::InUse => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    pub(crate) fn hire(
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
        self.start(settings, stack)
    }

    /// There must be room for its handle.
    fn start(&mut self, settings: Builder, stack: &'static impl StaticStack) -> Result<()> {
        let Self { crew, threads } = self;
        let crew: &'static Crew = crew;
        if threads.bell.is_none() {
            let bell = svc::create_semaphore(0, MOST_THREADS as u32)
                .or_fail("cannot start workers: each set needs one of the 8 kernel semaphores")?;
            crew.books.lock().bell = bell.as_raw();
            threads.bell = Some(bell);
        }
        let thread = settings.spawn_on(stack, || crew.work());
        let thread = thread.inspect_err(|_| threads.close_unused_bell())?;
        let _ = threads.handles.push(thread);
        let mut books = crew.books.lock();
        books.members += 1;
        books.has_only_stragglers = false;
        Ok(())
    }
}
