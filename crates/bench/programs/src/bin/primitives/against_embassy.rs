//! The twins of the Embassy program's workloads.

use core::hint::black_box;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use harness::{BATCH, ROUNDS, Side, TIMERS, measure, report, timer_offset};
use leveret::task::{JoinHandle, Pool, PoolLayout, yield_now};
use leveret::time::{Duration, Instant, sleep_until, timeout};
use leveret::{Executor, local_task_pool, task_pool};

use crate::sharing;

static FINISHED: AtomicU32 = AtomicU32::new(0);

async fn yielder(yields: u32) {
    for _ in 0..yields {
        yield_now().await;
    }
}

async fn finisher() {
    FINISHED.store(FINISHED.load(Relaxed) + 1, Relaxed);
}

async fn impatient() {
    for _ in 0..ROUNDS {
        assert!(timeout(Duration::from_secs(1), yield_now()).await.is_ok());
    }
}

async fn sleeper(deadline: Instant) {
    sleep_until(deadline).await;
}

async fn own_address(seed: u64) -> usize {
    let local = black_box(seed);
    yield_now().await;
    (&raw const local).addr()
}

local_task_pool!(static FINISHER: [finisher; BATCH as usize]);

task_pool! {
    static YIELDER: [yielder; BATCH as usize];
    static SHARED_FINISHER: [finisher; BATCH as usize];
    static IMPATIENT: [impatient; 1];
    static SLEEPER: [sleeper; TIMERS as usize];
    static OWN_ADDRESS: [own_address; 2];
}

/// Spawns `count` tasks, and runs until the last has finished.
pub fn run_tasks(executor: &mut Executor, count: u32, spawn: impl Fn(u32) -> JoinHandle<()>) {
    let last = count - 1;
    for index in 0..last {
        spawn(index);
    }
    executor.block_on(spawn(last)).unwrap();
}

fn spawn_in_batches<const SIZE: u32>(
    row: &str,
    pool: Pool<impl PoolLayout>,
    executor: &mut Executor,
) {
    let spawner = executor.spawner();
    FINISHED.store(0, Relaxed);
    measure(row, Side::Leveret, move || {
        for _ in 0..ROUNDS / SIZE {
            for _ in 0..SIZE {
                pool.spawn(spawner, finisher).unwrap();
            }
            executor.run_ready();
        }
        FINISHED.load(Relaxed)
    });
}

pub fn run(executor: &mut Executor) {
    let spawner = executor.spawner();
    let yield_in = |executor: &mut Executor, tasks| {
        run_tasks(executor, tasks, |_| {
            YIELDER.spawn(spawner, || yielder(ROUNDS)).unwrap()
        });
        tasks * ROUNDS
    };
    for (row, twin, tasks) in [
        ("yield", "yield_embassy", 1),
        ("yield_16_tasks", "yield_16_tasks_embassy", BATCH),
    ] {
        let (count, work) = measure(row, Side::Leveret, || yield_in(executor, tasks));
        work.report(twin, Side::Leveret, count);
    }

    measure("yield_with_timer", Side::Baseline, || yield_in(executor, 1));
    let far = Instant::now() + Duration::from_secs(3600);
    let timer = SLEEPER.spawn(spawner, || sleeper(far)).unwrap();
    measure("yield_with_timer", Side::Leveret, || yield_in(executor, 1));
    timer.abort();
    drop(timer);
    executor.block_on(yield_now());

    spawn_in_batches::<1>("spawn_1", FINISHER, executor);
    spawn_in_batches::<4>("spawn_4", FINISHER, executor);
    spawn_in_batches::<BATCH>("spawn", FINISHER, executor);
    spawn_in_batches::<BATCH>("spawn_shared", SHARED_FINISHER, executor);
    sharing::on_one_executor::run(executor);
    sharing::thread_safe::run(executor);
    measure("timeout", Side::Leveret, || {
        run_tasks(executor, 1, |_| {
            IMPATIENT.spawn(spawner, impatient).unwrap()
        });
        ROUNDS
    });

    let start = Instant::now().ticks();
    for index in 0..TIMERS {
        let deadline = Instant::from_ticks(start + timer_offset(index));
        SLEEPER.spawn(spawner, || sleeper(deadline)).unwrap();
    }
    let last = (0..TIMERS).map(timer_offset).max().unwrap();
    measure("timers_1000", Side::Leveret, || {
        executor.block_on(sleep_until(Instant::from_ticks(start + last + 1)));
        TIMERS
    });
    assert!(SLEEPER.available() == TIMERS as usize);

    let neighbours = [0, 1].map(|seed| OWN_ADDRESS.spawn(spawner, || own_address(seed)).unwrap());
    let [first, second] = neighbours.map(|task| executor.block_on(task).unwrap());
    let overhead = second - first - size_of_val(&own_address(0));
    report("slot_overhead", Side::Leveret, overhead as u64, 1);
}
