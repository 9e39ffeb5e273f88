//! One task and one sleep, with the default `main!`. Only its size is measured.
#![no_std]
#![cfg_attr(not(test), no_main)]

use leveret::time::{Duration, sleep};

async fn hello() {
    sleep(Duration::from_millis(10)).await;
    leveret::println!("hello");
}

leveret::main!(hello);
