//! Memory that a device can read.

use core::fmt;
use core::ops::{Deref, DerefMut, Range};

use super::memory::Pages;
use super::seam::call;
use super::{Describe, RawHandle, svc};
use crate::Result;

/// Bytes in linear memory, which is contiguous in physical memory too, as devices need.
///
/// The buffer starts on a page of 4 KiB, takes whole pages, and is freed when it is dropped. A
/// device does not see the processor's cache, so call [`flush`](Self::flush) after writing.
///
/// Its address reaches a device through a service's command. As the contract of
/// [`Client::connect`](crate::ipc::Client::connect) says, it is then up to the driver to keep the
/// buffer, and not to use it while the device writes to it.
///
/// ```
/// use leveret::horizon::LinearBuffer;
///
/// # leveret::test::run(|| -> leveret::Result<()> {
/// let mut samples = LinearBuffer::new(6400)?;
/// samples[..2].copy_from_slice(&1000_i16.to_le_bytes());
/// samples.flush()?;
/// leveret::println!("the device finds them at {:#x}", samples.physical_address());
/// # Ok(()) });
/// ```
pub struct LinearBuffer {
    pages: Pages,
    bytes: usize,
}

impl LinearBuffer {
    /// Allocates `bytes` bytes, all of them zero.
    ///
    /// # Errors
    ///
    /// If there is not that much memory left. In a program on libctru there is none.
    pub fn new(bytes: usize) -> Result<Self> {
        let mut buffer = Self::with_any_contents(bytes)?;
        buffer.fill(0);
        Ok(buffer)
    }

    /// The bytes are what the kernel left in the pages.
    pub(crate) fn with_any_contents(bytes: usize) -> Result<Self> {
        let pages = Pages::linear(bytes.max(1))?;
        Ok(Self { pages, bytes })
    }

    /// The address of the first byte, as the program and most services know it.
    pub fn address(&self) -> u32 {
        self.pages.address()
    }

    /// The address of the first byte, as a device knows it.
    pub fn physical_address(&self) -> u32 {
        const MAIN_MEMORY: u32 = 0x2000_0000;
        // The kernel maps it at one of two places, by the version that the program asks for.
        match self.address() {
            newer @ 0x3000_0000.. => newer - 0x3000_0000 + MAIN_MEMORY,
            older => older - 0x1400_0000 + MAIN_MEMORY,
        }
    }

    /// Writes the buffer out of the processor's cache, and drops it from there.
    ///
    /// Call it after writing what a device is to read, and before reading what a device has written.
    /// For the latter, also call it before the device starts.
    pub fn flush(&self) -> Result<()> {
        self.flush_part(0..self.bytes.max(1))
    }

    pub(crate) fn flush_part(&self, part: Range<usize>) -> Result<()> {
        let RawHandle(process) = RawHandle::CURRENT_PROCESS;
        let inputs = [
            process,
            self.address() + part.start as u32,
            part.len() as u32,
        ];
        // SAFETY: a flush changes no byte that the program sees.
        svc::status(unsafe { call::<0x54, _>(inputs) }).or_fail("cannot flush the cache")
    }
}

impl Deref for LinearBuffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the pages are this value's, and so many of their bytes are initialised.
        unsafe { core::slice::from_raw_parts(self.pages.as_ptr().cast(), self.bytes) }
    }
}

impl DerefMut for LinearBuffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as above.
        unsafe { core::slice::from_raw_parts_mut(self.pages.as_ptr().cast(), self.bytes) }
    }
}

impl fmt::Debug for LinearBuffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LinearBuffer")
            .field("len", &self.bytes)
            .finish_non_exhaustive()
    }
}
