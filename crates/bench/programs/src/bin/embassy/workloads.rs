//! The twins of Leveret's workloads.

use core::hint::black_box;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use embassy_executor::raw::TaskStorage;
use embassy_executor::task;
use embassy_futures::yield_now;
use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex as Raw;
use embassy_sync::channel::Channel;
use embassy_sync::mutex::Mutex;
use embassy_sync::signal::Signal;
use embassy_time::{Instant, Timer};
use harness::{BATCH, LOCKERS, ROUNDS, Side, TIMERS, measure, report, timer_offset};

use crate::port::Executor;

static FINISHED: AtomicU32 = AtomicU32::new(0);
static PING: Signal<Raw, ()> = Signal::new();
static PONG: Signal<Raw, ()> = Signal::new();
static OUT: Channel<Raw, u32, 1> = Channel::new();
static BACK: Channel<Raw, u32, 1> = Channel::new();
static TOTAL: Mutex<Raw, u32> = Mutex::new(0);
static SHARED: Mutex<Raw, u32> = Mutex::new(0);

fn finish() {
    FINISHED.store(FINISHED.load(Relaxed) + 1, Relaxed);
}

#[task(pool_size = BATCH as usize)]
async fn yielder(yields: u32) {
    for _ in 0..yields {
        yield_now().await;
    }
    finish();
}

#[task(pool_size = BATCH as usize)]
async fn finisher() {
    finish();
}

#[task]
async fn pinger() {
    for _ in 0..ROUNDS {
        PING.signal(());
        PONG.wait().await;
    }
    finish();
}

#[task]
async fn ponger() {
    for _ in 0..ROUNDS {
        PING.wait().await;
        PONG.signal(());
    }
}

#[task]
async fn asker() {
    for number in 0..ROUNDS {
        OUT.send(number).await;
        assert!(BACK.receive().await == number);
    }
    finish();
}

#[task]
async fn echoer() {
    for _ in 0..ROUNDS {
        let number = OUT.receive().await;
        BACK.send(number).await;
    }
}

#[task]
async fn adder() {
    for _ in 0..ROUNDS {
        *TOTAL.lock().await += 1;
    }
    finish();
}

#[task(pool_size = LOCKERS as usize)]
async fn locker() {
    for _ in 0..ROUNDS / LOCKERS {
        let mut turns = SHARED.lock().await;
        *turns += 1;
        yield_now().await;
    }
    finish();
}

#[task(pool_size = TIMERS as usize)]
async fn sleeper(deadline: Instant) {
    Timer::at(deadline).await;
    finish();
}

async fn own_address(seed: u64) -> usize {
    let local = black_box(seed);
    yield_now().await;
    (&raw const local).addr()
}

fn overhead_of<F: Future + 'static>(_: F) -> usize {
    size_of::<TaskStorage<F>>() - size_of::<F>()
}

/// Spawns `count` tasks, and runs until they have finished.
fn run_tasks(executor: &mut Executor, count: u32, spawn: impl Fn(u32)) {
    FINISHED.store(0, Relaxed);
    (0..count).for_each(spawn);
    executor.run_until(|| FINISHED.load(Relaxed) == count);
}

pub fn run() {
    let executor = &mut Executor::new();
    let spawner = executor.spawner();
    for (row, tasks) in [("yield", 1), ("yield_16_tasks", BATCH)] {
        measure(row, Side::Baseline, || {
            run_tasks(executor, tasks, |_| spawner.spawn(yielder(ROUNDS).unwrap()));
            tasks * ROUNDS
        });
    }
    measure("spawn", Side::Baseline, || {
        FINISHED.store(0, Relaxed);
        for _ in 0..ROUNDS / BATCH {
            for _ in 0..BATCH {
                spawner.spawn(finisher().unwrap());
            }
            executor.run_ready();
        }
        FINISHED.load(Relaxed)
    });
    measure("signal_round_trip", Side::Baseline, || {
        spawner.spawn(ponger().unwrap());
        run_tasks(executor, 1, |_| spawner.spawn(pinger().unwrap()));
        ROUNDS
    });
    measure("channel_round_trip", Side::Baseline, || {
        spawner.spawn(echoer().unwrap());
        run_tasks(executor, 1, |_| spawner.spawn(asker().unwrap()));
        ROUNDS
    });
    measure("mutex_uncontended", Side::Baseline, || {
        run_tasks(executor, 1, |_| spawner.spawn(adder().unwrap()));
        *TOTAL.try_lock().unwrap()
    });
    measure("mutex_8_waiters", Side::Baseline, || {
        run_tasks(executor, LOCKERS, |_| spawner.spawn(locker().unwrap()));
        *SHARED.try_lock().unwrap()
    });

    // Spawned beforehand, since each spawn searches the pool.
    FINISHED.store(0, Relaxed);
    let start = Instant::now().as_ticks();
    for index in 0..TIMERS {
        let deadline = Instant::from_ticks(start + timer_offset(index));
        spawner.spawn(sleeper(deadline).unwrap());
    }
    measure("timers_1000", Side::Baseline, || {
        executor.run_until(|| FINISHED.load(Relaxed) == TIMERS);
        TIMERS
    });
    let overhead = overhead_of(own_address(0));
    report("slot_overhead", Side::Baseline, overhead as u64, 1);
}
