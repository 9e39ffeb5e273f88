//! Quicker locks and channels, for tasks that all run on one thread.
//!
//! They have the methods and the rules of those in [`sync`](super), except the methods that block.
//! They are neither `Send` nor `Sync`, so the compiler keeps them on their thread, and none can be a
//! plain `static`. Borrow one within a task, or give tasks a reference from a `StaticCell`.
//!
//! ```
//! use leveret::sync::local::Channel;
//! use leveret::{Result, Spawner, task_pool};
//! use static_cell::StaticCell;
//!
//! static KEYS: StaticCell<Channel<char, 4>> = StaticCell::new();
//!
//! async fn press(keys: &'static Channel<char, 4>) -> Result<()> {
//!     Ok(keys.send('a').await?)
//! }
//!
//! task_pool!(static PRESS: [press; 1]);
//!
//! async fn app(spawner: Spawner) -> Result<()> {
//!     let keys = &*KEYS.init(Channel::new());
//!     PRESS.spawn(spawner, || press(keys))?;
//!     assert_eq!(keys.recv().await?, 'a');
//!     Ok(())
//! }
//! # leveret::test::run(app);
//! ```

use super::generic::{self, OneThread};

/// A queue of up to `N` items, between the tasks of one thread. See [`generic::Channel`].
pub type Channel<T, const N: usize> = generic::Channel<T, N, OneThread>;

/// A value that one of a thread's tasks has at a time. See [`generic::Mutex`].
pub type Mutex<T> = generic::Mutex<T, OneThread>;

/// Tells a task of the same thread that something has happened. See [`generic::Notify`].
pub type Notify = generic::Notify<OneThread>;

/// A count of permits that one thread's tasks take and give back. See [`generic::Semaphore`].
pub type Semaphore = generic::Semaphore<OneThread>;

/// Holds a [`Mutex`] until it is dropped.
pub type MutexGuard<'a, T> = super::MutexGuard<'a, T, OneThread>;

/// One permit of a [`Semaphore`].
pub type Permit<'a> = super::Permit<'a, OneThread>;

/// The future of a [`Channel`]'s `send`. See [`Sending`](super::Sending) for what dropping it does.
pub type Sending<'a, T, const N: usize> = super::Sending<'a, T, N, OneThread>;

/// Room for one item in a [`Channel`].
pub type Vacancy<'a, T, const N: usize> = super::Vacancy<'a, T, N, OneThread>;

/// Sends to a [`Channel`], and leaves it open.
pub type SendOnly<'a, T, const N: usize> = super::SendOnly<'a, T, N, OneThread>;

/// Receives from a [`Channel`], and leaves it open.
pub type RecvOnly<'a, T, const N: usize> = super::RecvOnly<'a, T, N, OneThread>;

/// Sends to a [`Channel`], which closes when the last of these is dropped.
pub type Sender<'a, T, const N: usize> = super::Sender<'a, T, N, OneThread>;

/// Receives from a [`Channel`], which closes when the last of these is dropped.
pub type Receiver<'a, T, const N: usize> = super::Receiver<'a, T, N, OneThread>;
