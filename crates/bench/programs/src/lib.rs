//! What the benchmark's programs share: the workloads' sizes, and how they print a result.
#![no_std]

use core::ops::{Add, Deref};

use leveret::println;
use leveret::test::{Counters, Model};

/// How often a workload repeats, so that reading the counters is lost in the rounding.
pub const ROUNDS: u32 = 3200;
/// The tasks of `yield_16_tasks`, and of each batch of `spawn`.
pub const BATCH: u32 = 16;
/// The channel of `channel_stream` holds this many items.
pub const STREAM_CAPACITY: usize = 16;
/// The tasks of `mutex_8_waiters`.
pub const LOCKERS: u32 = 8;
/// The tasks of `timers_1000`.
pub const TIMERS: u32 = 1000;

/// When a task of `timers_1000` is due, in ticks from the start. The deadlines are shuffled, lie
/// beyond the arming of them all, and are far enough apart that each is waited for.
pub const fn timer_offset(index: u32) -> u64 {
    const SPACING: u64 = 50_000;
    SPACING * (TIMERS + index * 617 % TIMERS) as u64
}

/// Lets a value that is not `Sync` be a static, whose constant address is the quickest to reach.
#[derive(Debug)]
pub struct OnOneThread<T>(T);

// SAFETY: the promise made to `new`.
unsafe impl<T> Sync for OnOneThread<T> {}

impl<T> OnOneThread<T> {
    /// # Safety
    ///
    /// Only one thread may use it.
    pub const unsafe fn new(value: T) -> Self {
        Self(value)
    }
}

impl<T> Deref for OnOneThread<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// Declares what the tasks of the workloads share, from the types that are in scope.
#[macro_export]
macro_rules! shared_by_tasks {
    ($(static $name:ident: $type:ty = $value:expr;)*) => {$(
        // SAFETY: these workloads run on one executor.
        static $name: $crate::OnOneThread<$type> = unsafe { $crate::OnOneThread::new($value) };
    )*};
}

/// Which column of a row a result is for.
#[derive(Clone, Copy, Debug)]
pub enum Side {
    /// Leveret's figure.
    Leveret,
    /// What it is compared with.
    Baseline,
}

/// Prints a row's figure, in the row's unit.
pub fn report(row: &str, side: Side, total: u64, count: u32) {
    println!("result {row} {side:?} {total} {count}");
}

/// The work of one thread or more, over some time.
#[derive(Clone, Copy, Debug)]
pub struct Work([u64; 4]);

impl Work {
    /// Prints it as the work of `count` operations.
    pub fn report(self, row: &str, side: Side, count: u32) {
        let suffixes = ["", "_instructions", "_barriers", "_kernel_calls"];
        for (suffix, total) in suffixes.into_iter().zip(self.0) {
            println!("result {row}{suffix} {side:?} {total} {count}");
        }
    }
}

impl Add for Work {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(core::array::from_fn(|kind| self.0[kind] + other.0[kind]))
    }
}

/// Counts the work of the thread that started it.
#[derive(Debug)]
pub struct Meter {
    model: Model,
    start: Counters,
}

impl Meter {
    /// Starts counting.
    #[inline(never)]
    pub fn start() -> Self {
        let model = Model::connect().unwrap();
        let start = model.counters();
        Self { model, start }
    }

    /// The work since the start.
    #[inline(never)]
    pub fn stop(self) -> Work {
        let (start, end) = (self.start, self.model.counters());
        Work([
            end.ticks - start.ticks,
            end.instructions - start.instructions,
            end.barriers - start.barriers,
            end.kernel_calls - start.kernel_calls,
        ])
    }
}

/// Runs `workload` as the profile's region for `row`.
pub fn profiled<T>(row: &str, workload: impl FnOnce() -> T) -> T {
    Model::connect().unwrap().profile(row, workload)
}

/// Runs `workload`, which says how many operations it made, and prints and gives both.
// A function for each row, so that one row's code cannot change which registers another gets.
#[inline(never)]
pub fn measure(row: &str, side: Side, workload: impl FnOnce() -> u32) -> (u32, Work) {
    let (count, work) = profiled(row, || {
        let meter = Meter::start();
        (workload(), meter.stop())
    });
    work.report(row, side, count);
    (count, work)
}
