//! The page in which the kernel describes the console.

use super::{Kernel, World};
use crate::machine::{Access, CONFIGURATION_PAGE, Machine, SHARED_PAGE};
use crate::switches::Switch;

/// 2.58-0, as major, minor and revision from the top byte down.
const SYSTEM_VERSION: u32 = 0x023A_0000;
/// That of a normal boot, and not of safe mode.
const CORE_VERSION: u32 = 2;

impl<M: Machine, W: World> Kernel<M, W> {
    pub(crate) fn is_new_3ds(&self) -> bool {
        !self.switches.is_on(Switch::Old3ds)
    }

    pub(super) fn map_configuration_page(&mut self) -> Result<(), String> {
        self.machine.add_pages(CONFIGURATION_PAGE, Access::Read)?;
        self.fill_configuration_page();
        self.machine.add_pages(SHARED_PAGE, Access::Read)?;
        let zeros = [0; SHARED_PAGE.size as usize];
        self.machine.write(SHARED_PAGE.address, &zeros);
        Ok(())
    }

    pub(crate) fn fill_configuration_page(&mut self) {
        let fields = [
            (0x00, SYSTEM_VERSION),
            (0x10, CORE_VERSION),
            (0x30, if self.is_new_3ds() { 6 } else { 0 }),
            (0x40, self.memory_limit() as u32),
            (0x60, SYSTEM_VERSION),
            (0x64, CORE_VERSION),
        ];
        let mut page = vec![0; CONFIGURATION_PAGE.size as usize];
        for (offset, word) in fields {
            page[offset..][..4].copy_from_slice(&word.to_le_bytes());
        }
        self.machine.write(CONFIGURATION_PAGE.address, &page);
    }
}
