//! What diagnostics note of each task. Without that feature it has no size and does nothing.

#[cfg(feature = "diagnostics")]
pub(crate) use crate::diagnostics::Record;

#[cfg(not(feature = "diagnostics"))]
#[derive(Default)]
pub(crate) struct Record(());

#[cfg(not(feature = "diagnostics"))]
impl Record {
    #[inline(always)]
    #[expect(clippy::extra_unused_type_parameters, reason = "diagnostics name it")]
    pub(super) fn spawned<F>(&self) {}

    #[inline(always)]
    pub(super) fn woken(&self) {}

    #[inline(always)]
    pub(super) fn time<T>(&self, poll: impl FnOnce() -> T) -> T {
        poll()
    }
}
