//! The rows of a `latency.csv`.

use csv::{ReaderBuilder, StringRecord, Trim};

const COLUMNS: [&str; 4] = ["kind", "name", "median_ticks", "note"];

pub(super) struct Row {
    pub line: usize,
    pub kind: String,
    pub name: String,
    pub median: String,
    pub note: String,
}

pub(super) fn rows(bytes: &[u8]) -> Result<Vec<Row>, String> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    // The reader counts only line feeds.
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    // A spreadsheet separates with the character of its language, which Excel may name first.
    let separator = text.bytes().find(|byte| b",;\t".contains(byte));
    let mut reader = ReaderBuilder::new()
        .delimiter(separator.unwrap_or(b','))
        .has_headers(false)
        .flexible(true)
        .trim(Trim::All)
        .from_reader(text.as_bytes());

    let mut records = Vec::new();
    for record in reader.records() {
        let record = record.map_err(|error| error.to_string())?;
        // Its position is before any empty lines.
        let start = record
            .position()
            .map_or(0, |position| position.byte() as usize);
        let rest = text[start..].trim_start_matches('\n');
        let line = 1 + text[..text.len() - rest.len()].matches('\n').count();
        if record.iter().any(|cell| !cell.is_empty() && cell != "sep=") {
            records.push((line, record));
        }
    }
    let ((line, header), records) = records.split_first().ok_or("it is empty")?;
    let columns = columns_in(header).map_err(|reason| format!("line {line}: {reason}"))?;
    let rows = records.iter().map(|(line, record)| {
        let cell = |column| record.get(column).unwrap_or_default().to_owned();
        let [kind, name, median, note] = columns.map(cell);
        Row {
            line: *line,
            kind,
            name,
            median,
            note,
        }
    });
    Ok(rows.collect())
}

fn columns_in(header: &StringRecord) -> Result<[usize; 4], String> {
    let mut columns = [0; _];
    for (column, name) in columns.iter_mut().zip(COLUMNS) {
        let found = header
            .iter()
            .position(|cell| cell.eq_ignore_ascii_case(name));
        *column = found.ok_or_else(|| {
            format!("there is no column `{name}`, so this is not a latency.csv in the CSV format")
        })?;
    }
    Ok(columns)
}
