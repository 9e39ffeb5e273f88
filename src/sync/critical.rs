//! The `critical-section` implementation: one re-entrant lock for the process, which sleeps.
//!
//! User code cannot mask interrupts on Horizon. Leveret itself never takes this lock, so waking a
//! task under it is safe.

use critical_section::RawRestoreState;

use crate::base::primitives::shared_static;
use crate::wait::lock::ReentrantLock;

shared_static! {
    static LOCK: ReentrantLock = ReentrantLock::new();
}

/// Makes Leveret's lock the program's `critical-section` implementation, which `embassy-sync` and
/// other crates need. Call it once, in a program that does not call [`main!`](crate::main).
///
/// The lock is re-entrant, and makes no kernel call unless it is contended. A waiter then sleeps,
/// and lends its priority to the holder if that is [known](crate::thread::adopt) to Leveret.
///
/// ```
/// leveret::install_critical_section!();
///
/// # fn main() { leveret::test::run(|| {
/// assert_eq!(critical_section::with(|_| critical_section::with(|_| 7)), 7);
/// # }) }
/// ```
#[macro_export]
macro_rules! install_critical_section {
    () => {
        const _: () = {
            $crate::__private::critical_section::set_impl!($crate::__private::CriticalSection);
        };
    };
}

/// The implementation.
pub struct CriticalSection;

// SAFETY: the lock admits one thread at a time, with acquire and release ordering.
unsafe impl critical_section::Impl for CriticalSection {
    #[inline]
    unsafe fn acquire() -> RawRestoreState {
        LOCK.acquire();
        RawRestoreState::default()
    }

    #[inline]
    unsafe fn release(_: RawRestoreState) {
        // SAFETY: the caller pairs this with an `acquire` on the same thread.
        unsafe { LOCK.release() };
    }
}
