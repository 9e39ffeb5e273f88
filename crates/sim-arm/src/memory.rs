//! The program's address space: what is mapped where, and with which permission.

use std::collections::BTreeMap;
use std::ops::Range;

pub use leveret_sim::driver::PAGE_SIZE;
use leveret_sim::driver::{Access, Address, Buffer};

/// Room for the blocks of 32 threads.
pub const THREAD_BLOCKS: Range<u32> = 0x1FF8_2000..0x1FF8_6000;
/// Where a server sees its clients' buffers.
const IPC_WINDOW: Range<u32> = 0x0400_0000..0x0800_0000;

/// Each but the first includes reading.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permission {
    Nothing,
    Read,
    Write,
    Execute,
}

impl From<Option<Access>> for Permission {
    fn from(access: Option<Access>) -> Self {
        match access {
            None => Self::Nothing,
            Some(Access::Read) => Self::Read,
            Some(Access::Write) => Self::Write,
        }
    }
}

/// Whole pages, and what they hold when they are mapped.
pub struct Area {
    pub address: Address,
    pub bytes: Vec<u8>,
    pub permission: Permission,
}

impl Area {
    pub fn pages(&self) -> Buffer {
        Buffer {
            address: self.address,
            size: self.bytes.len() as u32,
        }
    }
}

#[derive(Clone, Copy)]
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
    /// Replaces whatever was there.
    pub fn insert(&mut self, pages: Buffer, permission: Permission) {
        self.remove(pages);
        let end = pages.address.0 + pages.size;
        self.regions_by_start
            .insert(pages.address.0, Region { end, permission });
    }

    pub fn remove(&mut self, pages: Buffer) {
        let range = pages.address.0..pages.address.0 + pages.size;
        self.split_at(range.start);
        self.split_at(range.end);
        self.regions_by_start
            .retain(|start, _| !range.contains(start));
    }

    /// Makes `address` the start of a region, if it lies within one.
    fn split_at(&mut self, address: u32) {
        let below = self.regions_by_start.range_mut(..address).next_back();
        if let Some((_, region)) = below.filter(|(_, region)| address < region.end) {
            let upper = *region;
            region.end = address;
            self.regions_by_start.insert(address, upper);
        }
    }

    pub fn permission_at(&self, address: Address) -> Option<Permission> {
        Some(self.region_at(address.0)?.permission)
    }

    pub fn allows(&self, buffer: Buffer, access: Access) -> bool {
        let end = u64::from(buffer.address.0) + u64::from(buffer.size);
        let mut position = buffer.address.0;
        while u64::from(position) < end {
            match self.region_at(position) {
                Some(region) if region.permission == Permission::Nothing => return false,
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
