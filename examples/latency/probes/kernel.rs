//! How the kernel schedules and signals, and whether there is a HOME Menu.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::SeqCst;

use leveret::horizon::{Event, Handle, Reset};
use leveret::ipc::{Client, Command};
use leveret::thread::{self, Builder, Core, Priority, Stack};
use leveret::time::{Duration, Instant};
use leveret::{Result, commands};

use crate::latency::raw_kernel::{address_of, create, svc, thread_block};
use crate::latency::report::Report;

static STACKS: [Stack<4096>; 2] = [const { Stack::new() }; _];

/// Long enough for another thread to start and block.
const MOMENT: Duration = Duration::from_millis(5);

pub fn settle(report: &mut Report) {
    report.switch("2 a woken arbitration times out", wake_looks_like_timeout());
    report.switch("4 thread blocks start zeroed", blocks_start_zeroed());
    report.switch("5 a pulse with no waiter is lost", pulse_is_lost());
    report.switch("6 a woken thread goes first", woken_thread_goes_first());
    report.switch("7 a yield admits lower threads", yield_admits_lower());
    report.switch("24 no HOME Menu", has_menu().map(|has_menu| !has_menu));
}

/// It takes time away from the system's services for good.
pub fn settle_core_1(report: &mut Report) {
    let shared = thread::set_system_core_share(30);
    report.switch(
        "3 core 1 admits one thread",
        shared.and_then(|()| admits_one_thread()),
    );
    report.switch(
        "8 core 1 has a long cycle",
        shared.and_then(|()| has_long_cycle()),
    );
}

fn wake_looks_like_timeout() -> Result<bool> {
    const WAKE: u32 = 0;
    const SLEEP_WITH_TIMEOUT: u32 = 3;
    static WORD: AtomicU32 = AtomicU32::new(0);
    // SAFETY: it names no memory.
    let arbiter = unsafe { create::<0x21>(&[]) }?;
    let raw = arbiter.as_raw().0;
    // SAFETY: the word is static, and is only read.
    let arbitrate = move |how| unsafe { svc::<0x22>(&[raw, address_of(&WORD), how, 1, 0, 1]) };
    let sleeper = thread::spawn(&STACKS[0], move || arbitrate(SLEEP_WITH_TIMEOUT))?;
    thread::sleep(MOMENT);
    let woken = arbitrate(WAKE);
    let [result, _] = woken.and(sleeper.join())?;
    Ok(result != 0)
}

fn blocks_start_zeroed() -> Result<bool> {
    // SAFETY: neither the kernel, libctru nor Leveret uses these words of the thread's own block.
    let soil = || unsafe { thread_block().add(0x50).cast::<[u32; 8]>().replace([!0; _]) };
    // The second thread gets the block of the first.
    let found = [
        thread::spawn(&STACKS[0], soil)?.join(),
        thread::spawn(&STACKS[0], soil)?.join(),
    ];
    Ok(found == [[0; 8]; 2])
}

fn pulse_is_lost() -> Result<bool> {
    const PULSE: u32 = 2;
    // SAFETY: it names no memory.
    let event = Event::from(unsafe { create::<0x17>(&[0, PULSE]) }?);
    event.signal()?;
    Ok(event.blocking_wait_timeout(MOMENT).is_err())
}

fn woken_thread_goes_first() -> Result<bool> {
    static TURN: AtomicU32 = AtomicU32::new(0);
    let take_turn = || TURN.fetch_add(1, SeqCst);
    let event = Event::new(Reset::OneShot)?;
    let copy = event.try_clone()?;
    let wait = move || {
        copy.blocking_wait_timeout(100 * MOMENT)
            .map(|()| take_turn())
    };
    let woken = thread::spawn(&STACKS[0], wait)?;
    thread::sleep(MOMENT);
    // Both have this thread's priority, so neither runs until it blocks.
    let ready = thread::spawn(&STACKS[1], take_turn)?;
    event.signal()?;
    Ok(woken.join()? < ready.join())
}

