//! Latencies within one executor.

use leveret::sync::Notify;
use leveret::task::yield_now;
use leveret::thread::{self, Builder, Priority, Stack};
use leveret::time::{Duration, Instant};
use leveret::{Result, Spawner, task_pool};

use super::samples::Samples;

static WAKE: Notify = Notify::new();

async fn first_poll() -> Instant {
    Instant::now()
}

async fn woken() -> Instant {
    WAKE.notified().await;
    Instant::now()
}

task_pool! {
    static FIRST_POLL: [first_poll; 1];
    static WOKEN: [woken; 1];
}

/// From a yield until the same task runs again.
pub async fn yields() -> Samples {
    let mut samples = Samples::new();
    while !samples.is_complete() {
        let start = Instant::now();
        yield_now().await;
        samples.add_since(start);
    }
    samples
}

pub fn thread_yields() -> Samples {
    Samples::of(|| thread::sleep(Duration::ZERO))
}

/// From a spawn until the new task runs.
pub async fn spawns(spawner: Spawner) -> Result<Samples> {
    let mut samples = Samples::new();
    while !samples.is_complete() {
        let start = Instant::now();
        samples.add(start, FIRST_POLL.spawn(spawner, first_poll)?.await?);
    }
    Ok(samples)
}

pub fn thread_starts() -> Result<Samples> {
    static STACK: Stack<4096> = Stack::new();
    let settings = Builder::new().priority(Priority::HIGH);
    let mut samples = Samples::new();
    while !samples.is_complete() {
        let start = Instant::now();
        samples.add(start, settings.spawn(&STACK, Instant::now)?.join());
    }
    Ok(samples)
}

/// From a notification until the task that waited for it runs.
pub async fn wakes(spawner: Spawner) -> Result<Samples> {
    let mut samples = Samples::new();
    while !samples.is_complete() {
        let waiter = WOKEN.spawn(spawner, woken)?;
        yield_now().await;
        let start = Instant::now();
        WAKE.notify_one();
        samples.add(start, waiter.await?);
    }
    Ok(samples)
}
