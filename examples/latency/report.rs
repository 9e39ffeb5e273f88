//! Printing the figures.

use core::fmt;

use leveret::horizon::Platform;
use leveret::println;
use leveret::time::{Instant, TICKS_PER_SECOND};

use super::samples::{COUNT, Samples, Summary};

const BAR_WIDTH: usize = 30;

pub struct Report {
    /// What reading the clock costs at least. Every sample holds one reading.
    clock_ticks: u32,
}

impl Report {
    pub fn begin() -> Self {
        let mut readings = Samples::new();
        while !readings.is_complete() {
            readings.add_since(Instant::now());
        }
        let clock_ticks = readings.summarise(0).min;

        let platform = Platform::current();
        println!("Leveret's latencies, measured on {platform}.");
        if platform == Platform::NativeModel {
            println!("Only kernel costs are modelled here: the code between them takes no time.");
        }
        println!("{COUNT} samples each, less {clock_ticks} ticks for reading the clock.");
        Self { clock_ticks }
    }

    pub fn row(&mut self, name: &'static str, samples: Samples) {
        println!(
            "\n{name:<36}{:>10}{:>10}{:>10}{:>10}",
            "min", "median", "p99", "max"
        );
        let summary = samples.summarise(self.clock_ticks);
        print_figures("Leveret", &summary);
        print_histogram(&summary);
    }

    /// The kernel's own way to do what the last row did.
    pub fn raw(&mut self, name: &'static str, samples: Samples) {
        let summary = samples.summarise(self.clock_ticks);
        let mut label = heapless::String::<28>::new();
        let _ = fmt::write(&mut label, format_args!("raw: {name}"));
        print_figures(&label, &summary);
    }
}

fn print_figures(label: &str, summary: &Summary) {
    let ticks = [summary.min, summary.median, summary.p99, summary.max];
    let [min, median, p99, max] = ticks;
    println!("  {label:<28} ticks{min:>10}{median:>10}{p99:>10}{max:>10}");
    let [min, median, p99, max] = ticks.map(Micros);
    println!("  {:<28}    us{min}{median}{p99}{max}", "");
}

fn print_histogram(summary: &Summary) {
    for (index, &count) in summary
        .bins
        .iter()
        .enumerate()
        .filter(|(_, count)| **count > 0)
    {
        let from = summary.min + index as u32 * summary.bin_width;
        let length = (count * BAR_WIDTH).div_ceil(COUNT);
        println!("    from {from:>8} ticks {:#<length$} {count}", "");
    }
}

/// Ticks, shown as microseconds in a column.
struct Micros(u32);

impl fmt::Display for Micros {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hundredths =
            (u64::from(self.0) * 100_000_000 + TICKS_PER_SECOND / 2) / TICKS_PER_SECOND;
        write!(f, "{:>7}.{:02}", hundredths / 100, hundredths % 100)
    }
}