fn yield_admits_lower() -> Result<bool> {
    static RUNS: AtomicU32 = AtomicU32::new(0);
    let lower = Builder::new().priority(Priority::LOW);
    let lower = lower.spawn(&STACKS[0], || RUNS.fetch_add(1, SeqCst))?;
    for _ in 0..100 {
        // SAFETY: it sleeps for 0 ns, and has no result.
        let _ = unsafe { svc::<0x0A>(&[]) };
    }
    let has_run = RUNS.load(SeqCst) > 0;
    lower.join();
    Ok(has_run)
}

fn admits_one_thread() -> Result<bool> {
    let on_core_1 = Builder::new().core(Core::System);
    let first = on_core_1.spawn(&STACKS[0], || thread::sleep(20 * MOMENT))?;
    let second = on_core_1
        .spawn(&STACKS[1], || ())
        .map(|thread| thread.join());
    first.join();
    Ok(second.is_err())
}

/// With a share of 30%, a thread is kept off the core for 1.4 ms at a time, or else for 17.5 ms.
fn has_long_cycle() -> Result<bool> {
    let longest_absence = || {
        let (start, mut longest) = (Instant::now(), Duration::ZERO);
        let mut latest = start;
        while latest - start < Duration::from_millis(60) {
            let now = Instant::now();
            (latest, longest) = (now, longest.max(now - latest));
        }
        longest
    };
    let thread = Builder::new()
        .core(Core::System)
        .spawn(&STACKS[0], longest_absence)?;
    Ok(thread.join() > Duration::from_millis(8))
}

fn has_menu() -> Result<bool> {
    commands! {
        struct GetLock = 0x0001_0040 { flags: u32 } -> (u32, u32, Handle);
        struct GetApplets = 0x0005_0040 { position: i32 } -> (u8, u16, u16, u16);
        struct IsRegistered = 0x0009_0040 { applet: u16 } -> bool;
    }
    /// The whole system shares one session, so each command opens its own.
    fn call<C: Command>(command: C) -> Result<C::Reply> {
        // SAFETY: these commands name no memory.
        unsafe { Client::connect("APT:U") }?.blocking_call(command)
    }

    let (_, _, lock) = call(GetLock { flags: 0 })?;
    lock.blocking_wait()?;
    let applets = call(GetApplets { position: -1 });
    let answer = applets.and_then(|(_, _, applet, _)| call(IsRegistered { applet }));
    // SAFETY: it releases the mutex that this thread has taken.
    unsafe { svc::<0x14>(&[lock.as_raw().0]) }?;
    answer
}

/// The speed of the processor, from a run of instructions that take one cycle each.
#[cfg(target_os = "horizon")]
pub fn clock_megahertz() -> Option<u64> {
    const ROUNDS: u64 = 200;
    let fewest_ticks = |rounds| {
        let time = |_| {
            let start = Instant::now();
            add_256_times_over(rounds);
            Instant::now().ticks() - start.ticks()
        };
        (0..20).map(time).min()
    };
    // The difference leaves out the reading of the clock.
    let ticks = fewest_ticks(ROUNDS)?.checked_sub(fewest_ticks(0)?)?;
    let hertz = (ROUNDS * 256 * leveret::time::TICKS_PER_SECOND).checked_div(ticks)?;
    Some(hertz / 1_000_000)
}

/// Apart, since the compiler misjudges the length of a `.rept`, and so the reach of what is around it.
#[cfg(target_os = "horizon")]
#[inline(never)]
fn add_256_times_over(rounds: u64) {
    for _ in 0..core::hint::black_box(rounds as u32) {
        // SAFETY: it only counts in a register of its own.
        unsafe { core::arch::asm!(".rept 256", "add {0}, {0}, #1", ".endr", inout(reg) 0 => _) };
    }
}

/// The desktop's instructions take no virtual time.
#[cfg(not(target_os = "horizon"))]
pub fn clock_megahertz() -> Option<u64> {
    None
}
