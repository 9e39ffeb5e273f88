//! Turns addresses into function names and source lines.

use std::cell::OnceCell;
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use addr2line::{Loader, Location};
use leveret_sim::driver::Address;
use object::{Architecture, Object};

/// The program's ELF file, which is opened only when a report needs it.
pub struct Symbols {
    path: Option<PathBuf>,
    base: Address,
    debug_info: OnceCell<Result<DebugInfo, String>>,
}

/// A symbol of the ELF file, or all the code that has none.
#[derive(PartialEq, Eq)]
pub struct Function {
    pub name: String,
    pub start: Option<Address>,
}

struct DebugInfo {
    loader: Loader,
    /// What to add to an address in the run to get the one in the file.
    slide: u32,
}

impl Symbols {
    pub fn new(path: Option<PathBuf>, base: Address) -> Self {
        Self {
            path,
            base,
            debug_info: OnceCell::new(),
        }
    }

    /// Lines that say where `pc` is, and where the call that set `lr` was made.
    pub fn describe(&self, pc: Address, lr: Address) -> Vec<String> {
        let info = match self.debug_info() {
            Ok(info) => info,
            Err(reason) => return vec![format!("pc {pc}, lr {lr} (no names: {reason})")],
        };
        let call = Address(lr.0.wrapping_sub(4));
        let mut lines = Vec::new();
        for (label, shown, probe) in [("pc", pc, pc), ("lr", lr, call)] {
            let mut frames = info.frames(probe).into_iter();
            lines.push(match frames.next() {
                Some(innermost) => format!("{label} {shown} in {innermost}"),
                None => format!("{label} {shown}"),
            });
            lines.extend(frames.map(|frame| format!("   inlined into {frame}")));
        }
        lines
    }

    pub fn why_nameless(&self) -> Option<&String> {
        self.debug_info().err()
    }

    pub fn function_at(&self, address: Address) -> Function {
        let known = self.debug_info().ok().and_then(|info| {
            let symbol = info.loader.find_symbol_info(info.in_file(address))?;
            Some(Function {
                name: addr2line::demangle_auto(symbol.name().into(), None).into_owned(),
                start: Some(Address((symbol.address() as u32).wrapping_sub(info.slide))),
            })
        });
        known.unwrap_or_else(|| Function {
            name: "?".to_owned(),
            start: None,
        })
    }

    /// The innermost line outside Rust's own library, which is the one that can be changed.
    pub fn source_of(&self, address: Address) -> Option<String> {
        let info = self.debug_info().ok()?;
        let mut frames = info.loader.find_frames(info.in_file(address)).ok()?;
        while let Ok(Some(frame)) = frames.next() {
            let Some(Location {
                file: Some(file),
                line: Some(line),
                ..
            }) = frame.location
            else {
                continue;
            };
            if !file.contains("/library/") {
                let in_package = file.rsplit_once("/src/").map_or(file, |(_, rest)| rest);
                return Some(format!("{in_package}:{line}"));
            }
        }
        None
    }

    fn debug_info(&self) -> Result<&DebugInfo, &String> {
        self.debug_info.get_or_init(|| self.open()).as_ref()
    }

    fn open(&self) -> Result<DebugInfo, String> {
        let path = self.path.as_ref().ok_or("no ELF file was found or given")?;
        DebugInfo::open(path, self.base).map_err(|error| format!("{}: {error}", path.display()))
    }
}

impl DebugInfo {
    fn open(path: &Path, base: Address) -> Result<Self, Box<dyn Error>> {
        let bytes = fs::read(path)?;
        let elf = object::File::parse(&*bytes)?;
        if elf.architecture() != Architecture::Arm {
            return Err("not an ELF file for ARM".into());
        }
        Ok(Self {
            loader: Loader::new(path)?,
            // A 3DSX starts with its entry point.
            slide: (elf.entry() as u32).wrapping_sub(base.0),
        })
    }

    fn in_file(&self, address: Address) -> u64 {
        address.offset(self.slide).0.into()
    }

    /// The innermost first. Without debug information there is at most the symbol.
    fn frames(&self, address: Address) -> Vec<String> {
        let probe = self.in_file(address);
        let text = self.loader.get_section_range(b".text");
        if text.is_some_and(|text| !(text.begin..text.end).contains(&probe)) {
            return Vec::new();
        }
        let symbol = self.loader.find_symbol(probe);
        let symbol = symbol.map(|name| addr2line::demangle_auto(name.into(), None));

        let mut described = Vec::new();
        if let Ok(mut frames) = self.loader.find_frames(probe) {
            while let Ok(Some(frame)) = frames.next() {
                let function = frame
                    .function
                    .as_ref()
                    .and_then(|name| name.demangle().ok());
                let name = function.as_deref().or(symbol.as_deref()).unwrap_or("?");
                described.push(with_location(name, frame.location));
            }
        }
        if described.is_empty() {
            described.extend(symbol.map(String::from));
        }
        described
    }
}

fn with_location(name: &str, location: Option<Location>) -> String {
    match location.map(|location| (location.file, location.line)) {
        Some((Some(file), Some(line))) => format!("{name} at {file}:{line}"),
        Some((Some(file), None)) => format!("{name} at {file}"),
        _ => name.to_owned(),
    }
}
