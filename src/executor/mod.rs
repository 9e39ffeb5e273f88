//! Executors: each runs tasks on one thread, in the order in which they were woken.
//!
//! [`main!`](crate::main) starts one for an `async fn`. A frame loop owns an [`Executor`] and
//! gives it the time that is left; an [`ExecutorThread`] runs one at another priority or on
//! another core.
//!
//! While an executor is awake, waking and spawning make no kernel call. An idle one waits on a
//! kernel semaphore, with its nearest deadline as the timeout. A process has 8 semaphores, and so
//! at most 8 executors.

mod clock_interval;
mod current;
mod for_waiting;
mod owner;
mod queues;
mod review;
mod running;
mod scheduler;
mod spawner;
mod thread;

pub use owner::{Executor, block_on};
pub(crate) use scheduler::{Home, Local, Scheduler, SchedulerId, Tenure};
pub(crate) use spawner::STOPPED;
pub use spawner::{SendSpawner, Spawner};
pub use thread::ExecutorThread;
