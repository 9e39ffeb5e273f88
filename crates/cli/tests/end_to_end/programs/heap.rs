//! Uses a heap of 1 MiB, or with the feature `free` one of the free memory.
#![no_std]
#![no_main]

extern crate alloc;

use alloc::collections::VecDeque;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;
use core::hint::black_box;

use leveret::thread::{self, Builder, Core, Priority, Stack};
use leveret::time::Duration;
use leveret::{heap, println};

#[cfg(not(feature = "free"))]
leveret::heap!(1024 * 1024);
#[cfg(feature = "free")]
leveret::heap!(free_memory);

fn json() {
    let text = r#"{"name": "hare", "leaps": [1, 2.5, 3]}"#;
    let mut value: serde_json::Value = serde_json::from_str(text).unwrap();
    value["name"] = String::from("leveret").into();
    println!("{value}");
    println!("{}", leveret::diagnostics::report());
}

/// Keeps some blocks of its own colour, and checks that no other thread has written to them.
fn churn(colour: u8) {
    let mut blocks = VecDeque::<Vec<u8>>::new();
    for round in 0..1500 {
        blocks.push_back(vec![colour; 1 + round * 37 % 200]);
        blocks[0].extend([colour; 50]);
        if blocks.len() > 8 {
            let oldest = blocks.pop_front().unwrap();
            assert!(oldest.iter().all(|&byte| byte == colour));
        }
        if colour == 0 && round % 10 == 0 {
            thread::sleep(Duration::from_micros(70));
        }
    }
}

fn threads() {
    static STACKS: [Stack<8192>; 3] = [const { Stack::new() }; _];
    let builders = [
        Builder::new().priority(Priority::HIGH),
        Builder::new().priority(Priority::LOW),
        Builder::new().core(Core::Extra),
    ];
    let before = heap::usage().used;
    let start = |n: usize| builders[n].spawn(&STACKS[n], move || churn(n as u8));
    for thread in [0, 1, 2].map(start) {
        thread.unwrap().join();
    }
    println!("{} bytes leaked", heap::usage().used - before);
}

fn fill() {
    let mut blocks = Vec::with_capacity(1000);
    loop {
        let mut block = Vec::<u8>::new();
        if block.try_reserve_exact(250 * 1024).is_err() {
            break;
        }
        blocks.push(black_box(block));
    }
    println!("{} blocks fit", blocks.len());
    static STACK: Stack<65536> = Stack::new();
    thread::spawn(&STACK, || println!("a thread still starts")).unwrap().join();
    blocks.clear();
    println!("{} bytes fit again", black_box(vec![1_u8; 900_000]).len());
}

fn app() {
    match leveret::env::args().nth(1) {
        Some("json") => json(),
        Some("threads") => threads(),
        Some("fill") => fill(),
        _ => drop(black_box(vec![1_u8; 200_000_000])),
    }
}

leveret::main!(app, life_cycle = false);
