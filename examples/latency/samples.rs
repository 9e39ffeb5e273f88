//! Collecting times, and summing them up.

use core::fmt;

use heapless::Vec;
use leveret::sync::{Mutex, MutexGuard};
use leveret::time::{Instant, TICKS_PER_SECOND};

pub const COUNT: usize = 300;

/// A histogram has four bins for each doubling, from 16 ticks (60 ns) to a million (4 ms).
pub const BINS: usize = 64;

pub fn bin_of(ticks: u32) -> usize {
    let ticks = ticks.max(16);
    let doublings = ticks.ilog2() - 4;
    let quarter = ticks >> (doublings + 2) & 3;
    ((4 * doublings + quarter) as usize).min(BINS - 1)
}

/// The fewest ticks that fall in `bin`.
pub fn start_of(bin: usize) -> u32 {
    match bin as u32 {
        0 => 0,
        bin => (4 + bin % 4) << (bin / 4 + 2),
    }
}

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

    /// Times `call`. What it returns is dropped off the clock.
    pub fn of<T>(mut call: impl FnMut() -> T) -> Self {
        Self::of_each(|| (), |()| call())
    }

    /// Times `call` with what `prepare` has made off the clock.
    pub fn of_each<P, T>(mut prepare: impl FnMut() -> P, mut call: impl FnMut(P) -> T) -> Self {
        let mut samples = Self::new();
        while !samples.is_complete() {
            let prepared = prepare();
            let start = Instant::now();
            let _result = call(prepared);
            samples.add_since(start);
        }
        samples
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
        let mut bins = [0; BINS];
        for &ticks in self.0.iter() {
            bins[bin_of(ticks)] += 1;
        }
        Summary {
            min: percentile(0),
            median: percentile(50),
            p99: percentile(99),
            max: percentile(100),
            bins,
        }
    }
}

pub struct Summary {
    pub min: u32,
    pub median: u32,
    pub p99: u32,
    pub max: u32,
    pub bins: [u16; BINS],
}

impl Summary {
    pub fn figures(&self) -> [u32; 4] {
        [self.min, self.median, self.p99, self.max]
    }
}

/// Ticks, shown as microseconds.
pub struct Micros(pub u32);

impl fmt::Display for Micros {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hundredths =
            (u64::from(self.0) * 100_000_000 + TICKS_PER_SECOND / 2) / TICKS_PER_SECOND;
        let (whole, fraction) = (hundredths / 100, hundredths % 100);
        let width = f.width().unwrap_or(0);
        match whole {
            ..1000 => write!(f, "{whole:>0$}.{fraction:02}", width.saturating_sub(3)),
            _ => write!(f, "{whole:>width$}"),
        }
    }
}
