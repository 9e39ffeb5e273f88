//! `gsp::Gpu`, as far as a program that draws with the processor needs it.

mod display;
mod framebuffer;
mod vblank;

pub(super) use self::vblank::FRAME;

use std::path::PathBuf;

use self::display::Display;
use self::framebuffer::Framebuffer;
use super::apt::Step;
use super::{Answer, Request, unknown_request};
use crate::config::Config;
use crate::kernel::blocks::Block;
use crate::kernel::calls::flag;
use crate::kernel::ipc::SessionId;
use crate::kernel::ipc::message::Message;
use crate::kernel::objects::{Object, ObjectId, Objects};
use crate::machine::{Access, Address, Buffer, Machine, PAGE_SIZE};
use crate::picture::{Picture, Screen};
use crate::result::{ResultCode, stop_run};
use crate::services::System;
use crate::switches::Switch;
use crate::time::Beat;

const WRITE_REGISTERS: u32 = 0x0001_0082;
const WRITE_REGISTERS_WITH_MASK: u32 = 0x0002_0084;
const SET_BUFFER_SWAP: u32 = 0x0005_0200;
const FLUSH_DATA_CACHE: u32 = 0x0008_0082;
const INVALIDATE_DATA_CACHE: u32 = 0x0009_0082;
const SET_LCD_FORCE_BLACK: u32 = 0x000B_0040;
const REGISTER_RELAY_QUEUE: u32 = 0x0013_0042;
const UNREGISTER_RELAY_QUEUE: u32 = 0x0014_0000;
const ACQUIRE_RIGHT: u32 = 0x0016_0042;
const RELEASE_RIGHT: u32 = 0x0017_0000;
const IMPORT_CAPTURE_INFO: u32 = 0x0018_0000;
const SAVE_VRAM: u32 = 0x0019_0000;
const RESTORE_VRAM: u32 = 0x001A_0000;

const FIRST_CLIENT: ResultCode = ResultCode(0x2A07);

const END_OF_REGISTERS: u32 = 0x42_0000;
const LONGEST_REGISTER_WRITE: u32 = 0x80;
/// Bit 0 starts the top screen, and the bottom one.
const CLOCK_REGISTERS: [u32; 2] = [0x40_0474, 0x40_0574];

struct Relay {
    session: SessionId,
    event: ObjectId,
}

pub(super) struct Gsp {
    block: ObjectId,
    client_index: u32,
    right: Option<SessionId>,
    relay: Option<Relay>,
    pub beat: Beat,
    vblanks: u64,
    displays: [Display; 2],
    is_forced_black: bool,
    final_screenshot: Option<PathBuf>,
    last_lit: Option<[Picture; 2]>,
}

impl Gsp {
    pub fn new(config: &Config, objects: &mut Objects) -> Self {
        let block = Block::shared(PAGE_SIZE, Some(Access::Write));
        let final_screenshot = config.screenshot.clone();
        Self {
            block: objects.insert(Object::Block(block), None),
            // The menu is client 0.
            client_index: 1 + (config.seed % 3) as u32,
            right: None,
            relay: None,
            beat: Beat::new(FRAME),
            vblanks: 0,
            displays: Default::default(),
            is_forced_black: true,
            final_screenshot: final_screenshot.filter(|_| config.screenshot_at.is_none()),
            last_lit: None,
        }
    }

    pub fn has_right(&self) -> bool {
        self.right.is_some()
    }
}

impl<M: Machine> System<M> {
    pub(super) fn serve_gsp(&mut self, request: &Request) -> Result<Answer, String> {
        self.deliver_due_vblanks()?;
        let (message, session) = (request.message, Some(request.session));
        let gsp = &self.world.gsp;
        let relay_session = gsp.relay.as_ref().map(|relay| relay.session);
        match (message.header(), &message.words[..]) {
            (ACQUIRE_RIGHT, [0]) => return self.acquire_right(request),
            (FLUSH_DATA_CACHE | INVALIDATE_DATA_CACHE, &[address, size]) => {
                self.require_own_process(message)?;
                let address = Address(address);
                match message.header() {
                    FLUSH_DATA_CACHE => self.flush_cache(Buffer { address, size })?,
                    _ => self.require_access(Buffer { address, size }, Access::Read)?,
                }
            }
            (UNREGISTER_RELAY_QUEUE, []) if relay_session == session => self.unregister_relay(),
            (UNREGISTER_RELAY_QUEUE, []) => stop_run!("this session has no queue to unregister"),
            _ if gsp.right == session => return Ok(self.use_right(request)?.into()),
            (header, _) => stop_run!(
                "request {header:#010x} came on a session without the GPU right, or is not modelled"
            ),
        }
        Ok(message.reply(ResultCode::SUCCESS, &[]).into())
    }

