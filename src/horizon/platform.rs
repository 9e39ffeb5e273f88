//! Where the program is running.

use core::fmt;

use super::svc;

/// Where the program is running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Platform {
    /// A console, or an emulator that does not say that it is one.
    Console,
    /// The Azahar emulator.
    Azahar,
    /// Citra, or a fork of it that does not name itself.
    Citra,
    /// Another emulator, such as Panda3DS.
    OtherEmulator,
    /// Leveret's model of Horizon, under desktop code.
    NativeModel,
    /// Leveret's model of Horizon, under a `.3dsx` on an emulated ARM11.
    ArmModel,
}

impl Platform {
    /// Asks the kernel.
    pub fn current() -> Self {
        const EMULATOR_INFO: u32 = 0x20000;
        const PANDA_INFO: u32 = 0x20001;
        match svc::system_info(EMULATOR_INFO, 0) {
            Some(0) if svc::system_info(PANDA_INFO, 0) == Some(1) => Self::OtherEmulator,
            None | Some(0) => Self::Console,
            Some(1) => Self::Citra,
            Some(2) => Self::Azahar,
            Some(0x4C56_0001) => Self::NativeModel,
            Some(0x4C56_0002) => Self::ArmModel,
            Some(_) => Self::OtherEmulator,
        }
    }

    /// Azahar is a fork of Citra, and the two depart from a console in the same ways.
    pub(crate) fn is_like_citra() -> bool {
        matches!(Self::current(), Self::Azahar | Self::Citra)
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Console => "a console",
            Self::Azahar => "the Azahar emulator",
            Self::Citra => "the Citra emulator",
            Self::OtherEmulator => "an emulator",
            Self::NativeModel => "Leveret's model of Horizon, as desktop code",
            Self::ArmModel => "Leveret's model of Horizon, as a .3dsx on an emulated ARM11",
        })
    }
}
