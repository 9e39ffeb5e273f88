//! Threads that make blocking calls on behalf of tasks.
//!
//! ```
//! use leveret::worker::spawn_blocking;
//!
//! # leveret::test::run(async || -> leveret::Result<()> {
//! let sum = spawn_blocking(|| (1..=1000_u32).sum::<u32>()).await?;
//! assert_eq!(sum, 500_500);
//! # Ok(()) });
//! ```
//!
//! | Workers | For | Default threads |
//! |---|---|---|
//! | [`BLOCKING`] | Closures that compute, or block for long | 2, at [`Priority::LOW`] |
//! | [`SERVICES`] | Service calls | 2, above every executor |
//!
//! Each set starts on first use, and takes one kernel semaphore. A closure borrows nothing and
//! lies in a static slot, so dropping or leaking a [`Job`] never leaves a worker with a dangling
//! pointer.

mod job;
mod pool;
mod requests;
mod turns;

use core::fmt;

use crate::Result;
use crate::base::settings::{BLOCKING_STACK, SERVICE_STACK};
use crate::base::shutdown::{Part, Rank, StuckThread};
use crate::horizon::notes;
use crate::thread::{Builder, Priority, Stack, StaticStack};

pub(crate) use job::Vacancy;
pub use job::{Job, Urgency};
pub(crate) use pool::{MOST_WORKERS, SPARE_WORKERS, Starter, WorkerPool};
pub(crate) use turns::{Subject, Turn};

/// Declares a set of workers, with the names of its default threads.
macro_rules! workers {
    ($part:expr, $priority:expr, $stack:ident, [$($name:literal),+]) => {
        Workers {
            pool: || {
                $crate::base::primitives::shared_static! {
                    static POOL: $crate::worker::WorkerPool = $crate::worker::WorkerPool::new();
                }
                &POOL
            },
            start_defaults: |starter| {
                let mut outcome = Ok(());
                $({
                    $crate::thread::set_stack!(static STACK: $stack);
                    let settings = Builder::new().name($name).priority($priority);
                    outcome = outcome.and(starter.start(settings, &STACK));
                })+
                outcome
            },
            part: $part,
        }
    };
}
pub(crate) use workers;

/// The workers of [`spawn_blocking`]. By default they rank below the main thread, so a long
/// computation holds up no task.
pub static BLOCKING: Workers = workers!(
    Part::new(Rank::UserCode, || BLOCKING.stop()),
    Priority::LOW,
    BLOCKING_STACK,
    ["leveret blocking 1", "leveret blocking 2"]
);

/// The workers of [`Client::call`](crate::ipc::Client::call). By default they rank above every
/// executor, so their closures should only wait.
pub static SERVICES: Workers = workers!(
    Part::new(Rank::Workers, || SERVICES.stop()),
    Priority::WAITING,
    SERVICE_STACK,
    ["leveret services 1", "leveret services 2"]
);

/// Runs `work` on one of the [`BLOCKING`] workers, once the [`Job`] is awaited.
pub fn spawn_blocking<F, T>(work: F) -> Job<F, T>
where
    F: FnOnce() -> T + Send + 'static,
    T: Send + 'static,
{
    BLOCKING.run_noted::<F, T, { crate::thread::setting_id("BLOCKING_STACK") }>(work)
}

/// The setting of the [`SERVICES`] workers, for notes.
pub(crate) const SERVICE_THREADS: u32 = crate::thread::setting_id("SERVICE_STACK");

/// A set of threads that take jobs from one queue.
pub struct Workers {
    pub(crate) pool: fn() -> &'static WorkerPool,
    pub(crate) start_defaults: fn(&mut Starter) -> Result<()>,
    pub(crate) part: Part,
}

impl Workers {
    /// Runs `work` on one of these workers, once the [`Job`] is awaited.
    ///
    /// The closure and its result must each fit in 32 words, or the build fails.
    pub fn run<F, T>(&'static self, work: F) -> Job<F, T>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        self.run_noted::<F, T, { notes::threads::ANY }>(work)
    }

    /// As [`run`](Self::run). `THREADS` tells the tool on which stacks the closure is called.
    pub(crate) fn run_noted<F, T, const THREADS: u32>(&'static self, work: F) -> Job<F, T>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        fn call<F: FnOnce() -> T, T>(work: F) -> T {
            work()
        }

        notes::target!(Worker, call::<F, T>, THREADS);
        Job::new(self, work, call)
    }

    /// Starts a worker with the priority, core and stack of your choice.
    ///
    /// If the set has a worker when its first job comes, the default threads are not started.
    /// Workers run until [`shutdown`](crate::shutdown).
    ///
    /// ```
    /// use leveret::thread::{Builder, Core, Stack};
    /// use leveret::worker::BLOCKING;
    ///
    /// static STACK: Stack<65536> = Stack::new();
    ///
    /// # leveret::test::run(|| {
    /// let settings = Builder::new().name("decoder").core(Core::Extra);
    /// if BLOCKING.add_thread(settings, &STACK).is_err() {
    ///     leveret::println!("this is an Old 3DS, so the default workers will do");
    /// }
    /// # });
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`Builder::spawn`], and [`Full`](crate::ErrorKind::Full) if the set has 8 threads.
    pub fn add_thread<const BYTES: usize>(
        &'static self,
        settings: Builder,
        stack: &'static Stack<BYTES>,
    ) -> Result<()> {
        Starter::begin(self).start(settings, stack)
    }

    /// Has a worker call `duty`, for a set that keeps a queue of its own and has this one duty.
    ///
    /// It needs no slot and never waits, so a destructor may call it. At least one call of `duty`
    /// begins after it.
    pub(crate) fn request_worker(&'static self, duty: fn()) -> Result<()> {
        let mut state = job::state_with_workers(self)?;
        state.request_worker(duty);
        pool::wake_workers(state, 1);
        Ok(())
    }

    /// Makes sure that the set has more than `count` workers, as far as `stacks` allow.
    pub(crate) fn grow_beyond(
        &'static self,
        count: usize,
        settings: Builder,
        stacks: &'static [impl StaticStack; SPARE_WORKERS],
    ) -> Result<()> {
        if job::state_with_workers(self)?.members() > count {
            return Ok(());
        }
        Starter::begin(self).grow_beyond(count, settings, stacks)
    }

    pub(crate) fn includes_this_thread(&self) -> bool {
        (self.pool)().state.lock().includes_this_thread()
    }

    pub(crate) fn stop(&self) -> Result<(), StuckThread> {
        (self.pool)().stop()
    }
}

impl fmt::Debug for Workers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Workers").finish_non_exhaustive()
    }
}
