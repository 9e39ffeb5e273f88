//! The words for what a thread cannot continue from.

use leveret_sim::driver::Address;

use super::{Arm, NOWHERE};
use crate::instruction::SP;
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
            return format!(
                "{state} address {address} (stack overflow: sp is {stack_pointer}); \
                 give this thread a larger stack"
            );
        }
        format!("{state} address {address}")
    }
}
