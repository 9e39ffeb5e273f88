//! The benchmark: builds the programs, runs them on the ARM model, and prints or checks the rows.

mod programs;
mod record;
mod results;
mod rows;
mod table;

use std::path::{self, PathBuf};

use anyhow::Result;
use clap::Parser;

use crate::programs::{CALIBRATION_VARIABLE, Programs};

/// Measures Leveret beside Embassy and beside raw kernel calls, on the ARM model.
#[derive(Parser)]
struct Args {
    /// Print a list of rows as JSON, in place of the table
    #[arg(long)]
    json: bool,
    /// Fail if a row is more than 3% worse than in recorded.json
    #[arg(long, conflicts_with = "record")]
    check: bool,
    /// Write the rows to recorded.json
    #[arg(long)]
    record: bool,
    /// Leave out the rows for TLS, whose program takes minutes to build
    #[arg(long, conflicts_with = "record")]
    no_tls: bool,
    /// Use the costs and switches of the console that wrote this latency.csv
    #[arg(long, value_name = "FILE", env = CALIBRATION_VARIABLE)]
    #[arg(conflicts_with_all = ["check", "record"])]
    calibration: Option<PathBuf>,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let calibration = args
        .calibration
        .as_deref()
        .map(path::absolute)
        .transpose()?;
    let figures = Programs::build()?
        .measure(calibration.as_deref(), !args.no_tls)?
        .into_figures(!args.no_tls)?;
    if let Some(path) = calibration {
        eprintln!(
            "These figures are from the model, calibrated by {}",
            path.display()
        );
    }
    if args.json {
        println!("{}", serde_json::to_string_pretty(&figures)?);
    } else {
        print!("{}", table::render(&figures));
    }
    if args.record {
        record::write(&figures)?;
    }
    if args.check {
        record::check(&figures)?;
    }
    Ok(())
}
