//! The program as APT sees it: its start, and its answers to the system's signals.
//!
//! Every sequence here and in `menu` and `exit_route` is libctru's, step for step. As there, a step
//! that fails after the start is passed over.

use super::dsp_loan::{self, Reason};
use super::launcher::Launcher;
use super::status::{self, Veto};
use super::{State, Suspension, participant};
use crate::Result;
use crate::base::primitives::shared_static;
use crate::horizon::clock::KernelTimeout;
use crate::horizon::ipc::{Command, StaticMut};
use crate::horizon::services::apt::{self, Apt, Transition, parameter, signal};
use crate::horizon::{Event, RawHandle, Reset, svc};
use crate::wait::lock::Lock;

pub(super) const PARAMETER_BYTES: usize = 0x1000;

shared_static! {
    /// APT fills all of it, though only a library applet's result has contents that count.
    pub(super) static PARAMETER: Lock<[u8; PARAMETER_BYTES]> = Lock::new([0; _]);
}

pub(crate) struct Applet {
    pub(super) apt: Apt,
    pub(super) launcher: Launcher,
    /// For a notification, and for a parameter.
    events: [Event; 2],
    /// Clear from handing the console over until being woken up.
    pub(super) is_active: bool,
    is_asleep: bool,
    /// What the system was told last.
    allows_sleep: bool,
    pub(super) is_home_pressed: bool,
    pub(super) is_power_pressed: bool,
    has_parameter: bool,
    /// Launchers that reuse APT may send a second wake-up.
    pub(super) expects_stray_wake_up: bool,
}

impl Applet {
    /// Registers the program, and waits until the system lets it run.
    pub(super) fn start(launcher: Launcher) -> Result<Self> {
        let apt = Apt::connect()?;
        let events = if launcher.keeps_apt() {
            [Event::new(Reset::OneShot)?, Event::new(Reset::OneShot)?]
        } else {
            let events = apt.call(apt::Initialize {
                applet: launcher.applet,
                attributes: 0,
            })?;
            events.map(Event::from)
        };
        let mut applet = Self {
            apt,
            launcher,
            events,
            is_active: true,
            is_asleep: false,
            allows_sleep: true,
            is_home_pressed: false,
            is_power_pressed: false,
            has_parameter: false,
            expects_stray_wake_up: false,
        };
        if !launcher.keeps_apt() {
            applet.apt.call(apt::Enable { attributes: 0 })?;
            applet.begin_waiting();
            applet.wake_up();
            applet.expects_stray_wake_up = launcher.reuses_apt();
        }
        Ok(applet)
    }

    pub(super) fn send<C: Command>(&self, command: C) -> Option<C::Reply> {
        self.apt.call(command).ok()
    }

    pub(super) fn events(&self) -> [RawHandle; 2] {
        self.events.each_ref().map(|event| event.as_raw())
    }

    pub(super) fn is_asleep(&self) -> bool {
        self.is_asleep
    }

    pub(super) fn owes_a_jump(&self) -> bool {
        (self.is_home_pressed || self.is_power_pressed) && !self.is_asleep
    }

    pub(super) fn allow_sleep(&mut self, is_allowed: bool) {
        if is_allowed == self.allows_sleep || self.launcher.keeps_apt() {
            return;
        }
        self.allows_sleep = is_allowed;
        match is_allowed {
            true => self.apt.sleep_if_lid_is_shut(),
            false => self.answer_sleep_query(false),
        }
    }

    fn answer_sleep_query(&self, accept: bool) {
        let applet = self.launcher.applet;
        self.send(apt::ReplySleepQuery { applet, accept });
    }

    /// Lets the system send HOME again.
    pub(super) fn finish_with_home(&mut self) {
        self.is_home_pressed = false;
        self.apt.unlock_transition(Transition::Home);
        self.apt.sleep_if_lid_is_shut();
    }

    pub(super) fn begin_waiting(&mut self) {
        let applet = self.launcher.applet;
        self.send(apt::NotifyToWait { applet });
        self.is_active = false;
    }

    /// Waits for the system to wake the program, and gives the command that did.
    pub(super) fn wake_up(&mut self) -> u8 {
        let command = self.receive(parameter::is_wake_up);
        self.is_active = true;
        match command {
            parameter::WAKE_UP => {}
            parameter::WAKE_UP_TO_CLOSE => order_to_close(),
            _ => participant::resume(Suspension::Applet),
        }
        match command {
            parameter::WAKE_UP_TO_CLOSE => {}
            parameter::WAKE_UP_TO_CANCEL_ALL | parameter::WAKE_UP_TO_LAUNCH => dsp_loan::forfeit(),
            _ => dsp_loan::take_back(Reason::Any),
        }
        if command == parameter::WAKE_UP_TO_JUMP {
            self.is_home_pressed = true;
            self.apt.lock_transition(Transition::Home);
        } else {
            self.apt.unlock_transition(Transition::Start);
            self.apt.sleep_if_lid_is_shut();
        }
        command
    }

