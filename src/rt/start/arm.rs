//! Start-up on the 3DS, with no C library.

use core::arch::asm;
use core::panic::PanicInfo;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use crate::horizon::svc;
use crate::println;
use crate::rt::env;
use crate::rt::launcher::Launcher;
use crate::rt::panicking::{claim_panic, yield_to_panic};
use crate::thread::{self, Stack, StackInfo};

#[doc(hidden)]
#[macro_export]
macro_rules! __start {
    ($main:path, $options:expr) => {
        ::core::arch::global_asm!(
            ".pushsection .leveret.entry, \"ax\", %progbits",
            ".arm",
            ".global _start",
            ".type _start, %function",
            "_start:",
            "    b 2f",
            // The launcher fills this block in. See `Launch`.
            "1:  .ascii \"_prm\"",
            "    .word 0, 0x300, 24 << 20, 32 << 20, 0, 0",
            // Luma3DS leaves BSS dirty. The linker script aligns both ends to 16.
            "2:  ldr r0, =__bss_start",
            "    ldr r1, =__bss_end",
            "    mov r2, #0",
            "    mov r3, #0",
            "    mov r4, #0",
            "    mov r5, #0",
            "3:  stmia r0!, {{r2-r5}}",
            "    cmp r0, r1",
            "    blo 3b",
            "    adr r0, 1b",
            "    mov r1, lr",
            "    mov r2, sp",
            "    b {start}",
            ".ltorg",
            ".size _start, . - _start",
            ".popsection",
            start = sym __leveret_start,
        );

        unsafe extern "C" fn __leveret_start(
            launch: *const $crate::__private::Launch,
            return_address: u32,
            first_stack: u32,
        ) -> ! {
            #[unsafe(link_section = ".bss.leveret.main_stack")]
            static MAIN_STACK: $crate::thread::Stack<{ $options.stack_bytes() }> = $crate::thread::Stack::new();
            if const { $options.has_life_cycle() } {
                // SAFETY: `_start` passes its own block, and the registers that it was given.
                unsafe { $crate::__private::remember_launcher(launch, return_address, first_stack) };
            }
            // SAFETY: only `_start` calls this, with its own block.
            unsafe { $crate::__private::start(launch, &MAIN_STACK, $main) }
        }

        #[panic_handler]
        fn __leveret_panic(info: &::core::panic::PanicInfo<'_>) -> ! {
            if const { $options.has_life_cycle() } {
                $crate::__private::report_panic_in_full(info)
            } else {
                $crate::__private::report_panic(info)
            }
        }
    };
}

/// The `_prm` block, which lies in the code and is changed by the launcher.
#[repr(C)]
pub struct Launch {
    magic: [u8; 4],
    services: *const u32,
    applet_id: u32,
    heap_bytes: u32,
    linear_heap_bytes: u32,
    arguments: *const u32,
    run_flags: u32,
}

static APPLET_ID: AtomicU32 = AtomicU32::new(0);
static RUN_FLAGS: AtomicU32 = AtomicU32::new(0);
/// Where the launcher called from, or 0, and its stack pointer.
static CALLER: [AtomicU32; 2] = [const { AtomicU32::new(0) }; _];

/// Keeps what the life cycle needs to know of the launcher.
///
/// # Safety
///
/// Only for `_start`, with its own block and the first values of lr and sp.
pub unsafe fn remember_launcher(launch: *const Launch, return_address: u32, stack: u32) {
    // SAFETY: the caller's promise.
    let launch = unsafe { launch.read_volatile() };
    APPLET_ID.store(launch.applet_id, Relaxed);
    RUN_FLAGS.store(launch.run_flags, Relaxed);
    // Without a launcher, lr is whatever the kernel left there.
    if !launch.services.is_null() {
        CALLER[0].store(return_address, Relaxed);
        CALLER[1].store(stack, Relaxed);
    }
}

/// `None` unless the program was started by a `main!` that has the life cycle.
pub(crate) fn launcher() -> Option<Launcher> {
    let (applet, flags) = (APPLET_ID.load(Relaxed), RUN_FLAGS.load(Relaxed));
    (applet != 0).then_some(Launcher { applet, flags })
}

/// Returns only if no launcher is waiting for that.
pub(crate) fn return_to_launcher() {
    let [address, stack] = CALLER.each_ref().map(|word| word.load(Relaxed));
    if address != 0 {
        // SAFETY: the launcher gave both for this, and nothing has used its stack since.
        unsafe { asm!("mov sp, {}", "bx {}", in(reg) stack, in(reg) address, options(noreturn)) };
    }
}

/// Calls `function` on another stack.
///
/// # Safety
///
/// `stack` must be the calling thread's alone from now on, and end on a multiple of 8.
pub(crate) unsafe fn continue_on<T>(
    stack: *mut [u8],
    function: extern "C" fn(&T) -> !,
    argument: &T,
) -> ! {
    let top = stack.cast::<u8>().wrapping_add(stack.len());
    // SAFETY: the caller's promise. The old stack stays as it is, with all that it holds.
    unsafe {
        asm!("mov sp, {}", "bx {}", in(reg) top, in(reg) function, in("r0") argument, options(noreturn))
    }
}

/// Leaves the kernel's 4 KiB stack for `stack`, runs `main`, and ends the process.
///
/// # Safety
///
/// Only for `_start`, once it has cleared BSS.
#[inline(always)]
pub unsafe fn start<const BYTES: usize>(
    launch: *const Launch,
    stack: &'static Stack<BYTES>,
    main: fn() -> u8,
) -> ! {
    // SAFETY: the block is the launcher's, and its arguments last as long as the process.
    unsafe { env::set_arguments(launch.read_volatile().arguments) };
    let Some(stack) = stack.claim("main") else {
        unreachable!()
    };
    // SAFETY: the claim is ours, and nothing returns to the stack that is left.
    unsafe {
        stack.paint_below(stack.top());
        asm!(
            "mov sp, {top}",
            "b {run}",
            top = in(reg) stack.top(),
            run = sym run_as_main_thread,
            in("r0") stack,
            in("r1") main,
            options(noreturn),
        );
    }
}

#[expect(improper_ctypes_definitions, reason = "both are one register")]
extern "C" fn run_as_main_thread(stack: &'static StackInfo, main: fn() -> u8) -> ! {
    let status = stack.run_thread(main);
    yield_to_panic();
    svc::exit_process(status)
}

/// Prints the panic and stops the program.
pub fn report_panic(info: &PanicInfo<'_>) -> ! {
    // Formatting the message may panic in turn.
    if claim_panic() {
        #[cfg(feature = "log")]
        crate::logger::flush_before_panic();
        println!("thread '{}' {info}", thread::name().unwrap_or("unnamed"));
        fail_the_tests();
        super::close_files_after_panic();
    }
    yield_to_panic();
    svc::break_on_panic()
}

/// Gives a file of tests its verdict after a panic.
pub(crate) fn fail_the_tests() {
    #[cfg(leveret_test)]
    println!("test result: FAILED. A test panicked, which ends the run");
}
