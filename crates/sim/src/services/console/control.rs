//! The control port's commands for the life cycle, the screens, the buttons, the keyboard and the
//! console's circumstances.

use super::Action;
use crate::kernel::calls::flag;
use crate::kernel::ipc::Rights;
use crate::kernel::ipc::message::Message;
use crate::machine::Machine;
use crate::picture::{Colour, SCREEN_HEIGHT, Screen};
use crate::result::stop_run;
use crate::services::apt::Step;
use crate::services::{Condition, Gesture, Input, Reply, Signal, System, WakeUp, unknown_request};
use crate::time::{Ticks, join_words};

const SET_BUTTONS: u32 = 0x0301_0080;
const SET_CIRCLE_PAD: u32 = 0x0302_00C0;
const SET_TOUCH: u32 = 0x0303_0100;
const PRESS_HOME: u32 = 0x0304_0040;
const LEAVE_MENU: u32 = 0x0305_0080;
const PRESS_POWER: u32 = 0x0306_0040;
const SET_LID: u32 = 0x0307_0080;
const ORDER_TO_CLOSE: u32 = 0x0308_0080;
const LIFE_STATUS: u32 = 0x0309_0000;
const SET_PATIENCE: u32 = 0x030A_0040;
const RELAUNCH: u32 = 0x030B_0000;
const SCREEN_STATUS: u32 = 0x030C_0000;
const READ_PIXEL: u32 = 0x030D_00C0;
const COUNT_PIXELS: u32 = 0x030E_0080;
const SEND_RARE_SIGNAL: u32 = 0x030F_0080;
const SEND_STRAY_PARAMETER: u32 = 0x0310_0080;
const TYPE: u32 = 0x0311_0082;
const CLOSE_KEYBOARD: u32 = 0x0312_0080;
const READ_KEYBOARD: u32 = 0x0313_0042;
const SET_C_STICK: u32 = 0x0314_00C0;
const SET_CONDITION: u32 = 0x0315_00C0;
const SET_DATE_TIME: u32 = 0x0316_0080;
const SET_LOCALE: u32 = 0x0317_0080;

/// `arguments` follow the delay.
fn action(request: &Message, arguments: &[u32]) -> Result<Action, String> {
    let signed = |x: u32, y: u32| [x.cast_signed(), y.cast_signed()];
    Ok(match (request.header(), arguments) {
        (SET_BUTTONS, &[held]) => Action::Input(Input::hold_only(held)?),
        (SET_CIRCLE_PAD, &[x, y]) => Action::Input(Input::circle(signed(x, y))?),
        (SET_C_STICK, &[x, y]) => Action::Input(Input::c_stick(signed(x, y))?),
        (SET_CONDITION, &[0, percent]) => Action::Condition(Condition::battery(percent)?),
        (SET_CONDITION, &[1, is_in]) => Action::Condition(Condition::Charger(flag(is_in)?)),
        (SET_CONDITION, &[2, are_in]) => Action::Condition(Condition::Headphones(flag(are_in)?)),
        (SET_CONDITION, &[3, percent]) => Action::Condition(Condition::slider(percent)?),
        (SET_CONDITION, &[4, bars]) => Action::Condition(Condition::wifi(bars)?),
        (SET_TOUCH, &[down, x, y]) if flag(down)? => Action::Input(Input::touch(signed(x, y))?),
        (SET_TOUCH, _) => Action::Input(Input::Lift),
        (PRESS_HOME, []) => Action::Gesture(Gesture::Home),
        (LEAVE_MENU, [11]) => Action::Gesture(Gesture::LeaveMenu(WakeUp::Resume)),
        (LEAVE_MENU, [12]) => Action::Gesture(Gesture::Close),
        (LEAVE_MENU, [15]) => Action::Gesture(Gesture::LeaveMenu(WakeUp::JumpAgain)),
        (CLOSE_KEYBOARD, &[confirms]) if flag(confirms)? => Action::Reply(Reply::Confirm),
        (CLOSE_KEYBOARD, _) => Action::Reply(Reply::Cancel),
        (PRESS_POWER, []) => Action::Gesture(Gesture::Power),
        (SET_LID, &[is_shut]) if flag(is_shut)? => Action::ShutLid,
        (SET_LID, _) => Action::OpenLid,
        (ORDER_TO_CLOSE, [7]) => Action::Gesture(Gesture::Send(Signal::Shutdown)),
        (ORDER_TO_CLOSE, [11]) => Action::Gesture(Gesture::Send(Signal::OrderToClose)),
        (SEND_RARE_SIGNAL, [2]) => Action::Gesture(Gesture::Send(Signal::HomeTwice)),
        (SEND_RARE_SIGNAL, [10]) => Action::Gesture(Gesture::Send(Signal::TrySleep)),
        (SEND_STRAY_PARAMETER, &[command @ (8 | 9 | 11)]) => {
            Action::Gesture(Gesture::StrayParameter(command))
        }
        _ => return Err(unknown_request(request)),
    })
}

