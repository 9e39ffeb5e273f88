//! `ndm:u`, which decides who may use the Wi-Fi chip.

use super::srv::{IfFull, Manager};
use crate::horizon::ipc::{Client, ProcessId};
use crate::{Result, commands};

commands! {
    struct EnterExclusiveState = 0x0001_0042, "cannot claim Wi-Fi" {
        state: u32,
        client: ProcessId,
    };
    struct LeaveExclusiveState = 0x0002_0002 { client: ProcessId };
    struct LockState = 0x0004_0002, "cannot lock the state of Wi-Fi" { client: ProcessId };
    struct UnlockState = 0x0005_0002 { client: ProcessId };
}

/// Connected to an access point.
const INFRASTRUCTURE: u32 = 1;

/// While it lives, the system does not take the chip away for StreetPass and the like.
pub(crate) struct Claim {
    session: Client,
    is_locked: bool,
}

impl Claim {
    pub(crate) fn new() -> Result<Self> {
        let session = Manager::connect()?.open("ndm:u", IfFull::Fail)?;
        let client = ProcessId::default();
        session.blocking_call(EnterExclusiveState {
            state: INFRASTRUCTURE,
            client,
        })?;
        let mut claim = Self {
            session,
            is_locked: false,
        };
        claim.session.blocking_call(LockState { client })?;
        claim.is_locked = true;
        Ok(claim)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        // After a failure there is nothing else to try.
        let client = ProcessId::default();
        if self.is_locked {
            let _ = self.session.blocking_call(UnlockState { client });
        }
        let _ = self.session.blocking_call(LeaveExclusiveState { client });
    }
}
