//! Collecting times, and summing them up.

use heapless::Vec;
use leveret::sync::{Mutex, MutexGuard};
use leveret::time::Instant;

pub const COUNT: usize = 300;
pub const BINS: usize = 8;

/// Static, to keep it off the stack and out of every future.
static TICKS: Mutex<Vec<u32, COUNT>> = Mutex::new(Vec::new());

/// Times in ticks. There is one set at a time.
pub struct Samples(MutexGuard<'static, Vec<u32, COUNT>>);

impl Samples {
    pub fn new() -> Self {
        let mut ticks = TICKS.try_lock().expect("the last samples are summed up");
        ticks.clear();
        Self(ticks)
    }

    pub fn is_complete(&self) -> bool {
        self.0.is_full()
    }

    pub fn add(&mut self, from: Instant, to: Instant) {
        let ticks = to.ticks().saturating_sub(from.ticks());
        // One too many is left out.
        let _ = self.0.push(ticks.try_into().unwrap_or(u32::MAX));
    }

    pub fn add_since(&mut self, from: Instant) {
        self.add(from, Instant::now());
    }

    /// Takes `overhead` off every sample first.
    pub fn summarise(mut self, overhead: u32) -> Summary {
        for ticks in self.0.iter_mut() {
            *ticks = ticks.saturating_sub(overhead);
        }
        self.0.sort_unstable();
        let percentile = |percent: usize| self.0[(self.0.len() * percent).div_ceil(100).max(1) - 1];
        let (min, max) = (percentile(0), percentile(100));

        let bin_width = (max - min) / BINS as u32 + 1;
        let mut bins = [0; BINS];
        for ticks in self.0.iter() {
            bins[((ticks - min) / bin_width) as usize] += 1;
        }
        Summary {
            min,
            median: percentile(50),
            p99: percentile(99),
            max,
            bin_width,
            bins,
        }
    }
}

pub struct Summary {
    pub min: u32,
    pub median: u32,
    pub p99: u32,
    pub max: u32,
    /// The first bin starts at `min`.
    pub bin_width: u32,
    pub bins: [usize; BINS],
}
