//! Checks `std` on the console and on Linux, for `tests/std.sh`. An argument chooses a way to end instead.

mod alone;
mod together;

use std::hint::black_box;
use std::thread;

use leveret::fs::{BufWriter, File};

// On the console, the default is what is checked.
#[cfg(not(target_os = "horizon"))]
leveret::heap!(free_memory);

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

/// Leaves a line in a buffer that only the end of the program can flush.
fn start_a_diary() {
    let write = async {
        let mut diary = BufWriter::new(File::create("diary.txt").await?);
        diary.write_all(b"kept to the end").await?;
        std::mem::forget(diary);
        Ok::<_, leveret::Error>(())
    };
    leveret::block_on(write).unwrap().unwrap();
}

fn app() {
    let arguments = Vec::from_iter(std::env::args());
    assert_eq!(arguments, Vec::from_iter(leveret::env::args()));
    start_a_diary();
    match arguments.get(1).map(String::as_str) {
        Some("panic") => on_a_thread(|| panic!("{} hares", black_box(3))),
        Some("overflow") => on_a_thread(|| _ = black_box(recurse(u32::MAX))),
        Some("exhaust") => on_a_thread(|| drop(black_box(vec![1_u8; 200_000_000]))),
        Some("exit") => on_a_thread(|| {
            print!("last words");
            std::process::exit(7)
        }),
        Some("exit-twice") => {
            thread::spawn(|| std::process::exit(3));
            thread::sleep(std::time::Duration::from_micros(300));
            std::process::exit(4)
        }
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

leveret_std::main!(app);
