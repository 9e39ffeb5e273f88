//! The seam on the 3DS.

use core::arch::asm;
use core::mem::MaybeUninit;
use core::ptr::{self, NonNull};
use core::sync::atomic::AtomicI32;

use crate::horizon::seam::ThreadKey;

/// Issues an SVC with `inputs` in r0 onwards, and returns r0 to r2.
///
/// # Safety
///
/// The inputs must be valid for the call, which must have no output beyond r3.
#[inline(always)]
pub(crate) unsafe fn call<const NUMBER: u8, const COUNT: usize>(inputs: [u32; COUNT]) -> [u32; 3] {
    // A register that is no input needs no instruction to set it.
    let input = |register: usize| match inputs.get(register) {
        Some(&word) => MaybeUninit::new(word),
        None => MaybeUninit::uninit(),
    };
    let (r0, r1, r2): (MaybeUninit<u32>, MaybeUninit<u32>, MaybeUninit<u32>);
    macro_rules! issue {
        ($($upper:tt)*) => {
            asm!(
                "svc {number}",
                number = const NUMBER,
                inout("r0") input(0) => r0,
                inout("r1") input(1) => r1,
                inout("r2") input(2) => r2,
                inout("r3") input(3) => _,
                out("r12") _,
                $($upper)*
                options(nostack, preserves_flags),
            )
        };
    }
    if COUNT <= 4 {
        // SAFETY: the kernel destroys only r0 to r3 and r12; the caller vouches for the rest.
        unsafe { issue!() };
    } else {
        // SAFETY: as above.
        unsafe { issue!(in("r4") input(4), in("r5") input(5),) };
    }
    // SAFETY: the assembly is declared to write all three.
    unsafe { [r0.assume_init(), r1.assume_init(), r2.assume_init()] }
}

/// As [`call`], for a call with outputs in r4 and r5.
///
/// # Safety
///
/// The inputs must be valid for the call.
#[inline(always)]
pub(crate) unsafe fn call_with_six_outputs<const NUMBER: u8>(mut registers: [u32; 6]) -> [u32; 6] {
    // SAFETY: the kernel destroys only these; the caller vouches for the rest.
    unsafe {
        asm!(
            "svc {number}",
            number = const NUMBER,
            inout("r0") registers[0],
            inout("r1") registers[1],
            inout("r2") registers[2],
            inout("r3") registers[3],
            inout("r4") registers[4],
            inout("r5") registers[5],
            out("r12") _,
            options(nostack, preserves_flags),
        );
    }
    registers
}

/// The calling thread's block of 0x200 bytes.
#[inline(always)]
pub(crate) fn thread_block() -> *mut u32 {
    let block;
    // SAFETY: user mode may read this register, which is constant for a thread.
    unsafe {
        asm!(
            "mrc p15, 0, {}, c13, c0, 3",
            out(reg) block,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    block
}

#[inline(always)]
pub(crate) fn thread_key() -> ThreadKey {
    ThreadKey(thread_block().addr() as u32)
}

/// A line of the cache, so that cores do not contend for it.
#[repr(align(32))]
struct Counter(AtomicI32);

/// A thread's block belongs to libctru, where there is one. But the kernel lays the blocks of a
/// process's 32 threads side by side, so a block's address picks a counter of its own.
static COUNTERS: [Counter; 32] = [const { Counter(AtomicI32::new(0)) }; _];

#[inline(always)]
pub(super) fn thread_counter() -> NonNull<AtomicI32> {
    NonNull::from_ref(&COUNTERS[thread_block().addr() / 0x200 % COUNTERS.len()].0)
}

#[inline(always)]
pub(crate) fn address_of<T>(pointer: *const T) -> u32 {
    pointer.expose_provenance() as u32
}

#[inline(always)]
pub(crate) fn pointer_to<T>(address: u32) -> *mut T {
    ptr::with_exposed_provenance_mut(address as usize)
}

/// Selects default NaNs, flushing to zero and rounding to nearest, with no traps.
///
/// The kernel leaves the mode unspecified, and in others this VFP traps on subnormals.
#[inline(always)]
pub(crate) fn reset_floating_point() {
    // SAFETY: called before a thread's first floating-point operation.
    unsafe { asm!("vmsr fpscr, {}", in(reg) 0x0300_0000, options(nostack)) };
}

/// Tells the model where a pool's slots lie.
#[inline(always)]
pub(crate) fn pool_opened(name: &'static str, first: usize, stride: usize, capacity: usize) {
    let words = [name.as_ptr().addr(), name.len(), first, stride, capacity];
    // SAFETY: it does nothing. The model reads the words when it gets here.
    unsafe {
        asm!(
            "2: nop",
            ".pushsection .leveret.notes, \"\", %progbits",
            ".word 4, 2b, {id}",
            "mov r0, {words}",
            ".popsection",
            id = const crate::horizon::probes::Probe::PoolOpened as u32,
            words = in(reg) &words,
            options(readonly, nostack, preserves_flags),
        );
    }
}

/// Every thread is the kernel's.
#[inline(always)]
pub(crate) fn require_kernel_thread() {}

#[inline(always)]
pub(crate) fn pause_devices() -> impl Sized {}
