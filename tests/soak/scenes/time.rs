//! Sleeps, on an executor's own deadlines and on the timekeeper's. None ends early.

use core::pin::pin;

use leveret::Result;
use leveret::future::join_array;
use leveret::time::{Instant, Ticker, sleep_until};

use super::Scene;
use crate::audit::becomes;
use crate::chance::Chance;
use crate::stage::SCENES;
use crate::support::{Counter, micros, poll_with};

pub async fn sleeps(scene: &Scene) -> Result<()> {
    let chance = &scene.chance;
    join_array([chance; 4].map(plain_sleep)).await;
    ticks(chance).await;
    sleep_with_foreign_waker(scene).await;
    #[cfg(feature = "embassy-time")]
    {
        let delay = embassy_time::Duration::from_micros(chance.below(2000) as u64);
        let deadline = embassy_time::Instant::now() + delay;
        let timer = async || embassy_time::Timer::at(deadline).await;
        chance.persist(timer).await;
        assert!(embassy_time::Instant::now() >= deadline);
    }
    Ok(())
}

async fn plain_sleep(chance: &Chance) {
    let deadline = Instant::now() + chance.duration();
    chance.persist(async || sleep_until(deadline).await).await;
    assert!(Instant::now() >= deadline, "a sleep ended early");
}

async fn ticks(chance: &Chance) {
    let (mut ticker, mut last) = (Ticker::every(micros(300)), None);
    for _ in 0..3 {
        let tick = chance.persist(async || ticker.next().await).await;
        assert!(last < Some(tick) && tick <= Instant::now());
        last = Some(tick);
    }
}

async fn sleep_with_foreign_waker(scene: &Scene) {
    static WAKES: [Counter; SCENES] = [const { Counter::new() }; _];
    let wakes = &WAKES[scene.number];
    let mut sleep = pin!(sleep_until(Instant::now() + scene.chance.duration()));
    if poll_with(&wakes.waker(), sleep.as_mut()).is_pending() {
        let woken = becomes("wakes by the timekeeper", 1, || wakes.get());
        scene.chance.attempt(woken).await;
    }
}
