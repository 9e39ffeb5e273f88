//! The figures that later runs are held to. The counts are exact, so any change is the code's.

use std::fs;

use anyhow::{Context, Result, ensure};

use crate::results::{Figure, find};
use crate::rows::ROWS;

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/recorded.json");
const TOLERANCE: f64 = 0.03;

pub fn write(figures: &[Figure]) -> Result<()> {
    let lines: Result<Vec<_>, _> = figures.iter().map(serde_json::to_string).collect();
    let text = format!("[\n{}\n]\n", lines?.join(",\n"));
    fs::write(PATH, text).with_context(|| format!("cannot write {PATH}"))
}

pub fn check(figures: &[Figure]) -> Result<()> {
    let text = fs::read_to_string(PATH).with_context(|| format!("cannot read {PATH}"))?;
    let complaints = regressions(figures, &serde_json::from_str::<Vec<_>>(&text)?);
    ensure!(
        complaints.is_empty(),
        "{}\nhelp: if that is meant, run with `--record`, and update docs/reference/performance.md",
        complaints.join("\n")
    );
    Ok(())
}

fn regressions(figures: &[Figure], recorded: &[Figure]) -> Vec<String> {
    let complaint = |figure: &Figure| {
        let Some(earlier) = find(recorded, &figure.name) else {
            return Some(format!("`{}` is not recorded", figure.name));
        };
        let is_better_higher = ROWS
            .iter()
            .any(|row| row.name == figure.name && row.is_better_higher());
        let (now, then) = (figure.leveret, earlier.leveret);
        let loss = if is_better_higher {
            then - now
        } else {
            now - then
        };
        (loss > TOLERANCE * then).then(|| {
            format!(
                "`{}` went from {then} to {now} {}",
                figure.name, figure.unit
            )
        })
    };
    figures.iter().filter_map(complaint).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn figure(name: &str, leveret: f64) -> [Figure; 1] {
        [Figure {
            name: name.to_owned(),
            unit: "units".to_owned(),
            leveret,
            baseline: 1.0,
            baseline_is: String::new(),
        }]
    }

    #[test]
    fn only_a_loss_of_more_than_three_percent_fails() {
        let fails =
            |name, now, then| !regressions(&figure(name, now), &figure(name, then)).is_empty();
        assert!(!fails("yield", 50.0, 100.0));
        assert!(!fails("yield", 103.0, 100.0));
        assert!(fails("yield", 103.1, 100.0));
        assert!(fails("yield_barriers", 1.0, 0.0));
        assert!(fails("file_owned", 96.9, 100.0));
        assert!(!fails("file_owned", 200.0, 100.0));
    }

    #[test]
    fn a_row_that_is_not_recorded_fails() {
        assert_eq!(
            regressions(&figure("new", 1.0), &[]),
            ["`new` is not recorded"]
        );
    }
}
