#![no_std]
#![no_main]

use core::hint::black_box;

#[unsafe(no_mangle)]
#[unsafe(link_section = ".leveret.entry")]
extern "C" fn _start() -> ! {
    black_box(leveret::time::Instant::now());
    // ExitProcess.
    unsafe { core::arch::asm!("svc 0x03", options(noreturn)) }
}

#[panic_handler]
fn own_panic_handler(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
