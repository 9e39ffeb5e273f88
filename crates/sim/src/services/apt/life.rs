//! The program's side of its life cycle: the sequences that it must follow step for step.

use std::collections::VecDeque;

use super::protocol::{HOME_LOCK, Parameter, Signal, Step, WAKE_UP_LOCK, WakeUp};
use crate::result::stop_run;

/// The number is what the control port reports.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Phase {
    #[default]
    NotStarted = 0,
    Starting = 1,
    InFront = 2,
    Jumping = 3,
    InMenu = 4,
    Closing = 5,
    Closed = 6,
    InKeyboard = 7,
}

impl Phase {
    fn describe(self) -> &'static str {
        match self {
            Self::NotStarted => "before Initialize",
            Self::Starting => "during start-up",
            Self::InFront => "outside any sequence",
            Self::Jumping | Self::InMenu => "while the menu is in front: wait for the wake-up",
            Self::InKeyboard => "while the keyboard is in front: wait for the wake-up",
            Self::Closing | Self::Closed => "after the program has closed",
        }
    }
}

#[derive(Default)]
pub(crate) struct Life {
    pub phase: Phase,
    /// The rest of the sequence that the program is in.
    pub(super) expected: VecDeque<Step>,
    /// What the program has yet to receive.
    pub(super) parameter: Option<Parameter>,
    /// The button that the program has yet to answer with a jump.
    pub(super) pressed: Option<Signal>,
    pub(super) is_told_to_close: bool,
    /// The keyboard counts as the menu here.
    pub menu_has_right: bool,
    pub(super) menu_has_dsp: bool,
    /// Whether the program held the GPU right when it began its latest jump.
    pub(super) has_screens: bool,
    /// The last step of the route by which it left.
    pub exit: Option<Step>,
    pub jumps: u32,
    pub declined: u32,
}

impl Life {
    /// Accepts the next step of the present sequence, or the first of a new one.
    pub fn follow(&mut self, step: Step) -> Result<(), String> {
        match self.expected.front() {
            Some(&next) if next == step => _ = self.expected.pop_front(),
            // Any thread may allow sleep at any time.
            _ if step == Step::MaySleep && self.phase != Phase::NotStarted => {}
            Some(next) => stop_run!("{step} came out of order: {next} is next"),
            None => self.begin(step)?,
        }
        self.take_effect(step);
        Ok(())
    }

    /// For a request that also has a use outside the sequences.
    pub fn follow_if_awaited(&mut self, step: Step) -> Result<(), String> {
        if self.expected.contains(&step) {
            self.follow(step)?;
        }
        Ok(())
    }

    pub fn forget_screens(&mut self) {
        self.has_screens = false;
        self.expected.retain(|step| !step.is_for_gsp());
    }

    /// Whether the system may begin something new.
    pub(super) fn is_at_rest(&self) -> bool {
        matches!(
            self.phase,
            Phase::InFront | Phase::InMenu | Phase::InKeyboard
        ) && self.expected.is_empty()
            && self.pressed.is_none()
            && self.parameter.is_none()
    }

    pub(super) fn wake_up(&mut self, wake_up: WakeUp) {
        let parameter = Parameter::WakeUp(wake_up);
        self.parameter = Some(parameter);
        self.expect(&[Step::Receive(parameter)]);
        if wake_up != WakeUp::Close {
            self.expect(&[Step::AcquireRight, Step::RestoreVram]);
        }
        match wake_up {
            WakeUp::JumpAgain => self.expect(&[Step::Lock(HOME_LOCK)]),
            _ => self.expect(&[
                Step::Unlock(WAKE_UP_LOCK),
                Step::MaySleep,
                Step::Unlock(HOME_LOCK),
                Step::MaySleep,
            ]),
        }
    }

    fn expect(&mut self, steps: &[Step]) {
        let wanted = |step: &&Step| self.has_screens || !step.is_for_gsp();
        self.expected.extend(steps.iter().filter(wanted));
    }

