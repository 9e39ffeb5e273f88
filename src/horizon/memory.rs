//! Whole pages from the kernel, which a service may be given too.
//!
//! They are given out as raw pointers, since a service or the display may use them at any time.

use core::ops::Range;

use super::seam::{address_of, call, call_with_six_outputs, pointer_to};
use super::{Describe, Handle, ResultCode, stack_area, svc};
use crate::base::settings::STACK_GAP;
use crate::{Error, ErrorKind, Result};

pub(crate) const PAGE_BYTES: usize = 0x1000;

/// Where libctru puts its heap too, so each place is checked to be free.
const HEAP: Range<u32> = 0x0800_0000..0x0E00_0000;

#[derive(Clone, Copy)]
pub(crate) enum Access {
    None = 0,
    Read = 1,
    ReadWrite = 3,
    DontCare = 0x1000_0000,
}

#[derive(Clone, Copy)]
enum Operation {
    Free = 1,
    Allocate = 3,
    AllocateLinear = 0x1_0003,
}

/// Pages of the program's own, freed on drop.
pub(crate) struct Pages {
    address: u32,
    bytes: u32,
}

impl Pages {
    pub(crate) fn heap(bytes: usize) -> Result<Self> {
        let bytes = whole_pages(bytes)?;
        let end = if STACK_GAP != 0 {
            stack_area::AREA.start
        } else {
            HEAP.end
        };
        Self::at(free_range(HEAP.start..end, bytes)?, bytes).or_fail(NO_MEMORY)
    }

    pub(super) fn at(address: u32, bytes: u32) -> svc::Result<Self> {
        Self::allocate(Operation::Allocate, address, bytes)
    }

    /// # Safety
    ///
    /// The pages must be those of a value that was forgotten, and be the caller's to free.
    #[cfg(target_os = "horizon")]
    pub(crate) unsafe fn from_raw(first: *mut u8, bytes: usize) -> Self {
        let (address, bytes) = (address_of(first), bytes.next_multiple_of(PAGE_BYTES) as u32);
        Self { address, bytes }
    }

    /// Physically contiguous pages, as the display needs.
    pub(crate) fn linear(bytes: usize) -> Result<Self> {
        Self::allocate(Operation::AllocateLinear, 0, whole_pages(bytes)?).or_fail(NO_MEMORY)
    }

    fn allocate(operation: Operation, address: u32, bytes: u32) -> svc::Result<Self> {
        let inputs = [
            operation as u32,
            address,
            0,
            bytes,
            Access::ReadWrite as u32,
        ];
        // SAFETY: the kernel refuses an address that is in use.
        let address = svc::value(unsafe { call::<0x01, _>(inputs) })?;
        Ok(Self { address, bytes })
    }

    pub(super) fn address(&self) -> u32 {
        self.address
    }

    pub(crate) fn as_ptr(&self) -> *mut [u8] {
        core::ptr::slice_from_raw_parts_mut(pointer_to(self.address), self.bytes as usize)
    }

    /// One past the last byte.
    #[cfg(target_os = "horizon")]
    pub(crate) fn end(&self) -> *mut u8 {
        pointer_to(self.address + self.bytes)
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        let inputs = [
            Operation::Free as u32,
            self.address,
            0,
            self.bytes,
            Access::None as u32,
        ];
        // SAFETY: this value owns the pages.
        unsafe { call::<0x01, _>(inputs) };
    }
}

/// Makes a block of `pages` that a service can map.
///
/// # Safety
///
/// Until every handle to the block is closed, the pages must stay, and be used only as `own` allows.
pub(crate) unsafe fn share(pages: *mut [u8], own: Access, others: Access) -> Result<Handle> {
    let address = address_of(pages.cast::<u8>());
    let inputs = [others as u32, address, pages.len() as u32, own as u32];
    // SAFETY: the caller vouches for the pages.
    svc::created(unsafe { call::<0x1E, _>(inputs) }).or_fail("cannot share the memory")
}

/// How much more the program may allocate.
#[cfg_attr(leveret_loom, allow(dead_code))]
pub(crate) fn free_bytes() -> svc::Result<usize> {
    const MEMORY: u32 = 1;
    let (limit, used) = svc::resource_usage(svc::resource_limits()?.as_raw(), MEMORY)?;
    Ok((limit - used).max(0) as usize)
}

pub(crate) fn is_heap(address: u32) -> bool {
    HEAP.contains(&address)
}

const NO_MEMORY: &str = "cannot allocate memory";

const NO_ROOM: Error = Error::new(
    ErrorKind::LimitReached,
    "there is no room for that much memory",
);

pub(super) fn whole_pages(bytes: usize) -> Result<u32> {
    let bytes = bytes.checked_next_multiple_of(PAGE_BYTES).ok_or(NO_ROOM)?;
    bytes.try_into().or(Err(NO_ROOM))
}

/// The first place within `area` that has `bytes` unmapped.
pub(super) fn free_range(area: Range<u32>, bytes: u32) -> Result<u32> {
    let mut address = area.start;
    while address < area.end {
        let region = Region::around(address)?;
        let end = region.end.min(area.end);
        if region.is_free && end - address >= bytes {
            return Ok(address);
        }
        address = end;
    }
    Err(NO_ROOM)
}

/// A run of pages that are all in the same state.
pub(super) struct Region {
    pub(super) end: u32,
    pub(super) is_free: bool,
}

impl Region {
    pub(super) fn around(address: u32) -> Result<Self> {
        // SAFETY: the query touches no memory.
        let [result, base, size, _, state, _] =
            unsafe { call_with_six_outputs::<0x02>([0, 0, address, 0, 0, 0]) };
        ResultCode::from_bits(result)
            .check()
            .or_fail("cannot look for free memory")?;
        Ok(Self {
            end: base.saturating_add(size),
            is_free: state == 0,
        })
    }
}
