//! Memory blocks: pages that the program lends to a service, or that a service shares with it.

use super::allocation::{decode_permission, require_whole_pages};
use super::calls::{CallResult, Outcome};
use super::limits::Resource;
use super::objects::{Handle, Object};
use super::pages::{MAPPED_BLOCKS, Origin, Page, lies_within};
use super::{Kernel, World};
use crate::machine::{Access, Address, Buffer, Machine};
use crate::result::{ResultCode, stop_run};

const READ_AND_WRITE: u32 = 3;
const DONT_CARE: u32 = 0x1000_0000;

#[derive(Debug)]
pub(crate) enum Block {
    Lent(Loan),
    Shared(SharedPages),
}

/// The program's own pages.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Loan {
    pub pages: Buffer,
    pub is_heap: bool,
    pub own_access: Option<Access>,
    pub others_access: Option<Access>,
}

/// Pages that are in the program's memory only while it has them mapped.
#[derive(Debug)]
pub(crate) struct SharedPages {
    /// Stale while they are mapped.
    pub(super) contents: Vec<u8>,
    pub(super) most_access: Option<Access>,
    pub(super) mapped_at: Option<Address>,
    /// The permission for others that a mapping must name.
    others: u32,
    /// Where it lands, if it can be mapped only by asking for address 0.
    fixed_address: Option<Address>,
}

impl Block {
    pub fn shared(size: u32, most_access: Option<Access>) -> Self {
        Self::Shared(SharedPages {
            contents: vec![0; size as usize],
            most_access,
            mapped_at: None,
            others: DONT_CARE,
            fixed_address: None,
        })
    }

    /// Read-only pages of the system's linear memory.
    pub fn with_fixed_address(contents: Vec<u8>, address: Address) -> Self {
        Self::Shared(SharedPages {
            contents,
            most_access: Some(Access::Read),
            mapped_at: None,
            others: DONT_CARE,
            fixed_address: Some(address),
        })
    }

    /// Pages that another process lends from its heap. They are mapped with its permission named.
    pub fn of_another_heap(size: u32) -> Self {
        Self::Shared(SharedPages {
            contents: vec![0; size as usize],
            most_access: Some(Access::Write),
            mapped_at: None,
            others: READ_AND_WRITE,
            fixed_address: None,
        })
    }
}

impl<M: Machine, W: World> Kernel<M, W> {
    pub(super) fn create_block(&mut self, pages: Buffer, own: u32, others: u32) -> CallResult {
        require_whole_pages(pages)?;
        let (own_access, others_access) = (decode_permission(own)?, decode_permission(others)?);
        self.require_room(Resource::Blocks)?;
        if pages.address == Address::NULL {
            self.require_memory(pages.size)?;
            let block = Block::shared(pages.size, own_access);
            return self.create(Resource::Blocks, Object::Block(block));
        }
        // Native code's own variables are in no page table.
        let is_lendable = self.pages.are_free(pages) || self.pages.all(pages, Page::is_own_data);
        if !is_lendable || self.require_access(pages, Access::Write).is_err() {
            return Err(ResultCode::WRONG_MEMORY_STATE.into());
        }
        self.pages.update(pages, |page| {
            page.is_lent = true;
            page.access = own_access;
        });
        self.machine.protect_pages(pages, own_access);
        let loan = Loan {
            pages,
            is_heap: self.pages.all(pages, |page| page.origin == Origin::Heap),
            own_access,
            others_access,
        };
        self.create(Resource::Blocks, Object::Block(Block::Lent(loan)))
    }

    /// Gives the program its pages back, if `object` was the block that held them.
    pub(super) fn end_loan(&mut self, object: &Object) {
        let Object::Block(Block::Lent(loan)) = object else {
            return;
        };
        self.pages.update(loan.pages, |page| {
            page.is_lent = false;
            page.access = Some(Access::Write);
        });
        self.machine.protect_pages(loan.pages, Some(Access::Write));
        if loan.is_heap && loan.own_access.is_none() {
            self.scribble_on(loan.pages);
        }
    }

    pub(super) fn map_block(
        &mut self,
        handle: Handle,
        address: Address,
        own: u32,
        others: u32,
    ) -> CallResult {
        let shared = match self.objects.behind(handle)? {
            Object::Block(Block::Shared(shared)) if shared.mapped_at.is_none() => shared,
            Object::Block(Block::Shared(shared)) if shared.fixed_address.is_some() => {
                return Err(ResultCode::WRONG_MEMORY_STATE.into());
            }
            Object::Block(_) => stop_run!("the same pages at two addresses are not modelled"),
            _ => return Err(ResultCode::INVALID_HANDLE.into()),
        };
        let address = match shared.fixed_address {
            Some(fixed) if address == Address::NULL => fixed,
            Some(_) => stop_run!("the system's font must be mapped at address 0"),
            None => address,
        };
        let size = shared.contents.len() as u32;
        let pages = Buffer { address, size };
        require_whole_pages(pages)?;
        let access = match (decode_permission(own)?, shared.most_access) {
            (Some(access), Some(Access::Write)) if others == shared.others => access,
            (Some(Access::Read), Some(_)) if others == shared.others => Access::Read,
            _ => return Err(ResultCode::BAD_PERMISSION.into()),
        };
        if shared.fixed_address.is_none() && !lies_within(pages, &MAPPED_BLOCKS) {
            return Err(ResultCode::BAD_ADDRESS.into());
        }
        if !self.pages.are_free(pages) {
            return Err(ResultCode::WRONG_MEMORY_STATE.into());
        }
        self.machine.add_pages(pages, access)?;
        self.machine.write(address, &shared.contents);
        self.pages
            .set(pages, Page::new(Origin::MappedBlock, access));
        shared.mapped_at = Some(address);
        self.objects.retain(self.objects.named_by(handle)?);
        Ok(Outcome::success(&[]))
    }

    pub(super) fn unmap_block(&mut self, handle: Handle, address: Address) -> CallResult {
        let shared = match self.objects.behind(handle)? {
            Object::Block(Block::Shared(shared)) if shared.mapped_at == Some(address) => shared,
            Object::Block(_) => return Err(ResultCode::WRONG_MEMORY_STATE.into()),
            _ => return Err(ResultCode::INVALID_HANDLE.into()),
        };
        self.machine.read(address, &mut shared.contents);
        shared.mapped_at = None;
        let size = shared.contents.len() as u32;
        self.remove_pages(Buffer { address, size });
        self.objects.release(self.objects.named_by(handle)?);
        Ok(Outcome::success(&[]))
    }
}
