//! What diagnostics note of each task and pool. Without that feature it has no size and does
//! nothing.

#[cfg(not(feature = "diagnostics"))]
pub(crate) use nothing::{Occupancy, Record};

#[cfg(feature = "diagnostics")]
pub(crate) use {occupancy::Occupancy, record::Record};

#[cfg(feature = "diagnostics")]
mod occupancy;
#[cfg(feature = "diagnostics")]
mod record;

#[cfg(not(feature = "diagnostics"))]
mod nothing {
    #[derive(Default)]
    pub(crate) struct Record(());

    impl Record {
        #[inline(always)]
        pub(crate) fn spawned<F>(&self) {}

        #[inline(always)]
        pub(crate) fn woken(&self) {}

        #[inline(always)]
        pub(crate) fn time<T>(&self, poll: impl FnOnce() -> T) -> T {
            poll()
        }
    }

    pub(crate) struct Occupancy;

    impl Occupancy {
        pub(crate) const fn new() -> Self {
            Self
        }

        #[inline(always)]
        pub(crate) fn taken(&self) {}

        #[inline(always)]
        pub(crate) fn freed(&self) {}
    }
}
