//! `dsp::DSP`: the sound processor's service, and the firmware that it runs.

mod control;
mod frame;
mod layout;
mod voice;

use std::collections::VecDeque;

use self::frame::Mixer;
use self::layout::{SAVED_BYTES, Structure};
use super::faults::Fault;
use super::hardware::{low_byte, low_half};
use super::{Answer, Request, System, unknown_request};
use crate::kernel::ipc::Rights;
use crate::kernel::ipc::message::Message;
use crate::kernel::objects::{Object, ObjectId, Objects};
use crate::kernel::sync::Signal;
use crate::machine::{Access, Address, Buffer, DSP_MEMORY, Machine};
use crate::result::{ResultCode, stop_run};
use crate::sound::Output;
use crate::time::Ticks;

const RECV_DATA: u32 = 0x0001_0040;
const RECV_DATA_IS_READY: u32 = 0x0002_0040;
const SET_SEMAPHORE: u32 = 0x0007_0040;
const CONVERT_ADDRESS: u32 = 0x000C_0040;
const WRITE_PIPE: u32 = 0x000D_0082;
const READ_PIPE: u32 = 0x0010_00C0;
const LOAD_COMPONENT: u32 = 0x0011_00C2;
const UNLOAD_COMPONENT: u32 = 0x0012_0000;
const FLUSH_DATA_CACHE: u32 = 0x0013_0082;
const REGISTER_INTERRUPT: u32 = 0x0015_0082;
const GET_SEMAPHORE_EVENT: u32 = 0x0016_0000;
const SET_SEMAPHORE_MASK: u32 = 0x0017_0040;

const AUDIO_PIPE: u32 = 2;
const PIPE_INTERRUPT: u32 = 2;

/// No source gives a console's code.
const BAD_FIRMWARE: ResultCode = ResultCode(0xD8A0_A7EF);
/// Nor this time.
const TIME_TO_LOAD: Ticks = Ticks::from_micros(20_000);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Unloaded,
    Loaded,
    /// It has been told to start, and waits for the semaphore.
    Told,
    /// It has given its addresses, and waits for the semaphore again.
    Introduced,
    Running,
    Stopping {
        is_suspending: bool,
    },
    /// It has stopped, and the program has yet to read that.
    Stopped,
    Acknowledged,
}

pub(super) struct Dsp {
    stage: Stage,
    is_mapped: bool,
    interrupt: Option<ObjectId>,
    /// The program signals it when it has written a frame's settings.
    semaphore: ObjectId,
    has_mask: bool,
    pipe: VecDeque<u8>,
    mixer: Mixer,
    /// What a suspension left, with the bytes that the program must bring back.
    suspended: Option<(Mixer, Vec<u8>)>,
    /// When the next frame is mixed, once the program has answered the last.
    due: Option<Ticks>,
    /// Since when the system has wanted the DSP for itself.
    wanted_since: Option<Ticks>,
    counts: control::Counts,
    pub output: Output,
}

impl Dsp {
    pub fn new(output: Output, objects: &mut Objects) -> Self {
        Self {
            stage: Stage::Unloaded,
            is_mapped: false,
            interrupt: None,
            semaphore: objects.insert(Object::Event(Signal::one_shot()), None),
            has_mask: false,
            pipe: VecDeque::new(),
            mixer: Mixer::default(),
            suspended: None,
            due: None,
            wanted_since: None,
            counts: control::Counts::default(),
            output,
        }
    }

    /// `step` hands the console on, so the DSP must have been given up.
    pub fn require_unloaded(&self, step: impl std::fmt::Display) -> Result<(), String> {
        if self.stage != Stage::Unloaded {
            stop_run!(
                "{step} came while the DSP is loaded: suspend or stop it, and unload it first"
            );
        }
        Ok(())
    }

    /// The program has seen parameter 8, or else the DSP is its own again.
    pub fn set_wanted(&mut self, since: Option<Ticks>) {
        self.wanted_since = since;
    }
}

