//! What gdb can ask of the program while it stands still.

use gdbstub::common::{Signal, Tid};
use gdbstub::target::ext::base::BaseOps;
use gdbstub::target::ext::base::multithread::{
    MultiThreadBase, MultiThreadResume, MultiThreadResumeOps, MultiThreadSchedulerLocking,
    MultiThreadSchedulerLockingOps, MultiThreadSingleStep, MultiThreadSingleStepOps,
};
use gdbstub::target::ext::breakpoints::{
    Breakpoints, BreakpointsOps, SwBreakpoint, SwBreakpointOps,
};
use gdbstub::target::ext::section_offsets::{Offsets, SectionOffsets, SectionOffsetsOps};
use gdbstub::target::ext::thread_extra_info::{ThreadExtraInfo, ThreadExtraInfoOps};
use gdbstub::target::{Target, TargetError, TargetResult};
use leveret_sim::driver::{Access, Address, Buffer, Machine, ThreadId};

use super::registers::Arm11;
use super::{Debuggee, tid};
use crate::cpu::Registers;

type Outcome<T = ()> = Result<T, &'static str>;

fn thread(tid: Tid) -> ThreadId {
    ThreadId(tid.get() as u32)
}

impl Debuggee<'_> {
    fn require(&mut self, address: u32, length: usize, access: Access) -> TargetResult<(), Self> {
        let (address, size) = (Address(address), length as u32);
        match self
            .run
            .kernel
            .machine()
            .allows(Buffer { address, size }, access)
        {
            true => Ok(()),
            false => Err(TargetError::NonFatal),
        }
    }
}

impl Target for Debuggee<'_> {
    type Arch = Arm11;
    type Error = &'static str;

    fn base_ops(&mut self) -> BaseOps<'_, Arm11, Self::Error> {
        BaseOps::MultiThread(self)
    }

    fn support_breakpoints(&mut self) -> Option<BreakpointsOps<'_, Self>> {
        Some(self)
    }

    fn support_section_offsets(&mut self) -> Option<SectionOffsetsOps<'_, Self>> {
        Some(self)
    }
}

impl MultiThreadBase for Debuggee<'_> {
    fn read_registers(&mut self, registers: &mut Registers, tid: Tid) -> TargetResult<(), Self> {
        let found = self.run.kernel.machine().registers_of(thread(tid));
        *registers = found.ok_or(TargetError::NonFatal)?;
        Ok(())
    }

    fn write_registers(&mut self, registers: &Registers, tid: Tid) -> TargetResult<(), Self> {
        let changed = self
            .run
            .kernel
            .machine()
            .change_registers(thread(tid), registers);
        changed.ok_or(TargetError::NonFatal)
    }

    fn read_addrs(&mut self, address: u32, bytes: &mut [u8], _: Tid) -> TargetResult<usize, Self> {
        self.require(address, bytes.len(), Access::Read)?;
        self.run.kernel.machine().read(Address(address), bytes);
        Ok(bytes.len())
    }

    fn write_addrs(&mut self, address: u32, bytes: &[u8], _: Tid) -> TargetResult<(), Self> {
        self.require(address, bytes.len(), Access::Write)?;
        self.run.kernel.machine().write(Address(address), bytes);
        Ok(())
    }

    fn list_active_threads(&mut self, is_active: &mut dyn FnMut(Tid)) -> Outcome {
        self.run.kernel.live_threads().map(tid).for_each(is_active);
        Ok(())
    }

    fn support_resume(&mut self) -> Option<MultiThreadResumeOps<'_, Self>> {
        Some(self)
    }

    fn support_thread_extra_info(&mut self) -> Option<ThreadExtraInfoOps<'_, Self>> {
        Some(self)
    }
}

/// Horizon has no signals, so those that gdb passes on are dropped.
impl MultiThreadResume for Debuggee<'_> {
    fn resume(&mut self) -> Outcome {
        Ok(())
    }

    fn clear_resume_actions(&mut self) -> Outcome {
        (self.stepping, self.is_locked) = (None, false);
        self.resumed.clear();
        Ok(())
    }

    fn set_resume_action_continue(&mut self, tid: Tid, _: Option<Signal>) -> Outcome {
        self.resumed.push(thread(tid));
        Ok(())
    }

    fn support_single_step(&mut self) -> Option<MultiThreadSingleStepOps<'_, Self>> {
        Some(self)
    }

    fn support_scheduler_locking(&mut self) -> Option<MultiThreadSchedulerLockingOps<'_, Self>> {
        Some(self)
    }
}

impl MultiThreadSingleStep for Debuggee<'_> {
    fn set_resume_action_step(&mut self, tid: Tid, signal: Option<Signal>) -> Outcome {
        self.stepping = Some(thread(tid));
        self.set_resume_action_continue(tid, signal)
    }
}

impl MultiThreadSchedulerLocking for Debuggee<'_> {
    fn set_resume_action_scheduler_lock(&mut self) -> Outcome {
        self.is_locked = true;
        Ok(())
    }
}

impl ThreadExtraInfo for Debuggee<'_> {
    fn thread_extra_info(&self, tid: Tid, text: &mut [u8]) -> Outcome<usize> {
        let title = self.run.kernel.title(thread(tid));
        let length = title.floor_char_boundary(text.len());
        text[..length].copy_from_slice(&title.as_bytes()[..length]);
        Ok(length)
    }
}

impl Breakpoints for Debuggee<'_> {
    fn support_sw_breakpoint(&mut self) -> Option<SwBreakpointOps<'_, Self>> {
        Some(self)
    }
}

impl SwBreakpoint for Debuggee<'_> {
    fn add_sw_breakpoint(&mut self, address: u32, _: usize) -> TargetResult<bool, Self> {
        Ok(self
            .run
            .kernel
            .machine()
            .set_breakpoint(Address(address), true))
    }

    fn remove_sw_breakpoint(&mut self, address: u32, _: usize) -> TargetResult<bool, Self> {
        Ok(self
            .run
            .kernel
            .machine()
            .set_breakpoint(Address(address), false))
    }
}

impl SectionOffsets for Debuggee<'_> {
    fn get_section_offsets(&mut self) -> Outcome<Offsets<u32>> {
        let slide = self.run.kernel.machine().symbols().in_run(0).0;
        Ok(Offsets::Sections {
            text: slide,
            data: slide,
            bss: Some(slide),
        })
    }
}
