//! Turns addresses into functions and lines, and tells the program's code from Leveret's.

use std::ops::Range;
use std::path::Path;
use std::{env, fmt, iter};

use addr2line::Loader;

use crate::{Elf, Symbol, as_written};

/// Parts of the paths of the crates whose code is found inside Leveret's functions.
const RUNTIME_CRATES: [&str; 4] = [
    "/heapless-",
    "/embassy-futures-",
    "/static_cell-",
    "/critical-section-",
];
const RUST_SOURCES: &str = "/rustlib/src/rust/library/";

/// Whose code a line is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// That of the program, or of a crate that it chose.
    Program,
    /// That of Leveret, or of a crate that Leveret is built on.
    Runtime,
    /// That of `core`, or of nobody that the file names.
    Language,
}

/// A call that is under way. It may have been inlined.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// The function's path.
    pub function: String,
    /// Its source file.
    pub file: Option<String>,
    /// The line that it has reached.
    pub line: Option<u32>,
    /// Whose code that is.
    pub origin: Origin,
}

impl fmt::Display for Frame {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.function)?;
        if let Some(file) = self.file.as_deref().map(Path::new) {
            let here = env::current_dir().unwrap_or_default();
            let short = file.strip_prefix(here).unwrap_or(file);
            write!(formatter, " at {}", short.display())?;
        }
        match self.line {
            Some(line) => write!(formatter, ":{line}"),
            None => Ok(()),
        }
    }
}

impl Elf {
    fn debug_info(&self) -> Option<&Loader> {
        let load = || Loader::new(&self.path).ok();
        self.debug_info.get_or_init(load).as_ref()
    }

    fn runtime_folder(&self) -> Option<&str> {
        let folder_of = |symbol: &Symbol| {
            let mut frames = self
                .debug_info()?
                .find_frames(symbol.range.start.into())
                .ok()?;
            let outermost = iter::from_fn(|| frames.next().ok()?).last()?;
            let file = outermost.location?.file?.replace('\\', "/");
            Some(format!("{}/src/", file.rsplit_once("/src/")?.0))
        };
        let is_leverets = |symbol: &&Symbol| symbol.path().starts_with("leveret::");
        let find = || {
            self.symbols()
                .iter()
                .filter(is_leverets)
                .find_map(folder_of)
        };
        self.runtime_folder.get_or_init(find).as_deref()
    }

    fn origin_of(&self, file: Option<&str>) -> Origin {
        let file = file.map(|file| file.replace('\\', "/"));
        let Some(file) = file.filter(|file| !file.contains(RUST_SOURCES)) else {
            return Origin::Language;
        };
        let folder = self.runtime_folder();
        let is_leveret = folder.is_some_and(|folder| file.starts_with(folder));
        if is_leveret || RUNTIME_CRATES.iter().any(|name| file.contains(name)) {
            return Origin::Runtime;
        }
        Origin::Program
    }

    /// The innermost first. Without debug information there is at most the symbol.
    pub fn frames(&self, address: u32) -> Vec<Frame> {
        if self.instruction(address).is_none() {
            return Vec::new();
        }
        let symbol = self.symbol_at(address).map(Symbol::name);
        let mut frames = Vec::new();
        let found = self
            .debug_info()
            .map(|info| info.find_frames(address.into()));
        if let Some(Ok(mut found)) = found {
            while let Ok(Some(frame)) = found.next() {
                let name = frame
                    .function
                    .as_ref()
                    .and_then(|name| name.demangle().ok());
                let name = name.as_deref().map(as_written).or(symbol.clone());
                let file = frame.location.as_ref().and_then(|location| location.file);
                frames.push(Frame {
                    function: name.unwrap_or_else(|| "?".to_owned()),
                    file: file.map(str::to_owned),
                    line: frame.location.as_ref().and_then(|location| location.line),
                    origin: self.origin_of(file),
                });
            }
        }
        if frames.is_empty() {
            frames.extend(symbol.map(|function| Frame {
                function,
                file: None,
                line: None,
                origin: Origin::Language,
            }));
        }
        frames
    }

    /// Whether any of this code comes straight from a line of the program's.
    pub fn has_own_code(&self, code: Range<u32>) -> bool {
        let (start, end) = (code.start.into(), code.end.into());
        let rows = self
            .debug_info()
            .and_then(|info| info.find_location_range(start, end).ok());
        let mut files = rows
            .into_iter()
            .flatten()
            .map(|(.., location)| location.file);
        files.any(|file| self.origin_of(file) == Origin::Program)
    }

    /// The outermost of the program's own functions in this code, which may have been inlined.
    pub fn own_function_in(&self, code: Range<u32>) -> Option<Frame> {
        let outermost = code.step_by(4).filter_map(|address| {
            let mut frames = self.frames(address).into_iter().rev().enumerate();
            frames.find(|(_, frame)| frame.origin == Origin::Program)
        });
        let (_, frame) = outermost.min_by_key(|(depth, frame)| (*depth, frame.line.is_none()))?;
        Some(frame)
    }
}
