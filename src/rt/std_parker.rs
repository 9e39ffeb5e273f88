//! What the locks of `std` sleep on, on the console and on the desktop.

use core::time::Duration;

use crate::horizon::clock::KernelTimeout;
use crate::wait;

/// One thread parks, any thread unparks. A wake that comes first is kept.
pub struct Parker(wait::parker::Parker);

impl Parker {
    /// One that has not been woken.
    #[expect(clippy::new_without_default)]
    pub const fn new() -> Self {
        Self(wait::parker::Parker::new())
    }

    /// Returns after `unpark`, after `timeout`, or for no reason.
    pub fn park(&self, timeout: Option<Duration>) {
        let timeout = timeout.map_or(KernelTimeout::FOREVER, KernelTimeout::from_duration);
        self.0.park(timeout);
    }

    /// Ends the present or the next `park`.
    pub fn unpark(&self) {
        self.0.unpark();
    }
}
