//! What the tool needs to unwind a stack. `docs/reference/cli.md` gives the format.
//!
//! The program has no tables for unwinding. So it lists each word that could be a return address,
//! and the tables in its ELF file tell which of them are.

use core::arch::asm;
use core::fmt;

use crate::horizon::seam::pointer_to;
use crate::thread::StackInfo;

const WORDS_PER_LINE: usize = 12;
const MOST_WORDS: usize = 20 * WORDS_PER_LINE;

unsafe extern "C" {
    static _start: [u32; 0];
    static __leveret_code_end: [u32; 0];
    safe static __leveret_build_id: u32;
}

pub(crate) struct Backtrace {
    /// Whether `pc` is in the panic handler, and not in the code that failed.
    is_panic: bool,
    pc: usize,
    lr: usize,
    sp: usize,
    pub(super) stack: Option<&'static StackInfo>,
}

impl Backtrace {
    /// The caller's frame must stay as it is.
    #[inline(always)]
    pub(super) fn from_here() -> Self {
        let (pc, sp);
        // SAFETY: it only reads the two registers. Calls come first, so lr has been saved.
        unsafe { asm!("2: adr {}, 2b", "mov {}, sp", out(reg) pc, out(reg) sp, out("lr") _) };
        Self {
            is_panic: true,
            ..Self::from_registers(pc, 0, sp)
        }
    }

    pub(super) fn from_registers(pc: usize, lr: usize, sp: usize) -> Self {
        Self {
            is_panic: false,
            pc,
            lr,
            sp,
            stack: StackInfo::all().find(|stack| stack.spans(sp)),
        }
    }

    /// Each with its distance from the stack pointer.
    fn return_addresses(&self) -> impl Iterator<Item = (usize, usize)> {
        let frames = self.stack.map_or(0..0, |stack| {
            self.sp.max(stack.bottom().addr()) & !3..stack.top().addr()
        });
        let words = frames.step_by(4).map(|place| {
            // SAFETY: the word lies in this thread's stack, in frames that will not run again.
            let word = unsafe { pointer_to::<usize>(place as u32).read_volatile() };
            (place.wrapping_sub(self.sp), word)
        });
        words.filter(|&(_, word)| follows_a_call(word))
    }
}

fn in_code(address: usize) -> usize {
    address.wrapping_sub((&raw const _start).addr())
}

fn follows_a_call(address: usize) -> bool {
    let code_bytes = in_code((&raw const __leveret_code_end).addr());
    if !address.is_multiple_of(4) || !(4..=code_bytes).contains(&in_code(address)) {
        return false;
    }
    // SAFETY: the word lies in the program's code, which can be read.
    let instruction = unsafe { pointer_to::<u32>(address as u32 - 4).read() };
    let is_bl = instruction & 0x0F00_0000 == 0x0B00_0000;
    let is_blx = instruction & 0x0FFF_FFF0 == 0x012F_FF30;
    is_bl || is_blx
}

impl fmt::Display for Backtrace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (id, cause) = (
            __leveret_build_id,
            if self.is_panic { "panic" } else { "fault" },
        );
        let (pc, lr) = (in_code(self.pc), in_code(self.lr));
        write!(f, "backtrace#{id:x} {cause} pc={pc:x} lr={lr:x}")?;
        for (index, (place, word)) in self.return_addresses().take(MOST_WORDS).enumerate() {
            if index % WORDS_PER_LINE == WORDS_PER_LINE - 1 {
                write!(f, "\nbacktrace#{id:x}")?;
            }
            write!(f, " {place:x}={:x}", in_code(word))?;
        }
        f.write_str(" end")
    }
}
