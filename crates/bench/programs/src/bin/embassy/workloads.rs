//! The twins of Leveret's workloads.

use core::hint::black_box;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use embassy_executor::raw::TaskStorage;
use embassy_executor::task;
use embassy_futures::yield_now;
use embassy_time::{Duration, Instant, Timer, with_timeout};
use harness::{BATCH, ROUNDS, Side, TIMERS, measure, report, timer_offset};

use crate::port::Executor;
use crate::sharing;

static FINISHED: AtomicU32 = AtomicU32::new(0);

#[inline]
pub fn finish() {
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
async fn impatient() {
    for _ in 0..ROUNDS {
        let limit = Duration::from_secs(1);
        assert!(with_timeout(limit, yield_now()).await.is_ok());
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
pub fn run_tasks(executor: &mut Executor, count: u32, spawn: impl Fn(u32)) {
    FINISHED.store(0, Relaxed);
    (0..count).for_each(spawn);
    executor.run_until(|| FINISHED.load(Relaxed) == count);
}

fn spawn_in_batches<const SIZE: u32>(row: &str, executor: &mut Executor) {
    let spawner = executor.spawner();
    FINISHED.store(0, Relaxed);
    measure(row, Side::Baseline, move || {
        for _ in 0..ROUNDS / SIZE {
            for _ in 0..SIZE {
                spawner.spawn(finisher().unwrap());
            }
            executor.run_ready();
        }
        FINISHED.load(Relaxed)
    });
}

pub fn run() {
    let executor = &mut Executor::new();
    let spawner = executor.spawner();
    for (row, tasks) in [("yield_embassy", 1), ("yield_16_tasks_embassy", BATCH)] {
        measure(row, Side::Baseline, || {
            run_tasks(executor, tasks, |_| spawner.spawn(yielder(ROUNDS).unwrap()));
            tasks * ROUNDS
        });
    }
    spawn_in_batches::<1>("spawn_1", executor);
    spawn_in_batches::<4>("spawn_4", executor);
    spawn_in_batches::<BATCH>("spawn", executor);
    spawn_in_batches::<BATCH>("spawn_shared", executor);
    sharing::on_one_executor::run(executor);
    sharing::thread_safe::run(executor);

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
    // It comes last, since Embassy keeps a dropped timer in its queue.
    measure("timeout", Side::Baseline, || {
        run_tasks(executor, 1, |_| spawner.spawn(impatient().unwrap()));
        ROUNDS
    });
    let overhead = overhead_of(own_address(0));
    report("slot_overhead", Side::Baseline, overhead as u64, 1);
}
