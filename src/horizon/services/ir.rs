//! `ir:rst`, which samples a New 3DS's ZL, ZR and C-stick into shared memory.

use super::hid::newest_entry;
use super::srv::{IfFull, Manager};
use crate::horizon::ipc::Client;
use crate::horizon::{Handle, MappedBlock};
use crate::{Result, commands};

commands! {
    /// Gives the memory, and an event for each sample.
    struct GetHandles = 0x0001_0000, "cannot reach ZL, ZR and the C-stick" {} -> [Handle; 2];
    struct Initialize = 0x0002_0080, "cannot start ZL, ZR and the C-stick" {
        period_millis: u32,
        is_raw: bool,
    };
    struct Shutdown = 0x0003_0000 {};
}

const ENTRIES: usize = 0x18;
const BYTES: usize = ENTRIES + 8 * 16;

pub(crate) struct ExtraControls {
    memory: MappedBlock,
    session: Client,
}

impl ExtraControls {
    pub(crate) fn connect() -> Result<Self> {
        let session = Manager::connect()?.open("ir:rst", IfFull::Fail)?;
        let [block, _event] = session.blocking_call(GetHandles {})?;
        let memory = MappedBlock::read_only(block, BYTES)?;
        session.blocking_call(Initialize {
            period_millis: 10,
            is_raw: false,
        })?;
        Ok(Self { memory, session })
    }

    /// The bits of the buttons that are held, and the C-stick's position.
    pub(crate) fn sample(&self) -> Option<(u32, [i16; 2])> {
        let entry = ENTRIES + 16 * newest_entry(&self.memory, 0)?;
        let stick = self.memory.load(entry + 12);
        Some((
            self.memory.load(entry),
            [stick as i16, (stick >> 16) as i16],
        ))
    }
}

impl Drop for ExtraControls {
    fn drop(&mut self) {
        // After a failure there is nothing else to try.
        let _ = self.session.blocking_call(Shutdown {});
    }
}
