//! ControlMemory and QueryMemory.

use super::calls::{CallResult, Outcome};
use super::pages::{END_OF_USER_MEMORY, HEAP, Origin, Page, lies_within};
use super::{Kernel, World};
use crate::machine::{Access, Address, Buffer, Machine, PAGE_SIZE, SegmentKind};
use crate::result::{Refusal, ResultCode, stop_run};
use crate::switches::Switch;

const FREE: u32 = 1;
const ALLOCATE: u32 = 3;
const PROTECT: u32 = 6;
const ALLOCATE_LINEAR: u32 = 0x1_0003;

const MEBIBYTE: u64 = 1 << 20;

pub(super) fn decode_permission(word: u32) -> Result<Option<Access>, String> {
    match word {
        0 => Ok(None),
        1 => Ok(Some(Access::Read)),
        3 => Ok(Some(Access::Write)),
        _ => stop_run!("the permission must be 0, 1 or 3, not {word:#x}"),
    }
}

pub(super) fn require_whole_pages(pages: Buffer) -> Result<(), Refusal> {
    if !pages.address.0.is_multiple_of(PAGE_SIZE) {
        return Err(ResultCode::MISALIGNED_ADDRESS.into());
    }
    if !pages.size.is_multiple_of(PAGE_SIZE) {
        return Err(ResultCode::MISALIGNED_SIZE.into());
    }
    if pages.size == 0 {
        stop_run!("the size is 0, and no source says what that does");
    }
    Ok(())
}

/// The permission and the state, as QueryMemory gives them.
fn describe_page(page: Page) -> [u32; 2] {
    let permission = match page.access {
        _ if page.origin == Origin::Code => 5,
        Some(Access::Write) => 3,
        Some(Access::Read) => 1,
        None => 0,
    };
    let state = match page.origin {
        _ if page.is_lent => 11,
        Origin::Data | Origin::Heap => 5,
        Origin::MappedBlock => 6,
        Origin::Linear => 7,
        Origin::Code | Origin::Constants => 8,
    };
    [permission, state]
}

impl<M: Machine, W: World> Kernel<M, W> {
    pub(super) fn note_initial_memory(&mut self) {
        for (pages, kind) in self.machine.initial_memory() {
            let page = match kind {
                SegmentKind::Code => Page::new(Origin::Code, Access::Read),
                SegmentKind::Constants => Page::new(Origin::Constants, Access::Read),
                SegmentKind::Data => Page::new(Origin::Data, Access::Write),
            };
            self.pages.set(pages, page);
        }
    }

    pub(super) fn memory_limit(&self) -> u64 {
        if self.switches.is_on(Switch::Old3ds) {
            64 * MEBIBYTE
        } else {
            124 * MEBIBYTE
        }
    }

    pub(super) fn require_memory(&self, size: u32) -> Result<(), ResultCode> {
        if self.pages.committed() + u64::from(size) > self.memory_limit() {
            return Err(ResultCode::OUT_OF_MEMORY);
        }
        Ok(())
    }

    pub(super) fn control_memory(
        &mut self,
        operation: u32,
        pages: Buffer,
        second_address: u32,
        permission: u32,
    ) -> CallResult {
        if ![FREE, ALLOCATE, PROTECT, ALLOCATE_LINEAR].contains(&operation) {
            stop_run!("operation {operation:#x} is not modelled");
        }
        if second_address != 0 {
            stop_run!("the second address must be 0, not {second_address:#x}");
        }
        require_whole_pages(pages)?;
        match operation {
            FREE => self.free(pages)?,
            PROTECT => self.protect(pages, decode_permission(permission)?)?,
            _ if decode_permission(permission)? != Some(Access::Write) => {
                stop_run!("new memory must have permission 3, not {permission}")
            }
            ALLOCATE => return self.allocate_heap(pages),
            _ => return self.allocate_linear(pages),
        }
        Ok(Outcome::success(&[]))
    }

    fn allocate_heap(&mut self, pages: Buffer) -> CallResult {
        if !HEAP.contains(&pages.address.0) {
            return Err(ResultCode::BAD_ADDRESS.into());
        }
        self.require_memory(pages.size)?;
        if !lies_within(pages, &HEAP) {
            return Err(ResultCode::BAD_ADDRESS.into());
        }
        if !self.pages.are_free(pages) {
            return Err(ResultCode::WRONG_MEMORY_STATE.into());
        }
        self.allocate(pages, Origin::Heap)
    }

    fn allocate_linear(&mut self, Buffer { address, size }: Buffer) -> CallResult {
        if address != Address::NULL {
            stop_run!("the kernel places linear memory, so the address must be 0, not {address}");
        }
        self.require_memory(size)?;
        let address = self.pages.first_linear_gap(size);
        let address = address.ok_or(ResultCode::OUT_OF_MEMORY)?;
        self.allocate(Buffer { address, size }, Origin::Linear)
    }

    fn allocate(&mut self, pages: Buffer, origin: Origin) -> CallResult {
        self.machine.add_pages(pages, Access::Write)?;
        self.pages.set(pages, Page::new(origin, Access::Write));
        self.scribble_on(pages);
        Ok(Outcome::success(&[pages.address.0]))
    }

    fn free(&mut self, pages: Buffer) -> Result<(), ResultCode> {
        let is_allocated = |page: Page| page.is_own_data() && page.origin != Origin::Data;
        if !self.pages.all(pages, is_allocated) {
            return Err(ResultCode::WRONG_MEMORY_STATE);
        }
        self.remove_pages(pages);
        Ok(())
    }

    fn protect(&mut self, pages: Buffer, access: Option<Access>) -> Result<(), ResultCode> {
        if !self.pages.all(pages, Page::is_own_data) {
            return Err(ResultCode::WRONG_MEMORY_STATE);
        }
        self.pages.update(pages, |page| page.access = access);
        self.machine.protect_pages(pages, access);
        Ok(())
    }

    pub(super) fn remove_pages(&mut self, pages: Buffer) {
        // The host cannot fault on a later use, but it can make one go wrong.
        self.scribble_on(pages);
        self.pages.remove(pages);
        self.machine.remove_pages(pages);
    }

    pub(super) fn scribble_on(&mut self, pages: Buffer) {
        let mut garbage = [0; PAGE_SIZE as usize];
        self.garbage.fill(&mut garbage);
        for offset in (0..pages.size).step_by(garbage.len()) {
            self.machine.write(pages.address.offset(offset), &garbage);
        }
    }

    pub(super) fn query_memory(&self, address: Address) -> CallResult {
        if address.0 >= END_OF_USER_MEMORY {
            return Err(ResultCode::BAD_ADDRESS.into());
        }
        let (run, page) = self.pages.run_around(address);
        let [permission, state] = page.map_or([0, 0], describe_page);
        let (size, flags) = (run.end - run.start, 0);
        Ok(Outcome::success(&[
            run.start, size, permission, state, flags,
        ]))
    }
}
