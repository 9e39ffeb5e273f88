//! Tasks: pools to hold them, handles to join or abort them, and groups.
//!
//! Declare a pool with [`task_pool!`](crate::task_pool) or
//! [`local_task_pool!`](crate::local_task_pool), then call [`Pool::spawn`].
//!
//! A task lives in a *slot*: a header of 40 bytes, then room for its future or its result. A slot
//! is taken at the spawn, and is free again once the task has finished and its [`JoinHandle`] is
//! gone. A task runs, and is dropped, on the thread of the executor that it was spawned on.

// Read the core in this order:
//
//  1. `task/header`         What a task is, and how it is woken
//  2. `executor/queues`     Where a woken task goes
//  3. `executor/scheduler`  An executor's state
//  4. `executor/running`    The loop that polls, and parks when idle
//  5. `task/pool`           A spawn, which takes a slot from `task/slots`
//  6. `task/life`           A poll, and a task's end
//  7. `task/join`           The handle
//
// The other files add to these, and can be read in any order.
//
// A task's states, with the bits of `header::State` that are set in them:
//
//                 reserve              spawn_on
//        FREE ---------------> RESERVED ------------------------+
//         ^                       | spawn                       v
//         |                       v                       REMOTE-QUEUED
//         |     +------------> QUEUED <------------------ (ALIVE, REMOTE_QUEUED)
//         |     |  wake from   (ALIVE)    the executor          ^
//         |     |  its own        | pop   collects it           | wake from
//         |     |  thread         v                             | another thread
//         |   IDLE <---------- RUNNING                          |
//         |  (ALIVE)  Pending     | Ready, or ABORTED is set    |
//         |     +-----------------|-----------------------------+
//         |                       v
//         |                    CLOSED     The future is dropped. If REMOTE_QUEUED is set,
//         |                       |       the task waits here until it is collected.
//         |                       v
//         +------------------- FINISHED   (FINISHED, and OUTPUT if the slot holds a result)
//            no HANDLE is left
//
// A wake while the task is running queues it at once. A wake of a closed or free slot does nothing.

mod group;
pub(crate) mod header;
mod join;
pub(crate) mod layout;
pub(crate) mod life;
pub(crate) mod pool;
pub(crate) mod slots;
mod spares;
pub(crate) mod statistics;
mod yielding;

pub use group::Group;
pub use join::{Aborted, JoinHandle};
pub use layout::PoolLayout;
pub use pool::{Pool, Reservation};
pub use yielding::yield_now;

/// The name of the pool whose task is running on this thread.
///
/// That is `MAIN` for the function given to [`main!`](crate::main), and `BLOCK_ON` for the future
/// given to [`block_on`](crate::block_on).
pub fn current_name() -> Option<&'static str> {
    let task = crate::executor::Scheduler::current()?.current_task()?;
    let pool = slots::OpenPool::all().find(|pool| pool.holds(task))?;
    Some(pool.shape.name)
}
