//! Hand-offs between threads and sleeps, beside the kernel calls that they are made of.

use core::hint::black_box;

use harness::{Meter, ROUNDS, Side, Work, measure, profiled, report};
use leveret::horizon::Semaphore;
use leveret::sync::Notify;
use leveret::task::yield_now;
use leveret::thread::{Builder, Priority, Stack};
use leveret::time::{Duration, Instant, sleep, sleep_until};
use leveret::{Executor, ExecutorThread, Result, task_pool};

const NAP: Duration = Duration::from_micros(200);
const SLOW_POLL: Duration = Duration::from_millis(1);
const NAPS: u32 = 400;
/// It takes the core as soon as it is woken, so each hand-off finds it asleep.
const RECEIVER: Builder = Builder::new().priority(Priority::HIGH);

static STACK: Stack<8192> = Stack::new();
static TURN: Notify = Notify::new();

async fn receiver() -> Work {
    let meter = Meter::start();
    for _ in 0..ROUNDS {
        TURN.notified().await;
    }
    meter.stop()
}

async fn spinner() {
    loop {
        yield_now().await;
    }
}

async fn slow_poller() {
    loop {
        let end = Instant::now() + SLOW_POLL;
        while Instant::now() < end {}
        yield_now().await;
    }
}

task_pool! {
    static SLOW_POLLER: [slow_poller; 1];
    static RECEIVING: [receiver; 1];
    static SPINNER: [spinner; 1];
}

fn work_of(operation: impl Fn()) -> Work {
    let meter = Meter::start();
    (0..ROUNDS).for_each(|_| operation());
    meter.stop()
}

/// Counts the work of both threads.
fn hand_offs(executor: &mut Executor) -> Result<()> {
    let better = ExecutorThread::start(RECEIVER, &STACK)?;
    let receiving = RECEIVING.spawn_on(better.spawner(), receiver)?;
    let work = profiled("thread_to_task", || work_of(|| TURN.notify_one()))
        + executor.block_on(receiving)?;
    work.report("thread_to_task", Side::Leveret, ROUNDS);
    drop(better);

    let semaphore = Semaphore::new(0, 1)?;
    let handle = semaphore.try_clone()?;
    let receiving = RECEIVER.spawn(&STACK, move || work_of(|| handle.blocking_wait().unwrap()))?;
    let work = work_of(|| semaphore.release(1).unwrap()) + receiving.join();
    work.report("thread_to_task", Side::Baseline, ROUNDS);
    Ok(())
}

/// The ticks from each deadline until `wait` has returned, without the reading of the clock.
async fn lateness(nap: Duration, wait: impl AsyncFn(Instant)) -> u64 {
    let clock_cost = Instant::now().ticks().abs_diff(Instant::now().ticks());
    let mut total = 0;
    for index in 0..NAPS {
        // Unequal, so that deadlines fall anywhere between two readings of the clock.
        let deadline = Instant::now() + nap + Duration::from_nanos(u64::from(index) * 37);
        wait(deadline).await;
        total += Instant::now().ticks() - deadline.ticks() - clock_cost;
    }
    total
}

pub fn run(executor: &mut Executor) -> Result<()> {
    hand_offs(executor)?;
    measure("instant_difference", Side::Leveret, || {
        let moments = [0, 1_000_003].map(|offset| Instant::from_ticks((1 << 40) + offset));
        for _ in 0..ROUNDS {
            let [start, end] = *black_box(&moments);
            black_box(end - start);
        }
        ROUNDS
    });

    let never = Semaphore::new(0, 1)?;
    let raw_wait = |length| assert!(never.blocking_wait_timeout(length).is_err());
    measure("sleep", Side::Baseline, || {
        (0..NAPS).for_each(|_| raw_wait(NAP));
        NAPS
    });
    measure("sleep", Side::Leveret, || {
        executor.block_on(async {
            for _ in 0..NAPS {
                sleep(NAP).await;
            }
        });
        NAPS
    });

    let raw = executor.block_on(lateness(NAP, async |end| raw_wait(end - Instant::now())));
    let idle = executor.block_on(lateness(NAP, sleep_until));
    let slow_poller = SLOW_POLLER.spawn(executor.spawner(), slow_poller)?;
    let slow = executor.block_on(lateness(SLOW_POLL, sleep_until));
    report("sleep_lateness_slow_polls", Side::Leveret, slow, NAPS);
    slow_poller.abort();
    SPINNER.spawn(executor.spawner(), spinner)?;
    let busy = executor.block_on(lateness(NAP, sleep_until));
    for (row, ours) in [("sleep_lateness_idle", idle), ("sleep_lateness_busy", busy)] {
        report(row, Side::Leveret, ours, NAPS);
        report(row, Side::Baseline, raw, NAPS);
    }
    Ok(())
}
