//! The control port's commands for the card and the RomFS.

use super::power::Power;
use super::timing::Mode;
use crate::kernel::ipc::Rights;
use crate::kernel::ipc::message::Message;
use crate::machine::Machine;
use crate::result::stop_run;
use crate::services::{System, unknown_request};
use crate::time::join_words;

const SET_CARD_DELAYS: u32 = 0x0101_0040;
const SET_CARD_SPACE: u32 = 0x0102_0080;
const PULL_CARD: u32 = 0x0103_0080;
const INSERT_CARD: u32 = 0x0104_0000;
const OPEN_FILES: u32 = 0x0105_0000;
const SET_ROMFS: u32 = 0x0106_0042;
const CUT_POWER: u32 = 0x0107_0000;
const CUT_POWER_AFTER: u32 = 0x0108_0040;
const RESTORE_POWER: u32 = 0x0109_0000;
const IS_POWER_CUT: u32 = 0x010A_0000;
const FAIL_CARD_AFTER: u32 = 0x010B_0040;

impl<M: Machine> System<M> {
    /// Gives the reply from word 2 on.
    pub(in crate::services) fn control_card(
        &mut self,
        request: &Message,
    ) -> Result<Vec<u32>, String> {
        let fs = &mut self.world.fs;
        match (request.header(), &request.words[..]) {
            (SET_CARD_DELAYS, &[mode]) => {
                fs.timing.mode = match mode {
                    0 => Mode::None,
                    1 => Mode::Measured,
                    2 => Mode::Random,
                    _ => stop_run!("there is no delay mode {mode}"),
                };
            }
            (SET_CARD_SPACE, &[low, high]) => fs.card.free_bytes = join_words(low, high),
            (PULL_CARD, [0, 0]) => fs.card.pull(),
            (PULL_CARD, &[low, high]) => fs.card.bytes_until_pulled = Some(join_words(low, high)),
            (INSERT_CARD, []) => fs.card.insert(),
            (CUT_POWER, []) => fs.card.cut_power()?,
            (CUT_POWER_AFTER, [_]) if fs.card.power == Power::Cut => {}
            (CUT_POWER_AFTER, &[requests]) => fs.card.power = Power::CutAfter(requests),
            (RESTORE_POWER, []) => fs.card.power = Power::On,
            (IS_POWER_CUT, []) => return Ok(vec![(fs.card.power == Power::Cut).into()]),
            (FAIL_CARD_AFTER, &[requests]) => fs.card.requests_until_failure = Some(requests),
            (OPEN_FILES, []) => {
                let files = fs.files.iter();
                let unflushed = files.filter(|file| file.is_unflushed(&fs.card)).count();
                let counts = [
                    fs.files.len(),
                    fs.directories.len(),
                    fs.archives.len(),
                    unflushed,
                ];
                return Ok(counts.map(|count| count as u32).to_vec());
            }
            (SET_ROMFS, &[size]) => {
                let image = self.read_bytes(request.mapped_buffer(Rights::Read, size)?)?;
                self.world.fs.program.replace_romfs(&image);
            }
            _ => return Err(unknown_request(request)),
        }
        Ok(Vec::new())
    }
}
