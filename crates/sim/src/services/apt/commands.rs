//! The encodings of APT's life-cycle commands.

use super::keyboard::SETTINGS_SIZE;
use super::life::Phase;
use super::protocol::{Parameter, Signal, Step, WakeUp};
use super::system::Gesture;
use crate::kernel::calls::flag;
use crate::kernel::ipc::message::{Item, Message};
use crate::machine::Machine;
use crate::result::{ResultCode, stop_run};
use crate::services::faults::Fault;
use crate::services::hardware::{low_byte, low_half};
use crate::services::{Request, System, unknown_request};
use crate::switches::Switch;

const INITIALIZE: u32 = 0x0002_0080;
const ENABLE: u32 = 0x0003_0040;
const FINALIZE: u32 = 0x0004_0040;
const GET_APPLET_MAN_INFO: u32 = 0x0005_0040;
const IS_REGISTERED: u32 = 0x0009_0040;
const INQUIRE_NOTIFICATION: u32 = 0x000B_0040;
const SEND_PARAMETER: u32 = 0x000C_0104;
const RECEIVE_PARAMETER: u32 = 0x000D_0080;
const GLANCE_PARAMETER: u32 = 0x000E_0080;
const CANCEL_PARAMETER: u32 = 0x000F_0100;
const PREPARE_TO_START_LIBRARY_APPLET: u32 = 0x0018_0040;
const START_LIBRARY_APPLET: u32 = 0x001E_0084;
const PREPARE_TO_CLOSE_APPLICATION: u32 = 0x0022_0040;
const CLOSE_APPLICATION: u32 = 0x0027_0044;
const PREPARE_TO_JUMP_TO_HOME_MENU: u32 = 0x002B_0000;
const JUMP_TO_HOME_MENU: u32 = 0x002C_0044;
const PREPARE_TO_DO_APPLICATION_JUMP: u32 = 0x0031_0100;
const DO_APPLICATION_JUMP: u32 = 0x0032_0084;
const REPLY_SLEEP_QUERY: u32 = 0x003E_0080;
const REPLY_SLEEP_NOTIFICATION_COMPLETE: u32 = 0x003F_0040;
const SEND_CAPTURE_BUFFER_INFO: u32 = 0x0040_0042;
const SLEEP_SYSTEM: u32 = 0x0042_0080;
const NOTIFY_TO_WAIT: u32 = 0x0043_0040;
const APPLET_UTILITY: u32 = 0x004B_00C2;

const PROGRAM: u32 = 0x300;
const MENU: u32 = 0x101;
const KEYBOARD: u32 = 0x401;
const NO_POSITION: u32 = u32::MAX;
const APPLET_REQUEST: u32 = 2;
const CAPTURE_REQUEST: u32 = 16;
const CAPTURE_RECORD_SIZE: u32 = 0x20;
const LARGEST_PARAMETER: u32 = 0x1000;
const THIS_TITLE: u32 = 2;
const WAKE_WHEN_LID_OPENS: u32 = 1 << 6;

const NO_PARAMETER: ResultCode = ResultCode(0xC8A0_CFEF);
const NO_APPLET: ResultCode = ResultCode(0xC880_CFFA);

/// Checks the null handle and the buffer with which a parameter is sent.
fn parameter_bytes(message: &Message, size: u32) -> Result<&[u8], String> {
    match &message.items[..] {
        [Item::Handles { moved, objects }, _] if !moved && objects[..] == [None] => {
            message.sized_static_buffer(0, size)
        }
        _ => stop_run!("a parameter must come with a copied handle of 0"),
    }
}

fn utility_step(message: &Message, id: u32, size: u32) -> Result<Step, String> {
    Ok(match (id, message.sized_static_buffer(1, size)?) {
        (4, [0]) => Step::MaySleep,
        (5, &[mask, 0, 0, 0, 1, 0, 0, 0]) => Step::Lock(mask.into()),
        (7, &[mask, 0, 0, 0]) => Step::Unlock(mask.into()),
        (_, input) => stop_run!("AppletUtility {id} with the input {input:?} is not modelled"),
    })
}

