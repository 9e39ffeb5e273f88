#![no_std]
#![no_main]

use core::hint::black_box;

use leveret::sync::{Channel, Mutex};
use leveret::thread::{Builder, Stack};
use leveret::time::{Duration, sleep};
use leveret::{Spawner, println, task_pool, worker};

task_pool!(static LEFT: [lock_both; 1]);
task_pool!(static RIGHT: [lock_both; 1]);
task_pool!(static READERS: [read; 3]);
task_pool!(static WORK: [work; 1]);
static SWORD: Mutex<()> = Mutex::new(());
static SHIELD: Mutex<()> = Mutex::new(());
static MAIL: Channel<u8, 1> = Channel::new();
static DIGGER: Stack<8192> = Stack::new();

#[inline(never)]
fn dig(depth: u32) -> u32 {
    // It touches little of each frame, and so would step over a canary.
    let mut hole = heapless::Vec::<u8, 3000>::new();
    hole.push(1).unwrap();
    black_box(&mut hole);
    if depth == 0 { 0 } else { black_box(dig(depth - 1)) + 1 } // Digs.
}

/// Sooner or later the overflow strikes inside the logger or `println!`, under their locks.
#[inline(never)]
fn print_deeper() {
    let room = black_box([0_u8; 100]);
    log::info!("logged");
    println!("printed");
    if room[0] == 0 {
        print_deeper();
    }
    black_box(&room);
}

fn add_enemy(enemies: &mut heapless::Vec<u8, 4>) {
    enemies.extend([black_box(7)]); // Adds.
}

#[inline(never)]
fn fill_level(count: usize) {
    let mut enemies = heapless::Vec::new();
    for _ in 0..count {
        add_enemy(&mut enemies); // Fills.
    }
    black_box(enemies);
}

async fn lock_both(first: &'static Mutex<()>, second: &'static Mutex<()>) {
    let _first = first.lock().await;
    sleep(Duration::from_millis(1)).await;
    let _second = second.lock().await; // Locks.
}

async fn read() {
    let _ = MAIL.recv().await;
}

async fn work(argument: [u32; 3]) -> usize {
    let mut buffer = [0_u8; 40 * 1024];
    buffer[argument[1] as usize] = 9;
    sleep(Duration::from_millis(1)).await;
    black_box(&buffer).iter().map(|&byte| usize::from(byte)).sum()
}

#[inline(never)]
fn look_up(table: &[u8; 256], x: f32) -> u8 {
    match x == 0.0 {
        true => table[(32 - x.to_bits().trailing_zeros()) as usize * 16],
        false => 1,
    }
}

async fn app(spawner: Spawner) {
    match leveret::env::args().nth(1).unwrap_or_default() {
        "main" => println!("{}", dig(black_box(100))), // Starts digging.
        "thread" => {
            let thread = Builder::new().name("digger").spawn(&DIGGER, || dig(black_box(100)));
            thread.unwrap().join();
        }
        "worker" => drop(worker::spawn_blocking(|| dig(black_box(100))).await),
        "printing" => {
            leveret::logger::init(log::LevelFilter::Info).unwrap();
            print_deeper();
        }
        "panic" => fill_level(black_box(5)), // Starts filling.
        "subnormal" => {
            let x = black_box(f32::from_bits(1 << 16));
            println!("read {}", look_up(black_box(&[0; 256]), x));
        }
        "future" => {
            let task = WORK.spawn(spawner, || work(black_box([1, 2, 3])));
            println!("the sum is {}", task.unwrap().await.unwrap());
        }
        "deadlock" => {
            for _ in 0..3 {
                READERS.spawn(spawner, read).unwrap();
            }
            RIGHT.spawn(spawner, || lock_both(&SHIELD, &SWORD)).unwrap();
            let left = LEFT.spawn(spawner, || lock_both(&SWORD, &SHIELD));
            left.unwrap().await.unwrap();
        }
        _ => {
            let reader = READERS.spawn(spawner, read).unwrap();
            let level = worker::spawn_blocking(|| fill_level(black_box(3))); // On a worker.
            level.await.unwrap();
            sleep(Duration::from_millis(40)).await;
            MAIL.send(1).await.unwrap();
            reader.await.unwrap();
            println!("all is well");
        }
    }
}

leveret::main!(app);