impl<M: Machine> System<M> {
    pub(super) fn serve_dsp(&mut self, request: &Request) -> Result<Answer, String> {
        let message = request.message;
        let success = |values: &[u32]| message.reply(ResultCode::SUCCESS, values);
        let dsp = &mut self.world.dsp;
        let reply = match (message.header(), &message.words[..]) {
            (LOAD_COMPONENT, &[size, 0xFF, 0xFF]) => return self.load_firmware(message, size),
            (UNLOAD_COMPONENT, []) => self.unload_firmware().map(|()| success(&[]))?,
            (FLUSH_DATA_CACHE, &[address, size]) => {
                let address = Address(address);
                self.flush_cache(Buffer { address, size })?;
                success(&[])
            }
            (header, _) if dsp.stage == Stage::Unloaded => {
                stop_run!("request {header:#010x} came while no firmware is loaded")
            }
            (REGISTER_INTERRUPT, [PIPE_INTERRUPT, AUDIO_PIPE]) => {
                self.register_interrupt(message.only_handle())?;
                success(&[])
            }
            (GET_SEMAPHORE_EVENT, []) => {
                let event = self.objects.retain(dsp.semaphore);
                success(&[]).with_handle(Some(event), false)
            }
            (SET_SEMAPHORE_MASK, [0x2000]) => {
                dsp.has_mask = true;
                success(&[])
            }
            (WRITE_PIPE, [AUDIO_PIPE, 4]) => {
                self.obey_order(message.sized_static_buffer(1, 4)?[0])?;
                success(&[])
            }
            (SET_SEMAPHORE, [0x4000]) => self.continue_start().map(|()| success(&[]))?,
            (READ_PIPE, &[AUDIO_PIPE, 0, size]) => {
                let is_there = size as usize <= dsp.pipe.len();
                let count = if is_there { size } else { 0 };
                let bytes = dsp.pipe.drain(..count as usize).collect();
                success(&[low_half(count)]).with_static(0, bytes)
            }
            (CONVERT_ADDRESS, &[word @ ..0x2_0000]) => success(&[layout::convert(word).0]),
            (RECV_DATA_IS_READY, [0]) => success(&[low_byte(dsp.stage == Stage::Stopped)]),
            (RECV_DATA, [0]) if dsp.stage == Stage::Stopped => {
                dsp.stage = Stage::Acknowledged;
                success(&[low_half(1)])
            }
            (RECV_DATA, [0]) => stop_run!("RecvData would block the service: no data is ready"),
            _ => return Err(unknown_request(message)),
        };
        Ok(reply.into())
    }

    fn load_firmware(&mut self, message: &Message, size: u32) -> Result<Answer, String> {
        self.world.dsp.require_unloaded("LoadComponent")?;
        if self.world.apt.has_dsp() {
            stop_run!("LoadComponent came while the menu is in front, or the console falls asleep");
        }
        let image = self.read_bytes(message.mapped_buffer(Rights::Read, size)?)?;
        let faults = &self.world.faults;
        let looks_real = image.get(0x100..0x104) == Some(b"DSP1");
        if faults.has(Fault::DspRefusesFirmware)
            || faults.has(Fault::DspNeedsFirmware) && !looks_real
        {
            let reply = message.reply(BAD_FIRMWARE, &[low_byte(false)]);
            return Ok(reply.returning_buffers_of(message).into());
        }
        if !std::mem::replace(&mut self.world.dsp.is_mapped, true) {
            self.machine.add_pages(DSP_MEMORY, Access::Write)?;
        }
        for region in layout::REGIONS {
            let zeros = vec![0; region.size as usize];
            self.machine.write(region.address, &zeros);
        }
        let dsp = &mut self.world.dsp;
        (dsp.stage, dsp.has_mask) = (Stage::Loaded, false);
        dsp.counts.loads += 1;
        let reply = message.reply(ResultCode::SUCCESS, &[low_byte(true)]);
        Ok(Answer::Reply {
            message: reply.returning_buffers_of(message),
            delay: Some(TIME_TO_LOAD),
        })
    }

