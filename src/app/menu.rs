//! The visit to the HOME Menu.

use core::time::Duration;

use super::applet::Applet;
use super::dsp_loan::{self, Reason};
use super::{State, Suspension, participant, status};
use crate::horizon::clock::KernelTimeout;
use crate::horizon::ipc::Static;
use crate::horizon::services::apt::{self, parameter};

pub(super) const RETRY_AFTER: KernelTimeout =
    KernelTimeout::from_duration(Duration::from_millis(10));

impl Applet {
    /// Hands the console to the menu, and returns when the menu hands it back or closes the program.
    pub(super) fn visit_menu(&mut self) {
        let menu = self.menu();
        if !self.is_registered(menu) {
            return self.do_without_menu();
        }
        self.allow_sleep(false);
        self.expects_stray_wake_up = false;
        self.send(apt::PrepareToJumpToHomeMenu {});
        status::update(|status| status.enter(State::InMenu));

        participant::suspend(Suspension::Applet);
        let formats = participant::save_picture().unwrap_or_default();
        let record = capture_record(formats);
        self.send_capture_record(menu, parameter::CAPTURE_REQUEST, &record);
        self.receive(|command| command == parameter::RESPONSE);
        self.confirm_capture(&record);
        dsp_loan::lend(Reason::Menu);
        participant::release();
        self.send(apt::JumpToHomeMenu {
            size: 0,
            handle: None,
            contents: Static(&[]),
        });
        self.begin_waiting();
        self.apt.sleep_if_lid_is_shut();

        let command = self.wake_up();
        if command == parameter::WAKE_UP_TO_JUMP {
            return;
        }
        self.finish_with_home();
        if command != parameter::WAKE_UP_TO_CLOSE {
            status::update(|status| status.enter(State::Running));
        }
    }

    /// HOME is declined, and POWER ends the program, which leaves the launcher to answer the next.
    fn do_without_menu(&mut self) {
        if core::mem::take(&mut self.is_power_pressed) {
            status::update(|status| status.ask_for_exit());
        }
        if self.is_home_pressed {
            self.finish_with_home();
        }
    }

    pub(super) fn send_capture_record(&mut self, receiver: u32, command: u8, record: &[u8; 32]) {
        let sender = self.launcher.applet;
        let request = || apt::SendParameter {
            sender,
            receiver,
            command,
            size: record.len() as u32,
            handle: None,
            contents: Static(record),
        };
        while self.send(request()).is_none() {
            self.answer_one(RETRY_AFTER);
        }
    }

    pub(super) fn confirm_capture(&self, record: &[u8; 32]) {
        self.send(apt::SendCaptureBufferInfo {
            size: record.len() as u32,
            record: Static(record),
        });
    }

    pub(super) fn menu(&self) -> u32 {
        let applets = self.send(apt::GetAppletManInfo { position: -1 });
        applets.map_or(0, |(_, _, menu, _)| menu.into())
    }

    pub(super) fn is_registered(&self, applet: u32) -> bool {
        self.send(apt::IsRegistered { applet }) == Some(true)
    }
}

fn pixel_bytes(format: u32) -> u32 {
    match format & 7 {
        0 => 4,
        1 => 3,
        _ => 2,
    }
}

/// In an applet's copy of the screens, the top one follows the bottom one.
pub(super) fn top_offset(bottom_format: u32) -> u32 {
    0x14000 * pixel_bytes(bottom_format)
}

/// How an applet is to lay out its copy of the two screens, neither of which is in 3D.
pub(super) fn capture_record(formats: [u32; 2]) -> [u8; 32] {
    let [top, bottom] = formats.map(|format| format & 7);
    let top_offset = top_offset(bottom);
    let size = top_offset + 0x20000 * pixel_bytes(top);
    let words: [u32; 8] = [size, 0, top_offset, top_offset, top, 0, 0, bottom];
    core::array::from_fn(|index| words[index / 4].to_le_bytes()[index % 4])
}
