//! `dsp::DSP`, the sound processor. Every call here blocks, and the sequences are libctru's.

mod frame;
mod memory;

use core::time::Duration;

pub(crate) use frame::{Buffer, Frame, Master, Tuning, VoiceSettings, VoiceStatus};
use memory::Structures;

use super::srv::{IfFull, Manager};
use crate::horizon::ipc::{Client, Mapped, Static, StaticMut};
use crate::horizon::{Event, Handle, LinearBuffer, Reset};
use crate::{Error, ErrorKind, Result, commands};

commands! {
    struct RecvData = 0x0001_0040 { register: u32 } -> u16;
    struct RecvDataIsReady = 0x0002_0040 { register: u32 } -> bool;
    struct SetSemaphore = 0x0007_0040 { value: u32 };
    struct ConvertProcessAddressFromDspDram = 0x000C_0040 { word: u32 } -> u32;
    struct WriteProcessPipe<'a> = 0x000D_0082 { pipe: u32, size: u32, bytes: Static<'a, 1> };
    struct ReadPipeIfPossible<'a> = 0x0010_00C0 {
        pipe: u32,
        peer: u32,
        size: u32,
        into: StaticMut<'a, 0>,
    } -> u16;
    struct LoadComponent<'a> = 0x0011_00C2 {
        size: u32,
        program_mask: u32,
        data_mask: u32,
        image: Mapped<'a>,
    } -> bool;
    struct UnloadComponent = 0x0012_0000 {};
    struct RegisterInterruptEvents<'a> = 0x0015_0082, "cannot register with the DSP" {
        interrupt: u32,
        pipe: u32,
        event: Option<&'a Handle>,
    };
    struct GetSemaphoreEventHandle = 0x0016_0000 {} -> Handle;
    struct SetSemaphoreMask = 0x0017_0040 { mask: u32 };
}

pub(crate) const VOICES: usize = 24;
pub(crate) const FRAME_SAMPLES: u32 = 160;
pub(crate) const FRAME_TIME: Duration = Duration::from_micros(4889);

const AUDIO_PIPE: u32 = 2;
const PIPE_INTERRUPT: u32 = 2;
const PIPE_WAS_USED: u32 = 0x4000;
const FRAME_WAS_WRITTEN: u32 = 0x2000;

/// How many frames the DSP may take over anything.
const PATIENCE: u32 = 100;

const NO_ANSWER: Error = Error::new(ErrorKind::TimedOut, "the DSP does not answer");

#[derive(Clone, Copy)]
enum Order {
    Start = 0,
    Stop = 1,
    Resume = 2,
    Suspend = 3,
}

/// What exists while the firmware runs.
struct Running {
    interrupt: Event,
    semaphore: Event,
    structures: Structures,
    /// What the frame counter was set to last.
    count: u16,
}

pub(crate) struct Dsp {
    session: Client,
    is_loaded: bool,
    running: Option<Running>,
    /// Where the structures lay before a suspension.
    suspended: Option<Structures>,
    /// The firmware's own state, which the program keeps over a suspension.
    saved: LinearBuffer,
}

impl Dsp {
    pub(crate) fn connect() -> Result<Self> {
        Ok(Self {
            session: Manager::connect()?.open("dsp::DSP", IfFull::Fail)?,
            is_loaded: false,
            running: None,
            suspended: None,
            saved: LinearBuffer::new(memory::SAVED_BYTES)?,
        })
    }

    /// Until this is false, the DSP may read any buffer that it was given and has not finished.
    pub(crate) fn is_loaded(&self) -> bool {
        self.is_loaded
    }

    /// Says whether the DSP took `firmware`.
    pub(crate) fn load(&mut self, firmware: &[u8]) -> bool {
        // The launcher may have left its own.
        self.is_loaded &= self.session.blocking_call(UnloadComponent {}).is_err();
        let loaded = self.session.blocking_call(LoadComponent {
            size: firmware.len() as u32,
            program_mask: 0xFF,
            data_mask: 0xFF,
            image: Mapped(firmware),
        });
        self.is_loaded |= loaded == Ok(true);
        loaded == Ok(true)
    }

    /// Starts the loaded firmware, where it was if it has been suspended.
    pub(crate) fn start(&mut self) -> Result<()> {
        let interrupt = Event::new(Reset::Sticky)?;
        self.register(Some(&interrupt))?;
        let semaphore = Event::from(self.session.blocking_call(GetSemaphoreEventHandle {})?);
        let mask = FRAME_WAS_WRITTEN;
        self.session.blocking_call(SetSemaphoreMask { mask })?;
        match self.suspended.take() {
            Some(structures) => {
                structures.restore(&self.saved);
                self.send(Order::Resume)?;
            }
            None => self.send(Order::Start)?,
        }
        let value = PIPE_WAS_USED;
        self.session.blocking_call(SetSemaphore { value })?;
        take_interrupt(&interrupt, PATIENCE)?;
        let structures = self.find_structures()?;
        self.session.blocking_call(SetSemaphore { value })?;

        let running = self.running.insert(Running {
            interrupt,
            semaphore,
            structures,
            count: frame::FIRST_COUNT,
        });
        running.hand_over()
    }