    fn unload_firmware(&mut self) -> Result<(), String> {
        let dsp = &mut self.world.dsp;
        let is_at_rest = matches!(
            dsp.stage,
            Stage::Unloaded | Stage::Loaded | Stage::Acknowledged
        );
        if !is_at_rest && !self.world.faults.has(Fault::DspHangs) {
            stop_run!("UnloadComponent came before the DSP had said that it has stopped");
        }
        if dsp.interrupt.is_some() {
            stop_run!("UnloadComponent came while an event is registered for the DSP");
        }
        (dsp.stage, dsp.due) = (Stage::Unloaded, None);
        dsp.mixer = Mixer::default();
        dsp.pipe.clear();
        Ok(())
    }

    fn register_interrupt(&mut self, event: Option<ObjectId>) -> Result<(), String> {
        let is_sticky = |id| matches!(self.objects.get(id), Object::Event(it) if !it.is_one_shot());
        if event.is_some_and(|event| !is_sticky(event)) {
            stop_run!("RegisterInterruptEvents must copy the handle of a sticky event, or 0");
        }
        let event = event.map(|event| self.objects.retain(event));
        if let Some(earlier) = std::mem::replace(&mut self.world.dsp.interrupt, event) {
            self.objects.release(earlier);
        }
        Ok(())
    }

    fn obey_order(&mut self, order: u8) -> Result<(), String> {
        const START: u8 = 0;
        const STOP: u8 = 1;
        const RESUME: u8 = 2;
        const SUSPEND: u8 = 3;
        let brought_back = self.read_structure(Structure::Status, 0, SAVED_BYTES);
        let dsp = &mut self.world.dsp;
        dsp.stage = match (order, dsp.stage) {
            (START | RESUME, Stage::Loaded) if dsp.interrupt.is_none() || !dsp.has_mask => {
                stop_run!("register an event and set the semaphore's mask before starting the DSP")
            }
            (START, Stage::Loaded) => {
                dsp.suspended = None;
                Stage::Told
            }
            (RESUME, Stage::Loaded) => match dsp.suspended.take() {
                Some((mixer, saved)) if saved == brought_back => {
                    dsp.mixer = mixer;
                    Stage::Told
                }
                _ => stop_run!("the DSP was resumed without the bytes that its suspension left"),
            },
            (STOP | SUSPEND, Stage::Running) => Stage::Stopping {
                is_suspending: order == SUSPEND,
            },
            (_, stage) => stop_run!("order {order} came while the DSP is in the stage {stage:?}"),
        };
        Ok(())
    }

    fn continue_start(&mut self) -> Result<(), String> {
        let dsp = &mut self.world.dsp;
        match dsp.stage {
            Stage::Told if self.world.faults.has(Fault::DspHangs) => {}
            Stage::Told => {
                dsp.pipe = layout::introduction(self.seed).into();
                dsp.stage = Stage::Introduced;
                self.interrupt_program();
            }
            Stage::Introduced if dsp.pipe.is_empty() => dsp.stage = Stage::Running,
            stage => stop_run!("SetSemaphore came out of order, in the stage {stage:?}"),
        }
        Ok(())
    }

    fn interrupt_program(&mut self) {
        if let Some(event) = self.world.dsp.interrupt {
            self.set_event(event);
        }
    }

    /// Follows the last frame.
    fn stop_firmware(&mut self, is_suspending: bool) {
        let dsp = &mut self.world.dsp;
        let mixer = std::mem::take(&mut dsp.mixer);
        dsp.stage = Stage::Stopped;
        if is_suspending {
            let mut saved = vec![0; SAVED_BYTES];
            fastrand::Rng::with_seed(self.now.0).fill(&mut saved);
            self.write_structure(Structure::Status, 0, &saved);
            self.world.dsp.suspended = Some((mixer.suspended(), saved));
        }
    }
}
