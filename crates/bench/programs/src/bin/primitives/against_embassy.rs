//! The twins of the Embassy program's workloads.

use core::hint::black_box;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use harness::{
    BATCH, LOCKERS, ROUNDS, STREAM_CAPACITY, Side, TIMERS, measure, report, timer_offset,
};
use leveret::sync::{Channel, Mutex, Notify};
use leveret::task::{JoinHandle, yield_now};
use leveret::time::{Duration, Instant, sleep_until, timeout};
use leveret::{Executor, task_pool};

static FINISHED: AtomicU32 = AtomicU32::new(0);
static PING: Notify = Notify::new();
static PONG: Notify = Notify::new();
static OUT: Channel<u32, 1> = Channel::new();
static BACK: Channel<u32, 1> = Channel::new();
static STREAM: Channel<u32, STREAM_CAPACITY> = Channel::new();
static TOTAL: Mutex<u32> = Mutex::new(0);
static SHARED: Mutex<u32> = Mutex::new(0);

async fn yielder(yields: u32) {
    for _ in 0..yields {
        yield_now().await;
    }
}

async fn finisher() {
    FINISHED.store(FINISHED.load(Relaxed) + 1, Relaxed);
}

async fn pinger() {
    for _ in 0..ROUNDS {
        PING.notify_one();
        PONG.notified().await;
    }
}

async fn ponger() {
    for _ in 0..ROUNDS {
        PING.notified().await;
        PONG.notify_one();
    }
}

async fn asker() {
    for number in 0..ROUNDS {
        OUT.send(number).await.unwrap();
        assert!(BACK.recv().await.unwrap() == number);
    }
}

async fn echoer() {
    for _ in 0..ROUNDS {
        let number = OUT.recv().await.unwrap();
        BACK.send(number).await.unwrap();
    }
}

async fn producer() {
    for number in 0..ROUNDS {
        STREAM.send(number).await.unwrap();
    }
}

async fn consumer() {
    for number in 0..ROUNDS {
        assert!(STREAM.recv().await.unwrap() == number);
    }
}

async fn impatient() {
    for _ in 0..ROUNDS {
        assert!(timeout(Duration::from_secs(1), yield_now()).await.is_ok());
    }
}

async fn adder() {
    for _ in 0..ROUNDS {
        *TOTAL.lock().await += 1;
    }
}

async fn locker() {
    for _ in 0..ROUNDS / LOCKERS {
        let mut turns = SHARED.lock().await;
        *turns += 1;
        yield_now().await;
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

task_pool! {
    static YIELDER: [yielder; BATCH as usize];
    static FINISHER: [finisher; BATCH as usize];
    static PINGER: [pinger; 1];
    static PONGER: [ponger; 1];
    static ASKER: [asker; 1];
    static ECHOER: [echoer; 1];
    static PRODUCER: [producer; 1];
    static CONSUMER: [consumer; 1];
    static IMPATIENT: [impatient; 1];
    static ADDER: [adder; 1];
    static LOCKER: [locker; LOCKERS as usize];
    static SLEEPER: [sleeper; TIMERS as usize];
    static OWN_ADDRESS: [own_address; 2];
}

/// Spawns `count` tasks, and runs until the last has finished.
fn run_tasks(executor: &mut Executor, count: u32, spawn: impl Fn(u32) -> JoinHandle<()>) {
    let last = count - 1;
    for index in 0..last {
        spawn(index);
    }
    executor.block_on(spawn(last)).unwrap();
}

/// Leveret's locks and channels are all thread-safe, so one figure stands in `row` and its twin.
fn measure_for_both(row: &str, workload: impl FnOnce() -> u32) {
    let (count, work) = measure(row, Side::Leveret, workload);
    let twin = heapless::format!(32; "{row}_shared").unwrap();
    work.report(&twin, Side::Leveret, count);
}

fn spawn_in_batches<const SIZE: u32>(row: &str, executor: &mut Executor) {
    let spawner = executor.spawner();
    FINISHED.store(0, Relaxed);
    measure(row, Side::Leveret, || {
        for _ in 0..ROUNDS / SIZE {
            for _ in 0..SIZE {
                FINISHER.spawn(spawner, finisher).unwrap();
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
    measure("yield", Side::Leveret, || yield_in(executor, 1));
    measure("yield_16_tasks", Side::Leveret, || {
        yield_in(executor, BATCH)
    });

    measure("yield_with_timer", Side::Baseline, || yield_in(executor, 1));
    let far = Instant::now() + Duration::from_secs(3600);
    let timer = SLEEPER.spawn(spawner, || sleeper(far)).unwrap();
    measure("yield_with_timer", Side::Leveret, || yield_in(executor, 1));
    timer.abort();
    drop(timer);
    executor.block_on(yield_now());

    spawn_in_batches::<1>("spawn_1", executor);
    spawn_in_batches::<4>("spawn_4", executor);
    spawn_in_batches::<BATCH>("spawn", executor);
    measure_for_both("signal_round_trip", || {
        PONGER.spawn(spawner, ponger).unwrap();
        run_tasks(executor, 1, |_| PINGER.spawn(spawner, pinger).unwrap());
        ROUNDS
    });
    measure_for_both("channel_round_trip", || {
        ECHOER.spawn(spawner, echoer).unwrap();
        run_tasks(executor, 1, |_| ASKER.spawn(spawner, asker).unwrap());
        ROUNDS
    });
    measure_for_both("channel_stream", || {
        PRODUCER.spawn(spawner, producer).unwrap();
        run_tasks(executor, 1, |_| CONSUMER.spawn(spawner, consumer).unwrap());
        ROUNDS
    });
    measure_for_both("mutex_uncontended", || {
        run_tasks(executor, 1, |_| ADDER.spawn(spawner, adder).unwrap());
        *TOTAL.try_lock().unwrap()
    });
    measure_for_both("mutex_8_waiters", || {
        run_tasks(executor, LOCKERS, |_| {
            LOCKER.spawn(spawner, locker).unwrap()
        });
        *SHARED.try_lock().unwrap()
    });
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
