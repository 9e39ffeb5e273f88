//! The runtime's `horizon` module, as far as IPC needs it.

#[path = "../../../src/horizon/ipc/mod.rs"]
pub mod ipc;

pub(crate) use crate::error::Describe;
pub use crate::error::ResultCode;

pub(crate) use crate::kernel::{self as seam, self as svc};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct RawHandle(pub u32);

impl RawHandle {
    pub const NONE: Self = Self(0);
    pub const CURRENT_THREAD: Self = Self(0xFFFF_8000);
}

#[derive(Debug)]
#[repr(transparent)]
pub struct Handle(pub RawHandle);

impl Handle {
    pub unsafe fn from_raw(raw: RawHandle) -> Self {
        Self(raw)
    }

    pub fn as_raw(&self) -> RawHandle {
        self.0
    }

    pub fn try_clone(&self) -> crate::Result<Self> {
        Ok(svc::duplicate(self.0))
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        svc::close(self.0);
    }
}

pub mod clock {
    pub use std::time::Instant;
}
