//! Tasks: pools to hold them, handles to join or abort them, and groups.
//!
//! Declare a pool with [`task_pool!`](crate::task_pool), then call [`Pool::spawn`].
//!
//! A task lives in a *slot*: a header of 40 bytes, then room for its future or its result. A slot
//! is taken at the spawn, and is free again once the task has finished and its [`JoinHandle`] is
//! gone. A task runs, and is dropped, on the thread of the executor that it was spawned on.

pub(crate) mod budget;
pub(crate) mod emplace;
mod group;
pub(crate) mod header;
mod join;
pub(crate) mod layout;
mod life;
pub(crate) mod pool;
pub(crate) mod record;
pub(crate) mod registry;
mod reservation;
pub(crate) mod slots;
mod state;
pub(crate) mod unowned;
pub(crate) mod wait_list;
mod wakers;

pub use group::Group;
pub use join::{Aborted, JoinHandle};
pub use layout::PoolLayout;
pub use pool::Pool;
pub use reservation::Reservation;

/// Lets every other ready task run once.
///
/// # Cancellation
///
/// Dropping it loses nothing.
pub fn yield_now() -> impl Future<Output = ()> {
    embassy_futures::yield_now()
}

/// The name of the pool whose task is running on this thread.
///
/// That is `MAIN` for the function given to [`main!`](crate::main), and `BLOCK_ON` for the future
/// given to [`block_on`](crate::block_on).
pub fn current_name() -> Option<&'static str> {
    let task = crate::executor::Scheduler::current()?.current_task()?;
    let pool = registry::OpenPool::all().find(|pool| pool.holds(task))?;
    Some(pool.shape.name)
}
