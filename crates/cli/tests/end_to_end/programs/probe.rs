#![no_std]
#![no_main]

use core::hint::black_box;
use core::sync::atomic::AtomicU8;

use leveret::thread::{Builder, Stack};
use leveret::{Spawner, println, task_pool};

task_pool!(static BIG: [(1 << 20) bytes; 4]);
static WORKER: Stack<20_000> = Stack::new();
static DIGGERS: [Stack<4096>; 3] = [const { Stack::new() }; 3];
static UNDO_STACK: [AtomicU8; 4096] = [const { AtomicU8::new(0) }; 4096];

#[inline(never)]
fn read_a_wild_pointer() {
    black_box(unsafe { *black_box(0x40 as *const u32) }); // The fault.
}

async fn app(spawner: Spawner) -> Result<(), &'static str> {
    let arguments = BIG.spawn(spawner, || async { leveret::env::args() });
    let mut arguments = arguments.unwrap().await.unwrap();
    println!("{arguments:?}");
    match arguments.nth(1) {
        Some("fail") => return Err("the carrots ran out"),
        Some("fault") => {
            let thread = Builder::new().name("digger").spawn(&WORKER, read_a_wild_pointer);
            thread.unwrap().join();
        }
        Some("dig") => {
            let _ = Builder::new().spawn(&DIGGERS[black_box(0)], || ());
            let _ = leveret::worker::spawn_blocking(|| black_box(&UNDO_STACK).len()).await;
        }
        _ => {}
    }
    Ok(())
}

leveret::main!(app);
