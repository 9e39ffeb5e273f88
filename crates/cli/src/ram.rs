//! Lists what a program takes of the console's memory. The ELF tells it all.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use leveret_elf::{Elf, Note, as_written, notes, stack_records};
use object::{Object, ObjectSection, SectionKind};

use crate::output;

const PAGE_BYTES: u32 = 4096;
const SMALLEST_LISTED: u64 = 1024;

struct Row {
    name: String,
    bytes: u64,
}

impl Row {
    fn new(name: impl Into<String>, bytes: u64) -> Self {
        Self {
            name: name.into(),
            bytes,
        }
    }
}

#[derive(Default)]
struct Stacks {
    count: u64,
    bytes: u64,
}

pub fn report(elf: &Elf) {
    let file = elf.parsed();
    let (mut statics, mut constants) = (0, 0);
    for section in file.sections() {
        match section.kind() {
            kind if is_writable(kind) => statics += section.size(),
            SectionKind::Text | SectionKind::ReadOnlyData | SectionKind::ReadOnlyString => {
                constants += section.size()
            }
            _ => {}
        }
    }
    let mut rows = notable_statics(elf);
    let listed: u64 = rows.iter().map(|row| row.bytes).sum();
    rows.extend(stacks(elf));
    let mut has_growing_heap = false;
    for note in notes(&file) {
        match note {
            Note::Heap { bytes: Some(bytes) } => rows.push(Row::new("heap", bytes.into())),
            Note::Heap { bytes: None } => has_growing_heap = true,
            _ => {}
        }
    }
    rows.sort_by_key(|row| (Reverse(row.bytes), row.name.clone()));
    rows.push(Row::new("smaller statics", statics.saturating_sub(listed)));
    rows.push(Row::new("code and constants", constants));

    let total: u64 = rows.iter().map(|row| row.bytes).sum();
    let heap = match has_growing_heap {
        true => ", and a heap that grows into the free memory",
        false => "",
    };
    output::status("RAM", format_args!("{total} bytes{heap}"));
    let width = total.to_string().len();
    for Row { name, bytes } in rows {
        output::status("", format_args!("{bytes:>width$} {name}"));
    }
}

fn is_writable(kind: SectionKind) -> bool {
    matches!(kind, SectionKind::Data | SectionKind::UninitializedData)
}

/// Every pool and large static.
fn notable_statics(elf: &Elf) -> Vec<Row> {
    let file = elf.parsed();
    let writable = file
        .sections()
        .filter(|section| is_writable(section.kind()));
    let first = writable.map(|section| section.address()).min();
    let mut rows = Vec::new();
    for symbol in elf.symbols() {
        if first.is_none_or(|first| u64::from(symbol.range.start) < first) {
            continue;
        }
        let bytes = symbol.range.len() as u64;
        if let Some(pool) = pool_with_arena(&symbol.path()) {
            rows.push(Row::new(format!("{} (pool)", as_written(pool)), bytes));
        } else if bytes >= SMALLEST_LISTED {
            rows.push(Row::new(symbol.name(), bytes));
        }
    }
    rows
}

/// Each takes whole pages, once its thread has started.
fn stacks(elf: &Elf) -> impl Iterator<Item = Row> {
    // A macro gives one name to several stacks, such as those of a set of workers.
    let mut by_name = BTreeMap::<String, Stacks>::new();
    for record in stack_records(&elf.parsed()) {
        let name = elf.symbol_at(record.address).map(|symbol| symbol.name());
        let named = by_name.entry(name.unwrap_or_default()).or_default();
        named.count += 1;
        named.bytes += u64::from(record.bytes).next_multiple_of(PAGE_BYTES.into());
    }
    by_name
        .into_iter()
        .map(|(name, Stacks { count, bytes })| match count {
            1 => Row::new(format!("{name} (stack)"), bytes),
            _ => Row::new(format!("{name} ({count} stacks)"), bytes),
        })
}

/// `task_pool!` puts an arena at `<POOL as PoolLayout>::take_arena::__ARENA`.
fn pool_with_arena(path: &str) -> Option<&str> {
    let implementation = path
        .strip_prefix('<')?
        .strip_suffix("PoolLayout>::take_arena::__ARENA")?;
    Some(implementation.rsplit_once(" as ")?.0)
}
