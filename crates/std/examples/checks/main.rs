//! Checks `std` on the console, for `tests/std.sh`. An argument chooses a way to end instead.
#![no_main]

mod alone;
mod together;

use std::hint::black_box;
use std::thread;

use leveret_std as _;

fn recurse(depth: u32) -> u32 {
    black_box([depth; 64]).iter().sum::<u32>()
        + if depth > 0 {
            black_box(recurse(depth - 1))
        } else {
            0
        }
}

fn on_a_thread(body: fn()) {
    let builder = thread::Builder::new().name("helper".into());
    builder.spawn(body).unwrap().join().unwrap();
}

fn app() {
    match leveret::env::args().nth(1) {
        Some("panic") => on_a_thread(|| panic!("{} hares", black_box(3))),
        Some("overflow") => on_a_thread(|| _ = black_box(recurse(u32::MAX))),
        Some("exhaust") => drop(black_box(vec![1_u8; 200_000_000])),
        Some("exit") => on_a_thread(|| {
            print!("last words");
            std::process::exit(7)
        }),
        Some("relock") => {
            let mutex = std::sync::Mutex::new(());
            let _guards = (mutex.lock(), mutex.lock());
        }
        _ => {
            alone::check();
            together::check();
            eprintln!("{} and {}", black_box(1), black_box(2));
            print!("all checks passed");
        }
    }
}

leveret::main!(app);
