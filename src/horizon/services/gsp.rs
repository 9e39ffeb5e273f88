//! `gsp::Gpu`, which owns the screens.

use super::gsp_setup;
use super::srv::{IfFull, Manager};
use crate::horizon::ipc::Client;
use crate::horizon::memory::PAGE_BYTES;
use crate::horizon::seam::{address_of, pointer_to};
use crate::horizon::{Event, Handle, MappedBlock, Reset, ResultCode};
use crate::{Result, commands};

commands! {
    struct FlushDataCache<'a> = 0x0008_0082 { address: u32, size: u32, process: &'a Handle };
    struct SetLcdForceBlack = 0x000B_0040 { is_black: bool };
    struct RegisterInterruptRelayQueue<'a> = 0x0013_0042, "cannot register with the screens" {
        flags: u32,
        event: &'a Handle,
    } -> (ResultCode, u8, Handle);
    struct UnregisterInterruptRelayQueue = 0x0014_0000 {};
    struct AcquireRight<'a> = 0x0016_0042, "cannot get the right to the screens" {
        flags: u32,
        process: &'a Handle,
    };
    struct ReleaseRight = 0x0017_0000 {};
    /// Gives two addresses, the format and the stride, for each screen.
    struct ImportDisplayCaptureInfo = 0x0018_0000 {} -> [u32; 8];
    struct SaveVramSysArea = 0x0019_0000 {};
    struct RestoreVramSysArea = 0x001A_0000 {};
}

/// Nobody has used the screens since power-on, so their registers are not set.
const FIRST_CLIENT: ResultCode = ResultCode::from_bits(0x2A07);

/// The pixels of a column. A framebuffer holds the columns from the left, each from the bottom.
pub(crate) const HEIGHT: usize = 240;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Top = 0,
    Bottom = 1,
}

impl Side {
    pub(crate) const BOTH: [Self; 2] = [Self::Top, Self::Bottom];

    pub(crate) const fn width(self) -> usize {
        match self {
            Self::Top => 400,
            Self::Bottom => 320,
        }
    }

    pub(crate) const fn pixels(self) -> usize {
        self.width() * HEIGHT
    }
}

/// The session, and whether it has the right to the screens, which one process has at a time.
///
/// As in libctru, a step that fails after the start is passed over: there is no other way on.
pub(crate) struct Session {
    client: Client,
    has_right: bool,
    is_registered: bool,
}

impl Session {
    /// Blocks while another process has the right. The queue must be dropped first.
    pub(crate) fn connect() -> Result<(Self, Queue)> {
        let mut connected = Self {
            client: Manager::connect()?.open("gsp::Gpu", IfFull::Wait)?,
            has_right: false,
            is_registered: false,
        };
        connected.acquire_right()?;
        let event = Event::new(Reset::OneShot)?;
        let request = RegisterInterruptRelayQueue {
            flags: 1,
            event: &event,
        };
        let (result, client, block) = connected.client.blocking_call(request)?;
        connected.is_registered = true;
        if result == FIRST_CLIENT {
            gsp_setup::set_registers(&connected.client)?;
        }
        let queue = Queue {
            memory: MappedBlock::read_write(block, PAGE_BYTES)?,
            // There are four clients, whose parts fill the page.
            client: usize::from(client) % 4,
            event,
        };
        queue.empty_command_list();
        Ok((connected, queue))
    }

    pub(crate) fn acquire_right(&mut self) -> Result<()> {
        if !self.has_right {
            let process = Handle::current_process();
            self.client
                .blocking_call(AcquireRight { flags: 0, process })?;
            self.has_right = true;
        }
        Ok(())
    }

    pub(crate) fn release_right(&mut self) {
        if self.has_right {
            self.has_right = self.client.blocking_call(ReleaseRight {}).is_err();
        }
    }

