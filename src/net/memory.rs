//! The memory that the socket service works in.

use core::mem::{self, MaybeUninit};
use core::ptr::{self, NonNull};

use crate::base::settings::{LEAST_SOCKET_MEMORY, SOCKET_MEMORY};
use crate::horizon::Handle;
use crate::horizon::memory::{self, Access, PAGE_BYTES, Pages};
use crate::horizon::seam::address_of;
use crate::horizon::services::soc::{Initialised, Session};
use crate::{Error, ErrorKind, Rejected, Result};

pub(crate) type Buffer = &'static mut [MaybeUninit<u8>];

/// A caller's buffer. It is kept as a pointer, since it cannot be touched while it is on loan.
pub(crate) struct GivenMemory(NonNull<[MaybeUninit<u8>]>);

// SAFETY: it stands for a `Buffer`.
unsafe impl Send for GivenMemory {}

impl GivenMemory {
    pub(crate) fn new(buffer: Buffer) -> Result<Self, Rejected<Buffer>> {
        let given = Self(NonNull::from(buffer));
        let pages = given.whole_pages();
        let message = if pages.len() < LEAST_SOCKET_MEMORY {
            "the socket service needs at least 384 KiB in whole pages"
        } else if !memory::is_heap(address_of(pages.cast::<u8>())) {
            "the socket service's memory must be heap: a static or linear memory will not do"
        } else {
            return Ok(given);
        };
        let error = Error::new(ErrorKind::InvalidInput, message);
        Err(Rejected::new(error, given.into_buffer()))
    }

    pub(crate) fn into_buffer(mut self) -> Buffer {
        // SAFETY: it came from such a reference, and a `Loan` owns that memory while it is on loan.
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
    Given(GivenMemory),
}

/// Memory that the service has been initialised with. Only [`end`](Self::end) gives it back.
pub(super) struct Loan {
    block: Handle,
    backing: mem::ManuallyDrop<Backing>,
}

impl Loan {
    /// Initialises the service with `given`, or with new pages. `None` if other code has done so.
    pub(super) fn begin(
        session: &Session,
        given: &mut Option<GivenMemory>,
    ) -> Result<Option<Self>> {
        let backing = match given.take() {
            Some(given) => Backing::Given(given),
            None => Backing::Own(Pages::heap(SOCKET_MEMORY).map_err(advise)?),
        };
        let pages = match &backing {
            Backing::Own(pages) => pages.as_ptr(),
            Backing::Given(given) => given.whole_pages(),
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
        *given = backing.into_given();
        outcome.map(|_| None)
    }

    /// Finalises the service. If that fails, the service keeps the memory for good.
    pub(super) fn end(self, session: &Session) -> Option<GivenMemory> {
        drop(self.block);
        session.finalise().ok()?;
        mem::ManuallyDrop::into_inner(self.backing).into_given()
    }
}

impl Backing {
    fn into_given(self) -> Option<GivenMemory> {
        match self {
            Self::Own(_) => None,
            Self::Given(given) => Some(given),
        }
    }
}

fn advise(error: Error) -> Error {
    let message = "there is no free memory for the socket service: in a program that has taken it \
                   all, as libctru does, see `leveret::net::host`";
    Error::new(error.kind(), message)
}
