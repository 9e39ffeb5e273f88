//! How late a sleep ends.

use leveret::horizon::{Event, Reset};
use leveret::task::yield_now;
use leveret::time::{Duration, Instant, sleep_until};
use leveret::{Result, Spawner, task_pool};

use super::samples::Samples;

const NAP: Duration = Duration::from_micros(300);

async fn spin() {
    loop {
        yield_now().await;
    }
}

task_pool!(static SPIN: [spin; 4]);

pub async fn idle() -> Samples {
    let mut samples = Samples::new();
    while !samples.is_complete() {
        let deadline = Instant::now() + NAP;
        sleep_until(deadline).await;
        samples.add_since(deadline);
    }
    samples
}

/// Beside four tasks that are always ready.
pub async fn busy(spawner: Spawner) -> Result<Samples> {
    let start = || SPIN.spawn(spawner, spin);
    let spinners = [start()?, start()?, start()?, start()?];
    let samples = idle().await;
    for spinner in spinners {
        spinner.abort();
    }
    Ok(samples)
}

pub fn raw() -> Result<Samples> {
    let never = Event::new(Reset::OneShot)?;
    let mut samples = Samples::new();
    while !samples.is_complete() {
        let deadline = Instant::now() + NAP;
        // It can only time out.
        let _ = never.blocking_wait_timeout(NAP);
        samples.add_since(deadline);
    }
    Ok(samples)
}
