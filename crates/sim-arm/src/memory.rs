//! The program's address space: what is mapped where, and with which permission.

use std::collections::BTreeMap;
use std::ops::Range;

use leveret_sim::driver::{Access, Address, Buffer};

pub const PAGE_SIZE: u32 = 0x1000;
/// Room for the blocks of 32 threads.
pub const THREAD_BLOCKS: Range<u32> = 0x1FF8_2000..0x1FF8_6000;
/// Where a server sees its clients' buffers.
const IPC_WINDOW: Range<u32> = 0x0400_0000..0x0800_0000;

/// Each includes reading.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permission {
    Read,
    Write,
    Execute,
}

/// Whole pages, and what they hold when they are mapped.
pub struct Area {
    pub address: Address,
    pub bytes: Vec<u8>,
    pub permission: Permission,
}

struct Region {
    end: u32,
    permission: Permission,
}

#[derive(Default)]
pub struct MemoryMap {
    regions_by_start: BTreeMap<u32, Region>,
    /// Moves on, so that a pointer kept from one request does not work during the next.
    next_in_ipc_window: u32,
}

impl MemoryMap {
    pub fn insert(&mut self, area: &Area) {
        let region = Region {
            end: area.address.0 + area.bytes.len() as u32,
            permission: area.permission,
        };
        self.regions_by_start.insert(area.address.0, region);
    }

    pub fn remove(&mut self, start: Address) {
        self.regions_by_start.remove(&start.0);
    }

    pub fn permission_at(&self, address: Address) -> Option<Permission> {
        Some(self.region_at(address.0)?.permission)
    }

    pub fn allows(&self, buffer: Buffer, access: Access) -> bool {
        let end = u64::from(buffer.address.0) + u64::from(buffer.size);
        let mut position = buffer.address.0;
        while u64::from(position) < end {
            match self.region_at(position) {
                Some(region) if access == Access::Read => position = region.end,
                Some(region) if region.permission == Permission::Write => position = region.end,
                _ => return false,
            }
        }
        true
    }

    /// Finds room for `size` bytes of whole pages, with an unmapped page on either side.
    pub fn place_ipc_pages(&mut self, size: u32) -> Option<Address> {
        let onward = self.next_in_ipc_window.max(IPC_WINDOW.start);
        let start = self
            .first_gap(onward, size)
            .or_else(|| self.first_gap(IPC_WINDOW.start, size))?;
        self.next_in_ipc_window = start + size;
        Some(Address(start))
    }

    fn first_gap(&self, from: u32, size: u32) -> Option<u32> {
        let needed = size + 2 * PAGE_SIZE;
        let mut gap = from;
        for (&start, region) in &self.regions_by_start {
            if region.end > gap && start < gap + needed {
                gap = region.end;
            }
        }
        (gap + needed <= IPC_WINDOW.end).then_some(gap + PAGE_SIZE)
    }

    fn region_at(&self, address: u32) -> Option<&Region> {
        let (_, region) = self.regions_by_start.range(..=address).next_back()?;
        (address < region.end).then_some(region)
    }
}

/// The whole pages that a buffer touches.
pub fn pages_around(buffer: Buffer) -> Buffer {
    let lead = buffer.address.0 % PAGE_SIZE;
    Buffer {
        address: Address(buffer.address.0 - lead),
        size: (lead + buffer.size).next_multiple_of(PAGE_SIZE),
    }
}
