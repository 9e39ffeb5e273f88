//! Saving the figures, so that the model can follow them.

use core::fmt::{self, Write};

use heapless::String;
use leveret::time::TICKS_PER_SECOND;
use leveret::{Error, ErrorKind, Result, fs};

use super::report::{Kind, Report};
use super::samples::COUNT;

pub const FOLDER: &str = "sdmc:/leveret";
pub const PATH: &str = "sdmc:/leveret/latency.csv";

pub async fn save(report: &Report) -> Result<()> {
    let mut text = String::<6144>::new();
    let too_long = Error::new(ErrorKind::Full, "the figures do not fit in their buffer");
    write_table(&mut text, report).or(Err(too_long))?;
    fs::create_dir_all(FOLDER).await?;
    fs::write(PATH, text.as_bytes()).await
}

fn write_table(text: &mut impl Write, report: &Report) -> fmt::Result {
    writeln!(
        text,
        "kind,name,min_ticks,median_ticks,p99_ticks,max_ticks,note"
    )?;
    let megahertz: &dyn fmt::Display = match &report.megahertz {
        Some(speed) => speed,
        None => &"unknown",
    };
    let facts: [(&str, &dyn fmt::Display); _] = [
        ("platform", &report.platform),
        ("console", &report.console),
        ("clock MHz", megahertz),
        ("leveret", &env!("CARGO_PKG_VERSION")),
        ("samples", &COUNT),
        ("ticks per second", &TICKS_PER_SECOND),
        ("ticks taken off each sample", &report.clock_ticks),
        ("loopback wakes a poll", &report.loopback),
    ];
    for (name, value) in facts {
        writeln!(text, "fact,{name},,,,,\"{value}\"")?;
    }
    for (name, answer) in &report.switches {
        writeln!(text, "switch,\"{name}\",,,,,{answer}")?;
    }
    let mut measured = "";
    for row in &report.rows {
        let (kind, name, note) = match row.kind {
            Kind::Leveret => ("leveret", row.name, ""),
            Kind::Raw => ("raw", measured, row.name),
            Kind::KernelCall => ("kernel call", row.name, ""),
            Kind::SocketCall => ("socket call", row.name, ""),
        };
        measured = name;
        let [min, median, p99, max] = row.summary.figures();
        writeln!(text, "{kind},\"{name}\",{min},{median},{p99},{max},{note}")?;
    }
    Ok(())
}
