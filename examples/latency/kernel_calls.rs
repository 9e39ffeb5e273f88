//! What each kernel call that Leveret relies on costs, when it has nobody to wake or wait for.

use leveret::horizon::{Event, Handle, RawHandle, Reset, ResultCode, Semaphore, Timer};
use leveret::time::{Duration, Instant};
use leveret::{Error, Result};

use super::report::{Kind, Report};
use super::samples::{COUNT, Samples};
use crate::machine::{self, GetSystemModel};

const THIS_THREAD: u32 = 0xFFFF_8000;

pub fn measure(report: &mut Report) -> Result<()> {
    let mut add = |name, samples| report.call(Kind::KernelCall, name, samples);
    let (event, timer) = (Event::new(Reset::Sticky)?, Timer::new(Reset::OneShot)?);
    let semaphore = Semaphore::new(0, COUNT as u16)?;
    let service = machine::settings()?;
    let new_event = || Event::new(Reset::OneShot);

    add("GetSystemTick", Samples::of(Instant::now));
    add("ReleaseSemaphore", Samples::of(|| semaphore.release(1)));
    add("WaitSync1", Samples::of(|| semaphore.blocking_wait()));
    add("ClearEvent", Samples::of(|| event.clear()));
    add("SignalEvent", Samples::of(|| event.signal()));
    add("CreateEvent", Samples::of(new_event));
    add("CloseHandle", Samples::of_each(new_event, drop));
    add(
        "SetTimer",
        Samples::of(|| timer.start(Duration::from_secs(60))),
    );
    add(
        "SendSyncRequest",
        Samples::of(|| service.blocking_call(GetSystemModel {})),
    );

    // Leveret has no public form of the rest.
    let handles = [timer.as_raw(), semaphore.as_raw(), event.as_raw()];
    let list = address_of(&handles);
    // SAFETY: none of these calls writes to memory, and the handles that they make are ours.
    unsafe {
        let mutex = Handle::from_raw(RawHandle(svc::<0x13>([0; 4])?));
        let arbiter = Handle::from_raw(RawHandle(svc::<0x21>([0; 4])?));
        let priority = svc::<0x0B>([0, THIS_THREAD, 0, 0])?;

        add(
            "WaitSyncN, of 3",
            Samples::of(|| svc::<0x25>([0, list, 3, 0])),
        );
        let wake_one = || svc::<0x22>([arbiter.as_raw().0, list, 0, 1]);
        add("ArbitrateAddress", Samples::of(wake_one));
        let release = |_| svc::<0x14>([mutex.as_raw().0, 0, 0, 0]);
        add(
            "ReleaseMutex",
            Samples::of_each(|| mutex.blocking_wait(), release),
        );
        add(
            "GetThreadPriority",
            Samples::of(|| svc::<0x0B>([0, THIS_THREAD, 0, 0])),
        );
        add(
            "SetThreadPriority",
            Samples::of(|| svc::<0x0C>([THIS_THREAD, priority, 0, 0])),
        );
    }
    Ok(())
}

/// Makes a kernel call with `inputs` in r0 to r3 and zeros in r4 and r5, and gives r1.
///
/// # Safety
///
/// The inputs must be valid for the call.
#[inline(always)]
unsafe fn svc<const NUMBER: u8>(inputs: [u32; 4]) -> Result<u32> {
    let mut registers = [inputs[0], inputs[1], inputs[2], inputs[3], 0, 0];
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
        _ => Ok(registers[1]),
    }
}

fn address_of<T>(value: &T) -> u32 {
    let pointer = core::ptr::from_ref(value);
    #[cfg(target_os = "horizon")]
    return pointer.expose_provenance() as u32;
    #[cfg(not(target_os = "horizon"))]
    leveret_sim::native::address_of(pointer.cast())
}
