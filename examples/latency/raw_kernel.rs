//! Kernel calls of which Leveret has no public form.

use leveret::horizon::{Handle, RawHandle, ResultCode};
use leveret::{Error, Result};

/// Makes a kernel call with `inputs` from r0 on and zeros up to r5, and gives the result and r1.
///
/// # Safety
///
/// The inputs must be valid for the call.
#[inline(always)]
pub unsafe fn svc<const NUMBER: u8>(inputs: &[u32]) -> Result<[u32; 2]> {
    let mut registers = [0; 6];
    registers[..inputs.len()].copy_from_slice(inputs);
    #[cfg(target_os = "horizon")]
    // SAFETY: the caller's promise. The kernel destroys only r0 to r3 and r12.
    unsafe {
        core::arch::asm!(
            "svc {}",
            const NUMBER,
            inout("r0") registers[0],
            inout("r1") registers[1],
            inout("r2") registers[2] => _,
            inout("r3") registers[3] => _,
            in("r4") registers[4],
            in("r5") registers[5],
            out("r12") _,
        );
    }
    #[cfg(not(target_os = "horizon"))]
    // SAFETY: the caller's promise.
    unsafe {
        leveret_sim::native::svc(NUMBER, &mut registers);
    }
    match ResultCode::from_bits(registers[0]) {
        code if code.is_failure() => Err(Error::from_code(code, "a kernel call failed")),
        _ => Ok([registers[0], registers[1]]),
    }
}

pub fn address_of<T>(value: &T) -> u32 {
    let pointer = core::ptr::from_ref(value);
    #[cfg(target_os = "horizon")]
    return pointer.expose_provenance() as u32;
    #[cfg(not(target_os = "horizon"))]
    leveret_sim::native::address_of(pointer.cast())
}

/// # Safety
///
/// The inputs must be valid for the call, which must make a handle.
pub unsafe fn create<const NUMBER: u8>(inputs: &[u32]) -> Result<Handle> {
    // SAFETY: the caller's promise. The handle is new.
    unsafe { svc::<NUMBER>(inputs).map(|[_, handle]| Handle::from_raw(RawHandle(handle))) }
}

/// The calling thread's block of 0x200 bytes.
pub fn thread_block() -> *mut u8 {
    #[cfg(target_os = "horizon")]
    // SAFETY: it reads a register.
    unsafe {
        let block;
        core::arch::asm!("mrc p15, 0, {}, c13, c0, 3", out(reg) block);
        block
    }
    #[cfg(not(target_os = "horizon"))]
    leveret_sim::native::thread_block()
}

/// Sends the request `words`, and gives the third word of the reply. `Client` would add more than
/// 1,000 ticks of its own to a call that is being timed.
///
/// # Safety
///
/// The request and the receive `slots` must name only memory that the service may use as they say.
#[inline(always)]
pub unsafe fn request(session: &Handle, words: &[u32], slots: &[u32]) -> Result<i32> {
    let buffer = thread_block().wrapping_add(0x80).cast::<u32>();
    // SAFETY: the command buffer and the slots lie in this thread's block. The rest is the caller's
    // promise.
    unsafe {
        buffer.copy_from_nonoverlapping(words.as_ptr(), words.len());
        (buffer.byte_add(0x100)).copy_from_nonoverlapping(slots.as_ptr(), slots.len());
        svc::<0x32>(&[session.as_raw().0])?;
        Ok(buffer.add(2).read().cast_signed())
    }
}
