//! Which console this is: `ptm:sysm`, `cfg:u` and `mcu::HWC`.

use super::faults::Fault;
use super::{Answer, Request, System, unknown_request};
use crate::kernel::ipc::Rights;
use crate::machine::Machine;
use crate::result::ResultCode;

const CHECK_NEW_3DS: u32 = 0x040A_0000;
const CONFIGURE_NEW_3DS_CPU: u32 = 0x0818_0040;
const GET_SYSTEM_MODEL: u32 = 0x0005_0000;
const GET_SETTING: u32 = 0x0001_0082;
const GET_REGION: u32 = 0x0002_0000;
const GET_BATTERY_PERCENT: u32 = 0x0005_0000;

const LANGUAGE: u32 = 0xA_0002;
const SOUND_OUTPUT: u32 = 0x7_0001;
const STEREO: u8 = 1;
const UNKNOWN: u8 = 0x63;

/// No source gives a code for either.
const SETTINGS_FAILED: ResultCode = ResultCode(0xD900_03FA);
const SPEED_REFUSED: ResultCode = ResultCode(0xD900_D7EA);

pub(super) struct Locale {
    pub language: u8,
    pub region: u8,
}

impl Default for Locale {
    /// English, in Europe.
    fn default() -> Self {
        Self {
            language: 1,
            region: 2,
        }
    }
}

/// A reply word of which only the low byte is the answer.
pub(super) fn low_byte(value: impl Into<u8>) -> u32 {
    0xA5A5_A500 | u32::from(value.into())
}

/// A reply word of which only the low 16 bits are the answer.
pub(super) fn low_half(value: u32) -> u32 {
    0xA5A5_0000 | value
}

impl<M: Machine> System<M> {
    pub(super) fn serve_power(&mut self, request: &Request) -> Result<Answer, String> {
        let message = request.message;
        let values = match (message.header(), &message.words[..]) {
            (CHECK_NEW_3DS, []) => vec![low_byte(self.is_new_3ds())],
            (CONFIGURE_NEW_3DS_CPU, _) if self.world.faults.has(Fault::SpeedIsRefused) => {
                return Ok(message.reply(SPEED_REFUSED, &[]).into());
            }
            (CONFIGURE_NEW_3DS_CPU, &[setting @ 0..=3]) => {
                self.world.cpu_setting = if self.is_new_3ds() { setting } else { 0 };
                Vec::new()
            }
            _ => return Err(unknown_request(message)),
        };
        Ok(message.reply(ResultCode::SUCCESS, &values).into())
    }

    pub(super) fn serve_settings(&mut self, request: &Request) -> Result<Answer, String> {
        let message = request.message;
        if self.world.faults.has(Fault::SettingsFail) {
            let reply = message.reply(SETTINGS_FAILED, &[]);
            return Ok(reply.returning_buffers_of(message).into());
        }
        let Locale { language, region } = self.world.locale;
        let [language, region, model] = match self.world.faults.has(Fault::SettingsAreUnknown) {
            true => [UNKNOWN; 3],
            false => [language, region, if self.is_new_3ds() { 2 } else { 0 }],
        };
        let values = match (message.header(), &message.words[..]) {
            (GET_SYSTEM_MODEL, []) => vec![low_byte(model)],
            (GET_REGION, []) => vec![low_byte(region)],
            (GET_SETTING, &[1, block @ (SOUND_OUTPUT | LANGUAGE)]) => {
                let setting = if block == LANGUAGE { language } else { STEREO };
                let buffer = message.mapped_buffer(Rights::Write, 1)?;
                self.write_bytes(buffer.address, &[setting])?;
                Vec::new()
            }
            _ => return Err(unknown_request(message)),
        };
        let reply = message.reply(ResultCode::SUCCESS, &values);
        Ok(reply.returning_buffers_of(message).into())
    }

    pub(super) fn serve_battery_gauge(&mut self, request: &Request) -> Result<Answer, String> {
        let message = request.message;
        if message.header() != GET_BATTERY_PERCENT {
            return Err(unknown_request(message));
        }
        let percent = low_byte(self.world.shared_page.conditions.battery_percent);
        Ok(message.reply(ResultCode::SUCCESS, &[percent]).into())
    }
}
