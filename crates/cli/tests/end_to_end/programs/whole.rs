//! A program with the life cycle. Its first argument says how it goes wrong.
#![no_std]
#![no_main]

use leveret::screen::Screen;
use leveret::thread::{Builder, Stack};
use leveret::time::{Duration, sleep};
use leveret::{Result, Spawner, env, println, task_pool};

async fn dig(carrots: usize) {
    panic!("{carrots} carrots are too few");
}

task_pool!(static DIG: [dig; 1]);

async fn app(spawner: Spawner) -> Result<()> {
    static SMALL: Stack<2048> = Stack::new();
    println!("started with {} arguments", env::args().count());
    match env::args().nth(1) {
        Some("task") => {
            let _screens = (Screen::top()?, Screen::bottom()?);
            DIG.spawn(spawner, || dig(3))?.await?;
        }
        Some("thread") => {
            Builder::new().name("burrow").spawn(&SMALL, || panic!("a fox"))?;
            sleep(Duration::from_millis(1)).await;
            println!("main goes on");
        }
        _ => leveret::shutdown()?,
    }
    println!("ended");
    Ok(())
}

leveret::main!(app);
