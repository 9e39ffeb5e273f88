//! The visit to a library applet, such as the keyboard: a program of the system that takes the
//! screens and the buttons, and leaves the sound alone.

use super::applet::{Applet, PARAMETER, PARAMETER_BYTES};
use super::menu::{RETRY_AFTER, capture_record, top_offset};
use super::status::{self, Veto};
use super::{State, Suspension, participant};
use crate::horizon::clock::KernelTimeout;
use crate::horizon::ipc::{Static, StaticMut};
use crate::horizon::services::apt::{self, parameter};
use crate::horizon::{Handle, MappedBlock};
use crate::wait::lock::Lock;
use crate::{Error, ErrorKind, Result};

/// A pointer, so that a program that visits no applet links none of this.
static PLANNED: Lock<Option<fn(&mut Applet)>> = Lock::new(None);

/// Has the life cycle's thread call `visit`, once the program is in front and awake.
pub(crate) fn plan(visit: fn(&mut Applet)) {
    *PLANNED.lock() = Some(visit);
    participant::wake_thread();
}

pub(super) fn take_planned() -> Option<fn(&mut Applet)> {
    PLANNED.lock().take()
}

pub(crate) struct Visit<'a> {
    pub(crate) applet: u32,
    pub(crate) state: State,
    /// The applet gets these, and gives them back with its result.
    pub(crate) settings: &'a mut [u8],
    pub(crate) memory: &'a Handle,
    /// Copies the top and the bottom screen to those offsets of the block.
    pub(crate) capture: fn(&MappedBlock, [usize; 2]),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    WithResult,
    /// HOME, POWER or the exit came first.
    Interrupted,
}

impl Applet {
    /// Whether an applet may end itself for the HOME Menu.
    pub(crate) fn allows_home(&self) -> bool {
        status::get().allows(Veto::Home) && self.is_registered(self.menu())
    }

    /// Hands the console to an applet, and returns when that has ended.
    pub(crate) fn visit_library_applet(&mut self, visit: Visit<'_>) -> Result<Ending> {
        if self.launcher.keeps_apt() {
            let message = "this launcher does not let a program start the system's applets";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        self.allow_sleep(false);
        self.catch_up();
        if self.owes_a_jump() || status::get().is_exiting() {
            return Ok(Ending::Interrupted);
        }
        let applet = visit.applet;
        self.expects_stray_wake_up = false;
        self.apt.call(apt::PrepareToStartLibraryApplet { applet })?;
        status::update(|status| status.enter(visit.state));

        participant::suspend(Suspension::Applet);
        self.give_backdrop(&visit);
        participant::release();
        let started = self.apt.call(apt::StartLibraryApplet {
            applet,
            size: visit.settings.len() as u32,
            handle: visit.memory,
            contents: Static(visit.settings),
        });
        match started {
            Ok(()) => Ok(self.await_result(visit.settings)),
            Err(error) => {
                participant::resume(Suspension::Applet);
                status::update(|status| status.enter(State::Running));
                Err(error)
            }
        }
    }

    /// Answers the signals that have come, and sits out a sleep that was agreed to already.
    fn catch_up(&mut self) {
        while self.answer_one(KernelTimeout::ZERO) {}
        while self.is_asleep() && !status::get().is_ordered_to_close {
            self.answer_one(KernelTimeout::FOREVER);
        }
    }

    /// Unlike the menu, a library applet leaves it to the program to copy the screens.
    fn give_backdrop(&mut self, visit: &Visit<'_>) {
        let formats = participant::save_picture();
        let record = capture_record(formats.unwrap_or_default());
        while !self.is_registered(visit.applet) {
            self.answer_one(RETRY_AFTER);
        }
        self.send_capture_record(visit.applet, parameter::REQUEST, &record);
        if let (Some(block), Some([_, bottom])) = (self.receive_response(), formats) {
            let bytes = u32::from_le_bytes([record[0], record[1], record[2], record[3]]);
            // Without it, only the backdrop is wrong.
            if let Ok(block) = MappedBlock::of_another_heap(block, bytes as usize) {
                (visit.capture)(&block, [top_offset(bottom) as usize, 0]);
            }
        }
        self.confirm_capture(&record);
    }

    fn receive_response(&mut self) -> Option<Handle> {
        loop {
            self.await_parameter();
            let received = self.send(apt::ReceiveParameterWithHandle {
                applet: self.launcher.applet,
                size: PARAMETER_BYTES as u32,
                contents: StaticMut(&mut *PARAMETER.lock()),
            });
            if let Some((_, parameter::RESPONSE, _, block)) = received {
                return block;
            }
        }
    }

    fn await_result(&mut self, result: &mut [u8]) -> Ending {
        self.begin_waiting();
        self.apt.sleep_if_lid_is_shut();
        let command = self.wake_up();
        result.copy_from_slice(&PARAMETER.lock()[..result.len()]);
        if command != parameter::WAKE_UP_TO_JUMP {
            self.finish_with_home();
        }
        if command != parameter::WAKE_UP_TO_CLOSE {
            status::update(|status| status.enter(State::Running));
        }
        match command {
            parameter::WAKE_UP_TO_CLOSE..=parameter::WAKE_UP_TO_JUMP => Ending::Interrupted,
            _ => Ending::WithResult,
        }
    }
}