    fn begin(&mut self, step: Step) -> Result<(), String> {
        let may_start = self.phase == Phase::NotStarted || self.exit == Some(Step::Finalize);
        match step {
            Step::Initialize if may_start => {
                (self.phase, self.exit, self.menu_has_right) = (Phase::Starting, None, true);
                self.expect(&[
                    Step::Enable,
                    Step::NotifyToWait,
                    Step::Receive(Parameter::WakeUp(WakeUp::Start)),
                    Step::Unlock(WAKE_UP_LOCK),
                    Step::MaySleep,
                ]);
            }
            _ if self.phase != Phase::InFront => stop_run!("{step} came {}", self.phase.describe()),
            Step::Unlock(HOME_LOCK) => {
                let home = self.pressed.take_if(|button| *button == Signal::Home);
                self.declined += u32::from(home.is_some());
                self.expect(&[Step::MaySleep]);
            }
            Step::PrepareToJumpToHomeMenu => {
                self.phase = Phase::Jumping;
                self.expect(&[
                    Step::SaveVram,
                    Step::ImportCaptureInfo,
                    Step::SendParameter,
                    Step::Receive(Parameter::Response),
                    Step::SendCaptureBufferInfo,
                    Step::ReleaseRight,
                    Step::JumpToHomeMenu,
                    Step::NotifyToWait,
                    Step::MaySleep,
                ]);
            }
            Step::PrepareToStartLibraryApplet => {
                self.phase = Phase::Jumping;
                self.expect(&[
                    Step::SaveVram,
                    Step::ImportCaptureInfo,
                    Step::SendParameterToKeyboard,
                    Step::Receive(Parameter::Response),
                    Step::SendCaptureBufferInfo,
                    Step::ReleaseRight,
                    Step::StartLibraryApplet,
                    Step::NotifyToWait,
                    Step::MaySleep,
                ]);
            }
            Step::PrepareToCloseApplication => self.begin_exit(&[Step::CloseApplication]),
            Step::PrepareToDoApplicationJump | Step::Finalize if self.is_told_to_close => {
                stop_run!("{step} came after an order to close, which needs CloseApplication")
            }
            Step::PrepareToDoApplicationJump => self.begin_exit(&[Step::DoApplicationJump]),
            Step::Finalize => self.begin_exit(&[]),
            _ => stop_run!("{step} came {}", self.phase.describe()),
        }
        Ok(())
    }

    fn begin_exit(&mut self, rest: &[Step]) {
        (self.phase, self.pressed, self.parameter) = (Phase::Closing, None, None);
        self.expect(rest);
    }

    fn take_effect(&mut self, step: Step) {
        match step {
            Step::Enable => self.parameter = Some(Parameter::WakeUp(WakeUp::Start)),
            Step::SendParameter | Step::SendParameterToKeyboard => {
                self.parameter = Some(Parameter::Response);
            }
            Step::Receive(Parameter::Response) => self.parameter = None,
            Step::Receive(Parameter::WakeUp(wake_up)) => {
                (self.phase, self.parameter) = (Phase::InFront, None);
                self.menu_has_right = wake_up == WakeUp::Close;
                self.menu_has_dsp &= wake_up == WakeUp::Close;
                self.is_told_to_close |= wake_up == WakeUp::Close;
                self.pressed = match wake_up {
                    WakeUp::JumpAgain => Some(Signal::Home),
                    WakeUp::Power => Some(Signal::Power),
                    _ => None,
                };
            }
            Step::StartLibraryApplet => {
                (self.phase, self.menu_has_right) = (Phase::InKeyboard, true);
            }
            Step::JumpToHomeMenu => {
                (self.phase, self.pressed, self.menu_has_right) = (Phase::InMenu, None, true);
                self.menu_has_dsp = true;
                self.jumps += 1;
            }
            Step::CloseApplication | Step::DoApplicationJump | Step::Finalize => {
                (self.phase, self.exit) = (Phase::Closed, Some(step));
                self.is_told_to_close = false;
            }
            _ => {}
        }
    }
}
