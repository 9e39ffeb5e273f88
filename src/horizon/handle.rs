//! Handles that close themselves.

use core::mem::ManuallyDrop;
use core::time::Duration;

use super::clock::KernelTimeout;
use super::svc::{self, Waited};
use super::{Describe, ResultCode};
use crate::Result;

/// A handle's number, as C code passes it. It owns nothing and may be stale.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct RawHandle(pub u32);

impl RawHandle {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const CURRENT_THREAD: Self = Self(0xFFFF_8000);
    pub(crate) const CURRENT_PROCESS: Self = Self(0xFFFF_8001);
}

/// An owned handle to a kernel object, closed on drop.
#[derive(Debug)]
#[repr(transparent)]
pub struct Handle(RawHandle);

impl Handle {
    /// Stands for this process, in a command that wants a handle to it.
    pub const fn current_process() -> &'static Self {
        static PROCESS: Handle = Handle(RawHandle::CURRENT_PROCESS);
        &PROCESS
    }

    /// Takes over a handle.
    ///
    /// # Safety
    ///
    /// Nothing else may close `raw` or count on it afterwards.
    pub const unsafe fn from_raw(raw: RawHandle) -> Self {
        Self(raw)
    }

    /// Makes a handle of our own to an object that someone else, such as libctru, holds.
    ///
    /// # Safety
    ///
    /// `raw` must be open, and its owner must allow what is done with the duplicate: a wait
    /// takes a one-shot signal away from the owner.
    pub unsafe fn duplicate_raw(raw: RawHandle) -> Result<Self> {
        svc::duplicate_handle(raw).or_fail("cannot duplicate the handle")
    }

    /// The number, which stays this value's to close.
    pub const fn as_raw(&self) -> RawHandle {
        self.0
    }

    /// The number, which is now the caller's to close.
    pub fn into_raw(self) -> RawHandle {
        ManuallyDrop::new(self).0
    }

    /// A second handle to the same object.
    pub fn try_clone(&self) -> Result<Self> {
        // SAFETY: the handle is open, and ours.
        unsafe { Self::duplicate_raw(self.0) }
    }

    /// Blocks the thread until the object is signalled, and takes the signal.
    pub fn blocking_wait(&self) -> Result<()> {
        self.wait_for(KernelTimeout::FOREVER)
    }

    /// As [`blocking_wait`](Self::blocking_wait), but fails with
    /// [`TimedOut`](crate::ErrorKind::TimedOut) after `timeout`. Zero only tests.
    pub fn blocking_wait_timeout(&self, timeout: Duration) -> Result<()> {
        self.wait_for(KernelTimeout::from_duration(timeout))
    }

    fn wait_for(&self, timeout: KernelTimeout) -> Result<()> {
        let outcome = svc::wait(self.0, timeout).and_then(|waited| match waited {
            Waited::Signalled => Ok(()),
            Waited::TimedOut => Err(ResultCode::TIMEOUT),
        });
        outcome.or_fail("cannot wait for the handle")
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: this value owns the handle.
        unsafe { svc::close_handle(self.0) };
    }
}
