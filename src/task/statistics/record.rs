//! The counts and times of one slot.

use core::any::type_name;
use core::ptr;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicPtr, AtomicU32};
use core::time::Duration;

use crate::horizon::clock::Instant;

/// Times are kept in units of 256 ticks, so that 32 bits last for an hour.
const UNIT_SHIFT: u32 = 8;

/// In `woken_at`, while no wake waits for a poll.
const NOT_WOKEN: u32 = 0;

fn now() -> u32 {
    (Instant::now().ticks() >> UNIT_SHIFT) as u32
}

fn duration(units: &AtomicU32) -> Duration {
    let ticks = u64::from(units.load(Relaxed)) << UNIT_SHIFT;
    Instant::from_ticks(ticks) - Instant::from_ticks(0)
}

/// `type_name` cannot be called in a constant, so a name is the function that gives it.
type Namer = fn() -> &'static str;

#[derive(Default)]
struct Name(AtomicPtr<Namer>);

impl Name {
    fn set(&self, namer: &'static Namer) {
        self.0.store(ptr::from_ref(namer).cast_mut(), Relaxed);
    }

    fn namer(&self) -> Option<&'static Namer> {
        // SAFETY: it is null or came from a `&'static Namer`.
        unsafe { self.0.load(Relaxed).as_ref() }
    }

    fn get(&self) -> Option<&'static str> {
        Some(self.namer()?().trim_end_matches("::{{closure}}"))
    }
}

#[derive(Default)]
pub(crate) struct Record {
    name: Name,
    polls: AtomicU32,
    woken_at: AtomicU32,
    longest_poll: AtomicU32,
    longest_delay: AtomicU32,
    /// These two are of all the slot's tasks.
    longest_poll_ever: AtomicU32,
    slowest_name: Name,
}

impl Record {
    pub(crate) fn spawned<F>(&self) {
        self.name.set(const { &(type_name::<F> as Namer) });
        self.polls.store(0, Relaxed);
        self.longest_poll.store(0, Relaxed);
        self.longest_delay.store(0, Relaxed);
        self.woken_at.store(now().max(1), Relaxed);
    }

    pub(crate) fn woken(&self) {
        if self.woken_at.load(Relaxed) == NOT_WOKEN {
            self.woken_at.store(now().max(1), Relaxed);
        }
    }

    pub(crate) fn time<T>(&self, poll: impl FnOnce() -> T) -> T {
        let woken_at = self.woken_at.swap(NOT_WOKEN, Relaxed);
        let start = now();
        if woken_at != NOT_WOKEN {
            // An emulator's cores need not agree on the time.
            let delay = start.wrapping_sub(woken_at).cast_signed().max(0);
            self.longest_delay.fetch_max(delay.cast_unsigned(), Relaxed);
        }
        self.polls.fetch_add(1, Relaxed);

        let output = poll();

        let length = now().wrapping_sub(start);
        self.longest_poll.fetch_max(length, Relaxed);
        if self.longest_poll_ever.fetch_max(length, Relaxed) <= length
            && let Some(namer) = self.name.namer()
        {
            self.slowest_name.set(namer);
        }
        output
    }

    /// `None` if the slot never held a task.
    pub(crate) fn name(&self) -> Option<&'static str> {
        self.name.get()
    }

    pub(crate) fn polls(&self) -> u32 {
        self.polls.load(Relaxed)
    }

    pub(crate) fn longest_poll(&self) -> Duration {
        duration(&self.longest_poll)
    }

    pub(crate) fn longest_delay(&self) -> Duration {
        duration(&self.longest_delay)
    }

    /// The longest poll in this slot, and whose it was.
    pub(crate) fn slowest(&self) -> Option<(Duration, &'static str)> {
        Some((duration(&self.longest_poll_ever), self.slowest_name.get()?))
    }
}