fn colour_word([red, green, blue]: Colour) -> u32 {
    u32::from_be_bytes([0, red, green, blue])
}

impl<M: Machine> System<M> {
    /// Gives the reply from word 2 on.
    pub(in crate::services) fn control_console(
        &mut self,
        request: &Message,
    ) -> Result<Vec<u32>, String> {
        self.take_due_samples();
        self.deliver_due_vblanks()?;
        match (request.header(), &request.words[..]) {
            (LIFE_STATUS, []) => return Ok(self.life_status()),
            (SCREEN_STATUS, []) => return Ok(self.screen_status()),
            (READ_PIXEL, &[screen, x, y]) => {
                let (screen, x, y) = (Screen::from_number(screen)?, x as usize, y as usize);
                if x >= screen.width() || y >= SCREEN_HEIGHT {
                    stop_run!("({x}, {y}) is off the screen");
                }
                let colour = self.picture_on(screen).0[y * screen.width() + x];
                return Ok(vec![colour_word(colour)]);
            }
            (COUNT_PIXELS, &[screen, wanted]) => {
                let picture = self.picture_on(Screen::from_number(screen)?);
                let colours = picture.0.into_iter().map(colour_word);
                let count = colours.clone().filter(|&colour| colour == wanted).count();
                let mix = |hash: u32, colour| hash.wrapping_mul(31).wrapping_add(colour);
                return Ok(vec![count as u32, colours.fold(0, mix)]);
            }
            (SET_PATIENCE, &[milliseconds]) => {
                self.world.apt.patience = Ticks::from_micros(u64::from(milliseconds) * 1000);
            }
            (SET_DATE_TIME, &[low, high @ ..=0xFFFF]) => {
                let reading = join_words(low, high).cast_signed();
                self.world.clock.set(reading, self.now);
            }
            (SET_LOCALE, &[language @ ..=11, region @ ..=6]) => {
                self.world.locale.language = language as u8;
                self.world.locale.region = region as u8;
            }
            (RELAUNCH, []) => self.world.apt.relaunch()?,
            (READ_KEYBOARD, &[size]) => return self.read_keyboard(request, size),
            (TYPE, &[micros, size]) => {
                let text = self.read_bytes(request.mapped_buffer(Rights::Read, size)?)?;
                let reply = Reply::Type(String::from_utf8_lossy(&text).into_owned());
                self.act_after(micros, Action::Reply(reply))?;
            }
            (_, [micros, arguments @ ..]) => {
                self.act_after(*micros, action(request, arguments)?)?;
            }
            _ => return Err(unknown_request(request)),
        }
        Ok(Vec::new())
    }

    fn act_after(&mut self, micros: u32, action: Action) -> Result<(), String> {
        if micros == 0 {
            return self.act(action);
        }
        let moment = self.now + Ticks::from_micros(micros.into());
        self.world.agenda.add(moment, action);
        Ok(())
    }

    fn read_keyboard(&mut self, request: &Message, size: u32) -> Result<Vec<u32>, String> {
        let buffer = request.mapped_buffer(Rights::Write, size)?;
        let Some(prompt) = self.world.apt.keyboard.prompt().cloned() else {
            return Ok(vec![0; 6]);
        };
        let texts = prompt.hint.clone() + &prompt.text;
        if texts.len() > size as usize {
            stop_run!("the keyboard's hint and text need {} bytes", texts.len());
        }
        self.write_bytes(buffer.address, texts.as_bytes())?;
        Ok(vec![
            1,
            prompt.hint.len() as u32,
            prompt.text.len() as u32,
            prompt.limit.into(),
            prompt.is_number_pad.into(),
            prompt.is_password.into(),
        ])
    }

    fn life_status(&self) -> Vec<u32> {
        let (life, sleep) = (&self.world.apt.life, &self.world.apt.sleep);
        let route = match life.exit {
            None => 0,
            Some(Step::CloseApplication) => 1,
            Some(Step::DoApplicationJump) => 2,
            Some(_) => 3,
        };
        vec![
            life.phase as u32,
            route,
            sleep.is_lid_shut.into(),
            life.jumps,
            life.declined,
            sleep.sleeps,
            sleep.refusals,
            self.world.cpu_setting,
        ]
    }
}
