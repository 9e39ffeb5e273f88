//! Calls about the process as a whole.

use super::calls::{CallResult, Outcome};
use super::objects::Handle;
use super::{Kernel, PROCESS_ID, World};
use crate::machine::{Access, Buffer, Machine, ThreadId};
use crate::result::{ResultCode, stop_run};
use crate::stop::Stop;
use crate::switches::Switch;

/// Horizon has no exit status. ExitProcess gives the host one if r0 holds this above its low byte.
const EXIT_STATUS_TAG: u32 = 0x4C_5600;
const EMULATOR_INFO: u32 = 0x2_0000;
const PANDA_INFO: u32 = 0x2_0001;

pub(super) fn exit_process(r0: u32) -> Stop {
    let tagged = r0 >> 8 == EXIT_STATUS_TAG;
    Stop::Exit(if tagged { r0 as u8 } else { 0 })
}

impl<M: Machine, W: World> Kernel<M, W> {
    pub(super) fn require_process(
        &self,
        caller: ThreadId,
        handle: Handle,
    ) -> Result<(), ResultCode> {
        if self.resolve(caller, handle)? != self.process {
            return Err(ResultCode::INVALID_HANDLE);
        }
        Ok(())
    }

    pub(super) fn get_process_id(&self, caller: ThreadId, process: Handle) -> CallResult {
        self.require_process(caller, process)?;
        Ok(Outcome::success(&[PROCESS_ID]))
    }

    pub(super) fn get_system_info(&self, kind: u32, parameter: u32) -> CallResult {
        let is_panda = self.switches.is_on(Switch::PosesAsPanda);
        let answer = match (kind, parameter) {
            (EMULATOR_INFO, 0) if is_panda => 0,
            (EMULATOR_INFO, 0) if self.switches.is_on(Switch::PosesAsCitra) => 1,
            (EMULATOR_INFO, 0) => M::ID,
            (PANDA_INFO, 0) if is_panda => 1,
            _ => stop_run!("type {kind:#x} with parameter {parameter} is not modelled"),
        };
        Ok(Outcome::success(&[answer, 0]))
    }

    pub(super) fn duplicate_handle(&mut self, caller: ThreadId, handle: Handle) -> CallResult {
        let id = self.resolve(caller, handle)?;
        self.objects.retain(id);
        self.return_handle(id)
    }

    pub(super) fn close_handle(&mut self, handle: Handle) -> CallResult {
        self.objects.close(handle)?;
        Ok(Outcome::success(&[]))
    }

    /// Nothing but the processor writes to cached memory, so there is nothing to discard.
    pub(super) fn invalidate_cache(
        &self,
        caller: ThreadId,
        process: Handle,
        range: Buffer,
    ) -> CallResult {
        self.require_process(caller, process)?;
        self.require_access(range, Access::Read)?;
        Ok(Outcome::success(&[]))
    }

    pub(super) fn store_cache(
        &mut self,
        caller: ThreadId,
        process: Handle,
        range: Buffer,
    ) -> CallResult {
        self.require_process(caller, process)?;
        self.flush_cache(range)?;
        Ok(Outcome::success(&[]))
    }
}
