//! The ways out of APT.

use super::applet::Applet;
use super::status;
use crate::horizon::ipc::Static;
use crate::horizon::services::apt::{self, Apt};
use crate::horizon::services::srv::Manager;

/// The program's last step, which may end the process.
#[must_use]
pub(crate) enum LastStep {
    None,
    Close(Apt),
    ReturnToLauncher(fn()),
}

impl Applet {
    /// Takes the route that the system or the launcher asks for, up to its last step.
    pub(super) fn leave(self) -> LastStep {
        let launcher = self.launcher;
        let finalize = apt::Finalize {
            applet: launcher.applet,
        };
        if launcher.keeps_apt() {
            return LastStep::ReturnToLauncher(launcher.go_back);
        }
        if status::get().is_ordered_to_close {
            return self.close();
        }
        if launcher.reuses_apt() {
            self.send(finalize);
            return LastStep::ReturnToLauncher(launcher.go_back);
        }
        if !launcher.wants_restart() {
            return self.close();
        }
        if self.is_registered(self.menu()) {
            self.restart_title();
        } else {
            self.send(finalize);
            drop(self);
            let _ = Manager::connect().and_then(|manager| manager.ask_luma_to_restart());
        }
        LastStep::None
    }

    fn close(self) -> LastStep {
        self.send(apt::PrepareToCloseApplication {
            cancel_preload: true,
        });
        LastStep::Close(self.apt)
    }

    /// The title that the program ran in place of starts again, and Luma3DS loads its launcher.
    fn restart_title(&self) {
        const THIS_TITLE: u32 = 2;
        let zeros = [0; 0x300];
        self.send(apt::PrepareToDoApplicationJump {
            target: THIS_TITLE,
            title: 0,
            medium: 0,
        });
        self.send(apt::DoApplicationJump {
            argument_size: 0x300,
            hmac_size: 0x20,
            argument: Static(&zeros),
            hmac: Static(&zeros[..0x20]),
        });
    }
}

impl LastStep {
    /// If it returns, only ending the process is left.
    pub(crate) fn take(self) {
        match self {
            Self::None => {}
            Self::Close(apt) => drop(apt.call(apt::CloseApplication {
                size: 0,
                handle: None,
                contents: Static(&[]),
            })),
            Self::ReturnToLauncher(go_back) => go_back(),
        }
    }
}
