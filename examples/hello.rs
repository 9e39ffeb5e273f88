//! Three tasks that sleep for different times, and a result from each.
#![no_std]
#![cfg_attr(not(test), no_main)]

use leveret::time::{Duration, sleep};
use leveret::{Result, Spawner, println, task_pool};

async fn greet(name: &'static str, delay: Duration) -> usize {
    sleep(delay).await;
    println!("hello from {name}");
    name.len()
}

task_pool!(static GREET: [greet; 3]);

async fn app(spawner: Spawner) -> Result<()> {
    let start =
        |name, millis| GREET.spawn(spawner, move || greet(name, Duration::from_millis(millis)));
    let tasks = [
        start("the tortoise", 30)?,
        start("the hare", 10)?,
        start("the leveret", 20)?,
    ];

    let mut letters = 0;
    for task in tasks {
        letters += task.await?;
    }
    println!("their names have {letters} letters");
    Ok(())
}

leveret::main!(app);
