//! Host memory behind the addresses that the kernel hands out, such as the heap's.
//!
//! Each range is one allocation, so offsets work across it. The host commits only what is touched.

use std::ops::Range;
use std::ptr;
use std::sync::OnceLock;

use crate::kernel::pages::{HEAP, LINEAR, MAPPED_BLOCKS, SYSTEM_FONT};
use crate::machine::{CONFIGURATION_PAGE, DSP_MEMORY, SHARED_PAGE};

/// A pointer and its address agree in this many low bits.
const ALIGNMENT: usize = 1 << 16;

struct Window {
    addresses: Range<u32>,
    host_start: OnceLock<usize>,
}

static WINDOWS: [Window; 6] = [
    Window::new(HEAP),
    Window::new(MAPPED_BLOCKS),
    Window::new(SYSTEM_FONT),
    Window::new(DSP_MEMORY.address.0..DSP_MEMORY.address.0 + DSP_MEMORY.size),
    Window::new(CONFIGURATION_PAGE.address.0..SHARED_PAGE.address.0 + SHARED_PAGE.size),
    Window::new(LINEAR),
];

impl Window {
    const fn new(addresses: Range<u32>) -> Self {
        Self {
            addresses,
            host_start: OnceLock::new(),
        }
    }

    fn allocate(&self) -> usize {
        // Aligned by hand: an allocator that is asked for alignment zeroes, and so commits, it all.
        let memory = vec![0_u8; self.addresses.len() + ALIGNMENT].leak();
        let start = memory.as_mut_ptr().expose_provenance();
        start.next_multiple_of(ALIGNMENT)
    }
}

pub(super) fn pointer_to(address: u32) -> Option<*mut u8> {
    let mut windows = WINDOWS.iter();
    let window = windows.find(|window| window.addresses.contains(&address))?;
    let start = window.host_start.get_or_init(|| window.allocate());
    let offset = (address - window.addresses.start) as usize;
    Some(ptr::with_exposed_provenance_mut(start + offset))
}

pub(super) fn address_of(host: usize) -> Option<u32> {
    WINDOWS.iter().find_map(|window| {
        let offset = host.checked_sub(*window.host_start.get()?)?;
        (offset < window.addresses.len()).then(|| window.addresses.start + offset as u32)
    })
}
