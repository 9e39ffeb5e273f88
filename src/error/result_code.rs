//! Horizon's 32-bit results.

use core::fmt;

use crate::{Error, ErrorKind};

/// A result from the kernel or a service. It prints with its fields decoded.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ResultCode(u32);

impl ResultCode {
    /// Plain success.
    pub const SUCCESS: Self = Self(0);
    /// A wait ran out of time. Horizon does not count this as a failure.
    pub(crate) const TIMEOUT: Self = Self(0x0940_1BFE);
    pub(crate) const SESSION_CLOSED: Self = Self(0xC920_181A);
    pub(crate) const NOT_AUTHORISED: Self = Self(0xD900_1BEA);
    pub(crate) const UNKNOWN_COMMAND: Self = Self(0xD900_182F);
    pub(crate) const MALFORMED_REQUEST: Self = Self(0xD900_1830);

    /// Wraps the bits as Horizon gives them.
    pub const fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    /// The bits as Horizon gives them.
    pub const fn bits(self) -> u32 {
        self.0
    }

    /// Whether this is a failure. Some results other than 0 are not.
    pub const fn is_failure(self) -> bool {
        self.0 >> 31 != 0
    }

    /// How grave it is: bits 27 to 31.
    pub const fn level(self) -> u8 {
        (self.0 >> 27) as u8
    }

    /// The broad cause: bits 21 to 26.
    pub const fn summary(self) -> u8 {
        (self.0 >> 21) as u8 & 0x3F
    }

    /// The part of the system that reported it: bits 10 to 17.
    pub const fn module(self) -> u8 {
        (self.0 >> 10) as u8
    }

    /// The exact cause, whose meaning depends on the module: bits 0 to 9.
    pub const fn description(self) -> u16 {
        self.0 as u16 & 0x3FF
    }

    #[inline(never)]
    pub(crate) const fn kind(self) -> ErrorKind {
        match (self, self.summary()) {
            (Self::TIMEOUT, _) => ErrorKind::TimedOut,
            (Self::SESSION_CLOSED, _) => ErrorKind::Closed,
            (Self::NOT_AUTHORISED, _) => ErrorKind::PermissionDenied,
            (_, 2) => ErrorKind::InUse,
            (_, 3) => ErrorKind::LimitReached,
            (_, 4) => ErrorKind::NotFound,
            (_, 6) => ErrorKind::Unsupported,
            (_, 7 | 8) => ErrorKind::InvalidInput,
            _ => ErrorKind::Other,
        }
    }

    pub(crate) const fn check(self) -> Result<(), Self> {
        if self.is_failure() { Err(self) } else { Ok(()) }
    }

    fn meaning(self) -> &'static str {
        match self.0 {
            0x0940_1BFE => "timed out",
            0xC860_180B..=0xC860_1810 | 0xC860_1833 => "the process has as many as it may",
            0xC920_181A => "the other end closed the session",
            0xD860_0413 => "the handle table is full",
            0xD8E0_07F7 => "invalid handle",
            0xD900_182F => "unknown command",
            0xD900_1830 => "malformed request",
            0xD900_1BEA => "not authorised",
            _ => self.summary_name(),
        }
    }

    fn summary_name(self) -> &'static str {
        match self.summary() {
            0 => "success",
            1 => "nothing happened",
            2 => "would block",
            3 => "out of resource",
            4 => "not found",
            5 => "bad state",
            6 => "unsupported",
            7 => "invalid argument",
            8 => "wrong argument",
            9 => "cancelled",
            10 => "status changed",
            11 => "internal error",
            _ => "unknown cause",
        }
    }

    fn module_name(self) -> Option<&'static str> {
        Some(match self.module() {
            1 => "kernel",
            6 => "os",
            10 => "gsp",
            17 => "fs",
            25 => "srv",
            28 => "soc",
            51 => "applet",
            _ => return None,
        })
    }
}

impl fmt::Display for ResultCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({:#010X}: module ", self.meaning(), self.0)?;
        match self.module_name() {
            Some(name) => f.write_str(name)?,
            None => write!(f, "{}", u32::from(self.module()))?,
        }
        write!(
            f,
            ", level {}, summary {}, description {})",
            u32::from(self.level()),
            u32::from(self.summary()),
            u32::from(self.description()),
        )
    }
}

impl fmt::Debug for ResultCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Says what failed.
pub(crate) trait Describe<T> {
    fn or_fail(self, message: &'static str) -> Result<T, Error>;
}

impl<T> Describe<T> for Result<T, ResultCode> {
    fn or_fail(self, message: &'static str) -> Result<T, Error> {
        self.map_err(|code| Error::from_code(code, message))
    }
}
