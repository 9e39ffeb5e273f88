//! The symbols of a built program.

use std::fs;

use object::read::elf::ElfFile32;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol};

use crate::project::output;

#[derive(Debug)]
pub struct Symbol {
    /// Demangled, and without hashes.
    pub name: String,
    pub section: String,
    pub size: u64,
}

pub fn of(program: &str) -> Vec<Symbol> {
    let bytes = fs::read(output(&format!("{program}.elf"))).unwrap();
    let elf = ElfFile32::<LittleEndian>::parse(&*bytes).unwrap();
    let mut symbols = Vec::new();
    for symbol in elf.symbols() {
        if let Some(index) = symbol.section_index() {
            symbols.push(Symbol {
                name: format!("{:#}", rustc_demangle::demangle(symbol.name().unwrap())),
                section: elf.section_by_index(index).unwrap().name().unwrap().into(),
                size: symbol.size(),
            });
        }
    }
    assert!(symbols.iter().any(|symbol| symbol.name == "_start"));
    symbols
}

pub fn named(program: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let names = of(program).into_iter().map(|symbol| symbol.name);
    names.filter(|name| is_wanted(name)).collect()
}
