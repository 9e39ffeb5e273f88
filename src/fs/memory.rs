//! The memory that a worker may touch.
//!
//! It is always a `&'static mut [u8]` that has been moved into the request. So no leak and no
//! cancellation can leave a worker with memory that someone else uses.

use core::mem;

use heapless::Vec;
use static_cell::ConstStaticCell;

use crate::base::primitives::{const_fn, shared_static};
use crate::base::settings::{FILE_BUFFER_BYTES, FILE_BUFFERS, OPEN_FILES, SMALL_FILE_BUFFER_BYTES};
use crate::wait::lock::Lock;
use crate::worker::Urgency;

shared_static! {
    static LARGE: Pool<FILE_BUFFERS, FILE_BUFFER_BYTES> = Pool::new();
    static URGENT: Pool<1, FILE_BUFFER_BYTES> = Pool::new();
    static SMALL: Pool<OPEN_FILES, SMALL_FILE_BUFFER_BYTES> = Pool::new();
}

/// A buffer that goes back to its pool when it is dropped. That wakes nobody, so it may happen
/// under the queue's lock.
pub(super) struct Memory {
    pub(super) bytes: &'static mut [u8],
    pub(super) role: Role,
    pool: Option<&'static dyn TakeBack>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// The caller's own buffer.
    Owned,
    /// It stands in for a borrowed buffer, for one transfer.
    StandIn,
    /// A listing's or a buffered writer's. Its transfer cannot be repeated, so it is never cut.
    Kept,
}

impl Memory {
    pub(super) fn owned(bytes: &'static mut [u8]) -> Self {
        Self {
            bytes,
            role: Role::Owned,
            pool: None,
        }
    }

    /// Only for what was made by [`owned`](Self::owned).
    pub(super) fn into_owned(mut self) -> &'static mut [u8] {
        mem::take(&mut self.bytes)
    }

    /// A buffer to stand in for `wanted` borrowed bytes, or for a first part of them. Only for a
    /// file that has no operation.
    ///
    /// A read keeps its buffer until it is polled, which may be never. So nobody waits for a large
    /// buffer, and there is a small one for every file.
    pub(super) fn stand_in(wanted: usize, urgency: Urgency) -> Self {
        let large = match urgency {
            _ if wanted <= SMALL_FILE_BUFFER_BYTES => None,
            Urgency::High => URGENT.take().or_else(|| LARGE.take()),
            Urgency::Normal => LARGE.take(),
            Urgency::Low => LARGE.take_leaving(1),
        };
        let Some(mut memory) = large.or_else(|| SMALL.take()) else {
            unreachable!("a file has one buffer at most");
        };
        memory.role = Role::StandIn;
        memory
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if let Some(pool) = self.pool {
            pool.take_back(mem::take(&mut self.bytes));
        }
    }
}

trait TakeBack: Sync {
    fn take_back(&self, bytes: &'static mut [u8]);
}

/// Aligned, so that it is copied by words.
#[repr(align(8))]
struct Buffer<const BYTES: usize>([u8; BYTES]);

/// `COUNT` buffers of `BYTES` each.
pub(super) struct Pool<const COUNT: usize, const BYTES: usize> {
    /// Moved to `free` on first use, since a static that held the addresses would not be zeros.
    buffers: ConstStaticCell<[Buffer<BYTES>; COUNT]>,
    free: Lock<Vec<&'static mut [u8], COUNT>>,
}

impl<const COUNT: usize, const BYTES: usize> Pool<COUNT, BYTES> {
    const_fn! {
        pub(super) const fn new() -> Self {
            Self {
                buffers: ConstStaticCell::new([const { Buffer([0; BYTES]) }; COUNT]),
                free: Lock::new(Vec::new()),
            }
        }
    }

    pub(super) fn take(&'static self) -> Option<Memory> {
        self.take_leaving(0)
    }

    fn take_leaving(&'static self, for_others: usize) -> Option<Memory> {
        let mut free = self.free.lock();
        if free.is_empty()
            && let Some(buffers) = self.buffers.try_take()
        {
            free.extend(buffers.iter_mut().map(|buffer| &mut buffer.0[..]));
        }
        if free.len() <= for_others {
            return None;
        }
        Some(Memory {
            bytes: free.pop()?,
            role: Role::Kept,
            pool: Some(self),
        })
    }
}

impl<const COUNT: usize, const BYTES: usize> TakeBack for Pool<COUNT, BYTES> {
    fn take_back(&self, bytes: &'static mut [u8]) {
        // There is room: it came from here.
        let _ = self.free.lock().push(bytes);
    }
}
