//! Lists what a program takes of the console's memory. With no allocator, the ELF tells it all.

use std::cmp::Reverse;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use object::read::elf::ElfFile32;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SectionKind};

use crate::output;

/// Line tables hold no types, so a stack is known only by its size. None that is of use is smaller.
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

pub fn report(elf: &Path) -> Result<()> {
    let unreadable = || format!("cannot read {}", elf.display());
    let bytes = fs::read(elf).with_context(unreadable)?;
    let elf = ElfFile32::<LittleEndian>::parse(&*bytes).with_context(unreadable)?;

    let (mut statics, mut constants) = (0, 0);
    for section in elf.sections() {
        match section.kind() {
            kind if is_writable(kind) => statics += section.size(),
            SectionKind::Text | SectionKind::ReadOnlyData | SectionKind::ReadOnlyString => {
                constants += section.size()
            }
            _ => {}
        }
    }
    let mut rows = notable_statics(&elf);
    let listed: u64 = rows.iter().map(|row| row.bytes).sum();
    rows.push(Row::new("smaller statics", statics.saturating_sub(listed)));
    rows.push(Row::new("code and constants", constants));

    let total = statics + constants;
    output::status("RAM", format_args!("{total} bytes"));
    let width = total.to_string().len();
    for Row { name, bytes } in rows {
        output::status("", format_args!("{bytes:>width$} {name}"));
    }
    Ok(())
}

fn is_writable(kind: SectionKind) -> bool {
    matches!(kind, SectionKind::Data | SectionKind::UninitializedData)
}

/// Every pool and every large static, the largest first.
fn notable_statics(elf: &ElfFile32<LittleEndian>) -> Vec<Row> {
    let mut rows = Vec::new();
    for symbol in elf.symbols() {
        let section = symbol
            .section_index()
            .and_then(|index| elf.section_by_index(index).ok());
        if !section.is_some_and(|section| is_writable(section.kind())) {
            continue;
        }
        let path = rustc_demangle::demangle(symbol.name().unwrap_or_default());
        let path = format!("{path:#}");
        if let Some(pool) = pool_with_arena(&path) {
            rows.push(Row::new(
                format!("{} (pool)", as_written(pool)),
                symbol.size(),
            ));
        } else if symbol.size() >= SMALLEST_LISTED {
            rows.push(Row::new(as_written(&path), symbol.size()));
        }
    }
    rows.sort_by_key(|row| (Reverse(row.bytes), row.name.clone()));
    rows
}

/// `task_pool!` puts an arena at `<POOL as PoolLayout>::take_arena::__ARENA`.
fn pool_with_arena(path: &str) -> Option<&str> {
    let implementation = path
        .strip_prefix('<')?
        .strip_suffix("PoolLayout>::take_arena::__ARENA")?;
    Some(implementation.rsplit_once(" as ")?.0)
}

/// Leaves out the closures and hidden functions that macros and `async` put around a static.
fn as_written(path: &str) -> String {
    let is_hidden = |name: &str| name.starts_with("__leveret") || name.starts_with('{');
    let names: Vec<&str> = path.split("::").filter(|name| !is_hidden(name)).collect();
    names.join("::")
}
