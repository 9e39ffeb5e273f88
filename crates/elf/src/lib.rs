//! Reads the ELF file that `cargo leveret` leaves beside a `.3dsx`.
//!
//! The tool and the ARM model both use it. Every address here is one in the file, wherever the
//! program was loaded.

mod backtrace;
mod branch;
mod names;
mod notes;
mod source;
mod unwind;

use std::cell::OnceCell;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use addr2line::Loader;
use memmap2::Mmap;
use object::read::elf::ElfFile32;
use object::{Architecture, LittleEndian, Object, ObjectSection, ObjectSymbol, SymbolKind};

pub use crate::backtrace::{Backtrace, BacktraceReader, Reading};
pub use crate::branch::Branch;
pub use crate::names::as_written;
pub use crate::notes::{Dispatcher, Note, Setting, StackRecord, Threads, notes, stack_records};
pub use crate::source::{Frame, Origin};
pub use crate::unwind::Registers;

/// A parsed file.
pub type Parsed<'a> = ElfFile32<'a, LittleEndian>;

/// A program's ELF file. Each table is read when it is first needed.
pub struct Elf {
    path: PathBuf,
    bytes: Mmap,
    entry: u32,
    /// The addresses of the code, and where it starts in the file.
    code: (Range<u32>, usize),
    symbols: OnceCell<Vec<Symbol>>,
    debug_info: OnceCell<Option<Loader>>,
    runtime_folder: OnceCell<Option<String>>,
    unwinding: OnceCell<unwind::Table>,
}

/// A function or a static.
pub struct Symbol {
    mangled: String,
    /// Its addresses.
    pub range: Range<u32>,
    /// Whether it is a function.
    pub is_function: bool,
}

impl Symbol {
    /// Its path, as Rust writes it.
    pub fn path(&self) -> String {
        addr2line::demangle_auto(self.mangled.as_str().into(), None).into_owned()
    }

    /// Its path without the closures and hidden functions that macros and `async` put around it.
    pub fn name(&self) -> String {
        as_written(&self.path())
    }
}

impl Elf {
    /// # Errors
    ///
    /// If the file cannot be read, or is not an ELF file for ARM.
    pub fn open(path: &Path) -> io::Result<Self> {
        // SAFETY: the tool replaces such a file by renaming, which leaves a mapping as it is.
        let bytes = unsafe { Mmap::map(&File::open(path)?) }?;
        let not_for_arm = || io::Error::other("not an ELF file for ARM");
        let file = Parsed::parse(&bytes).ok();
        let file = file.filter(|file| file.architecture() == Architecture::Arm);
        let file = file.ok_or_else(not_for_arm)?;
        let text = file.section_by_name(".text").ok_or_else(not_for_arm)?;
        let (offset, size) = text.file_range().ok_or_else(not_for_arm)?;
        let start = text.address() as u32;
        Ok(Self {
            path: path.to_owned(),
            entry: file.entry() as u32,
            code: (start..start.saturating_add(size as u32), offset as usize),
            bytes,
            symbols: OnceCell::new(),
            debug_info: OnceCell::new(),
            runtime_folder: OnceCell::new(),
            unwinding: OnceCell::new(),
        })
    }

    /// The file's sections and symbols.
    pub fn parsed(&self) -> Parsed<'_> {
        Parsed::parse(&self.bytes).expect("it was parsed when it was opened")
    }

    /// The first address of the program.
    pub fn entry(&self) -> u32 {
        self.entry
    }

    /// The number by which a backtrace names this program.
    pub fn build_id(&self) -> Option<u32> {
        let file = self.parsed();
        let address = file.symbol_by_name("__leveret_build_id")?.address();
        let bytes = loaded_bytes(&file, address as u32, 4)?;
        Some(u32::from_le_bytes(bytes.try_into().ok()?))
    }

    /// The word of code at `address`.
    pub fn instruction(&self, address: u32) -> Option<u32> {
        let (range, offset) = &self.code;
        let distance = range.contains(&address).then(|| address - range.start)?;
        let bytes = self.bytes.get(offset + distance as usize..)?;
        bytes.first_chunk().copied().map(u32::from_le_bytes)
    }

    /// The functions and statics, in the order of their addresses.
    pub fn symbols(&self) -> &[Symbol] {
        self.symbols.get_or_init(|| {
            let file = self.parsed();
            let mut symbols = Vec::new();
            for symbol in file.symbols().filter(|symbol| symbol.size() > 0) {
                let start = symbol.address() as u32;
                symbols.push(Symbol {
                    mangled: symbol.name().unwrap_or_default().to_owned(),
                    range: start..start.saturating_add(symbol.size() as u32),
                    is_function: symbol.kind() == SymbolKind::Text,
                });
            }
            symbols.sort_by_key(|symbol| symbol.range.start);
            symbols.dedup_by_key(|symbol| symbol.range.start);
            symbols
        })
    }

    /// The function or static that holds `address`.
    pub fn symbol_at(&self, address: u32) -> Option<&Symbol> {
        let symbol = self.symbol_before(address)?;
        symbol.range.contains(&address).then_some(symbol)
    }

    /// The last one that starts at or before `address`.
    pub fn symbol_before(&self, address: u32) -> Option<&Symbol> {
        let symbols = self.symbols();
        let after = symbols.partition_point(|symbol| symbol.range.start <= address);
        symbols[..after].last()
    }
}

fn loaded_bytes<'a>(file: &Parsed<'a>, address: u32, length: u32) -> Option<&'a [u8]> {
    let mut loaded = file.sections().filter(|section| section.address() != 0);
    loaded.find_map(|section| section.data_range(address.into(), length.into()).ok()?)
}
