//! `hid:USER`, which samples the buttons, the circle pad and the touch screen into shared memory.

use super::srv::{IfFull, Manager};
use crate::horizon::memory::PAGE_BYTES;
use crate::horizon::{Event, Handle, MappedBlock};
use crate::{Result, commands};

commands! {
    /// Gives the memory, then an event for each of five sources.
    struct GetIPCHandles = 0x000A_0000, "cannot reach the buttons" {} -> [Handle; 6];
}

/// Where each ring's header starts: two times, and the index of the newest entry.
const PAD: usize = 0;
const TOUCH: usize = 0xA8;

/// The fields are in the order in which libctru closes them.
pub(crate) struct Hid {
    /// Signalled at each sample.
    pub(crate) event: Event,
    memory: MappedBlock,
    _session: Handle,
}

impl Hid {
    pub(crate) fn connect() -> Result<Self> {
        let session = Manager::connect()?.open("hid:USER", IfFull::Wait)?;
        let [block, event, ..] = session.blocking_call(GetIPCHandles {})?;
        Ok(Self {
            event: Event::from(event),
            memory: MappedBlock::read_only(block, PAGE_BYTES)?,
            _session: session.into(),
        })
    }

    /// The bits of the buttons that are held, and the circle pad's position.
    pub(crate) fn pad(&self) -> Option<(u32, [i16; 2])> {
        let entry = PAD + 0x28 + 16 * newest_entry(&self.memory, PAD)?;
        let circle = self.memory.load(entry + 12);
        Some((
            self.memory.load(entry),
            [circle as i16, (circle >> 16) as i16],
        ))
    }

    pub(crate) fn touch(&self) -> Option<[u16; 2]> {
        let entry = TOUCH + 0x20 + 8 * newest_entry(&self.memory, TOUCH)?;
        let place = self.memory.load(entry);
        (self.memory.load(entry + 4) != 0).then_some([place as u16, (place >> 16) as u16])
    }
}

/// The index in the ring whose header is at `ring`, or `None` while that has no entry yet.
pub(super) fn newest_entry(memory: &MappedBlock, ring: usize) -> Option<usize> {
    let index = memory.load(ring + 0x10).min(7) as usize;
    let time = |offset| (memory.load(ring + offset), memory.load(ring + offset + 4));
    let (latest, earlier) = (time(0), time(8));
    let is_negative = (latest.1 | earlier.1).cast_signed() < 0;
    (index != 0 || (latest != earlier && !is_negative)).then_some(index)
}