    /// Takes parameters until one is wanted, and answers signals meanwhile.
    pub(super) fn receive(&mut self, is_wanted: fn(u8) -> bool) -> u8 {
        loop {
            self.await_parameter();
            let received = self.send(apt::ReceiveParameter {
                applet: self.launcher.applet,
                size: PARAMETER_BYTES as u32,
                contents: StaticMut(&mut *PARAMETER.lock()),
            });
            match received {
                Some((_, command)) if is_wanted(command) => return command,
                _ => {}
            }
        }
    }

    pub(super) fn await_parameter(&mut self) {
        while !core::mem::take(&mut self.has_parameter) {
            self.answer_one(KernelTimeout::FOREVER);
        }
    }

    /// Says whether there was anything to answer.
    pub(super) fn answer_one(&mut self, timeout: KernelTimeout) -> bool {
        let signalled = wait(&self.events(), timeout);
        signalled.map(|index| self.answer(index)).is_some()
    }

    /// One of the [`events`](Self::events) was signalled.
    pub(super) fn answer(&mut self, index: usize) {
        let _ = self.events[index].clear();
        let applet = self.launcher.applet;
        if index == 1 {
            self.glance();
        } else if let Some(signal) = self.send(apt::InquireNotification { applet }) {
            self.answer_signal(signal);
        }
    }

    fn glance(&mut self) {
        let seen = self.send(apt::GlanceParameter {
            applet: self.launcher.applet,
            size: PARAMETER_BYTES as u32,
            contents: StaticMut(&mut *PARAMETER.lock()),
        });
        match seen.map(|(_, command)| command) {
            None => {}
            Some(parameter::DSP_SLEEP) => dsp_loan::lend(Reason::Request),
            Some(parameter::DSP_WAKE_UP) => dsp_loan::take_back(Reason::Request),
            Some(parameter::WAKE_UP_AFTER_PAUSE) if self.expects_stray_wake_up => {
                self.expects_stray_wake_up = false;
                self.send(apt::CancelParameter {
                    checks_sender: false,
                    sender: 0,
                    checks_receiver: true,
                    receiver: self.launcher.applet,
                });
            }
            Some(_) => self.has_parameter = true,
        }
    }

    fn answer_signal(&mut self, signal: u8) {
        let status = status::get();
        match signal {
            signal::HOME | signal::HOME_TWICE if !self.is_active => {}
            signal::HOME | signal::HOME_TWICE if status.allows(Veto::Home) => {
                self.is_home_pressed = true;
            }
            signal::HOME | signal::HOME_TWICE => self.finish_with_home(),
            signal::POWER => self.is_power_pressed = true,
            signal::POWER_WITHDRAWN => self.is_power_pressed = false,
            signal::SLEEP_QUERY => {
                let is_allowed =
                    !self.is_active || (self.allows_sleep && status.allows(Veto::Sleep));
                self.answer_sleep_query(is_allowed && !status.is_ordered_to_close);
            }
            signal::SLEEP_BEGINS => self.fall_asleep(),
            signal::AWAKE => self.awaken(),
            signal::TRY_SLEEP => drop(self.send(apt::SleepSystem {
                power_events: 0,
                mcu_interrupts: 1 << 6,
            })),
            signal::SHUTDOWN | signal::ORDER_TO_CLOSE => order_to_close(),
            _ => {}
        }
    }

    fn fall_asleep(&mut self) {
        dsp_loan::lend(Reason::Sleep);
        self.is_asleep = self.is_active;
        if self.is_asleep {
            participant::suspend(Suspension::Sleep);
        }
        change_state(State::Running, State::Asleep);
        let applet = self.launcher.applet;
        self.send(apt::ReplySleepNotificationComplete { applet });
    }

    fn awaken(&mut self) {
        dsp_loan::take_back(Reason::Sleep);
        if core::mem::take(&mut self.is_asleep) {
            participant::resume(Suspension::Sleep);
        }
        change_state(State::Asleep, State::Running);
    }
}

fn change_state(from: State, to: State) {
    status::update(|status| {
        if status.state == from {
            status.enter(to);
        }
    });
}

fn order_to_close() {
    status::update(|status| {
        status.is_ordered_to_close = true;
        status.ask_for_exit();
    });
    // If the DSP is lent, the waits for sound must end without it.
    participant::resume(Suspension::Sound);
}

/// The index of the handle that was signalled, or `None` after `timeout`.
pub(super) fn wait(handles: &[RawHandle], timeout: KernelTimeout) -> Option<usize> {
    let Ok(index) = svc::wait_any_for(handles, timeout) else {
        panic!("one of the life cycle's events was closed by other code");
    };
    index
}
