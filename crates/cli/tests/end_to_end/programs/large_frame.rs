#![no_std]
#![cfg_attr(not(test), no_main)]

use core::hint::black_box;

#[inline(never)]
fn decode<const BYTES: usize>() {
    let mut pixels = heapless::Vec::<u8, BYTES>::new();
    pixels.resize(400, 1).unwrap();
    black_box(&mut pixels);
}

async fn app(_: leveret::Spawner) {
    BODY;
}

leveret::main!(app, life_cycle = false, screens = false, stack = STACK);
