//! The page table: what is mapped where, and what of it has left the data cache.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::machine::{Access, Address, Buffer, PAGE_SIZE};

/// Above this lie the first stack and the emptiness that guards it.
pub(crate) const HEAP: Range<u32> = 0x0800_0000..0x0E00_0000;
pub(crate) const MAPPED_BLOCKS: Range<u32> = 0x1000_0000..0x1400_0000;
pub(crate) const SYSTEM_FONT: Range<u32> = 0x1800_0000..0x1833_2000;
pub(crate) const LINEAR: Range<u32> = 0x3000_0000..0x3800_0000;
pub(super) const END_OF_USER_MEMORY: u32 = 0x4000_0000;

/// What other hardware finds in memory that was never flushed. It is not black in any format.
const NEVER_FLUSHED: u8 = 0xA5;

/// How a page came to be mapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Code,
    Constants,
    Data,
    Heap,
    Linear,
    MappedBlock,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Page {
    pub origin: Origin,
    pub access: Option<Access>,
    /// A memory block is made of it.
    pub is_lent: bool,
}

impl Page {
    pub fn new(origin: Origin, access: Access) -> Self {
        Self {
            origin,
            access: Some(access),
            is_lent: false,
        }
    }

    /// Whether the program may lend it, or change its permission.
    pub fn is_own_data(self) -> bool {
        !self.is_lent && matches!(self.origin, Origin::Data | Origin::Heap | Origin::Linear)
    }

    fn allows(self, wanted: Access) -> bool {
        self.access == Some(Access::Write) || self.access == Some(wanted)
    }
}

/// Both tables are keyed by the address of a page.
#[derive(Default)]
pub(crate) struct Pages {
    table: BTreeMap<u32, Page>,
    /// Linear memory as the screens see it.
    flushed: BTreeMap<u32, Vec<u8>>,
}

pub(crate) fn lies_within(buffer: Buffer, range: &Range<u32>) -> bool {
    range.contains(&buffer.address.0) && buffer.size <= range.end - buffer.address.0
}

/// The address of each page that `buffer` touches.
fn pages_of(buffer: Buffer) -> impl Iterator<Item = u32> {
    let start = buffer.address.0;
    (start - start % PAGE_SIZE..start.saturating_add(buffer.size)).step_by(PAGE_SIZE as usize)
}

/// Each page that `buffer` touches, with the part of that page and the part of the buffer.
fn pieces_of(buffer: Buffer) -> impl Iterator<Item = (u32, Range<usize>, Range<usize>)> {
    pages_of(buffer).map(move |page| {
        let start = buffer.address.0.max(page);
        let end = (buffer.address.0 + buffer.size).min(page + PAGE_SIZE);
        let from = |base: u32| (start - base) as usize..(end - base) as usize;
        (page, from(page), from(buffer.address.0))
    })
}

impl Pages {
    pub fn set(&mut self, pages: Buffer, page: Page) {
        self.table.extend(pages_of(pages).map(|at| (at, page)));
    }

    pub fn update(&mut self, pages: Buffer, change: impl Fn(&mut Page)) {
        let start = pages.address.0;
        for (_, page) in self.table.range_mut(start..start + pages.size) {
            change(page);
        }
    }

    pub fn remove(&mut self, pages: Buffer) {
        for page in pages_of(pages) {
            self.table.remove(&page);
            self.flushed.remove(&page);
        }
    }

    /// Whether every page of `buffer` is mapped and passes the test.
    pub fn all(&self, buffer: Buffer, test: impl Fn(Page) -> bool) -> bool {
        pages_of(buffer).all(|at| self.table.get(&at).is_some_and(|&page| test(page)))
    }

    pub fn are_free(&self, pages: Buffer) -> bool {
        pages_of(pages).all(|page| !self.table.contains_key(&page))
    }

    pub fn is_linear(&self, buffer: Buffer) -> bool {
        self.all(buffer, |page| page.origin == Origin::Linear)
    }

    /// Judges only the ranges that the kernel hands out. The rest is the machine's to know.
    pub fn forbids(&self, buffer: Buffer, access: Access) -> bool {
        let ranges = [HEAP, MAPPED_BLOCKS, SYSTEM_FONT, LINEAR];
        let is_handed_out = ranges.iter().any(|range| range.contains(&buffer.address.0));
        is_handed_out && !self.all(buffer, |page| page.allows(access))
    }

    /// What counts against the memory limit, in bytes.
    pub fn committed(&self) -> u64 {
        let pages = self.table.values();
        let own = pages.filter(|page| page.origin != Origin::MappedBlock);
        own.count() as u64 * u64::from(PAGE_SIZE)
    }

    pub fn first_linear_gap(&self, size: u32) -> Option<Address> {
        // Not the very start, so that a program cannot get by with assuming the address.
        let mut gap = LINEAR.start + 0x4_1000;
        for (&taken, _) in self.table.range(gap..LINEAR.end) {
            if taken - gap >= size {
                break;
            }
            gap = taken + PAGE_SIZE;
        }
        (LINEAR.end - gap >= size).then_some(Address(gap))
    }

    /// The longest run of pages around `address` that are all alike, or all free.
    pub fn run_around(&self, address: Address) -> (Range<u32>, Option<Page>) {
        let first = address.0 - address.0 % PAGE_SIZE;
        let Some(&page) = self.table.get(&first) else {
            let below = self.table.range(..first).next_back();
            let above = self.table.range(first..).next();
            let start = below.map_or(0, |(at, _)| at + PAGE_SIZE);
            return (start..above.map_or(END_OF_USER_MEMORY, |(at, _)| *at), None);
        };
        let is_alike = |at: u32| self.table.get(&at) == Some(&page);
        let mut run = first..first + PAGE_SIZE;
        while is_alike(run.start.wrapping_sub(PAGE_SIZE)) {
            run.start -= PAGE_SIZE;
        }
        while is_alike(run.end) {
            run.end += PAGE_SIZE;
        }
        (run, Some(page))
    }

    /// `bytes` are the present contents of `buffer`, which is linear memory.
    pub fn flush(&mut self, buffer: Buffer, bytes: &[u8]) {
        for (page, in_page, in_buffer) in pieces_of(buffer) {
            let fresh = || vec![NEVER_FLUSHED; PAGE_SIZE as usize];
            let flushed = self.flushed.entry(page).or_insert_with(fresh);
            flushed[in_page].copy_from_slice(&bytes[in_buffer]);
        }
    }

    /// What was last flushed to `buffer`, which is or was linear memory.
    pub fn read_flushed(&self, buffer: Buffer) -> Vec<u8> {
        let mut bytes = vec![NEVER_FLUSHED; buffer.size as usize];
        for (page, in_page, in_buffer) in pieces_of(buffer) {
            if let Some(flushed) = self.flushed.get(&page) {
                bytes[in_buffer].copy_from_slice(&flushed[in_page]);
            }
        }
        bytes
    }
}
