//! Where a program's time and memory go. It needs the feature `diagnostics`.
//!
//! ```
//! use leveret::{diagnostics, println};
//!
//! # leveret::test::run(async || {
//! println!("{}", diagnostics::report());
//!
//! if let Some(worst) = diagnostics::pools().max_by_key(|pool| pool.longest_poll) {
//!     println!("{:?} once held its executor for {:?}", worst.slowest_task, worst.longest_poll);
//! }
//! # });
//! ```
//!
//! With the feature on, each wake reads the clock once and each poll twice, which are kernel calls,
//! and a slot takes 32 bytes more. Off, it costs nothing.
//!
//! Times are good to a microsecond, and include any time for which the thread was pre-empted. Any
//! thread may read the figures while they change.

mod report;

use core::time::Duration;

use crate::task::slots::OpenPool;

pub use crate::thread::list::{ThreadStats, threads};
pub use report::report;

/// The figures of one task pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolStats {
    /// The name of its `static`.
    pub name: &'static str,
    /// How many slots it has.
    pub capacity: usize,
    /// How many are taken.
    pub in_use: usize,
    /// The most that were taken at once.
    pub peak: usize,
    /// The RAM of all its slots.
    pub bytes: usize,
    /// The longest poll of any task that it ever held.
    pub longest_poll: Duration,
    /// The task that made that poll.
    pub slowest_task: Option<&'static str>,
}

/// The figures of one task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TaskStats {
    /// The path of its `async fn`, or of the function that holds its async block. The exact text
    /// is the compiler's.
    pub name: &'static str,
    /// The name of its pool.
    pub pool: &'static str,
    /// Its slot in that pool.
    pub slot: usize,
    /// Whether it has finished, or was aborted.
    pub is_finished: bool,
    /// How often it has been polled.
    pub polls: u32,
    /// The longest of those polls, during which its executor ran nothing else.
    pub longest_poll: Duration,
    /// The longest time from its spawn or a wake until its poll began.
    pub longest_delay: Duration,
}

/// Each pool that has been used.
pub fn pools() -> impl Iterator<Item = PoolStats> {
    OpenPool::all().map(|pool| {
        let slowest = pool.tasks().filter_map(|task| task.record.slowest()).max();
        PoolStats {
            name: pool.shape.name,
            capacity: pool.shape.capacity,
            in_use: pool.slots.occupancy.now(),
            peak: pool.slots.occupancy.peak(),
            bytes: pool.shape.capacity * pool.shape.stride,
            longest_poll: slowest.map_or(Duration::ZERO, |(poll, _)| poll),
            slowest_task: slowest.map(|(_, name)| name),
        }
    })
}

/// Each task. One that has finished is listed until another takes its slot.
pub fn tasks() -> impl Iterator<Item = TaskStats> {
    OpenPool::all().flat_map(|pool| {
        pool.tasks().enumerate().filter_map(move |(slot, task)| {
            Some(TaskStats {
                name: task.record.name()?,
                pool: pool.shape.name,
                slot,
                is_finished: task.state.is_finished(),
                polls: task.record.polls(),
                longest_poll: task.record.longest_poll(),
                longest_delay: task.record.longest_delay(),
            })
        })
    })
}
