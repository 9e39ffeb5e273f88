//! A service's accesses to a memory block, whether or not the program has it mapped.

use std::ops::Range;

use super::blocks::Block;
use super::objects::{Object, ObjectId};
use super::{Kernel, World};
use crate::machine::{Access, Machine};
use crate::result::ResultCode;

const NOT_SHARED: &str = "a service's block is made of its own pages";

impl<M: Machine, W: World> Kernel<M, W> {
    pub(crate) fn is_mapped(&self, block: ObjectId) -> bool {
        let block = self.objects.get(block);
        matches!(block, Object::Block(Block::Shared(shared)) if shared.mapped_at.is_some())
    }

    pub(crate) fn read_shared<const WORDS: usize>(
        &self,
        block: ObjectId,
        offset: u32,
    ) -> [u32; WORDS] {
        let Object::Block(Block::Shared(shared)) = self.objects.get(block) else {
            unreachable!("{NOT_SHARED}");
        };
        let mut words = [[0; 4]; WORDS];
        let bytes = words.as_flattened_mut();
        match shared.mapped_at {
            Some(address) => self.machine.read(address.offset(offset), bytes),
            None => bytes.copy_from_slice(&shared.contents[offset as usize..][..4 * WORDS]),
        }
        words.map(u32::from_le_bytes)
    }

    pub(crate) fn write_shared(&mut self, block: ObjectId, offset: u32, words: &[u32]) {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        self.write_shared_bytes(block, offset, &bytes);
    }

    pub(crate) fn write_shared_bytes(&mut self, block: ObjectId, offset: u32, bytes: &[u8]) {
        let Object::Block(Block::Shared(shared)) = self.objects.get_mut(block) else {
            unreachable!("{NOT_SHARED}");
        };
        match shared.mapped_at {
            Some(address) => self.machine.write(address.offset(offset), bytes),
            None => shared.contents[offset as usize..][..bytes.len()].copy_from_slice(bytes),
        }
    }

    /// For any object and range, even a block that the program has lent.
    pub(crate) fn read_block(
        &self,
        block: ObjectId,
        offset: u32,
        size: u32,
    ) -> Result<Vec<u8>, ResultCode> {
        let (block, range) = self.check_block(block, offset, size, Access::Read)?;
        let address = match block {
            Block::Lent(loan) => loan.pages.address,
            Block::Shared(shared) => match shared.mapped_at {
                Some(address) => address,
                None => return Ok(shared.contents[range].to_vec()),
            },
        };
        // A driver translates a buffer by its start.
        let mut bytes = vec![0; range.end];
        self.machine.read(address, &mut bytes);
        Ok(bytes.split_off(range.start))
    }

    /// As [`Self::read_block`].
    pub(crate) fn write_block(
        &mut self,
        block: ObjectId,
        offset: u32,
        bytes: &[u8],
    ) -> Result<(), ResultCode> {
        let size = bytes.len() as u32;
        match self.check_block(block, offset, size, Access::Write)?.0 {
            // The offset may then be that of the next page.
            _ if bytes.is_empty() => {}
            Block::Shared(_) => self.write_shared_bytes(block, offset, bytes),
            &Block::Lent(loan) => {
                let mut from_start = self.read_block(block, 0, offset)?;
                from_start.extend(bytes);
                self.machine.write(loan.pages.address, &from_start);
            }
        }
        Ok(())
    }

    fn check_block(
        &self,
        block: ObjectId,
        offset: u32,
        size: u32,
        access: Access,
    ) -> Result<(&Block, Range<usize>), ResultCode> {
        let Object::Block(block) = self.objects.get(block) else {
            return Err(ResultCode::INVALID_HANDLE);
        };
        let (length, allowed) = match block {
            Block::Lent(loan) => (loan.pages.size, loan.others_access),
            Block::Shared(shared) => (shared.contents.len() as u32, shared.most_access),
        };
        if allowed != Some(access) && allowed != Some(Access::Write) {
            return Err(ResultCode::NOT_AUTHORISED);
        }
        let end = offset.checked_add(size).filter(|&end| end <= length);
        let end = end.ok_or(ResultCode::OUT_OF_RANGE)?;
        Ok((block, offset as usize..end as usize))
    }
}
