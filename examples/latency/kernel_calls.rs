//! What each kernel call that Leveret relies on costs, when it has nobody to wake or wait for.

use leveret::Result;
use leveret::horizon::{Event, Handle, Reset, Semaphore, Timer};
use leveret::time::{Duration, Instant};

use super::raw_kernel::{address_of, create, request, svc};
use super::report::{Kind, Report};
use super::samples::{COUNT, Samples};
use crate::machine;

const THIS_THREAD: u32 = 0xFFFF_8000;

pub fn measure(report: &mut Report) -> Result<()> {
    let mut add = |name, samples| report.call(Kind::KernelCall, name, samples);
    let (event, timer) = (Event::new(Reset::Sticky)?, Timer::new(Reset::OneShot)?);
    let semaphore = Semaphore::new(0, COUNT as u16)?;
    let service = Handle::from(machine::settings()?);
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
    // SAFETY: the request for the console's model names no memory.
    let ask = || unsafe { request(&service, &[0x0005_0000], &[]) };
    add("SendSyncRequest", Samples::of(ask));

    let handles = [timer.as_raw(), semaphore.as_raw(), event.as_raw()];
    let list = address_of(&handles);
    // SAFETY: none of these calls writes to memory, and the handles that they make are ours.
    unsafe {
        let mutex = create::<0x13>(&[])?;
        let arbiter = create::<0x21>(&[])?;
        let [_, priority] = svc::<0x0B>(&[0, THIS_THREAD, 0, 0])?;

        add(
            "WaitSyncN, of 3",
            Samples::of(|| svc::<0x25>(&[0, list, 3, 0])),
        );
        let wake_one = || svc::<0x22>(&[arbiter.as_raw().0, list, 0, 1]);
        add("ArbitrateAddress", Samples::of(wake_one));
        let release = |_| svc::<0x14>(&[mutex.as_raw().0, 0, 0, 0]);
        add(
            "ReleaseMutex",
            Samples::of_each(|| mutex.blocking_wait(), release),
        );
        add(
            "GetThreadPriority",
            Samples::of(|| svc::<0x0B>(&[0, THIS_THREAD, 0, 0])),
        );
        add(
            "SetThreadPriority",
            Samples::of(|| svc::<0x0C>(&[THIS_THREAD, priority, 0, 0])),
        );
    }
    Ok(())
}
