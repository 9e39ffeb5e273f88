//! Keeping the figures, and printing each as it comes.

use heapless::Vec;
use leveret::horizon::Platform;
use leveret::{Result, println};

use super::probes::kernel::clock_megahertz;
use super::samples::{COUNT, Micros, Samples, Summary, start_of};
use super::sockets::Loopback;
use crate::machine;

const BAR_WIDTH: usize = 30;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Leveret,
    /// The kernel's own way to do what the row before did.
    Raw,
    KernelCall,
    SocketCall,
}

pub struct Row {
    pub kind: Kind,
    pub name: &'static str,
    pub summary: Summary,
}

pub struct Report {
    pub platform: Platform,
    pub console: &'static str,
    /// What reading the clock costs at least. Every sample holds one reading.
    pub clock_ticks: u32,
    pub rows: Vec<Row, 48>,
    pub loopback: Loopback,
    pub megahertz: Option<u64>,
    /// Each switch of the model, and whether it is on, off or unknown.
    pub switches: Vec<(&'static str, &'static str), 24>,
}

impl Report {
    pub fn begin() -> Self {
        let clock_ticks = Samples::of(|| ()).summarise(0).min;
        let (platform, console) = (Platform::current(), machine::name());
        println!("Leveret's latencies, measured on {platform}.");
        if platform == Platform::NativeModel {
            println!("Only kernel costs are modelled here: the code between them takes no time.");
        }
        if platform == Platform::Azahar {
            println!("Its cores take turns of milliseconds, which shows in the row for two cores.");
        }
        println!("The system says that it is this console: {console}.");
        let megahertz = clock_megahertz();
        megahertz.inspect(|speed| println!("Its processor runs at about {speed} MHz."));
        println!("{COUNT} samples each, less {clock_ticks} ticks for reading the clock.");
        Self {
            platform,
            console,
            clock_ticks,
            rows: Vec::new(),
            loopback: Loopback::NotTried,
            megahertz,
            switches: Vec::new(),
        }
    }

    pub fn row(&mut self, name: &'static str, samples: Samples) {
        print_heading(name);
        let summary = self.add(Kind::Leveret, name, samples);
        print_figures("", "Leveret", summary);
        for (bin, &count) in summary.bins.iter().enumerate() {
            let (from, length) = (start_of(bin), usize::from(count) * BAR_WIDTH);
            if count > 0 {
                let length = length.div_ceil(COUNT);
                println!("    from {from:>8} ticks {:#<length$} {count}", "");
            }
        }
    }

    pub fn raw(&mut self, name: &'static str, samples: Samples) {
        print_figures("raw: ", name, self.add(Kind::Raw, name, samples));
    }

    pub fn call(&mut self, kind: Kind, name: &'static str, samples: Samples) {
        if self.of_kind(kind).next().is_none() {
            print_heading(match kind {
                Kind::SocketCall => "socket calls, in us",
                _ => "kernel calls, in us",
            });
        }
        let [min, median, p99, max] = self.add(kind, name, samples).figures().map(Micros);
        println!("  {name:<28}{min:9}{median:9}{p99:9}{max:9}");
    }

    pub fn loopback(&mut self, outcome: Result<Loopback>) {
        match outcome {
            Ok(loopback) => self.loopback = loopback,
            Err(error) => println!("\nThe socket calls could not be measured: {error}"),
        }
        println!("\nDoes loopback wake a poll? {}", self.loopback);
    }

    pub fn switch(&mut self, name: &'static str, is_on: Result<bool>) {
        let answer = is_on.map_or("unknown", |is_on| if is_on { "on" } else { "off" });
        println!("  switch {name:<36}{answer}");
        self.switches.extend([(name, answer)]);
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(move |row| row.kind == kind)
    }

    fn add(&mut self, kind: Kind, name: &'static str, samples: Samples) -> &Summary {
        let summary = samples.summarise(self.clock_ticks);
        self.rows.extend([Row {
            kind,
            name,
            summary,
        }]);
        &self.rows[self.rows.len() - 1].summary
    }
}

fn print_heading(name: &str) {
    println!(
        "\n{name:<30}{:>9}{:>9}{:>9}{:>9}",
        "min", "median", "p99", "max"
    );
}

fn print_figures(prefix: &str, name: &str, summary: &Summary) {
    let [min, median, p99, max] = summary.figures();
    let width = 23 - prefix.len();
    println!("  {prefix}{name:<width$}ticks{min:>9}{median:>9}{p99:>9}{max:>9}");
    let [min, median, p99, max] = summary.figures().map(Micros);
    println!("{:>30}{min:9}{median:9}{p99:9}{max:9}", "us");
}
