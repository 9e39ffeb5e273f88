//! What a thread cannot continue from: the words for it, and the way to the program's handler.

use leveret_sim::driver::{Address, Exception, HandlerCall, ThreadId};

use super::{Arm, NOWHERE};
use crate::instruction::{PC, SP};
use crate::memory::Permission;
use crate::meter::Trap;

/// How far below sp a bad access is still taken for a push.
const PUSH_REACH: u32 = 256;

impl Arm {
    /// Puts into words what ended the latest turn.
    pub fn explain(&self, trap: Trap) -> String {
        match trap {
            Trap::Read(address) => format!("data abort: read of {}", self.describe(address)),
            Trap::Write(address) => format!("data abort: write to {}", self.describe(address)),
            Trap::Fetch(NOWHERE) => format!(
                "prefetch abort: jump to {NOWHERE}, through a null pointer \
                 or by returning from an entry function without ExitThread"
            ),
            Trap::Fetch(address) => format!("prefetch abort: jump to {address}, which is not code"),
            Trap::Misaligned(address) => {
                format!("data abort: {address} is not aligned as this instruction needs")
            }
            Trap::Undefined(word) => format!("undefined or privileged instruction {word:#010x}"),
            Trap::Breakpoint => "breakpoint instruction".to_owned(),
            Trap::Thumb => "jump to Thumb code, which is not modelled".to_owned(),
            Trap::Exception(number) => format!("processor exception {number}"),
        }
    }

    /// What a console would raise, with r0 to r15 and the status. The thread is on the engine.
    pub fn exception_of(&self, thread: ThreadId, trap: Trap) -> Option<(Exception, [u32; 17])> {
        let latest = self.threads[&thread].trace.latest;
        let (exception, pc) = match trap {
            Trap::Read(address) | Trap::Write(address) | Trap::Misaligned(address) => {
                (Exception::DataAbort(address), latest)
            }
            Trap::Fetch(address) => (Exception::PrefetchAbort, address),
            Trap::Breakpoint => (Exception::PrefetchAbort, latest),
            Trap::Undefined(_) | Trap::Exception(_) => (Exception::Undefined, latest),
            Trap::Thumb => return None,
        };
        let registers = self.cpu.registers();
        let mut words = [registers.status; 17];
        words[..16].copy_from_slice(&registers.general);
        words[PC as usize] = pc.0;
        Some((exception, words))
    }

    pub fn enter_handler(&mut self, call: HandlerCall) {
        let [info, registers] = call.arguments;
        for (number, value) in [
            (0, info),
            (1, registers),
            (SP, call.stack_top),
            (PC, call.entry),
        ] {
            self.cpu.set_register(number, value.0);
        }
    }

    fn describe(&self, address: Address) -> String {
        let state = match self.memory.permission_at(address) {
            Some(Permission::Nothing) => "inaccessible",
            Some(_) => "read-only",
            None => "unmapped",
        };
        let stack_pointer = Address(self.cpu.register(SP));
        let stack_has_run_out = !self.can_push_at(stack_pointer);
        let is_push = stack_pointer.0.wrapping_sub(address.0) <= PUSH_REACH;
        if stack_has_run_out || is_push {
            return format!("{state} address {address} (stack overflow: sp is {stack_pointer})");
        }
        format!("{state} address {address}")
    }
}
