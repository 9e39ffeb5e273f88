//! `APT:U`, which governs an application's life.
//!
//! The whole system shares one session, so each command opens its own under the service's mutex.

use super::srv::{IfFull, Manager};
use crate::horizon::ipc::Command;
use crate::horizon::{Handle, svc};
use crate::{Result, commands};

const SERVICE: &str = "APT:U";

commands! {
    struct GetLockHandle = 0x0001_0040, "cannot get the lock of APT" {
        flags: u32,
    } -> (u32, u32, Handle);
    pub(crate) struct SetAppCpuTimeLimit = 0x004F_0080, "cannot get a share of core 1" {
        always_one: u32,
        percent: u32,
    };
}

pub(crate) struct Apt {
    manager: Manager,
    mutex: Handle,
}

impl Apt {
    pub(crate) fn connect() -> Result<Self> {
        let manager = Manager::connect()?;
        let session = manager.open(SERVICE, IfFull::Wait)?;
        let (_, _, mutex) = session.blocking_call(GetLockHandle { flags: 0 })?;
        Ok(Self { manager, mutex })
    }

    pub(crate) fn call<C: Command>(&self, command: C) -> Result<C::Reply> {
        self.mutex.blocking_wait()?;
        let session = self.manager.open(SERVICE, IfFull::Wait);
        let reply = session.and_then(|session| session.blocking_call(command));
        // It cannot fail: this thread holds the mutex.
        let _ = svc::release_mutex(self.mutex.as_raw());
        reply
    }
}
