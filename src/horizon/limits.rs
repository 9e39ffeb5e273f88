//! How much of its allowance the process has used.

use super::{Describe, svc};
use crate::Result;

/// A kind of kernel object of which a process may have only so many.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Resource {
    /// Threads, the main one included.
    Threads = 2,
    /// Events.
    Events = 3,
    /// Kernel mutexes.
    Mutexes = 4,
    /// Kernel semaphores.
    Semaphores = 5,
    /// Kernel timers.
    Timers = 6,
    /// Address arbiters.
    Arbiters = 8,
}

/// The use of one [`Resource`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// How many exist now.
    pub used: u32,
    /// How many may exist.
    pub limit: u32,
}

impl Resource {
    /// Asks the kernel.
    pub fn usage(self) -> Result<Usage> {
        let (limit, used) = svc::resource_limits()
            .and_then(|limits| svc::resource_usage(limits.as_raw(), self as u32))
            .or_fail("cannot read the resource limits")?;
        Ok(Usage {
            used: used as u32,
            limit: limit as u32,
        })
    }
}
