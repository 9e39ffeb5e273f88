//! The kernel's checked accesses to the program's memory.

use super::{Kernel, World};
use crate::machine::{Access, Address, Buffer, Machine};
use crate::result::stop_run;

impl<M: Machine, W: World> Kernel<M, W> {
    pub(crate) fn require_access(&self, buffer: Buffer, access: Access) -> Result<(), String> {
        if buffer.size == 0 {
            return Ok(());
        }
        if !self.pages.forbids(buffer, access) && self.machine.allows(buffer, access) {
            return Ok(());
        }
        let verb = match access {
            Access::Read => "read",
            Access::Write => "write",
        };
        let Buffer { address, size } = buffer;
        stop_run!("the program may not {verb} the {size} bytes at {address}")
    }

    pub(crate) fn read_bytes(&self, buffer: Buffer) -> Result<Vec<u8>, String> {
        self.require_access(buffer, Access::Read)?;
        let mut bytes = vec![0; buffer.size as usize];
        if !bytes.is_empty() {
            self.machine.read(buffer.address, &mut bytes);
        }
        Ok(bytes)
    }

    pub(crate) fn write_bytes(&mut self, address: Address, bytes: &[u8]) -> Result<(), String> {
        let size = bytes.len() as u32;
        self.require_access(Buffer { address, size }, Access::Write)?;
        if !bytes.is_empty() {
            self.machine.write(address, bytes);
        }
        Ok(())
    }

    /// Lets other hardware see what the program has written to `range`.
    pub(crate) fn flush_cache(&mut self, range: Buffer) -> Result<(), String> {
        self.require_access(range, Access::Read)?;
        if range.size > 0 && self.pages.is_linear(range) {
            let bytes = self.read_bytes(range)?;
            self.pages.flush(range, &bytes);
        }
        Ok(())
    }

    pub(crate) fn read_words(&self, address: Address, count: u32) -> Result<Vec<u32>, String> {
        if count > 0 {
            require_alignment(address)?;
        }
        let size = count * 4;
        let bytes = self.read_bytes(Buffer { address, size })?;
        let (words, _) = bytes.as_chunks();
        Ok(words.iter().copied().map(u32::from_le_bytes).collect())
    }

    pub(crate) fn read_word(&self, address: Address) -> Result<u32, String> {
        Ok(self.read_words(address, 1)?[0])
    }

    pub(crate) fn read_atomic(&self, address: Address) -> Result<u32, String> {
        require_alignment(address)?;
        self.require_access(Buffer { address, size: 4 }, Access::Read)?;
        Ok(self.machine.read_atomic(address))
    }

    pub(crate) fn write_words(&mut self, address: Address, words: &[u32]) -> Result<(), String> {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        self.write_bytes(address, &bytes)
    }
}

fn require_alignment(word: Address) -> Result<(), String> {
    if !word.0.is_multiple_of(4) {
        stop_run!("the word at {word} is not aligned to 4 bytes");
    }
    Ok(())
}
