//! Puts one thread to sleep until another wakes it, through the shared address arbiter.

use super::shared_objects;
use crate::base::primitives::Ordering::{AcqRel, Acquire, Relaxed, Release};
use crate::base::primitives::{AtomicI32, const_fn};
use crate::horizon::clock::KernelTimeout;
use crate::horizon::{host_hooks, svc};

const IDLE: i32 = 0;
/// Set by `unpark`, cleared by `park`.
const WOKEN: i32 = 1;
/// Set by `park`. Negative, because the arbiter can only sleep on "less than".
const ASLEEP: i32 = -1;

/// One thread parks, any thread unparks. A wake that comes first is kept.
pub(crate) struct Parker(AtomicI32);

impl Parker {
    const_fn! {
        pub(crate) const fn new() -> Self {
            Self(AtomicI32::new(IDLE))
        }
    }

    /// Returns after `unpark`, after `timeout`, or for no reason.
    pub(crate) fn park(&self, timeout: KernelTimeout) {
        if self.0.load(Relaxed) != WOKEN {
            // Leased before `ASLEEP` is published, so that `unpark` is sure to find it.
            let host = host_hooks::hooks();
            let arbiter = host.is_none().then(shared_objects::arbiter).flatten();
            if self.0.compare_exchange(IDLE, ASLEEP, Release, Relaxed) == Ok(IDLE) {
                match (host, arbiter) {
                    (Some(host), _) => (host.sleep_if_negative)(&self.0, timeout),
                    (_, Some(arbiter)) => svc::sleep_if_negative(arbiter.handle, &self.0, timeout),
                    (None, None) => svc::sleep_thread(shared_objects::RETRY_AFTER),
                }
            }
        }
        self.0.swap(IDLE, Acquire);
    }

    /// Makes a kernel call only if the thread is asleep.
    #[inline(never)]
    pub(crate) fn unpark(&self) {
        if self.0.swap(WOKEN, AcqRel) != ASLEEP {
            return;
        }
        if let Some(host) = host_hooks::hooks() {
            (host.wake_sleeper)(&self.0);
        }
        // Under a host too, since the thread may have parked before Leveret was attached.
        if let Some(arbiter) = shared_objects::existing_arbiter() {
            svc::wake_sleeper(arbiter.handle, &self.0);
        }
    }
}
