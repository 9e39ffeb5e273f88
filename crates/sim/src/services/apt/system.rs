//! The system's side of the life cycle: it passes on what the person does, and loses patience.

use super::life::Phase;
use super::protocol::{Debt, Parameter, Signal, WakeUp};
use super::sleep::Wakefulness;
use crate::machine::Machine;
use crate::services::System;
use crate::stop::{Stop, warn};
use crate::time::Ticks;

const HOME_NOTIFICATION: u32 = 0x204;
const POWER_NOTIFICATION: u32 = 0x202;

/// Something that the person asks of the system.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gesture {
    Home,
    LeaveMenu(WakeUp),
    /// HOME if need be, and then closing from the menu.
    Close,
    Power,
    /// A signal that no single press of a button stands for.
    Send(Signal),
    StrayParameter(u32),
}

impl<M: Machine> System<M> {
    pub(in crate::services) fn make_gesture(&mut self, gesture: Gesture) {
        self.world.apt.gestures.push_back(gesture);
    }

    /// The lid must not be that way already.
    pub(in crate::services) fn tell_apt_of_lid(&mut self, is_shut: bool) {
        let apt = &mut self.world.apt;
        let signal = apt.sleep.move_lid(is_shut);
        apt.signals.extend(signal);
    }

    /// Does whatever the program's latest request, or the person's latest action, has made due.
    pub(in crate::services) fn run_applet_manager(&mut self) {
        while self.take_next_initiative() {}

        let apt = &mut self.world.apt;
        let debt = apt.debt();
        if apt.owed.map(|(owed, _)| owed) != debt {
            apt.owed = debt.map(|debt| (debt, self.now));
        }
        let has_signal = !apt.signals.is_empty();
        let had_signal = std::mem::replace(&mut apt.has_announced_signal, has_signal);
        let parameter = apt.life.parameter;
        let announced = std::mem::replace(&mut apt.announced_parameter, parameter);
        let [signal_event, parameter_event] = apt.events;
        if has_signal && !had_signal {
            self.set_event(signal_event);
        }
        if parameter.is_some() && parameter != announced {
            self.set_event(parameter_event);
        }
    }

    /// Tells whether there was one.
    fn take_next_initiative(&mut self) -> bool {
        let apt = &mut self.world.apt;
        if matches!(apt.life.phase, Phase::Closing | Phase::Closed) {
            apt.gestures.clear();
            apt.signals.clear();
            apt.owes_sleep_system = false;
            apt.sleep.state = Wakefulness::Awake;
        }
        let is_calm = apt.signals.is_empty() && apt.sleep.state == Wakefulness::Awake;
        if !is_calm || !apt.life.is_at_rest() {
            return false;
        }
        let is_in_menu = apt.life.phase == Phase::InMenu;
        let is_in_keyboard = apt.life.phase == Phase::InKeyboard;
        if apt.life.is_told_to_close || is_in_menu && apt.is_powering_off {
            if is_in_menu || is_in_keyboard {
                self.wake_program(WakeUp::Close);
            }
            return false;
        }
        if let Some(query) = apt.sleep.ask_if_wanted() {
            apt.signals.push_back(query);
            return false;
        }
        match apt.gestures.pop_front() {
            None => return self.answer_keyboard(),
            Some(gesture) if is_in_keyboard => self.obey_in_keyboard(gesture),
            Some(gesture) => self.obey_gesture(gesture, is_in_menu),
        }
        true
    }

    /// The keyboard answers HOME and POWER itself, by closing.
    fn obey_in_keyboard(&mut self, gesture: Gesture) {
        let apt = &mut self.world.apt;
        match gesture {
            Gesture::Home if apt.keyboard.allows_home() => self.wake_program(WakeUp::JumpAgain),
            Gesture::Home => apt.life.declined += 1,
            Gesture::Power => {
                self.obey_gesture(gesture, true);
                self.wake_program(WakeUp::Power);
            }
            Gesture::Send(Signal::HomeTwice) => self.obey_in_keyboard(Gesture::Home),
            _ => self.obey_gesture(gesture, false),
        }
    }

    fn obey_gesture(&mut self, gesture: Gesture, is_in_menu: bool) {
        let apt = &mut self.world.apt;
        match gesture {
            Gesture::Home if is_in_menu => apt.life.wake_up(WakeUp::Resume),
            Gesture::Close if is_in_menu => apt.life.wake_up(WakeUp::Close),
            Gesture::LeaveMenu(wake_up) if is_in_menu => apt.life.wake_up(wake_up),
            Gesture::LeaveMenu(_) => warn("the menu is not in front, so it cannot be left"),
            Gesture::Close => {
                apt.gestures.push_front(Gesture::LeaveMenu(WakeUp::Close));
                apt.gestures.push_front(Gesture::Home);
            }
            Gesture::Home => {
                apt.life.pressed = Some(Signal::Home);
                apt.signals.push_back(Signal::Home);
                self.publish_notification(HOME_NOTIFICATION);
            }
            Gesture::Power => {
                apt.is_powering_off = true;
                apt.life.pressed = (!is_in_menu).then_some(Signal::Power);
                apt.signals.push_back(Signal::Power);
                self.publish_notification(POWER_NOTIFICATION);
            }
            Gesture::Send(signal) => {
                if signal == Signal::HomeTwice && !is_in_menu {
                    apt.life.pressed = Some(Signal::Home);
                }
                apt.signals.push_back(signal);
            }
            Gesture::StrayParameter(command) => {
                apt.life.parameter = Some(Parameter::Stray(command))
            }
        }
    }

    pub(in crate::services) fn check_patience(&self) -> Result<(), Stop> {
        let apt = &self.world.apt;
        match apt.owed {
            Some((debt, since)) if since + apt.patience <= self.now => {
                Err(self.stalemate(&format!(
                    "the program has frozen the console: \
                     the system has waited {:?} for it to {debt}",
                    apt.patience.duration(),
                )))
            }
            _ => Ok(()),
        }
    }

    /// Makes a fault of a clean exit that leaves the system waiting.
    pub(in crate::services) fn judge_exit(&self, stop: Stop) -> Stop {
        let phase = self.world.apt.life.phase;
        if stop != Stop::Exit(0) || matches!(phase, Phase::NotStarted | Phase::Closed) {
            return stop;
        }
        self.system_fault(
            "the program started APT, and exited without CloseApplication, DoApplicationJump or \
             Finalize",
        )
    }
}

impl super::Apt {
    pub fn end_of_patience(&self) -> Option<Ticks> {
        self.owed.map(|(_, since)| since + self.patience)
    }

    fn debt(&self) -> Option<Debt> {
        let life = &self.life;
        let needs_apt = !self.gestures.is_empty() || self.sleep.wants_to_ask;
        match self.sleep.state {
            Wakefulness::Asleep { .. } => None,
            _ if !self.signals.is_empty() => Some(Debt::Read(self.signals[0])),
            Wakefulness::Asked => Some(Debt::Answer(Signal::SleepQuery)),
            Wakefulness::Told => Some(Debt::Answer(Signal::SleepBegins)),
            _ if !life.expected.is_empty() => Some(Debt::Step(life.expected[0])),
            _ if life.parameter.is_some() => Some(Debt::TakeParameter),
            _ if self.owes_sleep_system => Some(Debt::Answer(Signal::TrySleep)),
            _ if life.is_told_to_close => Some(Debt::Exit),
            _ if life.phase == Phase::NotStarted && needs_apt => Some(Debt::Start),
            _ => life.pressed.map(Debt::Answer),
        }
    }
}
