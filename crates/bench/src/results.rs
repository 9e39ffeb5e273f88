//! From what the programs print to the figures of each row.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::rows::{COUNTS, ROWS};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Leveret,
    Baseline,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Figure {
    pub name: String,
    pub unit: String,
    pub leveret: f64,
    pub baseline: f64,
    pub baseline_is: String,
}

#[derive(Default)]
pub struct Results(HashMap<(String, Side), f64>);

impl Results {
    pub fn add(&mut self, name: &str, side: Side, value: f64) {
        let rounded = (value * 10.0).round() / 10.0;
        self.0.insert((name.to_owned(), side), rounded);
    }

    /// Takes the lines `result NAME SIDE TOTAL COUNT`.
    pub fn add_printed(&mut self, output: &str) -> Result<()> {
        for line in output.lines().filter(|line| line.starts_with("result ")) {
            let words: Vec<_> = line.split(' ').collect();
            let (name, side, total, count) = match words[1..] {
                [name, "Leveret", total, count] => (name, Side::Leveret, total, count),
                [name, "Baseline", total, count] => (name, Side::Baseline, total, count),
                _ => bail!("cannot read `{line}`"),
            };
            let (total, count): (f64, f64) = (total.parse()?, count.parse()?);
            ensure!(count > 0.0, "`{name}` made no operation");
            self.add(name, side, total / count);
        }
        Ok(())
    }

    fn take(&mut self, name: &str, unit: &str, baseline_is: &str) -> Option<Figure> {
        Some(Figure {
            name: name.to_owned(),
            unit: unit.to_owned(),
            leveret: self.0.remove(&(name.to_owned(), Side::Leveret))?,
            baseline: self.0.remove(&(name.to_owned(), Side::Baseline))?,
            baseline_is: baseline_is.to_owned(),
        })
    }

    pub fn into_figures(mut self, has_tls: bool) -> Result<Vec<Figure>> {
        let mut figures = Vec::new();
        for row in ROWS.iter().filter(|row| has_tls || !row.needs_tls()) {
            if let Some(baseline) = row.fixed_baseline {
                self.add(row.name, Side::Baseline, baseline);
            }
            let figure = self.take(row.name, row.unit, row.baseline_is);
            figures.push(figure.with_context(|| format!("`{}` was not measured", row.name))?);
            for count in COUNTS {
                let (name, unit) = (format!("{}_{count}", row.name), count.replace('_', " "));
                // A fixed baseline has no counts to compare these with, and `take` drops them.
                figures.extend(self.take(&name, &unit, row.baseline_is));
            }
        }
        ensure!(self.0.is_empty(), "no row is for {:?}", self.0.keys());
        Ok(figures)
    }
}

pub fn find<'a>(figures: &'a [Figure], name: &str) -> Option<&'a Figure> {
    figures.iter().find(|figure| figure.name == name)
}
