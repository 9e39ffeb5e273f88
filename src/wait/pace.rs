//! Keeping a deadline with nowhere to leave its waker, which is then woken again and again.

use core::time::Duration;

use super::lock::Lock;
use crate::base::primitives::shared_static;
use crate::horizon::clock::Instant;
use crate::thread;

/// The average time between two such wakes.
const PERIOD: Duration = Duration::from_millis(1);
/// How far they may run ahead of that.
const BURST: Duration = Duration::from_millis(64);

shared_static! {
    static NEXT_WAKE: Lock<Instant> = Lock::new(Instant::from_ticks(0));
}

/// Blocks the thread if early wakes come so fast that they would take the core. Says whether it did.
#[cold]
pub(crate) fn before_early_wake() -> bool {
    let now = Instant::now();
    let mut next_wake = NEXT_WAKE.lock();
    *next_wake = now.max(*next_wake) + PERIOD;
    let excess = (*next_wake - now).saturating_sub(BURST);
    drop(next_wake);
    if !excess.is_zero() {
        thread::sleep(excess);
    }
    !excess.is_zero()
}
