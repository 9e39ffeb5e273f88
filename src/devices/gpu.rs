//! The one owner of the session to the GPU's service, of the right to use it, and of its interrupts.

use core::time::Duration;

use crate::Result;
use crate::app::{self, Demand, Member, Participant, Suspension};
use crate::horizon::clock::{Instant, KernelTimeout};
use crate::horizon::services::gsp::{Interrupt, Queue, Session};
use crate::horizon::{RawHandle, svc};
use crate::sync::{Subscriber, Watch};
use crate::wait::lock::Lock;

static GPU: Lock<Option<Gpu>> = Lock::new(None);
static MEMBER: Member = Member::new(&LifeCycleHooks);
/// When each kind of interrupt last came.
static INTERRUPTS: [Watch<Instant>; Interrupt::COUNT] =
    [const { Watch::new(Instant::from_ticks(0)) }; _];

/// The fields are in the order in which libctru gives them up.
pub(super) struct Gpu {
    pub(super) queue: Queue,
    pub(super) session: Session,
    /// An applet has the hardware, or is about to. Its interrupts are not the program's.
    is_lent: bool,
}

/// Blocks while another process has the right.
pub(super) fn open() -> Result<()> {
    let (session, queue) = Session::connect()?;
    *GPU.lock() = Some(Gpu {
        queue,
        session,
        is_lent: false,
    });
    app::join(&MEMBER);
    Ok(())
}

/// Runs `action` if the GPU is open, and the program's to use.
pub(super) fn with<T>(action: impl FnOnce(&Gpu) -> T) -> Option<T> {
    GPU.lock().as_ref().filter(|gpu| !gpu.is_lent).map(action)
}

/// Hears of each `interrupt` from now on, for as long as the demand is kept.
pub(super) fn subscribe(interrupt: Interrupt) -> (Subscriber<'static, Instant>, Demand) {
    // One from before the call may still be queued, and is no use to the caller.
    take_interrupts();
    let subscriber = INTERRUPTS[usize::from(interrupt.0)].subscribe();
    (subscriber, Demand::new(&MEMBER))
}

/// Wakes those who wait for `interrupt`.
pub(super) fn announce(interrupt: Interrupt, time: Instant) {
    INTERRUPTS[usize::from(interrupt.0)].send(time);
}

/// Empties the queue, and says which kinds it held.
fn take_interrupts() -> [bool; Interrupt::COUNT] {
    let mut has_come = [false; _];
    if let Some(gpu) = &*GPU.lock() {
        while let Some(Interrupt(id)) = gpu.queue.pop() {
            if let Some(has_come) = has_come.get_mut(usize::from(id)) {
                *has_come = !gpu.is_lent;
            }
        }
    }
    let mut now = None;
    for (id, _) in (0..).zip(has_come).filter(|&(_, has_come)| has_come) {
        announce(Interrupt(id), *now.get_or_insert_with(Instant::now));
    }
    has_come
}

/// Blocks until the next `interrupt`, or until none has come for a while.
///
/// Only while the life cycle's thread is not waiting on the event, which then stays open.
pub(super) fn wait_unserved(interrupt: Interrupt) {
    const PATIENCE: KernelTimeout = KernelTimeout::from_duration(Duration::from_millis(100));
    let Some(event) = LifeCycleHooks.event() else {
        return;
    };
    take_interrupts();
    while svc::wait_any_for(&[event], PATIENCE) == Ok(Some(0))
        && !take_interrupts()[usize::from(interrupt.0)]
    {}
}

struct LifeCycleHooks;

impl Participant for LifeCycleHooks {
    fn event(&self) -> Option<RawHandle> {
        GPU.lock().as_ref().map(|gpu| gpu.queue.event.as_raw())
    }

    fn serve(&self) {
        take_interrupts();
    }

    fn suspend(&self, cause: Suspension) {
        if let (Some(gpu), Suspension::Applet) = (&mut *GPU.lock(), cause) {
            gpu.is_lent = true;
        }
    }

    fn save_picture(&self) -> Option<[u32; 2]> {
        GPU.lock().as_ref().map(|gpu| gpu.session.save_picture())
    }

    fn release(&self) {
        if let Some(gpu) = &mut *GPU.lock() {
            gpu.session.release_right();
        }
    }

    fn resume(&self, cause: Suspension) {
        if let (Some(gpu), Suspension::Applet) = (&mut *GPU.lock(), cause)
            && gpu.session.acquire_right().is_ok()
        {
            gpu.session.restore_picture();
            gpu.is_lent = false;
        }
    }

    fn close(&self) {
        let gpu = GPU.lock().take();
        drop(gpu);
    }
}

#[cfg(all(test, not(target_os = "horizon")))]
mod tests {
    use super::*;
    use crate::test::with_life_cycle;

    crate::tests!(
        fn an_interrupt_that_the_screens_do_not_use_is_delivered_too() -> Result<()> {
            with_life_cycle(async || {
                let (mut bottom_vblanks, _demand) = subscribe(Interrupt(3));
                let first = bottom_vblanks.changed().await;
                let frame = bottom_vblanks.changed().await - first;
                assert_eq!(frame.as_millis(), 16);
            })
        }
    );
}
