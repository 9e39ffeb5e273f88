//! Lists what a program takes of the console's memory. With no allocator, the ELF tells it all.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use object::read::elf::ElfFile32;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SectionKind};

use crate::output;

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

/// Every pool, stack and large static, the largest first.
fn notable_statics(elf: &ElfFile32<LittleEndian>) -> Vec<Row> {
    let stack_sizes = stack_sizes(elf);
    let mut rows = Vec::new();
    // A macro gives one name to several stacks, such as those of a set of workers.
    let mut stacks = BTreeMap::<String, Stacks>::new();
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
        } else if let Some(count) = stacks_in(symbol.size(), &stack_sizes) {
            let named = stacks.entry(as_written(&path)).or_default();
            named.count += count;
            named.bytes += symbol.size();
        } else if symbol.size() >= SMALLEST_LISTED {
            rows.push(Row::new(as_written(&path), symbol.size()));
        }
    }
    for (name, Stacks { count, bytes }) in stacks {
        rows.push(match count {
            1 => Row::new(format!("{name} (stack)"), bytes),
            _ => Row::new(format!("{name} ({count} stacks)"), bytes),
        });
    }
    rows.sort_by_key(|row| (Reverse(row.bytes), row.name.clone()));
    rows
}

/// Line tables hold no types, so the runtime notes the size of each type of stack that it uses.
fn stack_sizes(elf: &ElfFile32<LittleEndian>) -> Vec<u64> {
    let notes = elf.section_by_name(".leveret.stack_sizes");
    let notes = notes.and_then(|section| section.data().ok());
    let (words, _) = notes.unwrap_or_default().as_chunks();
    let sizes = words.iter().map(|&word| u32::from_le_bytes(word));
    sizes.map(u64::from).collect()
}

/// The number of stacks in a static of `bytes`, if it is a stack or an array of them.
fn stacks_in(bytes: u64, stack_sizes: &[u64]) -> Option<u64> {
    let fitting = stack_sizes
        .iter()
        .filter(|&&size| bytes > 0 && bytes.is_multiple_of(size));
    fitting.max().map(|size| bytes / size)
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
