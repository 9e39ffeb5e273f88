//! A service's accesses to its own memory block, whether or not the program has it mapped.

use super::blocks::Block;
use super::objects::{Object, ObjectId};
use super::{Kernel, World};
use crate::machine::Machine;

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
}
