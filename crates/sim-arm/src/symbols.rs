//! The program's ELF file, seen from the addresses of the run.

use std::path::Path;

use leveret_elf::{Backtrace, Elf, Frame, Note, Origin, Registers, notes};
use leveret_sim::driver::Address;

pub struct Symbols {
    /// Or the reason why there is none.
    elf: Result<Elf, String>,
    /// What to add to an address in the run to get the one in the file.
    slide: u32,
}

/// A symbol of the ELF file, or all the code that has none.
#[derive(PartialEq, Eq)]
pub struct Function {
    pub name: String,
    pub start: Option<Address>,
}

/// Reaching `place` is the event `id`, whose value is in `register`.
#[derive(Clone, Copy)]
pub struct ProbeSite {
    pub place: Address,
    pub id: u32,
    pub register: u32,
}

impl Symbols {
    pub fn new(path: Option<&Path>, base: Address) -> Self {
        let elf = match path {
            Some(path) => Elf::open(path).map_err(|error| format!("{}: {error}", path.display())),
            None => Err("no ELF file was found or given".to_owned()),
        };
        // A 3DSX starts with its entry point.
        let entry = elf.as_ref().map_or(base.0, Elf::entry);
        let slide = entry.wrapping_sub(base.0);
        Self { elf, slide }
    }

    fn in_file(&self, address: Address) -> u32 {
        address.offset(self.slide).0
    }

    pub fn in_run(&self, address: u32) -> Address {
        Address(address.wrapping_sub(self.slide))
    }

    pub fn why_nameless(&self) -> Option<&String> {
        self.elf.as_ref().err()
    }

    pub fn probe_sites(&self) -> Vec<ProbeSite> {
        let notes = self.elf.iter().flat_map(|elf| notes(&elf.parsed()));
        let sites = notes.filter_map(|note| match note {
            Note::Probe {
                place,
                id,
                register,
            } if place != 0 => Some(ProbeSite {
                place: self.in_run(place),
                id,
                register,
            }),
            _ => None,
        });
        sites.collect()
    }

    /// The file's address of each call that is under way. `word_at` reads the stack.
    pub fn callers(
        &self,
        [pc, lr, sp]: [Address; 3],
        word_at: impl Fn(Address) -> Option<u32>,
        most: usize,
    ) -> Vec<u32> {
        let Ok(elf) = &self.elf else {
            return Vec::new();
        };
        let (pc, lr, sp) = (self.in_file(pc), self.in_file(lr), sp.0);
        let word_at = |place| word_at(Address(place)).map(|word| self.in_file(Address(word)));
        let callers = elf.callers(Registers { pc, lr, sp }, word_at);
        [pc].into_iter().chain(callers).take(most).collect()
    }

    fn frames(&self, calls: &[u32]) -> Vec<Frame> {
        let frames_at = |elf: &Elf| calls.iter().flat_map(|&call| elf.frames(call)).collect();
        self.elf.as_ref().map(frames_at).unwrap_or_default()
    }

    /// Lines that say where `pc` is, and which of the program's own `calls` led there.
    pub fn describe(&self, pc: Address, lr: Address, calls: &[u32]) -> Vec<String> {
        if let Some(reason) = self.why_nameless() {
            return vec![format!("pc {pc}, lr {lr} (no names: {reason})")];
        }
        let line = |label, shown, place| match self.frames(&[self.in_file(place)]).first() {
            Some(frame) => format!("{label} {shown} in {frame}"),
            None => format!("{label} {shown}"),
        };
        let mut lines = vec![line("pc", pc, pc)];
        let frames = self.frames(calls);
        if frames.iter().any(|frame| frame.origin == Origin::Program) {
            lines.extend(Frame::list(&frames).into_iter().skip(1));
        } else {
            let lr = calls.get(1).map_or(lr, |&call| self.in_run(call).offset(4));
            let call = Address(lr.0.wrapping_sub(4));
            lines.extend(self.symbol_at(call).map(|_| line("lr", lr, call)));
        }
        lines
    }

    pub fn own_call_among(&self, calls: &[u32]) -> Option<Frame> {
        let mut frames = self.frames(calls).into_iter();
        frames.find(|frame| frame.origin == Origin::Program)
    }

    /// `None` unless the file is that of the program which printed it.
    pub fn decode(&self, backtrace: &Backtrace) -> Option<String> {
        let elf = self.elf.as_ref().ok()?;
        (elf.build_id() == Some(backtrace.build_id)).then(|| backtrace.describe(elf))
    }

    pub fn symbol_at(&self, address: Address) -> Option<&leveret_elf::Symbol> {
        self.elf.as_ref().ok()?.symbol_at(self.in_file(address))
    }

    pub fn function_at(&self, address: Address) -> Function {
        let elf = self.elf.as_ref().ok();
        let symbol = elf.and_then(|elf| elf.symbol_before(self.in_file(address)));
        Function {
            name: symbol.map_or("?".to_owned(), |symbol| symbol.path()),
            start: symbol.map(|symbol| self.in_run(symbol.range.start)),
        }
    }

    /// The innermost line outside Rust's own library, which is the one that can be changed.
    pub fn source_of(&self, address: Address) -> Option<String> {
        let frames = self.frames(&[self.in_file(address)]).into_iter();
        let mut outside = frames.filter(|frame| frame.origin != Origin::Language);
        let (file, line) = outside.find_map(|frame| frame.file.zip(frame.line))?;
        let in_package = file.rsplit_once("/src/").map_or(&*file, |(_, rest)| rest);
        Some(format!("{in_package}:{line}"))
    }
}
