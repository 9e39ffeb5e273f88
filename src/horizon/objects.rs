//! Kernel objects that can be signalled. Each dereferences to its [`Handle`], to be waited for.

use core::ops::Deref;
use core::time::Duration;

use super::clock::KernelTimeout;
use super::{Describe, Handle, svc};
use crate::{Error, ErrorKind, Result};

/// What becomes of a signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reset {
    /// One waiter takes it. Signals that nobody has taken merge into one.
    OneShot = 0,
    /// It releases every waiter until it is cleared.
    Sticky = 1,
}

/// A kernel event. A process may have 32.
#[derive(Debug)]
pub struct Event(Handle);

impl Event {
    /// Makes an event that is not signalled.
    pub fn new(reset: Reset) -> Result<Self> {
        let handle = svc::create_event(reset as u32).or_fail("cannot create an event")?;
        Ok(Self(handle))
    }

    /// Signals the event.
    pub fn signal(&self) -> Result<()> {
        svc::signal_event(self.as_raw()).or_fail("cannot signal the event")
    }

    /// Takes the signal back.
    pub fn clear(&self) -> Result<()> {
        svc::clear_event(self.as_raw()).or_fail("cannot clear the event")
    }
}

/// A kernel semaphore. A process may have 8, and each executor takes one.
#[derive(Debug)]
pub struct Semaphore(Handle);

impl Semaphore {
    /// Makes a semaphore whose count starts at `initial` and cannot pass `maximum`.
    pub fn new(initial: u16, maximum: u16) -> Result<Self> {
        let handle = svc::create_semaphore(initial.into(), maximum.into())
            .or_fail("cannot create a semaphore")?;
        Ok(Self(handle))
    }

    /// Adds `amount` to the count. Fails, adding nothing, if that would pass the maximum.
    pub fn release(&self, amount: u16) -> Result<()> {
        svc::release_semaphore(self.as_raw(), amount.into()).or_fail("cannot release the semaphore")
    }
}

/// A kernel timer. A process may have 8; [`sleep`](crate::time::sleep) takes none.
#[derive(Debug)]
pub struct Timer(Handle);

impl Timer {
    /// Makes a timer that is not running.
    pub fn new(reset: Reset) -> Result<Self> {
        let handle = svc::create_timer(reset as u32).or_fail("cannot create a timer")?;
        Ok(Self(handle))
    }

    /// Signals once, after `delay`.
    pub fn start(&self, delay: Duration) -> Result<()> {
        self.set(delay, Duration::ZERO)
    }

    /// Signals after `delay`, then every `period`, which must not be zero.
    pub fn start_periodic(&self, delay: Duration, period: Duration) -> Result<()> {
        if period.is_zero() {
            let message = "cannot start the timer: its period is zero";
            return Err(Error::new(ErrorKind::InvalidInput, message));
        }
        self.set(delay, period)
    }

    /// Stops the timer and takes back a signal that nobody has taken.
    pub fn cancel(&self) -> Result<()> {
        svc::cancel_timer(self.as_raw())
            .and_then(|()| svc::clear_timer(self.as_raw()))
            .or_fail("cannot cancel the timer")
    }

    fn set(&self, delay: Duration, period: Duration) -> Result<()> {
        let [delay, period] = [delay, period].map(KernelTimeout::from_duration);
        svc::set_timer(self.as_raw(), delay, period).or_fail("cannot start the timer")
    }
}

macro_rules! wraps_handle {
    ($($object:ident),*) => {$(
        impl Deref for $object {
            type Target = Handle;

            fn deref(&self) -> &Handle {
                &self.0
            }
        }

        impl From<$object> for Handle {
            fn from(object: $object) -> Self {
                object.0
            }
        }

        /// If the handle is to another kind of object, the methods fail.
        impl From<Handle> for $object {
            fn from(handle: Handle) -> Self {
                Self(handle)
            }
        }
    )*};
}
wraps_handle!(Event, Semaphore, Timer);
