//! The profile as text: a table of functions, and listings of their instructions.

use std::cmp::Reverse;
use std::io::{self, Write};

use leveret_sim::driver::Address;

use super::{Region, Tally};
use crate::meter::Meter;
use crate::symbols::{Function, Symbols};

const EVERY_FUNCTION: &str = "*";

#[derive(clap::Args)]
pub struct ProfileOptions {
    /// Print each function's instructions, barriers, SVCs and ticks to stderr at the end
    #[arg(long)]
    profile: bool,

    /// Also list the executed instructions of each function whose name holds TEXT; * for all
    #[arg(long, value_name = "TEXT", env = "LEVERET_LISTING")]
    listing: Option<String>,

    /// Report only on the region that the program gave this name
    #[arg(long, value_name = "NAME", env = "LEVERET_REGION")]
    region: Option<String>,
}

/// One instruction that was executed.
struct Line {
    address: Address,
    word: u32,
    tally: Tally,
}

struct Row {
    function: Function,
    lines: Vec<Line>,
    total: Tally,
}

impl Row {
    fn name(&self) -> &str {
        &self.function.name
    }

    /// How often its first instruction ran.
    fn entries(&self) -> u64 {
        let first = self.lines.first();
        let entry = first.filter(|line| Some(line.address) == self.function.start);
        entry.map_or(0, |line| line.tally.instructions)
    }
}

impl ProfileOptions {
    pub fn is_wanted(&self) -> bool {
        self.profile || self.listing.is_some() || self.region.is_some()
    }

    pub fn report(&self, meter: &Meter, symbols: &Symbols, out: &mut dyn Write) -> io::Result<()> {
        let Some(profile) = &meter.profile else {
            return Ok(());
        };
        if let Some(reason) = symbols.why_nameless() {
            writeln!(out, "leveret-sim: the profile has no names: {reason}")?;
        }
        let is_chosen = |region: &&Region| self.region.as_ref().is_none_or(|it| *it == region.name);
        let chosen: Vec<_> = profile.regions.iter().filter(is_chosen).collect();
        if chosen.is_empty() {
            let names: Vec<_> = profile.regions.iter().map(|region| &region.name).collect();
            writeln!(out, "leveret-sim: no such region; there are {names:?}")?;
        }
        for region in chosen {
            let rows = rows_of(region, meter, symbols);
            write_table(&region.name, &rows, out)?;
            if let Some(text) = &self.listing {
                write_listings(text, &rows, symbols, out)?;
            }
        }
        Ok(())
    }
}

/// The costliest function first.
fn rows_of(region: &Region, meter: &Meter, symbols: &Symbols) -> Vec<Row> {
    let mut rows: Vec<Row> = Vec::new();
    for ((address, word), &tally) in meter.words().zip(&region.tallies) {
        if tally.instructions == 0 {
            continue;
        }
        let function = symbols.function_at(address);
        let line = Line {
            address,
            word,
            tally,
        };
        match rows.iter_mut().rfind(|row| row.function == function) {
            Some(row) => {
                row.lines.push(line);
                row.total = [row.total, tally].into_iter().sum();
            }
            None => rows.push(Row {
                function,
                lines: vec![line],
                total: tally,
            }),
        }
    }
    rows.sort_by_key(|row| Reverse(row.total.ticks()));
    rows
}

fn write_table(region: &str, rows: &[Row], out: &mut dyn Write) -> io::Result<()> {
    match region {
        "" => writeln!(out, "\nprofile")?,
        name => writeln!(out, "\nprofile of {name:?}")?,
    }
    writeln!(
        out,
        "       ticks  share instructions barriers     SVCs    in kernel   entries  function"
    )?;
    let total: Tally = rows.iter().map(|row| row.total).sum();
    let mut write_row = |tally: Tally, entries: &str, name: &str| {
        let share = 100.0 * tally.ticks() as f64 / total.ticks().max(1) as f64;
        writeln!(
            out,
            "{:>12} {share:>5.1}% {:>12} {:>8} {:>8} {:>12} {entries:>9}  {name}",
            tally.ticks(),
            tally.instructions,
            tally.barriers,
            tally.calls,
            tally.kernel_ticks,
        )
    };
    for row in rows {
        write_row(row.total, &row.entries().to_string(), row.name())?;
    }
    write_row(total, "", "total")
}

fn write_listings(
    text: &str,
    rows: &[Row],
    symbols: &Symbols,
    out: &mut dyn Write,
) -> io::Result<()> {
    let is_chosen = |row: &&Row| text == EVERY_FUNCTION || row.name().contains(text);
    let mut chosen = rows.iter().filter(is_chosen).peekable();
    if chosen.peek().is_none() {
        writeln!(out, "\nno function that ran has {text:?} in its name")?;
    }
    chosen.try_for_each(|row| write_listing(row, symbols, out))
}

fn write_listing(row: &Row, symbols: &Symbols, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "\n{}", row.name())?;
    writeln!(out, "     count        ticks  address   instruction")?;
    let syntax = unarm::Options::default();
    let (mut expected, mut last_source) = (row.lines[0].address, None);
    for line in &row.lines {
        if line.address != expected {
            writeln!(out, "{:>28}", "...")?;
        }
        expected = line.address.offset(4);

        let source = symbols.source_of(line.address);
        let note = match &source {
            Some(place) if source != last_source => place.as_str(),
            _ => "",
        };
        let instruction = unarm::parse_arm(line.word, line.address.0, &syntax);
        let text = format!(
            "{:>10} {:>12}  {:08x}  {:<40} {note}",
            line.tally.instructions,
            line.tally.ticks(),
            line.address.0,
            instruction.display(&syntax).to_string(),
        );
        writeln!(out, "{}", text.trim_end())?;
        last_source = source;
    }
    Ok(())
}
