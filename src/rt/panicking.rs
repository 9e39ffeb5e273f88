//! Which thread has panicked, and so ends the program.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use crate::horizon::clock::KernelTimeout;
use crate::horizon::seam::thread_key;
use crate::horizon::svc;

/// The key of the thread that has panicked, or 0.
static PANICKED: AtomicU32 = AtomicU32::new(0);

/// Makes the calling thread the one that ends the program, unless a thread has panicked before.
pub(crate) fn claim_panic() -> bool {
    let claim = PANICKED.compare_exchange(0, thread_key().0, Relaxed, Relaxed);
    claim.is_ok()
}

/// After a panic, nothing may scroll its report away.
pub(crate) fn silences_this_thread() -> bool {
    let panicked = PANICKED.load(Relaxed);
    panicked != 0 && panicked != thread_key().0
}

/// Never returns if another thread has panicked: that one ends the program.
pub(crate) fn yield_to_panic() {
    while silences_this_thread() {
        svc::sleep_thread(KernelTimeout::from_duration(core::time::Duration::MAX));
    }
}