impl<M: Machine> System<M> {
    pub(super) fn serve_life_cycle(&mut self, request: &Request) -> Result<Message, String> {
        let message = request.message;
        let success = |values: &[u32]| message.reply(ResultCode::SUCCESS, values);
        let apt = &mut self.world.apt;
        match (message.header(), &message.words[..]) {
            (INITIALIZE, [PROGRAM, 0]) => {
                self.take_step(request, Step::Initialize)?;
                let events = self.world.apt.events;
                let objects = events.map(|id| Some(self.objects.retain(id))).to_vec();
                let (mut reply, moved) = (success(&[]), false);
                reply.items.push(Item::Handles { moved, objects });
                return Ok(reply);
            }
            (GET_APPLET_MAN_INFO, [NO_POSITION | 0xFF]) => {
                let (position, active) = match apt.life.phase {
                    Phase::InFront | Phase::Jumping | Phase::Closing => (0, PROGRAM),
                    _ => (2, MENU),
                };
                return Ok(success(&[
                    low_byte(position),
                    low_half(0),
                    low_half(MENU),
                    low_half(active),
                ]));
            }
            (IS_REGISTERED, &[id]) => {
                let is_registered = match id {
                    MENU => !self.switches.is_on(Switch::NoHomeMenu),
                    PROGRAM => !matches!(apt.life.phase, Phase::NotStarted | Phase::Closed),
                    KEYBOARD => apt.keyboard.is_registered(self.now),
                    _ => false,
                };
                return Ok(success(&[low_byte(is_registered)]));
            }
            (INQUIRE_NOTIFICATION, [PROGRAM]) => {
                return Ok(success(&[low_byte(self.read_signal()?)]));
            }
            (RECEIVE_PARAMETER | GLANCE_PARAMETER, &[PROGRAM, size @ ..=LARGEST_PARAMETER]) => {
                return self.read_parameter(request, size);
            }
            (CANCEL_PARAMETER, [0, 0, 1, PROGRAM]) => {
                let stray = apt
                    .life
                    .parameter
                    .take_if(|it| matches!(it, Parameter::Stray(_)));
                if apt.life.parameter.is_some() {
                    stop_run!("CancelParameter would drop a parameter that the program needs");
                }
                return Ok(success(&[low_byte(stray.is_some())]));
            }
            (SLEEP_SYSTEM, [0, WAKE_WHEN_LID_OPENS]) => {
                if !std::mem::take(&mut apt.owes_sleep_system) {
                    stop_run!("SleepSystem came, and the program has not read signal 10");
                }
            }
            (REPLY_SLEEP_QUERY, &[PROGRAM, answer]) => {
                let signal = apt.sleep.reply_to_query(answer)?;
                apt.signals.extend(signal);
            }
            (REPLY_SLEEP_NOTIFICATION_COMPLETE, [PROGRAM]) => {
                let dsp = &self.world.dsp;
                dsp.require_unloaded("ReplySleepNotificationComplete")?;
                apt.sleep.complete(self.now)?;
            }
            (PREPARE_TO_START_LIBRARY_APPLET, [KEYBOARD]) => {
                if self.world.faults.has(Fault::KeyboardIsMissing) {
                    return Ok(message.reply(NO_APPLET, &[]));
                }
                apt.keyboard.prepare(self.now);
                // A press that crosses this request goes to the keyboard.
                match apt.life.pressed.take() {
                    Some(Signal::Power) => apt.gestures.push_front(Gesture::Power),
                    Some(_) => apt.gestures.push_front(Gesture::Home),
                    None => {}
                }
                self.take_step(request, Step::PrepareToStartLibraryApplet)?;
            }
            (SEND_PARAMETER, [PROGRAM, KEYBOARD, APPLET_REQUEST, CAPTURE_RECORD_SIZE]) => {
                let record = parameter_bytes(message, CAPTURE_RECORD_SIZE)?;
                self.check_capture_record(record)?;
                self.take_step(request, Step::SendParameterToKeyboard)?;
                self.make_backdrop(record)?;
            }
            (START_LIBRARY_APPLET, [KEYBOARD, SETTINGS_SIZE]) => {
                let settings = message.sized_static_buffer(0, SETTINGS_SIZE)?;
                self.take_step(request, Step::StartLibraryApplet)?;
                self.show_keyboard(settings, message.only_handle())?;
            }
            (APPLET_UTILITY, &[id, input_size, 1]) => {
                self.take_step(request, utility_step(message, id, input_size)?)?;
                return Ok(success(&[0]).with_static(0, vec![0]));
            }
            _ => self.take_step(request, self.plain_step(message)?)?,
        }
        Ok(success(&[]))
    }

    /// Decodes a step whose reply is only a result.
    fn plain_step(&self, message: &Message) -> Result<Step, String> {
        Ok(match (message.header(), &message.words[..]) {
            (ENABLE, [0]) => Step::Enable,
            (FINALIZE, [PROGRAM]) => Step::Finalize,
            (NOTIFY_TO_WAIT, [PROGRAM]) => Step::NotifyToWait,
            (PREPARE_TO_JUMP_TO_HOME_MENU, []) => Step::PrepareToJumpToHomeMenu,
            (SEND_PARAMETER, [PROGRAM, MENU, CAPTURE_REQUEST, CAPTURE_RECORD_SIZE]) => {
                self.check_capture_record(parameter_bytes(message, CAPTURE_RECORD_SIZE)?)?;
                Step::SendParameter
            }
            (SEND_CAPTURE_BUFFER_INFO, [CAPTURE_RECORD_SIZE]) => {
                self.check_capture_record(message.sized_static_buffer(0, CAPTURE_RECORD_SIZE)?)?;
                Step::SendCaptureBufferInfo
            }
            (JUMP_TO_HOME_MENU, [0]) => {
                parameter_bytes(message, 0).and(Ok(Step::JumpToHomeMenu))?
            }
            (PREPARE_TO_CLOSE_APPLICATION, &[returns_to_menu]) => {
                flag(returns_to_menu).and(Ok(Step::PrepareToCloseApplication))?
            }
            (CLOSE_APPLICATION, [0]) => {
                parameter_bytes(message, 0).and(Ok(Step::CloseApplication))?
            }
            (PREPARE_TO_DO_APPLICATION_JUMP, [THIS_TITLE, 0, 0, 0]) => {
                Step::PrepareToDoApplicationJump
            }
            (DO_APPLICATION_JUMP, &[size @ ..=0x300, hmac_size @ (0 | 0x20)]) => {
                message.require_static_order(&[0, 2])?;
                message.sized_static_buffer(0, size)?;
                message.sized_static_buffer(2, hmac_size)?;
                Step::DoApplicationJump
            }
            (_, words) => stop_run!("{}; its words are {words:x?}", unknown_request(message)),
        })
    }