    /// Keeps the picture for the HOME Menu, and gives each screen's format.
    pub(crate) fn save_picture(&self) -> [u32; 2] {
        let _ = self.client.blocking_call(SaveVramSysArea {});
        let screens = self.client.blocking_call(ImportDisplayCaptureInfo {});
        screens.map_or([0; 2], |words| [words[2], words[6]])
    }

    pub(crate) fn restore_picture(&self) {
        let _ = self.client.blocking_call(RestoreVramSysArea {});
    }

    pub(crate) fn set_black(&self, is_black: bool) {
        let _ = self.client.blocking_call(SetLcdForceBlack { is_black });
    }

    /// The screens read memory behind the processor's cache.
    pub(crate) fn flush(&self, side: Side, framebuffer: Framebuffer) {
        let _ = self.client.blocking_call(FlushDataCache {
            address: framebuffer.0,
            size: 2 * side.pixels() as u32,
            process: Handle::current_process(),
        });
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if self.is_registered {
            let _ = self.client.blocking_call(UnregisterInterruptRelayQueue {});
        }
        self.release_right();
    }
}

/// Where a screen's RGB565 pixels start, in linear memory. The service only reads them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Framebuffer(u32);

impl Framebuffer {
    pub(crate) fn of(pixels: &[u16]) -> Self {
        Self(address_of(pixels.as_ptr()))
    }

    pub(crate) fn as_ptr(self) -> *const u16 {
        pointer_to(self.0)
    }
}

/// What the GPU or a screen reports: the end of one of two fills, a vblank of the top or the bottom
/// screen, or the end of a transfer, of a list of commands or of a copy, in that order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Interrupt(pub(crate) u8);

impl Interrupt {
    pub(crate) const COUNT: usize = 7;
    pub(crate) const TOP_VBLANK: Self = Self(2);
}

/// This client's part of the memory that the service shares: interrupts and framebuffer records.
pub(crate) struct Queue {
    memory: MappedBlock,
    client: usize,
    /// Signalled when an interrupt is queued.
    pub(crate) event: Event,
}

impl Queue {
    /// The client before this one may have left commands for the GPU.
    fn empty_command_list(&self) {
        self.memory.update(0x800 + 0x200 * self.client, |_| 0);
    }

    /// Takes the oldest interrupt.
    pub(crate) fn pop(&self) -> Option<Interrupt> {
        const ENTRIES: u8 = 0x34;
        let start = 0x40 * self.client;
        let mut interrupt = None;
        self.memory.update(start, |header| {
            let [position, count, _overflow, flags] = header.to_le_bytes();
            let Some(left) = count.checked_sub(1) else {
                interrupt = None;
                return header;
            };
            let place = start + 0xC + usize::from(position % ENTRIES);
            interrupt = Some(self.memory.load(place & !3).to_le_bytes()[place % 4]);
            u32::from_le_bytes([(position % ENTRIES + 1) % ENTRIES, left, 0, flags])
        });
        interrupt.map(Interrupt)
    }

    /// Has `side` show `framebuffer` from its next vblank on, through one of its two register sets.
    pub(crate) fn present(&self, side: Side, framebuffer: Framebuffer, second_set: bool) {
        const RGB565_IN_LINEAR_MEMORY: u32 = 0x102;
        const FLAT: u32 = 0x40;
        const RECORD_BYTES: usize = 7 * 4;
        let format = match side {
            Side::Top => RGB565_IN_LINEAR_MEMORY | FLAT,
            Side::Bottom => RGB565_IN_LINEAR_MEMORY,
        };
        let (set, Framebuffer(address)) = (u32::from(second_set), framebuffer);
        let record = [set, address, address, 2 * HEIGHT as u32, format, set, 0];

        let start = 0x200 + 0x80 * self.client + 0x40 * side as usize;
        let unused = !self.memory.load(start) & 1;
        let place = start + 4 + RECORD_BYTES * unused as usize;
        for (index, word) in record.into_iter().enumerate() {
            self.memory.store(place + 4 * index, word);
        }
        self.memory
            .update(start, |old| old & 0xFFFF_0000 | 0x100 | unused);
    }
}
