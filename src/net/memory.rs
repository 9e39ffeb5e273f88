//! The memory that the socket service works in.

use core::mem::{self, MaybeUninit};
use core::ptr::{self, NonNull};

use super::SOCKET_MEMORY;
use crate::horizon::Handle;
use crate::horizon::memory::{self, Access, PAGE_BYTES, Pages};
use crate::horizon::seam::address_of;
use crate::horizon::services::soc::{Initialised, Session};
use crate::{Error, ErrorKind, Rejected, Result};

/// Luma3DS gives this much, and nobody is known to give less.
pub(super) const LEAST_BYTES: usize = 0x6_0000;

pub(super) type Buffer = &'static mut [MaybeUninit<u8>];

/// A caller's buffer. It is kept as a pointer, since it cannot be touched while it is on loan.
pub(super) struct Gift(NonNull<[MaybeUninit<u8>]>);

// SAFETY: it stands for a `Buffer`.
unsafe impl Send for Gift {}

impl Gift {
    pub(super) fn new(buffer: Buffer) -> Result<Self, Rejected<Buffer>> {
        let gift = Self(NonNull::from(buffer));
        let pages = gift.whole_pages();
        let message = if pages.len() < LEAST_BYTES {
            "the socket service needs at least 384 KiB in whole pages"
        } else if !memory::is_heap(address_of(pages.cast::<u8>())) {
            "the socket service's memory must be heap: a static or linear memory will not do"
        } else {
            return Ok(gift);
        };
        let error = Error::new(ErrorKind::InvalidInput, message);
        Err(Rejected::new(error, gift.into_buffer()))
    }

    pub(super) fn into_buffer(mut self) -> Buffer {
        // SAFETY: it came from such a reference, and a `Loan` owns its gift while it is on loan.
        unsafe { self.0.as_mut() }
    }

    fn whole_pages(&self) -> *mut [u8] {
        let start = self.0.as_ptr().cast::<u8>();
        let skipped = start.addr().wrapping_neg() % PAGE_BYTES;
        let bytes = self.0.len().saturating_sub(skipped) / PAGE_BYTES * PAGE_BYTES;
        ptr::slice_from_raw_parts_mut(start.wrapping_add(skipped), bytes)
    }
}

enum Backing {
    Own(Pages),
    Given(Gift),
}

/// Memory that the service has been initialised with. Only [`end`](Self::end) gives it back.
pub(super) struct Loan {
    block: Handle,
    backing: mem::ManuallyDrop<Backing>,
}

impl Loan {
    /// Initialises the service with `gift`, or with new pages. `None` if other code has done so.
    pub(super) fn begin(session: &Session, gift: &mut Option<Gift>) -> Result<Option<Self>> {
        let backing = match gift.take() {
            Some(gift) => Backing::Given(gift),
            None => Backing::Own(Pages::heap(SOCKET_MEMORY).map_err(advise)?),
        };
        let pages = match &backing {
            Backing::Own(pages) => pages.as_ptr(),
            Backing::Given(gift) => gift.whole_pages(),
        };
        // SAFETY: the pages are ours alone. They are given up only once the block is closed, and
        // the service has either never taken it or has been finalised.
        let block = unsafe { memory::share(pages, Access::None, Access::ReadWrite) };
        let outcome = block.and_then(|block| {
            let is_ours = session.initialise(&block, pages.len())? == Initialised::ByThisCall;
            Ok(is_ours.then_some(block))
        });
        if let Ok(Some(block)) = outcome {
            let backing = mem::ManuallyDrop::new(backing);
            return Ok(Some(Self { block, backing }));
        }
        *gift = backing.into_gift();
        outcome.map(|_| None)
    }

    /// Finalises the service. If that fails, the service keeps the memory for good.
    pub(super) fn end(self, session: &Session) -> Option<Gift> {
        drop(self.block);
        session.finalise().ok()?;
        mem::ManuallyDrop::into_inner(self.backing).into_gift()
    }
}

impl Backing {
    fn into_gift(self) -> Option<Gift> {
        match self {
            Self::Own(_) => None,
            Self::Given(gift) => Some(gift),
        }
    }
}

fn advise(error: Error) -> Error {
    let message = "there is no free memory for the socket service: in a program that has taken it \
                   all, as libctru does, see `leveret::net::host`";
    Error::new(error.kind(), message)
}
