//! Locks and channels that tasks and threads share.
//!
//! ```
//! use leveret::sync::Mutex;
//! use leveret::thread::{self, Stack};
//!
//! static SCORE: Mutex<u32> = Mutex::new(0);
//! static STACK: Stack<8192> = Stack::new();
//!
//! # leveret::test::run(async || -> leveret::Result<()> {
//! let ui = thread::spawn(&STACK, || *SCORE.blocking_lock() += 1)?;
//! *SCORE.lock().await += 10;
//! ui.await?;
//! assert_eq!(*SCORE.lock().await, 11);
//! # Ok(()) });
//! ```
//!
//! Each wait comes in four forms:
//!
//! | Form | For | While it waits |
//! |---|---|---|
//! | `lock().await` | Tasks | Other tasks run |
//! | `blocking_lock()` | Threads with no executor | The thread sleeps |
//! | `blocking_lock_timeout(duration)` | Any thread | The thread sleeps, and so do its tasks |
//! | `try_lock()` | Anyone | It does not wait its turn, and gives an error instead |
//!
//! Waiters of all forms stand in one line, and are served in order. Nothing here takes a kernel
//! object of its own, and a call that neither waits nor wakes a sleeping thread makes no kernel call.
//!
//! A future that is left unpolled holds up nobody. It is passed over once its task has been polled
//! without it, or after 40 to 80 ms if its waker is not a task's. It keeps its place, and waits for
//! the next turn when it is polled again.
//!
//! A task whose waits are always ready still yields after 64 to 95 of them.
//!
//! For tasks that all run on one executor, [`local`] has quicker forms of the same types.
//!
//! A guard or permit lends its holder no priority: a high thread that waits for a low one waits
//! for everything in between.
//!
//! # Panics
//!
//! A blocking call with no timeout panics on a thread that has an executor, even if it would not
//! have to wait: the task that could end the wait may be on that very thread. Between frames, use
//! [`Executor::block_on`](crate::Executor::block_on).

mod channel;
pub(crate) mod critical;
pub mod local;
mod mutex;
mod notify;
pub mod oneshot;
mod semaphore;
mod watch;

use generic::AnyThread;

pub use channel::{Receiver, RecvOnly, SendOnly, Sender, Sending, Vacancy};
pub use mutex::MutexGuard;
pub use semaphore::Permit;
pub use watch::{Subscriber, Watch};

/// The types behind those of [`sync`](super) and of [`local`], with all their methods.
pub mod generic {
    pub use super::channel::Channel;
    pub use super::mutex::Mutex;
    pub use super::notify::Notify;
    pub use super::semaphore::Semaphore;
    pub use crate::wait::sharing::{AnyThread, OneThread, Sharing};
}

/// A queue of up to `N` items, from any tasks and threads to any others. See [`generic::Channel`].
pub type Channel<T, const N: usize> = generic::Channel<T, N, AnyThread>;

/// A value that one task or thread has at a time. See [`generic::Mutex`].
pub type Mutex<T> = generic::Mutex<T, AnyThread>;

/// Tells a task or thread that something has happened. See [`generic::Notify`].
pub type Notify = generic::Notify<AnyThread>;

/// A count of permits that tasks and threads take and give back. See [`generic::Semaphore`].
pub type Semaphore = generic::Semaphore<AnyThread>;
