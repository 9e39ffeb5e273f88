//! Whether a lock or a channel may be used from any thread, or from one alone.

use core::marker::PhantomData;

/// Says which threads may use a lock or a channel: [`AnyThread`] or [`OneThread`].
pub trait Sharing: sealed::Sealed + 'static {}

/// Any tasks and threads may share it. The types of [`sync`](crate::sync) have this.
#[derive(Debug)]
pub struct AnyThread(());

/// It stays on the thread that made it. The types of [`sync::local`](crate::sync::local) have this.
#[derive(Debug)]
pub struct OneThread(PhantomData<*const ()>);

impl Sharing for AnyThread {}
impl Sharing for OneThread {}

mod sealed {
    pub trait Sealed {
        /// If so, the marker is neither `Send` nor `Sync`, and nothing needs a lock or a barrier.
        const IS_LOCAL: bool;
    }

    impl Sealed for super::AnyThread {
        const IS_LOCAL: bool = false;
    }

    impl Sealed for super::OneThread {
        const IS_LOCAL: bool = true;
    }
}
