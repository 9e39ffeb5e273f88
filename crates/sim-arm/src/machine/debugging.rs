//! What a debugger may do to the processor.

use leveret_sim::driver::{Address, ThreadId};

use super::Arm;
use crate::cpu::Registers;
use crate::symbols::Symbols;

impl Arm {
    pub fn symbols(&self) -> &Symbols {
        &self.symbols
    }

    /// `None` if the thread has exited.
    pub fn registers_of(&mut self, thread: ThreadId) -> Option<Registers> {
        self.threads.get(&thread)?;
        self.put_on_engine(thread);
        Some(self.cpu.registers())
    }

    pub fn change_registers(&mut self, thread: ThreadId, registers: &Registers) -> Option<()> {
        self.threads.get(&thread)?;
        self.put_on_engine(thread);
        self.cpu.change_registers(registers);
        Some(())
    }

    /// Says whether there is an instruction at `address`.
    pub fn set_breakpoint(&mut self, address: Address, is_set: bool) -> bool {
        self.cpu.meter().set_breakpoint(address, is_set)
    }

    pub fn heed_breakpoints(&mut self, heeds: bool) {
        self.cpu.meter().heeds_breakpoints = heeds;
    }
}
