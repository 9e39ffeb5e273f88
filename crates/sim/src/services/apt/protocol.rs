//! The words of the dialogue between a program and the applet manager.

use std::fmt;

/// What InquireNotification gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Signal {
    Home = 1,
    HomeTwice = 2,
    SleepQuery = 3,
    SleepCancelled = 4,
    SleepBegins = 5,
    Awake = 6,
    Shutdown = 7,
    Power = 8,
    TrySleep = 10,
    OrderToClose = 11,
}

/// The command of a parameter that brings the program to the front.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WakeUp {
    Start = 1,
    AppletEnded = 10,
    Resume = 11,
    Close = 12,
    Power = 14,
    JumpAgain = 15,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Parameter {
    WakeUp(WakeUp),
    /// An applet's answer to the capture record.
    Response,
    /// One with this command, that belongs to no sequence.
    Stray(u32),
}

impl Parameter {
    pub fn command(self) -> u32 {
        match self {
            Self::WakeUp(wake_up) => wake_up as u32,
            Self::Response => 3,
            Self::Stray(command) => command,
        }
    }
}

/// The masks of AppletUtility 5 and 7.
pub(super) const HOME_LOCK: u32 = 0x01;
pub(super) const WAKE_UP_LOCK: u32 = 0x10;

/// A request that has a place in some sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Initialize,
    Enable,
    NotifyToWait,
    Receive(Parameter),
    Lock(u32),
    Unlock(u32),
    MaySleep,
    PrepareToJumpToHomeMenu,
    SaveVram,
    ImportCaptureInfo,
    SendParameter,
    SendCaptureBufferInfo,
    ReleaseRight,
    JumpToHomeMenu,
    PrepareToStartLibraryApplet,
    SendParameterToKeyboard,
    StartLibraryApplet,
    AcquireRight,
    RestoreVram,
    PrepareToCloseApplication,
    CloseApplication,
    PrepareToDoApplicationJump,
    DoApplicationJump,
    Finalize,
}

impl Step {
    /// Whether only a program with screens takes it.
    pub(super) fn is_for_gsp(self) -> bool {
        matches!(
            self,
            Self::SaveVram
                | Self::ImportCaptureInfo
                | Self::ReleaseRight
                | Self::AcquireRight
                | Self::RestoreVram
        )
    }
}

impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Receive(it) => write!(out, "ReceiveParameter of command {}", it.command()),
            Self::Lock(mask) => write!(out, "AppletUtility 5 with {mask:#x}"),
            Self::Unlock(mask) => write!(out, "AppletUtility 7 with {mask:#x}"),
            Self::MaySleep => out.write_str("AppletUtility 4"),
            Self::SaveVram => out.write_str("SaveVramSysArea"),
            Self::RestoreVram => out.write_str("RestoreVramSysArea"),
            Self::ImportCaptureInfo => out.write_str("ImportDisplayCaptureInfo"),
            other => write!(out, "{other:?}"),
        }
    }
}

/// What the system waits for the program to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Debt {
    Start,
    Read(Signal),
    Step(Step),
    Answer(Signal),
    TakeParameter,
    Exit,
}

impl fmt::Display for Debt {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Start => out.write_str("start APT, which HOME, POWER and the lid need"),
            Self::Read(signal) => write!(out, "read signal {} ({signal:?})", signal as u8),
            Self::Step(step) => write!(out, "send {step}"),
            Self::Answer(Signal::Home) => out.write_str("jump to the menu, or decline HOME"),
            Self::Answer(Signal::SleepQuery) => out.write_str("send ReplySleepQuery"),
            Self::Answer(Signal::SleepBegins) => {
                out.write_str("send ReplySleepNotificationComplete")
            }
            Self::Answer(Signal::TrySleep) => out.write_str("send SleepSystem"),
            Self::Answer(signal) => write!(out, "jump to the menu after {signal:?}"),
            Self::TakeParameter => out.write_str("receive or cancel its parameter"),
            Self::Exit => out.write_str("close, as it was told to"),
        }
    }
}
