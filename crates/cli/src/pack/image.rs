//! The program as a loader sees it: three segments, back to back on page boundaries.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use object::elf::{PF_R, PF_W, PF_X};

use super::elf::{Executable, Home, Load};
use crate::advice;

pub const WORD: u32 = 4;
const PAGE: u32 = 0x1000;
/// A word to patch has 28 bits for its offset.
pub const SIZE_LIMIT: u32 = 1 << 28;

const USE_THE_SCRIPT: &str = "link with Leveret's linker/3dsx.ld";

/// In the order of the file and of memory.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum SegmentKind {
    Code,
    ReadOnly,
    Data,
}

impl SegmentKind {
    const ALL: [Self; 3] = [Self::Code, Self::ReadOnly, Self::Data];

    fn of(load: &Load) -> Result<Self> {
        match load.flags {
            flags if flags == PF_R | PF_X => Ok(Self::Code),
            PF_R => Ok(Self::ReadOnly),
            flags if flags == PF_R | PF_W => Ok(Self::Data),
            flags => bail!(
                "the segment at {:#x} has flags {flags:#x}, but a .3dsx holds only \
                 RX, R and RW segments; {USE_THE_SCRIPT}",
                load.address
            ),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Code => "code",
            Self::ReadOnly => "read-only",
            Self::Data => "data",
        }
    }
}

#[derive(Default)]
pub struct Segment {
    address: u32,
    /// Whole words, without BSS.
    pub bytes: Vec<u8>,
    /// Whole words, with BSS.
    pub memory_size: u32,
    /// The indices of the words that the loader sets to an address.
    pub absolute: BTreeSet<u32>,
    /// The indices of the words that the loader sets to a distance.
    pub relative: BTreeSet<u32>,
}

impl Segment {
    fn addresses(&self) -> Range<u64> {
        let start = u64::from(self.address);
        start..start + u64::from(self.memory_size)
    }

    /// The index and the value of the word at `address`, unless that is outside or in BSS.
    pub fn word_at(&self, address: u32) -> Option<(u32, u32)> {
        let offset = address.checked_sub(self.address)?;
        let word = self.bytes.get(offset as usize..)?.first_chunk()?;
        Some((offset / WORD, u32::from_le_bytes(*word)))
    }

    pub fn set_word(&mut self, index: u32, value: u32) {
        let (words, _) = self.bytes.as_chunks_mut();
        words[index as usize] = value.to_le_bytes();
    }
}

pub struct Image {
    /// The address that the linker gave the first byte of code.
    pub base: u32,
    /// One of each [`SegmentKind`]; one that the program lacks is empty.
    pub segments: [Segment; 3],
}

impl Image {
    pub fn load(executable: &Executable) -> Result<Self> {
        require_entry(executable)?;
        let image = Self::from_loads(&executable.loads)?;
        ensure!(
            executable.entry == image.base,
            "the entry point is at {:#x}, but a .3dsx starts in ARM state at its first byte, \
             {:#x}; put `_start` first in section `.leveret.entry`",
            executable.entry,
            image.base
        );
        for section in &executable.sections {
            if !section.is_loaded() || section.addresses.is_empty() {
                continue;
            }
            let name = &section.name;
            ensure!(
                image.kind_holding(&section.addresses).is_some(),
                "section `{name}` lies outside the loaded segments; {USE_THE_SCRIPT}"
            );
            ensure!(
                section.alignment <= PAGE,
                "section `{name}` must be aligned to {} bytes, but a loader aligns only to {PAGE}",
                section.alignment
            );
        }
        Ok(image)
    }

    fn from_loads(loads: &[Load]) -> Result<Self> {
        let mut image = Self {
            base: 0,
            segments: Default::default(),
        };
        let mut previous = None;
        let mut next_page = 0;
        for load in loads.iter().filter(|load| load.memory_size != 0) {
            let kind = SegmentKind::of(load)?;
            let (name, address) = (kind.name(), load.address);
            let in_order = previous.map_or(kind == SegmentKind::Code, |previous| previous < kind);
            ensure!(
                in_order,
                "the {name} segment at {address:#x} is out of order: a .3dsx holds one each of \
                 code, read-only data and data, in that order; {USE_THE_SCRIPT}"
            );
            if kind == SegmentKind::Code {
                image.base = address;
                next_page = address - address % PAGE;
            }
            ensure!(
                address == next_page,
                "the {name} segment starts at {address:#x}, but a loader would put it on the \
                 page at {next_page:#x}; {USE_THE_SCRIPT}"
            );

            let end = address.checked_add(load.memory_size);
            next_page = end
                .and_then(|end| end.checked_next_multiple_of(PAGE))
                .filter(|end| end - image.base < SIZE_LIMIT)
                .with_context(|| {
                    format!("the {name} segment takes the program past 256 MiB, a .3dsx's limit")
                })?;
            image.segments[kind as usize] = segment(kind, load)?;
            previous = Some(kind);
        }
        ensure!(previous.is_some(), "it has no code segment");
        Ok(image)
    }

    pub fn kind_holding(&self, addresses: &Range<u64>) -> Option<SegmentKind> {
        SegmentKind::ALL.into_iter().find(|&kind| {
            let segment = self.segments[kind as usize].addresses();
            segment.start <= addresses.start && addresses.end <= segment.end
        })
    }
}

fn segment(kind: SegmentKind, load: &Load) -> Result<Segment> {
    let name = kind.name();
    let memory_size = load.memory_size as usize;
    ensure!(
        load.bytes.len() <= memory_size,
        "the {name} segment is larger in the file than in memory"
    );
    ensure!(
        kind == SegmentKind::Data || load.bytes.len() == memory_size,
        "the {name} segment has BSS, which only the data segment may; {USE_THE_SCRIPT}"
    );
    let mut bytes = load.bytes.to_vec();
    bytes.resize(bytes.len().next_multiple_of(WORD as usize), 0);
    Ok(Segment {
        address: load.address,
        bytes,
        memory_size: load.memory_size.next_multiple_of(WORD),
        ..Segment::default()
    })
}

/// The linker only warns about a missing `_start`, and then discards all the code as unused.
fn require_entry(executable: &Executable) -> Result<()> {
    let mut symbols = executable.symbols.iter();
    let has_start =
        symbols.any(|symbol| symbol.name == "_start" && matches!(symbol.home, Home::Section(_)));
    ensure!(
        has_start || executable.entry != 0,
        "it has no entry point (`_start`)\nhelp: {}",
        advice::CALL_MAIN
    );
    Ok(())
}