    fn register(&self, event: Option<&Handle>) -> Result<()> {
        self.session.blocking_call(RegisterInterruptEvents {
            interrupt: PIPE_INTERRUPT,
            pipe: AUDIO_PIPE,
            event,
        })
    }

    fn send(&self, order: Order) -> Result<()> {
        self.session.blocking_call(WriteProcessPipe {
            pipe: AUDIO_PIPE,
            size: 4,
            bytes: Static(&[order as u8, 0, 0, 0]),
        })
    }

    fn read_pipe(&self, into: &mut [u8]) -> Result<()> {
        let size = into.len() as u32;
        let count = self.session.blocking_call(ReadPipeIfPossible {
            pipe: AUDIO_PIPE,
            peer: 0,
            size,
            into: StaticMut(into),
        })?;
        let is_whole = u32::from(count) == size;
        is_whole.then_some(()).ok_or(memory::STRANGE_LAYOUT)
    }

    fn find_structures(&self) -> Result<Structures> {
        let (mut count, mut words) = ([0; 2], [[0; 2]; 16]);
        self.read_pipe(&mut count)?;
        let words = words.get_mut(..u16::from_le_bytes(count).into());
        let words = words.ok_or(memory::STRANGE_LAYOUT)?;
        self.read_pipe(words.as_flattened_mut())?;
        Structures::locate(|index, region| {
            let word = words.get(index).ok_or(memory::STRANGE_LAYOUT)?;
            let word = u32::from(u16::from_le_bytes(*word)) | region << 16;
            (self.session).blocking_call(ConvertProcessAddressFromDspDram { word })
        })
    }

    /// Waits until the DSP has mixed a frame, and has `fill` write the settings for the next.
    ///
    /// The DSP stalls between two calls.
    pub(crate) fn exchange<T>(&mut self, fill: impl FnOnce(&Frame<'_>) -> T) -> Result<T> {
        self.exchange_within(PATIENCE, fill)
    }

    fn exchange_within<T>(&mut self, frames: u32, fill: impl FnOnce(&Frame<'_>) -> T) -> Result<T> {
        let running = self.running.as_mut().ok_or(NO_ANSWER)?;
        take_interrupt(&running.interrupt, frames)?;
        let frame = Frame::after(running.count, &running.structures);
        let output = fill(&frame);
        running.count = frame.count();
        running.hand_over().map(|()| output)
    }

    /// Stops the firmware, in such a way that the next start carries on.
    pub(crate) fn suspend(&mut self) -> Result<()> {
        let structures = self.halt(Order::Suspend)?;
        structures.save(&mut self.saved);
        self.suspended = Some(structures);
        Ok(())
    }

    pub(crate) fn stop(&mut self) -> Result<()> {
        self.halt(Order::Stop).map(drop)
    }

    fn halt(&mut self, order: Order) -> Result<Structures> {
        self.send(order)?;
        for _ in 0..PATIENCE {
            if self.has_halted()? {
                let running = self.running.take().ok_or(NO_ANSWER)?;
                return Ok(running.structures);
            }
            // A stalled DSP may not read its pipe. One that has halted sends no interrupt.
            let _ = self.exchange_within(1, |_| ());
        }
        Err(NO_ANSWER)
    }

    fn has_halted(&self) -> Result<bool> {
        let (session, register) = (&self.session, 0);
        Ok(session.blocking_call(RecvDataIsReady { register })?
            && session.blocking_call(RecvData { register })? == 1)
    }

    /// Also for a DSP that has not answered.
    pub(crate) fn unload(&mut self) {
        if self.is_loaded {
            self.running = None;
            let _ = self.register(None);
            self.is_loaded = self.session.blocking_call(UnloadComponent {}).is_err();
        }
    }
}

impl Running {
    fn hand_over(&self) -> Result<()> {
        self.structures.publish(self.count);
        self.semaphore.signal()
    }
}

fn take_interrupt(interrupt: &Event, frames: u32) -> Result<()> {
    let waited = interrupt.blocking_wait_timeout(FRAME_TIME * frames);
    waited.or(Err(NO_ANSWER))?;
    interrupt.clear()
}
