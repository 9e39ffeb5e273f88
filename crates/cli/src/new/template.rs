//! A program for the Nintendo 3DS.
#![no_std]
#![cfg_attr(not(test), no_main)]

use leveret::horizon::Platform;
use leveret::input::{Button, Input};
use leveret::time::{Duration, sleep};
use leveret::{Result, Spawner, println, task_pool};

async fn greet(name: &'static str, delay: Duration) {
    sleep(delay).await;
    println!("hello from {name}");
}

// Room for two calls of `greet` at once.
task_pool!(static GREET: [greet; 2]);

async fn race(spawner: Spawner) -> Result<()> {
    let tortoise = GREET.spawn(spawner, || {
        greet("the tortoise", Duration::from_millis(500))
    })?;
    let hare = GREET.spawn(spawner, || greet("the hare", Duration::from_millis(300)))?;
    tortoise.await?;
    hare.await?;
    Ok(())
}

async fn app(spawner: Spawner) -> Result<()> {
    race(spawner).await?;
    // On the desktop, nobody is there to press it.
    if !matches!(
        Platform::current(),
        Platform::NativeModel | Platform::ArmModel
    ) {
        println!("Press START to exit.");
        Input::new()?.pressed(Button::Start).await;
    }
    Ok(())
}

leveret::main!(app);

#[cfg(test)]
mod tests {
    use leveret::time::Instant;

    use super::*;

    leveret::tests!(
        async fn the_greeters_wait_side_by_side(spawner: Spawner) -> Result<()> {
            let start = Instant::now();
            race(spawner).await?;
            let elapsed = start.elapsed();
            assert!(elapsed >= Duration::from_millis(500));
            assert!(elapsed < Duration::from_millis(600));
            Ok(())
        }
    );
}
