//! The handler of processor exceptions, which Luma3DS lets a program have.

use core::arch::naked_asm;
use core::fmt;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicU32, fence};

use super::{Backtrace, Cause, Crash};
use crate::horizon::exception_handler;
use crate::horizon::seam::address_of;
use crate::thread::StackInfo;
use crate::wait::lock;

/// How far above a stack's end the stack pointer can be while a push runs past it.
const LARGEST_PUSH: usize = 256;

/// The kernel fills it in: six words about the exception, then the registers.
static EXCEPTION: [AtomicU32; 6 + 17] = [const { AtomicU32::new(0) }; _];
/// The block of the thread that has the handler's stack, or 0.
static HANDLING: AtomicU32 = AtomicU32::new(0);

static IS_BEING_READ: AtomicBool = AtomicBool::new(false);

/// Runs `wait`, which may take as long as a person likes.
pub(crate) fn while_it_is_read(wait: impl FnOnce()) {
    IS_BEING_READ.store(true, Relaxed);
    wait();
    IS_BEING_READ.store(false, Relaxed);
}

/// Has the faults of every thread reported, unless it has a handler of its own.
///
/// # Safety
///
/// Only for the main thread. Nothing else may use the 1 KiB below `stack_top` from now on.
pub(crate) unsafe fn install_handler<const IN_FULL: bool>(stack_top: u32) {
    let handler = address_of(handle::<IN_FULL> as *const ());
    // Luma3DS wants the top itself to be mapped.
    let stack_top = (stack_top - 8) & !7;
    // SAFETY: the caller gives the stack up, and the static is as large as the kernel's record.
    unsafe { exception_handler::set([handler, stack_top, address_of(&EXCEPTION)]) };
    fence(SeqCst);
}

/// All threads come here with the same stack, so only the first may touch it. If it is the same
/// again, the report itself has failed. Another waits for the end of the program, but breaks after
/// 4 s unless the report is being read, since it may hold what the report needs.
#[unsafe(naked)]
extern "C" fn handle<const IN_FULL: bool>() -> ! {
    naked_asm!(
        "    ldr r2, ={handling}",
        "    mrc p15, 0, r3, c13, c0, 3",
        "2:  ldrex r12, [r2]",
        "    cmp r12, #0",
        "    bne 3f",
        "    strex r12, r3, [r2]",
        "    cmp r12, #0",
        "    bne 2b",
        "    b {report}",
        "3:  cmp r12, r3",
        "    bne 4f",
        "5:  mov r0, #0",
        "    svc #0x3C",
        "4:  mov r0, #0",
        "    mov r1, #1",
        "    svc #0x0A",
        "    ldr r0, ={is_being_read}",
        "    ldrb r0, [r0]",
        "    cmp r0, #0",
        "    beq 5b",
        "    b 4b",
        ".ltorg",
        handling = sym HANDLING,
        is_being_read = sym IS_BEING_READ,
        report = sym report::<IN_FULL>,
    )
}

extern "C" fn report<const IN_FULL: bool>() -> ! {
    let word = |index: usize| EXCEPTION[index].load(Relaxed) as usize;
    let register = |number: usize| word(6 + number);
    let backtrace = Backtrace::from_registers(register(15), register(14), register(13));
    let (kind, address, sp) = (word(0) as u8, word(2), register(13));

    let has_overflowed = |stack: &&StackInfo| {
        let bottom = stack.bottom().addr();
        stack.spans(address) && address < bottom && sp < bottom + LARGEST_PUSH
    };
    let fault = match (kind, backtrace.stack.filter(has_overflowed)) {
        (0, _) => Fault::Jump,
        (1, Some(stack)) => Fault::Overflow(stack),
        (1, None) => Fault::Access(address),
        _ => Fault::Instruction,
    };
    // The report is worth more than a line that was cut short.
    // SAFETY: this thread never returns from here.
    unsafe {
        #[cfg(feature = "log")]
        crate::logger::abandon_logging();
        crate::rt::mirror::abandon_printing();
    }
    lock::let_this_thread_relock(true);
    let cause = Cause::Fault(fault);
    Crash { cause, backtrace }.end_program::<IN_FULL>()
}

/// Ends what a fault allows, before the report goes on to data that may be half changed.
pub(crate) fn leave_locks_alone() {
    lock::let_this_thread_relock(false);
}

pub(super) enum Fault {
    Overflow(&'static StackInfo),
    Access(usize),
    Jump,
    Instruction,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Overflow(stack) => stack.describe_overflow(f),
            Self::Access(address) => write!(f, "faulted: it may not use the address {address:#x}"),
            Self::Jump => f.write_str("faulted: it jumped to what is not code"),
            Self::Instruction => f.write_str("faulted: it cannot execute an instruction"),
        }
    }
}
