//! 32-bit addresses for host pointers.
//!
//! Host memory is cut into chunks, and each gets the next free range of addresses when it is first
//! seen. Neighbouring chunks need not stay neighbours, so a buffer is translated by its start.
//! Memory that the kernel hands out is apart from this: see [`windows`].

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{process, ptr};

use super::role::as_model;
use super::windows;
use crate::kernel::pages::{HEAP, LINEAR};
use crate::stop::warn;

const CHUNK_BITS: u32 = 16;
const OFFSET_MASK: u32 = (1 << CHUNK_BITS) - 1;
/// Keeps small numbers, and the pseudo-handles, from passing for addresses.
const FIRST_RANGE: u32 = 0x0010;
const LAST_RANGE: u32 = 0xFFFE;
/// The ranges among which the windows lie.
const SKIPPED: Range<u32> = HEAP.start >> CHUNK_BITS..LINEAR.end >> CHUNK_BITS;

struct Table {
    range_of_chunk: BTreeMap<usize, u32>,
    /// In the order of their ranges.
    chunks: Vec<usize>,
}

fn table() -> MutexGuard<'static, Table> {
    static TABLE: Mutex<Table> = Mutex::new(Table {
        range_of_chunk: BTreeMap::new(),
        chunks: Vec::new(),
    });
    TABLE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Table {
    fn range_for(&mut self, chunk: usize) -> Option<u32> {
        if let Some(&range) = self.range_of_chunk.get(&chunk) {
            return Some(range);
        }
        let mut range = FIRST_RANGE + self.chunks.len() as u32;
        if range >= SKIPPED.start {
            range += SKIPPED.end - SKIPPED.start;
        }
        if range > LAST_RANGE {
            return None;
        }
        self.chunks.push(chunk);
        self.range_of_chunk.insert(chunk, range);
        Some(range)
    }
}

/// The Horizon address of a host pointer to data or code.
///
/// It keeps the low 16 bits, is the same each time, and is 0 only for null. A buffer is translated
/// by its start: add offsets to the pointer, not to the address.
///
/// It aborts the process if the pointers translated so far are spread over more memory than 32 bits
/// can name.
pub fn address_of(pointer: *const u8) -> u32 {
    as_model(|| find_or_assign(pointer))
}

fn find_or_assign(pointer: *const u8) -> u32 {
    if pointer.is_null() {
        return 0;
    }
    let host = pointer.expose_provenance();
    if let Some(address) = windows::address_of(host) {
        return address;
    }
    let Some(range) = table().range_for(host >> CHUNK_BITS) else {
        // Not a panic, which may unwind: a destructor needs its thread's address to take a lock
        // and leave a list.
        warn("the program has shown the kernel more than 3 GiB of host memory");
        process::abort()
    };
    range << CHUNK_BITS | host as u32 & OFFSET_MASK
}

/// The host pointer that [`address_of`] gave this address for, or the one behind an address of the
/// heap, of linear memory or of a mapped block.
///
/// 0 gives null. Any other address that it never gave yields a pointer that must not be followed.
pub fn pointer_to(address: u32) -> *mut u8 {
    as_model(|| translate(address)).unwrap_or(ptr::without_provenance_mut(address as usize))
}

pub(super) fn translate(address: u32) -> Option<*mut u8> {
    let index = match address >> CHUNK_BITS {
        range if SKIPPED.contains(&range) => return windows::pointer_to(address),
        range if range >= SKIPPED.end => range - (SKIPPED.end - SKIPPED.start) - FIRST_RANGE,
        range => range.checked_sub(FIRST_RANGE)?,
    };
    let chunk = *table().chunks.get(index as usize)?;
    let host = chunk << CHUNK_BITS | (address & OFFSET_MASK) as usize;
    Some(ptr::with_exposed_provenance_mut(host))
}

/// As [`translate`], but not for the lowest chunk, which holds only dangling pointers.
pub(super) fn translate_to_memory(address: u32) -> Option<*mut u8> {
    translate(address).filter(|pointer| pointer.addr() >> CHUNK_BITS != 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_pointer_round_trips_and_keeps_its_page_offset() {
        static IN_A_STATIC: u8 = 1;
        let on_the_stack = 2_u8;
        let on_the_heap = vec![3_u8; 1 << 20];
        let pointers = [
            &raw const IN_A_STATIC,
            &raw const on_the_stack,
            on_the_heap.as_ptr(),
            &raw const on_the_heap[999_999],
            address_of as *const u8,
            ptr::dangling(),
        ];
        for pointer in pointers {
            let address = address_of(pointer);
            assert_ne!(address, 0);
            assert_eq!(address, address_of(pointer));
            assert_eq!(address as usize & 0xFFF, pointer.addr() & 0xFFF);
            assert_eq!(pointer_to(address).cast_const(), pointer);
        }
        assert_eq!(address_of(ptr::null()), 0);
        assert!(pointer_to(0).is_null());
    }
}