    fn use_right(&mut self, request: &Request) -> Result<Message, String> {
        let message = request.message;
        let life = &mut self.world.apt.life;
        match (message.header(), &message.words[..]) {
            (REGISTER_RELAY_QUEUE, [1]) => return self.register_relay(request),
            (IMPORT_CAPTURE_INFO, []) => {
                life.follow(Step::ImportCaptureInfo)?;
                let info = self.world.gsp.displays.map(|display| {
                    let info = display.framebuffer.map(Framebuffer::capture_info);
                    info.unwrap_or_default()
                });
                return Ok(message.reply(ResultCode::SUCCESS, info.as_flattened()));
            }
            (SAVE_VRAM, []) => life.follow(Step::SaveVram)?,
            (RESTORE_VRAM, []) => life.follow(Step::RestoreVram)?,
            (RELEASE_RIGHT, []) => {
                life.follow_if_awaited(Step::ReleaseRight)?;
                self.keep_last_picture();
                self.world.gsp.right = None;
            }
            (SET_BUFFER_SWAP, [screen, record @ ..]) => {
                let record = record.try_into().expect("the header counts seven words");
                self.show(Screen::from_number(*screen)?, record)?;
            }
            (SET_LCD_FORCE_BLACK, &[black]) if flag(black)? => self.force_screens_black(),
            (SET_LCD_FORCE_BLACK, _) => {
                let gsp = &mut self.world.gsp;
                if gsp.displays.iter().any(|one| one.framebuffer.is_none()) {
                    stop_run!("present both screens and wait for a vblank before lighting them");
                }
                gsp.is_forced_black = false;
            }
            (WRITE_REGISTERS | WRITE_REGISTERS_WITH_MASK, &[offset, size]) => {
                self.write_registers(message, offset, size)?;
            }
            _ => return Err(unknown_request(message)),
        }
        Ok(message.reply(ResultCode::SUCCESS, &[]))
    }

    fn require_own_process(&self, message: &Message) -> Result<(), String> {
        match message.only_handle().map(|id| self.objects.get(id)) {
            Some(Object::Process) => Ok(()),
            _ => stop_run!("the request must copy the handle of the program's process"),
        }
    }

    fn acquire_right(&mut self, request: &Request) -> Result<Answer, String> {
        self.require_own_process(request.message)?;
        if self.world.gsp.has_right() {
            stop_run!("AcquireRight came while the program already holds the GPU right");
        }
        let life = &mut self.world.apt.life;
        if life.menu_has_right {
            return Ok(Answer::not_yet("the HOME Menu has the GPU right".into()));
        }
        life.follow_if_awaited(Step::AcquireRight)?;
        self.world.gsp.right = Some(request.session);
        Ok(request.message.reply(ResultCode::SUCCESS, &[]).into())
    }

    fn register_relay(&mut self, request: &Request) -> Result<Message, String> {
        let is_one_shot =
            |&id: &ObjectId| matches!(self.objects.get(id), Object::Event(it) if it.is_one_shot());
        let Some(event) = request.message.only_handle().filter(is_one_shot) else {
            stop_run!("RegisterInterruptRelayQueue must copy the handle of a one-shot event");
        };
        let gsp = &mut self.world.gsp;
        if gsp.relay.is_some() {
            stop_run!("the program has already registered a queue");
        }
        gsp.relay = Some(Relay {
            session: request.session,
            event: self.objects.retain(event),
        });
        let is_first = self.switches.is_on(Switch::FirstGspClient);
        for display in &mut gsp.displays {
            (display.frames, display.is_clocked) = (0, !is_first);
        }
        gsp.vblanks = 0;
        let (block, index) = (gsp.block, gsp.client_index);
        self.write_shared_bytes(block, 0, &[0; PAGE_SIZE as usize]);

        let result = if is_first {
            FIRST_CLIENT
        } else {
            ResultCode::SUCCESS
        };
        let reply = request
            .message
            .reply(result, &[super::hardware::low_byte(index as u8)]);
        Ok(reply.with_handle(Some(self.objects.retain(block)), false))
    }

    fn unregister_relay(&mut self) {
        if let Some(relay) = self.world.gsp.relay.take() {
            self.objects.release(relay.event);
        }
    }

    /// Only the registers that start the screens have an effect.
    fn write_registers(&mut self, message: &Message, offset: u32, size: u32) -> Result<(), String> {
        let values = message.sized_static_buffer(0, size)?;
        let masks = match message.header() {
            WRITE_REGISTERS_WITH_MASK => {
                message.require_static_order(&[0, 1])?;
                Some(message.sized_static_buffer(1, size)?)
            }
            _ => None,
        };
        let is_aligned = (offset | size).is_multiple_of(4);
        if !is_aligned || offset >= END_OF_REGISTERS || size > LONGEST_REGISTER_WRITE {
            stop_run!("{size} bytes cannot be written to the registers at {offset:#x}");
        }
        for (display, register) in self.world.gsp.displays.iter_mut().zip(CLOCK_REGISTERS) {
            let place = register.wrapping_sub(offset) as usize;
            if place < values.len() && masks.is_none_or(|masks| masks[place] & 1 != 0) {
                display.is_clocked = values[place] & 1 != 0;
            }
        }
        Ok(())
    }

    /// Takes back whatever a session held when it closes.
    pub(super) fn close_gsp_session(&mut self, session: SessionId) {
        let gsp = &self.world.gsp;
        if gsp.relay.as_ref().is_some_and(|it| it.session == session) {
            self.unregister_relay();
        }
        if self.world.gsp.right == Some(session) {
            self.keep_last_picture();
            self.world.gsp.right = None;
        }
        if self.count_sessions(super::Service::Gsp) == 0 {
            let gsp = &mut self.world.gsp;
            gsp.is_forced_black = true;
            for display in &mut gsp.displays {
                display.framebuffer = None;
            }
            self.world.apt.life.forget_screens();
        }
    }
}
