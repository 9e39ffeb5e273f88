//! Which console this is: `ptm:sysm`, `cfg:u` and the kernel's configuration page.

use super::{Answer, Request, unknown_request};
use crate::kernel::Kernel;
use crate::machine::{Access, CONFIGURATION_PAGE, Machine};
use crate::result::ResultCode;
use crate::switches::Switch;

const CHECK_NEW_3DS: u32 = 0x040A_0000;
const CONFIGURE_NEW_3DS_CPU: u32 = 0x0818_0040;
const GET_SYSTEM_MODEL: u32 = 0x0005_0000;

/// 2.58-0, as major, minor and revision from the top byte down.
const SYSTEM_VERSION: u32 = 0x023A_0000;
/// That of a normal boot, and not of safe mode.
const CORE_VERSION: u32 = 2;

/// A reply word of which only the low byte is the answer.
pub(super) fn low_byte(value: impl Into<u8>) -> u32 {
    0xA5A5_A500 | u32::from(value.into())
}

/// A reply word of which only the low 16 bits are the answer.
pub(super) fn low_half(value: u32) -> u32 {
    0xA5A5_0000 | value
}

impl<M: Machine> Kernel<M> {
    pub(super) fn is_new_3ds(&self) -> bool {
        !self.switches.is_on(Switch::Old3ds)
    }

    pub(super) fn serve_power(&mut self, request: &Request) -> Result<Answer, String> {
        let message = request.message;
        let values = match (message.header(), &message.words[..]) {
            (CHECK_NEW_3DS, []) => vec![low_byte(self.is_new_3ds())],
            (CONFIGURE_NEW_3DS_CPU, &[setting @ 0..=3]) => {
                self.services.cpu_setting = if self.is_new_3ds() { setting } else { 0 };
                Vec::new()
            }
            _ => return Err(unknown_request(message)),
        };
        Ok(message.reply(ResultCode::SUCCESS, &values).into())
    }

    pub(super) fn serve_settings(&self, request: &Request) -> Result<Answer, String> {
        let message = request.message;
        if message.header() != GET_SYSTEM_MODEL {
            return Err(unknown_request(message));
        }
        let model = low_byte(if self.is_new_3ds() { 2 } else { 0 });
        Ok(message.reply(ResultCode::SUCCESS, &[model]).into())
    }

    pub(crate) fn map_configuration_page(&mut self) -> Result<(), String> {
        self.machine.add_pages(CONFIGURATION_PAGE, Access::Read)?;
        self.fill_configuration_page();
        Ok(())
    }

    pub(super) fn fill_configuration_page(&mut self) {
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
