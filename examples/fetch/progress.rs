//! Tells how far a download has come.

use leveret::println;
use leveret::time::{Duration, Instant};

const EVERY: Duration = Duration::from_secs(1);

pub struct Progress {
    expected: Option<u64>,
    next_line: Instant,
}

impl Progress {
    pub fn new(expected: Option<u64>) -> Self {
        Self {
            expected,
            next_line: Instant::now(),
        }
    }

    pub fn show(&mut self, received: u64) {
        let now = Instant::now();
        if now < self.next_line {
            return;
        }
        self.next_line = now + EVERY;
        let kib = received.div_ceil(1024);
        match self.expected {
            Some(all @ 1..) => {
                let percent = received * 100 / all;
                println!("received {kib} of {} KiB ({percent}%)", all.div_ceil(1024));
            }
            _ => println!("received {kib} KiB"),
        }
    }
}
