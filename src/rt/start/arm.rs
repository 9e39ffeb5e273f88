//! Start-up on the 3DS, with no C library.

use core::arch::asm;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use crate::app::launcher::Launcher;
use crate::env;
use crate::horizon::seam::pointer_to;
use crate::horizon::{exception_handler, notes, svc};
use crate::rt::crash;
use crate::rt::panicking::yield_to_panic;
use crate::thread::{MainStack, StackInfo, StaticStack};

pub use crate::rt::crash::report_panic;

#[doc(hidden)]
#[macro_export]
macro_rules! __start {
    ($main:path, $options:expr) => {
        $crate::__memory_functions!();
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
            static MAIN_STACK: $crate::thread::MainStack<{ $options.stack_bytes() }> =
                $crate::thread::MainStack::new($crate::__private::MAIN_STACK_SETTING);
            if const { $options.has_life_cycle() } {
                // SAFETY: `_start` passes its own block, and the registers that it was given.
                unsafe { $crate::__private::remember_launcher(launch, return_address, first_stack) };
            }
            // SAFETY: only `_start` calls this, with its own block.
            unsafe {
                $crate::__private::start::<_, _, { $options.has_life_cycle() }>(
                    launch, first_stack, &MAIN_STACK, $main,
                )
            }
        }

        #[panic_handler]
        fn __leveret_panic(info: &::core::panic::PanicInfo<'_>) -> ! {
            $crate::__private::report_panic::<{ $options.has_life_cycle() }>(info)
        }
    };
}

/// Leaves the size of the main stack in a file of tests, for the tool to give it to them.
#[doc(hidden)]
#[macro_export]
macro_rules! __note_main_stack {
    ($options:expr) => {
        ::core::arch::global_asm!(
            ".pushsection .leveret.notes, \"\", %progbits",
            ".word 6, {}, 0, 0",
            ".popsection",
            const $options.stack_bytes(),
        );
    };
}

/// What sets the size of the main stack.
pub const MAIN_STACK_SETTING: &str = match cfg!(leveret_test) {
    false => "the option `stack` of `leveret::main!`",
    true => "the option `stack` of `leveret::main!`, or LEVERET_TEST_STACK if there is no program",
};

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
    (applet != 0).then_some(Launcher {
        applet,
        flags,
        go_back: return_to_launcher,
    })
}

/// Returns only if no launcher is waiting for that.
fn return_to_launcher() {
    let [address, stack] = CALLER.each_ref().map(|word| word.load(Relaxed));
    if address != 0 {
        // SAFETY: the launcher has nothing below its stack pointer.
        unsafe { continue_on(Some(pointer_to(stack & !7)), free_stacks_and_return, &()) };
    }
}

/// The next program in this process needs the memory and its addresses.
extern "C" fn free_stacks_and_return(_: &()) -> ! {
    exception_handler::use_main_threads();
    for stack in StackInfo::all() {
        // SAFETY: this thread has left its own, and the launcher is about to replace all the code.
        unsafe { stack.free() };
    }
    // SAFETY: none of the program's code runs again.
    unsafe { crate::heap::free_all() };
    let [address, stack] = CALLER.each_ref().map(|word| word.load(Relaxed));
    // SAFETY: the launcher gave both for this, and its frames are as it left them.
    unsafe { asm!("mov sp, {}", "bx {}", in(reg) stack, in(reg) address, options(noreturn)) }
}

/// Calls `function` on the stack that ends at `top`, or else on this one.
///
/// # Safety
///
/// That stack must be the calling thread's alone from now on, and end on a multiple of 8.
pub(crate) unsafe fn continue_on<T>(
    top: Option<*mut u8>,
    function: extern "C" fn(&T) -> !,
    argument: &T,
) -> ! {
    // SAFETY: the caller's promise. The old stack stays as it is, with all that it holds.
    unsafe {
        asm!(
            "cmp {top}, #0",
            "movne sp, {top}",
            "bx {function}",
            top = in(reg) top.unwrap_or_default(),
            function = in(reg) function,
            in("r0") argument,
            options(noreturn),
        )
    }
}

/// Leaves the kernel's 4 KiB stack to the handler of faults, runs `main` on `stack`, and ends the
/// process. `IN_FULL` if the program has the life cycle.
///
/// # Safety
///
/// Only for `_start`, once it has cleared BSS, with its own block and the first value of sp.
#[inline(always)]
pub unsafe fn start<M: Fn() -> u8, const BYTES: usize, const IN_FULL: bool>(
    launch: *const Launch,
    first_stack: u32,
    stack: &'static MainStack<BYTES>,
    main: M,
) -> ! {
    notes::thread_entry!(run_as_main_thread::<M>, MainStack<BYTES>);
    notes::note!(5, "{}, 0, 0", const crate::base::settings::STACK_GAP);
    // SAFETY: the block is the launcher's, and its arguments last as long as the process.
    unsafe { env::set_arguments(launch.read_volatile().arguments) };
    let stack = stack.claim("main");
    let stack = stack.unwrap_or_else(|error| panic!("{}", error.message()));
    // SAFETY: the claim is ours. Nothing returns to the stack that is left, and `main` has no size.
    unsafe {
        const { assert!(size_of::<M>() == 0) };
        stack.paint_below(stack.top());
        crash::install_handler::<IN_FULL>(first_stack);
        asm!(
            "mov sp, {top}",
            "bx {run}",
            top = in(reg) stack.top(),
            run = in(reg) run_as_main_thread::<M>,
            in("r0") stack,
            in("r1") &main,
            options(noreturn),
        );
    }
}

extern "C" fn run_as_main_thread<M: Fn() -> u8>(stack: &'static StackInfo, main: &M) -> ! {
    let status = stack.run_thread(main);
    yield_to_panic();
    svc::exit_process(status)
}
