//! A block of memory that a service shares with the program.

use core::ops::Range;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU32, fence};
use core::{fmt, mem};

use super::memory::{Access, PAGE_BYTES, Region, free_range, whole_pages};
use super::seam::{call, pause_devices, pointer_to};
use super::{Handle, RawHandle, svc};
use crate::{Error, ErrorKind, Result};

/// Where libctru puts its mappings too, so each place is checked to be free.
const AREA: Range<u32> = 0x1000_0000..0x1400_0000;

/// A service's block of shared memory, mapped into the program until this is dropped.
///
/// The service may change the block at any time, so there is no reference to it. It is read and
/// written in words of 4 bytes, each in one step. An offset counts bytes from the block's start.
///
/// # Panics
///
/// Its methods panic if an offset lies outside the block or is not a multiple of 4, and if they
/// would write to a block that is [read-only](Self::read_only).
pub struct MappedBlock {
    block: Handle,
    address: u32,
    bytes: usize,
    /// Not a `bool`, in which `None` would not be zeros, and so put whole statics in the file.
    access: u32,
}

impl MappedBlock {
    /// Maps `block`, which has `bytes` bytes, for reading.
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](ErrorKind::InvalidInput) if the block is smaller than that, and the
    /// kernel's error if the handle is not a block's, or its owner does not allow this use.
    pub fn read_only(block: Handle, bytes: usize) -> Result<Self> {
        Self::new(block, bytes, Access::Read, Access::DontCare)
    }

    /// Maps `block`, which has `bytes` bytes, for reading and writing.
    ///
    /// # Errors
    ///
    /// As for [`read_only`](Self::read_only).
    pub fn read_write(block: Handle, bytes: usize) -> Result<Self> {
        Self::new(block, bytes, Access::ReadWrite, Access::DontCare)
    }

    /// For a block that a process made of its heap, whose own permission has to be named.
    #[cfg_attr(leveret_loom, allow(dead_code))]
    pub(crate) fn of_another_heap(block: Handle, bytes: usize) -> Result<Self> {
        Self::new(block, bytes, Access::ReadWrite, Access::ReadWrite)
    }

    fn new(block: Handle, bytes: usize, access: Access, owners: Access) -> Result<Self> {
        // With a free page on each side, the kernel cannot report two blocks as one region.
        let with_margins = whole_pages(bytes.saturating_add(2 * PAGE_BYTES))?;
        let find_place = || free_range(AREA, with_margins).map(|start| start + PAGE_BYTES as u32);
        let mut address = find_place()?;
        loop {
            let RawHandle(handle) = block.as_raw();
            let inputs = [handle, address, access as u32, owners as u32];
            // SAFETY: the kernel refuses an address that is in use.
            let Err(code) = svc::status(unsafe { call::<0x1F, _>(inputs) }) else {
                break;
            };
            // Another thread may have taken the place meanwhile.
            if mem::replace(&mut address, find_place()?) == address {
                return Err(Error::from_code(code, "cannot map the memory block"));
            }
        }
        let mapped = Self {
            block,
            address,
            bytes,
            access: access as u32,
        };
        if ((Region::around(address)?.end - address) as usize) < bytes {
            let message = "cannot map the memory block: it is smaller than the size that was given";
            return Err(Error::new(ErrorKind::InvalidInput, message));
        }
        Ok(mapped)
    }

    /// The bytes that were asked for.
    pub fn size(&self) -> usize {
        self.bytes
    }

    /// Reads a word. Later reads see what its writer had written before it.
    #[track_caller]
    pub fn load(&self, offset: usize) -> u32 {
        let _paused = pause_devices();
        // Only a relaxed load is allowed on memory that cannot be written.
        let word = self.word(offset).load(Relaxed);
        fence(Acquire);
        word
    }

    /// Writes a word, after all that this thread has written so far.
    #[track_caller]
    pub fn store(&self, offset: usize, word: u32) {
        let _paused = pause_devices();
        self.writable_word(offset).store(word, Release);
    }

    /// Writes a word, in no order: for a service that reads it only after a later request.
    #[cfg_attr(leveret_loom, allow(dead_code))]
    pub(crate) fn put(&self, offset: usize, word: u32) {
        let _paused = pause_devices();
        self.writable_word(offset).store(word, Relaxed);
    }

    /// Replaces a word by what `change` makes of it, in one step, and gives the old word. `change`
    /// is called again if the service wrote the word meanwhile.
    #[track_caller]
    pub fn update(&self, offset: usize, mut change: impl FnMut(u32) -> u32) -> u32 {
        let _paused = pause_devices();
        let word = self.writable_word(offset);
        let (Ok(old) | Err(old)) = word.fetch_update(AcqRel, Acquire, |old| Some(change(old)));
        old
    }

    #[track_caller]
    fn writable_word(&self, offset: usize) -> &AtomicU32 {
        let is_writable = self.access == Access::ReadWrite as u32;
        assert!(is_writable, "the memory block is mapped read-only");
        self.word(offset)
    }

    #[track_caller]
    fn word(&self, offset: usize) -> &AtomicU32 {
        assert!(
            offset.is_multiple_of(4) && offset / 4 < self.bytes / 4,
            "the offset is outside the memory block, or is not a multiple of 4"
        );
        // SAFETY: the word is aligned and mapped while `self` lives, and this process uses it only
        // through whole atomic words.
        unsafe { AtomicU32::from_ptr(pointer_to::<u32>(self.address).add(offset / 4)) }
    }
}

impl Drop for MappedBlock {
    fn drop(&mut self) {
        // SAFETY: this value owns the mapping.
        unsafe { call::<0x20, _>([self.block.as_raw().0, self.address]) };
    }
}

impl fmt::Debug for MappedBlock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MappedBlock")
            .field("size", &self.bytes)
            .finish_non_exhaustive()
    }
}
