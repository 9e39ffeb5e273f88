//! `ndm:u`, through which a program keeps the Wi-Fi link to itself.

use super::{Answer, Request, unknown_request};
use crate::kernel::ipc::message::Item;
use crate::result::{ResultCode, stop_run};

const ENTER_EXCLUSIVE_STATE: u32 = 0x0001_0042;
const LEAVE_EXCLUSIVE_STATE: u32 = 0x0002_0002;
const LOCK_STATE: u32 = 0x0004_0002;
const UNLOCK_STATE: u32 = 0x0005_0002;

const INFRASTRUCTURE: u32 = 1;

/// The number is what the control port reports.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum LinkClaim {
    #[default]
    Unclaimed = 0,
    Exclusive = 1,
    Locked = 2,
}

impl LinkClaim {
    pub fn serve(&mut self, request: &Request) -> Result<Answer, String> {
        let message = request.message;
        let (before, after) = match (message.header(), &message.words[..]) {
            _ if !matches!(message.items[..], [Item::ProcessId]) => {
                return Err(unknown_request(message));
            }
            (ENTER_EXCLUSIVE_STATE, [INFRASTRUCTURE]) => (Self::Unclaimed, Self::Exclusive),
            (LOCK_STATE, []) => (Self::Exclusive, Self::Locked),
            (UNLOCK_STATE, []) => (Self::Locked, Self::Exclusive),
            (LEAVE_EXCLUSIVE_STATE, []) => (Self::Exclusive, Self::Unclaimed),
            _ => return Err(unknown_request(message)),
        };
        if *self != before {
            let header = message.header();
            stop_run!(
                "request {header:#010x} came in the state {self:?}, and the order is \
                 EnterExclusiveState, LockState, UnlockState, LeaveExclusiveState"
            );
        }
        *self = after;
        Ok(message.reply(ResultCode::SUCCESS, &[]).into())
    }
}
