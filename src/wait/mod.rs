//! Every way to wait that the rest is built on.
//!
//! | Module | Waits for |
//! |---|---|
//! | [`lock`] | Another thread's short update. The thread sleeps in a [`parker`] |
//! | [`queue`] | A unit of something, such as an item or a slot. [`permits`] are a count of them |
//! | [`deadlines`] | A time. The [`timekeeper`] keeps those of wakers that no executor owns |
//! | [`blocking`] | Any of these futures, on a thread with no executor |
//!
//! Each wait that is ready at once spends from its task's [`budget`]. All else that this layer knows
//! of tasks is in [`tasks`].

pub(crate) mod blocking;
pub(crate) mod budget;
pub(crate) mod deadlines;
mod grace;
pub(crate) mod lock;
pub(crate) mod pace;
pub(crate) mod parker;
pub(crate) mod permits;
pub(crate) mod queue;
pub(crate) mod shared_objects;
pub(crate) mod sharing;
pub(crate) mod tasks;
pub(crate) mod timekeeper;
