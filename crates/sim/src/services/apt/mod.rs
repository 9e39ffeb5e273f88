//! `APT:U`: a program's life cycle, and its time on core 1.
//!
//! The whole system shares one session. So each command goes: lock, open, send, close, unlock.

mod commands;
mod keyboard;
mod life;
mod protocol;
mod sleep;
mod system;

pub(crate) use self::keyboard::Reply;
pub(crate) use self::protocol::{Signal, Step, WakeUp};
pub(crate) use self::sleep::Wakefulness;
pub(crate) use self::system::Gesture;

use std::collections::VecDeque;

use self::keyboard::Keyboard;
use self::life::{Life, Phase};
use self::protocol::{Debt, Parameter};
use self::sleep::Sleep;
use super::hardware::low_byte;
use super::{Answer, Request, Service};
use crate::kernel::blocks::Block;
use crate::kernel::ipc::message::Message;
use crate::kernel::objects::{Object, ObjectId, Objects};
use crate::kernel::sync::{self, Mutex};
use crate::machine::{Machine, PAGE_SIZE, ThreadId};
use crate::result::{ResultCode, stop_run};
use crate::services::System;
use crate::time::Ticks;

const GET_LOCK_HANDLE: u32 = 0x0001_0040;
const SET_APP_CPU_TIME_LIMIT: u32 = 0x004F_0080;
const GET_APP_CPU_TIME_LIMIT: u32 = 0x0050_0040;
const GET_SHARED_FONT: u32 = 0x0044_0000;
const CHECK_NEW_3DS: u32 = 0x0102_0000;

const USUAL_PATIENCE: Ticks = Ticks::from_micros(10_000_000);

const SMALLEST_SHARE: u32 = 5;
const LARGEST_SHARE: u32 = 89;
const SHARE_TOO_LARGE: ResultCode = ResultCode(0xD8E0_5BF4);

pub(super) struct Apt {
    lock: ObjectId,
    /// The latest command came from the lock's holder, who must close before unlocking.
    used_under_lock: bool,
    /// For signals, and for parameters. Each is signalled once for each thing to be read.
    events: [ObjectId; 2],
    has_announced_signal: bool,
    announced_parameter: Option<Parameter>,
    /// Comes with the menu's response, for the program to close.
    capture_block: ObjectId,
    pub life: Life,
    pub sleep: Sleep,
    pub keyboard: Keyboard,
    signals: VecDeque<Signal>,
    /// These wait until the program is at rest.
    gestures: VecDeque<Gesture>,
    is_powering_off: bool,
    owes_sleep_system: bool,
    /// What the system waits for, and since when.
    owed: Option<(Debt, Ticks)>,
    pub patience: Ticks,
    /// The thread that sent a request from which a console need not return.
    pub closer: Option<ThreadId>,
}

impl Apt {
    pub fn new(objects: &mut Objects) -> Self {
        Self {
            lock: objects.insert(Object::Mutex(Mutex::default()), None),
            used_under_lock: false,
            events: [(); 2].map(|()| objects.insert(Object::Event(sync::Signal::one_shot()), None)),
            has_announced_signal: false,
            announced_parameter: None,
            capture_block: objects.insert(Object::Block(Block::shared(PAGE_SIZE, None)), None),
            life: Life::default(),
            sleep: Sleep::default(),
            keyboard: Keyboard::default(),
            signals: VecDeque::new(),
            gestures: VecDeque::new(),
            is_powering_off: false,
            owes_sleep_system: false,
            owed: None,
            patience: USUAL_PATIENCE,
            closer: None,
        }
    }

    pub fn is_in_menu(&self) -> bool {
        self.life.phase == Phase::InMenu
    }

    /// Whether the sound processor is the system's now.
    pub fn has_dsp(&self) -> bool {
        self.life.menu_has_dsp || matches!(self.sleep.state, Wakefulness::Dozing { .. })
    }

    /// Forgets a program that has left, so that the same process can play the next.
    pub fn relaunch(&mut self) -> Result<(), String> {
        if !matches!(self.life.phase, Phase::NotStarted | Phase::Closed) {
            stop_run!("Relaunch came before the program had taken an exit route");
        }
        self.life = Life::default();
        (self.sleep.sleeps, self.sleep.refusals) = (0, 0);
        (self.is_powering_off, self.closer) = (false, None);
        Ok(())
    }
}

impl<M: Machine> System<M> {
    pub(super) fn serve_apt(&mut self, request: &Request) -> Result<Answer, String> {
        let message = request.message;
        let lock = self.world.apt.lock;
        let holds_lock = self.mutex_holder(lock) == Some(request.client);
        if !request.is_first_on_session {
            stop_run!(
                "the session is the system's only one, and must be closed after each command"
            );
        }
        if !holds_lock && message.header() != GET_LOCK_HANDLE {
            stop_run!("every command but GetLockHandle must be sent while holding the APT lock");
        }
        self.world.apt.used_under_lock = holds_lock;

        let reply = match message.header() {
            GET_LOCK_HANDLE => {
                let (attributes, state) = (message.words[0], 0);
                let reply = message.reply(ResultCode::SUCCESS, &[attributes, state]);
                reply.with_handle(Some(self.objects.retain(lock)), false)
            }
            SET_APP_CPU_TIME_LIMIT => message.reply(self.set_time_limit(message)?, &[]),
            GET_APP_CPU_TIME_LIMIT if message.words == [1] => {
                let percent = self.cores.system_core_percent.unwrap_or(0);
                message.reply(ResultCode::SUCCESS, &[percent])
            }
            CHECK_NEW_3DS => message.reply(ResultCode::SUCCESS, &[low_byte(self.is_new_3ds())]),
            GET_SHARED_FONT => self.share_font(message),
            _ => self.serve_life_cycle(request)?,
        };
        Ok(reply.into())
    }

    fn set_time_limit(&mut self, message: &Message) -> Result<ResultCode, String> {
        let (selector, percent) = (message.words[0], message.words[1]);
        if selector != 1 {
            stop_run!("the first word of SetAppCpuTimeLimit must be 1, not {selector}");
        }
        if percent < SMALLEST_SHARE {
            stop_run!("a share of {percent} % is below {SMALLEST_SHARE}, the least known to work");
        }
        if percent > LARGEST_SHARE {
            return Ok(SHARE_TOO_LARGE);
        }
        self.cores.system_core_percent = Some(percent);
        Ok(ResultCode::SUCCESS)
    }

    /// Called when any mutex becomes free.
    pub(super) fn check_apt_unlock(&mut self, mutex: ObjectId) -> Result<(), String> {
        let apt = &mut self.world.apt;
        if mutex != apt.lock || !std::mem::take(&mut apt.used_under_lock) {
            return Ok(());
        }
        let mut sessions = self.connections.sessions_to(Service::Apt.server());
        if sessions.any(|session| session.requests_answered > 0) {
            stop_run!("the APT lock was released while the APT session was still open");
        }
        Ok(())
    }
}
