//! The figures as a Markdown table.

use crate::results::{Figure, find};
use crate::rows::{COUNTS, ROWS, Row, THREAD_SAFE_EMBASSY, Target};

const HEADINGS: [&str; 9] = [
    "Row",
    "Leveret",
    "Baseline",
    "Is",
    "Ratio",
    "Target",
    "Instructions",
    "Barriers",
    "Kernel calls",
];

pub fn render(figures: &[Figure]) -> String {
    let rows = ROWS.iter().filter_map(|row| cells(row, figures));
    let mut lines: Vec<Vec<String>> = [HEADINGS.map(String::from).into()]
        .into_iter()
        .chain(rows)
        .collect();
    let width = |column: usize| lines.iter().map(|line| line[column].len()).max();
    let widths: Vec<_> = (0..HEADINGS.len()).filter_map(width).collect();
    lines.insert(1, widths.iter().map(|&width| "-".repeat(width)).collect());

    let mut text = String::new();
    for line in lines {
        for (cell, width) in line.iter().zip(&widths) {
            text += &format!("| {cell:width$} ");
        }
        text += "|\n";
    }
    text
}

fn rounded(value: f64) -> String {
    let decimals = usize::from(value < 10.0);
    format!("{value:.decimals$}")
}

fn cells(row: &Row, figures: &[Figure]) -> Option<Vec<String>> {
    let figure = find(figures, row.name)?;
    // A budget may be 0.
    let ratio = match figure.leveret {
        0.0 => 0.0,
        leveret => leveret / figure.baseline,
    };
    let counts = COUNTS.map(|count| find(figures, &format!("{}_{count}", row.name)));
    let [_, barriers, _] = counts;
    let has_too_many_barriers = row.baseline_is == THREAD_SAFE_EMBASSY
        && barriers.is_some_and(|barriers| barriers.leveret > barriers.baseline / 2.0);
    let target = match row.target {
        Target::AtMost(most) if ratio > most => format!("{most}, missed"),
        Target::AtLeast(least) if ratio < least => format!("{least}, missed"),
        Target::AtMost(most) if has_too_many_barriers => format!("{most}, barriers missed"),
        Target::AtMost(bound) | Target::AtLeast(bound) => format!("{bound}, met"),
        Target::None => String::new(),
    };

    let mut cells = vec![
        format!("`{}`", row.name),
        format!("{} {}", rounded(figure.leveret), row.unit),
        rounded(figure.baseline),
        row.baseline_is.to_owned(),
        format!("{ratio:.3}"),
        target,
    ];
    let both = |count: &Figure| format!("{} / {}", count.leveret, count.baseline);
    cells.extend(counts.map(|count| count.map(both).unwrap_or_default()));
    Some(cells)
}