    fn take_step(&mut self, request: &Request, step: Step) -> Result<(), String> {
        let (apt, has_right) = (&mut self.world.apt, self.world.gsp.has_right());
        let hands_over = matches!(
            step,
            Step::PrepareToJumpToHomeMenu | Step::PrepareToStartLibraryApplet
        );
        if hands_over && apt.life.expected.is_empty() {
            apt.life.has_screens = has_right;
        }
        apt.life.follow(step)?;
        if matches!(
            step,
            Step::JumpToHomeMenu
                | Step::CloseApplication
                | Step::DoApplicationJump
                | Step::Finalize
        ) {
            self.world.dsp.require_unloaded(step)?;
        }
        match step {
            Step::MaySleep => apt.sleep.allow(),
            Step::PrepareToJumpToHomeMenu | Step::PrepareToDoApplicationJump
                if self.switches.is_on(Switch::NoHomeMenu) =>
            {
                stop_run!("{step} needs the HOME Menu, which is not registered")
            }
            Step::Initialize
            | Step::JumpToHomeMenu
            | Step::StartLibraryApplet
            | Step::CloseApplication
            | Step::DoApplicationJump
            | Step::Finalize
                if has_right =>
            {
                stop_run!("{step} came while the program holds the GPU right")
            }
            Step::CloseApplication | Step::DoApplicationJump => apt.closer = Some(request.client),
            Step::Receive(Parameter::WakeUp(_)) => {
                self.world.cpu_setting = 0;
                self.world.dsp.set_wanted(None);
            }
            _ => {}
        }
        Ok(())
    }

    fn check_capture_record(&self, bytes: &[u8]) -> Result<(), String> {
        let words = bytes.as_chunks().0.iter().copied();
        let mut record: Vec<u32> = words.map(u32::from_le_bytes).collect();
        // The stereo flag is one byte, and padding.
        record[1] &= 0xFF;
        match self.expected_capture_record() {
            Some(expected) if record != expected => {
                stop_run!("the capture record is {record:x?}, and these screens need {expected:x?}")
            }
            _ => Ok(()),
        }
    }

    fn read_signal(&mut self) -> Result<u8, String> {
        let apt = &mut self.world.apt;
        if apt.life.phase == Phase::NotStarted {
            stop_run!("InquireNotification came before Initialize");
        }
        apt.has_announced_signal = false;
        let Some(signal) = apt.signals.pop_front() else {
            return Ok(0);
        };
        apt.sleep.note_read(signal);
        apt.owes_sleep_system |= signal == Signal::TrySleep;
        apt.life.is_told_to_close |= matches!(signal, Signal::Shutdown | Signal::OrderToClose);
        Ok(signal as u8)
    }

    fn read_parameter(&mut self, request: &Request, size: u32) -> Result<Message, String> {
        let message = request.message;
        let Some(parameter) = self.world.apt.life.parameter else {
            return Ok(message.reply(NO_PARAMETER, &[]));
        };
        match (parameter, message.header()) {
            // Even a glance takes those that are for the sound processor.
            (Parameter::Stray(command @ (8 | 9)), _) => {
                let since = (command == 8).then_some(self.now);
                self.world.dsp.set_wanted(since);
                self.world.apt.life.parameter = None;
            }
            (Parameter::Stray(_), RECEIVE_PARAMETER) => self.world.apt.life.parameter = None,
            (_, RECEIVE_PARAMETER) => self.take_step(request, Step::Receive(parameter))?,
            _ => {}
        }
        let apt = &self.world.apt;
        let (mut sender, block) = match apt.keyboard.backdrop {
            Some((block, _)) => (KEYBOARD, block),
            None => (MENU, apt.capture_block),
        };
        let mut contents = Vec::new();
        if parameter == Parameter::WakeUp(WakeUp::AppletEnded) {
            (sender, contents) = (KEYBOARD, apt.keyboard.returned.clone());
        }
        let length = size.min(contents.len() as u32);
        contents.resize(size as usize, 0);
        let handle = (parameter == Parameter::Response).then(|| self.objects.retain(block));
        let reply = message.reply(
            ResultCode::SUCCESS,
            &[
                low_half(sender),
                low_byte(parameter.command() as u8),
                length,
            ],
        );
        let reply = reply.with_handle(handle, true);
        Ok(reply.with_static(0, contents))
    }
}
