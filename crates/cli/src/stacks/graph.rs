//! Each function's frame, and whom it calls.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use leveret_elf::{Branch, Elf};
use object::{Object, ObjectSection, ObjectSymbol};

/// A function, by its first address.
pub type FunctionId = u32;

pub struct Function {
    pub code: Range<u32>,
    pub frame: u32,
    pub calls: BTreeSet<Call>,
    pub calls_indirectly: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Call {
    pub callee: FunctionId,
    /// The bytes of the caller that stay on the stack: its frame, or none for a tail call.
    pub kept: u32,
}

pub struct Graph {
    pub functions: BTreeMap<FunctionId, Function>,
}

impl Graph {
    pub fn of(elf: &Elf) -> Self {
        let (frames, is_code) = (frame_sizes(elf), mapping_symbols(elf));
        let is_instruction = |address: &u32| {
            let latest = is_code.range(..=address).next_back();
            latest.is_none_or(|(_, &is_code)| is_code)
        };
        let mut functions = BTreeMap::new();
        for symbol in elf.symbols().iter().filter(|symbol| symbol.is_function) {
            let code = symbol.range.clone();
            let words = code.clone().step_by(4);
            let words = words.filter_map(|address| Some((address, elf.instruction(address)?)));
            let instructions: Vec<_> = words
                .filter(|(address, _)| is_instruction(address))
                .collect();

            let pushed = || {
                instructions
                    .iter()
                    .map(|&(_, word)| bytes_pushed(word))
                    .sum()
            };
            let frame = frames.get(&code.start).copied().unwrap_or_else(pushed);
            let mut function = Function {
                code,
                frame,
                calls: BTreeSet::new(),
                calls_indirectly: false,
            };
            for (address, word) in instructions {
                function.add(elf, Branch::decode(address, word));
            }
            functions.insert(function.code.start, function);
        }
        Self { functions }
    }
}

impl Function {
    fn add(&mut self, elf: &Elf, branch: Option<Branch>) {
        let Some(Branch { target, is_call }) = branch else {
            return;
        };
        let Some(target) = target else {
            self.calls_indirectly = true;
            return;
        };
        let callee = elf.symbol_at(target).filter(|symbol| symbol.is_function);
        if let Some(callee) = callee.filter(|_| is_call || !self.code.contains(&target)) {
            self.calls.insert(Call {
                callee: callee.range.start,
                kept: if is_call { self.frame } else { 0 },
            });
        }
    }
}

/// What `-Zemit-stack-sizes` leaves: an address, then a number in LEB128.
fn frame_sizes(elf: &Elf) -> BTreeMap<FunctionId, u32> {
    let file = elf.parsed();
    let sections = file
        .sections()
        .filter(|section| section.name() == Ok(".stack_sizes"));
    let mut sizes = BTreeMap::new();
    for mut rest in sections.filter_map(|section| section.data().ok()) {
        while let Some((&address, after)) = rest.split_first_chunk() {
            let mut after = object::Bytes(after);
            let size = after.read_uleb128().unwrap_or_default();
            sizes.insert(u32::from_le_bytes(address), size as u32);
            rest = after.0;
        }
    }
    sizes
}

/// Where instructions begin, and where the constants among them do.
fn mapping_symbols(elf: &Elf) -> BTreeMap<u32, bool> {
    let file = elf.parsed();
    let marks = file.symbols().filter_map(|symbol| {
        let is_code = match symbol.name().ok()?.get(..2)? {
            "$a" => true,
            "$d" => false,
            _ => return None,
        };
        Some((symbol.address() as u32, is_code))
    });
    marks
        .filter(|&(address, _)| elf.instruction(address).is_some())
        .collect()
}

/// For functions written in assembly, whose frames the compiler does not know.
fn bytes_pushed(word: u32) -> u32 {
    const PUSH: u32 = 0x092D_0000;
    const SUBTRACT_FROM_SP: u32 = 0x024D_D000;
    if word & 0x0FFF_0000 == PUSH {
        4 * (word & 0xFFFF).count_ones()
    } else if word & 0x0FFF_F000 == SUBTRACT_FROM_SP {
        (word & 0xFF).rotate_right(2 * (word >> 8 & 0xF))
    } else {
        0
    }
}
