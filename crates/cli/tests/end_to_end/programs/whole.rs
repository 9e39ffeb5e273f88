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
        Some("forbidding") => {
            let _guard = leveret::app::LifeCycle::get()?.forbid_home();
            panic!("a fox");
        }
        Some("twice") => {
            let mut vblank = core::pin::pin!(Screen::top()?.vblank());
            let waker = panicking_waker();
            let _ = vblank.as_mut().poll(&mut core::task::Context::from_waker(&waker));
            panic!("a fox");
        }
        _ => leveret::shutdown()?,
    }
    println!("ended");
    Ok(())
}

fn panicking_waker() -> core::task::Waker {
    use core::task::{RawWaker, RawWakerVTable, Waker};
    static VTABLE: RawWakerVTable =
        RawWakerVTable::new(|data| RawWaker::new(data, &VTABLE), wake, wake, |_| ());
    fn wake(_: *const ()) {
        panic!("a stoat");
    }
    // SAFETY: none of the functions uses the data.
    unsafe { Waker::new(core::ptr::null(), &VTABLE) }
}

leveret::main!(app);
