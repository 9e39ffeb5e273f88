//! The test fills in the options.
#![no_std]
#![no_main]

async fn app() {
    leveret::time::sleep(leveret::time::Duration::from_millis(200)).await;
    leveret::println!("awake");
}

leveret::main!(app, OPTIONS);
